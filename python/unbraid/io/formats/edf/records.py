"""Samples as the data records of EDF and BDF hold them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from unbraid.io.formats.edf.header import Calibration, Header
from unbraid.io.formats.stored import SourceFile
from unbraid.io.rows import Array, Rows, block_length, blocks, by_channel


@dataclass(frozen=True)
class Records:
    file: SourceFile
    header: Header

    @property
    def count(self) -> int:
        return (self.file.size - len(self.header.content)) // self.header.record_bytes

    def offset(self, record: int) -> int:
        return len(self.header.content) + record * self.header.record_bytes

    def read(self, first: int, count: int) -> Array:
        """Records × the numbers of all signals."""
        shape = (count, self.header.parts[-1].stop)
        return self.file.array(self.offset(first), shape, self.header.number)


def whole_records(data: Rows, per_record: int) -> Iterator[Array]:
    """Blocks of whole records. The last sample is repeated to fill the last one."""
    for block in blocks(data, max(1, block_length(data) // per_record) * per_record):
        missing = -len(block) % per_record
        yield np.pad(block, ((0, missing), (0, 0)), "edge") if missing else by_channel(block)


def levels_of(values: Array, scale: float, calibration: Calibration) -> Array:
    """The nearest levels to `values / scale`, which may lie outside the signal's range."""
    levels: Array = np.multiply(values, 1 / (calibration.gain * scale), dtype=float)
    levels -= calibration.offset / calibration.gain
    np.rint(levels, out=levels)
    return levels
