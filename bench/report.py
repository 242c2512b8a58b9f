"""The cost of report.html, and the MNE and compatibility layers beside their peers."""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import mne
import numpy as np
import picard
import sklearn.decomposition

import unbraid
from bench import datasets, scenes
from bench.harness import Table, best_of, parser, peak_memory
from unbraid import compat
from unbraid.metrics import mutual_information_reduction
from unbraid.mne import fit_ica
from unbraid.report import write_report


def report_cases(quick: bool) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    sound = {"audio": True, "sample_rate": 8000}
    yield "three sounds, 6 s", scenes.sounds(6, 8000).X, sound
    array = unbraid.LinearArray(3, 0.5)
    yield "array, complex", scenes.emitters(array, [-20, 10, 35]).X, {"array": array}
    if datasets.data_dir().is_dir():
        path = datasets.data_dir() / "eeg" / "eegmmidb" / "S001R03.edf"
        yield "EEG-64", datasets.eeg64(), {"info": mne.io.read_raw(path).info}
    if not quick:
        yield "three sounds, 10 min", scenes.sounds(600, 44_100).X, sound | {"sample_rate": 44_100}


def reports(quick: bool) -> None:
    columns = {
        "case": "<22",
        "seconds": ".3f",
        "diagnosis s": ".3f",
        "MB": ".2f",
        "memory MB": ".0f",
    }
    table = Table("report", "Writing report.html", columns)

    def measure(name: str, X: Any, options: dict[str, Any], path: Path) -> None:
        model = unbraid.fit(X, method="jade" if np.iscomplexobj(X) else "fastica")
        diagnosis = best_of(lambda: model.diagnose(X))

        def write() -> None:
            write_report(path, model, X, diagnosis=diagnosis.result, **options)

        seconds, memory = best_of(write).seconds, peak_memory(write)
        table.add(name, seconds, diagnosis.seconds, path.stat().st_size / 1e6, memory / 1e6)

    with tempfile.TemporaryDirectory() as folder:
        for case in report_cases(quick):
            measure(*case, Path(folder, "report.html"))


def switches(X: Any) -> dict[str, list[Callable[[], Any]]]:
    """Ours and the peer's, each giving an unmixing matrix."""
    single = X.astype(np.float32)
    raw = mne.io.RawArray(X.T, mne.create_info(X.shape[1], 128, "eeg"))
    estimators = (compat.FastICA, sklearn.decomposition.FastICA)
    solvers = (compat.picard, picard.picard)

    def of_picard(solver: Any, **options: Any) -> Any:
        K, W, _ = solver(X.T, random_state=0, **options)
        return W @ K

    def of_mne(ica: Any) -> Any:
        return ica.unmixing_matrix_ @ ica.pca_components_[: ica.n_components_]

    return {
        "FastICA": [lambda e=e: e(random_state=0).fit(X).components_ for e in estimators],
        "FastICA, float32 eigh": [
            lambda e=e: e(random_state=0, whiten_solver="eigh").fit(single).components_
            for e in estimators
        ],
        "picard": [lambda s=s: of_picard(s) for s in solvers],
        "picard, ortho=False": [lambda s=s: of_picard(s, ortho=False) for s in solvers],
        "MNE, fastica": [
            lambda: of_mne(fit_ica(raw, method="fastica")),
            lambda: of_mne(mne.preprocessing.ICA(random_state=0).fit(raw)),
        ],
    }


def switching(quick: bool) -> None:
    columns = {
        "data": "<10",
        "call": "<22",
        "seconds": ".3f",
        "peer s": ".3f",
        "times faster": ".1f",
    }
    table = Table("switching", "One line changed", columns | {"MIR less peer's": "+.3f"})
    recordings = {"Laplace-16": lambda: datasets.mix(datasets.laplace(16, 50_000)).X}
    if datasets.data_dir().is_dir() and not quick:
        recordings["EEG-32"] = datasets.eeg32
    for name, load in recordings.items():
        X = load()
        for call, jobs in switches(X).items():
            ours, peer = (best_of(job, budget=0.6) for job in jobs)
            mir = [mutual_information_reduction(X, timed.result) for timed in (ours, peer)]
            ratio = peer.seconds / ours.seconds
            table.add(name, call, ours.seconds, peer.seconds, ratio, mir[0] - mir[1])


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    mne.set_log_level("error")
    warnings.simplefilter("ignore")
    reports(quick)
    switching(quick)


if __name__ == "__main__":
    main()
