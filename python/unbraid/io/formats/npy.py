"""NumPy's `.npy`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from unbraid._npy import write_blocks
from unbraid.io import layout
from unbraid.io.formats import arrays
from unbraid.io.recording import ReadOptions, Recording
from unbraid.io.rows import blocks, stored_rows


def read(path: Path, options: ReadOptions) -> Recording:
    with path.open("rb") as file:
        if file.read(6) != np.lib.format.MAGIC_PREFIX:
            raise ValueError("it is not an NPY file, such as numpy.save writes")
        file.seek(0)
        is_first_version = np.lib.format.read_magic(file) == (1, 0)
        shape, fortran_order, dtype = (
            np.lib.format.read_array_header_1_0(file)
            if is_first_version
            else np.lib.format.read_array_header_2_0(file)
        )
        offset = file.tell()
    layout.require_signals(shape, dtype)
    expected, size = offset + int(np.prod(shape)) * dtype.itemsize, path.stat().st_size
    if size < expected:
        raise ValueError(f"it is truncated: {size:,} of {expected:,} bytes are there")
    if len(shape) > 2 or "runs" in (options.layout or ""):
        array = np.load(path, mmap_mode="r")
        recording = arrays.from_array(
            array, layout.array_axes(array, options.layout), options.layout
        )
        return replace(recording, format="npy")

    axes = layout.matrix_axes(shape, options.layout)
    transposed = axes[0] == "channels"
    n_samples, n_channels = (*shape, 1)[:2][:: -1 if transposed else 1]
    stream = path.open("rb")
    stream.seek(offset)
    rows = stored_rows(
        stream, "it", (n_samples, n_channels), dtype, column_order=fortran_order != transposed
    )
    return replace(arrays.from_rows(rows, shape, axes, options.layout), format="npy")


def write(path: Path, recording: Recording) -> list[str]:
    """An array that came from a file gets that file's axes back."""
    data = recording.data
    shape, axes = recording.origin.get("layout", (data.shape, ["samples", "channels"]))
    if len(shape) > 2:
        write_blocks(path, shape, data.dtype, [layout.from_rows(data[:], shape, axes)])
    else:
        write_blocks(path, shape, data.dtype, blocks(data), fortran_order=axes[0] == "channels")
    return []
