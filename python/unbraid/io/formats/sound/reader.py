"""From a sound file to a recording."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import soundfile

from unbraid.io import rows
from unbraid.io.formats.sound import riff
from unbraid.io.formats.sound.editing import SoundFile
from unbraid.io.formats.sound.encoding import FLOAT_BITS, PCM_BITS, coding_of
from unbraid.io.formats.stored import SourceFile, Stored
from unbraid.io.recording import ReadOptions, Recording, numbered_channels
from unbraid.io.rows import Array, LazyRows, Rows

SHORT_DATA = re.compile(
    r"^ *(?:data|SSND|Riff size|riff) : (\d+) \(should be (\d+)\)", re.MULTILINE
)
PLAIN_CONTAINERS = ("WAV", "WAVEX", "RF64", "W64", "AIFF")
UNKNOWN_LENGTH = 2**63 - 1


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    """Read from start to end. soundfile would seek after each block, which upsets a decoder."""

    def seekable(self) -> bool:
        return False


def read(path: Path, _options: ReadOptions) -> Recording:
    file = SourceFile(path)
    try:
        with path.open("rb", buffering=0) as stream, soundfile.SoundFile(stream) as sound:
            _require_whole(sound.extra_info)
            samples = _plain_samples(file, sound, stream)
            tags = sound.copy_metadata()
            original = SoundFile(path, file, sound.format, sound.subtype, tags, samples)
            data = samples.rows() if samples else _decoded(file.path, sound)
            rate, stated = float(sound.samplerate), sound.frames
    except soundfile.LibsndfileError as error:
        cause = f"it is not a sound file, or is damaged or truncated: {error.error_string}"
        raise ValueError(cause) from error
    notes = []
    if samples and data.shape[0] > stated:
        notes.append(f"Its header states {stated:,} samples; all {data.shape[0]:,} were read.")
    channels = numbered_channels(data.shape[1], "audio")
    return Recording(data, channels, rate, named=False, notes=notes, original=original)


def _require_whole(log: str) -> None:
    """libsndfile reads what there is of a truncated file, and says so only in its log."""
    if short := SHORT_DATA.search(log):
        stated, present = int(short[1]), int(short[2])
        if present < stated and not riff.is_placeholder(stated):
            raise ValueError(f"it is truncated: {present:,} of {stated:,} bytes are there")


def _plain_samples(file: SourceFile, sound: Any, stream: Any) -> Stored | None:
    if sound.format not in PLAIN_CONTAINERS or sound.subtype not in (*PCM_BITS, *FLOAT_BITS):
        return None
    is_big = sound.endian == "BIG" or (sound.format == "AIFF" and sound.endian != "LITTLE")
    coding, frames = coding_of(sound.subtype, ">" if is_big else "<"), sound.frames
    sound.seek(0)
    offset = stream.tell()
    if sound.format.startswith("WAV") and not is_big:
        frames = riff.data_bytes(file, offset) // (sound.channels * coding.number.itemsize)
    return Stored(file, offset, (frames, sound.channels), coding)


def _decoded(path: Path, sound: Any) -> Rows:
    # Seeking in MP3 is not exact, and its length is an estimate.
    if sound.format == "MP3" or sound.frames == UNKNOWN_LENGTH or not sound.seekable():
        return rows.collected(_blocks(path))
    if sound.format != "FLAC" and path.stat().st_size > riff.SIZE_LIMIT:
        raise ValueError(f"it is larger than 4 GB and compressed as {sound.subtype}; convert it")

    def fetch(start: int, stop: int) -> Array:
        block: Array = soundfile.read(path, stop - start, start, dtype="float32", always_2d=True)[0]
        if len(block) != stop - start:
            raise ValueError("it is truncated: it ended while being read")
        return block

    data = LazyRows((sound.frames, sound.channels), "float32", fetch)
    # Decoding is slow, and the samples are read more than once.
    return rows.computed_once(data) if rows.is_small(data) else data


def _blocks(path: Path) -> Iterator[Array]:
    with _Stream(path) as sound:
        length = max(1, rows.BLOCK_BYTES // (4 * sound.channels))
        while len(block := sound.read(length, "float32", always_2d=True)) == length:
            yield block
        yield block
