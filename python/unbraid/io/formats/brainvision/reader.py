"""From BrainVision's files to a recording."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import mne
import numpy as np

from unbraid.io import units
from unbraid.io.formats import mne_objects
from unbraid.io.formats.brainvision.editing import BrainVisionFiles, fields_of
from unbraid.io.formats.stored import Coding, SourceFile, Stored
from unbraid.io.recording import ReadOptions, Recording

NUMBERS = {"INT_16": "i2", "INT_32": "i4", "IEEE_FLOAT_32": "f4"}
FIRST_DATE = re.compile(rb"^Mk\d+=New Segment,.*,(\d{20})", re.MULTILINE)


def read(path: Path, _options: ReadOptions) -> Recording:
    fields = fields_of(path.read_bytes())
    named = [path.parent / fields.get("markerfile", ""), path.with_suffix(".vmrk")]
    markers = next((file for file in named if file.is_file() and fields.get("markerfile")), None)
    recording = mne_objects.opened(_raw, path, markers=markers)
    entries = [
        [*fields[f"ch{k + 1}"].split(","), "", "", ""] for k in range(len(recording.channels))
    ]
    references = {entry[1] for entry in entries} - {""}
    recording = replace(
        recording,
        files=[*recording.files, *filter(None, [markers])],
        reference=references.pop() if len(references) == 1 else "",
    )
    # MNE takes the length from the size of the data file, and so reads a cut one as whole.
    if recording.n_samples < (stated := int(fields.get("datapoints", 0))):
        raise ValueError(
            f"it is truncated: {recording.n_samples:,} of {stated:,} samples are there"
        )
    if fields["dataformat"] != "BINARY":
        return recording

    # The samples are read as they are edited. MNE also ignores their byte order, and some units.
    converted = [units.in_si(entry[3] or "µV") for entry in entries]
    gains = [float(entry[2] or 1) * f for entry, (_, f) in zip(entries, converted, strict=True)]
    order = ">" if fields.get("usebigendianorder") == "YES" else "<"
    samples = Stored(
        SourceFile(recording.files[0]),
        0,
        (stated or recording.n_samples, len(entries)),
        Coding(np.dtype(order + NUMBERS[fields["binaryformat"]]), np.array(gains), values=float),
        by_channel=fields["dataorientation"] == "VECTORIZED",
    )
    if not stated and samples.file.size > samples.end:
        raise ValueError("it is truncated: its data file ends in the middle of a sample")
    channels = [
        # MNE takes an electrode without a position for something else.
        replace(
            c,
            unit=unit.replace("n/a", ""),
            type="eeg" if (c.type, unit) == ("misc", "V") else c.type,
        )
        for c, (unit, _) in zip(recording.channels, converted, strict=True)
    ]
    original = BrainVisionFiles(path, markers, samples)
    return replace(recording, data=samples.rows(), channels=channels, original=original)


def _raw(path: Path, markers: Path | None, verbose: str) -> Any:
    """The markers are read apart, since MNE's search for their date fails unless they are UTF-8."""
    raw = mne.io.read_raw_brainvision(path, overrides={"marker_fname": False}, verbose=verbose)
    if markers is None:
        return raw
    raw.set_annotations(mne.read_annotations(markers, raw.info["sfreq"]), verbose=verbose)
    for digits in FIRST_DATE.findall(markers.read_bytes())[:1]:
        with suppress(ValueError):  # Zeros stand for no date.
            raw.set_meas_date(
                datetime.strptime(digits.decode(), "%Y%m%d%H%M%S%f").replace(tzinfo=UTC)
            )
    return raw
