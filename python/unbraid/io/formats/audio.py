"""WAV and FLAC, through libsndfile."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from unbraid.io.recording import Original, ReadOptions, Recording, numbered_channels
from unbraid.io.rows import Array, LazyRows, Rows, blocks, value_range

PCM_BITS = {"PCM_16": 16, "PCM_24": 24, "PCM_32": 32}
WAV_LIMIT_BYTES = 2**32 - 2**16
SHORT_DATA = re.compile(
    r"^ *(?:data|SSND|Riff size|riff) : (\d+) \(should be (\d+)\)", re.MULTILINE
)
UNKNOWN_SIZES = range(2**31 - 2**16, 2**31), range(2**32 - 2**16, 2**32)
"""What programs that write to a pipe put in the header for the length."""


@dataclass(frozen=True)
class SoundFile(Original):
    subtype: str

    def write_copy(self, target: Path, recording: Recording) -> list[str]:
        return write(target, recording)


def read(path: Path, _options: ReadOptions) -> Recording:
    try:
        info = soundfile.info(path)
    except soundfile.LibsndfileError as error:
        raise ValueError(f"it is not a sound file, or is damaged: {error.error_string}") from error
    # libsndfile reads what there is of a truncated file, and says so only in its log.
    if short := SHORT_DATA.search(info.extra_info):
        stated, present = int(short[1]), int(short[2])
        if present < stated and not any(stated in sizes for sizes in UNKNOWN_SIZES):
            raise ValueError(f"it is truncated: {present:,} of {stated:,} bytes are there")
    dtype = "float64" if info.subtype in ("DOUBLE", "PCM_32") else "float32"

    def fetch(start: int, stop: int) -> Array:
        block: Array = soundfile.read(path, stop - start, start, dtype=dtype, always_2d=True)[0]
        if len(block) != stop - start:
            raise ValueError("it is truncated: it ended while being read")
        return block

    return Recording(
        LazyRows((info.frames, info.channels), dtype, fetch),
        numbered_channels(info.channels, "audio"),
        float(info.samplerate),
        named=False,
        original=SoundFile(path, info.subtype),
    )


def write(path: Path, recording: Recording) -> list[str]:
    """Keeps the input's sample format if every value fits it, and otherwise writes floats."""
    assert recording.sample_rate is not None
    data, notes = recording.data, []
    rate = max(1, round(recording.sample_rate))
    if rate != recording.sample_rate:
        notes.append(f"Sound files have whole sample rates, so {rate} Hz was written.")
    is_flac = path.suffix.lower() == ".flac"
    subtype = original.subtype if isinstance(original := recording.original, SoundFile) else "FLOAT"
    if is_flac and subtype != "PCM_16":
        subtype = "PCM_24"
    if subtype in PCM_BITS and not _fits(data, PCM_BITS[subtype]):
        if is_flac:
            raise ValueError("the signal exceeds full scale, which FLAC would clip; write WAV")
        notes.append("The signal exceeds full scale, so it was written as floats, unclipped.")
        subtype = "FLOAT"
    if subtype not in (*PCM_BITS, "DOUBLE"):
        subtype = "FLOAT"
    size = data.shape[0] * data.shape[1] * PCM_BITS.get(subtype, 64 if subtype == "DOUBLE" else 32)
    container = "FLAC" if is_flac else "WAV" if size // 8 < WAV_LIMIT_BYTES else "RF64"
    try:
        with soundfile.SoundFile(path, "w", rate, data.shape[1], subtype, format=container) as file:
            for block in blocks(data):
                file.write(_encoded(block, subtype))
    except (soundfile.LibsndfileError, AssertionError) as error:
        _raise_system_error(path)
        raise ValueError(f"cannot write {path.name}: {error}") from error
    if soundfile.info(path).frames != data.shape[0]:
        _raise_system_error(path)
        raise OSError(f"{path.name} was cut short")
    return notes


def _fits(data: Rows, bits: int) -> bool:
    low, high = value_range(data)
    half_step = 2.0**-bits
    return bool(low.min() > -1 - half_step and high.max() < 1 - half_step)


def _encoded(block: Array, subtype: str) -> Array:
    if subtype not in PCM_BITS:
        return np.ascontiguousarray(block, np.float64 if subtype == "DOUBLE" else np.float32)
    # Rounded here, since libsndfile rounds down.
    bits = PCM_BITS[subtype]
    levels: Array = np.rint(block * 2.0 ** (bits - 1))
    return levels.astype(np.int16) if bits == 16 else levels.astype(np.int32) << (32 - bits)


def _raise_system_error(path: Path) -> None:
    """libsndfile reports a full disk as "System error". One more write shows the real cause."""
    with path.open("ab") as file:
        file.write(bytes(1 << 16))
        os.fsync(file.fileno())
