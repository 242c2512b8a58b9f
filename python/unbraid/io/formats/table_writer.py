"""CSV and TSV."""

from __future__ import annotations

import csv
from pathlib import Path
from typing import Any

import numpy as np

from unbraid.io.recording import Recording
from unbraid.io.rows import Array, blocks

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
ROWS_AT_ONCE = 4096


def write(path: Path, recording: Recording) -> list[str]:
    """A table that was read from one keeps its delimiter, its decimal mark and its text."""
    fits = recording.as_read and recording.as_read.data.shape == recording.data.shape
    source: Any = recording.original if fits and recording.format == "csv" else None
    ending = path.suffix.lower()
    delimiter = "," if ending == ".csv" else "\t"
    if source and (source.delimiter == ";" or (source.delimiter and ending in (".txt", ".dat"))):
        delimiter = "\t" if ending == ".tsv" else source.delimiter
    decimal = source.decimal if source and delimiter != "," else "."
    text_columns = source.text_columns if source else {}
    long_stamps = source.long_stamps if source else {}
    changed = recording.changed or ()
    with path.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")

        def write_heading(cells: list[str], of_text: bool) -> None:
            for place, (heading, _) in text_columns.items():
                cells.insert(place, heading if of_text else "")
            writer.writerow(map(as_text, cells))

        if source is None or source.has_header:
            write_heading(recording.channel_names, of_text=True)
        if source and any(channel.unit for channel in recording.channels):
            write_heading([channel.unit for channel in recording.channels], of_text=False)
        for index, block in enumerate(blocks(recording.data, ROWS_AT_ONCE)):
            lines = _numbers(block, delimiter).replace(".", decimal)
            if not text_columns and not long_stamps:
                file.write(lines)
                continue
            for number, line in enumerate(lines.splitlines(), index * ROWS_AT_ONCE):
                row = line.split(delimiter)
                for k, stamps in long_stamps.items():
                    row[k] = row[k] if k in changed else stamps[number]
                for place, (_, texts) in text_columns.items():
                    row.insert(place, as_text(texts[number]))
                writer.writerow(row)
    return []


def as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.startswith(FORMULA_STARTS) else cell


def _numbers(block: Array, delimiter: str) -> str:
    """With the digits that give the same values back."""
    style = {np.dtype(np.float32): "%.9g"}.get(block.dtype, "%r")
    row = delimiter.join([style] * block.shape[1]) + "\n"
    return (row * len(block)) % tuple(block.ravel().tolist())
