"""Samples × channels tables whose rows are fetched or computed when they are sliced."""

from __future__ import annotations

import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from threading import Lock
from typing import IO, Any, Protocol

import numpy as np
from numpy.typing import DTypeLike

from unbraid._readers import Array as Array
from unbraid._readers import pieces

BLOCK_BYTES = 4 << 20
"""Large enough to hide the cost of a call, small enough to stay in the cache."""
STRIP_ROWS, STRIP_BYTES = 64, 32 << 10
IN_MEMORY_BYTES = 128 << 20
"""Data up to this size is read once and kept."""


class Rows(Protocol):
    """An array, or anything that gives one for `rows[start:stop]`."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    def __getitem__(self, rows: slice, /) -> Array: ...


class LazyRows:
    """Rows that `fetch(start, stop)` supplies on demand."""

    ndim = 2

    def __init__(
        self, shape: tuple[int, int], dtype: DTypeLike, fetch: Callable[[int, int], Array]
    ) -> None:
        self.shape = (int(shape[0]), int(shape[1]))
        self.dtype = np.dtype(dtype)
        self._fetch = fetch

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice, /) -> Array:
        if not isinstance(rows, slice) or rows.step not in (None, 1):
            raise TypeError("lazy data takes a range of rows, data[a:b]; data[:] is all of it")
        start, stop, _ = rows.indices(self.shape[0])
        if start >= stop:
            return np.empty((0, self.shape[1]), self.dtype)
        return self._fetch(start, stop).astype(self.dtype, copy=False)


def block_length(rows: Rows) -> int:
    return max(1, BLOCK_BYTES // (rows.dtype.itemsize * max(1, rows.shape[1])))


def blocks(rows: Rows, length: int | None = None) -> Iterator[Array]:
    """All the rows in order, `length` at a time."""
    length = length or block_length(rows)
    for start in range(0, rows.shape[0], length):
        yield rows[start : start + length]


def span(rows: Rows, start: int, stop: int) -> Rows:
    if isinstance(rows, np.ndarray):
        return rows[start:stop]
    return LazyRows(
        (stop - start, rows.shape[1]), rows.dtype, lambda a, b: rows[start + a : start + b]
    )


def columns(rows: Rows, picks: Sequence[int]) -> Rows:
    picks = list(picks)
    if picks == list(range(rows.shape[1])):
        return rows

    def fetch(start: int, stop: int) -> Array:
        # Block by block, since a few channels of many rows bring all the other channels along.
        return _stacked([block[:, picks] for block in blocks(span(rows, start, stop))])

    return LazyRows((rows.shape[0], len(picks)), rows.dtype, fetch)


def side_by_side(parts: Sequence[Rows]) -> Rows:
    return LazyRows(
        (parts[0].shape[0], sum(part.shape[1] for part in parts)),
        np.result_type(*(part.dtype for part in parts)),
        lambda a, b: np.hstack([part[a:b] for part in parts]),
    )


def end_to_end(parts: Sequence[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    starts = [0, *accumulate(part.shape[0] for part in parts)]

    def fetch(start: int, stop: int) -> Array:
        return _stacked([parts[k][first:end] for k, first, end in pieces(starts, start, stop)])

    dtype = np.result_type(*{part.dtype for part in parts})
    return LazyRows((starts[-1], parts[0].shape[1]), dtype, fetch)


def _stacked(parts: list[Array]) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def value_range(rows: Rows) -> tuple[Array, Array]:
    """Each channel's least and greatest value."""
    low, high = np.full(rows.shape[1], np.inf), np.full(rows.shape[1], -np.inf)
    for block in blocks(rows):
        if block.flags.c_contiguous and len(block) > STRIP_ROWS:
            # NumPy is slow on short rows, so reduce long ones first.
            whole = len(block) - len(block) % STRIP_ROWS
            folded = block[:whole].reshape(-1, STRIP_ROWS * len(low))
            ends = np.stack([folded.min(axis=0), folded.max(axis=0)]).reshape(-1, len(low))
            block = np.vstack([ends, block[whole:]])
        low, high = np.minimum(low, block.min(axis=0)), np.maximum(high, block.max(axis=0))
    return low, high


def by_channel(block: Array, dtype: DTypeLike | None = None) -> Array:
    """`block` in column order. Strips that fit in the cache turn several times as fast."""
    if block.flags.f_contiguous:
        return block.astype(dtype or block.dtype, copy=False)
    turned = np.empty(block.shape, dtype or block.dtype, order="F")
    length = max(STRIP_ROWS, STRIP_BYTES // block[0].nbytes)
    for start in range(0, len(block), length):
        turned[start : start + length] = block[start : start + length]
    return turned


def stored_rows(
    file: IO[bytes],
    name: str,
    shape: tuple[int, int],
    dtype: np.dtype[Any],
    *,
    column_order: bool = False,
) -> LazyRows:
    """Plain numbers from the position of `file` on. The result owns the file.

    They are read rather than mapped: a failed read of a mapped file kills the process.
    """
    offset, lock = file.tell(), Lock()
    n_samples, n_channels = shape

    def fill(target: Array, first_item: int) -> None:
        with lock:
            file.seek(offset + first_item * dtype.itemsize)
            count = file.readinto(target.reshape(-1).view(np.uint8))  # type: ignore[attr-defined]
        if count != target.nbytes:
            raise ValueError(f"{name} is truncated: it ended while being read")

    def fetch(start: int, stop: int) -> Array:
        block = np.empty((stop - start, n_channels), dtype, order="F" if column_order else "C")
        if column_order:
            for channel in range(n_channels):
                fill(block[:, channel], channel * n_samples + start)
        else:
            fill(block, start * n_channels)
        return block

    rows = LazyRows(shape, dtype.newbyteorder("="), fetch)
    weakref.finalize(rows, file.close)
    return rows


def is_small(rows: Rows) -> bool:
    return rows.shape[0] * rows.shape[1] * rows.dtype.itemsize <= IN_MEMORY_BYTES


def computed_once(rows: Rows, scratch: Path | None = None, length: int | None = None) -> Rows:
    """The same rows, cheap to read again: in memory if small, or else in a nameless file."""
    if is_small(rows):
        kept = np.empty(rows.shape, rows.dtype)
        start = 0
        for block in blocks(rows, length):
            kept[start : start + len(block)] = block
            start += len(block)
        return kept
    file = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115
    for block in blocks(rows, length):
        file.write(np.ascontiguousarray(block).data)
    file.seek(0)
    return stored_rows(file, "the scratch copy", (rows.shape[0], rows.shape[1]), rows.dtype)
