"""Applying a model a block of rows at a time, into memory, a file or a lazy array."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from unbraid._atomic import atomic_path
from unbraid._npy import write_blocks
from unbraid._readers import Array, JoinedReader, LazyRows, Reader, RemoteReader, SlicedReader
from unbraid._samples import as_reader, iter_blocks

Shape: TypeAlias = tuple[int, ...]
Blocks: TypeAlias = Iterator[tuple[int, Array]]
"""Consecutive blocks of rows, each with its first sample's position."""


@dataclass(frozen=True)
class RowMap:
    """A function that turns each row of samples into a row of `width` values of `dtype`."""

    write: Callable[[Array, Array], None]
    width: int
    dtype: np.dtype[Any]

    def __call__(self, samples: Array) -> Array:
        # In the samples' own order, since turning a block costs more than the arithmetic.
        is_by_channel = abs(samples.strides[0]) < abs(samples.strides[1])
        out = np.empty((samples.shape[0], self.width), self.dtype, "F" if is_by_channel else "C")
        self.write(samples, out)
        return out


def map_rows(step: RowMap, samples: Array | Reader, out: Any) -> Any:
    """`step` of all samples: in `out`, which may be the path of a file, or in a new array."""
    if out is None and isinstance(samples, RemoteReader):
        return samples.map_rows(step)
    if out is None and not isinstance(samples, Reader):
        return step(samples)
    # A wrong call fails before anything is written, and with no samples too.
    step(np.empty((0, samples.shape[1]), samples.dtype))
    shape = (samples.shape[0], step.width)
    reader = as_reader(samples)
    result = LazyRows(shape, step.dtype, lambda start, stop: step(reader.read(start, stop)))
    out = np.empty(shape, step.dtype) if out is None else out
    return deliver(result, shape, _mapped_blocks(step, samples), samples, out)


def deliver(result: Reader, shape: Shape, blocks: Blocks, samples: Array | Reader, out: Any) -> Any:
    """Puts what was made of `samples` into `out`. `blocks` is `result` in order, and in `shape`."""
    if isinstance(out, str | os.PathLike):
        return _write_file(result, shape, blocks, Path(out))
    _check_output(shape, result.dtype, samples, out)
    for start, block in blocks:
        out[start : start + len(block)] = block
    return out


def _mapped_blocks(step: RowMap, samples: Array | Reader) -> Blocks:
    if isinstance(samples, RemoteReader):
        yield from samples.mapped_blocks(step)
        return
    for start, block in iter_blocks(samples, step.width):
        try:
            result = step(block)
        except ValueError as error:
            if start == 0:
                raise
            raise ValueError(f"counting from sample {start}: {error}") from None
        yield start, result


def _check_output(shape: Shape, dtype: np.dtype[Any], samples: Array | Reader, out: Any) -> None:
    if tuple(getattr(out, "shape", ())) != shape:
        raise ValueError(f"out must have shape {shape}, not {getattr(out, 'shape', None)}")
    if np.dtype(out.dtype).kind != dtype.kind:
        raise ValueError(f"out has type {out.dtype}, but the result is {dtype}")
    if not isinstance(out, np.ndarray):
        return
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    for rows in _arrays_behind(samples):
        # On other rows, a block's result could land on samples that are still to be read.
        if np.may_share_memory(rows, out) and not _same_rows(rows, out):
            raise ValueError("out overlaps the data without lying on the same rows")


def _arrays_behind(samples: Any) -> list[Array]:
    if isinstance(samples, JoinedReader):
        return [rows for part in samples.parts for rows in _arrays_behind(part)]
    rows = samples.rows if isinstance(samples, SlicedReader) else samples
    return [rows] if isinstance(rows, np.ndarray) else []


def _same_rows(a: Array, b: Array) -> bool:
    return len(a) == len(b) and a.strides == b.strides and a.ctypes.data == b.ctypes.data


def _write_file(result: Reader, shape: Shape, blocks: Blocks, path: Path) -> Any:
    """In the format that the ending names."""
    from unbraid import io
    from unbraid.io import formats

    if formats.ending_of(path) in (".npy", ""):
        with atomic_path(path) as temporary:
            write_blocks(temporary, shape, result.dtype, (block for _, block in blocks))
        return np.load(path, mmap_mode="r")
    kind = formats.WRITTEN.get(formats.ending_of(path))
    if kind is None or kind.needs_rate:
        endings = [ending for ending, other in formats.WRITTEN.items() if not other.needs_rate]
        raise ValueError(
            f"cannot write {path}: out must end in one of {' '.join(endings)}; "
            "unbraid.io.write takes formats that need a sample rate"
        )
    channels = io.recording.numbered_channels(result.shape[1])
    io.write(path, io.Recording(result, channels, named=False))
    return io.read(path, io.ReadOptions(layout="samples,channels")).data
