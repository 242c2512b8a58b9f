"""The arguments and options that commands share. None means that the user gave none."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def option(*names: str, metavar: str, help: str) -> Any:
    return Option(*names, metavar=metavar, help=help, show_default=False)


Files = Annotated[
    list[Path],
    Argument(
        metavar="FILE",
        show_default=False,
        help="A recording, several runs of one, or one file a channel: sound, a table, Excel, NPY, "
        "MAT, EDF, BDF, GDF, FIF, EEGLAB, BrainVision, WFDB, XDF or SigMF.",
    ),
]
Folder = Annotated[
    Path, option("-o", "--output", metavar="DIR", help="For sources.*, model.npz and report.html.")
]
OutputFile = Annotated[
    Path,
    option(
        "-o",
        "--output",
        metavar="OUT",
        help="To write: .npy, .wav, .flac, .csv, .tsv, .mat, .fif, .edf, .bdf, .set or .vhdr.",
    ),
]
ModelFile = Annotated[
    Path, option("--model", metavar="FILE", help="A model.npz, or an -ica.fif of MNE.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace output files that exist.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object in place of the text.")]

SampleRate = Annotated[
    float | None, option(metavar="HZ", help="Supplies the sample rate, or overrides the file's.")
]
Layout = Annotated[
    str | None,
    option(
        metavar="AXES",
        help="The axes of an array or table whose shape leaves doubt: samples,channels or "
        "channels,samples or, for example, runs,channels,samples.",
    ),
]
Variable = Annotated[
    str | None,
    option(
        metavar="NAME",
        help="The MAT variable, sheet, XDF stream or SigMF recording to read. A pattern such as "
        "'run*' joins several variables.",
    ),
]
Decimal = Annotated[
    str | None, option(metavar="MARK", help="A table's decimal mark, where 1,234 leaves doubt.")
]
Channels = Annotated[
    str | None,
    option(
        metavar="LIST",
        help="Names, patterns or types, with commas: Fz,Cz or 'MEG 0*' or eeg,eog. By default, "
        "EEG and MEG channels if there are any, and otherwise every signal.",
    ),
]
Highpass = Annotated[
    float | None,
    option(
        metavar="HZ",
        help="Work on a copy high-passed at HZ; 0 for none. By default, 1 Hz for EEG and MEG and "
        "none for other data. What is written is never filtered.",
    ),
]

Method = Annotated[
    str | None,
    option(
        metavar="NAME",
        help="auto (the default), unified, adaptive, nlexp, jade, jade-ae, fastica, infomax, "
        "sobi or temporal.",
    ),
]
Components = Annotated[
    str | None,
    option(
        metavar="N",
        help="A count, a share of the variance such as 0.99, or mdl (the sources above the noise). "
        "By default, the data's rank.",
    ),
]
Format = Annotated[
    str | None,
    option(
        "--format",
        metavar="NAME",
        help="Of the sources: npy, wav, flac, csv, tsv, mat, fif, edf, bdf, set or vhdr. By "
        "default, the nearest to the input's.",
    ),
]
Parameters = Annotated[
    list[str] | None,
    option(
        "--param", metavar="NAME=VALUE", help="One of the method's own options, such as fun=cube."
    ),
]
MaxIter = Annotated[int | None, option(metavar="N", help="The most iterations to take.")]
Tol = Annotated[float | None, option(metavar="X", help="Stop when the change falls below X.")]
Seed = Annotated[int | None, option(metavar="N", help="Another seed than the fixed default.")]
Threads = Annotated[
    int | None, option(metavar="N", help="By default, every core. The result is the same.")
]
Spacing = Annotated[
    float | None,
    option(
        metavar="WAVELENGTHS",
        help="The channels are a linear array with this spacing; each source gets a direction.",
    ),
]
Stability = Annotated[
    bool,
    Option("--stability", help="Refit several times, and say how well each component repeats."),
]
Mixing = Annotated[
    str | None,
    option(
        metavar="KIND",
        help="instant (gains alone), room (delays and echoes) or auto, the default, which judges "
        "sound by listening and takes all else as instant.",
    ),
]
Dereverberate = Annotated[
    bool, Option("--dereverberate", help="Leave a room's late echoes out of the sources.")
]
NoReport = Annotated[bool, Option("--no-report", help="Leave out report.html.")]


@dataclass(frozen=True)
class Input:
    """What to read."""

    files: list[Path]
    sample_rate: float | None = None
    layout: str | None = None
    variable: str | None = None
    decimal: str | None = None
    channels: str | None = None
    highpass: float | None = None

    @property
    def wanted(self) -> list[str]:
        return [entry.strip() for entry in (self.channels or "").split(",") if entry.strip()]


@dataclass(frozen=True)
class Fit:
    """How to separate, and what to write."""

    output: Path
    method: str | None = None
    components: str | None = None
    format: str | None = None
    parameters: list[str] | None = None
    max_iter: int | None = None
    tol: float | None = None
    seed: int | None = None
    threads: int | None = None
    spacing: float | None = None
    stability: bool = False
    no_report: bool = False
    mixing: str | None = None
    dereverberate: bool = False


@dataclass(frozen=True)
class Cleaning:
    """What to take out, and by which model."""

    model: Path | None = None
    remove: str | None = None
    keep: str | None = None
    overwrite: bool = False
