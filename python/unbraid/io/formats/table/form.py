"""Where a table's numbers are, as its first rows show."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from unbraid.io.formats.table import spelling
from unbraid.io.formats.table.spelling import MISSING, is_number, is_word
from unbraid.io.formats.table.text import Piece, cells

COMMENT = re.compile(r"\s*(#+|%+|//)\s*")
SAMPLE_ROWS, SAMPLE_CELLS = 200, 4000
CONFIRMING_ROWS = 3


@dataclass(frozen=True)
class Form:
    delimiter: str
    above: list[str]
    """The rows above the first one of numbers."""
    sample: list[list[str]]
    """By column, the cells of some rows of numbers."""
    filled: list[int]
    """The columns in which most cells are numbers."""

    @property
    def width(self) -> int:
        return len(self.sample)

    def numbers_in(self, column: int) -> list[str]:
        return list(filter(is_number, self.sample[column])) if column < self.width else []


def find(piece: Piece, delimiter: str) -> Form:
    rows = _sample_rows(piece, delimiter)
    sample = [list(column) for column in zip(*rows, strict=True)]
    filled = [c for c, column in enumerate(sample) if _are_numbers(column, len(rows))]
    if not filled:
        raise ValueError("it has no column of numbers")

    def verdict(k: int) -> bool | None:
        return _is_numbers(piece.line(k), delimiter, filled)

    def is_confirmed(k: int) -> bool:
        following = (v for v in map(verdict, range(k + 1, len(piece))) if v is not None)
        return _is_whole(piece.line(k), delimiter, filled, sample) or all(
            islice(following, CONFIRMING_ROWS)
        )

    first = next((k for k in range(len(piece)) if verdict(k) and is_confirmed(k)), None)
    if first is None:
        raise ValueError("it has no row of numbers")
    is_named = any(len(cells(piece.line(k), delimiter)) >= len(sample) for k in range(first)[-1:])
    if _numbers_the_columns(cells(piece.line(first), delimiter), sample, filled, is_named):
        first += 1
    return Form(delimiter, [piece.line(k) for k in range(first)], sample, filled)


def _sample_rows(piece: Piece, delimiter: str) -> list[list[str]]:
    """Rows of the usual width. Those of the later half, which is past any preamble, set it."""

    def spread(start: int) -> list[list[str]]:
        count = max(8, min(SAMPLE_ROWS, SAMPLE_CELLS // max(1, int(piece.counts.max()))))
        step = (len(piece) - start) // count | 1  # Odd, since every other row may be empty.
        rows = [cells(piece.line(k), delimiter) for k in range(start, len(piece), step)]
        return [row for row in rows if any(map(is_number, row))]

    rows = len(piece) and (spread(len(piece) // 2) or spread(0))
    if not rows:
        raise ValueError("it has no column of numbers")
    width = Counter(map(len, rows)).most_common(1)[0][0]
    return [row for row in rows if len(row) == width]


def _are_numbers(column: Sequence[str], n_rows: int) -> bool:
    return 2 * sum(map(is_number, column)) > n_rows


def _is_numbers(line: str, delimiter: str, filled: list[int]) -> bool | None:
    """Whether a row is one of samples. None for one that could stand anywhere."""
    row = cells(line, delimiter)
    present = [row[c] for c in filled if c < len(row)]
    words = sum(map(is_word, present))
    if not any(present) or (words and COMMENT.match(line)):
        return None
    is_unitless = set(present) == {"-"}
    if len(present) < len(filled) or is_unitless or words > sum(map(is_number, present)):
        return False
    if filled[0] > 0 or is_number(row[0]) or (row[0] and row[0] in MISSING):
        return True
    # "TopValue= 10 10" and ", 6000, 6000" are settings; "ca. 5, 1.2, 0.7" is a damaged sample.
    is_setting = row[0].endswith(("=", ":")) or (len(present) > 2 and len(set(present[1:])) == 1)
    return not is_setting and (words < 2 or len(present) > 2 * words) and len(present) > 1 + words


def _is_whole(line: str, delimiter: str, filled: list[int], sample: list[list[str]]) -> bool:
    row = cells(line, delimiter)
    return len(row) == len(sample) and all(is_number(row[c]) for c in filled)


def _numbers_the_columns(
    row: list[str], sample: list[list[str]], filled: list[int], is_named: bool
) -> bool:
    """Whether a first row of numbers is a header: pandas' "0, 1, 2", or wavelengths, or serials."""
    numbered = [c for c in filled if is_number(row[c])]
    if len(numbered) < 2 or not all(row[c].isdigit() for c in numbered):
        return False
    counts = [int(row[c]) for c in numbered]
    is_whole = [[cell.lstrip("+-").isdigit() for cell in sample[c]] for c in numbered]
    if counts[0] < 2 and counts == list(range(counts[0], counts[0] + len(counts))):
        return not is_named and (len(counts) > 2 or not all(map(all, is_whole)))
    # Other rising numbers are names only if no sample looks like them.
    stands_out = not any(map(all, zip(*is_whole, strict=True)))
    return not is_named and stands_out and counts[0] > 0 and all(a < b for a, b in pairwise(counts))


def decimal_of(form: Form) -> str | None:
    return spelling.decimal_mark([form.numbers_in(c) for c in form.filled], form.delimiter)
