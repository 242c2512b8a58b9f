"""Mean and least MSIR on known mixtures, beside the peers. The seeds are not the tests'."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

import unbraid
from bench import datasets, harness, peers
from bench.datasets import Array, Mixture
from unbraid.metrics import msir

Solver = Callable[[Array], Array]
FIRST_SEED = 50_000


def ours(method: str, **options: int) -> Solver:
    return lambda X: unbraid.fit(X, method=method, **options).components_


def compare(
    table: harness.Table, case: str, runs: Iterable[Mixture], solvers: dict[str, Solver]
) -> None:
    scores = np.array([[msir(solve(X) @ A) for solve in solvers.values()] for X, A, _ in runs])
    for name, column in zip(solvers, scores.T, strict=True):
        table.add(case, name, len(column), column.mean(), column.min())


def speech_window(length: int, seed: int) -> Mixture:
    speech = datasets.speech4()[:, :2]
    first = np.random.default_rng(seed).integers(len(speech) - length + 1)
    return datasets.mix(datasets.standardised(speech[first : first + length]), seed)


def noisy_constellations(seed: int) -> Mixture:
    """4 sources on 8 sensors at 25 dB SNR."""
    sources = datasets.constellations(["qpsk", "16qam", "bpsk", "qpsk"], 2000, seed)
    X, mixing, _ = datasets.mix(sources, seed, n_channels=8)
    noise = np.random.default_rng([seed, 1]).standard_normal((len(X), 16)).view(complex)
    return Mixture(X + noise * np.sqrt(np.mean(abs(X) ** 2) / 2 / 10**2.5), mixing, sources)


def with_glitches(seed: int) -> Mixture:
    """Five samples of noise 1,000 times the signal."""
    X, mixing, sources = datasets.mix(datasets.mixed_densities(6, 10_000, seed), seed)
    rng = np.random.default_rng([seed, 1])
    X[rng.choice(len(X), 5)] += 1000 * X.std() * rng.standard_normal((5, 6))
    return Mixture(X, mixing, sources)


def with_dropouts(seed: int) -> Mixture:
    """A fifth of the samples are zero, one here and one there."""
    X, mixing, sources = datasets.mix(datasets.mixed_densities(6, 10_000, seed), seed)
    X[np.random.default_rng([seed, 1]).random(len(X)) < 0.2] = 0
    return Mixture(X, mixing, sources)


def noisy_events(seed: int) -> Mixture:
    """Sources that are active 2 % of the time, at 30 dB SNR."""
    rng = np.random.default_rng([seed, 1])
    events = rng.standard_normal((20_000, 4)) * (rng.random((20_000, 4)) < 0.02)
    X, mixing, sources = datasets.mix(datasets.standardised(events), seed)
    return Mixture(X + X.std() / 10**1.5 * rng.standard_normal(X.shape), mixing, sources)


def main() -> None:
    shrink = 10 if harness.parser(__doc__).parse_args().quick else 1
    warnings.simplefilter("ignore")
    columns = {"case": "<26", "method": "<14", "runs": "d", "mean dB": ".1f", "least dB": ".1f"}
    table = harness.Table("accuracy", "MSIR", columns)

    def seeds(count: int) -> range:
        return range(FIRST_SEED, FIRST_SEED + max(count // shrink, 1))

    def densities(n: int, length: int, count: int) -> list[Mixture]:
        return [datasets.mix(datasets.mixed_densities(n, length, s), s) for s in seeds(count)]

    everyone = {
        "unified": ours("unified"),
        "adaptive": ours("adaptive"),
        "FastICA": peers.fastica,
        "Picard": partial(peers.picard, extended=True, tol=1e-5),
        "Picard-O": partial(peers.picard, ortho=True, tol=1e-5),
        "MNE Infomax": peers.mne_infomax,
        "JADE": ours("jade"),
    }
    for n, length, count in [(2, 1000, 100), (4, 4000, 40), (8, 10_000, 20), (16, 20_000, 8)]:
        compare(table, f"18 densities, {n} x {length}", densities(n, length, count), everyone)

    few = {name: everyone[name] for name in ("unified", "adaptive", "JADE", "FastICA")}
    for flawed in with_glitches, with_dropouts, noisy_events:
        compare(table, flawed.__name__.replace("_", " "), map(flawed, seeds(40)), few)

    against_cube = {"nlexp": ours("nlexp"), "cube FastICA": partial(peers.fastica, fun="cube")}
    compare(table, "18 densities, 8 x 10000", densities(8, 10_000, 50), against_cube)
    if datasets.data_dir().exists():
        windows = [speech_window(n, s) for n in (500, 1000, 2000, 3000) for s in seeds(100)]
        compare(table, "Speech4 windows", windows, against_cube)

    complex_solvers = {method: ours(method, n_components=4) for method in ("unified", "jade")}
    compare(table, "constellations", map(noisy_constellations, seeds(100)), complex_solvers)


if __name__ == "__main__":
    main()
