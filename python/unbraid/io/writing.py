"""From a recording to a file."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from unbraid._atomic import PathLike
from unbraid.io.recording import Recording, listing
from unbraid.io.staging import check_targets, staged

WRITERS = {
    "npy": "npy",
    "wav": "audio",
    "flac": "audio",
    "csv": "table_writer",
    "tsv": "table_writer",
    "txt": "table_writer",
    "dat": "table_writer",
    "mat": "mat",
    "fif": "fif_writer",
    "edf": "edf_writer",
    "bdf": "edf_writer",
}
"""The module under `formats` for each format."""
SAMPLED_FORMATS = ("wav", "flac", "fif", "edf", "bdf")
"""These need a sample rate and real values."""
MOST_CHANNELS = {"wav": 1024, "flac": 8}
MAT_LIMIT_BYTES = 2**31 - 2**10


def write(path: PathLike, recording: Recording) -> list[str]:
    """Writes in the format that the ending names. Returns notes on what the format cannot hold."""
    path = Path(path)
    _check_shape(recording)
    recording = _without_stale_origin(recording)
    check_writable(format_of(path), recording)
    check_targets([path], recording.files)
    with staged(path.parent, recording.files) as stage:
        return write_in_place(stage / path.name, recording)


def write_in_place(path: Path, recording: Recording) -> list[str]:
    """`write`, for a caller that has made the checks and a staging folder."""
    name = format_of(path)
    writer = import_module(f"unbraid.io.formats.{WRITERS[name]}")
    notes: list[str] = writer.write(path, recording)
    if lost := _lost_in(name, recording):
        notes.append(f"{name.upper()} has no place for the {' or '.join(lost)}; FIF keeps them.")
    return notes


def format_of(path: Path) -> str:
    name = "fif" if path.name.lower().endswith(".fif.gz") else path.suffix.lower()[1:]
    if name not in WRITERS:
        endings = " ".join(f".{ending}" for ending in WRITERS)
        raise ValueError(f"cannot write {path}: its name must end in one of {endings}")
    return name


def check_writable(name: str, recording: Recording) -> None:
    """Refuses what the format cannot hold, before any long work."""
    data = recording.data
    if name not in WRITERS:
        raise ValueError(f"unknown format {name!r}; choose from {', '.join(WRITERS)}")
    if name in SAMPLED_FORMATS and data.dtype.kind == "c":
        raise ValueError(f"{name.upper()} cannot hold complex signals; write NPY, MAT or CSV")
    if name in SAMPLED_FORMATS and recording.sample_rate is None:
        raise ValueError(f"{name.upper()} needs a sample rate; give it with --sample-rate")
    if name == "mat" and data.shape[0] * data.shape[1] * data.dtype.itemsize > MAT_LIMIT_BYTES:
        raise ValueError("a MAT 5 variable holds at most 2 GB; write NPY")
    if data.shape[1] > (most := MOST_CHANNELS.get(name, data.shape[1])):
        raise ValueError(f"{name.upper()} holds at most {most} channels, not {data.shape[1]}")
    unread = list(recording.origin.get("other_rates", ()))
    if unread and not is_edf_copy(name, recording):
        raise ValueError(
            f"the channels at other sample rates ({listing(unread)}) would be lost; clean one "
            f"file at a time, at its own rate, into a .{recording.format} file"
        )


def is_edf_copy(name: str, recording: Recording) -> bool:
    """Whether the output can be the input EDF or BDF file with new samples in it."""
    source = recording.origin.get("edf")
    return (
        source is not None
        and name == recording.format
        and recording.sample_rate == source.sample_rate
    )


def _check_shape(recording: Recording) -> None:
    shape, n_channels = tuple(recording.data.shape), len(recording.channels)
    if shape[1:] != (n_channels,) or 0 in shape:
        raise ValueError(
            f"the data must hold samples of the recording's {n_channels} channels, a column each, "
            f"but its shape is {shape}"
        )


def _without_stale_origin(recording: Recording) -> Recording:
    """A recording that was cut, extended or relabelled no longer fits the form of its file."""
    if "as_read" not in recording.origin:
        return recording
    shape, names, events = recording.origin["as_read"]
    origin, stale = dict(recording.origin), set()
    if recording.data.shape != shape:
        stale |= {"layout", "table", "mat", "edf", "other_rates"}
    if recording.channel_names != names:
        stale |= {"mat", "edf"}
    if list(recording.events) != events:
        stale |= {"edf"}
    if "raw" in origin and not set(recording.channel_names) <= set(names):
        origin["timed_like"] = origin.pop("raw")
    return replace(recording, origin={k: v for k, v in origin.items() if k not in stale})


def _lost_in(name: str, recording: Recording) -> list[str]:
    lost = []
    if name != "fif" and "raw" in recording.origin:
        if recording.events and name not in ("edf", "bdf"):
            lost.append("annotations")
        if recording.origin["raw"].info["dig"]:
            lost.append("sensor positions")
        if any(channel.bad for channel in recording.channels):
            lost.append("marks of bad channels")
    return lost
