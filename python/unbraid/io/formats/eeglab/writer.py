"""A new EEGLAB data set, through eeglabio."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from unbraid.io.formats.eeglab.editing import MICROVOLT, component_fields, stored_scale
from unbraid.io.formats.matlab import editing
from unbraid.io.formats.matlab.signal import Value
from unbraid.io.formats.matlab.variables import Address
from unbraid.io.formats.matlab.writer import VERSION_5_BYTES
from unbraid.io.formats.stored import SourceFile
from unbraid.io.recording import Event, Recording
from unbraid.io.rows import Array
from unbraid.io.units import MILLIMETRES


def write(path: Path, recording: Recording) -> list[str]:
    scales = np.array([stored_scale(channel) for channel in recording.channels])
    fields: dict[Address, Value] = {(k,): v for k, v in component_fields(recording, scales).items()}
    data = (recording.data[:] * (scales * MICROVOLT)).T  # eeglabio takes volts.
    options = {
        "ch_names": recording.channel_names,
        "ch_locs": _places(recording),
        "ref_channels": "common" if recording.reference in ("", "custom") else recording.reference,
        "fmt": "v5" if data.size * 4 < VERSION_5_BYTES else "v7.3",
    }
    types = [channel.type.upper() for channel in recording.channels]
    if len(recording.trials) > 1:
        _export_epochs(path, recording, data, options)
        if len(types) > 1:
            fields |= {("chanlocs", "type", k): kind for k, kind in enumerate(types)}
    else:
        from eeglabio.raw import export_set

        marks = _annotations(recording, list(recording.events))
        export_set(
            str(path), data, recording.sample_rate, annotations=marks, ch_types=types, **options
        )
    if fields:
        plain = path.rename(path.with_name(f"{path.name}.part"))
        editing.write_copy(SourceFile(plain), path, fields)
        plain.unlink()
    return []


def _export_epochs(path: Path, recording: Recording, data: Array, options: dict[str, Any]) -> None:
    from eeglabio.epochs import export_set

    assert recording.sample_rate is not None
    (table, codes), length = recording.trial_table(), recording.trials[0]
    export_set(
        str(path),
        data.reshape(len(data), -1, length).transpose(1, 0, 2),
        recording.sample_rate,
        table,
        recording.trial_start,
        recording.trial_start + (length - 1) / recording.sample_rate,
        event_id=codes,
        annotations=_annotations(recording, recording.events_within_trials()),
        **options,
    )


def _places(recording: Recording) -> Array | None:
    """x to the nose and y to the left. Without places, eeglabio gives epochs no field for types."""
    points = [channel.position or (np.nan,) * 3 for channel in recording.channels]
    places: Array = np.array(points)[:, [1, 0, 2]] * [MILLIMETRES, -MILLIMETRES, MILLIMETRES]
    return places if len(recording.trials) > 1 or np.isfinite(places).any() else None


def _annotations(recording: Recording, events: list[Event]) -> list[Any] | None:
    if not events:
        return None
    texts = ["boundary" if event.marks_break else event.text for event in events]
    starts = np.array([e.break_sample - 0.5 if e.marks_break else e.start for e in events])
    lengths = np.array([event.length for event in events], float)
    return [texts, starts / recording.sample_rate, lengths / recording.sample_rate]
