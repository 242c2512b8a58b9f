"""Applying a model a block of rows at a time, into memory, a file or a lazy array."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from unbraid._atomic import PathLike, atomic_path
from unbraid._samples import Array, Reader, is_addressable, iter_blocks


@dataclass(frozen=True)
class RowMap:
    """A function that turns each row of samples into a row of `width` values of `dtype`."""

    write: Callable[[Array | Reader, Array], None]
    width: int
    dtype: np.dtype[Any]

    def __call__(self, samples: Array | Reader) -> Array:
        out = np.empty((samples.shape[0], self.width), self.dtype)
        self.write(samples, out)
        return out


def map_rows(step: RowMap, samples: Array | Reader, out: Any) -> Any:
    """`step` of all samples: in `out`, which may be the path of an .npy file, or in a new array."""
    if out is None:
        return samples.map_rows(step) if isinstance(samples, Reader) else step(samples)
    if isinstance(out, str | os.PathLike):
        return _write_npy(step, samples, out)
    _check_output(step, samples, out)
    if isinstance(samples, Reader):
        samples.store_rows(step, out)
    elif type(out) is np.ndarray and is_addressable(out) and not np.may_share_memory(out, samples):
        step.write(samples, out)
    else:
        for start, block in iter_blocks(samples, step.width):
            out[start : start + len(block)] = step(block)
    return out


def _check_output(step: RowMap, samples: Array | Reader, out: Any) -> None:
    shape = (samples.shape[0], step.width)
    if tuple(getattr(out, "shape", ())) != shape:
        raise ValueError(f"out must have shape {shape}, not {getattr(out, 'shape', None)}")
    if np.dtype(out.dtype).kind != step.dtype.kind:
        raise ValueError(f"out has type {out.dtype}, but the result is {step.dtype}")
    if not isinstance(out, np.ndarray):
        return
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    rows = getattr(samples, "rows", samples)
    if isinstance(rows, np.ndarray) and np.may_share_memory(rows, out):
        # Otherwise a block's result could land on rows that are still to be read.
        same_rows = rows.strides[0] == out.strides[0] and np.may_share_memory(rows[:1], out[:1])
        if not same_rows:
            raise ValueError("out overlaps the data without lying on the same rows")


def _write_npy(step: RowMap, samples: Array | Reader, path: PathLike) -> Array:
    # Plain writes, since a full disk ends a process that writes through a mapping.
    shape = (samples.shape[0], step.width)
    header = {"descr": step.dtype.str, "fortran_order": False, "shape": shape}
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for _, block in iter_blocks(samples, step.width):
            file.write(step(block).data)
    return np.load(path, mmap_mode="r")
