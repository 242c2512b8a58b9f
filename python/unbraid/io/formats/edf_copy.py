"""An EDF or BDF file with new samples in some of its signals."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from unbraid.io.formats.edf_reader import FIELD_BYTES, parse
from unbraid.io.formats.edf_records import (
    LABEL_LENGTH,
    encode,
    outward,
    samples_field,
    whole_records,
)
from unbraid.io.recording import Recording
from unbraid.io.rows import Array


def write(path: Path, recording: Recording, low: Array, high: Array) -> None:
    """The input byte for byte, but for the samples that changed and a range that they outgrew."""
    data, source = recording.data, recording.origin["edf"]
    width, header = 3 if source.is_bdf else 2, source.header
    n_signals = len(header) // FIELD_BYTES - 1
    sizes = [width * int(header[samples_field(n_signals, k)]) for k in range(n_signals)]
    starts = np.cumsum([0, *sizes])
    labels = [header[FIELD_BYTES + LABEL_LENGTH * k :][:LABEL_LENGTH] for k in range(n_signals)]
    ordinary = [k for k, label in enumerate(labels) if label[1:].strip() != b"DF Annotations"]
    edf = parse(header + bytes(int(starts[-1])), source.is_bdf)
    signals = [edf.signals[k] for k in source.signals]
    # MNE reads only the low bits of a trigger, so triggers are always copied.
    measured = [k for k, channel in enumerate(recording.channels) if channel.type != "stim"]
    changed = recording.origin.get("changed", measured)
    for k in changed:
        _widen(signals[k], low[k] / source.scales[k], high[k] / source.scales[k])
    per_record = signals[0].samples_per_data_record
    with source.path.open("rb") as original, path.open("wb") as file:
        file.write(header[:FIELD_BYTES] + edf.to_bytes()[FIELD_BYTES : len(header)])
        original.seek(len(header))
        for block in whole_records(data, per_record):
            records = np.empty((len(block) // per_record, starts[-1]), np.uint8)
            if original.readinto(records) != records.nbytes:
                raise ValueError(f"{source.path} is truncated: it ended while being read")
            for k in changed:
                at = ordinary[source.signals[k]]
                samples = encode(block[:, k], source.scales[k], signals[k], width)
                records[:, starts[at] : starts[at + 1]] = samples.reshape(len(records), -1)
            file.write(records.data)


def _widen(signal: Any, low: float, high: float) -> None:
    least, most = sorted(signal.physical_range)
    half_step = (most - least) / (signal.digital_max - signal.digital_min) / 2
    if low < least - half_step or high > most + half_step:
        signal._set_digital_range(signal._default_digital_range)
        signal._set_physical_range(outward(min(low, least), max(high, most)))
