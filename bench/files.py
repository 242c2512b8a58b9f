"""Reading and writing against the libraries underneath, and the command line as a whole."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import edfio
import mne
import numpy as np
import scipy.io
import soundfile
from pymatreader import read_mat

import unbraid
from bench import datasets
from bench.harness import Table, best_of, parser
from unbraid import _demo, io
from unbraid.io.rows import LazyRows

RATE = 1000.0
ENDINGS = ("npy", "wav", "csv", "mat", "fif", "edf", "bdf")
MIN_ROUNDS = 4
PARTS = ("formats", "commands", "large")


def library_calls(x: Any, names: list[str]) -> dict[str, tuple[Callable[..., Any], ...]]:
    """For each format, the shortest way to read it and to write `x` with its library."""

    def read_raw(path: Path) -> Any:
        return mne.io.read_raw(path, verbose="error").get_data()

    def write_fif(path: Path) -> None:
        info = mne.create_info(names, RATE, "eeg")
        mne.io.RawArray(x.T, info, verbose="error").save(path, overwrite=True, verbose="error")

    def write_edf(file_type: Any, signal_type: Any, path: Path) -> None:
        signals = [signal_type(x[:, k] * 1e6, RATE, label=name) for k, name in enumerate(names)]
        file_type(signals, annotations=[]).write(path)

    return {
        "npy": (np.load, partial(np.save, arr=x)),
        "wav": (
            partial(soundfile.read, dtype="float32"),
            partial(soundfile.write, data=x, samplerate=int(RATE), subtype="FLOAT"),
        ),
        "csv": (
            partial(np.loadtxt, delimiter=",", skiprows=1),
            partial(np.savetxt, X=x, fmt="%.9g", delimiter=","),
        ),
        "mat": (read_mat, partial(scipy.io.savemat, mdict={"data": x})),
        "fif": (read_raw, write_fif),
        "edf": (read_raw, partial(write_edf, edfio.Edf, edfio.EdfSignal)),
        "bdf": (read_raw, partial(write_edf, edfio.Bdf, edfio.BdfSignal)),
    }


def in_turns(
    jobs: Sequence[Callable[[], object]], before: Callable[[], object], budget: float
) -> Any:
    """Seconds, rounds × jobs. The jobs take turns at going first, so a drift meets both alike.

    The first round is left out: it pays for imports and for memory that was never touched.
    """
    rounds: list[list[float]] = []
    while len(rounds) <= MIN_ROUNDS or np.sum(rounds[1:]) < budget:
        seconds = [0.0] * len(jobs)
        for k in np.roll(range(len(jobs)), len(rounds)):
            before()
            seconds[k] = best_of(jobs[k], 1).seconds
        rounds.append(seconds)
    return np.array(rounds[1:])


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)


def formats(folder: Path, quick: bool, endings: list[str]) -> None:
    columns = {"format": "<6", "job": "<5", "unbraid s": ".3f", "library s": ".3f"}
    table = Table(
        "files_formats",
        "32 channels; both sides write a new file and flush it; medians of the rounds",
        columns | {"ratio": ".2f", "lower quartile": ".2f", "upper quartile": ".2f"},
    )
    signals = (datasets.laplace(32, 200_000 if quick else 1_000_000) * 1e-5).astype(np.float32)
    channels = [io.Channel(f"E{k}", "eeg", "V") for k in range(32)]

    def measure(ending: str) -> None:
        x = np.ascontiguousarray(signals[: len(signals) // 10] if ending == "csv" else signals)
        read, write = library_calls(x, [channel.name for channel in channels])[ending]
        path, recording = folder / f"signals.{ending}", io.Recording(x, channels, RATE)

        def delete() -> None:
            # Freeing the older file's blocks would add a fifth to the time, and unevenly.
            path.unlink(missing_ok=True)
            flush(folder)

        def add(job: str, pair: Sequence[Callable[[], object]], before: Callable[[], None]) -> None:
            seconds = in_turns(pair, before, 0.6 if quick else 2.5)
            ratios = np.quantile(seconds[:, 0] / seconds[:, 1], (0.5, 0.25, 0.75))
            table.add(ending, job, *np.median(seconds, axis=0), *ratios)

        add(
            "write", (lambda: io.write(path, recording), lambda: (write(path), flush(path))), delete
        )
        io.write(path, recording)
        add("read", (lambda: io.read(path).data[:], lambda: read(path)), lambda: None)
        delete()

    for ending in endings:
        measure(ending)


MEASURED_RUN = """
import sys, unbraid.cli
status = unbraid.cli.run(sys.argv[1:])
print(*[line for line in open("/proc/self/status") if "VmHWM" in line], file=sys.stderr)
sys.exit(status)
"""


def command(*arguments: object) -> tuple[float, float]:
    """Seconds and peak resident megabytes of a fresh process."""
    start = time.perf_counter()
    call = [sys.executable, "-c", MEASURED_RUN, *map(str, arguments)]
    done = subprocess.run(call, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return time.perf_counter() - start, int(done.stderr.split()[-2]) * 1024 / 1e6


def commands(folder: Path, quick: bool) -> None:
    table = Table(
        "files_commands", "Whole commands", {"command": "<34", "seconds": ".2f", "MB": ".0f"}
    )
    soundfile.write(folder / "sound.wav", _demo.mixture()[0], int(_demo.SAMPLE_RATE))
    out = ("-o", folder / "out")
    cases: dict[str, tuple[object, ...]] = {
        "--help": ("--help",),
        "separate --help": ("separate", "--help"),
        "demo": ("demo",),
        "separate, 4 s of 4-channel WAV": ("separate", folder / "sound.wav", *out),
    }
    eeg = datasets.data_dir() / "eeg"
    if eeg.is_dir():
        eeg32, model = eeg / "eeglab/eeglab_data.set", folder / "out/model.npz"
        cases["separate, EEG-32"] = ("separate", eeg32, *out)
        cases["clean, EEG-32"] = (
            "clean",
            eeg32,
            "--model",
            model,
            "--remove",
            0,
            "-o",
            folder / "c.fif",
        )
        if not quick:
            cases["separate, EEG-64"] = ("separate", *sorted(eeg.glob("eegmmidb/*.edf")), *out)
    for name, arguments in cases.items():
        table.add(name, *best_of(partial(command, *arguments), 5, 1.5).result)


def large(folder: Path, n_samples: int, endings: list[str]) -> None:
    columns = {
        "format": "<6",
        "file MB": ".0f",
        "command": "<8",
        "seconds": ".1f",
        "peak MB": ".0f",
        "MSIR dB": ".1f",
    }
    table = Table("files_large", f"32 channels × {n_samples:,} samples, streamed", columns)
    mixing = np.random.default_rng(0).normal(size=(32, 32)).astype(np.float32) * 1e-5

    def generate(start: int, stop: int) -> Any:
        draws = np.random.default_rng(start).standard_exponential((2, stop - start, 32), np.float32)
        return (draws[0] - draws[1]) @ mixing.T

    stored, model = folder / "large.npy", folder / "out/model.npz"
    channels = [io.Channel(f"E{k}", "eeg", "V") for k in range(32)]
    io.write(stored, io.Recording(LazyRows((n_samples, 32), np.float32, generate), channels))
    for ending in endings:
        path, cleaned = stored.with_suffix(f".{ending}"), folder / f"cleaned.{ending}"
        if path != stored:
            io.write(path, io.Recording(io.read(stored).data, channels, RATE))
        size = path.stat().st_size / 1e6
        cost = command("separate", path, "-o", model.parent)
        table.add(
            ending,
            size,
            "separate",
            *cost,
            unbraid.metrics.msir(unbraid.Model.load(model).components_ @ mixing),
        )
        table.add(
            ending,
            size,
            "clean",
            *command("clean", path, "--model", model, "--remove", 0, "-o", cleaned),
            None,
        )
        for written in {path, cleaned, *model.parent.iterdir()} - {stored}:
            written.unlink()


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    arguments.add_argument("--formats", choices=ENDINGS, nargs="+", default=ENDINGS)
    chosen = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if "formats" in chosen.only:
            formats(Path(folder), chosen.quick, chosen.formats)
        if "commands" in chosen.only:
            commands(Path(folder), chosen.quick)
        if "large" in chosen.only:
            streamed = [ending for ending in chosen.formats if ending not in ("csv", "mat")]
            large(Path(folder), 1_200_000 if chosen.quick else 8_000_000, streamed)


if __name__ == "__main__":
    main()
