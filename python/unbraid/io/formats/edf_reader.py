"""EDF and BDF: the header through edfio, the samples and annotations through MNE."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import edfio
import mne
import numpy as np

from unbraid.io.channels import TRIGGER_NAME
from unbraid.io.formats import edf_header, neuro
from unbraid.io.formats.edf_header import FIELD_BYTES, HEADER_SIZE, RECORD_COUNT, VARIANT
from unbraid.io.recording import Channel, Event, ReadOptions, Recording, listing, unique_names
from unbraid.io.rows import Array

LABEL_TYPES = {
    **{name: name for name in ("eeg", "seeg", "ecog", "dbs", "eog", "ecg", "emg", "resp")},
    **dict.fromkeys(("sao2", "spo2", "temp", "bio"), "bio"),
    **dict.fromkeys(("misc", "light", "sound"), "misc"),
    "ekg": "ecg",
}
"""EDF+ puts a signal's type before its name, as in "EOG left"."""


@dataclass(frozen=True)
class EdfSource:
    """Where a recording's channels lie in its file, for a writer that keeps all the rest."""

    path: Path
    header: bytes
    sample_rate: float
    signals: list[int]
    """Each channel's place among the file's ordinary signals."""
    scales: Array
    """From each signal's unit in the file to the recording's."""


def read(path: Path, options: ReadOptions) -> Recording:
    name = path.suffix.lower()[1:]
    header = _read_header(path, name)
    signals = edf_header.parse(header).signals
    if not signals:
        raise ValueError("it holds only annotations, and no signal")
    labels = [signal.label for signal in signals]
    rates = [signal.sampling_frequency for signal in signals]
    rate = _main_rate(labels, rates, options.wanted)
    kept = [k for k, other in enumerate(rates) if other == rate]
    others = {n: r for n, r in zip(unique_names(labels), rates, strict=True) if r != rate}

    raw = _open(path, name, exclude=list(others))
    recording = neuro.from_raw(raw)
    stated = int(header[RECORD_COUNT])
    present = raw.n_times // signals[kept[0]].samples_per_data_record
    if present < stated:
        raise ValueError(f"it is truncated: {present:,} of {stated:,} data records are there")
    if header[VARIANT].endswith(b"+D"):
        recording = replace(recording, events=_events_across_pauses(path, header, rate))
    any_volts = any(_is_voltage(signals[k]) for k in kept)
    # MNE has no public record of which units it scaled, and a copy of its table could go stale.
    scales = raw._raw_extras[0]["units"]
    channels = [
        _typed(channel, signals[k], scale, any_volts)
        for channel, k, scale in zip(recording.channels, kept, scales, strict=True)
    ]
    source = EdfSource(path, header, raw.info["sfreq"], kept, scales)
    note = f"Left out (not sampled at {rate:g} Hz): {listing(list(others))}."
    return replace(
        recording,
        channels=channels,
        format=name,
        notes=[note] if others else [],
        origin={**recording.origin, "edf": source, "other_rates": others},
    )


def _read_header(path: Path, name: str) -> bytes:
    with path.open("rb") as file:
        start = file.read(FIELD_BYTES)
        size = start[HEADER_SIZE].strip(b" \0")
        if not size.isdigit() or int(size) < FIELD_BYTES:
            raise ValueError(f"it does not start with the header of {name.upper()}")
        if edf_header.is_bdf(start) != (name == "bdf"):
            other = "edf" if name == "bdf" else "bdf"
            raise ValueError(f"its content is {other.upper()}; rename it to end in .{other}")
        if path.stat().st_size <= int(size):
            raise ValueError("it is truncated: it ends before its first data record")
        return start + file.read(int(size) - FIELD_BYTES)


def _open(path: Path, name: str, exclude: list[str]) -> Any:
    reader = mne.io.read_raw_bdf if name == "bdf" else mne.io.read_raw_edf
    arguments = {"exclude": exclude, "exclude_after_unique": True}
    try:
        return neuro.open_raw(reader, path, **arguments)
    except Exception as error:
        if "latin1" not in str(error):
            raise
        # MNE's own advice for annotations that break the standard's rule of UTF-8.
        return neuro.open_raw(reader, path, encoding="latin1", **arguments)


def _events_across_pauses(path: Path, header: bytes, rate: float) -> list[Event]:
    """In EDF+D the clock runs on between records. MNE would place later annotations too late."""
    edf = edfio.read_bdf(path) if edf_header.is_bdf(header) else edfio.read_edf(path)
    parts = edf_header.record_parts(header)
    records = np.memmap(path, np.uint8, "r", len(header), (edf.num_data_records, parts[-1].stop))
    stamps = records[:, parts[edf_header.places(header, annotations=True)[0]]]
    onsets = np.array([float(stamp.tobytes().partition(b"\x14")[0]) for stamp in stamps])
    onsets = (onsets - onsets[0]) * rate
    per_record = round(edf.data_record_duration * rate)

    def sample_at(seconds: float) -> float:
        record = max(0, int(np.searchsorted(onsets, seconds * rate, "right")) - 1)
        return float(record * per_record + min(seconds * rate - onsets[record], per_record))

    pauses = np.flatnonzero(np.diff(onsets) > per_record + 0.5) + 1
    events = [Event(int(record) * per_record, 0, "EDGE boundary") for record in pauses]
    for onset, duration, text in edf.annotations:
        start = sample_at(onset)
        events.append(Event(start, sample_at(onset + (duration or 0)) - start, text))
    return events


def _main_rate(labels: list[str], rates: list[float], wanted: Sequence[str]) -> float:
    """One sample rate is read, since resampled channels are no longer the recorded mixture."""
    for label, rate in zip(labels, rates, strict=True):
        if label in wanted:
            return rate
    counts = Counter(rates)
    shared = [rate for rate, count in counts.items() if count > 1 or len(counts) == 1]
    if not shared:
        each = [f"{label} at {rate:g} Hz" for label, rate in zip(labels, rates, strict=True)]
        raise ValueError(
            f"no two of its channels have the same sample rate ({listing(each)}); "
            "resample them to one rate first"
        )
    return max(shared, key=lambda rate: rate * counts[rate])


def _is_voltage(signal: Any) -> bool:
    return bool(signal.physical_dimension.upper().endswith("V"))


def _typed(channel: Channel, signal: Any, scale: float, any_volts: bool) -> Channel:
    """MNE calls every signal EEG in volts. The label and the unit say more."""
    unit = signal.physical_dimension
    if channel.type == "stim" or TRIGGER_NAME.search(channel.name):
        return replace(channel, type="stim", unit="")
    is_eeg = _is_voltage(signal) or not (unit or any_volts)
    kind = LABEL_TYPES.get(channel.name.lower().partition(" ")[0], "eeg" if is_eeg else "misc")
    return replace(channel, type=kind, unit=unit if scale == 1 else "V")
