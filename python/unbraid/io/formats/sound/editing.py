"""A sound file with new samples, and its tags, cues, pictures and channel mask as they were."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from unbraid.io.formats import stored
from unbraid.io.formats.sound import flac, riff
from unbraid.io.formats.sound.encoding import TO_FLOATS, write_sound
from unbraid.io.formats.stored import SourceFile, Stored
from unbraid.io.recording import Original, Recording

FROM_CODEC = "It was written as floats, since compressing it again would change the sound."


@dataclass(frozen=True)
class SoundFile(Original):
    file: SourceFile
    container: str
    subtype: str
    tags: Mapping[str, str]
    """The texts that libsndfile knows, such as the title."""
    samples: Stored | None
    """None if they are compressed."""

    def files_at(self, target: Path) -> list[Path]:
        return [] if self.container in ("MP3", "OGG") else super().files_at(target)

    def write_copy(self, target: Path, recording: Recording) -> list[str]:
        data, rate = recording.data, round(recording.sample_rate or 0)
        if self.container == "FLAC":
            write_sound(target, data, rate, "FLAC", self.subtype, {})
            flac.take_metadata(target, self.file)
            return []
        if self.samples:
            with suppress(stored.OutOfRange):
                stored.write_edited([self.samples], target, data, recording.changed_channels())
                return []
        notes = [TO_FLOATS if self.samples else FROM_CODEC]
        if riff.is_little_endian(self.file):
            riff.write_as_floats(
                self.file, target, data, self.samples.end if self.samples else None
            )
            return notes
        write_sound(target, data, rate, self.container, "FLOAT", self.tags)
        return [*notes, "Of its other contents, only the text tags were kept."]
