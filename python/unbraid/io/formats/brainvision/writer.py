"""New BrainVision files.

pybv writes only from memory, and knows neither positions nor breaks nor bad spans. So it makes the
files for one sample, and the rest is added here.
"""

from __future__ import annotations

import math
import warnings
from pathlib import Path

import numpy as np
import pybv

from unbraid.io.formats import stored
from unbraid.io.recording import Channel, Event, Recording
from unbraid.io.units import MILLIMETRES

MARKER_TYPES = ("Stimulus", "Response", "Comment", "New Segment", "Bad Interval", "SyncStatus")
"""MNE puts the type before a marker's text, as in "Stimulus/S  1"."""


def write(path: Path, recording: Recording) -> list[str]:
    recording = recording.in_si_units()
    channels = recording.channels
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About units other than microvolts.
        pybv.write_brainvision(
            data=np.zeros((len(channels), 1)),
            sfreq=float(recording.sample_rate or 0),
            ch_names=[" ".join(name.splitlines()) for name in recording.channel_names],
            ref_ch_names=recording.reference if recording.reference not in ("", "custom") else None,
            fname_base=path.stem,
            folder_out=path.parent,
            resolution=1.0,
            unit=[_escaped(_unit(channel)) for channel in channels],
        )
    header = path.with_suffix(".vhdr").rename(path)
    if any(channel.position for channel in channels):
        lines = [f"Ch{k}={_coordinates(channel)}" for k, channel in enumerate(channels, 1)]
        before, mark, after = header.read_text("utf-8").rpartition("[Comment]")
        header.write_text("\n".join([f"{before}[Coordinates]", *lines, "", mark + after]), "utf-8")
    date = f",{start:%Y%m%d%H%M%S%f}" if (start := recording.start_time) else ""
    markers = [f"New Segment,,1,1,0{date}"]
    markers += [line for event in recording.events for line in _markers(event, recording)]
    with path.with_suffix(".vmrk").open("a", encoding="utf-8") as text:
        text.writelines(f"Mk{k}={line}\n" for k, line in enumerate(markers, 1))
    gains = np.array([1e-6 if channel.unit == "V" else 1 for channel in channels])
    with path.with_suffix(".eeg").open("wb") as file:
        stored.write_values(file, recording.data, stored.Coding(np.dtype("<f4"), gains))
    return []


def _unit(channel: Channel) -> str:
    """EEG with no unit is taken for microvolts."""
    return "µV" if channel.unit == "V" else channel.unit or ("n/a", "µV")[channel.type == "eeg"]


def _coordinates(channel: Channel) -> str:
    """The radius, the angle from the top (negative on the left), and that from the ears' line."""
    x, y, z = channel.position or (0.0, 0.0, 0.0)
    side = -1 if x < 0 else 1
    theta, phi = side * math.atan2(math.hypot(x, y), z), math.atan2(side * y, abs(x))
    return (
        f"{math.hypot(x, y, z) * MILLIMETRES:.9g},{math.degrees(theta):.9g},{math.degrees(phi):.9g}"
    )


def _markers(event: Event, recording: Recording) -> list[str]:
    kind, _, text = event.text.partition("/")
    if kind not in MARKER_TYPES:
        kind, text = "Bad Interval" if event.marks_bad else "Comment", event.text
    start, size = round(event.start), max(round(event.length), not event.marks_bad)
    if event.marks_break:
        kind, text, start, size = "New Segment", "", event.break_sample, 1
    names = recording.channel_names
    numbers = [names.index(name) + 1 for name in event.channels if name in names] or [0]
    return [f"{kind},{_escaped(text)},{max(0, start) + 1},{size:d},{k}" for k in numbers]


def _escaped(text: str) -> str:
    return " ".join(text.splitlines()).replace(",", r"\1")
