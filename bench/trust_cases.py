"""Signals for judging the independence test and the diagnosis."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator, default_rng
from scipy.signal import fftconvolve, lfilter

import unbraid
from bench import datasets
from bench.datasets import Array, standardised

Family = Callable[[int, int, Generator], Array]


def _filtered(denominator: list[complex], noise: Array) -> Array:
    return standardised(lfilter([1], denominator, noise, axis=0)[1000:])


def _ar(pole: float, density: str = "gaussian") -> Family:
    return lambda n, length, rng: datasets.autoregressive([pole] * n, length, rng, density)


def resonant(n: int, length: int, rng: Generator) -> Array:
    """Narrow-band noise, all at one frequency."""
    return _filtered([1, -2 * 0.99 * np.cos(0.5), 0.99**2], rng.normal(size=(length + 1000, n)))


def tones(n: int, length: int, rng: Generator) -> Array:
    phases = np.arange(length)[:, None] * rng.uniform(0.05, 1, n) + rng.uniform(0, 7, n)
    return np.sin(phases) + 0.1 * rng.normal(size=(length, n))


def bursts(n: int, length: int, rng: Generator) -> Array:
    """Like speech: each signal has its own spectrum and its own slowly changing level."""
    level = np.exp(datasets.autoregressive([0.995] * n, length, rng))
    return standardised(level * datasets.autoregressive(rng.uniform(-0.5, 0.9, n), length, rng))


def complex_noise(n: int, length: int, rng: Generator) -> Array:
    return rng.normal(size=(length, n)) + 1j * rng.normal(size=(length, n))


def _phasors(n: int, length: int, rng: Generator) -> Array:
    return _filtered([1, -0.98 * np.exp(0.4j)], complex_noise(n, length + 1000, rng))


# Independent signals, on which the test should raise few alarms.
NULLS: dict[str, Family] = {
    "i.i.d.": datasets.laplace,
    "AR(1) at 0.9": _ar(0.9),
    "AR(1) at 0.99": _ar(0.99),
    "random walks": lambda n, length, rng: rng.normal(size=(length, n)).cumsum(axis=0),
    "resonant": resonant,
    "tones": tones,
    "bursts": bursts,
    "binary": lambda n, length, rng: rng.choice([-1.0, 1.0], (length, n)),
    "rounded AR(1)": lambda n, length, rng: np.round(_ar(0.95)(n, length, rng)),
    "rare spikes": lambda n, length, rng: 1.0 * (rng.random((length, n)) < 0.01),
    "clipped AR(1)": lambda n, length, rng: np.maximum(_ar(0.95)(n, length, rng), 1.5),
    "complex phasors": _phasors,
}


def _symbols(n: int, length: int, rng: Generator) -> Array:
    clean = datasets.constellations(rng.choice(list(datasets.CONSTELLATIONS), n), length, rng)
    return standardised(clean + 0.1 * complex_noise(n, length, rng))


def _heavy_complex(n: int, length: int, rng: Generator) -> Array:
    return standardised(complex_noise(n, length, rng) * rng.exponential(size=(length, n)) ** 0.5)


def _coloured(n: int, length: int, rng: Generator) -> Array:
    return datasets.autoregressive(np.linspace(-0.5, 0.95, n), length, rng)


def _slow_laplace(n: int, length: int, rng: Generator) -> Array:
    """Laplace values with the memory of an AR(1) signal."""
    from scipy.stats import laplace, norm

    return standardised(laplace.ppf(norm.cdf(_ar(0.9)(n, length, rng))))


# Sources, whose expected SIR should match the true one.
SOURCES: dict[str, Family] = {
    "Laplace": datasets.laplace,
    "mixed densities": datasets.mixed_densities,
    "slow Laplace": _slow_laplace,
    "Laplace-driven AR(1)": _ar(0.7, "laplace"),
    "bursts": bursts,
    "coloured Gaussian": _coloured,
    "complex symbols": _symbols,
    "complex heavy tails": _heavy_complex,
}


def turned(sources: Array, degrees: float) -> Array:
    """The first two columns, rotated."""
    c, s = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.column_stack([sources[:, :2] @ [[c, s], [-s, c]], sources[:, 2:]])


def false_alarms(name: str, n: int, length: int, runs: int, level: str = "robust") -> float:
    """The share of `runs` with p < 0.05."""
    rng = default_rng([n, length])
    tests = (
        unbraid.independence_test(NULLS[name](n, length, rng), level=level) for _ in range(runs)
    )
    return float(np.mean([test.p_value < 0.05 for test in tests]))


def power(runs: int) -> float:
    """On two Laplace sources of 2,000 samples, turned by 10 degrees."""
    pairs = (turned(datasets.laplace(2, 2000, seed), 10) for seed in range(runs))
    return float(np.mean([unbraid.independence_test(pair).p_value < 0.05 for pair in pairs]))


def true_sir_db(gain: Array) -> Array:
    """Of each output, for sources of unit power."""
    shares = np.sort(np.abs(gain) ** 2, axis=1)
    return 10 * np.log10(shares[:, -1] / shares[:, :-1].sum(axis=1))


def convolved(sources: Array, kind: str, reach: int, seed: int = 0) -> Array:
    """A mixture with "delays", one "echo" or "reverberation" of up to `reach` samples a path."""
    rng = default_rng(seed)
    length, n = sources.shape
    paths = np.zeros((reach + 1, n, n))
    rows, columns = np.indices((n, n))
    if kind == "delays":
        paths[rng.integers(0, reach + 1, (n, n)), rows, columns] = rng.uniform(0.4, 1, (n, n))
    elif kind == "echo":
        paths[rng.integers(1, reach + 1, (n, n)), rows, columns] = 0.5 * rng.normal(size=(n, n))
    else:
        paths = rng.normal(size=paths.shape) * np.exp(-np.linspace(0, 4, reach + 1))[:, None, None]
        paths *= 0.7 / np.linalg.norm(paths, axis=0)
    if kind != "delays":
        paths[0] = rng.normal(size=(n, n))
    return fftconvolve(sources[:, None, :], paths, axes=0)[:length].sum(axis=2)


def sir_errors(name: str, method: str, n: int, length: int, runs: int) -> Array:
    """Expected less true SIR in dB, for every component of `runs` fits."""
    errors = []
    for seed in range(runs):
        X, mixing, _ = datasets.mix(SOURCES[name](n, length, default_rng(seed)), seed)
        model = unbraid.fit(X, method=method)
        errors.append(model.diagnose(X).expected_sir_db - true_sir_db(model.components_ @ mixing))
    return np.concatenate(errors)


def room() -> Array:
    """Four microphones in a room."""
    import soundfile

    paths = sorted((datasets.data_dir() / "array/room").glob("*.wav"))
    return np.column_stack([soundfile.read(path)[0] for path in paths])
