"""Dask arrays as samples: the passes run where the chunks lie, and only their sums come back."""

from collections.abc import Iterator
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import dask
import dask.array as da
import numpy as np

from unbraid import _core
from unbraid._readers import Array, RemoteReader, as_block, matrix_shape, pieces, sample_type

if TYPE_CHECKING:
    from unbraid._streaming import RowMap

_FAN_IN = 16
"""How many chunks' sums one task adds. The tree is fixed, so the result is too."""
_FETCH_BYTES = 128 << 20
"""How much of a result is brought to the caller at once."""


def _task(function: Any, *arguments: Any) -> Any:
    return dask.delayed(function, pure=False)(*arguments)


def _constant(value: Any) -> Any:
    """One node that many tasks can share, which Dask neither hashes nor looks into."""
    return dask.delayed(value, pure=False, traverse=False)


class DaskReader(RemoteReader):
    def __init__(self, array: Any) -> None:
        if any(np.isnan(size) for size in array.shape):
            raise ValueError("the Dask array's chunk sizes are unknown: call compute_chunk_sizes()")
        self.shape = matrix_shape(array.shape)
        self.dtype = sample_type(array.dtype)
        self.array = array.rechunk({1: -1})
        self.starts = [0, *accumulate(self.array.chunks[0])]
        self.chunks = self.array.to_delayed().ravel().tolist()

    def read(self, start: int, stop: int) -> Array:
        return as_block(self.array[start:stop].compute(), self.dtype)

    def gather(self, positions: Array) -> Array:
        cuts = np.searchsorted(positions, self.starts)
        picks = [
            _task(_pick, chunk, positions[low:high] - start, self.dtype)
            for chunk, start, low, high in zip(
                self.chunks, self.starts, cuts, cuts[1:], strict=False
            )
            if high > low
        ]
        return np.concatenate(dask.compute(*picks))

    def reduce(
        self, recipe: bytes, first: int, count: int, history: int, companion: Array | None
    ) -> Array:
        shared = _constant(recipe)
        sums = []
        for chunk, rows, start in self._pieces(first, first + count):
            earlier = [
                _task(_pick, other, other_rows, self.dtype)
                for other, other_rows, _ in self._pieces(max(first, start - history), start)
            ]
            signal = None
            if companion is not None:
                offset = start - first
                signal = _constant(companion[offset : offset + rows.stop - rows.start].copy())
            sums.append(_task(_sum_chunk, shared, chunk, rows, start, earlier, signal, self.dtype))
        while len(sums) > _FAN_IN:
            sums = [_task(sum, sums[i : i + _FAN_IN]) for i in range(0, len(sums), _FAN_IN)]
        return np.sum(dask.compute(*sums, optimize_graph=False), axis=0)

    def map_rows(self, step: "RowMap") -> Any:
        step(np.empty((0, self.shape[1]), self.dtype))  # so that a wrong call fails now
        return self.array.map_blocks(
            _map_chunk,
            _constant(step),
            self.dtype,
            chunks=(self.array.chunks[0], (step.width,)),
            meta=np.empty((0, 0), step.dtype),
        )

    def mapped_blocks(self, step: "RowMap") -> Iterator[tuple[int, Array]]:
        results = self.map_rows(step).to_delayed().ravel().tolist()
        chunk_bytes = max(self.array.chunks[0]) * step.width * step.dtype.itemsize
        n_together = max(1, _FETCH_BYTES // max(chunk_bytes, 1))
        for index in range(0, len(results), n_together):
            blocks = dask.compute(*results[index : index + n_together], optimize_graph=False)
            yield from zip(self.starts[index:], blocks, strict=False)

    def _pieces(self, start: int, stop: int) -> Iterator[tuple[Any, slice, int]]:
        """Each chunk with samples in [start, stop): those rows of it, and the first's position."""
        for index, first, end in pieces(self.starts, start, stop):
            yield self.chunks[index], slice(first, end), self.starts[index] + first


def join(recordings: Any) -> DaskReader:
    """Several recordings as one Dask array."""
    if len(recordings) == 1:
        return DaskReader(recordings[0])
    return DaskReader(da.concatenate([da.asarray(recording) for recording in recordings]))


def _pick(chunk: Any, rows: slice | Array, dtype: np.dtype[Any]) -> Array:
    # A copy, so that the result does not keep its whole chunk alive.
    return as_block(chunk[rows], dtype).copy()


def _sum_chunk(
    recipe: bytes,
    chunk: Any,
    rows: slice,
    first: int,
    earlier: list[Array],
    companion: Array | None,
    dtype: np.dtype[Any],
) -> Array:
    block = as_block(chunk[rows], dtype)
    if earlier:
        block = np.concatenate([*earlier, block])
    return _core.run_remote_pass(recipe, block, first, sum(map(len, earlier)), companion)


def _map_chunk(chunk: Any, step: "RowMap", dtype: np.dtype[Any]) -> Array:
    return step(as_block(chunk, dtype))
