"""Plain numbers at a known place in a file: read lazily, and replaced in a copy of the file."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike

from unbraid._readers import sample_type
from unbraid.io import rows
from unbraid.io.rows import Array, LazyRows, Rows

INT24 = {
    "<": np.dtype([("low", "<u2"), ("high", "i1")]),
    ">": np.dtype([("high", "i1"), ("low", ">u2")]),
}
"""By byte order."""


class OutOfRange(ValueError):
    """A value that the file's kind of integer cannot hold."""


class SourceFile:
    """A file that is opened anew for each read, so that any number of them can be in use."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        status = path.stat()
        self.size, self._inode = status.st_size, status.st_ino

    @contextmanager
    def opened(self) -> Iterator[int]:
        descriptor = os.open(self.path, os.O_RDONLY)
        try:
            if os.fstat(descriptor).st_ino != self._inode:
                raise ValueError(f"{self.path.name} was replaced while it was being read")
            yield descriptor
        finally:
            os.close(descriptor)

    def array(self, offset: int, shape: int | tuple[int, ...], dtype: DTypeLike = "u1") -> Array:
        result = np.empty(shape, dtype)
        with self.opened() as descriptor:
            rows.read_into(result, descriptor, offset)
        return result

    def copy_to(self, file: BinaryIO, start: int = 0, stop: int | None = None) -> None:
        stop = self.size if stop is None else stop
        for offset in range(start, stop, rows.BLOCK_BYTES):
            file.write(self.array(offset, min(rows.BLOCK_BYTES, stop - offset)).data)


@dataclass(frozen=True)
class Coding:
    """How numbers stand for values: value = gain · (number − zero)."""

    number: np.dtype[Any]
    """A NumPy type, one of `INT24`, or a pair of integers named "real" and "imag"."""
    gain: float | Array = 1.0
    """One for all channels, or one each."""
    zero: float | Array = 0.0
    values: DTypeLike | None = None
    """Their type, if not the usual one for such numbers."""

    @property
    def value_type(self) -> np.dtype[Any]:
        return sample_type(self.values or self.number)

    def decode(self, numbers: Array) -> Array:
        if self.number.names == ("real", "imag"):
            values = np.empty(numbers.shape, self.value_type)
            values.real, values.imag = numbers["real"], numbers["imag"]
            if np.any(self.zero):
                values -= self.zero * (1 + 1j)
        else:
            values = whole_numbers(numbers).astype(self.value_type, copy=False)
            if np.any(self.zero):
                values -= self.zero
        if np.any(self.gain != 1):
            values *= self.gain
        return values

    def encode(self, values: Array) -> Array:
        if self.number.kind in "fc":
            unscaled = values / self.gain if np.any(self.gain != 1) else values
            return unscaled.astype(self.number, copy=False)
        if self.number.names == ("real", "imag"):
            part = Coding(self.number["real"], self.gain, self.zero)
            numbers = np.empty(values.shape, self.number)
            numbers["real"], numbers["imag"] = part.encode(values.real), part.encode(values.imag)
            return numbers
        precise = np.float64 if self.number.itemsize > 2 else np.result_type(values, np.float32)
        levels = np.multiply(values, 1 / self.gain, dtype=precise)
        if np.any(self.zero):
            levels += self.zero
        np.rint(levels, out=levels)
        least, most = limits(self.number)
        if not (least <= levels.min() and levels.max() < most + 1):
            raise OutOfRange(f"the signal does not fit in {8 * self.number.itemsize}-bit integers")
        return pack(levels, np.empty_like(levels, self.number))


def limits(number: np.dtype[Any]) -> tuple[int, int]:
    count = 1 << 8 * number.itemsize
    return (0, count - 1) if number.kind in "ub" else (-count // 2, count // 2 - 1)


def whole_numbers(numbers: Array) -> Array:
    """The numbers in a type that NumPy can compute with."""
    if numbers.dtype.names is None:
        return numbers
    result: Array = np.left_shift(numbers["high"], 16, dtype=np.int32)
    result |= numbers["low"]
    return result


def pack(levels: Array, numbers: Array) -> Array:
    """Fills and returns `numbers`: the inverse of `whole_numbers`."""
    if numbers.dtype.names is None:
        numbers[...] = levels
    else:
        whole = levels.astype(np.int32)
        numbers["low"], numbers["high"] = whole, whole >> 16
    return numbers


@dataclass(frozen=True)
class Stored:
    """Samples × channels in one stretch of a file."""

    file: SourceFile
    offset: int
    shape: tuple[int, int]
    coding: Coding
    by_channel: bool = False
    """Whether all samples of a channel come before those of the next."""

    @property
    def end(self) -> int:
        return self.offset + self.shape[0] * self.shape[1] * self.coding.number.itemsize

    def rows(self) -> LazyRows:
        if self.file.size < self.end:
            raise ValueError(f"it is truncated: {self.file.size:,} of {self.end:,} bytes are there")
        return LazyRows(
            self.shape, self.coding.value_type, lambda a, b: self.coding.decode(self.numbers(a, b))
        )

    def numbers(self, start: int, stop: int) -> Array:
        shape = (stop - start, self.shape[1])
        block = np.empty(shape, self.coding.number, "F" if self.by_channel else "C")
        with self.file.opened() as descriptor:
            for place, piece in _pieces(block, start, self.shape[0], self.by_channel):
                rows.read_into(piece, descriptor, self.offset + place)
        return block

    def write(self, target: BinaryIO, data: Rows, kept: Sequence[int] = ()) -> None:
        """Puts `data` at this place in `target`, but for the `kept` channels, which are copied."""
        as_bytes = f"V{self.coding.number.itemsize}"

        def encoded(start: int, values: Array) -> Array:
            block = self.coding.encode(values)
            if kept:
                block = block.copy("K") if block is values else block
                before = self.numbers(start, start + len(block))
                block.view(as_bytes)[:, kept] = before.view(as_bytes)[:, kept]
            return block

        target.seek(self.offset)
        _write(target, data, encoded, self.by_channel)


def joined(parts: Sequence[Stored]) -> Rows:
    return rows.end_to_end([part.rows() for part in parts])


def write_edited(parts: Sequence[Stored], target: Path, data: Rows, changed: Sequence[int]) -> None:
    """Copies the file in which the parts follow each other, with `data` in the changed channels.

    Raises:
        OutOfRange: the file's integers cannot hold the new values.
    """
    source, kept = parts[0].file, sorted(set(range(data.shape[1])) - set(changed))
    data = rows.read_ahead(data) if len(parts) > 1 else data
    with target.open("wb") as file:
        position = start = 0
        for part in parts:
            source.copy_to(file, position, part.offset)
            part.write(file, rows.span(data, start, start + part.shape[0]), kept)
            position, start = part.end, start + part.shape[0]
        source.copy_to(file, position)


def write_values(file: BinaryIO, data: Rows, coding: Coding, by_channel: bool = False) -> None:
    """Writes the samples from the file's position on."""
    _write(file, data, lambda _, values: coding.encode(values), by_channel)


def _write(
    file: BinaryIO, data: Rows, encoded: Callable[[int, Array], Array], by_channel: bool
) -> None:
    offset, start = file.tell(), 0
    for values in rows.blocks(data):
        block = encoded(start, values)
        block = rows.by_channel(block) if by_channel else np.ascontiguousarray(block)
        for place, piece in _pieces(block, start, data.shape[0], by_channel):
            file.seek(offset + place)
            file.write(piece.reshape(-1).view(np.uint8).data)
        start += len(block)


def _pieces(block: Array, start: int, total: int, by_channel: bool) -> Iterator[tuple[int, Array]]:
    """The parts of a block of rows that are contiguous in the file, each with its place."""
    if not by_channel:
        yield start * block.shape[1] * block.itemsize, block
    elif len(block) == total:
        yield 0, block.T
    else:
        for k in range(block.shape[1]):
            yield (k * total + start) * block.itemsize, block[:, k]
