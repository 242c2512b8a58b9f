"""NumPy's `.npy`."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from unbraid._npy import write_blocks
from unbraid._readers import sample_type
from unbraid.io import layout
from unbraid.io.formats import arrays, stored
from unbraid.io.formats.stored import Coding, SourceFile, Stored
from unbraid.io.recording import Original, ReadOptions, Recording
from unbraid.io.rows import blocks, span


@dataclass(frozen=True)
class NpyFile(Original):
    shape: tuple[int, ...]
    axes: list[str]
    fortran_order: bool
    parts: list[Stored]
    """A run each; none if the runs are not stored one after the other."""

    def write_copy(self, target: Path, recording: Recording) -> list[str]:
        """Integers become floats: NPY has no scale, so rounding could lose most of a signal."""
        data = recording.data
        if self.parts and self.parts[0].coding.number.kind in "fc":
            stored.write_edited(self.parts, target, data, recording.changed_channels())
        elif self.parts:
            dtype = sample_type(data.dtype)
            write_blocks(target, self.shape, dtype, [], self.fortran_order)
            with target.open("r+b") as file:
                start, length = file.seek(0, 2), self.parts[0].shape[0]
                for k, part in enumerate(self.parts):
                    widened = replace(part, offset=start, coding=Coding(dtype))
                    widened.write(file, span(data, k * length, (k + 1) * length))
                    start = widened.end
        else:
            array = layout.from_rows(data[:], self.shape, self.axes)
            in_order = array.T if self.fortran_order else array
            write_blocks(target, self.shape, array.dtype, [in_order], self.fortran_order)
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
    parts = _runs(whole, shape, axes, fortran_order)
    if parts:
        rows = stored.joined(parts)
    else:
        runs = layout.as_runs(values[:].reshape(shape, order="F" if fortran_order else "C"), axes)
        rows = runs.reshape(-1, runs.shape[2])
    recording = arrays.from_rows(rows, shape, axes, options.layout)
    return replace(recording, original=NpyFile(path, shape, axes, fortran_order, parts))


def write(path: Path, recording: Recording) -> list[str]:
    data = recording.data
    write_blocks(path, data.shape, data.dtype, blocks(data))
    return []


def _runs(whole: Stored, shape: tuple[int, ...], axes: list[str], fortran: bool) -> list[Stored]:
    lengths = {name: layout.length_of(name, shape, axes) for name in layout.AXES}
    slowest_first = [name for name, n in zip(axes, shape, strict=True) if n > 1]
    if fortran:
        if max(map(slowest_first.count, layout.AXES)) > 1:
            return []  # A grid of sensors would come in another order.
        slowest_first.reverse()
    for order in (["runs", "samples", "channels"], ["runs", "channels", "samples"]):
        if slowest_first == sorted(slowest_first, key=order.index):
            run = replace(
                whole,
                shape=(lengths["samples"], lengths["channels"]),
                by_channel=order[1] == "channels",
            )
            size = run.end - run.offset
            return [replace(run, offset=run.offset + k * size) for k in range(lengths["runs"])]
    return []
