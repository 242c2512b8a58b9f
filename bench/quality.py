"""Quality on real recordings, whose sources are unknown."""

import numpy as np

from bench.datasets import Array
from unbraid.metrics import mutual_information_reduction


def dithered_mir(X: Array, W: Array, draws: int = 5, level: float = 0.03) -> float:
    """Mutual-information reduction on `X` plus Gaussian noise with the covariance of `X`.

    Without the noise, the measure rewards lining a few samples up on a cusp of the density. The
    draws are the same for every `W`.
    """
    rng = np.random.default_rng(0)
    colouring = (level * np.linalg.cholesky(np.cov(X.T)).T).astype(np.float32)
    noises = (rng.standard_normal(X.shape, np.float32) @ colouring for _ in range(draws))
    return float(np.mean([mutual_information_reduction(X + noise, W) for noise in noises]))
