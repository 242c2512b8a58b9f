"""Units, however a file spells them."""

from __future__ import annotations

import re

MILLIMETRES = 1000
"""In a metre. Positions are in metres here, and in millimetres in most files."""
PREFIX_EXPONENTS = {
    "": 0,
    **dict.fromkeys(("m", "milli"), -3),
    # The last two are the micro sign of UTF-8 and of Shift JIS, read as Latin-1.
    **dict.fromkeys(("u", "μ", "micro", "âμ", "\x83ê"), -6),
    **dict.fromkeys(("n", "nano"), -9),
    **dict.fromkeys(("p", "pico"), -12),
    **dict.fromkeys(("f", "femto"), -15),
}
# A tesla needs its capital, since "ft" and "pt" are other things.
SPELLING = re.compile(
    r"(?P<prefix>.*?)[ -]?(?:(?P<volt>v|volts?)|(?:(?-i:T)|teslas?)(?:/(?P<length>c?m))?)",
    re.IGNORECASE,
)


def in_si(unit: str) -> tuple[str, float]:
    """The unit without prefix ("V", "T" or "T/m"), and the factor to it. Others stay."""
    base, exponent = _parsed(unit)
    return base, 10.0**exponent


def conversion(unit: str, to: str) -> float | None:
    """The factor from `unit` to `to`, or None if either is not stated or they are unlike."""
    (base, exponent), (other_base, other_exponent) = _parsed(unit), _parsed(to)
    return 10.0 ** (exponent - other_exponent) if base and base == other_base else None


def _parsed(unit: str) -> tuple[str, int]:
    unit = unit.strip()
    match = SPELLING.fullmatch(unit)
    if match is None or (exponent := PREFIX_EXPONENTS.get(match["prefix"].casefold())) is None:
        return unit, 0
    if match["length"]:
        return "T/m", exponent + 2 * (len(match["length"]) - 1)
    return "V" if match["volt"] else "T", exponent
