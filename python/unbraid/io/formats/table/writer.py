"""A new table."""

from __future__ import annotations

import csv
import io
from pathlib import Path

import numpy as np

from unbraid import _core
from unbraid.io.recording import Recording
from unbraid.io.rows import blocks

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
SINGLE_PRECISION_CELL = "0.00000000e0"
"""Nine digits give a 32-bit float back."""


def write(path: Path, recording: Recording) -> list[str]:
    delimiter = "," if path.suffix.lower() == ".csv" else "\t"
    heading = io.StringIO()
    writer = csv.writer(heading, delimiter=delimiter, lineterminator="\n")
    writer.writerow(map(as_text, recording.channel_names))
    if recording.format in ("csv", "excel") and any(c.unit for c in recording.channels):
        writer.writerow(as_text(channel.unit) for channel in recording.channels)
    width, is_single = len(recording.channels), recording.data.dtype == np.float32
    row = delimiter.join([SINGLE_PRECISION_CELL if is_single else "0"] * width) + "\n"
    decimals = np.int8(0 if is_single else _core.EXACT_CELL)
    with path.open("wb") as file:
        file.write(heading.getvalue().encode(errors="replace"))
        for block in blocks(recording.data):
            values = block.astype(complex if block.dtype.kind == "c" else float, copy=False)
            places = np.arange(len(block)), np.arange(width)
            every = np.broadcast_to(decimals, block.shape)
            blank = row.encode() * len(block)
            file.write(_core.splice_table(blank, delimiter, ".", *places, values, every))
    return []


def as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.startswith(FORMULA_STARTS) else cell
