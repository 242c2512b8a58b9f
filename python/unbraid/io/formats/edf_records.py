"""Samples as the data records of EDF and BDF hold them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from unbraid.io.rows import Array, Rows, block_length, blocks, by_channel


def outward(low: float, high: float) -> tuple[float, float]:
    """A range around the given one whose ends take at most 8 characters."""
    digits = max(len(str(int(abs(end)) + 1)) + (end < 0) for end in (low, high))
    if digits > 8:
        raise ValueError(f"EDF and BDF cannot hold values as large as {max(high, -low):g}")
    factor = 10 ** min(4, max(0, 6 - digits))
    least, most = math.floor(low * factor), math.ceil(high * factor)
    return least / factor, max(most, least + 1) / factor


def whole_records(data: Rows, per_record: int) -> Iterator[Array]:
    """Blocks of whole records. The last sample is repeated to fill the last one."""
    for block in blocks(data, max(1, block_length(data) // per_record) * per_record):
        missing = -len(block) % per_record
        yield np.pad(block, ((0, missing), (0, 0)), "edge") if missing else by_channel(block)


def encode(values: Array, scale: float, signal: Any, width: int) -> Array:
    """The bytes of `values / scale` by the signal's calibration, `width` of them a sample."""
    physical, digital = signal.physical_range, signal.digital_range
    gain = (digital.max - digital.min) / (physical.max - physical.min)
    levels = np.multiply(values, gain / scale, dtype=float)
    levels += digital.min - physical.min * gain
    np.rint(levels, out=levels).clip(*sorted(digital), out=levels)  # By half a step at most.
    whole = levels.astype("<i2" if width == 2 else "<i4")
    if width == 2:
        return whole.view(np.uint8)
    packed = np.empty(len(whole), [("low", "<u2"), ("high", "i1")])
    packed["low"], packed["high"] = whole, whole >> 16
    return packed.view(np.uint8)
