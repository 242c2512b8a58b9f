"""Recordings in files: read lazily, and written whole or not at all."""

from unbraid.io.reading import read
from unbraid.io.recording import Channel, Event, ReadOptions, Recording
from unbraid.io.writing import write

__all__ = ["Channel", "Event", "ReadOptions", "Recording", "read", "write"]
