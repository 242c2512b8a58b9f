"""EEGLAB and BrainVision, through MNE."""

from __future__ import annotations

import re
from pathlib import Path

import mne

from unbraid.io.formats.mne_objects import opened
from unbraid.io.recording import ReadOptions, Recording


def read(path: Path, _options: ReadOptions) -> Recording:
    if path.suffix.lower() == ".set":
        try:
            return opened(mne.io.read_raw_eeglab, path)
        except TypeError:
            return opened(mne.read_epochs_eeglab, path)
    recording = opened(mne.io.read_raw_brainvision, path)
    # MNE takes the length from the size of the data file, and so reads a cut one as whole.
    fields = dict(re.findall(rb"^(\w+) *= *(\w+)", path.read_bytes(), re.MULTILINE))
    if recording.n_samples < (stated := int(fields.get(b"DataPoints", 0))):
        raise ValueError(
            f"it is truncated: {recording.n_samples:,} of {stated:,} samples are there"
        )
    row_bytes = (2 if fields.get(b"BinaryFormat") == b"INT_16" else 4) * len(recording.channels)
    if fields.get(b"DataFormat") == b"BINARY" and recording.files[0].stat().st_size % row_bytes:
        raise ValueError("it is truncated: its data file ends in the middle of a sample")
    return recording
