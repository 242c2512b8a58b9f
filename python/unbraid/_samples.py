"""Whatever holds samples, as an array that C++ reads in place or as a reader of rows."""

import mmap
import sys
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from unbraid._streaming import RowMap

Array: TypeAlias = NDArray[Any]
Data: TypeAlias = Any
"""Samples x channels: an array, a data frame, anything sliceable by rows, or a list of those."""

_SAMPLE_TYPES = frozenset(map(np.dtype, ("float32", "float64", "complex64", "complex128")))
BLOCK_BYTES = 16 << 20
"""How much is converted or held at once."""


def sample_type(dtype: Any) -> np.dtype[Any]:
    """The type in which samples stored as `dtype` are computed with and returned."""
    dtype = np.dtype(dtype)
    if dtype.kind == "c":
        return np.dtype(np.complex64 if dtype.itemsize == 8 else np.complex128)
    if dtype.kind not in "fiubO":
        raise ValueError(f"the data must hold numbers, but its type is {dtype}")
    return np.dtype(np.float32 if dtype.kind == "f" and dtype.itemsize <= 4 else np.float64)


def is_addressable(x: Array) -> bool:
    """Whether C++ can use the array's memory as it is."""
    return (
        x.dtype in _SAMPLE_TYPES
        and x.flags.aligned
        and x.strides[0] % x.itemsize == 0
        and x.strides[1] % x.itemsize == 0
    )


def as_block(rows: Any, dtype: np.dtype[Any]) -> Array:
    """Rows in memory as an addressable array of `dtype`, copied only if need be."""
    if hasattr(rows, "mask") and isinstance(rows, np.ma.MaskedArray) and rows.mask.any():
        raise ValueError("the data has masked values; fill them or leave those samples out")
    block = np.asarray(rows, dtype)
    return block if block.ndim != 2 or is_addressable(block) else block.copy()


class Reader(ABC):
    """Samples that are fetched a block of rows at a time."""

    shape: tuple[int, int]
    dtype: np.dtype[Any]

    @abstractmethod
    def read(self, start: int, stop: int) -> Array:
        """Rows [start, stop) as an addressable array of `dtype`."""


class RemoteReader(Reader):
    """Samples that lie on other machines, where the passes over them run."""

    @abstractmethod
    def gather(self, positions: Array) -> Array:
        """The rows at ascending positions."""

    @abstractmethod
    def reduce(
        self, recipe: bytes, first: int, count: int, history: int, companion: Array | None
    ) -> Array:
        """The sums of a pass: see RemotePass in sample_source.hpp."""

    @abstractmethod
    def map_rows(self, step: "RowMap") -> Any:
        """`step` of all samples, as a lazy array."""

    @abstractmethod
    def mapped_blocks(self, step: "RowMap") -> Iterator[tuple[int, Array]]:
        """`step` of consecutive blocks, each brought here with its first sample's position."""


class SlicedReader(Reader):
    """Anything with `shape`, `dtype` and slices of rows: HDF5, Zarr, a mapped file of integers."""

    def __init__(self, rows: Any) -> None:
        self.rows = rows
        self.shape = matrix_shape(rows.shape)
        self.dtype = sample_type(rows.dtype)

    def read(self, start: int, stop: int) -> Array:
        block = as_block(self.rows[start:stop], self.dtype)
        if block.shape != (stop - start, self.shape[1]):
            raise ValueError(
                f"reading samples {start} to {stop} of data of shape {self.shape} gave shape "
                f"{block.shape}: is the file truncated?"
            )
        return block


class MappedReader(SlicedReader):
    """A mapped file, read in place. Touching a page beyond its end would end the process."""

    def read(self, start: int, stop: int) -> Array:
        mapping, offset = self.rows._mmap, self.rows.offset
        if mapping.size() < offset - offset % mmap.ALLOCATIONGRANULARITY + len(mapping):
            raise ValueError(f"{self.rows.filename} was truncated after it was mapped")
        return super().read(start, stop)


