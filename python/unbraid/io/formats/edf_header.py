"""The header of EDF and BDF: where its fields are, and where a data record has each signal."""

from __future__ import annotations

import warnings
from itertools import accumulate, pairwise
from typing import Any

import edfio

FIELD_BYTES = 256
"""The header has this many bytes for the file, and as many for each signal."""
HEADER_SIZE = slice(184, 192)
VARIANT = slice(192, 197)
RECORD_COUNT = slice(236, 244)
LABEL_LENGTH = 16
SIGNAL_FIELDS = {
    "label": (0, LABEL_LENGTH),
    "physical_min": (104, 8),
    "physical_max": (112, 8),
    "digital_min": (120, 8),
    "digital_max": (128, 8),
    "samples": (216, 8),
}
"""Of each signal's bytes, how many come before the field, and how many it takes."""


def parse(header: bytes) -> Any:
    """The header as edfio's object, without data."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # That the records are missing.
        if is_bdf(header):
            return edfio.read_bdf(header, header_encoding="latin-1")
        return edfio.read_edf(header, lazy_load_data=False, header_encoding="latin-1")


def is_bdf(header: bytes | bytearray) -> bool:
    return header.startswith(b"\xffBIOSEMI")


def sample_bytes(header: bytes | bytearray) -> int:
    return 3 if is_bdf(header) else 2


def digital_range(width: int) -> tuple[int, int]:
    """All the levels of a sample of `width` bytes."""
    return -(2 ** (8 * width - 1)), 2 ** (8 * width - 1) - 1


def set_number(header: bytearray, name: str, signal: int, value: float) -> None:
    """`value` must fit in 8 characters, with at most 4 decimals."""
    header[_field(header, name, signal)] = (b"%.4f" % value).rstrip(b"0").rstrip(b".").ljust(8)


def record_parts(header: bytes) -> list[slice]:
    """Each signal's bytes in a data record."""
    counts = (int(header[_field(header, "samples", k)]) for k in _signals(header))
    ends = accumulate((sample_bytes(header) * count for count in counts), initial=0)
    return [slice(start, stop) for start, stop in pairwise(ends)]


def places(header: bytes, *, annotations: bool) -> list[int]:
    """The places of the annotation signals, or of the ordinary ones, among all."""
    labels = (header[_field(header, "label", k)] for k in _signals(header))
    return [
        k
        for k, label in enumerate(labels)
        if (label[1:].strip() == b"DF Annotations") == annotations
    ]


def _signals(header: bytes | bytearray) -> range:
    return range(len(header) // FIELD_BYTES - 1)


def _field(header: bytes | bytearray, name: str, signal: int) -> slice:
    before, length = SIGNAL_FIELDS[name]
    start = FIELD_BYTES + before * len(_signals(header)) + length * signal
    return slice(start, start + length)
