"""What the rows above a table's numbers say: names, units, the rate and the number of signals."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from unbraid.io import units
from unbraid.io.formats.table.form import COMMENT, Form
from unbraid.io.formats.table.spelling import is_number
from unbraid.io.formats.table.text import BLANKS, cells
from unbraid.io.roles import Statements
from unbraid.io.roles.names import SECONDS_IN, UNIT_KINDS, kinds, words

_IS = r"""[\s"':=,;|]*"""
_VALUE = r"(?P<value>\d+([.,]\d+)?(e[-+]?\d+)?)"
_UNIT_BEFORE = r"([\s_]*[(\[]?(in )?(?P<before>k?hz|[mµμu]?s|[a-z]*seconds)[)\]]?)?"
RATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?<![a-z])(sampl(e|ing)[\s_-]?(rate|freq(uency)?)|sampling|sampled at|s?rate|fs|sfreq"
        rf"|abtastrate){_UNIT_BEFORE}{_IS}(eeg_)?{_VALUE}\s*(?P<unit>k?hz|ks)?(?![\d.]|\s*[mµu]s)",
        rf"{_VALUE}\s*(?P<unit>k?)(samples|sa?)\s*(/|per )s(ec|\b)",
        rf"(interval|sampl(e|ing)[\s_]?(period|time|rate)|delta_x|\bdt){_UNIT_BEFORE}{_IS}{_VALUE}"
        r"\s*(?P<unit>[a-zµμ]*)(?P<is_step>)",
        rf"{_VALUE}\s*(?P<unit>[a-zµμ]+)\s*(/|per )sample(?P<is_step>)",
        rf"(^|[,;]\s*|\bat )(freq(uency)?{_IS})?{_VALUE}\s*(?P<unit>k?hz)\W*$",
    )
]
"""The plainest statement first."""
NOT_THE_RATE = re.compile(r"(heart|pulse|baud|bit|frame|refresh)\W?$|notch|filter|pass|mains|line")
COUNT = re.compile(
    rf"(?:channels|chan|channel[\s_]?count)\s*[:=,;\t]{_IS}"
    r"(\d+)[\s,;]*$|(\d+) channels",
    re.IGNORECASE | re.MULTILINE,
)
NAME_KEY = r"(labels?|columns?|names?|(channel|signal)[\s_]?(s|names?|labels?|titles?))"
NAME_LIST = re.compile(
    rf"""(?<![a-z]){NAME_KEY}["']?\s*[:=]\s*\[?(?P<list>[^\]\n:=]*?)(\]|$|[,;]\s*[\w ]+[:=])""",
    re.IGNORECASE | re.MULTILINE,
)
STATED_UNIT = re.compile(r"""(?<![a-z])units?["']?\s*[:=,;\t]\s*["']?(\w+)""", re.IGNORECASE)
UNIT_IN_NAME = re.compile(r".*?(?:[(\[]([^()\[\]]+)[)\]]|[ _/]([mµμun]V))")
OTHER_UNIT = re.compile(
    r"[(\[].*[)\]]|[mμunk]?(A|Hz|Pa|N|S|m)|%|-|a\.?u\.?|mmHg|cmH2O|bpm|°?C|deg\w*|counts?|adu|NU"
    r"|(hh:)?mm:ss.*|.*(interval|sec)|samples?"
)
STATEMENT = re.compile(r"[:=]\s*\S|^[-+]?\d[\d.,]*\s+\S+$")
"""A cell such as "subject: 4" or "10.0 V"."""
FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")
"""The apostrophe that keeps a written name from being a formula."""


@dataclass(frozen=True)
class Heading:
    names: list[str] | None
    units: list[str]
    """Both have an entry for each of the table's columns, and may be wider than its rows."""
    sample_rate: float | None
    stated: Statements


def read(form: Form) -> Heading:
    rows = _spanning_rows(form)
    unit_row = next((row for row in reversed(rows) if _are_units(row, form.filled)), None)
    if unit_row is None and len(rows) > 1 and _gives_time_its_unit(*rows[-2:]):
        unit_row = rows[-1]
    if unit_row is not None and len(rows) == 1 and _are_distinct(unit_row, form.filled):
        unit_row = None  # "s, V, A" alone are names.
    header = _header([row for row in rows if row is not unit_row], form.filled)
    preamble = "\n".join(form.above)
    names = header if header and header[-1] else _listed_names(preamble, form) or header
    width = max(form.width, len(names or ()))
    if names:
        names = _padded([_without_key(name) for name in names], width)
    common = next(iter(STATED_UNIT.findall(preamble)), "")
    common = common if _is_measure(common) else ""
    stated_units = [_without_key(unit).strip("()[]") for unit in unit_row or ()]
    found = [
        unit.strip("-") or _unit_in(name)
        for name, unit in zip(names or [""] * width, _padded(stated_units, width), strict=False)
    ]
    count = next((int(a or b) for a, b in COUNT.findall(preamble)), None)
    other_lines = (line for line in form.above if split(line, form) != header)
    is_eeg = any("eeg" in words(line) for line in other_lines)
    return Heading(names, found, _rate(form.above), Statements(count, common, is_eeg))


def split(line: str, form: Form) -> list[str]:
    """The cells of a row that may be a header."""
    comment = COMMENT.match(line)
    is_mark = comment and not line.lstrip("#% ").startswith(form.delimiter)
    line = line[comment.end() :] if comment and is_mark else line
    row = cells(line, form.delimiter)
    if form.delimiter == BLANKS and len(row) > form.width:
        row = re.split(r"\s{2,}|\t", line.strip())  # Aligned names may hold single blanks.
    return [_unquoted(cell) for cell in row]


