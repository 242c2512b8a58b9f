"""Seeded sources with a structure in time, each of mean 0 and variance 1."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator, default_rng
from scipy.signal import lfilter, sawtooth, square

from bench.datasets import DENSITIES, Array, Density, Seed, standardised

SETTLING = 2000


def resonance(drive: Array, cycles: float, radius: float) -> Array:
    """`drive` through two poles at `cycles` a sample, less the first SETTLING samples."""
    poles = [1, -2 * radius * np.cos(2 * np.pi * cycles), radius**2]
    return np.asarray(lfilter([1], poles, drive)[SETTLING:])


def _white(rng: Generator, n: int) -> Array:
    return DENSITIES[rng.choice(list(DENSITIES))](rng, n)


def _coloured(drive: Density, low: float, high: float) -> Density:
    return lambda rng, n: resonance(
        drive(rng, n + SETTLING), rng.uniform(0.01, 0.45), rng.uniform(low, high)
    )


def _gaussian(rng: Generator, n: int) -> Array:
    return rng.standard_normal(n)


def _phase(rng: Generator, n: int) -> Array:
    return 2 * np.pi * (np.arange(n) / np.exp(rng.uniform(np.log(7), np.log(150))) + rng.random())


def _harmonic(rng: Generator, n: int) -> Array:
    return 2 * np.pi * (np.arange(n) * rng.integers(1, 20) / 211.3 + rng.random())


def _loudness(rng: Generator, n: int) -> Array:
    return np.exp(standardised(resonance(_gaussian(rng, n + SETTLING), 0, 0.98)))


def _chirp(rng: Generator, n: int) -> Array:
    return np.sin(2 * np.pi * np.cumsum(np.linspace(*rng.uniform(0.01, 0.3, 2), n)))


def _logistic_map(rng: Generator, n: int) -> Array:
    values = [rng.uniform(0.1, 0.9)]
    while len(values) < n:
        values.append(3.99 * values[-1] * (1 - values[-1]))
    return np.array(values)


def _with_outliers(rng: Generator, n: int) -> Array:
    smooth = standardised(_coloured(_gaussian, 0.5, 0.95)(rng, n))
    return smooth + 30 * rng.standard_normal(n) * (rng.random(n) < 0.005)


FAMILIES: dict[str, dict[str, Density]] = {
    "i.i.d.": {"white": _white},
    "coloured": {
        "coloured": _coloured(_white, 0.3, 0.98),
        "coloured-gaussian": _coloured(_gaussian, 0.3, 0.98),
    },
    "changing loudness": {
        "swelling": lambda rng, n: _gaussian(rng, n) * _loudness(rng, n),
        "swelling-coloured": lambda rng, n: _coloured(_white, 0.3, 0.9)(rng, n) * _loudness(rng, n),
        "gated": lambda rng, n: _gaussian(rng, n) * (np.sin(_phase(rng, n) / 10) > 0),
    },
    "binary": {
        "bits": lambda rng, n: rng.choice([-1.0, 1.0], n),
        "telegraph": lambda rng, n: (-1.0) ** np.cumsum(rng.random(n) < rng.uniform(0.02, 0.2)),
    },
    "periodic": {
        "sine": lambda rng, n: np.sin(_phase(rng, n)),
        "square": lambda rng, n: square(_phase(rng, n)),
        "sawtooth": lambda rng, n: sawtooth(_phase(rng, n)),
        "pulses": lambda rng, n: np.sin(_phase(rng, n) / 2) ** 20,
    },
    "nearly deterministic": {
        "chirp": _chirp,
        "two-tones": lambda rng, n: np.sin(_phase(rng, n)) + np.sin(_phase(rng, n)),
        "noisy-sine": lambda rng, n: np.sin(_phase(rng, n)) + 0.01 * _gaussian(rng, n),
        "narrow-band": _coloured(_gaussian, 0.995, 0.999),
        "logistic-map": _logistic_map,
    },
    # Harmonics of one period share frequencies, so they are not quite independent.
    "harmonics": {
        "harmonic": lambda rng, n: np.sin(_harmonic(rng, n)),
        "harmonic-square": lambda rng, n: square(_harmonic(rng, n)),
        "modulated": lambda rng, n: np.sin(_harmonic(rng, n)) * np.sin(_harmonic(rng, n)),
    },
    "outliers": {
        "cauchy": lambda rng, n: rng.standard_cauchy(n),
        "clicks": _with_outliers,
    },
}
KINDS = {name: draw for family in FAMILIES.values() for name, draw in family.items()}


def time_series(kinds: Sequence[str], n_samples: int, seed: Seed = 0) -> Array:
    """A source for each key of KINDS."""
    rng = default_rng(seed)
    return standardised(np.column_stack([KINDS[kind](rng, n_samples) for kind in kinds]))


def nearly_gaussian_pair(n_samples: int, seed: Seed = 0) -> Array:
    """A stand-in for ICALAB's Gnband: uniform noise through two overlapping fourth-order bands."""
    rng = default_rng(seed)
    drives = rng.uniform(-1, 1, (2, n_samples + 2 * SETTLING))
    bands = [
        resonance(resonance(drive, cycles, 0.85), cycles, 0.85)
        for drive, cycles in zip(drives, (0.10, 0.14), strict=True)
    ]
    return standardised(np.column_stack(bands))
