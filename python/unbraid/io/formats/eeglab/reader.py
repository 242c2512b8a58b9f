"""From an EEGLAB data set to a recording.

MNE's reader is not used: it drops the reference, keeps one event of each epoch, and takes longer
to import than a short recording takes to clean.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from unbraid.io import layout
from unbraid.io.formats.arrays import ArrayForm
from unbraid.io.formats.eeglab.editing import MICROVOLT, SetFile
from unbraid.io.formats.matlab import variables
from unbraid.io.formats.matlab.variables import number
from unbraid.io.formats.stored import Coding, SourceFile, Stored
from unbraid.io.recording import Channel, Event, Measurement, ReadOptions, Recording, unique_names
from unbraid.io.rows import LazyRows, Rows

VOLTAGE_TYPES = ("eeg", "eog", "ecg", "emg", "seeg", "ecog", "dbs")
OTHER_TYPES = ("stim", "misc", "bio", "resp", "mag", "grad", "gsr", "temperature")
NUMERIC_BOUNDARY = -99
REFERENCES = {"common": "", "averef": "average"}
LARGEST_HEAD = 0.25
"""A radius in metres. Files leave out their unit, which is a metre over a power of ten."""


def read(path: Path, _options: ReadOptions) -> Recording:
    content = variables.load(path)
    eeg, home = content.get("EEG", content), ("EEG",) * ("EEG" in content)
    if missing := [name for name in ("data", "nbchan", "pnts", "srate") if name not in eeg]:
        raise ValueError(f"it is not one EEGLAB data set: it has no {missing[0]}")
    width, length, n_trials = int(eeg["nbchan"]), int(eeg["pnts"]), int(eeg.get("trials", 1))
    form = ArrayForm((width, length, n_trials), ["channels", "samples", "runs"], True)
    microvolts: Rows
    if isinstance(eeg["data"], str):
        samples = _data_file(path, eeg["data"], (length * n_trials, width))
        microvolts = samples.rows()
    elif np.size(eeg["data"]) == width * length * n_trials:
        array, samples = np.reshape(eeg["data"], form.shape, order="F"), None
        microvolts = layout.as_runs(array, form.axes).reshape(-1, width)
    else:
        raise ValueError(f"its data is not {layout.describe(form.shape)}, as its header says")
    reference = eeg["ref"] if isinstance(eeg.get("ref"), str) else ""
    has_components = variables.is_array(eeg.get("icaweights"))
    return Recording(
        LazyRows(
            microvolts.shape,
            float,
            lambda a, b: np.multiply(microvolts[a:b], MICROVOLT, dtype=float),
        ),
        _channels(_entries(eeg.get("chanlocs")), width),
        float(eeg["srate"]),
        [event for entry in _entries(eeg.get("event")) if (event := _event(entry))],
        files=[samples.file.path] if samples else [],
        trials=[length] * n_trials if n_trials > 1 else (),
        trial_start=(number(eeg.get("xmin")) or 0.0) if n_trials > 1 else 0.0,
        reference=REFERENCES.get(reference.lower(), reference),
        measurement=Measurement(single_precision=True),
        original=SetFile(
            path, SourceFile(path), home, frozenset(eeg), has_components, form, microvolts, samples
        ),
    )


def _data_file(path: Path, stated: str, shape: tuple[int, int]) -> Stored:
    """A set that was renamed still names its old data file."""
    candidates = [path.parent / PureWindowsPath(stated).name, path.with_suffix(".fdt")]
    found = next((file for file in candidates if file.is_file()), None)
    if found is None:
        raise ValueError(f"its data, {candidates[0].name}, is missing")
    is_by_channel = found.suffix.lower() == ".dat"
    samples = Stored(SourceFile(found), 0, shape, Coding(np.dtype("<f4")), is_by_channel)
    if samples.file.size < samples.end:
        raise ValueError("it is truncated: its last samples are missing")
    return samples


def _entries(struct: Any) -> list[dict[str, Any]]:
    """An array of structs, which comes as a list for each field unless it has one element."""
    if not isinstance(struct, Mapping) or not struct:
        return []
    if not all(isinstance(values, list) for values in struct.values()):
        return [dict(struct)]
    return [dict(zip(struct, row, strict=True)) for row in zip(*struct.values(), strict=True)]


def _channels(places: list[dict[str, Any]], count: int) -> list[Channel]:
    places = [*places, *[dict[str, Any]()] * count][:count]
    names = [_text(place.get("labels")) or f"EEG {k:03d}" for k, place in enumerate(places)]
    # EEGLAB's x points to the nose, and its y to the left.
    points = np.array([[number(place.get(axis)) for axis in "YXZ"] for place in places], float)
    points[:, 0] *= -1
    radii = np.linalg.norm(points, axis=1)
    if (is_placed := radii > 0).any():
        points /= 10 ** min(
            3, max(0, math.floor(math.log10(radii[is_placed].mean() / LARGEST_HEAD)) + 1)
        )
    channels = []
    for name, place, point, has_place in zip(
        unique_names(names), places, points, is_placed, strict=True
    ):
        kind = _text(place.get("type")).lower()
        kind = kind if kind in (*VOLTAGE_TYPES, *OTHER_TYPES) else "eeg"
        position = (float(point[0]), float(point[1]), float(point[2])) if has_place else None
        channels.append(Channel(name, kind, "V" * (kind in VOLTAGE_TYPES), position=position))
    return channels


def _event(entry: Mapping[str, Any]) -> Event | None:
    latency, kind = number(entry.get("latency")), entry.get("type")
    if latency is None or math.isnan(latency):
        return None
    text = "boundary" if number(kind) == NUMERIC_BOUNDARY else _text(kind)
    # Latencies count from 1, and a boundary at n + 0.5 lies between the samples n and n + 1.
    start = math.ceil(latency - 1) if text == "boundary" else latency - 1
    return Event(start, max(0.0, number(entry.get("duration")) or 0.0), text)


def _text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else "" if number(value) is None else str(value)
