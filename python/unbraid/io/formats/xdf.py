"""The XDF files of Lab Streaming Layer, through pyxdf: one stream of signals, and the markers."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from pathlib import Path
from sys import maxsize
from typing import Any

import numpy as np
import pyxdf

from unbraid.io.recording import (
    BOUNDARY,
    Channel,
    Event,
    ReadOptions,
    Recording,
    listing,
    unique_names,
)
from unbraid.io.rows import Array
from unbraid.io.units import MILLIMETRES

TYPES = {
    **{name: name for name in ("eeg", "eog", "ecg", "emg", "audio")},
    **dict.fromkeys(("marker", "markers", "trigger", "stim"), "stim"),
}


@dataclass(frozen=True)
class _Stream:
    name: str
    kind: str
    rate: float
    """0 if the samples come at any time, as markers do."""
    described: list[Any]
    values: Any
    times: Array
    segments: list[tuple[int, int]]

    @property
    def is_signal(self) -> bool:
        return self.rate > 0 and isinstance(self.values, np.ndarray) and len(self.values) > 0

    @property
    def holds_markers(self) -> bool:
        return isinstance(self.values, list) or (self.rate == 0 and self.values.shape[1] == 1)

    @property
    def labels(self) -> list[str]:
        return [_field(entry, "label") for entry in self.described]


def read(path: Path, options: ReadOptions) -> Recording:
    streams = [_stream(entry) for entry in _load(path)]
    chosen = _choose([s for s in streams if s.is_signal], options.variable, options.wanted)
    width = chosen.values.shape[1]
    described = chosen.described if len(chosen.described) == width else [None] * width
    names = unique_names([_field(e, "label") or f"ch{k}" for k, e in enumerate(described)])
    events = [Event(int(first), 0, BOUNDARY) for first, _ in chosen.segments[1:]]
    for stream in streams:
        if stream.holds_markers:
            events += _events(stream, chosen)
    others = [stream.name for stream in streams if stream.is_signal and stream is not chosen]
    note = f"Read the stream {chosen.name}, and not {listing(others)} (--variable changes that)."
    return Recording(
        chosen.values,
        [_channel(name, entry, chosen.kind) for name, entry in zip(names, described, strict=True)],
        chosen.rate,
        sorted(events, key=lambda event: event.start),
        named=any(_field(entry, "label") for entry in described),
        notes=[note] if others else [],
    )


def _load(path: Path) -> list[Any]:
    """pyxdf skips what is damaged, and says so only in its log."""
    logger, log = logging.getLogger("pyxdf"), BufferingHandler(maxsize)
    logger.addHandler(log)
    try:
        streams: list[Any] = pyxdf.load_xdf(path)[0]
        errors = [entry.getMessage() for entry in log.buffer if entry.levelno >= logging.ERROR]
    finally:
        logger.removeHandler(log)
    if errors:
        raise ValueError(f"it is damaged or truncated ({errors[0]})")
    return streams


def _stream(entry: Any) -> _Stream:
    info = entry["info"]
    listed = _child(_child(info, "desc"), "channels")
    return _Stream(
        _field(info, "name"),
        _field(info, "type").lower(),
        float(_field(info, "nominal_srate") or 0),
        listed["channel"] if isinstance(listed, dict) else [],
        entry["time_series"],
        entry["time_stamps"],
        info["segments"],
    )


def _choose(streams: list[_Stream], name: str | None, wanted: Sequence[str]) -> _Stream:
    """The one so named, or with the wanted channels, or of EEG, or with several channels."""
    if not streams:
        raise ValueError("it holds no stream of numbers at a regular rate")
    choices = listing([f"{s.name} ({s.values.shape[1]} at {s.rate:g} Hz)" for s in streams])
    if name is not None:
        streams = [stream for stream in streams if stream.name == name]
        if not streams:
            raise ValueError(f"it has no stream {name!r}; there are {choices}")
    streams = [s for s in streams if wanted and set(wanted) <= set(s.labels)] or streams
    streams = [s for s in streams if s.values.shape[1] > 1] or streams
    streams = [s for s in streams if s.kind == "eeg"] or streams
    if len(streams) > 1:
        raise ValueError(f"it holds several streams: {choices}; choose with --variable")
    return streams[0]


def _channel(name: str, entry: Any, stream_kind: str) -> Channel:
    place = [_field(_child(entry, "location"), axis) for axis in "XYZ"]
    x, y, z = (float(value or "nan") / MILLIMETRES for value in place)
    kind = TYPES.get(_field(entry, "type").lower() or stream_kind, "misc")
    is_placed = np.isfinite([x, y, z]).all() and any((x, y, z))
    return Channel(name, kind, _field(entry, "unit"), position=(x, y, z) if is_placed else None)


def _events(markers: _Stream, signals: _Stream) -> list[Event]:
    starts = np.interp(markers.times, signals.times, np.arange(len(signals.times)), np.nan, np.nan)
    return [
        Event(float(start), 0, " ".join(map(str, values)))
        for start, values in zip(starts, markers.values, strict=True)
        if np.isfinite(start)
    ]


def _child(element: Any, name: str) -> Any:
    """pyxdf gives an XML element as a list of children for each name."""
    return next(iter(element.get(name, ())), None) if isinstance(element, dict) else None


def _field(element: Any, name: str) -> str:
    text = _child(element, name)
    return text.strip() if isinstance(text, str) else ""
