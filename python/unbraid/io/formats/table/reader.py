"""From a table's text to a recording."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from unbraid.io import layout, roles, rows
from unbraid.io.channels import NOT_SIGNALS
from unbraid.io.formats.table import form as forms
from unbraid.io.formats.table import heading as headings
from unbraid.io.formats.table import spelling
from unbraid.io.formats.table.copying import Table
from unbraid.io.formats.table.form import Form
from unbraid.io.formats.table.heading import Heading
from unbraid.io.formats.table.samples import Parser
from unbraid.io.formats.table.text import Piece, Text, cells
from unbraid.io.recording import (
    BOUNDARY,
    Channel,
    Event,
    ReadOptions,
    Recording,
    listing,
    unique_names,
)
from unbraid.io.roles import clocks, names
from unbraid.io.rows import Array, Rows

MOST_COLUMNS = 16_384
"""As in a spreadsheet."""
TIME_OF_DAY = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:[.,]\d+)?)")
CLOCK_ROWS = 5000
COMPLEX_ENDINGS = ("j", "j)", "i", "i)")


def read(path: Path, options: ReadOptions) -> Recording:
    text = Text.of(path)
    return read_text(path, text, spelling.delimiter_of(text.head(), options.decimal), options)


def read_text(path: Path, text: Text, delimiter: str, options: ReadOptions) -> Recording:
    if options.decimal not in (None, ".", ","):
        raise ValueError(f"the decimal mark must be . or , and not {options.decimal!r}")
    pieces = text.pieces(delimiter)
    first = next(pieces)
    form = forms.find(first, delimiter)
    heading = headings.read(form)
    decimal = options.decimal or forms.decimal_of(form)
    is_complex = any(form.sample[c][0].endswith(COMPLEX_ENDINGS) for c in form.filled)
    width = len(heading.units)
    parser = Parser(
        form, _candidates(form, heading), width, decimal, complex if is_complex else float
    )
    # Exact if the first piece is all, and else the table is far from square.
    n_rows = round(
        (len(first) - len(form.above)) * max(1, text.size / len(text.encoded(first.content)))
    )
    shape = (n_rows, len(form.filled))
    table = Table(path, text, form, decimal or ".")
    if _has_a_row_a_channel(shape, form, heading, options.layout):
        recording = _by_rows(parser, chain([first], pieces), table, heading)
        notes = layout.layout_notes(
            recording.data.shape[::-1], ["channels", "samples"], options.layout
        )
        recording = replace(recording, notes=notes)
        stated = heading.stated
    else:
        if width > MOST_COLUMNS:
            raise ValueError(
                f"it has {width:,} columns, and the limit is {MOST_COLUMNS:,}; if each row is a "
                "channel, say so with --layout channels,samples"
            )
        recording = _by_columns(parser, chain([first], pieces), table, heading)
        has_rate = options.sample_rate or heading.sample_rate
        stated = replace(
            heading.stated, clock_rate=None if has_rate else _clock_rate(first, parser)
        )
    if heading.sample_rate and not options.sample_rate:
        note = f"The header gives {heading.sample_rate:g} Hz (--sample-rate overrides that)."
        recording = replace(recording, notes=[*recording.notes, note])
    rate = options.sample_rate or heading.sample_rate
    recording = roles.identify(replace(recording, sample_rate=rate), stated)
    _refuse_words(recording, parser)
    return recording


def _candidates(form: Form, heading: Heading) -> list[int]:
    """The columns that may hold numbers. One that is empty so far may."""

    def is_text(c: int) -> bool:
        n_words = sum(map(spelling.is_word, form.sample[c]))
        is_label = heading.names and {"stim", "label"} & set(names.kinds(heading.names[c]))
        return n_words > (0 if is_label else len(form.numbers_in(c)))

    filled = set(form.filled)
    return [
        c for c in range(len(heading.units)) if c >= form.width or c in filled or not is_text(c)
    ]


def _has_a_row_a_channel(
    shape: tuple[int, int], form: Form, heading: Heading, stated: str | None
) -> bool:
    if stated is None and heading.names:
        rows_have_names = form.filled[0] > 0 or heading.names[-1].isdigit()
        if not rows_have_names or shape[1] < layout.CLEAR_RATIO * shape[0]:
            return False
    return layout.matrix_axes(shape, stated)[0] == "channels"


def _by_columns(parser: Parser, pieces: chain[Piece], table: Table, heading: Heading) -> Recording:
    data = rows.collected(parser.blocks(pieces))
    kept = np.flatnonzero(parser.n_numbers > parser.n_words).tolist()
    for c, (row, cell) in parser.first_word.items():
        is_lost = parser.columns.index(c) not in kept
        if is_lost and c in parser.form.filled and spelling.is_number(cell):
            raise _unreadable(row, c, "", cell)  # Numbers with the other decimal mark.
    if not kept:
        raise ValueError("it has no row of numbers")
    columns = [parser.columns[k] for k in kept]
    data = rows.columns(data, kept)
    _refuse_totals(data, parser.sums[kept])
    called = heading.names or [""] * parser.width
    labels = unique_names([called[c] or f"ch{k}" for k, c in enumerate(columns)])
    text_columns = [
        called[c] or f"column {c + 1}"
        for c in sorted(set(range(parser.width)) - set(columns))
        if called[c] or (c < parser.form.width and any(parser.form.sample[c]))
    ]
    notes = [f"Left out (no numbers): {listing(text_columns)}."] if text_columns else []
    if parser.n_remarks:
        notes.append(f"Left out (text among the samples): {parser.n_remarks:,} of the rows.")
    if _starts_with_placeholder(data):
        data = rows.end_to_end([np.full((1, len(kept)), np.nan), rows.span(data, 1, data.shape[0])])
        notes.append("The first row holds only zeros, and is taken for a gap.")
    return Recording(
        data,
        [Channel(label, unit=heading.units[c]) for label, c in zip(labels, columns, strict=True)],
        events=[Event(k, 0, BOUNDARY) for k in sorted(set(parser.restarts) - {0, data.shape[0]})],
        named=heading.names is not None,
        notes=notes,
        original=replace(table, columns=columns, skipped=parser.skipped),
    )


def _by_rows(parser: Parser, pieces: chain[Piece], table: Table, heading: Heading) -> Recording:
    """pandas is slow on long rows, so each is handed to it as a column."""
    form, signals, called, skipped = parser.form, list[Array](), list[str](), list[int]()
    is_indexed = heading.names is not None and not heading.names[0]  # As pandas numbers its rows.
    start = max(form.filled[0], int(is_indexed))
    upright = Form("\t", [], [[]], [0])
    for piece in (piece.after(len(form.above)) for piece in pieces):
        for k in range(len(piece)):
            row = cells(line := piece.line(k), form.delimiter)
            if not any(map(spelling.is_number, row[start:])) or (
                forms.COMMENT.match(line) and len(row) != form.width
            ):
                skipped.append(piece.first + k)
                continue
            if len(row) < form.filled[-1] + 1 or any(row[form.width :]):
                raise ValueError(
                    f"row {piece.first + k + 1} has {len(row)} cells, and the others {form.width}"
                )
            column = "\n".join(cell or "-" for cell in row[start : form.filled[-1] + 1])
            reader = Parser(upright, [0], 1, parser.decimal, parser.kind)
            values = reader.values(column.encode(errors="replace") + b"\n", 1)[:, 0]
            for c in np.flatnonzero(np.isinf(values))[:1] + start:
                raise _unreadable(piece.first + k, c, "", row[c])
            signals.append(values)
            called.append(row[0] if start else "")
    labels = unique_names([name or f"ch{k}" for k, name in enumerate(called)])
    columns = list(range(start, form.filled[-1] + 1))
    return Recording(
        np.stack(signals).T,
        [Channel(label) for label in labels],
        named=any(called),
        original=replace(table, columns=columns, skipped=skipped, has_a_row_a_channel=True),
    )


def _clock_rate(piece: Piece, parser: Parser) -> float | None:
    """From a column of text such as "09:00:00.005"."""
    form, skipped = parser.form, set(parser.skipped)
    for c in set(range(form.width)) - set(parser.columns):
        if all(map(TIME_OF_DAY.search, form.sample[c])):
            samples = [k for k in range(len(form.above), len(piece)) if k not in skipped]
            found = (cells(piece.line(k), form.delimiter)[c : c + 1] for k in samples[:CLOCK_ROWS])
            times = filter(None, (TIME_OF_DAY.search("".join(cell)) for cell in found))
            parts = [[float(part.replace(",", ".")) for part in t.groups("0")] for t in times]
            if rate := clocks.sample_rate(np.array(parts) @ [3600, 60, 1], 1.0):
                return rate
    return None


def _starts_with_placeholder(data: Rows) -> bool:
    """Some loggers write a row of zeros before the first sample, which lies far from zero."""
    start = data[0:16]
    if len(start) < 16 or start[0].any():
        return False
    return bool(np.any(np.abs(start[1]) > 10 * np.ptp(start[1:].real, axis=0)))


def _refuse_totals(data: Rows, sums: Array) -> None:
    last = data[data.shape[0] - 1 :][0]
    agrees = np.isclose(sums - last, last, 1e-6, 0) & (last != 0)
    if data.shape[0] > 2 and agrees.sum() > max(1, len(last) / 2):
        raise ValueError("its last row holds the totals of the others; delete that row")


def _refuse_words(recording: Recording, parser: Parser) -> None:
    """Bookkeeping may hold anything, but a word in a clock shows a row that is no sample."""
    assert isinstance(recording.original, Table)
    for channel, c in zip(recording.channels, recording.original.columns, strict=False):
        if c in parser.first_word and (channel.type not in NOT_SIGNALS or channel.type == "time"):
            row, cell = parser.first_word[c]
            raise _unreadable(row, c, channel.name * recording.named, cell)


def _unreadable(row: int, column: int, name: str, cell: str) -> ValueError:
    place = f"row {row + 1}, column {column + 1}" + (f" ({name})" if name else "")
    hint = "; is --decimal needed?" if spelling.is_number(cell) else ""
    return ValueError(f"the cell in {place} holds {cell!r}, which is not a finite number{hint}")
