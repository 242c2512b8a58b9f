"""PhysioNet's WFDB records, through wfdb."""

from __future__ import annotations

from datetime import UTC
from pathlib import Path
from typing import Any

import numpy as np
import wfdb

from unbraid.io.formats.rates import main_rate
from unbraid.io.recording import (
    Channel,
    Event,
    Measurement,
    ReadOptions,
    Recording,
    listing,
    unique_names,
)
from unbraid.io.rows import Array, LazyRows, Rows

NO_FILE = "~"


def read(path: Path, options: ReadOptions) -> Recording:
    name = str(path.absolute().with_suffix(""))
    header = wfdb.rdheader(name, rd_segments=True)
    if not header.n_sig:
        raise ValueError("it holds no signal")
    segments = [part for part in getattr(header, "segments", None) or [header] if part]
    files = {path.parent / file for part in segments for file in part.file_name if file != NO_FILE}
    if missing := sorted(file.name for file in files if not file.is_file()):
        raise ValueError(f"its data, {listing(missing)}, is missing")
    first = segments[0]
    names = unique_names([label or f"ch{k}" for k, label in enumerate(first.sig_name)])
    rates = {n: float(header.fs * k) for n, k in zip(names, first.samps_per_frame, strict=True)}
    rate = main_rate(rates, options.wanted)
    picks = [k for k, label in enumerate(names) if rates[label] == rate]
    others = [label for label in names if rates[label] != rate]
    # Differences (format 8) can be read only from the start.
    is_streamed = header.sig_len and not any("8" in part.fmt for part in segments)
    data = _samples(name, picks, first.samps_per_frame[picks[0]], is_streamed and header.sig_len)
    marks = path.with_suffix(".atr")
    date = header.base_datetime
    return Recording(
        data,
        [Channel(names[k], unit=first.units[k] or "") for k in picks],
        rate,
        _events(wfdb.read_annotations(name, annotator="atr"), rate, header.fs)
        if marks.is_file()
        else (),
        named=any(first.sig_name),
        files=sorted(files),
        notes=[f"Not read (not sampled at {rate:g} Hz): {listing(others)}."] * bool(others),
        measurement=Measurement(date and date.replace(tzinfo=UTC), single_precision=True),
    )


def _samples(name: str, picks: list[int], per_frame: int, n_frames: int | None) -> Rows:
    """A sample that the file marks as invalid is NaN."""

    def frames(first: int, last: int | None) -> Array:
        record = wfdb.read_record(name, layout="expanded", start=first, stop=last, channels=picks)
        return np.stack(record.signals.values).T

    def fetch(start: int, stop: int) -> Array:
        first, skipped = divmod(start, per_frame)
        return frames(first, -(-stop // per_frame))[skipped : skipped + stop - start]

    if not n_frames:
        return frames(0, None)
    data = LazyRows((n_frames * per_frame, len(picks)), float, fetch)
    data[-1:]  # A truncated file fails here, and not after a long fit.
    return data


def _events(marks: Any, rate: float, frame_rate: float) -> list[Event]:
    samples = marks.sample * (rate / (marks.fs or frame_rate))
    return [
        Event(float(sample), 0, f"{symbol} {note}".strip(" \0"))
        for sample, symbol, note in zip(samples, marks.symbol, marks.aux_note, strict=True)
    ]
