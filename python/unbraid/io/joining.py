"""Several recordings as one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from unbraid.io import units
from unbraid.io.recording import BOUNDARY, JOIN, Event, Recording, listing, unique_names
from unbraid.io.rows import Rows, columns, end_to_end, scaled, side_by_side


def join(parts: Sequence[Recording], labels: Sequence[str]) -> Recording:
    """One-channel parts are the channels of one recording. Any others are its runs."""
    if len(parts) == 1:
        return parts[0]
    first = parts[0]
    for part, label in zip(parts, labels, strict=True):
        if not math.isclose(part.sample_rate or 0, first.sample_rate or 0, rel_tol=1e-6):
            raise ValueError(
                f"the sample rates differ: {_rate(first)} in {labels[0]}, {_rate(part)} in {label}"
            )
    single = all(len(part.channels) == 1 for part in parts)
    whole = _as_channels(parts, labels) if single else _as_runs(parts, labels)
    return replace(
        whole,
        files=[file for part in parts for file in part.files],
        notes=[*dict.fromkeys(note for part in parts for note in part.notes), *whole.notes],
        other_rates={name: rate for part in parts for name, rate in part.other_rates.items()},
        file_a_channel=single,
        as_read=None,
    )


def _rate(part: Recording) -> str:
    return f"{part.sample_rate:g} Hz" if part.sample_rate else "none"


def _as_channels(parts: Sequence[Recording], labels: Sequence[str]) -> Recording:
    first = parts[0]
    for part, label in zip(parts, labels, strict=True):
        if part.n_samples != first.n_samples:
            raise ValueError(
                f"channels must be equally long, but {labels[0]} has {first.n_samples} samples "
                f"and {label} has {part.n_samples}"
            )
    names = [part.channels[0].name for part in parts if part.named]
    if len(set(names)) < len(parts):
        names = unique_names([label.rsplit("/", 1)[-1].rsplit(".", 1)[0] for label in labels])
    return replace(
        first,
        data=side_by_side([part.data for part in parts]),
        channels=[replace(p.channels[0], name=n) for p, n in zip(parts, names, strict=True)],
        events=[event for part in parts for event in part.events],
        named=True,
        notes=[],
        measurement=first.measurement and replace(first.measurement, info=None),
    )


def _as_runs(parts: Sequence[Recording], labels: Sequence[str]) -> Recording:
    first, in_trials = parts[0], all(part.trials for part in parts)
    tables, events, offset = [], list[Event](), 0
    for part, label in zip(parts, labels, strict=True):
        _require_same_processing(first, part, labels[0], label)
        tables.append(_aligned(first, part, labels[0], label))
        if offset and not in_trials:
            events += [Event(offset, 0, JOIN), Event(offset, 0, BOUNDARY)]
        own = part.events if in_trials else part.continuous().events
        events += [replace(event, start=event.start + offset) for event in own]
        offset += part.n_samples
    bad = {channel.name for part in parts for channel in part.channels if channel.bad}
    return replace(
        first,
        data=end_to_end(tables),
        channels=[replace(channel, bad=channel.name in bad) for channel in first.channels],
        events=events,
        trials=[length for part in parts for length in part.trials] if in_trials else (),
        measurement=first.measurement and replace(first.measurement, epochs=None),
        notes=[f"{len(parts)} runs were joined end to end."],
    )


def _aligned(first: Recording, part: Recording, first_label: str, label: str) -> Rows:
    """The samples of `part` in the order and the units of the first run's channels."""
    names = first.channel_names
    if odd := sorted(set(names) ^ set(part.channel_names)):
        raise ValueError(
            f"runs must have the same channels, but only one of {first_label} ({len(names)} "
            f"channels) and {label} ({len(part.channels)}) has {listing(odd)}"
        )
    position = {name: k for k, name in enumerate(part.channel_names)}
    factors = []
    for channel in first.channels:
        unit = part.channels[position[channel.name]].unit
        factor = 1.0 if unit == channel.unit else units.conversion(unit, channel.unit)
        if factor is None:
            raise ValueError(
                f"{channel.name} is in {channel.unit or 'no stated unit'} in {first_label}, "
                f"but in {unit or 'no stated unit'} in {label}"
            )
        factors.append(factor)
    return scaled(columns(part.data, [position[name] for name in names]), factors)


def _require_same_processing(
    first: Recording, part: Recording, first_label: str, label: str
) -> None:
    """Each of these changes the mixture, so no one model fits both runs."""
    facts = {
        "projectors": [", ".join(run.projectors) or "none" for run in (first, part)],
        "MEG compensation grades": [str(run.compensation) for run in (first, part)],
    }
    if first.reference and part.reference:
        facts["references"] = [first.reference, part.reference]
    for what, (one, other) in facts.items():
        if one != other:
            raise ValueError(f"the {what} differ: {one} in {first_label}, {other} in {label}")
