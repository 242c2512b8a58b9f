"""How good a separation is. A gain is `components_ @ A`, with A the true mixing matrix."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from unbraid import _core
from unbraid._samples import Array, Data


def sir(gain: ArrayLike, source_power: ArrayLike | None = None) -> Array:
    """Each true source's signal-to-interference ratio in dB, in its purest output."""
    return _core.sir(_matrix(gain, "gain"), _powers(source_power))


def msir(gain: ArrayLike, source_power: ArrayLike | None = None) -> float:
    """The worst source's signal-to-interference ratio in dB."""
    return _core.msir(_matrix(gain, "gain"), _powers(source_power))


def amari(gain: ArrayLike) -> float:
    """Amari's error: 0 for a scaled permutation, 1 when all entries are equal."""
    return _core.amari(_matrix(gain, "gain"))


def mutual_information_reduction(X: Data, W: ArrayLike, *, n_threads: int | None = None) -> float:
    """How much dependence the square unmixing matrix `W` removes from `X`, in bits a sample."""
    return _core.mutual_information_reduction(X, _matrix(W, "unmixing"), n_threads or 0)


class SourceMatch(NamedTuple):
    """For each true signal: the estimate's index (-1 for none), |correlation| and SIR."""

    estimated: Array
    correlation: Array
    sir_db: Array


def match_sources(estimated: Data, true: Data, *, n_threads: int | None = None) -> SourceMatch:
    """Pair estimated signals with true ones, both samples x signals, and score each pair."""
    return SourceMatch(*map(np.asarray, _core.match_sources(estimated, true, n_threads or 0)))


def _matrix(values: ArrayLike, name: str) -> Array:
    matrix = np.array(values, np.complex128, order="F")
    if matrix.ndim != 2:
        raise ValueError(f"the {name} matrix must have two dimensions, not shape {matrix.shape}")
    return matrix


def _powers(source_power: ArrayLike | None) -> Array:
    return np.array(() if source_power is None else source_power, np.float64).ravel()
