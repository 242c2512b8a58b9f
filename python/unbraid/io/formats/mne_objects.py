"""Between MNE's objects and recordings."""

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

from unbraid.io.recording import Channel, Event, Measurement, Recording
from unbraid.io.rows import Array, LazyRows

UNITS = {FIFF.FIFF_UNIT_V: "V", FIFF.FIFF_UNIT_T: "T", FIFF.FIFF_UNIT_T_M: "T/m"}
ELECTRODE_TYPES = ("eeg", "seeg", "ecog", "dbs")
DAMAGE = re.compile(r"Invalid tag|possibly corrupt|Split raw file detected but", re.IGNORECASE)
"""MNE warns with these words, and goes on with the part that it could read."""


def opened(reader: Callable[..., Any], path: Path, **arguments: Any) -> Recording:
    """What one of MNE's readers makes of a file, if that is whole."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            recording = as_recording(reader(path, verbose="warning", **arguments))
        finally:
            for warning in caught:
                if DAMAGE.search(str(warning.message)):
                    raise ValueError(f"it is damaged or truncated: {warning.message}")
    try:
        recording.data[-1:]  # A truncated file fails here, and not after a long fit.
    except RuntimeError as error:  # MNE's words for it ask for a bug report.
        raise ValueError("it is truncated: its last samples are missing") from error
    return recording


def as_recording(inst: Any) -> Recording:
    if isinstance(inst, mne.io.BaseRaw):
        return _from_raw(inst)
    if isinstance(inst, mne.BaseEpochs):
        # Only once the bad ones are dropped is the number of epochs known.
        return _from_epochs(inst if inst.preload else inst.copy().drop_bad(verbose="error"))
    raise ValueError(f"MNE's Raw or Epochs is needed, not {type(inst).__name__}")


def measurement_info(recording: Recording) -> Any:
    """An `mne.Info` of the recording's channels, with all that the input's own held."""
    known = mne.io.get_channel_type_constants()
    names, measurement = recording.channel_names, recording.measurement or Measurement()
    types = [c.type if c.type in known else "misc" for c in recording.channels]
    if (info := recording.info) is None:
        info = mne.create_info(names, recording.sample_rate, types, "error")
        info = mne.Info(info, **{key: value for key, value in measurement.details.items() if value})
        info.set_meas_date(measurement.date)
        _place_and_measure(info, recording)
    else:
        info = mne.Info(info, sfreq=recording.sample_rate)
        changed = zip(names, types, info.get_channel_types(), strict=True)
        info.set_channel_types(
            {name: new for name, new, old in changed if new != old and old in known},
            on_unit_change="ignore",
            verbose="error",
        )
    info["bads"] = [channel.name for channel in recording.channels if channel.bad]
    return info


def _place_and_measure(info: Any, recording: Recording) -> None:
    electrodes = {
        c.name: c.position for c in recording.channels if c.position and c.type in ELECTRODE_TYPES
    }
    if electrodes:
        montage = mne.channels.make_dig_montage(electrodes, coord_frame="head")
        info.set_montage(montage, on_missing="ignore", verbose="error")
    codes = {unit: code for code, unit in UNITS.items()}
    for entry, channel in zip(info["chs"], recording.channels, strict=True):
        if channel.position:
            entry["loc"][:3] = channel.position
        if channel.unit:
            entry["unit"] = codes.get(channel.unit, FIFF.FIFF_UNIT_NONE)


def _from_raw(raw: Any) -> Recording:
    rate, marks = float(raw.info["sfreq"]), raw.annotations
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

    data = LazyRows((raw.n_times, len(raw.ch_names)), fetch(0, 1).dtype, fetch)
    measurement = Measurement(
        raw.info["meas_date"],
        int(raw.first_samp),
        raw.info,
        single_precision=raw.orig_format in ("short", "single"),
    )
    files = [Path(name) for name in raw.filenames if name]
    return replace(_described(data, measurement), events=events, files=files)


def _from_epochs(epochs: Any) -> Recording:
    length, n_channels = len(epochs.times), len(epochs.ch_names)
    if len(epochs) == 0:
        raise ValueError("all of its epochs were dropped")

    def fetch(start: int, stop: int) -> Array:
        first, skipped = divmod(start, length)
        wanted = slice(first, -(-stop // length))
        block: Array = epochs.get_data(item=wanted, copy=False, verbose="error")
        return block.transpose(0, 2, 1).reshape(-1, n_channels)[skipped : skipped + stop - start]

    data = LazyRows((len(epochs) * length, n_channels), fetch(0, 1).dtype, fetch)
    recording = replace(
        _described(data, Measurement(epochs.info["meas_date"], 0, epochs.info, epochs)),
        trials=[length] * len(epochs),
        trial_start=float(epochs.tmin),
    )
    names = {code: name for name, code in epochs.event_id.items()}
    zeros = zip(recording.trial_zeros(), epochs.events[:, 2], strict=True)
    return replace(recording, events=[Event(at, 0, names.get(k, str(k))) for at, k in zeros])


def channels_of(info: Any) -> list[Channel]:
    return [
        Channel(
            entry["ch_name"],
            kind,
            UNITS.get(entry["unit"], ""),
            entry["ch_name"] in info["bads"],
            _position(entry, info["dev_head_t"]),
        )
        for entry, kind in zip(info["chs"], info.get_channel_types(), strict=True)
    ]


def _described(data: LazyRows, measurement: Measurement) -> Recording:
    info = measurement.info
    return Recording(
        data,
        channels_of(info),
        float(info["sfreq"]),
        reference="custom" if info["custom_ref_applied"] else "",
        measurement=measurement,
    )


def _position(entry: Any, device_to_head: Any) -> tuple[float, float, float] | None:
    point = entry["loc"][:3]
    if not (np.isfinite(point).all() and point.any()):
        return None
    if entry["coord_frame"] == FIFF.FIFFV_COORD_DEVICE and device_to_head is not None:
        point = mne.transforms.apply_trans(device_to_head, point)
    return float(point[0]), float(point[1]), float(point[2])
