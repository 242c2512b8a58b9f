"""MATLAB files: versions 4 to 7.3 are read, and version 5 is written."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

from unbraid.io import layout
from unbraid.io.channels import TRIGGER_NAME
from unbraid.io.formats import arrays
from unbraid.io.formats.time_columns import is_clock
from unbraid.io.joining import join
from unbraid.io.recording import Channel, Original, ReadOptions, Recording, listing, unique_names
from unbraid.io.rows import Array, by_channel

RATE_NAME = re.compile(r"fs|srate|sfreq|fsample|sampl(e|ing)_?(rate|freq(uency)?)", re.IGNORECASE)
LABELS_NAME = re.compile(r"(ch|chan|channel)_?(names|labels)|labels?|channels", re.IGNORECASE)
CACHED_BYTES = 32 << 20
"""SciPy copies an array into column order. Turning it first pays only beyond the caches."""


@dataclass(frozen=True)
class MatFile(Original):
    stored: Mapping[str, tuple[tuple[int, ...], list[str]]]

    def write_copy(self, target: Path, recording: Recording) -> list[str]:
        return write(target, recording, self)


def read(path: Path, options: ReadOptions) -> Recording:
    from pymatreader import read_mat

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About objects among the other variables.
        values = dict(_flatten(read_mat(path)))
    numeric = {
        name: value
        for name, value in values.items()
        if isinstance(value, np.ndarray) and value.dtype.kind in "biufc" and value.size > 1
    }
    names = _choose(numeric, options.variable)
    first = numeric[names[0]]
    axes = layout.array_axes(first, options.layout or _layout_by_labels(first.shape, values))
    parts = []
    for name in names:
        if numeric[name].ndim != len(axes):
            raise ValueError(f"{names[0]} and {name} differ in their number of axes")
        parts.append(arrays.from_array(numeric[name], axes, options.layout))
    recording = join(parts, names)
    if len(numeric) > 1:
        recording = replace(recording, notes=[f"Read {listing(names, 3)}.", *recording.notes])
    stored = {name: (numeric[name].shape, axes) for name in names}
    return replace(
        _with_labels(recording, values),
        sample_rate=_sample_rate(values),
        original=MatFile(path, stored),
    )


def write(path: Path, recording: Recording, original: MatFile | None = None) -> list[str]:
    """Data from a MAT 5 file goes back into its variables, beside all the others."""
    data, notes = recording.data[:], []
    variables = _restored(original.path, original.stored, data) if original else None
    if variables is None:
        variables = {
            "data": by_channel(data) if data.nbytes > CACHED_BYTES else data,
            "channel_names": np.array(recording.channel_names, object),
        }
        if any(channel.unit for channel in recording.channels):
            variables["channel_units"] = np.array([c.unit for c in recording.channels], object)
            variables["channel_types"] = np.array([c.type for c in recording.channels], object)
        if recording.sample_rate:
            variables["sample_rate"] = recording.sample_rate
        if original:
            notes.append("The signals are in the variable data; the input's others are not copied.")
    with path.open("wb") as file:
        scipy.io.savemat(file, variables, long_field_names=True)
    return notes


def _flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        elif isinstance(value, list) and value and all(isinstance(v, np.ndarray) for v in value):
            yield from ((f"{prefix}{name}{{{k}}}", cell) for k, cell in enumerate(value, 1))
        elif not name.startswith("__"):
            yield prefix + name, value


def _choose(numeric: Mapping[str, Array], wanted: str | None) -> list[str]:
    """The variables asked for, or else the one matrix or numbered series that dwarfs the rest."""
    if not numeric:
        raise ValueError("it holds no numeric array")
    choices = listing([f"{name} ({layout.describe(a.shape)})" for name, a in numeric.items()])
    if wanted is not None:
        names = []
        for pattern in wanted.split(","):
            matches = [name for name in numeric if fnmatchcase(name, pattern.strip())]
            if not matches:
                raise ValueError(f"it has no numeric variable {pattern!r}; there are {choices}")
            names += sorted(matches, key=_in_numeric_order)
        return names
    series: dict[tuple[str, tuple[int, ...]], list[str]] = {}
    for name, array in numeric.items():
        if array.ndim > 1 or len(numeric) == 1 or not is_clock(array):
            series.setdefault((re.sub(r"\d+}?$", "", name), array.shape), []).append(name)
    ranked = sorted(series.values(), key=lambda names: -len(names) * numeric[names[0]].size)
    longest = [max(numeric[names[0]].shape) for names in ranked]
    rivals = [
        names
        for names, length in zip(ranked[1:], longest[1:], strict=True)
        if length * layout.CLEAR_RATIO > longest[0]
        and not (numeric[names[0]].ndim == 1 and TRIGGER_NAME.search(names[0]))
    ]
    if not ranked or rivals:
        raise ValueError(f"it holds several arrays: {choices}; choose with --variable")
    return sorted(ranked[0], key=_in_numeric_order)


def _in_numeric_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name)


def _named(values: Mapping[str, Any], pattern: re.Pattern[str]) -> list[Any]:
    return [value for name, value in values.items() if pattern.fullmatch(name.rsplit(".")[-1])]


def _layout_by_labels(shape: tuple[int, ...], values: Mapping[str, Any]) -> str | None:
    """Where the shape leaves doubt, a list of channel names shows which axis they belong to."""
    counts = {
        len(v)
        for v in _named(values, LABELS_NAME)
        if isinstance(v, list) and v and isinstance(v[0], str)
    }
    if len(shape) != 2 or len(counts.intersection(shape)) != 1 or shape[0] == shape[1]:
        return None
    if max(shape) >= layout.CLEAR_RATIO * min(shape):
        return None
    return "channels,samples" if shape[0] in counts else "samples,channels"


def _sample_rate(values: Mapping[str, Any]) -> float | None:
    rates = {float(v) for v in _named(values, RATE_NAME) if isinstance(v, (int, float, np.number))}
    return rates.pop() if len(rates) == 1 and min(rates) > 0 else None


def _with_labels(recording: Recording, values: Mapping[str, Any]) -> Recording:
    def texts(pattern: re.Pattern[str]) -> list[str] | None:
        for value in _named(values, pattern):
            if isinstance(value, (list, np.ndarray)) and len(value) == len(recording.channels):
                entries = [entry if np.size(entry) else "" for entry in value]
                if all(isinstance(entry, str) for entry in entries):
                    return [entry.strip() for entry in entries]
        return None

    names = texts(LABELS_NAME)
    if names is None:
        return recording
    types = texts(re.compile("channel_types")) or [
        "stim" if TRIGGER_NAME.search(name) else channel.type
        for name, channel in zip(names, recording.channels, strict=True)
    ]
    units = texts(re.compile("channel_units")) or [""] * len(names)
    channels = [Channel(*fields) for fields in zip(unique_names(names), types, units, strict=True)]
    return replace(recording, channels=channels, named=True)


def _restored(
    source: Path, stored: Mapping[str, tuple[tuple[int, ...], list[str]]], data: Array
) -> dict[str, Any] | None:
    """The variables of `source` with `data` in its place, or None where SciPy cannot copy them."""
    if scipy.io.matlab.matfile_version(source)[0] == 2:
        return None
    variables = {k: v for k, v in scipy.io.loadmat(source).items() if not k.startswith("__")}
    one_a_channel = len(stored) > 1 and len(next(iter(stored.values()))[0]) == 1
    remaining = data.T.reshape(-1) if one_a_channel else data.reshape(-1)
    for name, (shape, axes) in stored.items():
        holder, key = _slot(variables, name)
        values, remaining = np.split(remaining, [int(np.prod(shape))])
        holder[key] = layout.from_rows(values, shape, axes).reshape(holder[key].shape)
    return variables


def _slot(variables: dict[str, Any], name: str) -> tuple[Any, Any]:
    """The container and the key of a name such as "x", "eeg.data" or "eeg.trial{2}"."""
    first, *steps = re.split(r"[.{]", name)
    holder: Any = variables
    key: Any = first
    for step in steps:
        if step.endswith("}"):
            holder, key = holder[key], np.unravel_index(int(step[:-1]) - 1, holder[key].shape)
        else:
            holder, key = holder[key][step], (0, 0)
    return holder, key
