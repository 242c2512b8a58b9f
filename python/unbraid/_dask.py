"""Dask arrays as samples: the passes run where the chunks lie, and only their sums come back."""

from collections.abc import Iterator
from itertools import accumulate
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import dask
import dask.array as da
import numpy as np
from dask.base import get_scheduler
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import List, Task, TaskRef

from unbraid import _core
from unbraid._readers import (
    Array,
    Reader,
    RemoteReader,
    SlicedReader,
    as_block,
    matrix_shape,
    pieces,
    sample_type,
)

if TYPE_CHECKING:
    from unbraid._streaming import RowMap

_FAN_IN = 16
"""How many chunks' sums one task adds. The tree is fixed, so the result is too."""
_FETCH_BYTES = 128 << 20
"""How much of a result is brought to the caller at once."""
_INLINE_BYTES = 4 << 20
"""A pass's recipe goes inside each task while all copies stay under this. That saves a hop."""


class _Tasks:
    """Tasks on an array's chunks, as one layer: `dask.delayed` makes a layer a task, slowly."""

    def __init__(self, array: Any) -> None:
        self.array = array
        self.token = uuid4().hex
        self.layer: dict[Any, Task] = {}

    def add(self, function: Any, *arguments: Any) -> TaskRef:
        key = (f"{function.__name__.strip('_')}-{self.token}", len(self.layer))
        self.layer[key] = Task(key, function, *arguments)
        return TaskRef(key)

    def compute(self, results: list[TaskRef]) -> list[Array]:
        keys = [result.key for result in results]
        graph = HighLevelGraph.from_collections(self.token, self.layer, [self.array])
        return list(get_scheduler(collections=[self.array])(graph.cull(set(keys)), keys))


class DaskReader(RemoteReader):
    def __init__(self, array: Any) -> None:
        if any(np.isnan(size) for size in array.shape):
            raise ValueError("the Dask array's chunk sizes are unknown: call compute_chunk_sizes()")
        self.shape = matrix_shape(array.shape)
        self.dtype = sample_type(array.dtype)
        self.array = array.rechunk({1: -1})
        # Once, and not at each pass. Only `array` keeps persisted chunks alive, so both stay.
        # Optimising would merge the layers, and lose their retries, priorities and workers.
        is_annotated = any(layer.annotations for layer in self.array.dask.layers.values())
        (self.optimised,) = (self.array,) if is_annotated else dask.optimize(self.array)
        self.starts = [0, *accumulate(self.array.chunks[0])]
        self.chunks = [TaskRef(key) for (key,) in self.optimised.__dask_keys__()]

    def read(self, start: int, stop: int) -> Array:
        return as_block(self.array[start:stop].compute(), self.dtype)

    def gather(self, positions: Array) -> Array:
        cuts = np.searchsorted(positions, self.starts)
        tasks = _Tasks(self.optimised)
        picks = [
            tasks.add(_pick, chunk, positions[low:high] - start, self.dtype)
            for chunk, start, low, high in zip(
                self.chunks, self.starts, cuts, cuts[1:], strict=False
            )
            if high > low
        ]
        return np.concatenate(tasks.compute(picks))

    def reduce(
        self, recipe: bytes, first: int, count: int, history: int, companion: Array | None
    ) -> Array:
        tasks = _Tasks(self.optimised)
        inline = len(recipe) * len(self.chunks) <= _INLINE_BYTES
        shared = recipe if inline else tasks.add(bytes, recipe)
        sums = []
        for chunk, rows, start in self._pieces(first, first + count):
            earlier = [
                tasks.add(_pick, other, other_rows, self.dtype)
                for other, other_rows, _ in self._pieces(max(first, start - history), start)
            ]
            signal = None
            if companion is not None:
                offset = start - first
                signal = companion[offset : offset + rows.stop - rows.start].copy()
            sums.append(
                tasks.add(
                    _sum_chunk, shared, chunk, rows, start, List(*earlier), signal, self.dtype
                )
            )
        while len(sums) > _FAN_IN:
            sums = [
                tasks.add(sum, List(*sums[i : i + _FAN_IN])) for i in range(0, len(sums), _FAN_IN)
            ]
        return np.sum(tasks.compute(sums), axis=0)

    def map_rows(self, step: "RowMap") -> Any:
        step(np.empty((0, self.shape[1]), self.dtype))  # so that a wrong call fails now
        return self.array.map_blocks(
            _map_chunk,
            dask.delayed(step, pure=False, traverse=False),
            self.dtype,
            chunks=(self.array.chunks[0], (step.width,)),
            meta=np.empty((0, 0), step.dtype),
        )

    def mapped_blocks(self, step: "RowMap") -> Iterator[tuple[int, Array]]:
        chunk_bytes = max(self.array.chunks[0]) * step.width * step.dtype.itemsize
        n_together = max(1, _FETCH_BYTES // max(chunk_bytes, 1))
        for index in range(0, len(self.chunks), n_together):
            tasks = _Tasks(self.optimised)
            shared = tasks.add(_held, step)
            chunks = self.chunks[index : index + n_together]
            blocks = tasks.compute([tasks.add(_map_chunk, c, shared, self.dtype) for c in chunks])
            yield from zip(self.starts[index:], blocks, strict=False)

    def _pieces(self, start: int, stop: int) -> Iterator[tuple[Any, slice, int]]:
        """Each chunk with samples in [start, stop): those rows of it, and the first's position."""
        for index, first, end in pieces(self.starts, start, stop):
            yield self.chunks[index], slice(first, end), self.starts[index] + first


def join(recordings: Any) -> DaskReader:
    """Several recordings as one Dask array."""
    if len(recordings) == 1:
        return DaskReader(recordings[0])
    return DaskReader(da.concatenate([_as_dask(recording) for recording in recordings]))


def _as_dask(recording: Any) -> Any:
    if not isinstance(recording, Reader):
        return recording
    rows = recording.rows if isinstance(recording, SlicedReader) else recording
    return da.from_array(
        rows,
        chunks=("auto", -1),
        name=False,
        getitem=_rows_then_columns,
        meta=np.empty((0, 0), rows.dtype),
    )


def _rows_then_columns(rows: Any, index: Any, *_: object) -> Array:
    """A recording need only take a range of rows, where Dask asks for both axes."""
    return np.asanyarray(rows[index[0]])[:, index[1]]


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


def _held(step: "RowMap") -> "RowMap":
    """As a task of its own, the model travels once and not with every chunk."""
    return step


def _map_chunk(chunk: Any, step: "RowMap", dtype: np.dtype[Any]) -> Array:
    return step(as_block(chunk, dtype))
