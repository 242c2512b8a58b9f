"""The chunks of WAV and RF64, where libsndfile reads too little or writes too few."""

from __future__ import annotations

import re
import struct
from pathlib import Path

import numpy as np

from unbraid.io.formats.sound.encoding import WAV_LIMIT_BYTES
from unbraid.io.formats.stored import Coding, SourceFile, write_values
from unbraid.io.rows import Rows

CHUNK = struct.Struct("<4sI")
FORMAT = struct.Struct("<HHIIHH")
"""The kind of numbers, channels, frames a second, bytes a second, bytes a frame, and bits."""
FLOAT_KIND, EXTENSIBLE_KIND = 3, 0xFFFE
SIZE_LIMIT = 2**32
UNKNOWN_SIZES = range(2**31 - 2**16, 2**31 + 1), range(2**32 - 2**16, 2**32)
"""What programs that write to a pipe put in the header for the length."""
APPENDED_TAG = re.compile(rb"\0?(TAG|ID3|APETAGEX)")
LONGEST_FILLING = 4096
"""Recorders fill their last sector. More bytes than that, in no chunk, are samples."""


def is_little_endian(file: SourceFile) -> bool:
    return file.array(0, 4).tobytes() in (b"RIFF", b"RF64")


def is_placeholder(size: int) -> bool:
    return any(size in sizes for sizes in UNKNOWN_SIZES)


def data_bytes(file: SourceFile, offset: int) -> int:
    """The real size of the data chunk at `offset`, whose header is wrong in three common cases.

    The size has wrapped around at 4 GB, is a placeholder, or was last updated before a crash.
    """
    stated, rest = int(file.array(offset - 4, 1, "<u4")[0]), file.size - offset
    for size in range(stated, rest + 1, SIZE_LIMIT):
        if (size and rest - size <= LONGEST_FILLING) or _ends_at(file, offset + size):
            return size
    return rest


def _ends_at(file: SourceFile, position: int) -> bool:
    following = file.array(position, min(CHUNK.size + 1, file.size - position)).tobytes()
    for skipped in range(len(following) - CHUNK.size + 1):  # An odd chunk is padded.
        name, size = CHUNK.unpack_from(following, skipped)
        if re.fullmatch(rb"[\w ]{4}", name) and position + CHUNK.size + size <= file.size:
            return True
    return bool(APPENDED_TAG.match(following))


def write_as_floats(source: SourceFile, target: Path, data: Rows, end: int | None) -> None:
    """The file's other chunks around `data`. `end` is where its samples stop, if that is known."""
    chunks, position = [], 12
    while True:
        name, size = CHUNK.unpack(source.array(position, CHUNK.size).tobytes())
        position += CHUNK.size
        if name == b"data":
            break
        body = source.array(position, size).tobytes()
        if name not in (b"ds64", b"fact"):
            chunks.append(_chunk(name, _float_format(body) if name == b"fmt " else body))
        position += size + size % 2
    end = end or position + size
    end = min(end + end % 2, source.size)
    frames, size = data.shape[0], 4 * data.shape[0] * data.shape[1]
    head = b"".join([*chunks, _chunk(b"fact", struct.pack("<I", min(frames, SIZE_LIMIT - 1)))])
    total = 4 + len(head) + CHUNK.size + size + source.size - end
    kind = b"RIFF"
    if total > WAV_LIMIT_BYTES:
        head = _chunk(b"ds64", struct.pack("<QQQI", total + 36, size, frames, 0)) + head
        kind, total, size = b"RF64", SIZE_LIMIT - 1, SIZE_LIMIT - 1
    with target.open("wb") as file:
        file.write(CHUNK.pack(kind, total) + b"WAVE" + head + CHUNK.pack(b"data", size))
        write_values(file, data, Coding(np.dtype("<f4")))
        source.copy_to(file, end)


def _float_format(body: bytes) -> bytes:
    kind, channels, rate, *_ = FORMAT.unpack_from(body)
    sizes = (channels, rate, 4 * channels * rate, 4 * channels, 32)
    if kind != EXTENSIBLE_KIND:
        return FORMAT.pack(FLOAT_KIND, *sizes) + bytes(2)
    mask = body[20:24]
    extension = body[16:18] + struct.pack("<H4sH", 32, mask, FLOAT_KIND) + body[26:]
    return FORMAT.pack(kind, *sizes) + extension


def _chunk(name: bytes, body: bytes) -> bytes:
    return CHUNK.pack(name, len(body)) + body + bytes(len(body) % 2)
