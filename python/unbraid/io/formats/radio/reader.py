"""From SigMF to a recording."""

from __future__ import annotations

import tarfile
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from unbraid.io.formats import ending_of, stored
from unbraid.io.formats.radio.editing import ARCHIVE, DATA, META, Dataset, SigmfArchive, SigmfPair
from unbraid.io.formats.radio.metadata import Metadata
from unbraid.io.formats.stored import SourceFile
from unbraid.io.joining import join
from unbraid.io.recording import Measurement, ReadOptions, Recording, listing, numbered_channels


def read(path: Path, options: ReadOptions) -> Recording:
    if ending_of(path) == ARCHIVE:
        return _read_archive(path, options.variable)
    meta_file = path.with_suffix(META)
    if not meta_file.exists():
        raise ValueError(f"its description, {meta_file.name}, is missing")
    metadata = Metadata(meta_file.read_bytes())
    data_file = path.with_name(_data_name(metadata, meta_file.name))
    if not data_file.is_file():
        raise ValueError(f"its data, {data_file.name}, is missing")
    file = SourceFile(data_file)
    dataset = _dataset(metadata, file, range(file.size))
    original = SigmfPair(path, dataset)
    return replace(_recording(dataset), files=[meta_file, data_file], original=original)


def _read_archive(path: Path, wanted: str | None) -> Recording:
    """Its recordings are joined like several files."""
    with tarfile.open(path, "r:") as archive:
        members = {
            PurePosixPath(member.name): range(member.offset_data, member.offset_data + member.size)
            for member in archive
            if member.isfile() and not PurePosixPath(member.name).name.startswith("._")
        }
    described = [name for name in members if name.suffix == META]
    names = [name for name in described if wanted is None or fnmatchcase(name.stem, wanted)]
    if not names:
        there = f" called {wanted!r}; there are {listing([name.stem for name in described])}"
        raise ValueError(f"it holds no recording{there if described else ''}")
    file, datasets = SourceFile(path), []
    for name in names:
        metadata = Metadata(file.array(members[name].start, len(members[name])).tobytes())
        data_name = name.with_name(_data_name(metadata, name.name))
        if data_name not in members:
            raise ValueError(f"its data, {data_name.name}, is missing")
        datasets.append(_dataset(metadata, file, members[data_name]))
    try:
        recording = join(list(map(_recording, datasets)), [name.name for name in names])
    except ValueError as error:
        raise ValueError(f"{error}; choose a recording with --variable") from None
    texts = [place for name, place in members.items() if name.suffix in (META, ".sigmf-collection")]
    original = SigmfArchive(path, datasets, texts, recording.file_a_channel)
    return replace(recording, original=original, file_a_channel=False)


def _data_name(metadata: Metadata, meta_name: str) -> str:
    stated = metadata.general.get("core:dataset")
    return PurePosixPath(stated).name if stated else PurePosixPath(meta_name).stem + DATA


def _dataset(metadata: Metadata, file: SourceFile, stretch: range) -> Dataset:
    dataset = Dataset(metadata, stretch, metadata.parts(file, stretch.start, len(stretch)))
    if dataset.stated_checksum and dataset.stated_checksum.lower() != dataset.checksum(file):
        raise ValueError("it is damaged or truncated: its data does not match its checksum")
    return dataset


def _recording(dataset: Dataset) -> Recording:
    data, metadata = stored.joined(dataset.parts), dataset.metadata
    return Recording(
        data,
        numbered_channels(data.shape[1]),
        metadata.rate,
        metadata.events(dataset.n_samples),
        named=False,
        measurement=Measurement(metadata.date),
    )
