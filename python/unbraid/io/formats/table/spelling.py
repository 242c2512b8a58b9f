"""How a table separates its cells and spells its numbers."""

from __future__ import annotations

import cmath
import math
import re
from collections.abc import Sequence

from unbraid.io.formats.table.text import ANY_BYTES, BLANKS, cells

NUMBER = re.compile(
    r"[-+−(]*((\d{1,3}([.,' \xa0\u202f]\d{3})+|\d+)([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?"
    r"(([-+][\d.,e+-]+)?[ij])?[-)]?",
    re.IGNORECASE,
)
"""In any country's spelling. `number` is strict."""
MISSING = frozenset(
    spelled
    for mark in (
        *("", "-", "--", "---", "–", "—", "?", ".", "NaN", "-NaN", "NA", "N/A", "Null", "None"),
        *("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!"),
    )
    for spelled in (mark, mark.lower(), mark.upper())
)
GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{other}' \xa0\u202f]\d{{3}})+([{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
"""For each decimal mark, the numbers with separated thousands."""
DELIMITERS = {"\t": 1.0, ";": 1.0, "|": 1.0, ",": 1.0, BLANKS: 0.75}
"""In the order of preference. Blanks weigh less, since they also split labels such as "step 5"."""
SNIFFED_LINES, SNIFFED_BYTES = 20, 1000


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return cell not in MISSING and not is_number(cell)


def delimiter_of(head: bytes, decimal: str | None) -> str:
    """The one that leaves the most digits in cells that are numbers."""
    lines = [line for line in head.splitlines() if line.strip(b" \t,;|")]
    lines = lines[len(lines) // 2 :]
    sample = [
        line[:SNIFFED_BYTES].decode(errors=ANY_BYTES)
        for line in lines[:: 1 + len(lines) // SNIFFED_LINES]
    ]

    def score(delimiter: str) -> float:
        rows = [cells(line, delimiter) for line in sample]
        numbers = "".join(cell for row in rows for cell in row if is_number(cell))
        splits = any(len(row) > 1 for row in rows)
        return DELIMITERS[delimiter] * sum(map(str.isdigit, numbers)) + splits / 2

    # "1,5" is two columns, unless zeros such as that of "1,05" show it to be one number.
    pairs = [re.fullmatch(r"\s*-?\d+(,\d+)?\s*", line) for line in sample]
    if all(pairs) and (decimal == "," or re.search(rb",0\d|^-0,", b"\n".join(lines), re.MULTILINE)):
        return "\t"
    return max(DELIMITERS, key=score)


def decimal_mark(columns: Sequence[Sequence[str]], delimiter: str) -> str | None:
    """None if no number shows it. Refuses where every mark could as well separate thousands."""
    numbers = [cell.strip("-+−()") for column in columns for cell in column]
    for mark, other in (".,", ",."):
        for cell in numbers:
            if cell.rfind(mark) > cell.rfind(other) and not GROUPED[other].fullmatch(cell):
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
    return None


def number(cell: str, decimal: str | None, kind: type[complex] | type[float]) -> complex:
    """NaN for a missing cell, and infinity for one that is no finite number."""
    text = cell.strip().replace("−", "-")
    if text in MISSING:
        return math.nan
    if kind is float and (text[-1] == "-" or text[0] + text[-1] == "()"):
        text = "-" + text.strip("()").removesuffix("-")  # As accountants write it.
    if decimal and GROUPED[decimal].fullmatch(text):
        text = re.sub(rf"[^-\d{decimal}]", "", text)
    if "_" in text or (decimal == "," and "." in text):
        return math.inf
    try:
        value = kind(text.replace(decimal or ".", ".").replace("i", "j"))
    except ValueError:
        return math.inf
    return math.inf if cmath.isinf(value) else value


def decimals(column: Sequence[str], decimal: str | None) -> int:
    """The places after the mark that the longer of the numbers have."""

    def places(cell: str) -> int:
        mantissa, _, exponent = cell.lower().rstrip("-)").partition("e")
        shift = int(exponent) if exponent.lstrip("+-").isdigit() else 0
        return max(0, len(mantissa.partition(decimal or ".")[2]) - shift)

    found = sorted(map(places, column))
    return found[3 * len(found) // 4] if found else 0
