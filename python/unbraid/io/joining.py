"""Several recordings as one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from unbraid.io.recording import Event, Recording, listing, unique_names
from unbraid.io.rows import columns, end_to_end, side_by_side

SHARED_ORIGIN = ("raw", "subtype")
"""What still describes the whole when it is taken from the first part."""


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
    origin = {key: first.origin[key] for key in SHARED_ORIGIN if key in first.origin}
    if single:
        origin.pop("raw", None)
    unread = {k: v for part in parts for k, v in part.origin.get("other_rates", {}).items()}
    return replace(
        whole,
        files=[file for part in parts for file in part.files],
        notes=[*dict.fromkeys(note for part in parts for note in part.notes), *whole.notes],
        origin={**origin, "other_rates": unread, "file_a_channel": single},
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
    )


def _as_runs(parts: Sequence[Recording], labels: Sequence[str]) -> Recording:
    first, names = parts[0], parts[0].channel_names
    tables, events, offset = [], list[Event](), 0
    for part, label in zip(parts, labels, strict=True):
        if odd := sorted(set(names) ^ set(part.channel_names)):
            raise ValueError(
                f"runs must have the same channels, but only one of {labels[0]} ({len(names)} "
                f"channels) and {label} ({len(part.channels)}) has {listing(odd)}"
            )
        position = {name: k for k, name in enumerate(part.channel_names)}
        for channel in first.channels:
            unit = part.channels[position[channel.name]].unit
            if unit != channel.unit:
                raise ValueError(
                    f"{channel.name} is in {channel.unit or 'no stated unit'} in {labels[0]}, "
                    f"but in {unit or 'no stated unit'} in {label}"
                )
        tables.append(columns(part.data, [position[name] for name in names]))
        if offset:
            events += [Event(offset, 0, "BAD boundary"), Event(offset, 0, "EDGE boundary")]
        events += [replace(event, start=event.start + offset) for event in part.events]
        offset += part.n_samples
    bad = {channel.name for part in parts for channel in part.channels if channel.bad}
    return replace(
        first,
        data=end_to_end(tables),
        channels=[replace(channel, bad=channel.name in bad) for channel in first.channels],
        events=events,
        notes=[f"{len(parts)} runs were joined end to end."],
    )
