"""A room's model and a recording."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unbraid import _core
from unbraid._preparation import matching
from unbraid._preparation.matching import Tracker, untracked
from unbraid._preparation.prepared import Prepared
from unbraid._preparation.spans import Survey, usable_spans
from unbraid._room_model import ConvolutiveModel, fit_room
from unbraid.io import rows
from unbraid.io.recording import Channel, Recording
from unbraid.io.rows import Array, LazyRows, Rows


def is_room(signals: Prepared) -> bool:
    """Whether the signals are sound with delays and echoes, and enough of it for a room's model."""
    rate = signals.recording.sample_rate
    if signals.recording.format != "wav" or rate is None:
        return False
    return _core.is_convolutive(silent_in_gaps(signals), rate, signals.n_threads or 0)


def fit(signals: Prepared, **options: Any) -> MatchedRoom:
    """`options` go to `fit_room`."""
    recording = signals.recording
    if recording.sample_rate is None:
        raise ValueError("a room's model needs the sample rate; give it with --sample-rate")
    sound = silent_in_gaps(signals)
    model = fit_room(sound, recording.sample_rate, n_threads=signals.n_threads, **options)
    model.channel_names_ = signals.channel_names
    model.metadata.update(matching.facts(recording, signals.picks, signals.spans))
    return MatchedRoom(model, recording, signals.picks, signals.survey)


def match(model: ConvolutiveModel, recording: Recording, track: Tracker = untracked) -> MatchedRoom:
    name = str(recording.files[0]) if recording.files else "the recording"
    picks = matching.find_channels(model, recording, name)
    if recording.sample_rate and not math.isclose(recording.sample_rate, model.sample_rate_):
        raise ValueError(
            f"the sample rate of {name} is {recording.sample_rate:g} Hz, but the room's filters "
            f"are for {model.sample_rate_:g} Hz; resample it, or fit a model on this recording"
        )
    recording = matching.held(recording, track)
    survey = Survey.of(track(rows.columns(recording.data, picks), "Reading"))
    usable_spans(recording, picks, survey)
    return MatchedRoom(replace(model, mean_=survey.mean), recording, picks, survey)


@dataclass(frozen=True)
class MatchedRoom:
    """As `Matched`, for a model whose filters reach across samples."""

    model: ConvolutiveModel
    recording: Recording
    picks: list[int]
    survey: Survey
    notes: Sequence[str] = ()

    def sources(self, n_threads: int | None = None, in_gaps: float = math.nan) -> Recording:
        computed = self.model.lazy_sources(silent_in_gaps(self), n_threads)

        def fetch(start: int, stop: int) -> Array:
            block = computed[start:stop]
            block[_gap_rows(self.survey, start, stop)] = in_gaps
            return block

        data = LazyRows(computed.shape, computed.dtype, fetch)
        names = [Channel(f"IC{k}") for k in range(self.model.n_components_)]
        return self.recording.derived(rows.read_ahead(data, computed.block_length), names)

    def cleaned(self, components: Sequence[int], n_threads: int | None = None) -> Recording:
        """The recording less `components` and their echoes. Gaps stay as they are."""
        computed = self.model.lazy_cleaned(silent_in_gaps(self), components, n_threads)
        whole = self.recording.data

        def fetch(start: int, stop: int) -> Array:
            original, gaps = whole[start:stop], _gap_rows(self.survey, start, stop)
            block = original.astype(computed.dtype)
            block[:, self.picks] = computed[start:stop]
            block[gaps] = original[gaps]
            return block

        data = LazyRows((whole.shape[0], whole.shape[1]), computed.dtype, fetch)
        changed = self.picks if components else []
        return replace(
            self.recording, data=rows.read_ahead(data, computed.block_length), changed=changed
        )


def _gap_rows(survey: Survey, start: int, stop: int) -> Array:
    is_gap = np.zeros(stop - start, bool)
    gaps = survey.gaps[(survey.gaps[:, 1] > start) & (survey.gaps[:, 0] < stop)]
    for first, end in np.maximum(gaps - start, 0):
        is_gap[first:end] = True
    return is_gap


def silent_in_gaps(signals: Prepared | MatchedRoom) -> Rows:
    """The picked channels, with their means where a value is missing. A fit passes over that."""
    picked, survey = rows.columns(signals.recording.data, signals.picks), signals.survey
    if not len(survey.gaps):
        return picked

    def fetch(start: int, stop: int) -> Array:
        is_gap = _gap_rows(survey, start, stop)[:, None]
        return np.where(is_gap, survey.mean.astype(picked.dtype), picked[start:stop])

    return LazyRows((picked.shape[0], picked.shape[1]), picked.dtype, fetch)
