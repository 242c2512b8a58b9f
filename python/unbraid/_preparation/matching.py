"""What a model knows of the recording that it was fitted on, and its use on another."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unbraid import _core
from unbraid._model import Model
from unbraid._preparation import references
from unbraid._preparation.conditioning import unscaled
from unbraid._preparation.spans import Spans, Survey, usable_spans
from unbraid._readers import sample_type
from unbraid._room_model import ConvolutiveModel
from unbraid.io import channels, rows, units
from unbraid.io.recording import Channel, Decomposition, Recording, listing
from unbraid.io.rows import Array, LazyRows, Rows

LEVEL_RUN_LENGTH = 256

Tracker = Callable[[Rows, str], Rows]
"""Gives the same rows, and may show under a heading how far they have been read."""


def untracked(data: Rows, _activity: str) -> Rows:
    return data


def facts(recording: Recording, picks: Sequence[int], spans: Spans) -> dict[str, Any]:
    """The metadata that `match` will hold another recording to."""
    fitted = [recording.channels[k] for k in picks]
    return {
        "sample_rate": recording.sample_rate,
        "format": recording.format,
        "named": recording.named,
        "n_file_channels": len(recording.channels),
        "channel_types": [channel.type for channel in fitted],
        "channel_units": [channel.unit for channel in fitted],
        "bad_channels": [channel.name for channel in fitted if channel.bad],
        **references.facts(recording, picks, spans),
        **processing(recording),
    }


def processing(recording: Recording) -> dict[str, Any]:
    """The projectors and the compensation. Only FIF tells of them."""
    if recording.format != "fif":
        return {}
    return {"projectors": list(recording.projectors), "compensation": recording.compensation}


@dataclass(frozen=True)
class Matched:
    """A model in the units of a recording that suits it."""

    model: Model
    recording: Recording
    picks: list[int]
    """Where the model's channels are in the recording."""
    survey: Survey
    notes: Sequence[str] = ()

    def sources(self, n_threads: int | None = None, in_gaps: float = math.nan) -> Recording:
        picked = rows.columns(self.recording.data, self.picks)

        def fetch(start: int, stop: int) -> Array:
            block, gaps = self._filled(picked[start:stop])
            sources: Array = self.model.transform(block, n_threads=n_threads)
            sources[gaps] = in_gaps
            return sources

        names = [Channel(f"IC{k}") for k in range(self.model.n_components_)]
        data = LazyRows((picked.shape[0], len(names)), self._dtype, fetch)
        return self.recording.derived(data, names)

    def cleaned(self, components: Sequence[int], n_threads: int | None = None) -> Recording:
        """The recording less `components`. Each channel keeps its mean, and gaps stay."""
        model, data = replace(self.model, mean_=self.survey.mean), self.recording.data
        is_all = self.picks == list(range(data.shape[1]))

        def fetch(start: int, stop: int) -> Array:
            block = data[start:stop]
            signals = block if is_all else block[:, self.picks]
            filled, gaps = self._filled(signals)
            cleaned: Array = model.remove(filled, components, n_threads=n_threads)
            cleaned[gaps] = signals[gaps]
            if is_all:
                return cleaned
            block = block.astype(self._dtype)
            block[:, self.picks] = cleaned
            return block

        return replace(
            self.recording,
            data=LazyRows((data.shape[0], data.shape[1]), self._dtype, fetch),
            changed=self.picks if components else [],
            decomposition=Decomposition(self.picks, model.components_, model.mixing_, components),
        )

    @property
    def _dtype(self) -> np.dtype[Any]:
        return sample_type(self.recording.data.dtype)

    def _filled(self, block: Array) -> tuple[Array, Array]:
        """`block` with the mean in its gaps, and the rows of those."""
        if not len(self.survey.gaps):
            return block, np.empty(0, int)
        is_gap = np.asarray(~np.isfinite(block).all(axis=1))
        return np.where(is_gap[:, None], self.survey.mean.astype(block.dtype), block), is_gap


def match(model: Model, recording: Recording, track: Tracker = untracked) -> Matched:
    """Converts `model` for `recording` where that is certain, or else names the difference."""
    name = str(recording.files[0]) if recording.files else "the recording"
    picks = find_channels(model, recording, name)
    _require_same_processing(model, recording, name)
    model, notes = _in_units_of(model, [recording.channels[k] for k in picks], name)
    rate, own_rate = recording.sample_rate, model.metadata.get("sample_rate")
    if rate and own_rate and not math.isclose(rate, own_rate, rel_tol=0.01):
        notes.append(
            f"The model was fitted at a sample rate of {own_rate:g} Hz, and {name} has {rate:g} Hz."
        )

    picked = rows.columns(recording.data, picks)
    survey = Survey.of(track(picked, "Reading"))
    spans = usable_spans(recording, picks, survey)
    if n_gaps := int(np.diff(survey.gaps).sum()):
        if n_gaps == recording.n_samples:
            emptiest = recording.channels[picks[np.argmax(survey.n_missing)]].name
            raise ValueError(f"every sample of {name} has a gap, most often in {emptiest}")
        notes.append(f"Gaps: {n_gaps:,} of the samples of {name} lack a value, and stay so.")
    if spans.n_inside:
        _require_same_scale(model, spans.excerpt(picked, LEVEL_RUN_LENGTH), name)
        if how := references.change(model, recording, picks, spans, survey):
            raise ValueError(
                f"the reference of {name} has changed since the model was fitted: {how}; "
                "fit a model on this recording"
            )
    return Matched(model, recording, picks, survey, notes)


