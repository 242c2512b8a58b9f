"""Columns that count time or rows, and so are no signal."""

from __future__ import annotations

import re

import numpy as np

from unbraid.io.rows import Array

TIME_NAME = re.compile(
    r"(elapsed[ _]?)?(time[ _]?(stamps?)?|times|t|zeit|temps|tiempo|(milli)?sec(ond)?s?|ms)"
    r"([ _]*[(\[/_ ] *(?P<unit>[^)\]]*)[)\]]?)?",
    re.IGNORECASE,
)
COUNTER_NAME = re.compile(
    r"time|zeit|index|idx|sample|count|frame|^(t|n|ms|sec.*)\b", re.IGNORECASE
)
SECONDS_IN = {
    **dict.fromkeys(("", "s", "sec", "secs", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "µs", "μs"), 1e-6),
    "ns": 1e-9,
    "min": 60.0,
}
MIN_LENGTH = 5


def is_clock(values: Array) -> bool:
    """Whether the values rise in steps that are even, but for rounding, jitter and a few gaps."""
    if len(values) < MIN_LENGTH or np.iscomplexobj(values) or not _rises(values[:64]):
        return False
    if not _rises(values):
        return False
    steps = np.diff(values.astype(float))
    step = np.median(steps)
    return bool(step > 0 and np.mean(np.abs(steps - step) <= 0.5 * step) > 0.95)


def classify(name: str | None, values: Array) -> tuple[str | None, float | None]:
    """ "time", "index" or None for a column, and the sample rate that it implies.

    `name` is None in a table with no header.
    """
    match = TIME_NAME.fullmatch(name or "")
    even = is_clock(values)
    if match is None and not even:
        return None, None
    if match is not None and not even:
        # Coarse stamps repeat, and those of joined runs start again. Few signals do either.
        steps = np.diff(values.real)
        return ("time" if steps.any() and np.mean(steps >= 0) > 0.95 else None), None
    steps = np.diff(values.astype(float))
    regular = steps[np.abs(steps - np.median(steps)) <= 0.5 * np.median(steps)]
    step = float(regular.mean())
    unit = (match["unit"] or (name if name in SECONDS_IN else "") or "").lower() if match else ""
    unit = unit.strip("-")
    if not unit and step >= 1:
        # Rows, seconds or milliseconds: the file does not say.
        return ("index" if match is None else "time"), None
    if unit not in SECONDS_IN or (match is None and name is not None):
        return "time", None
    return "time", _simplest(1 / (step * SECONDS_IN[unit]), float(np.ptp(regular) / regular.sum()))


def _rises(values: Array) -> bool:
    return bool(np.all(values[1:] >= values[:-1]))


def _simplest(rate: float, relative_error: float) -> float:
    """A whole rate, if the rounding of the stamps allows it."""
    whole = round(rate)
    return float(whole) if abs(rate - whole) <= rate * max(relative_error, 1e-9) else rate
