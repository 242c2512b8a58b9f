"""A table again, with new numbers in some cells and every other byte as it was."""

from __future__ import annotations

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unbraid import _core
from unbraid.io.formats import WRITTEN, ending_of
from unbraid.io.formats.table import heading, spelling
from unbraid.io.formats.table.form import Form
from unbraid.io.formats.table.text import ANY_BYTES, BLANKS, Piece, Text, cells
from unbraid.io.formats.table.writer import as_text
from unbraid.io.recording import Original, Recording
from unbraid.io.rows import Array

STEPS_IN_SPREAD = 1000
"""A column gets more decimals where its own would round a cleaned signal more coarsely."""
MOST_DECIMALS = 100


@dataclass(frozen=True)
class Table(Original):
    text: Text
    form: Form
    decimal: str
    columns: Sequence[int] = ()
    """Those that the recording holds."""
    skipped: Sequence[int] = ()
    """The rows below the heading that it does not hold."""
    has_a_row_a_channel: bool = False

    def files_at(self, target: Path) -> list[Path]:
        kind = WRITTEN.get(ending_of(target))
        return [target] if kind and kind.module == "table" else super().files_at(target)

    def write_copy(self, target: Path, recording: Recording) -> list[str]:
        delimiter = self._delimiter_for(ending_of(target))
        if delimiter == self.form.delimiter and isinstance(self.text.source, Path):
            with target.open("wb") as file:
                file.write(self.text.mark.encode(self.text.encoding))
                file.writelines(map(self.text.encoded, self._spliced(recording)))
        else:
            self._write_with(delimiter, target, recording)
        return []

    def edits(self, recording: Recording) -> Iterator[tuple[Piece, Array, Array, Array]]:
        """Each piece, with its rows of numbers, their new values, and each value's decimals."""
        assert recording.as_read is not None
        before, after = recording.as_read.data, recording.data
        decimals = self._own_decimals(len(recording.channels))
        is_fixed = np.zeros(len(decimals), bool)
        if recording.changed is not None:
            is_fixed = ~np.isin(np.arange(len(decimals)), recording.changed)
        skipped, done = np.array(self.skipped, int), 0
        if self.has_a_row_a_channel:
            before, after = before[:].T, after[:].T
        for piece in self.text.pieces(self.form.delimiter):
            rows = np.arange(max(piece.first, len(self.form.above)), piece.first + len(piece))
            low, high = np.searchsorted(skipped, [piece.first, piece.first + len(piece)])
            rows = np.setdiff1d(rows, skipped[low:high], assume_unique=True) - piece.first
            part = slice(done, done := done + len(rows))
            old, new = before[part], after[part]
            if len(old) < len(rows):
                break
            new = new.astype(old.dtype, copy=False)
            if self.has_a_row_a_channel:
                own = np.maximum(decimals[part], _needed_decimals(new.T))[:, None]
                is_kept = is_fixed[part, None]
            else:
                own = decimals = np.maximum(decimals, _needed_decimals(new))
                is_kept = is_fixed
            is_kept = is_kept | (new == old) | ((new != new) & (old != old))
            # What `clean` gives is no more exact than what it was given. Other values may be.
            own = np.where(recording.changed is None, _core.EXACT_CELL, own).astype(np.int8)
            yield piece, rows, new, np.where(is_kept, np.int8(_core.KEEP_CELL), own)
        if done != before.shape[0]:
            raise ValueError(f"{self.path} has changed since it was read")

    def _own_decimals(self, n_channels: int) -> Array:
        numbers = [self.form.numbers_in(c) for c in self.columns[:n_channels]]
        found = np.array([spelling.decimals(column, self.decimal) for column in numbers])
        found = np.full(n_channels, found.max()) if self.has_a_row_a_channel else found
        return np.minimum(found, MOST_DECIMALS)

    def _spliced(self, recording: Recording) -> Iterator[bytes]:
        columns = np.array(self.columns)
        for piece, rows, values, decimals in self.edits(recording):
            yield _core.splice_table(
                piece.content, self.form.delimiter, self.decimal, rows, columns, values, decimals
            )

    def _delimiter_for(self, ending: str) -> str:
        own = self.form.delimiter
        if ending == ending_of(self.path) or ending not in (".csv", ".tsv"):
            return own
        return "\t" if ending == ".tsv" else ";" if own == ";" or self.decimal == "," else ","

    def _write_with(self, delimiter: str, target: Path, recording: Recording) -> None:
        """The same cells in another dialect."""
        form, first = self.form, 0
        others = {*range(len(form.above)), *self.skipped}
        with target.open("w", encoding="utf-8", errors=ANY_BYTES, newline="") as file:
            writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
            for content in self._spliced(recording):
                piece = Piece(content, first, *_core.table_rows(content, form.delimiter, True))
                for k, line in enumerate(map(piece.line, range(len(piece))), first):
                    row = cells(line, form.delimiter)
                    if form.delimiter == BLANKS and k in others:
                        names = heading.split(line, form)
                        row = names if len(names) == form.width and k < len(form.above) else [line]
                    writer.writerow(as_text(c) if spelling.is_word(c) else c for c in row)
                first += len(piece)


def _needed_decimals(values: Array) -> Array:
    some = np.ma.masked_invalid(values[:: 1 + len(values) // 256])
    if not len(some):
        return np.zeros(values.shape[1], int)
    spread = some.std(axis=0).filled(0).real
    spread = np.where(spread > 0, spread, STEPS_IN_SPREAD)
    return np.clip(np.ceil(np.log10(STEPS_IN_SPREAD / spread)), 0, MOST_DECIMALS).astype(int)
