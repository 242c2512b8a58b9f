"""NumPy's `.npy`."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from unbraid._npy import write_blocks
from unbraid._readers import sample_type
from unbraid.io import layout
from unbraid.io.formats import arrays, stored
from unbraid.io.formats.arrays import ArrayForm
from unbraid.io.formats.stored import Coding, SourceFile, Stored
from unbraid.io.recording import Original, ReadOptions, Recording
from unbraid.io.rows import blocks


@dataclass(frozen=True)
class NpyFile(Original):
    form: ArrayForm
    parts: list[Stored]
    """A run each; none if the runs are not stored one after the other."""

    def write_copy(self, target: Path, recording: Recording) -> list[str]:
        """Integers become floats: NPY has no scale, so rounding could lose most of a signal."""
        data = recording.data
        if self.parts and self.parts[0].coding.number.kind in "fc":
            stored.write_edited(self.parts, target, data, recording.changed_channels())
        else:
            dtype = sample_type(data.dtype)
            write_blocks(target, self.form.shape, dtype, [], self.form.fortran_order)
            with target.open("r+b") as file:
                file.seek(0, os.SEEK_END)
                self.form.write(file, data, Coding(dtype))
        return []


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
    whole = Stored(SourceFile(path), offset, (math.prod(shape), 1), Coding(dtype))
    values = whole.rows()
    if len(shape) > 2 and options.layout is None:
        axes = layout.array_axes(np.load(path, mmap_mode="r"), None)
    else:
        axes = layout.matrix_axes(shape, options.layout)
    form = ArrayForm(shape, axes, fortran_order)
    parts = form.stored_runs(whole.file, offset, whole.coding)
    if parts:
        rows = stored.joined(parts)
    else:
        runs = layout.as_runs(values[:].reshape(shape, order="F" if fortran_order else "C"), axes)
        rows = runs.reshape(-1, runs.shape[2])
    recording = arrays.from_rows(rows, shape, axes, options.layout)
    return replace(recording, original=NpyFile(path, form, parts))


def write(path: Path, recording: Recording) -> list[str]:
    data = recording.data
    write_blocks(path, data.shape, data.dtype, blocks(data))
    return []
