"""What the tests of streamed and remote data share."""

import numpy as np
from scipy.signal import lfilter

from unbraid.constraints import Band, Pattern, Reference

METHODS = [
    "unified",
    "adaptive",
    "nlexp",
    "jade",
    "jade-ae",
    "fastica",
    "infomax",
    "sobi",
    "temporal",
]
CONSTRAINTS = ["reference", "band", "pattern"]


def coloured_mixture(n_samples):
    """Data that every method separates: sparse sources, each with its own spectrum."""
    rng = np.random.default_rng(3)
    noise = rng.laplace(size=(4, n_samples)) * (rng.random((4, n_samples)) < 0.3)
    poles = [0.9, 0.5, 0.0, -0.6]
    sources = np.column_stack([lfilter([1], [1, -a], e) for a, e in zip(poles, noise, strict=True)])
    mixing = rng.normal(size=(4, 4))
    return (sources @ mixing.T + 5).astype(np.float32), sources, mixing


def options_of(case, sources, mixing):
    if case in METHODS:
        return {"method": case}
    constraint = {
        "reference": Reference(sources[:, 2] + 0.3 * sources[:, 3]),
        "band": Band(0, 5, 100, 0.6),
        "pattern": Pattern(mixing[:, 1], 0.98),
    }[case]
    return {"constraints": [constraint]}


def agreement(first, second, x):
    """The lowest correlation between two models' sources, in their order."""
    a, b = first.transform(x).astype(float), second.transform(x).astype(float)
    return np.diag(np.corrcoef(a.T, b.T), a.shape[1]).min()
