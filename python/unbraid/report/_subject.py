"""What a report is about: a model, its channels and labels, and the survey of its data."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from unbraid._labels import Labels, References, label_prepared
from unbraid._mne_models import sizes_by_type
from unbraid._positions import positions_of
from unbraid._preparation.spans import Spans
from unbraid._samples import as_reader
from unbraid.io.channels import BRAIN_TYPES
from unbraid.io.recording import Channel
from unbraid.report._survey import Survey

if TYPE_CHECKING:
    from unbraid import Model

NOMINAL_RATE = 64
"""Stands in for an unknown rate: it holds the bands of the references, and no mains."""


@dataclass(frozen=True)
class Subject:
    model: Model
    channels: Sequence[Channel]
    sizes: NDArray[np.float64]
    """For each channel the usual size of its type, since volts dwarf teslas."""
    labels: Labels | None
    survey: Survey

    @property
    def patterns(self) -> NDArray[Any]:
        return np.asarray(self.model.mixing_ / self.sizes[:, None])

    @classmethod
    def of(
        cls,
        model: Model,
        X: Any,
        *,
        sample_rate: float | None,
        channels: Sequence[Channel],
        references: References | None = None,
        labels: Labels | None = None,
        removed: Iterable[int] | None = None,
        sample_weight: Any = None,
        breaks: Sequence[int] | None = None,
    ) -> Subject:
        """The arguments are those of `write_report`."""
        model.check_channel_names(X)
        X = as_reader(X)
        n, (n_samples, width) = model.n_components_, X.shape
        if n_samples < 2:
            raise ValueError(f"X has {n_samples} samples; a report needs at least 2")
        _require_width("X", width, model)
        _require_width("channels", len(channels), model)
        if sample_rate is not None and not 0 < sample_rate < math.inf:
            raise ValueError(f"sample_rate is {sample_rate}; it must be positive")
        if labels is not None and len(labels) != n:
            raise ValueError(f"there are {len(labels)} labels for {n} components")
        if removed is None:
            removed = labels.artefacts if labels else ()
        removed = sorted(set(map(int, removed)))
        if not all(0 <= k < n for k in removed):
            raise ValueError(f"removed is {removed}; each must be from 0 to {n - 1}")

        if labels is None and not np.iscomplexobj(model.components_):
            from_head = sample_rate is not None and (
                any(c.type in BRAIN_TYPES for c in channels) or any(positions_of(channels))
            )
            found = label_prepared(
                model,
                X,
                sample_rate=sample_rate or NOMINAL_RATE,
                channels=channels,
                references=references,
                breaks=breaks,
                sample_weight=sample_weight,
                from_head=from_head,
            )
            labels = found if set(found.names) != {"other"} else None
        sizes = sizes_by_type(model.mixing_, [channel.type for channel in channels])
        survey = Survey(
            model,
            X,
            sample_rate,
            strongest=np.abs(model.mixing_ / sizes[:, None]).argmax(axis=0),
            removed=removed,
            spans=Spans.counted(n_samples, sample_weight).without(np.asarray(model.left_out_)),
        )
        return cls(model, channels, sizes, labels, survey)


def channels_from(model: Model, names: Sequence[str] | None, info: Any) -> list[Channel]:
    """From an `mne.Info` and from names, either of which may be None."""
    if info is None:
        numbered = [f"channel {c}" for c in range(model.n_channels_)]
        channels = [Channel(name) for name in model.channel_names_ or numbered]
    else:
        from unbraid.io.formats.mne_objects import channels_of

        channels = channels_of(info)
        _require_width("info", len(channels), model)
    if names is None:
        return channels
    _require_width("channel_names", len(names), model)
    return [replace(c, name=str(name)) for c, name in zip(channels, names, strict=True)]


def _require_width(argument: str, count: int, model: Model) -> None:
    if count != model.n_channels_:
        raise ValueError(f"{argument} has {count} channels; the model has {model.n_channels_}")
