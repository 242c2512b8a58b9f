"""From a FIF file to a recording."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import mne

from unbraid.io.formats import mne_objects
from unbraid.io.formats.fif.editing import FifFile
from unbraid.io.formats.stored import SourceFile
from unbraid.io.recording import ReadOptions, Recording


def read(path: Path, _options: ReadOptions) -> Recording:
    # A compressed file would be unpacked from its start for every block.
    is_packed = path.suffix.lower() == ".gz"
    try:
        recording = mne_objects.opened(
            mne.io.read_raw_fif, path, allow_maxshield="yes", preload=is_packed
        )
    except ValueError as error:
        if "No raw data" not in str(error):
            raise
        recording = _epochs(path)
    return recording if is_packed else replace(recording, original=FifFile(path, SourceFile(path)))


def _epochs(path: Path) -> Recording:
    try:
        # As stored: by default MNE would apply the projectors that the file only offers.
        return mne_objects.opened(mne.read_epochs, path, proj=False)
    except ValueError as error:
        if not str(error).startswith("Could not find"):
            raise
        raise ValueError("it holds neither a continuous recording nor epochs") from error
