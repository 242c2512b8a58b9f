"""A FIF file with new samples in its data tags, and every other tag as it was."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from mne.io.constants import FIFF

from unbraid.io.formats import stored
from unbraid.io.formats.fif import writer
from unbraid.io.formats.stored import Coding, SourceFile, Stored
from unbraid.io.recording import Original, Recording

TAG = struct.Struct(">iIii")
"""Its kind, type, size, and the place of the next: 0 if that follows, and -1 if there is none."""
NUMBERS = {
    FIFF.FIFFT_SHORT: ">i2",
    FIFF.FIFFT_DAU_PACK16: ">i2",
    FIFF.FIFFT_INT: ">i4",
    FIFF.FIFFT_FLOAT: ">f4",
    FIFF.FIFFT_DOUBLE: ">f8",
    FIFF.FIFFT_COMPLEX_FLOAT: ">c8",
    FIFF.FIFFT_COMPLEX_DOUBLE: ">c16",
}
NUMBER_BITS = 0xFFFF
"""Of a tag's type. The others say that it is a matrix."""


@dataclass(frozen=True)
class FifFile(Original):
    file: SourceFile

    def write_copy(self, target: Path, recording: Recording) -> list[str]:
        """MNE writes it anew if it is split or has skips, or if more than samples changed."""
        assert recording.as_read is not None
        parts = list(self._parts(recording.as_read))
        is_whole = sum(part.shape[0] for part in parts) == recording.n_samples
        if is_whole and list(recording.channels) == list(recording.as_read.channels):
            with suppress(stored.OutOfRange):
                stored.write_edited(parts, target, recording.data, recording.changed_channels())
                return []
            target.unlink()
        return writer.write(target, recording)

    def _parts(self, recording: Recording) -> Iterator[Stored]:
        assert recording.measurement is not None
        entries = recording.measurement.info["chs"]
        in_epochs, width = bool(recording.trials), len(entries)
        gains = np.array(
            [e["cal"] * (e.get("scale", 1) if in_epochs else e["range"]) for e in entries]
        )
        wanted = FIFF.FIFF_EPOCH if in_epochs else FIFF.FIFF_DATA_BUFFER
        for kind, number_type, offset, size in self._tags():
            if kind != wanted:
                continue
            coding = Coding(np.dtype(NUMBERS[number_type & NUMBER_BITS]), gains)
            row_bytes = width * coding.number.itemsize
            # The epochs are one matrix, followed by its shape.
            length = recording.trials[0] if in_epochs else size // row_bytes
            step = length * row_bytes
            for start in range(offset, offset + (size - 16 * in_epochs) // step * step, step):
                yield Stored(self.file, start, (length, width), coding, by_channel=in_epochs)

    def _tags(self) -> Iterator[tuple[int, int, int, int]]:
        """Each tag's kind and type, and the place and size of its data."""
        position = 0
        with self.file.path.open("rb", buffering=0) as file:
            while file.seek(position) + TAG.size <= self.file.size:
                kind, number_type, size, following = TAG.unpack(file.read(TAG.size))
                yield kind, number_type, position + TAG.size, size
                following = following or position + TAG.size + size
                if following <= position:
                    return
                position = following
