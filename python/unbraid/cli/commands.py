"""The commands and their help. Each imports its work when called, so that --help is quick."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from unbraid.cli import options as o
from unbraid.cli.console import Console

Settings = TypeVar("Settings", o.Input, o.Fit, o.Cleaning)

app = typer.Typer(add_completion=False, rich_markup_mode=None)


def _settings(kind: type[Settings], given: dict[str, Any]) -> Settings:
    return kind(**{field.name: given[field.name] for field in fields(kind) if field.name in given})


def _print_version(wanted: bool) -> None:
    if wanted:
        from unbraid import __version__

        print(f"unbraid {__version__}")
        raise typer.Exit


@app.callback()
def overview(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Separate mixed signals into their independent sources, and see how far to trust each.

    \b
    From a recording to a cleaned one:
      unbraid clean recording.edf --remove auto -o cleaned/   # then look at cleaned/report.html

    \b
    From a mixture to its sources:
      unbraid separate party.wav -o out

    The exit status is 0, or 2 for a wrong call or input.
    """


@app.command()
def demo(
    output: Annotated[
        Path | None,
        o.option(
            "-o", "--output", metavar="DIR", help="Also write the sounds there, as WAV files."
        ),
    ] = None,
    method: o.Method = None,
    seed: o.Seed = None,
    as_json: o.Json = False,
) -> None:
    """Mix four generated sounds, separate them, and print how well."""
    from unbraid.cli.scoring import demo

    with Console(as_json) as console:
        demo(output, method, seed, console)


@app.command()
def separate(
    files: o.Files,
    output: o.Folder,
    mixing: o.Mixing = None,
    dereverberate: o.Dereverberate = False,
    method: o.Method = None,
    components: o.Components = None,
    format: o.Format = None,
    channels: o.Channels = None,
    highpass: o.Highpass = None,
    spacing: o.Spacing = None,
    stability: o.Stability = False,
    no_report: o.NoReport = False,
    sample_rate: o.SampleRate = None,
    layout: o.Layout = None,
    variable: o.Variable = None,
    decimal: o.Decimal = None,
    parameters: o.Parameters = None,
    max_iter: o.MaxIter = None,
    tol: o.Tol = None,
    seed: o.Seed = None,
    threads: o.Threads = None,
    as_json: o.Json = False,
) -> None:
    """Separate a recording, and say how far to trust each source.

    \b
    Examples:
      unbraid separate party.wav -o out
      unbraid separate run1.edf run2.edf -o out --components 30
    """
    given = dict(locals())
    from unbraid.cli.separating import separate

    with Console(as_json) as console:
        separate(_settings(o.Input, given), _settings(o.Fit, given), None, console)


@app.command()
def extract(
    context: typer.Context,
    files: o.Files,
    output: o.Folder,
    reference: Annotated[
        list[str] | None,
        o.option(metavar="CHANNEL", help="The source that resembles this channel, or this file."),
    ] = None,
    min_correlation: Annotated[
        float | None, o.option(metavar="X", help="The least correlation with a reference (0 to 1).")
    ] = None,
    band: Annotated[
        list[str] | None, o.option(metavar="LOW:HIGH", help="The source in this band, in hertz.")
    ] = None,
    min_share: Annotated[
        float | None, o.option(metavar="X", help="The least share of its power in a band (0 to 1).")
    ] = None,
    sector: Annotated[
        list[str] | None,
        o.option(metavar="LOW:HIGH", help="The source from these degrees. It needs --spacing."),
    ] = None,
    spacing: o.Spacing = None,
    pattern: Annotated[
        list[str] | None,
        o.option(
            metavar="WEIGHTS",
            help="The source that reaches the channels like this: a number a channel, with commas "
            "or in a file.",
        ),
    ] = None,
    min_match: Annotated[
        float | None,
        o.option(metavar="X", help="The least squared cosine with a pattern (0 to 1)."),
    ] = None,
    method: o.Method = None,
    components: o.Components = None,
    format: o.Format = None,
    channels: o.Channels = None,
    highpass: o.Highpass = None,
    stability: o.Stability = False,
    no_report: o.NoReport = False,
    sample_rate: o.SampleRate = None,
    layout: o.Layout = None,
    variable: o.Variable = None,
    decimal: o.Decimal = None,
    parameters: o.Parameters = None,
    max_iter: o.MaxIter = None,
    tol: o.Tol = None,
    seed: o.Seed = None,
    threads: o.Threads = None,
    as_json: o.Json = False,
) -> None:
    """Pull out only the sources that you can describe.

    Each --reference, --band, --sector and --pattern gives one source. They come in the order
    given, with those of one kind together. --components is the size of the space searched.

    \b
    Examples:
      unbraid extract eeg.set -o out --reference FPz --band 8:12
      unbraid extract array.npy -o out --sector -15:-5 --spacing 0.5
    """
    given = dict(locals())
    from unbraid.cli.describing import KINDS, Descriptions
    from unbraid.cli.separating import separate

    # The context lists options in the order in which they were given.
    entries = [
        (kind, text) for kind in context.params if kind in KINDS for text in given[kind] or ()
    ]
    wanted = Descriptions(entries, min_correlation, min_share, min_match, spacing)
    with Console(as_json) as console:
        separate(_settings(o.Input, given), _settings(o.Fit, given), wanted, console)


