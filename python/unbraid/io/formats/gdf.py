"""GDF, through MNE."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from pathlib import Path

import mne
import numpy as np

from unbraid.io import units
from unbraid.io.formats import mne_objects
from unbraid.io.formats.stored import SourceFile
from unbraid.io.recording import BOUNDARY, Event, ReadOptions, Recording, listing

NEW_SEGMENT = "32766"
CODED_UNITS = {4256: "V", 4274: "V", 4275: "V", 4276: "nV"}
"""From version 2 on. MNE has turned millivolts (4274) and microvolts (4275) into volts."""


def read(path: Path, _options: ReadOptions) -> Recording:
    stated_units, per_record = _signal_fields(SourceFile(path))
    # MNE resamples the slower channels, which leaves steps between blocks unless it has them all.
    common, n_common = Counter(per_record).most_common(1)[0]
    recording = mne_objects.opened(mne.io.read_raw_gdf, path, preload=n_common < len(per_record))
    any_volts = any(units.conversion(unit, "V") for unit in stated_units)
    channels, others = [], []
    for channel, unit, count in zip(recording.channels, stated_units, per_record, strict=True):
        is_voltage = units.conversion(unit, "V") or not any_volts
        if count != common:
            others.append(channel.name)
        is_guess = channel.type == "eeg" and (count != common or not is_voltage)
        channels.append(replace(channel, type="misc" if is_guess else channel.type, unit=unit))
    joins = [Event(e.start, 0, BOUNDARY) for e in recording.events if e.text == NEW_SEGMENT]
    return replace(
        recording,
        channels=channels,
        events=[*recording.events, *joins],
        notes=[f"At another sample rate, and so resampled: {listing(others)}."] * bool(others),
    ).in_si_units()


def _signal_fields(file: SourceFile) -> tuple[list[str], list[int]]:
    """Each signal's unit as MNE gives it, and its samples a record. MNE tells neither."""
    version = file.array(0, 8).tobytes()
    if not version.startswith(b"GDF"):
        raise ValueError("it does not start with the header of GDF")
    count, is_first = int(file.array(252, 1, "<u2")[0]), float(version[4:]) < 1.9
    texts = file.array(256 + 96 * count, count, "S8" if is_first else "S6")
    stated = [text.decode("latin-1").strip(" \0") for text in texts]
    if is_first:
        stated = ["V" if unit.startswith("uV") else unit for unit in stated]
    else:
        codes = file.array(256 + 102 * count, count, "<u2")
        stated = [CODED_UNITS.get(code, unit) for code, unit in zip(codes, stated, strict=True)]
    return stated, np.ravel(file.array(256 + 216 * count, count, "<u4")).tolist()
