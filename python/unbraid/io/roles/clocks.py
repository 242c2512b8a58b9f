"""Time stamps, and the sample rate that they imply."""

from __future__ import annotations

import numpy as np

from unbraid.io.rows import Array

MIN_LENGTH = 5
MOST = 0.95
"""The share of its steps that must be as a clock's. The rest may be gaps and corrections."""
UNIX_SECONDS = (5e8, 5e9)
"""1985 to 2128. A stamp of this size, or 1000ⁿ times it, shows its own unit."""
JUMP, RESTART = 5, 25
"""A step this many times the usual large one is a pause, or a new start, and no jitter."""
LONGEST_BURST = 0.5
"""In seconds. Samples that come by radio are stamped in bursts, as they arrive."""
MOST_RATE_ERROR = 0.05


def is_clock(values: Array) -> bool:
    """Whether the values rise in steps that are even, but for rounding, jitter and a few gaps."""
    if len(values) < MIN_LENGTH or np.iscomplexobj(values) or not _rises(values[:64]):
        return False
    return _rises(values) and bool(even_steps(np.diff(values.astype(float))).mean() > MOST)


def even_steps(steps: Array) -> Array:
    """Which steps are forward and within half of the usual one."""
    usual = np.median(steps)
    return np.asarray((np.abs(steps - usual) <= usual / 2) & (usual > 0))


def unix_unit(stamp: float) -> float | None:
    """In seconds, if the stamp counts from 1970."""
    low, high = UNIX_SECONDS
    return next((unit for unit in (1.0, 1e-3, 1e-6, 1e-9) if low < stamp * unit < high), None)


def sample_rate(stamps: Array, unit: float | None) -> float | None:
    """From the stamps of successive samples, which may jitter, repeat, pause and start again.

    `unit` is in seconds. Without it, steps of 1 and more could be rows, seconds or milliseconds.
    """
    steps = np.diff(stamps.astype(float))
    steps = steps[np.isfinite(steps)]
    if len(steps) < MIN_LENGTH - 1 or not (steps > 0).any():
        return None
    large = np.quantile(steps[steps > 0], 0.9)
    unit = unit or unix_unit(np.nanmax(stamps)) or (1.0 if large < 1 - 1e-6 else None)
    if unit is None:
        return None
    steps = steps[np.abs(steps) < max(JUMP * large, LONGEST_BURST / unit)]
    steps = steps[steps > -RESTART * large]
    even = even_steps(steps)
    is_exact = even.mean() > MOST and steps.min() > 0 and steps[even].sum() > steps.sum() / 2
    steps = steps[even] if is_exact else steps  # Its other steps are rows that were lost.
    if len(steps) < MIN_LENGTH - 1:
        return None
    elapsed, rows = np.cumsum(steps), np.arange(len(steps))
    step, start = np.polyfit(rows, elapsed, 1)
    if step <= 0:
        return None
    error = max(np.ptp(elapsed - step * rows - start) / (step * len(steps)), 1e-9)
    rate = float(1 / (step * unit))
    if error > MOST_RATE_ERROR and not is_exact:
        return None
    return float(round(rate)) if abs(rate - round(rate)) <= rate * error else rate


def _rises(values: Array) -> bool:
    return bool(np.all(values[1:] >= values[:-1]))
