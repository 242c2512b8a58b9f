"""The figures of the separation as a whole."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from unbraid.report._drawing import Axis, Chart, Raster, Shape

if TYPE_CHECKING:
    from unbraid import Diagnosis, Model

# The least dependence that gets the darkest colour, so that sampling noise stays pale.
MIN_DEPENDENCE_SCALE = 0.1


def _component_axis(n: int, n_ticks: int) -> Axis:
    return Axis.linear(-0.5, n - 0.5, n_ticks, min_step=1)


def expected_sir_chart(diagnosis: Diagnosis) -> Chart:
    sir = np.asarray(diagnosis.expected_sir_db, dtype=float)
    index, offered = np.arange(len(sir)), np.isfinite(sir)
    doubtful = np.isin(index, diagnosis.unidentifiable)
    trusted, flagged = offered & ~doubtful, offered & doubtful
    key = "; orange: unidentifiable" if flagged.any() else ""
    return Chart(
        "sir",
        f"expected signal-to-interference ratio (dB) of each component{key}",
        # Few bars keep a bar's width.
        Axis(-0.5, max(len(sir), 12) - 0.5, _component_axis(len(sir), 32).ticks),
        Axis.linear(sir[offered].min(initial=0), 1.05 * sir[offered].max(initial=10), 4),
        (
            Shape.bars(index[trusted], sir[trusted], 0.7),
            Shape.bars(index[flagged], sir[flagged], 0.7, "alert"),
        ),
    )


def pair_strengths(diagnosis: Diagnosis) -> np.ndarray:
    """Components × components, zero on the diagonal."""
    strength = np.nan_to_num(np.array(diagnosis.independence.pairwise_strength, dtype=float))
    np.fill_diagonal(strength, 0)
    return strength


def dependence_chart(diagnosis: Diagnosis) -> Chart:
    strength = pair_strengths(diagnosis)
    scale = max(strength.max(initial=0), MIN_DEPENDENCE_SCALE)
    axis = _component_axis(len(strength), 10)
    caption = f"dependence of each pair, from 0 (white) to {scale:.2g} (darkest)"
    return Chart("dependence", caption, axis, axis, raster=Raster(strength / scale))


def convergence_chart(model: Model) -> Chart:
    change = np.asarray(model.history_, dtype=float).reshape(-1, 2)[:, 1]
    steps = np.flatnonzero(np.isfinite(change) & (change > 0))
    level = np.log10(change[steps])
    low, high = (level.min(), level.max()) if len(level) else (-1, 0)
    if len(steps) == 1:  # a line needs two points
        steps, level = steps + np.array([-0.1, 0.1]), level.repeat(2)
    return Chart(
        "convergence",
        "change at each iteration",
        Axis.linear(0, len(change) + 1, 8, min_step=1),
        Axis.logarithmic(np.floor(low - 0.05), np.ceil(high + 0.05), 8),
        (Shape(steps + 1, level),),
    )
