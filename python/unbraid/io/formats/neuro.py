"""FIF, EEGLAB and BrainVision, through MNE."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import mne
import numpy as np
from mne.io.constants import FIFF

from unbraid.io.recording import Channel, Event, ReadOptions, Recording
from unbraid.io.rows import Array, LazyRows

UNITS = {FIFF.FIFF_UNIT_V: "V", FIFF.FIFF_UNIT_T: "T", FIFF.FIFF_UNIT_T_M: "T/m"}
DAMAGE = re.compile(r"Invalid tag|possibly corrupt|Split raw file detected but", re.IGNORECASE)
"""MNE warns with these words, and goes on with the part that it could read."""


def read(path: Path, _options: ReadOptions) -> Recording:
    ending = path.suffix.lower()
    if ending == ".set":
        raw, name = open_raw(mne.io.read_raw_eeglab, path), "eeglab"
    elif ending == ".vhdr":
        raw, name = open_raw(mne.io.read_raw_brainvision, path), "brainvision"
        _require_whole_brainvision(raw, path)
    else:
        # A compressed file would be unpacked from its start for every block.
        raw = open_raw(mne.io.read_raw_fif, path, allow_maxshield="yes", preload=ending == ".gz")
        name = "fif"
    recording = replace(from_raw(raw), format=name)
    try:
        recording.data[-1:]  # A truncated file fails here, and not after a long fit.
    except RuntimeError as error:  # MNE's words for it ask for a bug report.
        raise ValueError("it is truncated: its last samples are missing") from error
    return recording


def open_raw(reader: Callable[..., Any], path: Path, **arguments: Any) -> Any:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            raw = reader(path, verbose="warning", **arguments)
        except TypeError as error:
            if "number of trials" not in str(error):
                raise
            raise ValueError("it holds epochs; fit those with unbraid.mne.fit_ica") from error
        finally:
            for warning in caught:
                if DAMAGE.search(str(warning.message)):
                    raise ValueError(f"it is damaged or truncated: {warning.message}")
    return raw


def from_raw(raw: Any) -> Recording:
    """An `mne.io.Raw` as a recording, in volts and teslas."""
    rate = float(raw.info["sfreq"])
    channels = [
        Channel(
            entry["ch_name"],
            kind,
            UNITS.get(entry["unit"], ""),
            entry["ch_name"] in raw.info["bads"],
        )
        for entry, kind in zip(raw.info["chs"], raw.get_channel_types(), strict=True)
    ]
    marks = raw.annotations
    events = [
        Event(
            (onset - raw.first_time) * rate, duration * rate, str(text), tuple(names), dict(extras)
        )
        for onset, duration, text, names, extras in zip(
            marks.onset,
            marks.duration,
            marks.description,
            marks.ch_names,
            marks.extras,
            strict=True,
        )
    ]

    def fetch(start: int, stop: int) -> Array:
        block: Array = raw.get_data(start=start, stop=stop, verbose="error").T
        return block

    return Recording(
        LazyRows((raw.n_times, len(channels)), np.float64, fetch),
        channels,
        rate,
        events,
        files=[Path(name) for name in raw.filenames if name],
        origin={"raw": raw},
    )


def _require_whole_brainvision(raw: Any, header: Path) -> None:
    """MNE takes the length from the size of the data file, and so reads a cut one as whole."""
    fields = dict(re.findall(rb"^(Data\w+) *= *(\w+)", header.read_bytes(), re.MULTILINE))
    if raw.n_times < (stated := int(fields.get(b"DataPoints", 0))):
        raise ValueError(f"it is truncated: {raw.n_times:,} of {stated:,} samples are there")
    row_bytes = (2 if raw.orig_format == "short" else 4) * len(raw.ch_names)
    if fields.get(b"DataFormat") == b"BINARY" and Path(raw.filenames[0]).stat().st_size % row_bytes:
        raise ValueError("it is truncated: its data file ends in the middle of a sample")
