"""A new WAV or FLAC file."""

from __future__ import annotations

from pathlib import Path

from unbraid.io.formats.sound.editing import SoundFile
from unbraid.io.formats.sound.encoding import PCM_BITS, TO_FLOATS, write_sound
from unbraid.io.formats.stored import OutOfRange
from unbraid.io.recording import Recording

FLAC_SUBTYPES = {8: "PCM_S8", 16: "PCM_16"}


def write(path: Path, recording: Recording) -> list[str]:
    """A sound file's tags are kept, and so is its sample format if every value fits it."""
    assert recording.sample_rate is not None
    rate, notes = max(1, round(recording.sample_rate)), []
    if rate != recording.sample_rate:
        notes.append(f"Sound files have whole sample rates, so {rate} Hz was written.")
    source = recording.original
    subtype, tags = (source.subtype, source.tags) if isinstance(source, SoundFile) else ("", {})
    container = path.suffix[1:].upper()
    if container == "FLAC":
        subtype = FLAC_SUBTYPES.get(PCM_BITS.get(subtype, 0), "PCM_24")
    elif subtype == "PCM_S8":
        subtype = "PCM_U8"
    elif subtype not in (*PCM_BITS, "DOUBLE"):
        subtype = "FLOAT"
    try:
        write_sound(path, recording.data, rate, container, subtype, tags)
    except OutOfRange:
        write_sound(path, recording.data, rate, container, "FLOAT", tags)
        notes.append(TO_FLOATS)
    return notes
