"""BrainVision's files with new samples. In the two texts, only the files' names change."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from unbraid.io.formats import stored
from unbraid.io.formats.stored import Stored
from unbraid.io.recording import Original, Recording

FIELD = re.compile(rb"^(\w+) *= *([^\r\n]*)", re.MULTILINE)


@dataclass(frozen=True)
class BrainVisionFiles(Original):
    markers: Path | None
    samples: Stored

    def files_at(self, target: Path) -> list[Path]:
        if not super().files_at(target):
            return []
        return [target, *map(target.with_suffix, (".eeg", ".vmrk") if self.markers else (".eeg",))]

    def write_copy(self, target: Path, recording: Recording) -> list[str]:
        data_file, marker_file = target.with_suffix(".eeg"), target.with_suffix(".vmrk")
        changes, notes = {"datafile": data_file.name, "markerfile": marker_file.name}, []
        try:
            stored.write_edited(
                [self.samples], data_file, recording.data, recording.changed_channels()
            )
        except stored.OutOfRange:
            floats = replace(self.samples.coding, number=np.dtype("<f4"))
            with data_file.open("wb") as file:
                stored.write_values(file, recording.data, floats, self.samples.by_channel)
            changes |= {"binaryformat": "IEEE_FLOAT_32", "usebigendianorder": "NO"}
            notes.append("The new values do not fit in integers, so they were written as floats.")
        target.write_bytes(_with_fields(self.path.read_bytes(), changes))
        if self.markers:
            marker_file.write_bytes(_with_fields(self.markers.read_bytes(), changes))
        return notes


def fields_of(content: bytes) -> dict[str, str]:
    """The first value of each key, under its name in lower case."""
    encoding, pairs = _encoding(content), reversed(FIELD.findall(content))
    return {key.decode().lower(): value.decode(encoding, "replace").strip() for key, value in pairs}


def _with_fields(content: bytes, changes: dict[str, str]) -> bytes:
    def changed(field: re.Match[bytes]) -> bytes:
        value = changes.get(field[1].decode().lower())
        if value is None:
            return field[0]
        return field[0].removesuffix(field[2]) + value.encode(_encoding(content))

    return FIELD.sub(changed, content)


def _encoding(content: bytes) -> str:
    """UTF-8 where it says so; and where it says nothing and is ASCII, as MNE reads it."""
    is_unicode = b"Codepage=UTF-8" in content or (content.isascii() and b"Codepage" not in content)
    return "utf-8" if is_unicode else "cp1252"
