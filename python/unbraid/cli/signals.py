"""Reading a command's input, and telling the user which of it is used."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from unbraid import io
from unbraid._preparation import Prepared, prepare
from unbraid.cli.console import Console, count
from unbraid.cli.options import Input
from unbraid.io.recording import Recording, listing

MOST_NAMES_SHOWN = 70


def read(source: Input, console: Console, wanted: Sequence[str] = ()) -> Recording:
    console.working("Reading")
    options = io.ReadOptions(
        source.sample_rate, source.layout, source.variable, source.decimal, wanted or source.wanted
    )
    recording = io.read(source.files, options)
    console.note(recording.notes)
    return recording


def choose(
    recording: Recording, source: Input, scratch: Path | None, threads: int | None, console: Console
) -> Prepared:
    return prepare(
        recording,
        channels=source.wanted,
        highpass=source.highpass,
        n_threads=threads,
        scratch=scratch,
        track=console.tracked,
    )


def describe(signals: Prepared, console: Console) -> None:
    recording, names, taken = signals.recording, signals.channel_names, set(signals.picks)
    console.say(
        size_of(signals),
        channels=names,
        other_channels=[c.name for k, c in enumerate(recording.channels) if k not in taken],
        n_channels=len(names),
        n_samples=recording.n_samples,
        n_usable_samples=signals.spans.n_inside,
        sample_rate=recording.sample_rate,
        highpass=signals.highpass,
    )
    console.note(notes_on(signals))


def size_of(signals: Prepared) -> str:
    recording = signals.recording
    timing = f" at {recording.sample_rate:g} Hz" if recording.sample_rate else ""
    trials = f", in {count(len(recording.trials), 'trial')}" if recording.trials else ""
    samples = count(recording.n_samples, "sample")
    return f"{count(len(signals.picks), 'channel')}, {samples}{timing}{trials}."


def notes_on(signals: Prepared) -> list[str]:
    """What was taken, and what was left."""
    names, recording = signals.channel_names, signals.recording
    if not recording.named and len(names) == len(recording.channels):
        return signals.notes
    return [f"Taken: {listing(names, MOST_NAMES_SHOWN)} (--channels changes that).", *signals.notes]
