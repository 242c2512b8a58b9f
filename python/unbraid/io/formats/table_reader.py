"""CSV, TSV and tables aligned with blanks."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from charset_normalizer import from_bytes

from unbraid.io import layout
from unbraid.io.channels import TRIGGER_NAME
from unbraid.io.formats import table_layout, time_columns
from unbraid.io.formats.table_layout import TableLayout, cells, is_blank, is_number
from unbraid.io.formats.table_writer import write
from unbraid.io.recording import Channel, Original, ReadOptions, Recording, listing, unique_names
from unbraid.io.rows import Array

ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "latin_1"]
"""A table has too few letters to choose among all encodings. The last one takes any bytes."""
FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")
"""The apostrophe that keeps a written name from being a formula."""
NOTES_NAME = re.compile(r"comment|note|remark", re.IGNORECASE)
LONG_INTEGER = re.compile(r"\d{16,}")
NUMBER_STARTS = frozenset("-0123456789")
NOT_ASCII = bytes(range(128, 256))
HEAD_BYTES = 1 << 18
"""Judging the encoding by the whole file would add a tenth to the time of reading it."""
SAMPLE_ROWS = 200


@dataclass(frozen=True)
class TableSource(Original):
    """What a written table needs in order to look like the one that was read."""

    delimiter: str | None
    decimal: str
    has_header: bool
    text_columns: dict[int, tuple[str, list[str]]]
    """By place among the columns that hold anything: the heading and the cells."""
    long_stamps: dict[int, list[str]]
    """By channel: the cells of times and row numbers with more digits than float64 holds."""

    def write_copy(self, target: Path, recording: Recording) -> list[str]:
        return write(target, recording)


def read(path: Path, options: ReadOptions) -> Recording:
    if options.decimal not in (None, ".", ","):
        raise ValueError(f"the decimal mark must be . or , and not {options.decimal!r}")
    lines = _lines(path)
    table = table_layout.find_layout(lines)
    # Joined files repeat the header. A list, since a set would hash every line.
    repeated = [
        line for line in lines[: table.first_row] if cells(line, table.delimiter) == table.header
    ]
    body = [
        line
        for line in lines[table.first_row :]
        if (line[:1] in NUMBER_STARTS or not is_blank(line)) and line not in repeated
    ]
    sample = [cells(line, table.delimiter) for line in body[:: 1 + len(body) // SAMPLE_ROWS]]
    by_column = [[row[c] for row in sample if c < len(row) and row[c]] for c in range(table.width)]
    headings = [FORMULA_GUARD.sub("", name) for name in table.header or [""] * table.width]
    used = [c for c, column in enumerate(by_column) if column or headings[c]]
    numeric = [c for c in used if _holds_numbers(by_column[c], headings[c], len(sample))]
    columns = [by_column[c] for c in numeric]
    decimal = options.decimal or table_layout.decimal_mark(columns, table.delimiter)
    data = _values(body, table, numeric, decimal, columns, lines)

    if len(data) > 2 and data[-1].all() and np.allclose(data[:-1].sum(axis=0), data[-1], 1e-6, 0):
        raise ValueError("its last row holds the totals of the others; delete that row")

    text = [c for c in used if c not in numeric]
    rows = [[*cells(line, table.delimiter), *[""] * table.width] for line in body] if text else []
    text_columns = {used.index(c): (headings[c], [row[c] for row in rows]) for c in text}
    notes = []
    if text:
        notes.append(
            f"Left out (no numbers): {listing([headings[c] or f'column {c + 1}' for c in text])}."
        )
    names = [headings[c] for c in numeric] if table.header else None
    units = [table.units[c] if table.units else "" for c in numeric]
    is_transposed = _is_transposed(data.shape, names is not None, options.layout)
    if is_transposed:
        notes += layout.layout_notes(data.shape, ["channels", "samples"], options.layout)
        names = [row[text[0]] for row in rows] if text else None
        data, units = data.T, [""] * len(data)
    channels, rate = _channels(data, names, units)
    original = None
    if not is_transposed:
        long_stamps = {
            k: [cells(line, table.delimiter)[c] for line in body]
            for k, c in enumerate(numeric)
            if channels[k].type != "misc" and any(map(LONG_INTEGER.fullmatch, by_column[c]))
        }
        original = TableSource(
            path, table.delimiter, decimal, names is not None, text_columns, long_stamps
        )
    if rate and options.sample_rate is None:
        notes.append(f"The time column gives {rate:g} Hz (--sample-rate overrides that).")
    return Recording(data, channels, rate, named=names is not None, notes=notes, original=original)


def _lines(path: Path) -> list[str]:
    with path.open("rb") as file:
        head = file.read(HEAD_BYTES).rstrip(NOT_ASCII)  # So as to end with a whole letter.
    text = from_bytes(head, cp_isolation=ENCODINGS, threshold=math.inf).best()
    if text is None or "\0" in str(text):
        raise ValueError("it is binary, not a text table")
    with path.open(encoding=text.encoding, errors="surrogateescape") as file:
        return [file.readline().lstrip("\ufeff"), *file]


def _holds_numbers(column: Sequence[str], heading: str, n_rows: int) -> bool:
    """A column with a few numbers in it is a damaged signal, which must not pass for text."""
    if TRIGGER_NAME.search(heading) or NOTES_NAME.search(heading):
        return len(column) == n_rows and all(map(is_number, column))
    return any(map(is_number, column))


def _values(
    body: list[str],
    table: TableLayout,
    numeric: list[int],
    decimal: str,
    sample: Sequence[Sequence[str]],
    lines: Sequence[str],
) -> Array:
    is_complex = any(cell.endswith(("j", "j)", "i")) for column in sample for cell in column)
    dtype = complex if is_complex else float
    if decimal == "." or table.delimiter != ",":
        plain = body if decimal == "." else (_plain(line, ",") for line in body)
        try:
            # Unused columns are read too, so that NumPy checks the length of every row.
            unused: dict[int | str, Any] = {
                c: lambda _: 0.0 for c in range(table.width) if c not in numeric
            }
            data = np.loadtxt(
                plain,
                dtype,
                None,
                table.delimiter,
                unused or None,
                ndmin=2,
                max_rows=len(body),
                quotechar='"',
            )
            has_thousands = decimal == "," and any("." in line for line in body)
            if data.shape[1] == table.width and np.isfinite(data).all() and not has_thousands:
                return data[:, numeric] if unused else data
        except ValueError:
            pass
    return _values_cell_by_cell(lines, table, numeric, decimal, dtype)


def _plain(text: str, decimal: str) -> str:
    return text.replace(",", ".") if decimal == "," else text


def _values_cell_by_cell(
    lines: Sequence[str], table: TableLayout, numeric: list[int], decimal: str, dtype: type
) -> Array:
    """Slow, but it reads grouped digits, and finds the place of a fault."""
    separator = "[" + ("," if decimal == "." else ".") + "' \xa0\u202f]"
    grouped = re.compile(rf"[-+]?[1-9]\d{{0,2}}({separator}\d{{3}})+([{decimal}]\d*)?")
    foreign = "," if decimal == "." else "."
    data: Array = np.empty((len(lines) - table.first_row, len(numeric)), dtype)
    count = 0
    for number, line in enumerate(lines[table.first_row :], table.first_row + 1):
        row = [] if is_blank(line) else cells(line, table.delimiter)
        if not row or row == table.header:
            continue
        if any(row[table.width :]):
            raise ValueError(f"row {number} has {len(row)} cells, and the others {table.width}")
        for k, c in enumerate(numeric):
            cell = row[c] if c < len(row) else ""
            text = cell.replace("−", "-")
            text = re.sub(separator, "", text) if grouped.fullmatch(text) else text
            try:
                value = dtype(re.sub(r"i$", "j", _plain(text, decimal)))
            except ValueError:
                value = np.nan
            if foreign in text or not np.isfinite(value):
                name = f" ({table.header[c]})" if table.header and table.header[c] else ""
                fault = f"holds {cell!r}, which is not a finite number" if cell else "is missing"
                if table.delimiter is None and not cell:
                    fault += f" (the row has {len(row)} of {table.width} cells)"
                raise ValueError(f"the cell in row {number}, column {c + 1}{name} {fault}")
            data[count, k] = value
        count += 1
    return data[:count]


def _is_transposed(shape: tuple[int, ...], has_header: bool, stated: str | None) -> bool:
    if stated is None and has_header and shape[1] < layout.CLEAR_RATIO * shape[0]:
        return False
    return layout.matrix_axes(shape, stated)[0] == "channels"


def _channels(
    data: Array, names: list[str] | None, units: list[str]
) -> tuple[list[Channel], float | None]:
    labels = unique_names([(names and names[k]) or f"ch{k}" for k in range(data.shape[1])])
    channels, rates = [], []
    for k, (label, unit) in enumerate(zip(labels, units, strict=True)):
        heading = None if names is None else names[k] + (f" ({unit})" if unit else "")
        kind, rate = time_columns.classify(heading, data[:, k])
        if kind is not None and k > 0 and not time_columns.COUNTER_NAME.search(heading or ""):
            kind, rate = None, None  # A ramp among the signals is a signal.
        channels.append(
            Channel(label, kind or ("stim" if TRIGGER_NAME.search(label) else "misc"), unit)
        )
        rates.append(rate)
    return channels, next(filter(None, rates), None)
