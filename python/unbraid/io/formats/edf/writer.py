"""A new EDF or BDF file, a few data records at a time.

edfio writes only whole recordings from memory. So it makes the header and the annotations, and
the samples are put between them here.
"""

from __future__ import annotations

import math
import unicodedata
from pathlib import Path
from typing import Any

import edfio
import numpy as np

from unbraid.io.formats import ending_of, stored
from unbraid.io.formats.edf import header as edf_header
from unbraid.io.formats.edf.editing import finite_range
from unbraid.io.formats.edf.header import Calibration, outward
from unbraid.io.formats.edf.records import levels_of, whole_records
from unbraid.io.recording import PADDING, Channel, Recording, listing

TYPE_WORDS = {
    **{kind: kind.upper() for kind in ("eog", "ecg", "emg", "seeg", "ecog", "dbs", "bio")},
    "resp": "Resp",
    "temperature": "Temp",
}
"""EDF+ puts a signal's type before its name, as in "EOG left". A bare name is taken for EEG."""
FILE_UNITS = {"V": ("uV", 1e-6), "T": ("fT", 1e-15), "T/m": ("fT/cm", 1e-13)}
YEARS = range(1985, 2085)
MAX_RECORD_SAMPLES = 1 << 15
SHORTEST_RECORD_SECONDS = 1e-4
COARSEST_RANGE = 16
"""A stated range this many times the signal's own wastes four bits."""


def write(path: Path, recording: Recording) -> list[str]:
    recording = recording.in_si_units()
    low, high = finite_range(recording, list(range(len(recording.channels))))
    rate, notes = recording.sample_rate, []
    assert rate is not None
    is_bdf = ending_of(path) == ".bdf"
    file_type: Any
    file_type, signal_type = (
        (edfio.Bdf, edfio.BdfSignal) if is_bdf else (edfio.Edf, edfio.EdfSignal)
    )
    number = edf_header.number_type(is_bdf)
    width = number.itemsize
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

    signals, scales, labels = [], [], [_label(channel) for channel in recording.channels]
    for channel, label, least, most in zip(recording.channels, labels, low, high, strict=True):
        unit, scale = FILE_UNITS.get(channel.unit, (channel.unit, 1.0))
        if channel.type == "stim":
            unit, scale = "", 1.0
        ends = _physical_range(channel, least / scale, most / scale, width)
        signal = signal_type(
            np.full(per_record, ends[0]),
            per_record / duration,
            digital_range=stored.limits(number),
            label=_ascii(label)[: edf_header.LABEL_LENGTH],
            physical_dimension=_ascii(unit)[:8],
            physical_range=ends,
        )
        signals.append(signal)
        scales.append(scale)
    if renamed := [label for label, s in zip(labels, signals, strict=True) if label != s.label]:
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
    calibrations = [Calibration(s.physical_range, s.digital_range) for s in signals]
    with path.open("wb") as file:
        file.write(header)
        for block in whole_records(recording.data, per_record):
            count = len(block) // per_record
            numbers = np.empty((count, len(signals), per_record), number)
            for k, calibration in enumerate(calibrations):
                levels = levels_of(block[:, k], scales[k], calibration)
                levels.clip(*calibration.digital, out=levels)  # By half a step at most.
                stored.pack(levels.reshape(count, -1), numbers[:, k])
            samples = numbers.reshape(count, -1).view(np.uint8)
            file.write(np.hstack([samples, mark_bytes[:count]]).data)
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
    start = recording.start_time
    if start is None or start.year not in YEARS:
        return {}
    return {
        "recording": edfio.Recording(startdate=start.date()),
        "starttime": start.time().replace(microsecond=0),
    }


def _label(channel: Channel) -> str:
    word = TYPE_WORDS.get(channel.type)
    if word is None or channel.name.partition(" ")[0].lower() == word.lower():
        return channel.name
    return f"{word} {channel.name}"


def _ascii(text: str) -> str:
    plain = (
        unicodedata.normalize("NFKD", text.replace("µ", "u").replace("μ", "u"))
        .encode("ascii", "ignore")
        .decode()
    )
    return "".join(letter for letter in plain if letter.isprintable())
