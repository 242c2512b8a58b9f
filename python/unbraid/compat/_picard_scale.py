"""The scale that maximum likelihood gives each source, which the library sets to 1 instead."""

import numpy as np

from unbraid._samples import Array

_MAX_STEPS = 60
_TOLERANCE = 5e-4  # on the last Newton step; the error left is about its square
_ROUGH_SAMPLES = 4000


def likelihood_scales(sources: Array, fun: str, alpha: float, extended: bool) -> Array:
    """For each column s, the c with E[ψ(cs) cs] = 1."""
    scales = []
    for column in sources.T:
        source = np.ascontiguousarray(column, dtype=np.float32)
        scale = 1 / float(np.sqrt(np.mean(source**2)))
        for part in (source[:: max(len(source) // _ROUGH_SAMPLES, 1)], source):
            scale = _solve(part, scale, fun, alpha, extended)
        scales.append(scale)
    return np.array(scales)


def _score(y: Array, fun: str, alpha: float) -> tuple[Array, Array]:
    """ψ and ψ′."""
    if fun == "tanh":
        score = np.tanh(alpha * y)
        return score, alpha * (1 - score * score)
    square = y * y
    if fun == "exp":
        bell = np.exp(-alpha / 2 * square)
        return y * bell, (1 - alpha * square) * bell
    return y * square, 3 * square


def _solve(source: Array, scale: float, fun: str, alpha: float, extended: bool) -> float:
    """Newton's method on log c. The extended score is y ± ψ(y), signed for stability."""
    for _ in range(_MAX_STEPS):
        y = scale * source
        score, slope = _score(y, fun, alpha)
        square = y * y
        moment, curvature = np.mean(score * y), np.mean(slope * square)
        if extended:
            power = square.mean()
            sign = np.sign(slope.mean() * power - moment)
            moment, curvature = power + sign * moment, power + sign * curvature
        step = np.clip((1 - moment) / max(moment + curvature, 0.1), -0.5, 0.5)
        scale *= float(np.exp(step))
        if abs(step) < _TOLERANCE:
            break
    return scale
