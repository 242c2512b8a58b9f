"""Reading and writing against the libraries underneath, and the command line as a whole."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

import unbraid
from bench import datasets
from bench.file_libraries import LIBRARIES, RATE
from bench.harness import Table, best_of, parser
from unbraid import _demo, cli, io
from unbraid.io.formats import WRITTEN
from unbraid.io.rows import LazyRows

JOBS = ("read", "write", "clean")
STREAMED = ("npy", "wav", "fif", "edf", "bdf", "vhdr")
MIN_ROUNDS = 4
PARTS = ("formats", "commands", "large")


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


def formats(folder: Path, quick: bool, endings: list[str], jobs: list[str]) -> None:
    columns = {"format": "<10", "job": "<5", "unbraid s": ".3f", "library s": ".3f"}
    table = Table(
        "files_formats",
        "32 channels; both sides write a new file and flush it; medians of the rounds",
        columns | {"ratio": ".2f", "lower quartile": ".2f", "upper quartile": ".2f"},
    )
    sources = datasets.laplace(32, 200_000 if quick else 1_000_000)
    signals = np.ascontiguousarray(sources * (0.5 / np.abs(sources).max()), np.float32)
    names = [f"E{k}" for k in range(32)]
    written, model = folder / "written", folder / "model.npz"
    written.mkdir()

    def delete() -> None:
        # Freeing the older file's blocks would add a fifth to the time, and unevenly.
        for file in written.iterdir():
            file.unlink()
        flush(written)

    def measure(ending: str) -> None:
        x = signals[: len(signals) // 10] if ending == "csv" else signals
        x = np.ascontiguousarray(x[:, :8]) if ending == "flac" else x
        library = LIBRARIES[ending]
        source, target = folder / f"signals.{ending}", written / f"signals.{ending}"
        library.create(source, x)
        opened = io.read(source)
        fitted = unbraid.fit(opened.data[:20_000], method="fastica", max_iter=1000, tol=0.1)
        fitted.save(model)
        recording = io.Recording(x, [io.Channel(n, "eeg", "V") for n in names[: x.shape[1]]], RATE)

        def flushed(job: Callable[[], object]) -> None:
            job()
            for file in written.iterdir():
                flush(file)

        def clean() -> None:
            arguments = ["clean", source, "--model", model, "--remove", 0, "-o", target]
            with redirect_stdout(StringIO()):
                if cli.run(list(map(str, arguments))):
                    raise RuntimeError(f"cleaning {source.name} failed")

        pairs = {
            "read": (lambda: io.read(source).data[:], lambda: library.read(source)),
            "write": (
                lambda: io.write(target, recording),
                lambda: flushed(lambda: library.create(target, x)),
            ),
            "clean": (clean, lambda: flushed(lambda: library.copy(source, target))),
        }
        for job in jobs:
            if job != "write" or f".{ending}" in WRITTEN:
                seconds = in_turns(pairs[job], delete, 0.6 if quick else 2.5)
                ratios = np.quantile(seconds[:, 0] / seconds[:, 1], (0.5, 0.25, 0.75))
                table.add(ending, job, *np.median(seconds, axis=0), *ratios)
        for file in opened.files:
            file.unlink(missing_ok=True)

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
            "--overwrite",
            "--overwrite",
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
    arguments.add_argument("--formats", choices=LIBRARIES, nargs="+", default=list(LIBRARIES))
    arguments.add_argument("--jobs", choices=JOBS, nargs="+", default=JOBS)
    chosen = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if "formats" in chosen.only:
            formats(Path(folder), chosen.quick, chosen.formats, chosen.jobs)
        if "commands" in chosen.only:
            commands(Path(folder), chosen.quick)
        if "large" in chosen.only:
            streamed = [ending for ending in chosen.formats if ending in STREAMED]
            large(Path(folder), 1_200_000 if chosen.quick else 8_000_000, streamed)


if __name__ == "__main__":
    main()