def held(recording: Recording, track: Tracker = untracked) -> Recording:
    """The recording with its samples in memory, if they are few: they are read more than once."""
    if isinstance(recording.data, np.ndarray) or not rows.is_small(recording.data):
        return recording
    return replace(recording, data=rows.computed_once(track(recording.data, "Reading")))


def find_channels(model: Model | ConvolutiveModel, recording: Recording, name: str) -> list[int]:
    is_complex = recording.data.dtype.kind == "c"
    if is_complex != np.iscomplexobj(model.mean_):
        kinds = ("complex", "real") if is_complex else ("real", "complex")
        raise ValueError(f"{name} is {kinds[0]}, but the model is {kinds[1]}")
    wanted = model.channel_names_
    if wanted is None or not model.metadata.get("named", True):
        return _find_by_position(model, recording, name)
    position = {channel: k for k, channel in enumerate(recording.channel_names)}
    if missing := [channel for channel in wanted if channel not in position]:
        has = f"it has {listing(list(position))}" if recording.named else "it has no channel names"
        raise ValueError(f"{name} lacks the model's channels {listing(missing)}; {has}")
    picks = [position[channel] for channel in wanted]
    for channel in (recording.channels[k] for k in picks):
        if channel.bad and channel.name not in model.metadata.get("bad_channels", ()):
            raise ValueError(
                f"{channel.name} is marked bad in {name}, and the model would spread its faults "
                "to the other channels; fit a model without it"
            )
    return picks


def _find_by_position(
    model: Model | ConvolutiveModel, recording: Recording, name: str
) -> list[int]:
    """For a model fitted on a file or an array that had no channel names."""
    expected = model.metadata.get("n_file_channels")
    if expected == len(recording.channels) and model.channel_names_:
        return [int(channel.removeprefix("ch")) for channel in model.channel_names_]
    picks = list(range(len(recording.channels)))
    if len(picks) != model.n_channels_:
        picks, _ = channels.pick(recording)
    if len(picks) != model.n_channels_ or expected not in (None, len(picks)):
        raise ValueError(
            f"{name} has {len(recording.channels)} channels, but the model was fitted on "
            f"{expected or model.n_channels_}, with no names to match them by"
        )
    return picks


def _require_same_processing(model: Model, recording: Recording, name: str) -> None:
    known, now = model.metadata, processing(recording)
    if "compensation" in known and now and known["compensation"] != now["compensation"]:
        raise ValueError(
            f"{name} has MEG compensation grade {now['compensation']}, but the model was fitted "
            f"at grade {known['compensation']}; apply that grade, or fit a model on this recording"
        )
    if "projectors" in known and now and known["projectors"] != now["projectors"]:
        applied, own = (listing(side["projectors"]) or "none" for side in (now, known))
        raise ValueError(
            f"the projectors applied to {name} ({applied}) are not those that the model was "
            f"fitted with ({own}); fit a model on this recording"
        )


def _in_units_of(model: Model, picked: list[Channel], name: str) -> tuple[Model, list[str]]:
    own_units = model.metadata.get("channel_units") or [""] * len(picked)
    factors, changes = np.ones(len(picked)), set[str]()
    for k, (channel, unit) in enumerate(zip(picked, own_units, strict=True)):
        if unit and channel.unit and unit != channel.unit:
            if (factor := units.conversion(channel.unit, unit)) is None:
                raise ValueError(
                    f"the unit of {channel.name} is {channel.unit} in {name}, "
                    f"but {unit} in the model"
                )
            factors[k] = factor
            changes |= {f"from {unit} to {channel.unit}"} if factor != 1 else set()
    now = [channel.unit or unit for channel, unit in zip(picked, own_units, strict=True)]
    model = replace(unscaled(model, factors), metadata={**model.metadata, "channel_units": now})
    return model, [f"The model was converted {change}." for change in sorted(changes)]


def _require_same_scale(model: Model, runs: list[Array], name: str) -> None:
    ratio = _core.change_of_unit(model, [run.astype(model.components_.dtype) for run in runs])
    if ratio != 1:
        size = f"{float(f'{max(ratio, 1 / ratio):.1g}'):,.0f}"
        raise ValueError(
            f"the values in {name} are about {size} times {'larger' if ratio > 1 else 'smaller'} "
            "than those that the model was fitted on, so their unit or scale must differ; "
            "convert them, or fit a model on this recording"
        )
