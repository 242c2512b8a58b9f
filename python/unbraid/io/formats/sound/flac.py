"""The metadata blocks of FLAC, of which libsndfile keeps only some comments."""

from __future__ import annotations

from pathlib import Path

from unbraid.io.formats.stored import SourceFile

LAST_BLOCK = 0x80
PADDING, SEEK_TABLE = 1, 3
STREAM_INFO_END = 42
"""From the start of the stream: its mark, the first block's header, and that block."""


def take_metadata(target: Path, source: SourceFile) -> None:
    """Gives a newly encoded file all that stands before the sound in `source`."""
    encoded = SourceFile(target)
    new, _ = _head(encoded)
    head, start = _head(source)
    head[start + 8 : start + STREAM_INFO_END] = new[8:STREAM_INFO_END]
    joined = target.with_name(f"{target.name}.part")
    with joined.open("wb") as file:
        file.write(head)
        encoded.copy_to(file, len(new))
    joined.replace(target)


def _head(file: SourceFile) -> tuple[bytearray, int]:
    """The bytes before the first frame, and where the stream starts in them."""
    first = file.array(0, 10).tobytes()
    # An ID3 tag may come first. Its size has seven bits a byte.
    start = 10 + sum(b << 7 * k for k, b in enumerate(first[:5:-1])) if first[:3] == b"ID3" else 0
    head, kind = bytearray(file.array(0, start + 4)), 0
    while not kind & LAST_BLOCK:
        kind, *size = file.array(len(head), 4).tolist()
        block = file.array(len(head) + 4, int.from_bytes(size)).tobytes()
        if kind & ~LAST_BLOCK == SEEK_TABLE:  # It points to frames that have moved.
            kind, block = kind & LAST_BLOCK | PADDING, bytes(len(block))
        head += bytes([kind, *size]) + block
    return head, start
