"""From a MAT file to a recording."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from unbraid.io import layout, rows
from unbraid.io.formats import arrays
from unbraid.io.formats.arrays import ArrayForm
from unbraid.io.formats.matlab import choosing, editing, variables
from unbraid.io.formats.matlab.signal import Signal
from unbraid.io.formats.matlab.variables import Address, name_of, number, texts
from unbraid.io.formats.stored import SourceFile
from unbraid.io.joining import join
from unbraid.io.recording import Channel, Original, ReadOptions, Recording, listing, unique_names
from unbraid.io.rows import Array

RATE_NAME = r"fs|srate|sfreq|fsample|sampl(e|ing)_?(rate|freq(uency)?)"
CHANNELS_NAME = r"(ch|chan|channel)_?(names|labels)|channels"
LABELS_NAME = rf"{CHANNELS_NAME}|labels?"
FIELDTRIP_AXES = {"rpt": "runs", "subj": "runs", "chan": "channels", "time": "samples"}
FIELDTRIP_TYPES = {
    **{name: name for name in ("eeg", "eog", "ecg", "emg", "ecog", "seeg")},
    "megmag": "mag",
    "meggrad": "mag",
    "megplanar": "grad",
    "trigger": "stim",
    **dict.fromkeys(("refmag", "refgrad"), "ref_meg"),
}


@dataclass(frozen=True)
class MatFile(Original):
    file: SourceFile
    forms: Mapping[Address, ArrayForm]
    side_by_side: bool
    """Whether each array is a channel. If not, they lie end to end."""

    def write_copy(self, target: Path, recording: Recording) -> list[str]:
        data, signals, start = recording.data, {}, 0
        if len(self.forms) > 1:
            data = rows.computed_once(data, target.parent)
        for k, (address, form) in enumerate(self.forms.items()):
            stop = start + form.length_of("runs") * form.length_of("samples")
            part = rows.columns(data, [k]) if self.side_by_side else rows.span(data, start, stop)
            signals[address], start = Signal(part, form), stop
        return editing.write_copy(self.file, target, signals)


@dataclass(frozen=True)
class _Surroundings:
    """What the file says beside its signals."""

    values: Mapping[Address, Any]
    home: Address

    def named(self, pattern: str) -> Iterator[list[Any]]:
        """The values of such a name: first those nearest to the signals, then the next nearest."""
        by_distance: dict[tuple[int, int], list[Any]] = {}
        for address, value in self.values.items():
            name = next(step for step in reversed(address) if isinstance(step, str))
            if re.fullmatch(pattern, name, re.IGNORECASE):
                same = [a == b for a, b in zip(address, self.home, strict=False)]
                shared = [*same, False].index(False)
                by_distance.setdefault((-shared, len(address)), []).append(value)
        return (by_distance[distance] for distance in sorted(by_distance))

    def lists(self, pattern: str) -> list[list[str]]:
        return [entries for near in self.named(pattern) for v in near if (entries := texts(v))]

    def list_of(self, pattern: str, length: int) -> list[str] | None:
        return next((entries for entries in self.lists(pattern) if len(entries) == length), None)


def read(path: Path, options: ReadOptions) -> Recording:
    values = dict(variables.flattened(variables.load(path)))
    chosen = {address: values[address] for address in choosing.choose(values, options.variable)}
    home = next(iter(chosen))
    around, struct = _Surroundings(values, home), choosing.fieldtrip_struct(home, values)
    stated = options.layout
    if struct is not None:
        chosen, stated = _fieldtrip_arrays(chosen, values, struct, stated)
    stated = stated or _layout_by_context([array.shape for array in chosen.values()], around)
    largest = max(chosen.values(), key=np.size)
    axes = layout.array_axes(largest, stated)
    if odd := [name_of(address) for address, a in chosen.items() if a.ndim != largest.ndim]:
        raise ValueError(f"{listing(odd)} and the other arrays differ in their number of axes")
    names = list(map(name_of, chosen))
    parts = [arrays.from_array(array, axes, stated) for array in chosen.values()]
    if struct is not None or (isinstance(home[-1], int) and largest.ndim > 1):
        recording = _as_trials(parts, names, layout.length_of("runs", largest.shape, axes))
    else:
        recording = _with_stated_trials(join(parts, names), around)
    if sum(map(variables.is_array, values.values())) > 1:
        recording = replace(recording, notes=[f"Read {listing(names, 3)}.", *recording.notes])
    forms = {address: ArrayForm(array.shape, axes, True) for address, array in chosen.items()}
    original = MatFile(path, SourceFile(path), forms, recording.file_a_channel)
    recording = replace(
        _with_labels(recording, around),
        sample_rate=_sample_rate(around),
        file_a_channel=False,
        original=original,
    )
    return recording if struct is None else _with_fieldtrip_facts(recording, values, struct)


def _fieldtrip_arrays(
    chosen: dict[Address, Array], values: Mapping[Address, Any], struct: Address, stated: str | None
) -> tuple[dict[Address, Array], str]:
    """With their axes of length 1, and their layout."""
    if next(iter(chosen.values())).ndim > 2:
        order = str(values.get((*struct, "dimord"), "rpt_chan_time")).split("_")
        return chosen, stated or ",".join(FIELDTRIP_AXES.get(name, name) for name in order)
    count = len(texts(values[(*struct, "label")]) or ())
    for address, array in chosen.items():
        if array.ndim == 1 and count in (1, len(array)):
            chosen[address] = array.reshape(count, -1)
        elif count not in (0, len(array)) and stated is None:
            raise ValueError(f"{name_of(address)} has {len(array)} rows for {count} labels")
    return chosen, stated or "channels,samples"


def _layout_by_context(shapes: list[tuple[int, ...]], around: _Surroundings) -> str | None:
    """Time is the axis along which a series varies, and not the one that the names fit."""
    if any(len(shape) != 2 for shape in shapes):
        return None
    fixed = [axis for axis in (0, 1) if len({shape[axis] for shape in shapes}) == 1]
    if len(fixed) == 2:
        # Beside one long matrix, "labels" may as well be those of its samples.
        is_clear = len(shapes) == 1 and max(shapes[0]) >= layout.CLEAR_RATIO * min(shapes[0])
        counts = set(map(len, around.lists(CHANNELS_NAME if is_clear else LABELS_NAME)))
        fixed = [axis for axis in fixed if shapes[0][axis] in counts]
    return ("channels,samples", "samples,channels")[fixed[0]] if len(fixed) == 1 else None


def _as_trials(parts: list[Recording], names: list[str], runs_each: int) -> Recording:
    for part, name in zip(parts, names, strict=True):
        if len(part.channels) != len(parts[0].channels):
            raise ValueError(f"{names[0]} and {name} differ in their number of channels")
    lengths = [part.n_samples // runs_each for part in parts for _ in range(runs_each)]
    data = rows.end_to_end([part.data for part in parts])
    return replace(parts[0], data=data, events=(), trials=lengths if len(lengths) > 1 else ())


def _with_stated_trials(recording: Recording, around: _Surroundings) -> Recording:
    lengths = around.values.get(("trial_lengths",), ())
    if variables.is_array(lengths) and np.sum(lengths) == recording.n_samples:
        return replace(recording, trials=[int(length) for length in np.ravel(lengths)])
    return recording


def _sample_rate(around: _Surroundings) -> float | None:
    for near in around.named(RATE_NAME):
        if rates := {rate for value in near if (rate := number(value)) and rate > 0}:
            return rates.pop() if len(rates) == 1 else None
    return None


def _with_labels(recording: Recording, around: _Surroundings) -> Recording:
    count = len(recording.channels)
    names = around.list_of(LABELS_NAME, count)
    if names is None:
        return recording
    types = around.list_of("channel_types", count) or ["misc"] * count
    units = around.list_of("channel_units", count) or [""] * count
    channels = [Channel(*fields) for fields in zip(unique_names(names), types, units, strict=True)]
    return replace(recording, channels=channels, named=True)


def _with_fieldtrip_facts(
    recording: Recording, values: Mapping[Address, Any], struct: Address
) -> Recording:
    """The trials' time axis, and the types and units in the header of the file they came from."""
    names, types, units = (
        texts(values.get((*struct, "hdr", field))) or []
        for field in ("label", "chantype", "chanunit")
    )
    type_of, unit_of = dict(zip(names, types, strict=False)), dict(zip(names, units, strict=False))
    channels = [
        replace(
            c,
            type=FIELDTRIP_TYPES.get(type_of.get(c.name, ""), c.type),
            unit=unit_of.get(c.name, c.unit).replace("unknown", ""),
        )
        for c in recording.channels
    ]
    recording = replace(recording, channels=channels)
    time = values.get((*struct, "time", 0), values.get((*struct, "time")))
    if time is None or not variables.is_array(time) or not time[-1] > time[0]:
        return recording
    rate = number(values.get((*struct, "fsample")))
    rate = rate or float(f"{(len(time) - 1) / (time[-1] - time[0]):.9g}")
    return replace(recording, sample_rate=rate, trial_start=float(time[0]))
