"""What the behaviour of a channel's values says about it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from unbraid.io.roles import clocks
from unbraid.io.rows import Array, Rows

STRETCHES, STRETCH_LENGTH = 8, 1024
LIVELY = 0.6
"""A sampled signal takes a new value at more than this share of its samples, unless coarse."""
STEPWISE = 0.05
"""A state lasts 20 samples and more."""
FEW_LEVELS = 32
MOSTLY_RISING = 0.7
"""Even a counter that wraps at 4 rises in more of its steps."""
STEADILY_RISING = 0.9
"""A clock that jitters does, and an electrode that drifts does not."""
CREEPING = 0.01
"""A coarse signal changes its level at more than this share of its samples."""
ELECTRODE_OFFSET, OFFSET_TO_SPREAD = 1000, 5
"""Electrodes stand millivolts apart. In microvolts that is thousands, and far above the EEG."""
SHARED, UNSHARED = 0.3, 0.03
"""Shares of a channel's variance that the electrodes explain."""


class Behaviour:
    """One channel's values in some stretches, a row each. Gaps are NaN."""

    def __init__(self, stretches: Array) -> None:
        self.stretches = stretches
        steps = np.diff(stretches).ravel()
        self.steps = steps[np.isfinite(steps)]
        self.changes = self.steps[self.steps != 0]
        self.activity = len(self.changes) / max(1, stretches.size - len(stretches))
        self.rising = int(np.count_nonzero(self.changes > 0)) / max(1, len(self.changes))

    @cached_property
    def levels(self) -> Array:
        return np.unique(self.stretches[np.isfinite(self.stretches)])

    @property
    def is_lively(self) -> bool:
        return self.activity > LIVELY

    @property
    def is_constant(self) -> bool:
        return len(self.levels) < 2

    @property
    def is_whole(self) -> bool:
        return bool(np.all(self.levels % 1 == 0))

    @property
    def is_rising(self) -> bool:
        """It may wrap, jitter or stand still for long."""
        if self.rising > MOSTLY_RISING:
            return True
        lag = self.stretches.shape[1] // 8
        later, earlier = self.stretches[:, lag:], self.stretches[:, :-lag]
        return lag > 0 and bool(np.mean(later > earlier) > clocks.MOST)

    @property
    def has_even_steps(self) -> bool:
        return bool(clocks.even_steps(self.steps).mean() > clocks.MOST)

    @property
    def is_counter(self) -> bool:
        """Whole numbers that go up by one, or down, and may wrap."""
        by_one = max(int(np.count_nonzero(self.changes == step)) for step in (1, -1))
        return by_one > MOSTLY_RISING * len(self.changes) and self.is_whole

    @property
    def is_clock(self) -> bool:
        if len(self.steps) < clocks.MIN_LENGTH - 1 or not self.is_rising:
            return False
        if clocks.unix_unit(self.levels[-1]) and self.levels[0] > self.levels[-1] / 2:
            return True
        if self.has_even_steps:
            # Whole milliseconds wrap; a fraction that falls far is a sawtooth.
            return self.is_whole or self.steps.min() > -np.ptp(self.levels) / 2
        first = self.stretches[0][np.isfinite(self.stretches[0])]
        if self.rising < STEADILY_RISING or len(first) < FEW_LEVELS:
            return False
        line = np.linspace(first[0], first[-1], len(first))
        return bool(np.abs(first - line).max() < np.ptp(first) / 20)

    @property
    def is_discrete(self) -> bool:
        return self.activity < STEPWISE or (self.is_whole and len(self.levels) <= FEW_LEVELS)

    @property
    def is_state(self) -> bool:
        """Codes that last: a marker, a class, a trial's number. A level of ±1 is a square wave."""
        is_symmetric = len(self.levels) == 2 and self.levels.sum() == 0
        is_sparse = len(self.steps) < self.stretches.size * STEPWISE
        return self.activity < STEPWISE and (self.is_whole or is_sparse) and not is_symmetric

    @property
    def is_held(self) -> bool:
        """A slower sensor, whose readings are repeated, or have zeros or nothing between them.

        A coarse signal repeats values too, but it moves from each level to the next.
        """
        if self.is_lively or len(self.levels) < 3:
            return False
        if len(self.changes) < 3:
            return True
        spacings = np.diff(np.flatnonzero(self.steps))
        adjacent = np.mean(spacings == 1)
        is_paced = np.sort(np.bincount(spacings))[-2:].sum() > clocks.MOST * len(spacings)
        creeps = np.mean(np.abs(self.changes) < 1.5 * np.diff(self.levels).min()) > clocks.MOST
        creeps &= self.activity > CREEPING
        return not creeps and (adjacent < self.activity / 2 or (is_paced and adjacent < LIVELY))

    @property
    def has_electrode_offset(self) -> bool:
        first = self.stretches[0][np.isfinite(self.stretches[0])]
        if not len(first):
            return False
        low, middle, high = np.quantile(first, (0.16, 0.5, 0.84))
        return bool(abs(middle) > max(ELECTRODE_OFFSET, OFFSET_TO_SPREAD * (high - low) / 2))

    @property
    def step_size(self) -> float:
        return float(np.median(np.abs(self.changes))) if len(self.changes) else 0.0


def behaviours(data: Rows) -> list[Behaviour]:
    """Of each channel, from stretches that are spread over the recording."""
    length = data.shape[0]
    if length <= STRETCHES * STRETCH_LENGTH:
        parts = [data[0:length]]
    else:
        starts = np.linspace(0, length - STRETCH_LENGTH, STRETCHES).astype(int).tolist()
        parts = [data[start : start + STRETCH_LENGTH] for start in starts]
    excerpt = np.stack([part.T for part in parts], axis=1)
    excerpt = excerpt.real + excerpt.imag if np.iscomplexobj(excerpt) else excerpt
    with np.errstate(invalid="ignore"):  # Infinities.
        return [Behaviour(channel.astype(float, order="C")) for channel in excerpt]


def unrelated(electrodes: Sequence[Behaviour], others: Sequence[Behaviour]) -> list[bool]:
    """Which of `others` share nothing with electrodes that share much among themselves.

    Leaving such a channel out takes nothing from the separation. Steps are compared, since slow
    drifts correlate by chance.
    """
    if not others:
        return []
    steps = np.array([np.diff(one.stretches).ravel() for one in [*electrodes, *others]])
    steps = steps[:, np.isfinite(steps).all(axis=0)]
    n = len(electrodes)
    if steps.shape[1] < n / UNSHARED:
        return [False] * len(others)
    steps /= np.maximum(np.linalg.norm(steps, axis=1, keepdims=True), np.finfo(float).tiny)
    products = steps[:n] @ steps.T
    inverse = np.linalg.inv(products[:, :n] + 1e-9 * np.eye(n))
    if np.median(1 - 1 / np.diag(inverse)) < SHARED:
        return [False] * len(others)
    explained = np.sum(products[:, n:] * (inverse @ products[:, n:]), axis=0)
    return [bool(share < UNSHARED + n / steps.shape[1]) for share in explained]
