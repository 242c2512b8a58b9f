"""Plain principal components, in which MNE, scikit-learn and Picard state their results."""

from dataclasses import dataclass

import numpy as np

from unbraid import _core
from unbraid._fit import ComponentCount
from unbraid._model import Model
from unbraid._samples import Array


def whitening_model(
    X: Array | list[Array], n_components: ComponentCount = None, n_threads: int | None = None
) -> Model:
    """The whitening that a fit with these options starts with."""
    return Model(**_core.whitening_model(X, {"n_components": n_components, "n_threads": n_threads}))


@dataclass(frozen=True)
class Principal:
    """As many components as the data's rank, strongest first, with no weighting of channels."""

    mean: Array
    axes: Array  # channels × rank, orthonormal
    deviations: Array
    whitening: Array  # rank × channels: the axes over their deviations

    @classmethod
    def of(cls, X: Array | list[Array], n_threads: int | None = None) -> "Principal":
        white = whitening_model(X, n_threads=n_threads)
        axes, deviations, rotation = np.linalg.svd(white.mixing_, full_matrices=False)
        # Rotating white signals keeps them white however unequal the channels are. The projection
        # takes out the weight on directions without data, which does not change them.
        whitening = rotation @ white.components_
        if len(deviations) < len(axes):
            whitening = whitening @ axes @ axes.T
        return cls(white.mean_, axes, deviations, whitening)

    @classmethod
    def of_wide(cls, X: Array) -> "Principal":
        """For more channels than a covariance matrix is good for."""
        mean = X.mean(axis=0, dtype=np.float64)
        axes, singular, _ = np.linalg.svd((X - mean).T, full_matrices=False)
        rank = np.count_nonzero(singular > np.finfo(X.dtype).eps * np.linalg.norm(X))
        if rank == 0:
            raise ValueError("the data holds no signal: every channel is constant")
        axes, deviations = axes[:, :rank], singular[:rank] / np.sqrt(len(X))
        return cls(mean, axes, deviations, (axes / deviations).T)
