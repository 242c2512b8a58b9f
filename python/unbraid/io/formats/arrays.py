"""Bare arrays, as NPY and MAT files hold them, as recordings."""

from __future__ import annotations

from dataclasses import replace

from unbraid.io import layout
from unbraid.io.formats.time_columns import is_clock
from unbraid.io.recording import Event, Recording, numbered_channels
from unbraid.io.rows import Array, Rows, block_length


def from_array(array: Array, axes: list[str], stated_layout: str | None) -> Recording:
    runs = layout.as_runs(array, axes)
    n_runs, length, n_channels = runs.shape
    recording = from_rows(runs.reshape(-1, n_channels), array.shape, axes, stated_layout)
    return replace(
        recording, events=[Event(k * length, 0, "EDGE boundary") for k in range(1, n_runs)]
    )


def from_rows(
    rows: Rows, shape: tuple[int, ...], axes: list[str], stated_layout: str | None
) -> Recording:
    channels = numbered_channels(rows.shape[1])
    if len(channels) > 1 and _starts_with_clock(rows):
        channels[0] = replace(channels[0], type="time")
    return Recording(
        rows,
        channels,
        named=False,
        notes=layout.layout_notes(shape, axes, stated_layout),
        origin={"layout": (shape, axes)},
    )


def _starts_with_clock(rows: Rows) -> bool:
    length = block_length(rows)
    return rows.dtype.kind != "c" and all(
        is_clock(rows[max(0, start - 64) : start + length][:, 0])
        for start in range(0, rows.shape[0], length)
    )
