"""Samples as sound files hold them, and new sound files."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import soundfile

from unbraid.io.formats.stored import INT24, Coding, OutOfRange
from unbraid.io.rows import Array, Rows, blocks

PCM_BITS = {"PCM_S8": 8, "PCM_U8": 8, "PCM_16": 16, "PCM_24": 24, "PCM_32": 32}
FLOAT_BITS = {"FLOAT": 32, "DOUBLE": 64}
WAV_LIMIT_BYTES = 2**32 - 2**16
TO_FLOATS = "The signal exceeds full scale, so it was written as floats, unclipped."


def coding_of(subtype: str, order: str) -> Coding:
    """Full scale is ±1."""
    if subtype in FLOAT_BITS:
        return Coding(np.dtype(f"{order}f{FLOAT_BITS[subtype] // 8}"))
    bits, is_unsigned = PCM_BITS[subtype], subtype == "PCM_U8"
    number = INT24[order] if bits == 24 else np.dtype(f"{order}{'iu'[is_unsigned]}{bits // 8}")
    return Coding(number, 2.0 ** (1 - bits), 128 * is_unsigned, "f8" if bits > 24 else "f4")


def write_sound(
    path: Path, data: Rows, rate: int, container: str, subtype: str, tags: Mapping[str, str]
) -> None:
    """Raises `OutOfRange` rather than clip."""
    size = data.shape[0] * data.shape[1] * {**PCM_BITS, **FLOAT_BITS}[subtype] // 8
    container = "RF64" if container == "WAV" and size > WAV_LIMIT_BYTES else container
    try:
        with soundfile.SoundFile(path, "w", rate, data.shape[1], subtype, format=container) as file:
            for name, text in tags.items() if container != "W64" else ():
                setattr(file, name, text)
            for block in blocks(data):
                file.write(_encoded(block, subtype))
    except (soundfile.LibsndfileError, AssertionError) as error:
        _raise_system_error(path)
        raise ValueError(f"cannot write {path.name}: {error}") from error
    except OutOfRange:
        if container != "FLAC":
            raise
        raise ValueError(
            "the signal has gaps or exceeds full scale, which FLAC would clip; write WAV"
        ) from None
    if soundfile.info(path).frames != data.shape[0]:
        _raise_system_error(path)
        raise OSError(f"{path.name} was cut short")


def _encoded(block: Array, subtype: str) -> Array:
    if subtype in FLOAT_BITS:
        return np.ascontiguousarray(block, f"f{FLOAT_BITS[subtype] // 8}")
    # Rounded here, since libsndfile rounds down. It takes the high bits of 16 or 32.
    bits = PCM_BITS[subtype]
    held = np.dtype(np.int16 if bits <= 16 else np.int32)
    levels = Coding(held, 2.0 ** (1 - bits)).encode(block)
    spare = 8 * held.itemsize - bits
    if spare and not -(2 ** (bits - 1)) <= levels.min() <= levels.max() < 2 ** (bits - 1):
        raise OutOfRange("the signal exceeds full scale")
    return np.ascontiguousarray(levels << spare if spare else levels)


def _raise_system_error(path: Path) -> None:
    """libsndfile reports a full disk as "System error". One more write shows the real cause."""
    with path.open("ab") as file:
        file.write(bytes(1 << 16))
        os.fsync(file.fileno())
