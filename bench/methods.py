"""Whole fits beside the peers: EEG, and NLExp on 64 Laplace sources. Picard takes minutes."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

import unbraid
from bench import datasets, harness, peers
from bench.datasets import Array
from bench.quality import dithered_mir
from unbraid.metrics import msir, mutual_information_reduction

# Each recording's loader, and the file of AMICA's matrix.
RECORDINGS = {
    "EEG-32": (datasets.eeg32, "eeglab_data.npy"),
    "S001R03": (datasets.s001r03, "S001R03.npy"),
    "EEG-64": (datasets.eeg64, None),
}
Jobs = dict[str, Callable[[], Array]]


def ours(X: Array, method: str) -> Array:
    model = unbraid.fit(X, method=method)
    if not model.converged_:
        print(f"{method} ran out of iterations")
    return model.components_


def run(case: str, measure: str, jobs: Jobs, quality: Callable[[Array], float]) -> None:
    columns = {"method": "<18", "seconds": ".3f", measure: ".3f", "extra MB": ".1f"}
    table = harness.Table(f"methods-{case}", case, columns)
    for name, job in jobs.items():
        seconds, unmixing = harness.best_of(job, budget=1.5)
        memory = harness.peak_memory(job) / 2**20 if name.islower() else None
        table.add(name, seconds, quality(unmixing), memory)


def recording(name: str) -> None:
    load, amica = RECORDINGS[name]
    X = load()
    X32 = X.astype(np.float32)
    jobs: Jobs = {m: partial(ours, X32, m) for m in ("adaptive", "fastica", "infomax")}
    jobs["FastICA, fastest"] = partial(peers.fastest_fastica, X32)
    if name != "S001R03":
        jobs["FastICA, defaults"] = partial(peers.fastica, X)
        jobs["Picard"] = partial(peers.picard, X, extended=True, tol=1e-5)
    if amica is None:
        run(name, "MIR", jobs, partial(mutual_information_reduction, X))
    else:
        level = dithered_mir(X, np.load(datasets.data_dir() / "eeg/amica" / amica))
        run(name, "dithered MIR - AMICA's", jobs, lambda W: dithered_mir(X, W) - level)


def laplace(n_samples: int) -> None:
    X, mixing, _ = datasets.mix(datasets.laplace(64, n_samples))
    X32 = X.astype(np.float32)
    jobs: Jobs = {m: partial(ours, X32, m) for m in ("nlexp", "adaptive", "infomax")}
    jobs["FastICA, cube"] = partial(peers.fastest_fastica, X32, fun="cube")
    jobs["Picard"] = partial(peers.picard, X, extended=False, tol=1e-5)
    run(f"Laplace-64x{n_samples}", "MSIR dB", jobs, lambda W: msir(W @ mixing))


def main() -> None:
    cases = {"Laplace-40k": partial(laplace, 40_000), "Laplace-240k": partial(laplace, 240_000)}
    if datasets.data_dir().exists():
        cases |= {name: partial(recording, name) for name in RECORDINGS}
    parser = harness.parser(__doc__)
    parser.add_argument("--only", choices=cases, nargs="+", default=cases)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    # The peers' imports are not part of their time.
    peers.picard(datasets.laplace(2, 100))
    peers.fastica(datasets.laplace(2, 100))
    for name in arguments.only:
        if not arguments.quick or name in ("Laplace-40k", "EEG-32"):
            cases[name]()


if __name__ == "__main__":
    main()
