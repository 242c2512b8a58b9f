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
    recording, names = signals.recording, signals.channel_names
    timing = f" at {recording.sample_rate:g} Hz" if recording.sample_rate else ""
    trials = f", in {count(len(recording.trials), 'trial')}" if recording.trials else ""
    taken = set(signals.picks)
    console.say(
        f"{count(len(names), 'channel')}, {count(recording.n_samples, 'sample')}{timing}{trials}.",
        channels=names,
        other_channels=[c.name for k, c in enumerate(recording.channels) if k not in taken],
        n_channels=len(names),
        n_samples=recording.n_samples,
        n_usable_samples=signals.spans.n_inside,
        sample_rate=recording.sample_rate,
        highpass=signals.highpass,
    )
    if recording.named or len(names) < len(recording.channels):
        console.note([f"Taken: {listing(names, MOST_NAMES_SHOWN)} (--channels changes that)."])
    console.note(signals.notes)
