"""Whether a recording has the reference that a model was fitted with."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from unbraid import _core
from unbraid._model import Model
from unbraid._preparation.spans import Spans, Survey
from unbraid.io import rows
from unbraid.io.recording import Recording
from unbraid.io.rows import Array

ELECTRODES = ("eeg", "ecog", "seeg", "dbs")
WITHOUT_REFERENCE = ("mag", "grad", "ref_meg", "audio")
MOST_ELECTRODES = 1024
RUN_LENGTH = 256


def facts(recording: Recording, picks: Sequence[int], spans: Spans) -> dict[str, Any]:
    """What a model notes of the reference: the file's word, and what the samples show."""
    shares = {
        kind: _least_share(recording, [picks[k] for k in group], spans)
        for kind, group in _groups(recording, picks).items()
    }
    return {"reference": recording.reference, "common_shares": shares}


def change(
    model: Model, recording: Recording, picks: Sequence[int], spans: Spans, survey: Survey
) -> str | None:
    """How the reference differs from the fitted one, if it does."""
    for kind, group in _groups(recording, picks).items():
        names = [recording.channels[picks[k]].name for k in group]
        patterns = model.mixing_[group]
        flat = [survey.is_constant[k] for k in group]
        for name, is_flat, pattern in zip(names, flat, patterns, strict=True):
            if kind in ELECTRODES and is_flat and pattern.any() and not all(flat):
                return f"{name} is now flat, so it is the reference or has come off"
        columns = [picks[k] for k in group]
        before, after = patterns @ patterns.T, _covariance(recording, columns, spans)
        everyone = list(range(len(group)))
        if found := _core.new_reference(before, after, everyone, kind in ELECTRODES):
            return f"it is now {_mean_of(found, names)}"
        # Only all the components together show what the fitted data lacked.
        is_whole = model.n_components_ == model.rank_ < model.n_channels_
        if is_whole and (found := _core.new_reference(after, before, everyone, kind in ELECTRODES)):
            return f"it is no longer {_mean_of(found, names)}"
        share = model.metadata.get("common_shares", {}).get(kind)
        if share is not None and model.metadata.get("n_file_channels") == len(recording.channels):
            now = _least_share(recording, columns, spans)
            if _core.became_reference(share, now) or _core.became_reference(now, share):
                return f"it is {'now' if now < share else 'no longer'} the average of the channels"
    return _stated_change(model, recording)


def _stated_change(model: Model, recording: Recording) -> str | None:
    before, after = model.metadata.get("reference"), recording.reference
    if before is None or before.casefold() == after.casefold():
        return None
    # FIF says only whether a reference was set, and other formats may say nothing.
    both_fif = model.metadata.get("format") == recording.format == "fif"
    if both_fif or not {before, after} & {"", "custom"}:
        return f"it was {before or 'as recorded'}, and is now {after or 'as recorded'}"
    return None


def _groups(recording: Recording, picks: Sequence[int]) -> dict[str, list[int]]:
    """The places among `picks` of each type of channel that may share a reference."""
    groups: dict[str, list[int]] = {}
    for place, k in enumerate(picks if recording.data.dtype.kind != "c" else ()):
        groups.setdefault(recording.channels[k].type, []).append(place)
    return {
        kind: group
        for kind, group in groups.items()
        if kind not in WITHOUT_REFERENCE and 1 < len(group) <= MOST_ELECTRODES
    }


def _least_share(recording: Recording, columns: list[int], spans: Spans) -> float:
    """An average reference may have been taken over channels that are not fitted."""
    kind = recording.channels[columns[0]].type
    alike = [k for k, channel in enumerate(recording.channels) if channel.type == kind]
    if len(alike) > MOST_ELECTRODES:
        alike = columns
    covariance = _covariance(recording, alike, spans)
    choices = (alike, [k for k in alike if not recording.channels[k].bad], columns)
    return min(_core.common_share(covariance, [alike.index(k) for k in some]) for some in choices)


def _covariance(recording: Recording, columns: list[int], spans: Spans) -> Array:
    runs = spans.excerpt(rows.columns(recording.data, columns), RUN_LENGTH)
    return _core.covariance_within(
        [np.nan_to_num(run.astype(float), posinf=0, neginf=0) for run in runs]
    )


def _mean_of(found: list[int], names: list[str]) -> str:
    whom = "the channels" if len(found) == len(names) else " and ".join(names[k] for k in found)
    return f"the average of {whom}"
