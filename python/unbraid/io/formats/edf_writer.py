"""EDF and BDF, a few data records at a time.

edfio writes only whole recordings from memory. So it makes the header and the annotations, and
the samples are put between them here.
"""

from __future__ import annotations

import math
import unicodedata
from datetime import timedelta
from pathlib import Path
from typing import Any

import edfio
import numpy as np

from unbraid.io.formats import edf_copy, edf_header
from unbraid.io.formats.edf_records import encode, outward, whole_records
from unbraid.io.recording import PADDING, Channel, Recording, listing
from unbraid.io.rows import Array, value_range
from unbraid.io.writing import format_of, is_edf_copy

FILE_UNITS = {"V": ("uV", 1e-6), "T": ("fT", 1e-15), "T/m": ("fT/cm", 1e-13)}
YEARS = range(1985, 2085)
MAX_RECORD_SAMPLES = 1 << 15
SHORTEST_RECORD_SECONDS = 1e-4
COARSEST_RANGE = 16
"""A stated range this many times the signal's own wastes four bits."""


def write(path: Path, recording: Recording) -> list[str]:
    low, high = value_range(recording.data)
    if odd := [
        c.name for c, r in zip(recording.channels, high - low, strict=True) if not np.isfinite(r)
    ]:
        raise ValueError(f"EDF and BDF cannot hold the NaN or infinity in {listing(odd)}")
    if is_edf_copy(format_of(path), recording):
        edf_copy.write(path, recording, low, high)
        return []
    return _write_new(path, recording, low, high)


def _write_new(path: Path, recording: Recording, low: Array, high: Array) -> list[str]:
    rate, notes = recording.sample_rate, []
    assert rate is not None
    is_bdf = format_of(path) == "bdf"
    file_type: Any
    file_type, signal_type = (
        (edfio.Bdf, edfio.BdfSignal) if is_bdf else (edfio.Edf, edfio.EdfSignal)
    )
    width = 3 if is_bdf else 2
    per_record, duration = _record_size(recording.n_samples, rate)
    n_records = math.ceil(recording.n_samples / per_record)
    if not math.isclose(per_record / duration, rate, rel_tol=1e-9):
        notes.append(f"The nearest sample rate that fits is {per_record / duration:.9g} Hz.")
    annotations = [
        edfio.EdfAnnotation(e.start / rate, e.length / rate or None, e.text)
        for e in recording.events
    ]
    if padding := n_records * per_record - recording.n_samples:
        notes.append(f"{padding} samples, marked {PADDING}, were added to fill the last record.")
        annotations.append(edfio.EdfAnnotation(recording.n_samples / rate, padding / rate, PADDING))

    signals, scales = [], []
    for channel, least, most in zip(recording.channels, low, high, strict=True):
        unit, scale = FILE_UNITS.get(channel.unit, (channel.unit, 1.0))
        if channel.type == "stim":
            unit, scale = "", 1.0
        ends = _physical_range(channel, least / scale, most / scale, width)
        signal = signal_type(
            np.full(per_record, ends[0]),
            per_record / duration,
            digital_range=edf_header.digital_range(width),
            label=_ascii(channel.name)[: edf_header.LABEL_LENGTH],
            physical_dimension=_ascii(unit)[:8],
            physical_range=ends,
        )
        signals.append(signal)
        scales.append(scale)
    if renamed := [
        c.name for c, s in zip(recording.channels, signals, strict=True) if c.name != s.label
    ]:
        notes.append(f"Labels hold 16 ASCII characters, so these changed: {listing(renamed)}.")

    start = _start(recording)
    edf = file_type(signals, data_record_duration=duration, annotations=[], **start)
    header = bytearray(edf.to_bytes()[: edf.bytes_in_header_record])
    # A file of one sample a record has the same annotation signal as the real one.
    clock = signal_type(np.zeros(n_records), 1 / duration)
    marks = file_type([clock], data_record_duration=duration, annotations=annotations, **start)
    mark_bytes = np.frombuffer(marks.to_bytes(), np.uint8, offset=marks.bytes_in_header_record)
    mark_bytes = mark_bytes.reshape(n_records, -1)[:, width:]
    header[edf_header.RECORD_COUNT] = b"%-8d" % n_records
    edf_header.set_number(header, "samples", len(signals), mark_bytes.shape[1] // width)
    with path.open("wb") as file:
        file.write(header)
        for block in whole_records(recording.data, per_record):
            count = len(block) // per_record
            fields = [
                encode(block[:, k], scales[k], signal, width).reshape(count, -1)
                for k, signal in enumerate(signals)
            ]
            file.write(np.hstack([*fields, mark_bytes[:count]]).data)
            mark_bytes = mark_bytes[count:]
    return notes


def _record_size(n_samples: int, rate: float) -> tuple[int, float]:
    """Samples and seconds a record: up to a second, exact in 8 characters, with no remainder."""

    def duration(count: int) -> float:
        seconds = count / rate
        return round(seconds, max(0, 7 - len(str(int(seconds)))))

    def merit(count: int) -> tuple[float, bool, int]:
        error = abs(duration(count) * rate / count - 1)
        return (max(error, 1e-12), n_samples % count != 0, -count)

    longest = max(1, min(round(rate), MAX_RECORD_SAMPLES))
    best = min(range(max(1, longest // 32), longest + 1), key=merit)
    if duration(best) < SHORTEST_RECORD_SECONDS:
        raise ValueError(f"EDF and BDF cannot state a sample rate of {rate:g} Hz")
    return best, duration(best)


def _physical_range(channel: Channel, low: float, high: float, width: int) -> tuple[float, float]:
    limit = 2 ** (8 * width - 1)
    if channel.type == "stim" and low >= -limit and high < 2 * limit:
        shift = 0 if high < limit else math.floor(low) + limit
        if high - shift < limit:
            return shift - limit, shift + limit - 1  # One step a code, so each stays exact.
    if channel.type == "stim":
        raise ValueError(f"the codes of {channel.name} do not fit in {8 * width} bits; write FIF")
    ends = outward(low, high)
    if high > low and ends[1] - ends[0] > COARSEST_RANGE * (high - low):
        raise ValueError(
            f"{channel.name} spans {low:.9g} to {high:.9g}, which the header of EDF or BDF "
            "cannot state closely enough; write FIF or NPY"
        )
    return ends


def _start(recording: Recording) -> dict[str, Any]:
    raw = recording.timing
    if raw is None or raw.info["meas_date"] is None:
        return {}
    start = raw.info["meas_date"] + timedelta(seconds=raw.first_time)
    if start.year not in YEARS:
        return {}
    return {
        "recording": edfio.Recording(startdate=start.date()),
        "starttime": start.time().replace(microsecond=0),
    }


def _ascii(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text.replace("µ", "u")).encode("ascii", "ignore").decode()
    return "".join(letter for letter in plain if letter.isprintable())
