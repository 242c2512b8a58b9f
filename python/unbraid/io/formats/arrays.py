"""Bare arrays, as NPY and MAT files hold them, as recordings."""

from __future__ import annotations

from dataclasses import replace

from unbraid.io import layout
from unbraid.io.formats.time_columns import is_clock
from unbraid.io.recording import BOUNDARY, Event, Recording, numbered_channels
from unbraid.io.rows import Array, Rows, block_length


def from_array(array: Array, axes: list[str], stated_layout: str | None) -> Recording:
    runs = layout.as_runs(array, axes)
    return from_rows(runs.reshape(-1, runs.shape[2]), array.shape, axes, stated_layout)


def from_rows(
    rows: Rows, shape: tuple[int, ...], axes: list[str], stated_layout: str | None
) -> Recording:
    channels = numbered_channels(rows.shape[1])
    if len(channels) > 1 and _starts_with_clock(rows):
        channels[0] = replace(channels[0], type="time")
    length = layout.length_of("samples", shape, axes)
    return Recording(
        rows,
        channels,
        events=[Event(start, 0, BOUNDARY) for start in range(length, rows.shape[0], length)],
        named=False,
        notes=layout.layout_notes(shape, axes, stated_layout),
    )


def _starts_with_clock(rows: Rows) -> bool:
    length = block_length(rows)
    return rows.dtype.kind != "c" and all(
        is_clock(rows[max(0, start - 64) : start + length][:, 0])
        for start in range(0, rows.shape[0], length)
    )
