"""`temporal` and `sobi`: accuracy on sound, the safeguard, and speed."""

import warnings
from itertools import combinations
from typing import Any

import numpy as np

import unbraid
from bench import datasets
from bench.datasets import Array, mix, standardised
from bench.harness import Table, best_of, parser
from bench.time_series import FAMILIES, KINDS, nearly_gaussian_pair, time_series
from unbraid.metrics import msir

METHODS = ("fastica", "sobi", "adaptive", "temporal")
SPEECH_LENGTHS = (500, 1000, 2000, 3000, 4000, 5000)
# Results above this count as equal.
CEILING_DB = 50


def separation(sources: Array, method: str, seed: int = 0, **options: Any) -> float:
    """The MSIR in dB of one random mixture of `sources`."""
    x, mixing, _ = mix(standardised(sources), seed)
    return msir(unbraid.fit(x, method=method, **options).components_ @ mixing)


def accuracy(n_runs: int) -> None:
    columns = {"sources": "<44", "runs": "d"} | dict.fromkeys(METHODS, ".1f")
    table = Table("temporal-accuracy", "Mean MSIR, dB", columns)
    speech, sounds = datasets.speech4(), datasets.sounds()
    pairs = [list(pair) for pair in combinations(range(4), 2)]
    cases = {
        "Speech4 rows 1-2, the first 500 to 5,000": [speech[:n, :2] for n in SPEECH_LENGTHS],
        "Speech4, every pair, windows of 1,000": [
            speech[start : start + 1000, pair] for pair in pairs for start in range(0, 5000, 1000)
        ],
        "Speech4, all four": [speech],
        "three sounds, the first 20,000": [sounds[:20_000]],
        "three sounds, windows of 2,000": np.split(sounds, 25),
        "two nearly Gaussian bands, 2,000 (stand-in)": [
            nearly_gaussian_pair(2000, seed) for seed in range(n_runs)
        ],
    }
    for name, runs in cases.items():
        means = [np.mean([separation(s, m, k) for k, s in enumerate(runs)]) for m in METHODS]
        table.add(name, len(runs), *means)


def capped_pair(kinds: list[str], seed: int) -> list[float]:
    """The MSIR of `adaptive` and of `temporal` on 2 to 8 sources drawn from `kinds`."""
    rng = np.random.default_rng(seed)
    chosen = rng.choice(kinds, rng.choice([2, 3, 4, 8]))
    sources = time_series(list(chosen), rng.choice([1000, 2000, 5000, 10_000]), rng)
    return [min(separation(sources, m, seed), CEILING_DB) for m in ("adaptive", "temporal")]


def safeguard(n_runs: int) -> None:
    columns = {"family": "<22", "runs": "d", "adaptive": ".1f", "temporal": ".1f"}
    columns |= {"runs over 1 dB under": "d", "worst loss": ".1f"}
    table = Table("temporal-safeguard", f"MSIR in dB, counted up to {CEILING_DB}", columns)
    for name, kinds in (FAMILIES | {"all together": KINDS}).items():
        results = np.array([capped_pair(list(kinds), seed) for seed in range(n_runs)])
        losses = results[:, 0] - results[:, 1]
        table.add(name, n_runs, *results.mean(axis=0), np.sum(losses > 1), max(losses.max(), 0))


def speed(quick: bool) -> None:
    columns = {"data": "<14", "method": "<10", "seconds": ".3f", "times adaptive": ".2f"}
    table = Table("temporal-speed", "Whole fits", columns)
    recordings = {"three sounds": mix(datasets.sounds()).X, "EEG-32": datasets.eeg32()}
    if not quick:
        recordings["EEG-64"] = datasets.eeg64()
    for name, x in recordings.items():
        seconds = {
            method: best_of(lambda x=x, method=method: unbraid.fit(x, method=method)).seconds
            for method in ("adaptive", "temporal", "sobi")
        }
        for method, own in seconds.items():
            table.add(name, method, own, own / seconds["adaptive"])


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    # FastICA need not converge on nearly Gaussian sources.
    warnings.simplefilter("ignore", unbraid.ConvergenceWarning)
    accuracy(20 if quick else 200)
    safeguard(20 if quick else 200)
    speed(quick)


if __name__ == "__main__":
    main()
