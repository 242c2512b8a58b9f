"""A table's text, a few megabytes of whole rows at a time."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from charset_normalizer import from_bytes

from unbraid import _core
from unbraid.io.rows import BLOCK_BYTES, Array

BLANKS = " "
"""As a delimiter: any run of blanks and tabs."""
ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "latin_1"]
"""A table has too few letters to choose among all encodings. The last one takes any bytes."""
ENCODING_BYTES = 1 << 16
HEAD_LETTERS = 1 << 18
NOT_ASCII = bytes(range(128, 256))
CONTROL = re.compile("[\0-\x08\x0e-\x19]")
ANY_BYTES = "surrogateescape"
"""Bytes that the encoding lacks are carried along, and so come back."""
LEAST_ROWS = 4
"""In a piece, so that the first one reaches past the header of a very wide table."""


@dataclass(frozen=True)
class Piece:
    """Whole rows, in UTF-8. A row has several lines where a quoted cell does."""

    content: bytes
    first: int
    """The number of rows before it."""
    ends: Array
    counts: Array
    """Each row's number of cells."""

    def __len__(self) -> int:
        return len(self.ends)

    def start(self, row: int) -> int:
        return int(self.ends[row - 1]) if row else 0

    def line(self, row: int) -> str:
        line = self.content[self.start(row) : self.ends[row]].decode(errors=ANY_BYTES)
        return line.rstrip("\r\n")

    def after(self, n_rows: int) -> Piece:
        """Without those of the table's first `n_rows` rows that it holds."""
        rows = min(max(0, n_rows - self.first), len(self))
        start = self.start(rows)
        return Piece(
            self.content[start:], self.first + rows, self.ends[rows:] - start, self.counts[rows:]
        )


@dataclass(frozen=True)
class Text:
    source: Path | bytes
    encoding: str = "utf_8"
    mark: str = ""
    """The byte-order mark, if it starts with one."""

    @classmethod
    def of(cls, path: Path) -> Text:
        with path.open("rb") as file:
            head = file.read(ENCODING_BYTES)
        head = head.rstrip(NOT_ASCII) if len(head) == ENCODING_BYTES else head  # A cut letter.
        match = from_bytes(head, cp_isolation=ENCODINGS, threshold=math.inf).best()
        if match is None or len(CONTROL.findall(str(match))) > len(head) / 50:
            raise ValueError("it is binary, not a text table")
        order = "" if match.encoding not in ENCODINGS[1:3] else "_le" if head[0] == 0xFF else "_be"
        return cls(path, match.encoding + order, "\ufeff" * match.bom)

    @property
    def size(self) -> int:
        return len(self.source) if isinstance(self.source, bytes) else self.source.stat().st_size

    def head(self) -> bytes:
        with self._open() as file:
            parts = [file.read(HEAD_LETTERS), *islice(file, LEAST_ROWS)]
        return "".join(parts).encode(errors=ANY_BYTES)

    def pieces(self, delimiter: str) -> Iterator[Piece]:
        rest, first, is_all = b"", 0, False
        with self._open() as file:
            while not is_all:
                more = file.read(length := max(BLOCK_BYTES, len(rest)))
                content, is_all = rest + more.encode(errors=ANY_BYTES), len(more) < length
                ends, counts = _core.table_rows(content, delimiter, is_all)
                whole = int(ends[-1]) if len(ends) else 0
                rest = content[whole:]
                if rest and (is_all or (len(rest) > BLOCK_BYTES and len(rest.splitlines()) > 1)):
                    raise ValueError(f"the quote in row {first + len(ends) + 1} is never closed")
                if len(ends) < LEAST_ROWS and not is_all:
                    rest = content
                    continue
                yield Piece(content[:whole], first, ends, counts)
                first += len(ends)

    def encoded(self, content: bytes) -> bytes:
        """A piece's content as the file has it."""
        if self.encoding in ("utf_8", "ascii"):
            return content
        return content.decode(errors=ANY_BYTES).encode(self.encoding, ANY_BYTES)

    def _open(self) -> io.TextIOWrapper:
        source = self.source
        stream = io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")
        stream.seek(len(self.mark.encode(self.encoding)))
        return io.TextIOWrapper(stream, self.encoding, ANY_BYTES, newline="")


def cells(line: str, delimiter: str) -> list[str]:
    """Without quotes and padding."""
    if delimiter == BLANKS:
        line = line.replace("\t", " ").strip(" ")
    if '"' in line:
        row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    else:
        row = [cell for cell in line.split(delimiter) if cell or delimiter != BLANKS]
    return [cell.strip() for cell in row]
