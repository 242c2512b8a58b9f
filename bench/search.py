"""How far `adaptive` ends from its best on real EEG, over values of `random_state`.

Quality is dithered MIR in bits a sample. AMICA's matrices come with the data.
"""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

import unbraid
from bench import datasets, harness
from bench.datasets import Array
from bench.quality import dithered_mir

RUNS = range(3, 15)
JOINED = [(3, 4), (9, 10), (5, 6, 7), (12, 13, 14)]
AMICA = {"EEG-32": "eeglab_data.npy", "R03": "S001R03.npy"}


def recordings() -> dict[str, Callable[[], Array]]:
    groups = [*((run,) for run in RUNS), *JOINED]
    names = ("+".join(f"R{run:02}" for run in group) for group in groups)
    loaders = (partial(datasets.eeg64_runs, group) for group in groups)
    return {"EEG-32": datasets.eeg32, **dict(zip(names, loaders, strict=True))}


def measure(table: harness.Table, name: str, X: Array, n_seeds: int) -> None:
    start = time.perf_counter()
    models = [unbraid.fit(X, method="adaptive", random_state=seed) for seed in range(n_seeds)]
    seconds = (time.perf_counter() - start) / n_seeds
    bits = np.array([dithered_mir(X, model.components_) for model in models])
    lead = None
    if name in AMICA:
        amica = np.load(datasets.data_dir() / "eeg" / "amica" / AMICA[name])
        lead = bits.min() - dithered_mir(X, amica)
    table.add(name, n_seeds, bits.max(), bits.max() - bits.min(), lead, seconds)


def main() -> None:
    known = recordings()
    parser = harness.parser(__doc__)
    parser.add_argument("--only", choices=known, nargs="+", metavar="RECORDING")
    arguments = parser.parse_args()
    if not datasets.data_dir().exists():
        print(f"search: skipped, since {datasets.data_dir()} is missing")
        return
    columns = {"recording": "<12", "seeds": "d", "best": ".3f", "spread": ".3f"}
    columns |= {"worst - AMICA": "+.3f", "seconds": ".2f"}
    table = harness.Table("search", "Dithered MIR of adaptive, over random_state", columns)
    for name in arguments.only or (AMICA if arguments.quick else known):
        measure(table, name, known[name](), 3 if arguments.quick else 10)


if __name__ == "__main__":
    main()
