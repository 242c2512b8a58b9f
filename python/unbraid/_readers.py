"""Samples that are fetched a block of rows at a time, for the C++ library and for files alike."""

import mmap
from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

if TYPE_CHECKING:
    from unbraid._streaming import RowMap

Array: TypeAlias = NDArray[Any]

_SAMPLE_TYPES = frozenset(map(np.dtype, ("float32", "float64", "complex64", "complex128")))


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


def mapping_of(x: Any) -> Any:
    """The `mmap.mmap` that an array is a view of, or None."""
    while isinstance(x, np.ndarray):
        x = x.base
    return x if isinstance(x, mmap.mmap) else None


def matrix_shape(shape: Sequence[int]) -> tuple[int, int]:
    if len(shape) != 2:
        raise ValueError(
            f"the data must be samples x channels, but its shape is {tuple(shape)}. "
            "Reshape your data to two dimensions"
        )
    return int(shape[0]), int(shape[1])


class Reader(ABC):
    """Samples that are fetched a block of rows at a time."""

    ndim = 2
    shape: tuple[int, int]
    dtype: np.dtype[Any]

    @abstractmethod
    def read(self, start: int, stop: int) -> Array:
        """Rows [start, stop) as an addressable array of `dtype`."""

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice, /) -> Array:
        if not isinstance(rows, slice) or rows.step not in (None, 1):
            raise TypeError("lazy data takes a range of rows, data[a:b]; data[:] is all of it")
        start, stop, _ = rows.indices(self.shape[0])
        return self.read(start, stop) if start < stop else self._join([])

    def release(self) -> None:  # noqa: B027 - most readers hold nothing
        """Let go of any samples that were kept for the next read."""

    def _join(self, blocks: list[Array]) -> Array:
        if len(blocks) == 1:
            return as_block(blocks[0], self.dtype)
        return np.concatenate([np.empty((0, self.shape[1]), self.dtype), *blocks])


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


class LazyRows(Reader):
    """Rows that `fetch(start, stop)` supplies on demand."""

    def __init__(
        self, shape: Sequence[int], dtype: DTypeLike, fetch: Callable[[int, int], Array]
    ) -> None:
        self.shape = matrix_shape(shape)
        self.dtype = sample_type(dtype)
        self._fetch = fetch

    def read(self, start: int, stop: int) -> Array:
        block = as_block(self._fetch(start, stop), self.dtype)
        if block.shape != (stop - start, self.shape[1]):
            raise ValueError(
                f"reading samples {start} to {stop} of data of shape {self.shape} gave shape "
                f"{block.shape}: is the file truncated?"
            )
        return block


class SlicedReader(LazyRows):
    """Anything with `shape`, `dtype` and slices of rows: HDF5, Zarr, a mapped file of integers."""

    def __init__(self, rows: Any) -> None:
        super().__init__(rows.shape, rows.dtype, partial(_slice, rows))
        self.rows = rows


def _slice(rows: Any, start: int, stop: int) -> Any:
    return rows[start:stop]


class MappedReader(SlicedReader):
    """A mapped file, read in place. Touching a page beyond its end would end the process."""

    def read(self, start: int, stop: int) -> Array:
        mapping, offset = mapping_of(self.rows), self.rows.offset
        if mapping.size() < offset - offset % mmap.ALLOCATIONGRANULARITY + len(mapping):
            raise ValueError(f"{self.rows.filename} was truncated after it was mapped")
        return super().read(start, stop)


class ChunkedReader(SlicedReader):
    """Rows that cost a whole chunk at each read, as in HDF5. The last ones are kept."""

    def __init__(self, rows: Any, chunk_length: int) -> None:
        super().__init__(rows)
        self.chunk_length = chunk_length
        self.release()

    def release(self) -> None:
        self.held_start = 0
        self.held = np.empty((0, self.shape[1]), self.dtype)

    def read(self, start: int, stop: int) -> Array:
        blocks = []
        while start < stop:
            if not 0 <= start - self.held_start < len(self.held):
                self.release()
                self.held_start = start - start % self.chunk_length
                last = min(stop + -stop % self.chunk_length, self.shape[0])
                self.held = super().read(self.held_start, last)
            end = min(stop, self.held_start + len(self.held))
            blocks.append(self.held[start - self.held_start : end - self.held_start])
            start = end
        return self._join(blocks)


class JoinedReader(Reader):
    """Several recordings, end to end."""

    def __init__(self, parts: Sequence[Reader]) -> None:
        self.parts = parts
        self.current = parts[0]
        self.starts = [0, *accumulate(part.shape[0] for part in parts)]
        self.shape = (self.starts[-1], parts[0].shape[1])
        self.dtype = np.result_type(*(part.dtype for part in parts))
        for index, part in enumerate(parts):
            if part.shape[1] != self.shape[1]:
                raise ValueError(
                    f"recording {index} has {part.shape[1]} channels, "
                    f"but recording 0 has {self.shape[1]}"
                )
            if part.dtype.kind != self.dtype.kind:
                raise ValueError(f"recording {index} is real, but others are complex")

    def read(self, start: int, stop: int) -> Array:
        blocks = []
        for index, first, end in pieces(self.starts, start, stop):
            if self.parts[index] is not self.current:
                self.current.release()
                self.current = self.parts[index]
            blocks.append(self.current.read(first, end))
        return self._join(blocks)


def pieces(starts: Sequence[int], start: int, stop: int) -> Iterator[tuple[int, int, int]]:
    """Each part with samples in [start, stop): its index, and its own range of them."""
    while start < stop:
        index = bisect_right(starts, start) - 1
        end = min(stop, starts[index + 1])
        yield index, start - starts[index], end - starts[index]
        start = end
