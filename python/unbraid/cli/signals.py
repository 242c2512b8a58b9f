"""From a recording to the signals that a fit or a test works on."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from unbraid import io
from unbraid.cli.console import Console, count
from unbraid.cli.options import Input
from unbraid.io import channels, highpass, rows
from unbraid.io.recording import Channel, Recording
from unbraid.io.rows import Rows

BRAIN_HIGHPASS_HZ = 1.0


def read(source: Input, console: Console, wanted: Sequence[str] = ()) -> Recording:
    console.working("Reading")
    options = io.ReadOptions(
        source.sample_rate, source.layout, source.variable, source.decimal, wanted
    )
    recording = io.read(source.files, options)
    console.note(recording.notes)
    return recording


@dataclass(frozen=True)
class Signals:
    """The chosen channels of a recording, without its bad spans."""

    recording: Recording
    picks: list[int]
    highpass_hz: float

    @property
    def channels(self) -> list[Channel]:
        return [self.recording.channels[k] for k in self.picks]

    @property
    def names(self) -> list[str]:
        return [channel.name for channel in self.channels]

    def unfiltered(self) -> Rows:
        return rows.end_to_end(self._spans(rows.columns(self.recording.data, self.picks)))

    def treated_alike(self, data: Rows) -> Rows:
        """Any signals of the recording's length, cut and filtered as the chosen ones are."""
        spans = self._spans(data)
        if self.highpass_hz:
            spans = [highpass.filtered(span, self._taps()) for span in spans]
        return rows.end_to_end(spans)

    def prepared(self, scratch: Path | None, console: Console) -> Rows:
        """The chosen channels, cut, filtered and cheap to read many times."""
        data = self.treated_alike(rows.columns(self.recording.data, self.picks))
        if not self.highpass_hz and (
            isinstance(data, np.ndarray)
            or (self.recording.format == "npy" and not rows.is_small(data))
        ):
            return data
        length = max(rows.block_length(data), 2 * len(self._taps())) if self.highpass_hz else None
        activity = "Filtering" if self.highpass_hz else "Reading"
        return rows.computed_once(console.tracked(data, activity), scratch, length)

    def _spans(self, data: Rows) -> list[Rows]:
        return [rows.span(data, start, stop) for start, stop in self.recording.good_spans()]

    def _taps(self) -> rows.Array:
        if self.recording.sample_rate is None:
            raise ValueError("a high-pass needs the sample rate; give it with --sample-rate")
        return highpass.design(self.highpass_hz, self.recording.sample_rate)


def choose(source: Input, console: Console) -> Signals:
    """Reads the recording, picks its channels, and tells the user what stays out."""
    wanted = [entry.strip() for entry in (source.channels or "").split(",") if entry.strip()]
    recording = read(source, console, wanted)
    picks, notes = channels.pick(recording, wanted)
    console.note(notes)
    if len(picks) < 2:
        why = f" {' '.join(notes)}" if notes else ""
        raise ValueError(
            f"at least 2 channels are needed, and {source.files[0]} gives {len(picks)}. "
            f"Several files of one channel each are read as one recording.{why}"
        )
    spans = recording.good_spans()
    if not spans:
        raise ValueError(f"every sample of {source.files[0]} is marked bad")
    if skipped := recording.n_samples - sum(stop - start for start, stop in spans):
        console.note([f"Left out (marked bad): {count(skipped, 'sample')}."])
    edge = source.highpass
    if edge is None:
        is_brain = any(recording.channels[k].type in channels.BRAIN_TYPES for k in picks)
        edge = BRAIN_HIGHPASS_HZ if is_brain and (recording.sample_rate or 0) > 4 else 0.0
    if edge:
        console.note([f"Worked on a copy high-passed at {edge:g} Hz (--highpass changes that)."])
    if rows.is_small(recording.data) and not isinstance(recording.data, np.ndarray):
        recording = replace(recording, data=rows.computed_once(recording.data))
    return Signals(recording, picks, edge)


def describe(signals: Signals, console: Console) -> None:
    recording, rate = signals.recording, signals.recording.sample_rate
    timing = f" at {rate:g} Hz" if rate else ""
    console.say(
        f"{count(len(signals.picks), 'channel')}, {count(recording.n_samples, 'sample')}{timing}.",
        channels=signals.names,
        n_channels=len(signals.picks),
        n_samples=recording.n_samples,
        sample_rate=rate,
        highpass=signals.highpass_hz,
    )


@contextmanager
def locating_gaps(recording: Recording, picks: Sequence[int]) -> Iterator[None]:
    """Restates a complaint about NaN or infinity with the place in the file, not in the copy."""
    try:
        yield
    except ValueError as error:
        if not re.search(r"\bNaN\b|infinit", str(error)):
            raise
        for start, stop in recording.good_spans():
            for block in rows.blocks(rows.span(rows.columns(recording.data, picks), start, stop)):
                for row, column in np.argwhere(~np.isfinite(block))[:1]:
                    what = "NaN" if np.isnan(block[row, column]) else "infinity"
                    name = f" ({recording.channels[picks[column]].name})" * recording.named
                    raise ValueError(
                        f"the data has {what} at sample {start + row}, channel {picks[column]}"
                        f"{name}; fill the gap or leave the channel out"
                    ) from error
                start += len(block)
        raise