@app.command()
def clean(
    files: o.Files,
    output: Annotated[
        str,
        o.option(
            "-o",
            "--output",
            metavar="DIR/|OUT",
            help="A folder, for each run under its own name, record.json, the model and the "
            "report. Or one file, whose ending names its format.",
        ),
    ],
    remove: Annotated[
        str | None,
        o.option(
            metavar="LIST",
            help="auto, for every artefact beyond doubt. Or labels (eyes, heart, muscle, mains, "
            "channel-noise) and components, counted from 0: eyes,heart,7 or 0,5-8.",
        ),
    ] = None,
    keep: Annotated[
        str | None,
        o.option(
            metavar="LIST",
            help="Components or labels that stay. With no --remove, all the others are taken out.",
        ),
    ] = None,
    model: Annotated[
        Path | None,
        o.option(
            "--model",
            metavar="FILE",
            help="A model.npz, or an -ica.fif of MNE. By default, one model is fitted to the runs.",
        ),
    ] = None,
    overwrite: o.Overwrite = False,
    mixing: o.Mixing = None,
    method: o.Method = None,
    components: o.Components = None,
    channels: o.Channels = None,
    highpass: o.Highpass = None,
    no_report: o.NoReport = False,
    sample_rate: o.SampleRate = None,
    layout: o.Layout = None,
    variable: o.Variable = None,
    decimal: o.Decimal = None,
    parameters: o.Parameters = None,
    max_iter: o.MaxIter = None,
    tol: o.Tol = None,
    seed: o.Seed = None,
    threads: o.Threads = None,
    as_json: o.Json = False,
) -> None:
    """Take artefacts or other components out of a recording, and keep all the rest.

    Other channels, annotations, positions, units and each channel's mean are kept, and nothing is
    filtered. Given a BIDS folder, it cleans each subject and session.

    \b
    Examples:
      unbraid clean run1.edf run2.edf --remove auto -o cleaned/
      unbraid clean eeg.set --model out/model.npz --remove eyes,7 -o cleaned.set
      unbraid clean study --remove auto -o study/derivatives/unbraid/
    """
    given = locals() | {"output": Path(output)}
    from unbraid.cli.job import Job

    failed = []
    with Console(as_json) as console:
        job = Job.of(
            _settings(o.Input, given), _settings(o.Fit, given), _settings(o.Cleaning, given)
        )
        if any(path.is_dir() for path in files):
            from unbraid.cli.bids import study

            failed = study.clean(job, console)
        else:
            from unbraid.cli import cleaning

            cleaning.clean(job, cleaning.names_folder(output), console)
    if failed:
        raise ValueError(f"these could not be cleaned: {', '.join(failed)}")


@app.command()
def apply(
    files: o.Files,
    model: o.ModelFile,
    output: o.OutputFile,
    overwrite: o.Overwrite = False,
    sample_rate: o.SampleRate = None,
    layout: o.Layout = None,
    variable: o.Variable = None,
    decimal: o.Decimal = None,
    threads: o.Threads = None,
    as_json: o.Json = False,
) -> None:
    """Write a recording's sources, by a model fitted before.

    Channels are matched with the model's by name.

    \b
    Example:
      unbraid apply run2.edf --model out/model.npz -o sources.npy
    """
    source = _settings(o.Input, locals())
    from unbraid.cli.applying import apply

    with Console(as_json) as console:
        apply(source, model, output, overwrite, threads, console)


@app.command()
def export(
    files: o.Files,
    model: o.ModelFile,
    output: Annotated[
        Path, o.option("-o", "--output", metavar="OUT", help="NAME-ica.fif, or NAME.set.")
    ],
    overwrite: o.Overwrite = False,
    sample_rate: o.SampleRate = None,
    layout: o.Layout = None,
    variable: o.Variable = None,
    decimal: o.Decimal = None,
    as_json: o.Json = False,
) -> None:
    """Hand a recording's model to MNE or EEGLAB, with the same components in the same order.

    An -ica.fif is MNE's ICA. A .set is the recording, unchanged, with the decomposition in it.

    \b
    Example:
      unbraid export eeg.edf --model out/model.npz -o eeg-ica.fif
    """
    source = _settings(o.Input, locals())
    from unbraid.cli.applying import export

    with Console(as_json) as console:
        export(source, model, output, overwrite, console)


@app.command("test")
def independence(
    files: o.Files,
    channels: o.Channels = None,
    highpass: o.Highpass = None,
    plain: Annotated[
        bool,
        typer.Option("--plain", help="The plain chi-squared level, valid only without memory."),
    ] = False,
    sample_rate: o.SampleRate = None,
    layout: o.Layout = None,
    variable: o.Variable = None,
    decimal: o.Decimal = None,
    threads: o.Threads = None,
    as_json: o.Json = False,
) -> None:
    """Test whether the signals in a file are independent.

    The exit status is 0 whatever the answer.

    \b
    Example:
      unbraid test out/sources.wav
    """
    source = _settings(o.Input, locals())
    from unbraid.cli.scoring import independence

    with Console(as_json) as console:
        independence(source, plain, threads, console)


@app.command()
def score(
    estimated: Annotated[
        Path, typer.Argument(metavar="ESTIMATED", help="The separated signals, or a model.npz.")
    ],
    true: Annotated[
        list[Path],
        typer.Argument(
            metavar="TRUE",
            help="The true sources, in one file or a file each. For a model, the true mixing "
            "matrix (channels by sources).",
        ),
    ],
    sample_rate: o.SampleRate = None,
    layout: o.Layout = None,
    variable: o.Variable = None,
    decimal: o.Decimal = None,
    as_json: o.Json = False,
) -> None:
    """Compare separated signals with the true sources.

    Order, scale and sign do not matter.

    \b
    Example:
      unbraid score out/sources.wav speech.wav music.wav
    """
    truth = o.Input(true, sample_rate, layout, variable, decimal)
    from unbraid.cli.scoring import score

    with Console(as_json) as console:
        score(estimated, truth, console)
