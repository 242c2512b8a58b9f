"""Seeded scenes for a linear array: the paper's example, and random ones around a sector."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import default_rng

from bench.datasets import Array, Seed, constellations, named_sources, standardised
from unbraid import LinearArray

PAPER_DIRECTIONS = (-10.0, 20.0, 30.0)
PAPER_SECTOR = (-10.31, 0.27)
PAPER_SPACING = 0.25
PAPER_WAVEFORMS = ("damped sinusoid", "triangle wave", "square wave")


class Scene(NamedTuple):
    """X = sources @ mixing.T + noise. The sources have unit variance; the first is wanted."""

    X: Array
    mixing: Array
    sources: Array
    array: LinearArray
    directions: Sequence[float]


def receive(
    array: LinearArray,
    sources: Array,
    directions: Sequence[float],
    gains_db: Sequence[float] | Array | float = 0.0,
    snr_db: float = 20.0,
    seed: Seed = 0,
) -> Scene:
    """`snr_db` is that of a source of gain 0 dB at one sensor."""
    mixing = array.steering(directions) * 10 ** (np.asarray(gains_db) / 20)
    noise = default_rng(seed).standard_normal((len(sources), 2 * array.n_sensors)).view(complex)
    X = sources @ mixing.T + noise * 10 ** (-snr_db / 20) / np.sqrt(2)
    return Scene(X, mixing, sources, array, directions)


def paper_scene(n_sensors: int, n_samples: int = 2000, seed: int = 0) -> Scene:
    """Liao and Carin's example. They give no periods, length or noise, so those are ours."""
    t = np.arange(n_samples) / n_samples
    damped = np.exp(-4 * t) * np.sin(2 * np.pi * 61.3 * t)
    triangle = np.abs(23.7 * t % 1 - 0.5)
    square = np.sign(np.sin(2 * np.pi * 14.9 * t + 0.3))
    sources = standardised(np.column_stack([damped, triangle, square]))
    array = LinearArray(n_sensors, PAPER_SPACING)
    return receive(array, sources, PAPER_DIRECTIONS, snr_db=30, seed=seed)


def random_sector_scene(seed: int, n_samples: int = 5000) -> tuple[Scene, tuple[float, float]]:
    """One source anywhere in a sector, and two or three outside it, up to 10 dB either way."""
    rng = default_rng(seed)
    array = LinearArray(int(rng.choice([8, 16, 32])), float(rng.choice([0.25, 0.5])))
    low = rng.uniform(-30, 20)
    high = low + rng.uniform(4, 14)
    directions = [rng.uniform(low, high)]
    count = rng.integers(3, 5)
    while len(directions) < count:
        angle = rng.uniform(-70, 70)
        if min(abs(angle - other) for other in [*directions, low, high]) > 14:
            directions.append(angle)
    sources = np.column_stack([_random_source(n_samples, rng) for _ in directions])
    gains_db = [0, *rng.uniform(-10, 10, count - 1)]
    return receive(array, sources, directions, gains_db, rng.uniform(15, 30), rng), (low, high)


def _random_source(n_samples: int, rng: np.random.Generator) -> Array:
    name = str(rng.choice(["bpsk", "qpsk", "16qam", "laplace", "uniform", "student-5"]))
    if name.endswith(("psk", "qam")):
        return constellations([name], n_samples, rng)[:, 0]
    parts = named_sources([name, name], n_samples, rng)
    return parts[:, 0] if rng.random() < 0.5 else (parts[:, 0] + 1j * parts[:, 1]) / np.sqrt(2)


def sir_db(component: Array, mixing: Array, source: int = 0) -> float:
    """How far a row of `components_` lifts one unit-variance source above the others."""
    power = np.abs(component @ mixing) ** 2
    return float(10 * np.log10(power[source] / np.delete(power, source).sum()))
