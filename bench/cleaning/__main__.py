"""`unbraid clean --remove auto` beside MNE with Picard and ICLabel, as whole processes."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import mne
import numpy as np

import unbraid
from bench import datasets
from bench.cleaning import measures, scenes
from bench.harness import Table, parser

PARTS = ("real", "planted", "meg", "exchange", "page")
REMOVED = 0.5
"""A planted source counts as removed where less than this share of its power is left."""


class Cleaned(NamedTuple):
    seconds: float
    runs: list[Any]
    folder: Path


@contextmanager
def cleaned(paths: list[Path], *, by_peer: bool = False) -> Iterator[Cleaned]:
    with tempfile.TemporaryDirectory() as parent:
        folder = Path(parent, "out")
        ours = ["-m", "unbraid", "clean", *paths, "--remove", "auto", "-o", f"{folder}/"]
        peer = [Path(__file__).with_name("peer.py"), folder, *paths]
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, *(peer if by_peer else ours)], check=True, stdout=subprocess.DEVNULL
        )
        seconds = time.perf_counter() - start
        names = [f"{path.stem}.fif" if by_peer else path.name for path in paths]
        yield Cleaned(seconds, [mne.io.read_raw(folder / name) for name in names], folder)


@contextmanager
def saved(raw: Any) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        raw.save(path := Path(folder, "scene_raw.fif"))
        yield path


def real_recordings(quick: bool) -> dict[str, list[Path]]:
    runs = sorted(datasets.data_dir().glob("eeg/eegmmidb/*.edf"))
    recordings = {"EEG-32": [datasets.data_dir() / "eeg/eeglab/eeglab_data.set"]}
    if not quick:
        recordings |= {run.stem: [run] for run in (runs[0], runs[4], runs[9])} | {"EEG-64": runs}
    return recordings


def real(quick: bool) -> None:
    columns = {"recording": "<10", "blink dB": ".1f", "peer's blink": ".1f", "alpha dB": "+.2f"}
    columns |= {"peer's alpha": "+.2f", "seconds": ".2f", "peer s": ".1f", "times faster": ".1f"}
    table = Table("cleaning-real", "Cleaning real EEG", columns)
    for name, paths in real_recordings(quick).items():
        runs = [mne.io.read_raw(path) for path in paths]
        before, figures = measures.standard(runs), []
        for by_peer in (False, True):
            with cleaned(paths, by_peer=by_peer) as result:
                after = measures.standard(result.runs)
            figures.append([*measures.blink_and_alpha(before, after, runs[0].info), result.seconds])
        table.add(name, *np.transpose(figures).ravel(), figures[1][2] / figures[0][2])


def planted(quick: bool) -> None:
    columns = {"channels": "d", "by": "<8", "artefacts removed": "<17", "power left": ".2%"}
    columns |= {"brain removed": "<13", "seconds": ".2f"}
    table = Table("cleaning-planted", "Sources planted in real EEG", columns)
    for n_channels in (14,) if quick else (14, 32, 64):
        left: dict[bool, list[Any]] = {False: [], True: []}
        seconds = dict.fromkeys(left, 0.0)
        for seed in range(100, 102 if quick else 104):
            scene = scenes.planted(n_channels, seed)
            before = measures.standard([scene.raw])
            for by_peer, shares in left.items():
                with saved(scene.raw) as path, cleaned([path], by_peer=by_peer) as result:
                    after = measures.standard(result.runs)
                shares.append(measures.shares_left_in_eeg(before, after, scene.patterns))
                seconds[by_peer] += result.seconds
        for by_peer, shares in left.items():
            artefacts, brain = np.split(np.array(shares), [len(scenes.ARTEFACTS)], axis=1)
            counts = [f"{(part < REMOVED).sum()} of {part.size}" for part in (artefacts, brain)]
            name, mean = "peer" if by_peer else "unbraid", seconds[by_peer] / len(shares)
            table.add(n_channels, name, counts[0], artefacts.mean(), counts[1], mean)


def meg(quick: bool) -> None:
    columns = {"seed": "d", "EOG and ECG": "<11", "eyes left": ".2%", "heart left": ".2%"}
    table = Table(
        "cleaning-meg", "Generated MEG", columns | {"brain left": ".1%", "seconds": ".2f"}
    )
    for seed in range(100, 101 if quick else 103):
        for with_references in (True, False):
            scene = scenes.meg(seed, with_references)
            with saved(scene.raw) as path, cleaned([path]) as result:
                model, removed = decision(result.folder)
            sizes = scene.raw.get_data("meg").std(axis=1, keepdims=True)
            operator = np.eye(len(sizes)) - model.mixing_[:, removed] @ model.components_[removed]
            left = measures.shares_left(operator / sizes * sizes.T, scene.patterns / sizes)
            means = [
                left[np.equal(scene.kinds, kind)].mean() for kind in ("eyes", "heart", "brain")
            ]
            table.add(seed, "with" if with_references else "without", *means, result.seconds)


def decision(folder: Path) -> tuple[unbraid.Model, list[int]]:
    record = json.loads((folder / "record.json").read_text(encoding="utf-8"))
    return unbraid.Model.load(folder / "model.npz"), record["removed"]


def exchange(_quick: bool) -> None:
    """Errors are against the largest sample, in steps of single precision."""
    from pymatreader import read_mat

    table = Table("cleaning-exchange", "The same removal elsewhere", {"in": "<8", "error": ".1f"})
    (path,) = real_recordings(quick=True)["EEG-32"]
    raw = mne.io.read_raw(path, preload=True)
    with cleaned([path]) as result:
        ours, (model, removed) = result.runs[0].get_data(), decision(result.folder)
        exported = result.folder / "exported.set"
        command = ["export", path, "--model", result.folder / "model.npz", "-o", exported]
        subprocess.run([sys.executable, "-m", "unbraid", *command], check=True, capture_output=True)
        eeg = read_mat(exported)
    eeg, microvolts = eeg.get("EEG", eeg), 1e6 * raw.get_data()
    picks = np.asarray(eeg["icachansind"], dtype=int) - 1
    centred = microvolts[picks] - microvolts[picks].mean(axis=1, keepdims=True)
    sources = eeg["icaweights"] @ eeg["icasphere"] @ centred
    microvolts[picks] -= eeg["icawinv"][:, removed] @ sources[removed]
    in_mne = unbraid.mne.to_mne(model, raw.info).apply(raw, exclude=removed).get_data()
    for name, theirs in (("MNE", in_mne), ("EEGLAB", 1e-6 * microvolts)):
        table.add(name, np.abs(theirs - ours).max() / np.abs(ours).max() / np.finfo(np.float32).eps)


def page(_quick: bool) -> None:
    import shutil

    from playwright.sync_api import sync_playwright

    if (chromium := shutil.which("chromium")) is None:
        print("\nThe report is not opened: that needs chromium on the PATH.")
        return
    columns = {"MB": ".1f", "seconds to open": ".2f", "screens of grid": ".2f"}
    table = Table("cleaning-page", "The report of 64 components at 1366 × 768", columns)
    with cleaned(real_recordings(quick=False)["S001R03"]) as result, sync_playwright() as driver:
        report = result.folder / "report.html"
        tab = driver.chromium.launch(executable_path=chromium).new_page()
        tab.set_viewport_size({"width": 1366, "height": 768})
        start = time.perf_counter()
        tab.goto(report.as_uri())
        tab.evaluate("new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)))")
        seconds = time.perf_counter() - start
        bottom = tab.evaluate("document.getElementById('grid').getBoundingClientRect().bottom")
        table.add(report.stat().st_size / 1e6, seconds, bottom / 768)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    options = arguments.parse_args()
    mne.set_log_level("error")
    for part in (real, planted, meg, exchange, page):
        if part.__name__ in options.only and (part is meg or datasets.data_dir().is_dir()):
            part(options.quick)


if __name__ == "__main__":
    main()