class JoinedReader(Reader):
    """Several recordings, end to end."""

    def __init__(self, recordings: Sequence[Data]) -> None:
        parts = [as_samples(recording) for recording in recordings]
        self.parts = [part if isinstance(part, Reader) else SlicedReader(part) for part in parts]
        self.starts = [0, *accumulate(part.shape[0] for part in parts)]
        self.shape = (self.starts[-1], parts[0].shape[1])
        self.dtype = np.result_type(*(part.dtype for part in parts))
        for index, part in enumerate(parts):
            if part.shape[1] != self.shape[1]:
                raise ValueError(
                    f"recording {index} has {part.shape[1]} channels, "
                    f"but recording 0 has {self.shape[1]}"
                )

    def read(self, start: int, stop: int) -> Array:
        blocks = []
        index = bisect_right(self.starts, start) - 1
        while start < stop:
            offset, end = self.starts[index], min(stop, self.starts[index + 1])
            blocks.append(self.parts[index].read(start - offset, end - offset))
            start, index = end, index + 1
        if len(blocks) == 1:
            return as_block(blocks[0], self.dtype)
        return np.concatenate([np.empty((0, self.shape[1]), self.dtype), *blocks])


def as_samples(x: Data) -> Array | Reader:
    """`x` in a form that the C++ library takes. It is never changed."""
    if type(x) is np.ndarray and x.ndim == 2 and is_addressable(x):
        return x
    if isinstance(x, Reader):
        return x
    if _is_recording_list(x):
        joined = JoinedReader(x)
        return _on_cluster(x) if any(map(_is_dask, x)) else joined
    if _is_dask(x):
        return _on_cluster([x])
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(x):
        raise ValueError("sparse data is not supported: pass X.toarray()")
    if isinstance(x, np.memmap) and x._mmap is not None:  # type: ignore[attr-defined]
        return MappedReader(x)
    if "pandas" in sys.modules and isinstance(x, sys.modules["pandas"].DataFrame):
        return _from_frame(x)
    return SlicedReader(x) if _is_sliceable(x) else _from_memory(np.asanyarray(x))


def iter_blocks(x: Data, min_width: int = 1) -> Iterator[tuple[int, Array]]:
    """Consecutive blocks of rows, each with its first sample's position."""
    samples = as_samples(x)
    n_samples, n_channels = samples.shape
    length = max(1, BLOCK_BYTES // (max(n_channels, min_width) * samples.dtype.itemsize))
    reader = samples if isinstance(samples, Reader) else SlicedReader(samples)
    for start in range(0, n_samples, length):
        yield start, reader.read(start, min(start + length, n_samples))


def column_names(x: Data) -> list[str] | None:
    """A data frame's column names, if all are text."""
    if not hasattr(x, "columns"):
        return None
    names = list(x.columns)
    return names if all(isinstance(name, str) for name in names) else None


def _is_recording_list(x: Data) -> bool:
    return isinstance(x, list | tuple) and len(x) > 0 and len(getattr(x[0], "shape", ())) == 2


def _is_dask(x: Data) -> bool:
    return "dask.array" in sys.modules and isinstance(x, sys.modules["dask.array"].Array)


def _on_cluster(recordings: Sequence[Data]) -> Reader:
    from unbraid._dask import join

    return join(recordings)


def _is_sliceable(x: Data) -> bool:
    if isinstance(x, np.ndarray) or not (hasattr(x, "shape") and hasattr(x, "__getitem__")):
        return False
    try:
        np.dtype(x.dtype)
    except (AttributeError, TypeError):
        return False
    return True


def _from_frame(frame: Any) -> Array | Reader:
    types = frame.dtypes
    for name, dtype in types.items():
        if dtype.kind not in "fiubc" and dtype != np.dtype(object):
            raise ValueError(f"column {name!r} must hold numbers, but its type is {dtype}")
    if all(isinstance(dtype, np.dtype) for dtype in types):
        return _from_memory(frame.to_numpy())
    return _from_memory(frame.to_numpy(np.float64, na_value=np.nan))


def _from_memory(x: Array) -> Array | Reader:
    matrix_shape(x.shape)
    dtype = sample_type(x.dtype)
    if is_addressable(x) or x.size * dtype.itemsize <= BLOCK_BYTES:
        return as_block(x, dtype)
    return SlicedReader(x)


def matrix_shape(shape: Sequence[int]) -> tuple[int, int]:
    if len(shape) != 2:
        raise ValueError(
            f"the data must be samples x channels, but its shape is {tuple(shape)}. "
            "Reshape your data to two dimensions"
        )
    return int(shape[0]), int(shape[1])
