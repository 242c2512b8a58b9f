"""From a recording to a file: an edited copy of its own if that can be, or else a new one."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from unbraid._atomic import PathLike
from unbraid.io import formats, rows
from unbraid.io.channels import NOT_SIGNALS
from unbraid.io.formats import Format, ending_of
from unbraid.io.recording import JOIN, Event, Original, Recording, listing
from unbraid.io.staging import check_targets, staged


def write(path: PathLike, recording: Recording) -> list[str]:
    """Writes in the format that the ending names. Returns notes on what the format cannot hold."""
    path = Path(path)
    check_writable(path, recording)
    check_targets(outputs(path, recording), recording.files)
    with staged(path.parent, recording.files) as stage:
        return write_in_place(stage / path.name, recording)


def write_in_place(path: Path, recording: Recording) -> list[str]:
    """`write`, for a caller that has made the checks and a staging folder."""
    if original := _editable(path, recording):
        return original.write_copy(path, recording)
    kind = _format_of(path)
    fitted = _fitted_to(kind, recording)
    return [*kind.code.write(path, fitted), *_losses(kind, path, recording, fitted)]


def outputs(path: Path, recording: Recording) -> list[Path]:
    """The files that writing to `path` makes."""
    if original := _editable(path, recording):
        return original.files_at(path)
    return [path, *map(path.with_suffix, _format_of(path).companions)]


def own_ending(recording: Recording) -> str:
    """The ending for a cleaned copy: the input's, or else the nearest that can be written."""
    path = recording.files[0]
    if ending_of(path) in formats.WRITTEN or _editable(path, recording):
        return ending_of(path)
    return f".{formats.named(recording.format).sources}"


def check_ending(path: Path) -> None:
    """Refuses a name that no recording can be written under, before any is read."""
    kind = formats.READ.get(ending_of(path))
    if kind is None or kind.is_read_only:
        _format_of(path)


def check_writable(path: Path, recording: Recording) -> None:
    """Refuses what the format cannot hold, before any long work."""
    shape, n_channels = tuple(recording.data.shape), len(recording.channels)
    if shape[1:] != (n_channels,) or 0 in shape:
        raise ValueError(
            f"the data must hold samples of the recording's {n_channels} channels, a column each, "
            f"but its shape is {shape}"
        )
    if _editable(path, recording):
        return
    kind, title = _format_of(path), _title(path)
    n_channels = len(_fitted_to(kind, recording).channels)
    if recording.data.dtype.kind == "c" and not kind.holds_complex:
        raise ValueError(f"{title} cannot hold complex signals; write NPY, MAT, FIF or CSV")
    if kind.needs_rate and recording.sample_rate is None:
        raise ValueError(f"{title} needs a sample rate; give it with --sample-rate")
    if kind.most_channels and n_channels > kind.most_channels:
        raise ValueError(f"{title} holds at most {kind.most_channels} channels, not {n_channels}")
    if recording.other_rates:
        raise ValueError(
            f"the channels at other sample rates ({listing(list(recording.other_rates))}) would be "
            "lost; clean one file at a time, at its own rate, into a file of its own kind"
        )


def _format_of(path: Path) -> Format:
    ending = ending_of(path)
    if ending in formats.WRITTEN:
        return formats.WRITTEN[ending]
    cause = ""
    if kind := formats.READ.get(ending):
        when = "not written" if kind.is_read_only else "written only as the copy of one such input"
        cause = f"{ending} is read but {when}, so "
    known = " ".join(formats.WRITTEN)
    raise ValueError(f"cannot write {path}: {cause}its name must end in one of {known}")


def _title(path: Path) -> str:
    return ending_of(path).split(".")[1].upper()


def _editable(path: Path, recording: Recording) -> Original | None:
    """The recording's file, unless it was cut, extended or relabelled and so no longer fits."""
    original, before = recording.original, recording.as_read
    if original is None or before is None or not original.files_at(path):
        return None
    rate_is_stored = formats.named(before.format).needs_rate

    def form(r: Recording) -> tuple[object, ...]:
        return (
            tuple(r.data.shape),
            r.data.dtype.kind == "c",
            [(channel.name, channel.unit) for channel in r.channels],
            list(r.events),
            list(r.trials),
            rate_is_stored and r.sample_rate,
        )

    return original if form(recording) == form(before) else None


def _fitted_to(kind: Format, recording: Recording) -> Recording:
    if sum(recording.trials) != recording.n_samples:
        recording = replace(recording, trials=())
    if kind.trials == "none" or (kind.trials == "equal" and len(set(recording.trials)) > 1):
        recording = recording.continuous()
    if kind.name != "wav":
        return recording
    picks = [k for k, channel in enumerate(recording.channels) if channel.type not in NOT_SIGNALS]
    if not picks:
        return recording
    channels = [recording.channels[k] for k in picks]
    return replace(recording, data=rows.columns(recording.data, picks), channels=channels)


def _losses(kind: Format, path: Path, recording: Recording, written: Recording) -> list[str]:
    channels, kept, notes = recording.channels, set(written.channel_names), []
    if dropped := [channel.name for channel in channels if channel.name not in kept]:
        notes.append(
            f"A sound file holds signals only, so these were left out: {listing(dropped)}."
        )
    is_lost = {
        "annotations": not kind.holds_events and any(map(_is_annotation, recording.events)),
        "sensor positions": not kind.holds_positions and any(c.position for c in channels),
        "marks of bad channels": kind.name != "fif" and any(c.bad for c in channels),
    }
    if lost := [what for what in is_lost if is_lost[what]]:
        notes.append(f"{_title(path)} has no place for the {' or '.join(lost)}; FIF keeps them.")
    return notes


def _is_annotation(event: Event) -> bool:
    return not event.marks_break and event.text != JOIN
