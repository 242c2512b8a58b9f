"""From an EDF or BDF file to a recording."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from unbraid.io import rows, units
from unbraid.io.formats import stored
from unbraid.io.formats.edf import annotations as edf_annotations
from unbraid.io.formats.edf.editing import EdfFile
from unbraid.io.formats.edf.header import FIELD_BYTES, HEADER_SIZE, Calibration, Header, is_bdf
from unbraid.io.formats.edf.records import Records
from unbraid.io.formats.rates import main_rate
from unbraid.io.recording import (
    Channel,
    Measurement,
    ReadOptions,
    Recording,
    listing,
    unique_names,
)
from unbraid.io.roles.names import is_trigger
from unbraid.io.rows import Array, LazyRows, Rows

STATUS_LABELS = ("status", "trigger")
TRIGGER_BITS = 2**17 - 1
"""Of BioSemi's status signal. The higher bits tell the state of the amplifier."""
WITHHELD_DATE = date(1985, 1, 1)
"""What EDF+ puts for a date that is not given. The time of day still holds."""
FILTER_LETTERS = {"highpass": "HP", "lowpass": "LP"}


def read(path: Path, options: ReadOptions) -> Recording:
    header = Header(_header_bytes(path))
    ordinary = [k for k in range(len(header.signals)) if not header.holds_marks(k)]
    if not ordinary:
        raise ValueError("it holds only annotations, and no signal")
    records = Records(stored.SourceFile(path), header)
    if records.count < max(1, header.stated_records):
        raise ValueError(
            f"it is truncated: {records.count:,} of {max(1, header.stated_records):,} data "
            "records are there"
        )
    names = unique_names([header.signals[k].label.strip() for k in ordinary])
    rates = {n: header.signals[k].sampling_frequency for n, k in zip(names, ordinary, strict=True)}
    rate = main_rate(rates, options.wanted)
    places = {name: k for name, k in zip(names, ordinary, strict=True) if rates[name] == rate}
    others = {name: other for name, other in rates.items() if other != rate}

    channels, calibrations, scales = [], [], []
    any_volts = any(units.conversion(s.physical_dimension, "V") for s in header.signals)
    for name, place in places.items():
        unit, scale = units.in_si(header.signals[place].physical_dimension)
        calibration, kind = header.calibration(place), _type(name, unit, any_volts)
        if name.lower() in STATUS_LABELS:
            kind, unit, scale = "stim", "", 1.0
            if is_bdf(header.content):
                calibration = Calibration(calibration.digital, calibration.digital)
        channels.append(Channel(name, kind, unit))
        calibrations.append(calibration)
        scales.append(scale)
    original = EdfFile(path, records, list(places.values()), calibrations, scales)
    per_record = header.signals[original.places[0]].samples_per_data_record
    events, delay = edf_annotations.read(records, per_record, rate, places)
    signals = [header.signals[place] for place in places.values()]
    return Recording(
        _samples(original, per_record, [k for k, c in enumerate(channels) if c.type == "stim"]),
        channels,
        rate,
        events,
        notes=[f"Left out (not sampled at {rate:g} Hz): {listing(list(others))}."] * bool(others),
        measurement=Measurement(
            _start(header.parsed, delay),
            details={"subject_info": _subject(header.parsed.patient), **_filters(signals)},
            single_precision=True,
        ),
        other_rates=others,
        original=original,
    )


def _type(name: str, unit: str, any_volts: bool) -> str:
    if is_trigger(name):
        return "stim"
    return "eeg" if unit == "V" or not (unit or any_volts) else "misc"


def _header_bytes(path: Path) -> bytes:
    name = path.suffix.lower()[1:]
    with path.open("rb") as file:
        start = file.read(FIELD_BYTES)
        size = start[HEADER_SIZE].strip(b" \0")
        if not size.isdigit() or int(size) < FIELD_BYTES:
            raise ValueError(f"it does not start with the header of {name.upper()}")
        if is_bdf(start) != (name == "bdf"):
            other = "edf" if name == "bdf" else "bdf"
            raise ValueError(f"its content is {other.upper()}; rename it to end in .{other}")
        if path.stat().st_size <= int(size):
            raise ValueError("it is truncated: it ends before its first data record")
        return start + file.read(int(size) - FIELD_BYTES)


def _samples(source: EdfFile, per_record: int, triggers: list[int]) -> Rows:
    records, parts = source.records, source.records.header.parts
    terms = [
        (parts[place], calibration.gain * scale, calibration.offset * scale)
        for place, calibration, scale in zip(
            source.places, source.calibrations, source.scales, strict=True
        )
    ]
    masked = triggers if is_bdf(records.header.content) else []

    def fetch(start: int, stop: int) -> Array:
        first, skipped = divmod(start, per_record)
        numbers = stored.whole_numbers(records.read(first, -(-stop // per_record) - first))
        for k in masked:
            numbers[:, terms[k][0]] &= TRIGGER_BITS
        signals = np.empty((len(terms), len(numbers), per_record))
        for signal, (part, gain, offset) in zip(signals, terms, strict=True):
            np.multiply(numbers[:, part], gain, out=signal)
            signal += offset
        return signals.reshape(len(terms), -1)[:, skipped : skipped + stop - start].T

    data = LazyRows((records.count * per_record, len(terms)), np.float64, fetch)
    return rows.read_ahead(data, per_record) if per_record > rows.block_length(data) else data


def _start(parsed: Any, delay: float) -> datetime | None:
    day = WITHHELD_DATE
    with suppress(ValueError):
        day = parsed.startdate
    with suppress(ValueError, OverflowError):
        return datetime.combine(day, parsed.starttime, UTC) + timedelta(seconds=delay)
    return None


def _subject(patient: Any) -> dict[str, Any]:
    """In MNE's words. EDF+ has X for what is not known."""
    subject = {"his_id": patient.code, "last_name": patient.name}
    subject = {key: text for key, text in subject.items() if text != "X"}
    if patient.sex in ("M", "F"):
        subject["sex"] = 1 + (patient.sex == "F")
    with suppress(ValueError):
        subject["birthday"] = patient.birthdate
    return subject


def _filters(signals: list[Any]) -> dict[str, float]:
    """The band that all signals have passed, from notes such as "HP:0.1Hz LP:75Hz"."""
    notes, band = " ".join(signal.prefiltering for signal in signals), {}
    for name, letters in FILTER_LETTERS.items():
        if edges := [float(edge) for edge in re.findall(rf"{letters}: *(\d+\.?\d*)", notes)]:
            band[name] = max(edges) if name == "highpass" else min(edges)
    return band if band.get("highpass", 0) < band.get("lowpass", np.inf) else {}
