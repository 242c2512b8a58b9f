"""The numbers of a table's rows, parsed by pandas."""

from __future__ import annotations

import io
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from unbraid.io.formats.table.form import COMMENT, Form
from unbraid.io.formats.table.spelling import MISSING, is_number, is_word, number
from unbraid.io.formats.table.text import BLANKS, Piece, cells
from unbraid.io.rows import Array


@dataclass
class Parser:
    """Gives blocks of samples, with NaN for a cell that is no number, and notes what it met."""

    form: Form
    columns: list[int]
    width: int
    decimal: str | None
    kind: type[complex] | type[float]
    n_samples: int = 0
    skipped: array[int] = field(default_factory=lambda: array("q"))
    """The rows below the heading that hold no sample."""
    n_remarks: int = 0
    """How many of those are neither empty, nor comments, nor the heading again."""
    restarts: list[int] = field(default_factory=list)
    """The samples before which the heading is repeated."""
    first_word: dict[int, tuple[int, str]] = field(default_factory=dict)
    """By column: the row and content of the first cell that is neither a number nor missing."""

    def __post_init__(self) -> None:
        self.n_numbers = np.zeros(len(self.columns), int)
        self.n_words = np.zeros(len(self.columns), int)
        self.sums = np.zeros(len(self.columns), self.kind)
        starts = (cells(line, self.form.delimiter)[:1] for line in self.form.above)
        self._heading_starts = {row[0] for row in starts if row and not COMMENT.fullmatch(row[0])}

    def blocks(self, pieces: Iterable[Piece]) -> Iterator[Array]:
        for piece in pieces:
            if len(body := piece.after(len(self.form.above))):
                values = self.values(body.content, max(self.width, body.counts.max()))
                if len(values) != len(body):
                    raise ValueError(f"its rows cannot be told apart after row {body.first + 1}")
                block = self._samples(body, values)
                self.n_samples += len(block)
                yield block

    def values(self, content: bytes, most_cells: int) -> Array:
        """Of every row. Infinity stands for a word."""
        delimiter = self.form.delimiter
        # A header of our own, so that the first row's length does not set the table's.
        header = delimiter.join(map(str, range(most_cells)))
        frame = pd.read_csv(
            io.BytesIO(f"{header}\n".encode() + content),
            sep=r"\s+" if delimiter == BLANKS else delimiter,
            decimal=self.decimal or ".",
            usecols=self.columns,
            index_col=False,
            na_values=list(MISSING),
            keep_default_na=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            encoding_errors="replace",
            low_memory=False,
        )
        values = np.empty(frame.shape, self.kind, order="F")
        for k, (_, column) in enumerate(frame.items()):
            if column.dtype.kind in "iuf":
                values[:, k] = column
            else:
                codes, spellings = column.factorize(use_na_sentinel=False)
                distinct = [
                    number(str(cell), self.decimal, self.kind) for cell in spellings.tolist()
                ]
                values[:, k] = np.array(distinct, self.kind)[codes]
        return values

    def _samples(self, piece: Piece, values: Array) -> Array:
        is_finite = np.isfinite(values)
        if not is_finite.all() or piece.counts.max() > self.width:
            is_sample = self._sifted(piece, values)
            rows, values = np.flatnonzero(is_sample), values[is_sample]
            words = np.isinf(values)
            self.n_words += words.sum(axis=0)
            for k in np.flatnonzero(words.any(axis=0)):
                row, column = int(rows[words[:, k].argmax()]), self.columns[k]
                cell = cells(piece.line(row), self.form.delimiter)[column]
                self.first_word.setdefault(column, (piece.first + row, cell))
            values[words] = np.nan
            is_finite = np.isfinite(values)
        self.n_numbers += is_finite.sum(axis=0)
        self.sums += values.sum(axis=0, where=is_finite)
        return values

    def _sifted(self, piece: Piece, values: Array) -> Array:
        """Which rows are samples. A short one is a gap, since any cell may be the lost one."""
        filled = values[:, np.isin(self.columns, self.form.filled)]
        is_short = piece.counts <= self.form.filled[-1]
        has_words = np.asarray(np.isinf(filled).any(axis=1))
        has_numbers = np.asarray(np.isfinite(filled).any(axis=1))
        is_odd = is_short | has_words | ~has_numbers | (piece.counts > self.width)
        is_sample, n_skipped = np.ones(len(piece), bool), len(self.skipped)
        for k in np.flatnonzero(is_odd).tolist():
            line = piece.line(k)
            row = cells(line, self.form.delimiter)
            if not any(row[c] for c in self.form.filled if c < len(row)):
                is_sample[k] = False
            elif has_words[k] and row[0] and row[0] in self._heading_starts:
                is_sample[k] = False
                self.restarts.append(self.n_samples + k - len(self.skipped) + n_skipped)
            elif self._is_comment(line, row, is_short[k], filled[k]):
                is_sample[k] = False
            elif has_words[k] and (is_short[k] or not has_numbers[k]):
                is_sample[k] = False
                self.n_remarks += 1
            elif any(map(is_number, row[self.width : self.width + 1])):
                raise ValueError(
                    f"row {piece.first + k + 1} has {len(row)} cells, and the others {self.width}"
                )
            if not is_sample[k]:
                self.skipped.append(piece.first + k)
        values[is_short] = np.nan
        return is_sample

    def _is_comment(self, line: str, row: list[str], is_short: bool, values: Array) -> bool:
        """A label may start with # too, but then the rest of the row is a sample's."""
        if not COMMENT.match(line) or row[0] in MISSING:
            return False
        is_first_filled = self.form.filled[0] == 0
        is_struck_out = is_first_filled and not is_word(COMMENT.sub("", row[0], count=1))
        has_other_words = bool(np.isinf(values[is_first_filled:]).any())
        return is_short or len(row) > self.width or is_struck_out or has_other_words
