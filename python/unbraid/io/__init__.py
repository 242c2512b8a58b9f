"""Recordings in files: read lazily, and written whole or not at all."""

from typing import Any

from unbraid.io.reading import read
from unbraid.io.recording import Channel, Decomposition, Event, ReadOptions, Recording
from unbraid.io.writing import write

__all__ = [
    "Channel",
    "Decomposition",
    "Event",
    "ReadOptions",
    "Recording",
    "from_mne",
    "read",
    "write",
]


def from_mne(inst: Any) -> Recording:
    """An `mne.io.Raw` or `mne.Epochs` as a recording, in volts and teslas. Nothing is copied."""
    from unbraid.io.formats import mne_objects

    return mne_objects.as_recording(inst)
