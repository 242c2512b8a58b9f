"""The other ICA packages, each as a function from samples x channels to an unmixing matrix."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from bench.datasets import Array


@contextmanager
def quiet() -> Iterator[None]:
    """A peer that runs out of iterations is scored as it stands."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def fastica(X: Array, **options: Any) -> Array:
    from sklearn.decomposition import FastICA

    with quiet():
        return np.asarray(FastICA(random_state=0, **options).fit(X).components_)


def fastest_fastica(X32: Array, **options: Any) -> Array:
    """scikit-learn at its fastest, given float32."""
    return fastica(X32, whiten_solver="eigh", **options)


def picard(X: Array, **options: Any) -> Array:
    from picard import picard as solve

    with quiet():
        whitening, rotation, _ = solve(X.T, random_state=0, **{"ortho": False} | options)
    return np.asarray(rotation @ whitening)


def mne_infomax(X: Array) -> Array:
    from mne.preprocessing import infomax

    centred = X - X.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(centred.T))
    whitening = (axes / np.sqrt(variances)).T
    return np.asarray(
        infomax(centred @ whitening.T, extended=True, rng=0, verbose="error") @ whitening
    )
