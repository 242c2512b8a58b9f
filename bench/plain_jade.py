"""JADE straight from its definition, for real or complex data: slow, and easy to check."""

from itertools import combinations

import numpy as np

from bench.datasets import Array


def cumulant_tensor(Z: Array) -> Array:
    """cum(z_i, conj z_j, z_k, conj z_l) of centred samples x signals."""
    length, n = Z.shape
    products = (Z[:, :, None] * Z[:, None, :].conj()).reshape(length, n * n)
    moments = (products.T @ products).reshape(n, n, n, n) / length
    covariance, pseudo = Z.T @ Z.conj() / length, Z.T @ Z / length
    return np.asarray(
        moments
        - np.einsum("ij,kl->ijkl", covariance, covariance)
        - np.einsum("il,kj->ijkl", covariance, covariance)
        - np.einsum("ik,jl->ijkl", pseudo, pseudo.conj())
    )


def criterion(sources: Array) -> float:
    """The sum of |cum(y_i, conj y_i, y_k, conj y_l)|^2."""
    return float(np.sum(np.abs(np.einsum("iikl->ikl", cumulant_tensor(sources))) ** 2))


def plain_jade(X: Array, tol: float = 1e-7) -> Array:
    """The unmixing matrix, components x channels."""
    centred = X - X.mean(axis=0)
    values, vectors = np.linalg.eigh(centred.T @ centred.conj() / len(X))
    unmixing: Array = (vectors / np.sqrt(values)).conj().T
    n = len(unmixing)
    matrices = cumulant_tensor(centred @ unmixing.T).reshape(n, n, n * n)
    largest = 1.0
    while largest > tol:
        largest = 0.0
        for p, q in combinations(range(n), 2):
            rotation = _best_rotation(matrices[np.ix_([p, q], [p, q])])
            largest = max(largest, abs(rotation[0, 1]))
            unmixing[[p, q]] = rotation @ unmixing[[p, q]]
            matrices[[p, q]] = np.tensordot(rotation, matrices[[p, q]], 1)
            matrices[:, [p, q]] = rotation.conj() @ matrices[:, [p, q]]
    return unmixing


def _best_rotation(blocks: Array) -> Array:
    (a, b), (c, d) = blocks
    h = np.array([a - d, b + c, 1j * (c - b)] if np.iscomplexobj(blocks) else [a - d, b + c])
    x, *others = np.linalg.eigh((h @ h.conj().T).real)[1][:, -1]
    cosine = np.sqrt((1 + abs(x)) / 2)
    off_axis = others[0] + 1j * others[1] if len(others) == 2 else others[0]
    sine = np.copysign(1, x) * off_axis / (2 * cosine)
    return np.array([[cosine, sine], [-np.conj(sine), cosine]])
