"""Where the numbers of a text table are, and how they are spelled."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import clevercsv

SAMPLE_LINES = 200
SNIFFED_CHARACTERS = 4000
NUMBER = re.compile(
    r"[-+−(]*(\d[\d.,' \xa0\u202f]*|[.,]\d+)(e[-+]?\d+)?(([-+][\d.e+-]+)?[ij])?\)?|[-+]?(nan|inf)",
    re.IGNORECASE,
)
UNIT = re.compile(r"[(\[].*[)\]]|[munµμfpk]?(s|V|T|A|Hz|Pa)|g|%|a\.u\.|-|sec|seconds")
GROUPED = {
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+"),
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+"),
}
"""Numbers in which the mark could separate thousands."""


@dataclass(frozen=True)
class TableLayout:
    delimiter: str | None
    """None for runs of blanks."""
    first_row: int
    """The index of the first line of numbers."""
    header: list[str] | None
    units: list[str] | None
    width: int


def cells(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None and '"' not in line:
        return line.split()
    text = line if delimiter else line.replace("\t", " ").strip()
    row = next(csv.reader([text], delimiter=delimiter or " ", skipinitialspace=True), [])
    return [cell.strip() for cell in row]


def is_blank(line: str) -> bool:
    """Comments count, and the rows of delimiters that spreadsheets save for empty rows."""
    return not line.strip(' \n\t,;|"\x1a\xa0') or line.startswith(("# ", "% "))


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def find_layout(lines: Sequence[str]) -> TableLayout:
    filled = [k for k, line in enumerate(lines[: 5 * SAMPLE_LINES]) if not is_blank(line)]
    if not filled:
        raise ValueError("it holds no rows")
    body = [lines[k] for k in filled[len(filled) // 2 :][:SAMPLE_LINES]]
    delimiter = _delimiter(body)
    rows = [cells(line, delimiter) for line in body]
    width = Counter(map(len, rows)).most_common(1)[0][0]
    rows = [row for row in rows if len(row) == width]
    numeric = [c for c in range(width) if 2 * sum(is_number(row[c]) for row in rows) > len(rows)]
    if not numeric:
        raise ValueError("it has no column of numbers")

    for position, k in enumerate(filled):
        row = cells(lines[k], delimiter)
        present = [row[c] for c in numeric if c < len(row) and row[c]]
        is_data = 2 * sum(map(is_number, present)) > len(present)
        if is_data and _numbers_the_columns(present, rows, numeric) and position + 1 < len(filled):
            return TableLayout(delimiter, filled[position + 1], _padded(row, width), None, width)
        if is_data:
            if _is_damaged_row(lines, filled[:position], delimiter, width, numeric):
                k = filled[position - 1]
            header, units = _headings(lines[:k], delimiter, width, numeric)
            return TableLayout(delimiter, k, header, units, width)
    raise ValueError("it has no row of numbers")


def decimal_mark(columns: Sequence[Sequence[str]], delimiter: str | None) -> str:
    """Refuses to choose where every mark could as well separate thousands."""
    numbers = [cell for column in columns for cell in column]
    for mark, other in (".,", ",."):
        for cell in numbers:
            if (
                mark in cell
                and cell.rfind(mark) > cell.rfind(other)
                and not GROUPED[mark].fullmatch(cell)
            ):
                return mark
    # Three fixed decimals would stand in every cell of a column; thousands stand only in some.
    is_uneven = any(
        any("." in cell for cell in column) and any(cell.lstrip("+-").isdigit() for cell in column)
        for column in columns
    )
    doubtful = ",." if delimiter == ";" or (is_uneven and delimiter != ",") else ","
    if cell := next((cell for cell in numbers if any(mark in cell for mark in doubtful)), ""):
        raise ValueError(
            f"the mark in {cell!r} may be a decimal mark or separate thousands; say which mark is "
            "the decimal one with --decimal , or --decimal ."
        )
    return "."


def _delimiter(body: Sequence[str]) -> str | None:
    count = max(2, SNIFFED_CHARACTERS // max(len(line) for line in body))
    sample = "".join(body[:count])
    # Commas come last, since beside another delimiter they are parts of numbers.
    for candidates in (";\t|", ","):
        present = [d for d in candidates if 2 * sum(d in line for line in body) > len(body)]
        if len(present) > 1:
            dialect = clevercsv.Detector().detect(sample, delimiters=present)
            present = [dialect.delimiter] if dialect and dialect.delimiter else present
        if present:
            # Blanks between numbers, within what would be one cell, are the real delimiter.
            row = cells(body[0], present[0])
            blanks = body[0].split()
            aligned = len(blanks) > 1 and all(is_number(c) and c[-1] != "," for c in blanks)
            return (
                None
                if aligned and not all(is_number(c) and " " not in c for c in row if c)
                else present[0]
            )
    return None


def _numbers_the_columns(present: list[str], rows: list[list[str]], numeric: list[int]) -> bool:
    """Whether a first row of numbers is a header: pandas' "0, 1, 2", or wavelengths, or serials."""
    counting = [cell for cell in present if cell.isdigit()]
    runs = ([str(k + base) for k in range(len(counting))] for base in (0, 1))
    fractional = any(not row[c].lstrip("+-").isdigit() for row in rows for c in numeric)
    all_counting = len(counting) == sum(map(is_number, present))
    # Other rising numbers are names only if no sample looks like them.
    rising = all(int(a) < int(b) for a, b in pairwise(counting))
    stands_out = not any(all(row[c].lstrip("+-").isdigit() for c in numeric) for row in rows)
    is_names = counting in runs or (rising and stands_out and counting[:1] != ["0"])
    return fractional and all_counting and len(counting) > 1 and is_names


def _is_damaged_row(
    lines: Sequence[str], above: list[int], delimiter: str | None, width: int, numeric: list[int]
) -> bool:
    """Whether the line above the first sound row is data with a bad cell, and so no header."""
    rows = [cells(lines[k], delimiter) for k in above[-2:]]
    if not rows or len(rows[-1]) != width:
        return False
    numbers = [rows[-1][c] for c in numeric if is_number(rows[-1][c])]
    under_header = len(rows) == 2 and len(rows[0]) == width and all(rows[0][c] for c in numeric)
    return bool(numbers) and (under_header or not all(map(str.isdigit, numbers)))


def _headings(
    above: Sequence[str], delimiter: str | None, width: int, numeric: list[int]
) -> tuple[list[str] | None, list[str] | None]:
    """The header and the row of units: the last lines above the numbers that span the columns."""
    full = []
    for line in above:
        row = cells(line.lstrip("#% "), delimiter)
        if delimiter is None and len(row) > width and not is_blank(line):
            row = re.split(r"\s{2,}", line.strip())  # Aligned names may hold single blanks.
        if len(row) == width - 1 and numeric[-1] == width - 1 and '"' in line:
            row = ["", *row]  # R gives its row names no heading.
        if delimiter is not None:
            row = _padded(row, width)
        if len(row) == width and 2 * sum(bool(row[c]) for c in numeric) > len(numeric):
            full.append(row)
    if not full:
        return None, None
    last = full[-1]
    if len(full) > 1 and all(UNIT.fullmatch(last[c]) for c in numeric if last[c]):
        return full[-2], [unit.strip("()[]") for unit in last]
    return last, None


def _padded(row: list[str], width: int) -> list[str]:
    """`row` with empty cells added or dropped at its end."""
    return row if any(row[width:]) else [*row, *[""] * width][:width]
