"""A new MAT file."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

from unbraid.io.recording import Recording
from unbraid.io.rows import by_channel

VERSION_5_BYTES = 2**31 - 2**10
"""MATLAB reads a larger variable only from version 7.3."""
CACHED_BYTES = 32 << 20
"""SciPy copies an array into column order. Turning it first pays only beyond the caches."""


def write(path: Path, recording: Recording) -> list[str]:
    data, channels = recording.data, recording.channels
    others: dict[str, Any] = {"channel_names": np.array(recording.channel_names, object)}
    if any(channel.unit for channel in channels):
        others["channel_units"] = np.array([channel.unit for channel in channels], object)
        others["channel_types"] = np.array([channel.type for channel in channels], object)
    if recording.sample_rate:
        others["sample_rate"] = float(recording.sample_rate)
    if recording.trials:
        others["trial_lengths"] = np.array(recording.trials, float)
    size = data.shape[0] * data.shape[1] * data.dtype.itemsize
    if size > VERSION_5_BYTES:
        from unbraid.io.formats.matlab.version73 import write_new

        write_new(path, data, others)
    else:
        with path.open("wb") as file:
            array = by_channel(data[:]) if size > CACHED_BYTES else data[:]
            scipy.io.savemat(file, {"data": array, **others})
    if recording.format == "mat":
        return ["The signals are in the variable data; the input's others are not copied."]
    return []
