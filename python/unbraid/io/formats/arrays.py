"""Bare arrays, as NPY and MAT files hold them, as recordings."""

from __future__ import annotations

from dataclasses import dataclass
from typing import BinaryIO

from unbraid.io import layout
from unbraid.io.formats import stored
from unbraid.io.formats.stored import Coding, SourceFile, Stored
from unbraid.io.recording import BOUNDARY, Event, Recording, numbered_channels
from unbraid.io.rows import Array, Rows, read_ahead, span


@dataclass(frozen=True)
class ArrayForm:
    """How a recording's samples are arranged as an array in a file."""

    shape: tuple[int, ...]
    axes: list[str]
    fortran_order: bool

    def length_of(self, name: str) -> int:
        return layout.length_of(name, self.shape, self.axes)

    def stored_runs(self, file: SourceFile, offset: int, coding: Coding) -> list[Stored]:
        """The runs of an array at `offset`; none if they are not stored one after the other."""
        if (by_channel := self._by_channel()) is None:
            return []
        shape = (self.length_of("samples"), self.length_of("channels"))
        size = shape[0] * shape[1] * coding.number.itemsize
        return [
            Stored(file, offset + k * size, shape, coding, by_channel)
            for k in range(self.length_of("runs"))
        ]

    def write(self, file: BinaryIO, data: Rows, coding: Coding) -> None:
        """Appends the array's numbers."""
        length, by_channel = self.length_of("samples"), self._by_channel()
        if by_channel is None:
            array = layout.from_rows(data[:], self.shape, self.axes)
            in_order = array.ravel("F" if self.fortran_order else "C")
            stored.write_values(file, in_order[:, None], coding)
            return
        data = read_ahead(data) if length < data.shape[0] else data
        for start in range(0, data.shape[0], length):
            stored.write_values(file, span(data, start, start + length), coding, by_channel)

    def _by_channel(self) -> bool | None:
        """Whether a run is stored channel by channel. None if it is not in one piece."""
        slowest_first = [name for name, n in zip(self.axes, self.shape, strict=True) if n > 1]
        if self.fortran_order:
            if any(slowest_first.count(name) > 1 for name in layout.AXES):
                return None  # A grid of sensors would come in another order.
            slowest_first.reverse()
        for order in (["runs", "samples", "channels"], ["runs", "channels", "samples"]):
            if slowest_first == sorted(slowest_first, key=order.index):
                return order[1] == "channels"
        return None


def from_array(array: Array, axes: list[str], stated_layout: str | None) -> Recording:
    runs = layout.as_runs(array, axes)
    return from_rows(runs.reshape(-1, runs.shape[2]), array.shape, axes, stated_layout)


def from_rows(
    rows: Rows, shape: tuple[int, ...], axes: list[str], stated_layout: str | None
) -> Recording:
    length = layout.length_of("samples", shape, axes)
    return Recording(
        rows,
        numbered_channels(rows.shape[1]),
        events=[Event(start, 0, BOUNDARY) for start in range(length, rows.shape[0], length)],
        named=False,
        notes=layout.layout_notes(shape, axes, stated_layout),
    )
