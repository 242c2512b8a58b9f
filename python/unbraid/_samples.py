"""Whatever holds samples, as an array that C++ reads in place or as a reader of rows."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import is_dataclass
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
    mapping_of,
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
        joined = JoinedReader([as_reader(recording) for recording in x])
        return _on_cluster(x) if any(map(_is_dask, x)) else joined
    if _is_dask(x):
        return _on_cluster([x])
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(x):
        raise ValueError("sparse data is not supported: pass X.toarray()")
    if isinstance(x, np.memmap) and mapping_of(x) is not None:
        return MappedReader(x)
    if "pandas" in sys.modules and isinstance(x, sys.modules["pandas"].DataFrame):
        return _from_frame(x)
    if _is_sliceable(x):
        return _from_store(x)
    if not hasattr(x, "__array__"):
        _refuse_containers(x)
    return _from_memory(np.asanyarray(x))


def iter_blocks(x: Data, min_width: int = 1) -> Iterator[tuple[int, Array]]:
    """Consecutive blocks of rows, each with its first sample's position."""
    reader = as_reader(x)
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


def recording_starts(x: Data) -> list[int]:
    """Where each later recording of a list begins."""
    if not _is_recording_list(x):
        return []
    return np.cumsum([as_samples(recording).shape[0] for recording in x[:-1]], dtype=int).tolist()


def as_reader(x: Data) -> Reader:
    """`x` as a reader, even if it lies in memory."""
    samples = x if type(x) is np.ndarray else as_samples(x)
    return samples if isinstance(samples, Reader) else SlicedReader(samples)


def _refuse_containers(x: Data) -> None:
    """NumPy would make an array of these too, and the error would then be about its shape."""
    if isinstance(x[0] if isinstance(x, list | tuple) and x else x, str | os.PathLike):
        raise ValueError("the data must be samples, not a path: pass unbraid.io.read(path).data")
    if hasattr(x, "get_data"):
        raise ValueError(
            f"the data must be samples x channels, not {type(x).__name__}: "
            "unbraid.mne.fit_ica takes MNE's objects"
        )
    if isinstance(x, Iterator | Mapping) or is_dataclass(x):
        raise ValueError(
            f"the data must be samples x channels, or a list of such, not {type(x).__name__}"
        )


def _is_recording_list(x: Data) -> bool:
    return isinstance(x, list | tuple) and len(x) > 0 and len(getattr(x[0], "shape", ())) == 2


def _is_dask(x: Data) -> bool:
    return "dask.array" in sys.modules and isinstance(x, sys.modules["dask.array"].Array)


def _on_cluster(recordings: Sequence[Data]) -> Reader:
    from unbraid._dask import join

    return join([x if _is_dask(x) else as_reader(x) for x in recordings])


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
