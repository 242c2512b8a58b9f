"""Scaling by sensor type and the rank before filtering, for every way into a fit."""

from __future__ import annotations

import warnings
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from unbraid import _core
from unbraid._fit import ComponentCount
from unbraid._model import Model
from unbraid._preparation.spans import Spans
from unbraid.constraints import Mixing, Pattern
from unbraid.io.recording import listing
from unbraid.io.rows import Array, Rows

if TYPE_CHECKING:
    from unbraid._bad_channels import BadChannel

RANK_RUN_LENGTH = 512


def sensor_gains(data: Rows, types: Sequence[Hashable], n_threads: int | None) -> Array | None:
    """What to multiply each channel by, so that no type outweighs another. None for one type."""
    numbers = {kind: number for number, kind in enumerate(dict.fromkeys(types))}
    if len(numbers) == 1:
        return None
    return _core.sensor_gains(data, [numbers[kind] for kind in types], n_threads or 0)


def stored_excerpt(stored: Rows, spans: Spans) -> Array:
    """Enough of the unfiltered samples for `rank_before_filtering`."""
    return np.concatenate(spans.excerpt(stored, max(RANK_RUN_LENGTH, stored.shape[1])))


def rank_before_filtering(stored: Array, filtered: Rows, n_threads: int | None) -> int:
    """A filter hides the steps that data was stored in, and their noise then looks like rank."""
    return _core.rank_before_filtering(stored, filtered, n_threads or 0)


def count_within(rank: int, asked: ComponentCount, n_channels: int) -> ComponentCount:
    """The `n_components` to fit with, where `rank` is lower than the fit could see."""
    if isinstance(asked, int | np.integer) and rank < asked <= n_channels:
        raise ValueError(
            f"{asked} components were asked for, but the data's rank is only {rank}: some of its "
            f"{n_channels} channels are flat or follow from others, as after average referencing"
        )
    return rank if asked is None and 0 < rank < n_channels else asked


def warn_of_noise(found: Sequence[BadChannel], names: Sequence[str]) -> None:
    """A flat channel does a fit no harm, but a noisy one takes up a component."""
    if noisy := [f"{names[bad.index]} ({bad.reason})" for bad in found if bad.kind == "noise"]:
        warnings.warn(
            f"these channels look bad, and are fitted all the same: {listing(noisy)}", stacklevel=2
        )


def scaled_constraints(constraints: Sequence[Any], scaling: Array) -> list[Any]:
    """The constraints for channels that the matrix `scaling` has been applied to."""
    entries = []
    for entry in constraints:
        # A wrong size is left for the fit to name.
        if isinstance(entry, Pattern) and np.shape(entry.v) == scaling.shape[:1]:
            entry = replace(entry, v=scaling @ np.asarray(entry.v))
        elif isinstance(entry, Mixing) and np.shape(entry.F) == scaling.shape:
            unscaling = np.linalg.pinv(scaling)
            entry = replace(entry, F=unscaling.T @ np.asarray(entry.F) @ unscaling)
        entries.append(entry)
    return entries


def unscaled(model: Model, gains: Array) -> Model:
    """The model for channels x, from one that was fitted on x × `gains`."""
    return replace(
        model,
        components_=model.components_ * gains,
        mixing_=model.mixing_ / gains[:, None],
        mean_=model.mean_ / gains,
    )
