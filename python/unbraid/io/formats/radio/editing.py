"""SigMF with new samples. In the metadata, only checksums and the data file's name change."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from unbraid.io import rows
from unbraid.io.formats import ending_of, stored
from unbraid.io.formats.radio.metadata import Metadata
from unbraid.io.formats.stored import SourceFile, Stored
from unbraid.io.recording import Original, Recording

META, DATA, ARCHIVE = ".sigmf-meta", ".sigmf-data", ".sigmf"
DATASET_NAME = re.compile(rb'("core:dataset"\s*:\s*)"(?:[^"\\]|\\.)*"')


@dataclass(frozen=True)
class Dataset:
    """One recording: its description, and the stretch of a file that holds its data."""

    metadata: Metadata
    stretch: range
    parts: list[Stored]

    @property
    def n_samples(self) -> int:
        return sum(part.shape[0] for part in self.parts)

    @property
    def stated_checksum(self) -> str:
        return str(self.metadata.general.get("core:sha512", ""))

    def checksum(self, file: SourceFile) -> str:
        digest = hashlib.sha512()
        for start in self.stretch[:: rows.BLOCK_BYTES]:
            digest.update(file.array(start, min(rows.BLOCK_BYTES, self.stretch.stop - start)).data)
        return digest.hexdigest()

    def metadata_for(self, written: Path) -> bytes:
        content, stated = self.metadata.content, self.stated_checksum.encode()
        return (
            content.replace(stated, self.checksum(SourceFile(written)).encode())
            if stated
            else content
        )


@dataclass(frozen=True)
class SigmfPair(Original):
    dataset: Dataset

    def files_at(self, target: Path) -> list[Path]:
        ending = self.dataset.parts[0].file.path.suffix
        is_pair = ending_of(target) in (META, DATA)
        return [target.with_suffix(META), target.with_suffix(ending)] if is_pair else []

    def write_copy(self, target: Path, recording: Recording) -> list[str]:
        meta_file, data_file = self.files_at(target)
        with _unclipped():
            stored.write_edited(
                self.dataset.parts, data_file, recording.data, recording.changed_channels()
            )
        name = json.dumps(data_file.name).encode()
        content = self.dataset.metadata_for(data_file)
        meta_file.write_bytes(DATASET_NAME.sub(lambda field: field[1] + name, content))
        return []


@dataclass(frozen=True)
class SigmfArchive(Original):
    datasets: list[Dataset]
    texts: list[range]
    """Where the archive's metadata files lie."""
    side_by_side: bool
    """Whether each recording is a channel. If not, they lie end to end."""

    def write_copy(self, target: Path, recording: Recording) -> list[str]:
        """Nothing changes its size, so all is replaced within a copy."""
        source, changed = self.datasets[0].parts[0].file, recording.changed_channels()
        kept = sorted(set(range(len(recording.channels))) - set(changed))
        data, start = recording.data, 0
        with target.open("wb") as file, _unclipped():
            source.copy_to(file)
            for k, dataset in enumerate(self.datasets):
                if self.side_by_side:
                    data, start, kept = (
                        rows.columns(recording.data, [k]),
                        0,
                        [0] * (k not in changed),
                    )
                for part in dataset.parts:
                    part.write(file, rows.span(data, start, start + part.shape[0]), kept)
                    start += part.shape[0]
            file.flush()
            renewed = {d.metadata.content: d.metadata_for(target) for d in self.datasets}
            for text in self.texts:
                content = source.array(text.start, len(text)).tobytes()
                content = renewed.get(content, content)
                for old, new in renewed.items():  # A collection holds its members' checksums.
                    content = content.replace(_digest(old), _digest(new))
                file.seek(text.start)
                file.write(content)
        return []


@contextmanager
def _unclipped() -> Iterator[None]:
    try:
        yield
    except stored.OutOfRange as error:
        raise ValueError(f"{error}, which SigMF would clip; write NPY") from None


def _digest(content: bytes) -> bytes:
    return hashlib.sha512(content).hexdigest().encode()