def _unquoted(cell: str) -> str:
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == "'"
    cell = cell[1:-1].strip() if is_quoted else FORMULA_GUARD.sub("", cell)
    return unicodedata.normalize("NFC", cell.encode(errors="replace").decode())


def _spanning_rows(form: Form) -> list[list[str]]:
    """The rows with a cell for most columns of numbers. Comments come first, and so count less."""
    rows = []
    for line in sorted(form.above, key=lambda line: not COMMENT.match(line)):
        row = split(line, form)
        is_short = len(row) == form.width - 1 == form.filled[-1] and not COMMENT.match(line)
        if is_short and ('"' in line or form.delimiter == BLANKS):
            row = ["", *row]  # R and pandas give their row names no heading.
        while len(row) > form.width and not row[-1]:
            row.pop()
        is_prose = len(row) > form.width and (COMMENT.match(line) or form.delimiter == BLANKS)
        is_prose = is_prose or (form.delimiter == BLANKS and _is_sentence(row))
        plain = [c for c in form.filled if c < len(row) and row[c] and not STATEMENT.search(row[c])]
        is_last_and_full = len(row) >= form.width and all(row) and line == form.above[-1]
        spans = len(row) >= form.filled[-1] and 2 * len(plain) > len(form.filled)
        if (spans or is_last_and_full) and not is_prose:
            rows.append(_padded(row, form.width))
    return rows


def _is_sentence(words: Sequence[str]) -> bool:
    """Such as "Session 3 of 5" or "Notch filter: on", which may have a word for each column."""
    has_key = any(word.endswith((":", "=")) for word in words[1:])
    return has_key or any(is_number(a) and not is_number(b) for a, b in pairwise(words))


def _header(rows: list[list[str]], filled: Sequence[int]) -> list[str] | None:
    """The row that says it holds names, or else the last one that tells the columns apart."""

    def rank(row: list[str]) -> tuple[bool, ...]:
        is_keyed = re.fullmatch(rf"{NAME_KEY}\s*[:=]", row[0], re.IGNORECASE) is not None
        is_setting = row[0].endswith(("=", ":"))
        return is_keyed, not is_setting, _are_distinct(row, filled), not is_number(row[filled[-1]])

    best = max(reversed(rows), key=rank, default=None)
    return best if best and any(rank(best)[:2]) else None


def _listed_names(preamble: str, form: Form) -> list[str] | None:
    """From a statement such as "labels: A B C". It may leave out a first column of time."""
    used = max(c for c, column in enumerate(form.sample) if any(column)) + 1
    for match in NAME_LIST.finditer(preamble):
        for separator in (r"[,;\t]", r"\s+"):
            names = [name.strip(" \"'") for name in re.split(separator, match["list"].strip(" ,;"))]
            if max(2, used - 1) <= len(names) <= form.width:
                return [""] * (used - len(names)) + names
    return None


def _rate(lines: Sequence[str]) -> float | None:
    for pattern in RATES:
        for line in lines:
            for match in pattern.finditer(line):
                found = match.groupdict()
                if NOT_THE_RATE.search(re.split("[,;]", line[: match.start()].lower())[-1]):
                    continue
                value = float(found["value"].replace(",", "."))
                unit = (found["unit"] or found.get("before") or "").casefold()
                if "is_step" not in found and unit not in SECONDS_IN and value > 0:
                    return value * (1000 if unit.startswith("k") else 1)
                seconds = SECONDS_IN.get(unit, 1.0 if not unit and value < 1 else 0.0)
                if "is_step" in found and value * seconds > 0:
                    return float(f"{1 / (value * seconds):.6g}")
    return None


def _is_measure(unit: str) -> bool:
    return units.in_si(unit)[0] in ("V", "T", "T/m")


def _is_unit(cell: str) -> bool:
    cell = unicodedata.normalize("NFKC", cell)
    is_listed = cell.casefold() in SECONDS_IN or cell.casefold() in UNIT_KINDS
    return is_listed or _is_measure(cell) or OTHER_UNIT.fullmatch(cell) is not None


def _are_units(row: list[str], filled: Sequence[int]) -> bool:
    present = [row[c] for c in filled if row[c]]
    return row[0].lower().startswith("unit") or 2 * sum(map(_is_unit, present)) > len(present)


def _gives_time_its_unit(names: list[str], row: list[str]) -> bool:
    """Then the row's other cells are units too, however rare."""
    pairs = zip(names, row, strict=False)
    return any("time" in kinds(name) and cell.casefold() in SECONDS_IN for name, cell in pairs)


def _are_distinct(row: list[str], filled: Sequence[int]) -> bool:
    return len({row[c] for c in filled}) > max(1, len(filled) / 2)


def _unit_in(name: str) -> str:
    match = UNIT_IN_NAME.fullmatch(name)
    unit = (match[1] or match[2]).strip() if match else ""
    return unit if _is_unit(unit) and unit != "-" else ""


def _without_key(cell: str) -> str:
    """A row such as "ChannelTitle= A B" has its key where the time column's name would be."""
    return "" if cell.endswith(("=", ":")) else cell


def _padded(row: list[str], width: int) -> list[str]:
    return row + [""] * (width - len(row))
