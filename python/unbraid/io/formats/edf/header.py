"""The header of EDF and BDF, and what it says of the data records."""

from __future__ import annotations

import math
import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import edfio
import numpy as np

from unbraid.io.formats.stored import INT24

FIELD_BYTES = 256
"""The header has this many bytes for the file, and as many for each signal."""
HEADER_SIZE = slice(184, 192)
RECORD_COUNT = slice(236, 244)
RECORD_SECONDS = slice(244, 252)
LABEL_LENGTH = 16
NUMBER_LENGTH = 8
NUMBER_FIELDS = {
    "physical_min": 104,
    "physical_max": 112,
    "digital_min": 120,
    "digital_max": 128,
    "samples": 216,
}
"""Of each signal's bytes, how many come before the field."""
MARKS_LABEL = b"DF Annotations"
MARKS_LABEL_SHOWN = b"DF annotations"
"""edfio hides the signals that hold annotations, unless their label is spelled otherwise."""


@dataclass(frozen=True)
class Calibration:
    """A signal's levels from `digital[0]` to `digital[1]` stand for the `physical` range."""

    physical: tuple[float, float]
    digital: tuple[int, int]

    @cached_property
    def gain(self) -> float:
        """A range that is a single value counts as 1, as in MNE."""
        return ((self.physical[1] - self.physical[0]) or 1) / (
            (self.digital[1] - self.digital[0]) or 1
        )

    @cached_property
    def offset(self) -> float:
        return self.physical[0] - self.digital[0] * self.gain


class Header:
    def __init__(self, content: bytes) -> None:
        self.content = content
        self.number = number_type(is_bdf(content))
        tidy = bytearray(content.replace(b"\0", b" ").replace(MARKS_LABEL, MARKS_LABEL_SHOWN))
        count = _signal_count(content)
        for part in (RECORD_COUNT, RECORD_SECONDS, *_number_fields(count)):
            tidy[part] = _plain_number(content[part])
        self.stated_records = int(tidy[RECORD_COUNT])
        self.record_seconds = float(tidy[RECORD_SECONDS])
        if self.record_seconds == 0:
            tidy[RECORD_SECONDS] = b"1".ljust(NUMBER_LENGTH)
        parse = edfio.read_bdf if is_bdf(content) else edfio.read_edf
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # That the records are missing.
            self.parsed: Any = parse(bytes(tidy), header_encoding="latin-1")
        self.signals = self.parsed.signals

    @cached_property
    def parts(self) -> list[slice]:
        """Each signal's samples in a data record."""
        ends = accumulate((signal.samples_per_data_record for signal in self.signals), initial=0)
        return [slice(start, stop) for start, stop in pairwise(ends)]

    @property
    def record_bytes(self) -> int:
        return self.parts[-1].stop * self.number.itemsize

    def holds_marks(self, place: int) -> bool:
        return bool(self.signals[place].label[1:] == MARKS_LABEL_SHOWN.decode())

    def calibration(self, place: int) -> Calibration:
        signal = self.signals[place]
        return Calibration(signal.physical_range, signal.digital_range)


def is_bdf(content: bytes) -> bool:
    return content.startswith(b"\xffBIOSEMI")


def number_type(bdf: bool) -> np.dtype[Any]:
    return INT24["<"] if bdf else np.dtype("<i2")


def set_number(content: bytearray, name: str, place: int, value: float) -> None:
    """`value` must fit in 8 characters."""
    text = np.format_float_positional(value, trim="-").encode()
    content[_field(name, place, _signal_count(content))] = text.ljust(NUMBER_LENGTH)


def set_calibration(content: bytearray, place: int, calibration: Calibration) -> None:
    for kind, ends in (("physical", calibration.physical), ("digital", calibration.digital)):
        set_number(content, f"{kind}_min", place, ends[0])
        set_number(content, f"{kind}_max", place, ends[1])


def outward(low: float, high: float) -> tuple[float, float]:
    """A range around the given one whose ends take at most 8 characters."""
    digits = max(len(str(int(abs(end)) + 1)) + (end < 0) for end in (low, high))
    if digits > NUMBER_LENGTH:
        raise ValueError(f"EDF and BDF cannot hold values as large as {max(high, -low):g}")
    factor = 10 ** min(4, max(0, 6 - digits))
    least, most = math.floor(low * factor), math.ceil(high * factor)
    return least / factor, max(most, least + 1) / factor


def _plain_number(field: bytes) -> bytes:
    """Recorders pad with NUL, write decimal commas, and give whole numbers decimals."""
    text = field.strip(b" \0").partition(b"\0")[0].replace(b",", b".")
    return re.sub(rb"(?<=\d)\.0*$", b"", text).ljust(NUMBER_LENGTH)


def _number_fields(count: int) -> list[slice]:
    return [_field(name, place, count) for name in NUMBER_FIELDS for place in range(count)]


def _signal_count(content: bytes | bytearray) -> int:
    return len(content) // FIELD_BYTES - 1


def _field(name: str, place: int, count: int) -> slice:
    start = FIELD_BYTES + NUMBER_FIELDS[name] * count + NUMBER_LENGTH * place
    return slice(start, start + NUMBER_LENGTH)
