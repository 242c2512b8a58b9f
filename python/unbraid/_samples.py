"""Whatever holds samples, as an array that C++ reads in place or as a reader of rows."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from unbraid._readers import Array as Array
from unbraid._readers import (
    ChunkedReader,
    JoinedReader,
    MappedReader,
    SlicedReader,
    as_block,
    is_addressable,
    matrix_shape,
    sample_type,
)
from unbraid._readers import Reader as Reader

Data: TypeAlias = Any
"""Samples x channels: an array, a data frame, anything sliceable by rows, or a list of those."""

BLOCK_BYTES = 16 << 20
"""How much is converted or held at once."""
_LARGEST_HELD_CHUNK = 128 << 20


def as_samples(x: Data) -> Array | Reader:
    """`x` in a form that the C++ library takes. It is never changed."""
    if type(x) is np.ndarray and x.ndim == 2 and is_addressable(x):
        return x
    if isinstance(x, Reader):
        return x
    if _is_recording_list(x):
        column_names(x)
        joined = JoinedReader([_as_reader(recording) for recording in x])
        return _on_cluster(x) if any(map(_is_dask, x)) else joined
    if _is_dask(x):
        return _on_cluster([x])
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(x):
        raise ValueError("sparse data is not supported: pass X.toarray()")
    if isinstance(x, np.memmap) and x._mmap is not None:  # type: ignore[attr-defined]
        return MappedReader(x)
    if "pandas" in sys.modules and isinstance(x, sys.modules["pandas"].DataFrame):
        return _from_frame(x)
    return _from_store(x) if _is_sliceable(x) else _from_memory(np.asanyarray(x))


def iter_blocks(x: Data, min_width: int = 1) -> Iterator[tuple[int, Array]]:
    """Consecutive blocks of rows, each with its first sample's position."""
    reader = _as_reader(x)
    n_samples, n_channels = reader.shape
    length = max(1, BLOCK_BYTES // (max(n_channels, min_width) * reader.dtype.itemsize))
    for start in range(0, n_samples, length):
        yield start, reader.read(start, min(start + length, n_samples))


def column_names(x: Data) -> list[str] | None:
    """A data frame's column names, if all are text. Those of several frames must agree."""
    if _is_recording_list(x):
        named = [names for names in map(column_names, x) if names is not None]
        for other in named[1:]:
            if other != named[0]:
                raise ValueError(f"the recordings' columns differ: {named[0]} and {other}")
        return named[0] if named else None
    if not hasattr(x, "columns"):
        return None
    names = list(x.columns)
    return names if all(isinstance(name, str) for name in names) else None


def _as_reader(x: Data) -> Reader:
    samples = x if type(x) is np.ndarray else as_samples(x)
    return samples if isinstance(samples, Reader) else SlicedReader(samples)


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


def _from_store(store: Any) -> Reader:
    reader = SlicedReader(store)
    match getattr(store, "chunks", None):
        case (int(length), int()):
            if 0 < length * reader.shape[1] * reader.dtype.itemsize <= _LARGEST_HELD_CHUNK:
                return ChunkedReader(store, length)
    return reader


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
