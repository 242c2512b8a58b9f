"""Cutting, joining and keeping samples × channels tables without reading them whole."""

from __future__ import annotations

import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike

from unbraid._readers import Array as Array
from unbraid._readers import ChunkedReader, JoinedReader, Reader, SlicedReader, sample_type
from unbraid._readers import LazyRows as LazyRows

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


def scaled(rows: Rows, factors: Sequence[float]) -> Rows:
    """Each channel times its factor."""
    if all(factor == 1 for factor in factors):
        return rows
    dtype = sample_type(rows.dtype)
    gains = np.array(factors, np.finfo(dtype).dtype)
    return LazyRows(rows.shape, dtype, lambda a, b: rows[a:b] * gains)


def side_by_side(parts: Sequence[Rows]) -> Rows:
    return LazyRows(
        (parts[0].shape[0], sum(part.shape[1] for part in parts)),
        np.result_type(*(part.dtype for part in parts)),
        lambda a, b: np.hstack([part[a:b] for part in parts]),
    )


def end_to_end(parts: Sequence[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    return JoinedReader(
        [part if isinstance(part, Reader) else SlicedReader(part) for part in parts]
    )


def read_ahead(rows: Rows, length: int | None = None) -> Rows:
    """The same rows, for a caller that takes a few at a time, in order."""
    return (
        rows if isinstance(rows, np.ndarray) else ChunkedReader(rows, length or block_length(rows))
    )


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


def read_into(target: Array, descriptor: int, offset: int) -> None:
    """Fills a contiguous array from a file, whose position stays, as forked processes share it.

    Files are read and not mapped, since a failed read of a mapped file kills the process.
    """
    rest = target.reshape(-1).view(np.uint8)
    while len(rest):
        count = os.preadv(descriptor, [rest.data], offset)
        if count == 0:
            raise ValueError("it is truncated: it ended while being read")
        rest, offset = rest[count:], offset + count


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
    return _in_scratch_file(blocks(rows, length), rows.shape[1], rows.dtype, scratch)


def collected(parts: Iterable[Array], scratch: Path | None = None) -> Rows:
    """As `computed_once`, for one or more blocks of one type whose number is not known."""
    parts, held, size = iter(parts), [], 0
    for block in parts:
        held.append(block)
        size += block.nbytes
        if size > IN_MEMORY_BYTES:
            return _in_scratch_file(chain(held, parts), block.shape[1], block.dtype, scratch)
    return _stacked(held)


def _in_scratch_file(
    parts: Iterable[Array], width: int, dtype: np.dtype[Any], scratch: Path | None
) -> Rows:
    file = tempfile.TemporaryFile(dir=scratch)  # noqa: SIM115 - the result owns it
    row_bytes = width * dtype.itemsize

    def fetch(start: int, stop: int) -> Array:
        block = np.empty((stop - start, width), dtype)
        read_into(block, file.fileno(), start * row_bytes)
        return block

    weakref.finalize(fetch, file.close)
    for block in parts:
        file.write(np.ascontiguousarray(block, dtype).data)
    file.flush()
    return LazyRows((file.tell() // row_bytes, width), dtype, fetch)
