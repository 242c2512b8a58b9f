"""Spreadsheets: a sheet is read by calamine, and then understood as any other table."""

from __future__ import annotations

import csv
import io
import math
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import numpy as np
from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum

from unbraid import _core
from unbraid.io import layout
from unbraid.io.formats import ending_of
from unbraid.io.formats.table import spelling
from unbraid.io.formats.table.copying import Table
from unbraid.io.formats.table.reader import read_text
from unbraid.io.formats.table.text import Text
from unbraid.io.recording import Original, ReadOptions, Recording, listing

EDITED = (".xlsx", ".xlsm")
TYPED_ROWS = 1000
ROW_OR_CELL = re.compile(
    rb"<(?P<prefix>(?:\w+:)?)(?:row\b(?P<row>[^>]*)>"
    rb"|c\b(?P<cell>[^>]*?)(?:/>|>(?P<content>.*?)</(?P=prefix)c>))",
    re.DOTALL,
)
PLACE = re.compile(rb"""\sr=["']([A-Z]*)(\d+)""")
CELL_TYPE = re.compile(rb"""\st=["']\w*["']""")
FORMULA = re.compile(rb"<(?:\w+:)?f[\s/>]")
CALCULATION = re.compile(rb"<(?:\w+:)?calcPr\b(?![^>]*fullCalcOnLoad)")


def read(path: Path, options: ReadOptions) -> Recording:
    try:
        with CalamineWorkbook.from_path(path) as book:
            name, is_chosen = _sheet_name(book, options.variable)
            grid = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
    except PasswordError:
        raise ValueError("it is protected by a password; save it without one") from None
    typed = [cell for row in grid[:TYPED_ROWS] for cell in row if isinstance(cell, str)]
    numbers = [cell for cell in typed if "," in cell and spelling.is_number(cell)]
    decimal = options.decimal or spelling.decimal_mark([numbers], ",") or "."
    recording = read_text(path, _as_text(grid, decimal), ",", replace(options, decimal=decimal))
    assert isinstance(recording.original, Table)
    notes = [f"Read the sheet {name} (--variable names another)."] * is_chosen
    return replace(
        recording, notes=[*notes, *recording.notes], original=Sheet(path, name, recording.original)
    )


def _as_text(grid: Sequence[Sequence[object]], decimal: str) -> Text:
    """Numbers get the mark of those that were typed as text."""

    def spelled(number: float) -> str:
        return repr(number).removesuffix(".0").replace(".", decimal)

    text = io.StringIO()
    csv.writer(text).writerows(
        [spelled(cell) if isinstance(cell, float) else cell for cell in row] for row in grid
    )
    return Text(text.getvalue().encode())


def _sheet_name(book: CalamineWorkbook, wanted: str | None) -> tuple[str, bool]:
    """The one named, or else the one that is much the largest; and whether that was a choice."""
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None and wanted not in names:
        raise ValueError(f"it has no sheet called {wanted!r}; there are {listing(names)}")
    if wanted is not None or len(names) == 1:
        return wanted or names[0], False
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
    sizes = {sheet.name: sheet.height * sheet.width for sheet in sheets}
    large = [name for name in names if layout.CLEAR_RATIO * sizes[name] >= max(sizes.values())]
    if len(large) > 1:
        raise ValueError(f"several sheets hold tables ({listing(large)}); name one with --variable")
    return large[0], True


@dataclass(frozen=True)
class Sheet(Original):
    name: str
    table: Table

    def files_at(self, target: Path) -> list[Path]:
        is_own = ending_of(target) == ending_of(self.path)
        return [] if is_own and ending_of(target) not in EDITED else self.table.files_at(target)

    def write_copy(self, target: Path, recording: Recording) -> list[str]:
        if ending_of(target) not in EDITED:
            return self.table.write_copy(target, recording)
        with ZipFile(self.path) as source, ZipFile(target, "w") as copy:
            book, sheet = self._parts(source)
            edited = {sheet: self._edited(source.read(sheet), recording)}
            others = (name for name in source.namelist() if "worksheets/" in name and name != sheet)
            if FORMULA.search(edited[sheet]) or any(FORMULA.search(source.read(n)) for n in others):
                # The results that formulas have stored are those of the old values.
                edited[book] = CALCULATION.sub(rb'\g<0> fullCalcOnLoad="1"', source.read(book))
            copy.comment = source.comment
            for member in source.infolist():
                content = edited.get(member.filename) or source.read(member)
                copy.writestr(member, content, compresslevel=1)
        return []

    def _parts(self, archive: ZipFile) -> tuple[str, str]:
        """The names of the workbook's part and of the sheet's."""

        def links(part: str) -> Iterator[tuple[dict[str, str], str]]:
            folder, name = posixpath.split(part)
            listed = archive.read(posixpath.join(folder, "_rels", f"{name}.rels"))
            for link in ElementTree.fromstring(listed):
                yield link.attrib, posixpath.join(folder, link.attrib["Target"]).lstrip("/")

        book = next(part for link, part in links("") if link["Type"].endswith("/officeDocument"))
        sheets = ElementTree.fromstring(archive.read(book)).iterfind(".//{*}sheet")
        entry = next(sheet.attrib for sheet in sheets if sheet.get("name") == self.name)
        key = next(value for attribute, value in entry.items() if attribute.endswith("}id"))
        return book, next(part for link, part in links(book) if link["Id"] == key)

    def _edited(self, xml: bytes, recording: Recording) -> bytes:
        new_rows: dict[int, list[float | None]] = {}
        for piece, rows, values, decimals in self.table.edits(recording):
            cells = np.where(decimals == _core.KEEP_CELL, None, values)  # type: ignore[call-overload]
            new_rows |= dict(zip((rows + piece.first + 1).tolist(), cells.tolist(), strict=True))
        place_of = {column: k for k, column in enumerate(self.table.columns)}
        n_due = sum(len(row) - row.count(None) for row in new_rows.values())
        row = column = 0

        def edit(match: re.Match[bytes]) -> bytes:
            nonlocal row, column, n_due
            prefix, row_attributes, attributes, content = match.groups()
            place = PLACE.search(attributes if row_attributes is None else row_attributes)
            if row_attributes is not None:
                row, column = int(place[2]) if place else row + 1, -1
                return match[0]
            column = _column_number(place[1]) if place else column + 1
            value = (
                new_rows[row][place_of[column]] if row in new_rows and column in place_of else None
            )
            if value is None:
                return match[0]
            if content and FORMULA.search(content):
                raise ValueError(
                    f"the cell in row {row}, column {column + 1} of {self.path} is a formula, "
                    "which a cleaned value would replace; write a .csv file"
                )
            n_due -= 1
            number = b"<%bv>%r</%bv>" % (prefix, value, prefix) if math.isfinite(value) else b""
            return b"<%bc%b>%b</%bc>" % (prefix, CELL_TYPE.sub(b"", attributes), number, prefix)

        result = ROW_OR_CELL.sub(edit, xml)
        if n_due:
            raise ValueError(f"{self.path} has no cells for some new values; write a .csv file")
        return result


@cache
def _column_number(letters: bytes) -> int:
    """A is 0, and AA 26."""
    return sum((letter - ord("@")) * 26**k for k, letter in enumerate(reversed(letters))) - 1
