"""`apply` and `clean`: a fitted model on a recording, a block at a time."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from unbraid import io
from unbraid._model import Model
from unbraid._readers import sample_type
from unbraid.cli import signals
from unbraid.cli.console import Console, count
from unbraid.cli.options import Input
from unbraid.io import channels, rows, writing
from unbraid.io.recording import Channel, Recording, listing
from unbraid.io.rows import Array, LazyRows

SOUND_PEAK = 0.99


def apply(
    source: Input, model_file: Path, output: Path, threads: int | None, console: Console
) -> None:
    ending = output.suffix.lower()[1:]
    writing.check_ending(output)
    recording, picks, model = _open(source, model_file, console)
    with signals.locating_gaps(recording, picks):
        console.note(io.write(output, sources(recording, picks, model, ending, threads, console)))
    console.say(
        f"Wrote {count(model.n_components_, 'source')} to {output}",
        output=str(output),
        n_components=model.n_components_,
        n_samples=recording.n_samples,
    )


def clean(
    source: Input,
    model_file: Path,
    remove: str,
    output: Path,
    threads: int | None,
    console: Console,
) -> None:
    writing.check_ending(output)
    recording, picks, model = _open(source, model_file, console)
    components = _component_list(remove, model.n_components_)
    dtype = _result_type(recording, model)
    is_all = picks == list(range(len(recording.channels)))

    def without_components(block: Array) -> Array:
        return np.asarray(model.remove(block, components, n_threads=threads))

    def fetch(start: int, stop: int) -> Array:
        block = recording.data[start:stop]
        if is_all:
            return _around_gaps(without_components, block, start, recording, keep=True)
        block = block.astype(dtype)
        block[:, picks] = _around_gaps(
            without_components, block[:, picks], start, recording, keep=True
        )
        return block

    cleaned = LazyRows((recording.n_samples, len(recording.channels)), dtype, fetch)
    result = replace(
        recording,
        data=console.tracked(cleaned, "Cleaning"),
        changed=picks,
    )
    with signals.locating_gaps(recording, picks):
        console.note(io.write(output, result))
    console.say(
        f"Removed {count(len(components), 'component')} from {count(len(picks), 'channel')}, "
        f"and wrote {output}",
        output=str(output),
        removed=components,
        channels=[recording.channels[k].name for k in picks],
        n_samples=recording.n_samples,
    )


def sources(
    recording: Recording,
    picks: Sequence[int],
    model: Model,
    ending: str,
    threads: int | None,
    console: Console,
) -> Recording:
    """The sources of the unfiltered recording, with its annotations, to be written as `ending`."""
    picked = rows.columns(recording.data, picks)

    def unmixed(block: Array) -> Array:
        return np.asarray(model.transform(block, n_threads=threads))

    shape, dtype = (recording.n_samples, model.n_components_), _result_type(recording, model)
    data = unscaled = console.tracked(
        LazyRows(shape, dtype, lambda a, b: _around_gaps(unmixed, picked[a:b], a, recording)),
        "Writing the sources",
    )
    if ending in ("wav", "flac") and dtype.kind != "c":
        low, high = rows.value_range(unscaled)
        peaks = np.maximum(-low, high)
        gains = (SOUND_PEAK / np.where(peaks > 0, peaks, 1)).astype(dtype)
        data = LazyRows(shape, dtype, lambda a, b: unscaled[a:b] * gains)
    return recording.derived(data, [Channel(f"IC{k}") for k in range(model.n_components_)])


def _result_type(recording: Recording, model: Model) -> np.dtype[np.generic]:
    dtype = sample_type(recording.data.dtype)
    return np.result_type(dtype, np.complex64) if model.components_.dtype.kind == "c" else dtype


def _around_gaps(
    step: Callable[[Array], Array],
    block: Array,
    start: int,
    recording: Recording,
    keep: bool = False,
) -> Array:
    """`step(block)`. Spans marked bad may hold NaN: such samples are kept, or else give zero."""
    try:
        return step(block)
    except ValueError:
        gaps = np.asarray(~np.isfinite(block).all(axis=1))
        spans = recording.good_spans()
        if not gaps.any() or any(
            gaps[max(0, a - start) : max(0, b - start)].any() for a, b in spans
        ):
            raise
    result = step(np.where(gaps[:, None], 0, block))
    result[gaps] = block[gaps] if keep else 0
    return result


def _open(source: Input, model_file: Path, console: Console) -> tuple[Recording, list[int], Model]:
    model = Model.load(model_file)
    recording = signals.read(source, console, model.channel_names_ or ())
    picks = _match(recording, model, source.files[0])
    return replace(recording, files=[*recording.files, model_file]), picks, model


def _match(recording: Recording, model: Model, path: Path) -> list[int]:
    """Where the model's channels are in the recording."""
    names, facts = model.channel_names_, model.metadata
    if names is None or not facts.get("named", True):
        return _match_by_position(recording, model, path)
    position = {name: k for k, name in enumerate(recording.channel_names)}
    if missing := [name for name in names if name not in position]:
        has = f"it has {listing(list(position))}" if recording.named else "it has no channel names"
        raise ValueError(f"{path} lacks the model's channels {listing(missing)}; {has}")
    picks = [position[name] for name in names]
    for k, unit in zip(picks, facts.get("channel_units", ()), strict=False):
        channel = recording.channels[k]
        if unit and channel.unit and unit != channel.unit:
            raise ValueError(
                f"{channel.name} is in {channel.unit} in {path}, but in {unit} in the model"
            )
        if channel.bad and channel.name not in facts.get("bad_channels", ()):
            raise ValueError(
                f"{channel.name} is marked bad in {path}, and the model would spread its faults "
                "to the other channels; fit a model without it"
            )
    return picks


def _match_by_position(recording: Recording, model: Model, path: Path) -> list[int]:
    """For a model fitted on a file or an array that had no channel names."""
    expected = model.metadata.get("n_file_channels")
    if expected == len(recording.channels) and model.channel_names_:
        return [int(name.removeprefix("ch")) for name in model.channel_names_]
    picks = list(range(len(recording.channels)))
    if len(picks) != model.n_channels_:
        picks, _ = channels.pick(recording)
    if len(picks) != model.n_channels_ or expected not in (None, len(picks)):
        raise ValueError(
            f"{path} has {count(len(recording.channels), 'channel')}, but the model was fitted "
            f"on {expected or model.n_channels_}, with no names to match them by"
        )
    return picks


def _component_list(text: str, n_components: int) -> list[int]:
    components: set[int] = set()
    for entry in text.replace(",", " ").split():
        match = re.fullmatch(r"(?:IC)?(\d+)(?:-(\d+))?", entry, re.IGNORECASE)
        if match is None or int(match[2] or match[1]) < int(match[1]):
            raise ValueError(f"--remove takes numbers and ranges, such as 0,3,5-8, not {entry!r}")
        first, last = int(match[1]), int(match[2] or match[1])
        if last >= n_components:
            raise ValueError(
                f"there is no component {last}: the model's are 0 to {n_components - 1}"
            )
        components.update(range(first, last + 1))
    return sorted(components)
