"""An EDF or BDF file with new samples in some of its signals."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from unbraid.io.formats import edf_header
from unbraid.io.formats.edf_records import encode, outward, whole_records
from unbraid.io.recording import Recording
from unbraid.io.rows import Array


def write(path: Path, recording: Recording, low: Array, high: Array) -> None:
    """The input byte for byte, but for the samples that changed and a range that they outgrew."""
    data, source = recording.data, recording.origin["edf"]
    parts, width = edf_header.record_parts(source.header), edf_header.sample_bytes(source.header)
    ordinary = edf_header.places(source.header, annotations=False)
    # MNE reads only the low bits of a trigger, so triggers are always copied.
    measured = [k for k, channel in enumerate(recording.channels) if channel.type != "stim"]
    changed = {k: source.signals[k] for k in recording.origin.get("changed", measured)}
    header, signals = bytearray(source.header), edf_header.parse(source.header).signals
    for k, at in changed.items():
        scale = source.scales[k]
        _widen(header, ordinary[at], signals[at], low[k] / scale, high[k] / scale)
    signals = edf_header.parse(bytes(header)).signals
    per_record = signals[source.signals[0]].samples_per_data_record
    with source.path.open("rb") as original, path.open("wb") as file:
        file.write(header)
        original.seek(len(header))
        for block in whole_records(data, per_record):
            records = np.empty((len(block) // per_record, parts[-1].stop), np.uint8)
            if original.readinto(records) != records.nbytes:
                raise ValueError(f"{source.path} is truncated: it ended while being read")
            for k, at in changed.items():
                samples = encode(block[:, k], source.scales[k], signals[at], width)
                records[:, parts[ordinary[at]]] = samples.reshape(len(records), -1)
            file.write(records.data)


def _widen(header: bytearray, place: int, signal: Any, low: float, high: float) -> None:
    least, most = sorted(signal.physical_range)
    half_step = (most - least) / (signal.digital_max - signal.digital_min) / 2
    if low < least - half_step or high > most + half_step:
        ranges = {
            "physical": outward(min(low, least), max(high, most)),
            "digital": edf_header.digital_range(edf_header.sample_bytes(header)),
        }
        for kind, ends in ranges.items():
            edf_header.set_number(header, f"{kind}_min", place, ends[0])
            edf_header.set_number(header, f"{kind}_max", place, ends[1])
