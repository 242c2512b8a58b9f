"""Twenty ways in which a recording is no textbook mixture: six sources, six channels."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator, default_rng
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from bench import datasets
from bench.datasets import Array, Mixture, standardised

LENGTH = 12_000
Sources = Callable[[Generator, int, int], Array]
Flaw = Callable[[Generator, Array], Array]


def slow(rng: Generator, length: int, count: int) -> Array:
    """Noise of unit variance, smoothed over 150 to 300 samples."""
    noise = rng.standard_normal((length, count))
    return standardised(gaussian_filter1d(noise, rng.uniform(150, 300), axis=0, mode="wrap"))


def mixed(rng: Generator, length: int, count: int) -> Array:
    return datasets.mixed_densities(count, length, rng)


def uniform(rng: Generator, length: int, count: int) -> Array:
    return standardised(rng.uniform(size=(length, count)))


def resonances(rng: Generator, length: int, count: int, drive: str = "normal") -> Array:
    """Pole pairs of radius 0.7 to 0.95, one in each part of the band."""
    angles = np.pi * (0.05 + 0.9 * (np.arange(count) + rng.uniform(size=count)) / count)
    noise = getattr(rng, drive)(size=(count, length + 500))
    radii = rng.uniform(0.7, 0.95, count)
    signals = [
        lfilter([1], [1, -2 * radius * np.cos(angle), radius**2], row)[500:]
        for radius, angle, row in zip(radii, angles, noise, strict=True)
    ]
    return standardised(np.column_stack(signals))


def half_resonances(rng: Generator, length: int, count: int) -> Array:
    return np.hstack([mixed(rng, length, count - count // 2), resonances(rng, length, count // 2)])


def enveloped(rng: Generator, length: int, count: int) -> Array:
    return rng.standard_normal((length, count)) * 10 ** (0.2 * slow(rng, length, count))


def sparse(rng: Generator, length: int, count: int) -> Array:
    return rng.standard_normal((length, count)) * (rng.random((length, count)) < 0.03)


def pop_train(rng: Generator, length: int, count: int, decay: float = 40) -> Array:
    """`count` jumps of 30 to 100 that die away."""
    onsets = np.zeros(length)
    onsets[rng.choice(length, count)] = rng.uniform(30, 100, count) * rng.choice([-1, 1], count)
    return np.asarray(lfilter([1], [1, -np.exp(-1 / decay)], onsets))


def with_pop_and_hum(rng: Generator, length: int, count: int) -> Array:
    tone = np.sin(rng.uniform(0.6, 1.4) * np.arange(length))
    return np.column_stack([mixed(rng, length, count - 2), pop_train(rng, length, 5), tone])


def sharing_a_gain(sources: Sources, decibels: float) -> Sources:
    def draw(rng: Generator, length: int, count: int) -> Array:
        return sources(rng, length, count) * 10 ** (decibels * slow(rng, length, 1) / 20)

    return draw


def pops(rng: Generator, X: Array) -> Array:
    X = X.copy()
    for channel in rng.integers(X.shape[1], size=5):
        X[:, channel] += pop_train(rng, len(X), 1)
    return X


def burst_spans(rng: Generator, length: int) -> Array:
    """7 % of the time, in stretches of 150 samples."""
    firsts = 150 * rng.choice(length // 150 - 1, round(0.07 * length / 150), replace=False)
    return (firsts + rng.integers(150))[:, None] + [0, 150]


def bursts(rng: Generator, X: Array, spans: Array | None = None) -> Array:
    X = X.copy()
    for first, end in burst_spans(rng, len(X)) if spans is None else spans:
        X[first:end] += rng.uniform(4, 12) * rng.standard_normal(X[first:end].shape)
    return X


def outliers(rng: Generator, X: Array) -> Array:
    return X + 8 * rng.standard_normal(X.shape) * (rng.random((len(X), 1)) < 0.02)


def drift(rng: Generator, X: Array) -> Array:
    return X + 3 * slow(rng, *X.shape)


def hum(rng: Generator, X: Array) -> Array:
    angles = rng.uniform(0.6, 1.4) * np.arange(len(X))[:, None]
    for harmonic in 1, 2:
        sizes, phases = rng.uniform(1, 3, X.shape[1]), rng.uniform(0, 2 * np.pi, X.shape[1])
        X = X + sizes * np.sin(harmonic * angles + phases)
    return X


def noise(decibels: float) -> Flaw:
    return lambda rng, X: X + 10 ** (decibels / 20) * rng.standard_normal(X.shape)


def sorted_rows(rng: Generator, X: Array) -> Array:
    return X[np.argsort(X[:, rng.integers(X.shape[1])])]


class Regime(NamedTuple):
    target_db: float
    sources: Sources
    flaws: tuple[Flaw, ...] = ()

    def draw(self, seed: int, length: int = LENGTH, count: int = 6) -> Mixture:
        """The sources have unit variance, and the mixing matrix singular values of 0.5 to 2."""
        rng = default_rng(seed)
        sources = standardised(self.sources(rng, length, count))
        left, _, right = np.linalg.svd(rng.standard_normal((count, count)))
        mixing = left * rng.uniform(0.5, 2, count) @ right
        X = sources @ mixing.T
        for flaw in self.flaws:
            X = flaw(rng, X)
        return Mixture(X, mixing, sources)


REGIMES = {
    "plain": Regime(31.5, mixed),
    "shared gain": Regime(30, sharing_a_gain(mixed, 8)),
    "shared gain, uniform": Regime(35, sharing_a_gain(uniform, 5)),
    "pops": Regime(30, mixed, (pops,)),
    "bursts": Regime(29, mixed, (bursts,)),
    "outliers": Regime(30, mixed, (outliers,)),
    "drift": Regime(28, mixed, (drift,)),
    "hum": Regime(23, mixed, (hum,)),
    "resonances": Regime(31, resonances),
    "Laplace resonances": Regime(34, lambda *shape: resonances(*shape, drive="laplace")),
    "resonances, noise": Regime(
        30, lambda *shape: resonances(*shape, drive="laplace"), (noise(-20),)
    ),
    "half resonances": Regime(30, half_resonances),
    "own envelopes": Regime(31, enveloped),
    "heavy tails, noise": Regime(35, lambda rng, *shape: rng.standard_t(1.5, shape), (noise(-20),)),
    "sparse, noise": Regime(37, sparse, (noise(-20),)),
    "noise": Regime(28, mixed, (noise(-14),)),
    "sorted rows": Regime(31, mixed, (sorted_rows,)),
    "pop and hum sources": Regime(33, with_pop_and_hum),
    "drift, bursts": Regime(22, mixed, (drift, bursts)),
    "gain, resonances, pops": Regime(24, sharing_a_gain(resonances, 8), (pops,)),
}
