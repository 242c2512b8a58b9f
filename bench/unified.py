"""The default on flawed and real recordings, beside the peers. The seeds are not the tests'."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

import unbraid
from bench import datasets, harness, peers, real_cases
from bench.datasets import Array
from bench.regimes import REGIMES
from unbraid.metrics import msir

FIRST_SEED = 70_000
Solver = Callable[[Array], Array]


def ours(method: str, X: Array, **options: object) -> Array:
    return unbraid.fit(X.astype(np.float32), method=method, **options).components_  # type: ignore[arg-type]


def solvers(*methods: str) -> dict[str, Solver]:
    return {method: partial(ours, method) for method in methods} | {
        "FastICA": lambda X: peers.fastest_fastica(X.astype(np.float32))
    }


def regimes(n_draws: int) -> None:
    everyone = solvers("auto", "adaptive")
    columns = {"regime": "<24", "target": ".1f", "least": ".1f"} | dict.fromkeys(everyone, ".1f")
    table = harness.Table("regimes", f"Mean MSIR in dB over {n_draws} draws", columns)
    for name, regime in REGIMES.items():
        draws = [regime.draw(FIRST_SEED + k) for k in range(n_draws)]
        scores = np.array(
            [[msir(solve(X) @ A) for solve in everyone.values()] for X, A, _ in draws]
        )
        table.add(name, regime.target_db, scores[:, 0].min(), *scores.mean(axis=0))


def planted(n_draws: int) -> None:
    columns = {"planted": "<14", "method": "<10", "mean dB": ".1f", "least dB": ".1f"}
    table = harness.Table("planted", "Signals planted in real EEG; 20 dB is the ceiling", columns)
    for signals_of in real_cases.brain_signals, real_cases.artefacts:
        draws = [real_cases.planted(signals_of, FIRST_SEED + k) for k in range(n_draws)]
        for name, solve in solvers("auto", "adaptive", "sobi").items():
            scores = np.array([real_cases.recovered_db(X, solve(X), S) for X, S in draws])
            table.add(signals_of.__name__.replace("_", " "), name, scores.mean(), scores.min())


def agreement(n_seeds: int) -> None:
    columns = {"fits of": "<34", "method": "<10", "least": "d", "mean": ".1f", "most": "d"}
    table = harness.Table("agreement", f"Components that agree, over {n_seeds} seeds", columns)
    two_runs = real_cases.runs(0, 2)

    def add(case: str, method: str, counts: list[int]) -> None:
        table.add(case, method, min(counts), np.mean(counts), max(counts))

    for case, X in {"EEG-32's halves": datasets.eeg32(), "S001R03 and S001R04": two_runs}.items():
        halves = np.split(X, 2)
        for method in "auto", "sobi", "fastica":
            pairs = [
                [ours(method, half, random_state=s) for half in halves] for s in range(n_seeds)
            ]
            add(case, method, [real_cases.n_agreeing(X, *pair, 0.8) for pair in pairs])

    first = ours("auto", two_runs)
    for case, has_start in ("two runs, other seeds", False), ("the same, from random starts", True):
        counts = []
        for seed in range(1, n_seeds + 1):
            start = np.random.default_rng(seed).standard_normal((64, 64)) if has_start else None
            other = ours("auto", two_runs, random_state=seed, initial_components=start)
            counts.append(real_cases.n_agreeing(two_runs, first, other, 0.95))
        add(case, "auto", counts)


def clean_sources(n_draws: int) -> None:
    everyone = solvers("auto", "adaptive", "sobi", "temporal")
    columns = {"sources": "<36"} | dict.fromkeys(everyone, ".1f")
    table = harness.Table("clean-sources", "Real sources mixed at random: mean MSIR in dB", columns)
    for name, sets in real_cases.clean_sets().items():
        draws = [
            datasets.mix(datasets.standardised(sources), FIRST_SEED + k)
            for sources in sets
            for k in range(n_draws)
        ]
        table.add(
            name, *(np.mean([msir(f(X) @ A) for X, A, _ in draws]) for f in everyone.values())
        )


def times(quick: bool) -> None:
    columns = {"recording": "<12", "auto": ".3f", "FastICA": ".3f", "ratio": ".2f"}
    table = harness.Table("unified-times", "Seconds, beside the fastest FastICA", columns)
    recordings = {"EEG-32": datasets.eeg32(), "one run": real_cases.runs(0)}
    if not quick:
        recordings |= {"two runs": real_cases.runs(0, 2), "EEG-64": datasets.eeg64()}
    for name, recording in recordings.items():
        X = recording.astype(np.float32)
        own, peer = (
            harness.best_of(partial(f, X)).seconds for f in (unbraid.fit, peers.fastest_fastica)
        )
        table.add(name, own, peer, own / peer)


def main() -> None:
    parser = harness.parser(__doc__)
    names = ["regimes", "planted", "agreement", "clean", "times"]
    parser.add_argument("--only", choices=names, nargs="+", default=names)
    arguments = parser.parse_args()
    quick = arguments.quick
    warnings.simplefilter("ignore")
    sections = {"regimes": partial(regimes, 4 if quick else 24)}
    if datasets.data_dir().exists():
        sections |= {
            "planted": partial(planted, 2 if quick else 8),
            "agreement": partial(agreement, 1 if quick else 5),
            "clean": partial(clean_sources, 1 if quick else 4),
            "times": partial(times, quick),
        }
    for name, section in sections.items():
        if name in arguments.only:
            section()


if __name__ == "__main__":
    main()
