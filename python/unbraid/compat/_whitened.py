"""What both interfaces share: whitening as the peers state it, and a fit of the white signals."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from unbraid._estimator import ConvergenceWarning
from unbraid._fit import fit_model
from unbraid._model import Model
from unbraid._principal import Principal
from unbraid._samples import Array


@dataclass(frozen=True)
class Whitened:
    """`matrix` has a row for each component asked for; those beyond the data's rank are zero."""

    mean: Array
    matrix: Array
    rank: int

    @classmethod
    def of(cls, X: Array, n_components: int, centre: bool = True) -> "Whitened":
        # Data joined to its negative has no mean, and the same second moments about zero.
        if X.shape[1] > len(X) // 2:
            principal = Principal.of_wide(X if centre else np.vstack([X, -X]))
        else:
            principal = Principal.of(X if centre else [X, -X])
        rank = min(n_components, len(principal.deviations))
        if rank < n_components:
            warnings.warn(
                f"the data's rank is {rank}, so the last {n_components - rank} of the "
                f"{n_components} components are zero; set n_components to at most {rank}",
                stacklevel=4,
            )
        matrix = np.pad(principal.whitening[:rank], ((0, n_components - rank), (0, 0)))
        return cls(principal.mean if centre else np.zeros(X.shape[1]), matrix, rank)


def project(X: Array, mean: Array, matrix: Array) -> Array:
    """(X − mean) · matrixᵀ, by the library's kernels and with no centred copy."""
    model = Model(
        matrix, matrix.T, mean, np.zeros(len(matrix)), "fastica", 0, 0, "", np.zeros((0, 2))
    )
    return np.asarray(model.transform(X))


def component_count(wanted: int | None, shape: tuple[int, ...], whiten: bool) -> int:
    if not whiten:
        if wanted is not None:
            warnings.warn("Ignoring n_components with whiten=False.", stacklevel=4)
        return shape[1]
    if wanted is not None and wanted > min(shape):
        warnings.warn(f"n_components is too large: it will be set to {min(shape)}", stacklevel=4)
    return min(shape) if wanted is None else min(wanted, *shape)


def starting_matrix(w_init: Any, n_components: int, random_state: Any) -> Array:
    """`w_init`, or the peers' own draw, so that a seed leads to the optimum that it does there."""
    shape = (n_components, n_components)
    if w_init is None:
        return np.asarray(check_random_state(random_state).normal(size=shape))
    if np.shape(w_init) != shape:
        raise ValueError(f"w_init has invalid shape {np.shape(w_init)}: it should be {shape}")
    return np.asarray(w_init, dtype=np.float64)


def nearest_rotation(matrix: Array) -> Array:
    left, _, right = np.linalg.svd(matrix)
    return np.asarray(left @ right)


def fit_white(white: Array, start: Array, **options: Any) -> Model:
    """A fit of signals that are taken as they are. The rows of its components have unit length."""
    rank = white.shape[1]
    options |= {"whiten": False, "initial_components": start[:rank, :rank].astype(np.complex128)}
    return fit_model(white, options, None, ConvergenceWarning)


def padded(unmixing: Array, n_components: int) -> Array:
    """The identity on the components beyond the data's rank."""
    full = np.eye(n_components)
    full[: len(unmixing), : len(unmixing)] = unmixing
    return full
