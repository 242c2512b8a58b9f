"""The samples of a recording that count: those outside its gaps and its bad spans."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from unbraid import _core
from unbraid._readers import pieces
from unbraid.io import rows
from unbraid.io.recording import Recording
from unbraid.io.rows import Array, Rows

EXCERPT_PLACES = 16


@dataclass(frozen=True)
class Spans:
    """Unbroken stretches of `n_samples` samples."""

    bounds: Array
    """A row of start and stop for each, in order."""
    n_samples: int

    @classmethod
    def of(cls, bounds: ArrayLike, n_samples: int) -> Spans:
        return cls(np.array(bounds, np.int64).reshape(-1, 2), n_samples)

    @classmethod
    def counted(cls, n_samples: int, sample_weight: Any = None, breaks: Any = None) -> Spans:
        """The reverse of `keywords`."""
        spans = cls.of([0, n_samples], n_samples)
        if sample_weight is not None:
            counts = np.asarray(sample_weight) != 0
            if counts.shape != (n_samples,):
                raise ValueError(f"sample_weight has shape {counts.shape}, for {n_samples} samples")
            spans = cls.of(np.flatnonzero(np.diff(counts, prepend=False, append=False)), n_samples)
        if not spans.n_inside:
            raise ValueError("there is no sample, or none with a weight")
        return spans if breaks is None else spans.without(np.unique(breaks).astype(int).repeat(2))

    @property
    def n_inside(self) -> int:
        return int(np.diff(self.bounds).sum())

    @property
    def outside(self) -> Array:
        """The bounds of what lies between the stretches."""
        between = np.r_[0, self.bounds.ravel(), self.n_samples].reshape(-1, 2)
        return between[between[:, 0] < between[:, 1]]

    def without(self, cuts: Array) -> Spans:
        """Less other stretches, which are in order too. An empty one makes a break."""
        edges = np.union1d(self.bounds, cuts)
        parts = np.column_stack([edges[:-1], edges[1:]])
        inside, cut = (b.ravel().searchsorted(edges[:-1], "right") % 2 for b in (self.bounds, cuts))
        return Spans(parts[inside > cut], self.n_samples)

    def keywords(self) -> dict[str, Any]:
        """`sample_weight` and `breaks`, for a fit or a diagnosis of the whole length."""
        weight = None
        if self.n_inside < self.n_samples:
            lengths = np.diff(np.r_[0, self.bounds.ravel(), self.n_samples])
            weight = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)
        starts = self.bounds[1:, 0]
        breaks = starts[starts == self.bounds[:-1, 1]]
        return {"sample_weight": weight, "breaks": breaks.tolist() or None}

    def cut(self, data: Rows) -> Rows:
        """The rows inside, end to end."""
        if self.n_inside == self.n_samples:
            return data
        return rows.end_to_end([rows.span(data, start, stop) for start, stop in self.bounds])

    def excerpt(self, data: Rows, length: int) -> list[Array]:
        """Unbroken pieces of `data`: `length` samples from each of a few evenly spread places."""
        starts = [0, *np.diff(self.bounds).cumsum().tolist()]
        places = np.linspace(0, starts[-1], EXCERPT_PLACES + 1).astype(int)
        if starts[-1] < EXCERPT_PLACES * length:
            places = np.r_[0 : starts[-1] : length, starts[-1]]
        return [
            data[self.bounds[k, 0] + first : self.bounds[k, 0] + end]
            for place, limit in pairwise(places)
            for k, first, end in pieces(starts, place, min(place + length, limit))
        ]


@dataclass(frozen=True)
class Survey:
    """What a look at every sample of some channels shows. See `SampleSurvey` in preparation.hpp."""

    gaps: Array
    n_missing: list[int]
    n_infinite: list[int]
    mean: Array
    is_constant: list[bool]

    @classmethod
    def of(cls, data: Rows) -> Survey:
        return cls(**_core.survey(data))


def usable_spans(recording: Recording, picks: Sequence[int], survey: Survey) -> Spans:
    """What is neither marked bad nor a gap. Infinity there is refused, as it is no gap."""
    good = Spans.of(recording.good_spans(), recording.n_samples)
    usable = good.without(survey.gaps)
    for start, stop in good.without(usable.bounds).bounds if any(survey.n_infinite) else ():
        for block in rows.blocks(rows.span(rows.columns(recording.data, picks), start, stop)):
            for row, column in np.argwhere(np.isinf(block))[:1]:
                name = f" ({recording.channels[picks[column]].name})" * recording.named
                raise ValueError(
                    f"the data has infinity at sample {start + row}, channel {picks[column]}"
                    f"{name}; make it a gap (NaN) or leave the channel out"
                )
            start += len(block)
    return usable
