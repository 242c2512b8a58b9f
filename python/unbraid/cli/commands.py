"""The commands and their help. Each imports its work when called, so that --help is quick."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from unbraid.cli import options as o
from unbraid.cli.console import Console

Settings = TypeVar("Settings", o.Input, o.Fit)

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
      unbraid separate recording.edf -o ica        # then look at ica/report.html
      unbraid clean recording.edf --model ica/model.npz --remove 0,3 -o cleaned.edf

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
    model: o.ModelFile,
    remove: Annotated[
        str,
        o.option(metavar="LIST", help="The components to take out, counted from 0: 0,3 or 0,5-8."),
    ],
    output: o.OutputFile,
    overwrite: o.Overwrite = False,
    sample_rate: o.SampleRate = None,
    layout: o.Layout = None,
    variable: o.Variable = None,
    decimal: o.Decimal = None,
    threads: o.Threads = None,
    as_json: o.Json = False,
) -> None:
    """Take components out of a recording, and keep all the rest.

    Channels are matched with the model's by name. Other channels, annotations, positions and
    units are kept, and nothing is filtered.

    \b
    Example:
      unbraid clean eeg.set --model out/model.npz --remove 0,3 -o cleaned_raw.fif
    """
    source = _settings(o.Input, locals())
    from unbraid.cli.applying import clean

    with Console(as_json) as console:
        clean(source, model, remove, output, overwrite, threads, console)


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
