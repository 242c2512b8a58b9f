"""A recording: its samples, and what its file says about them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from unbraid.io.rows import Rows

PADDING = "BAD_ACQ_SKIP"
"""The annotation, MNE's too, of samples that only fill a file's last record."""


@dataclass(frozen=True)
class Channel:
    name: str
    type: str = "misc"
    """One of MNE's channel types, or "audio", "time" or "index"."""
    unit: str = ""
    bad: bool = False


@dataclass(frozen=True)
class Event:
    """An annotation. It is timed in samples, so it stays in place if the rate is overridden."""

    start: float
    length: float
    text: str
    channels: tuple[str, ...] = ()
    extras: Mapping[str, Any] = field(default_factory=dict)

    @property
    def marks_bad(self) -> bool:
        return self.text.lower().startswith("bad")

    @property
    def marks_break(self) -> bool:
        """The signal jumps here, in the words of MNE, EEGLAB and BrainVision."""
        return self.text.lower().startswith(("edge", "boundary", "new segment"))


@dataclass(frozen=True)
class ReadOptions:
    """What a file may leave open."""

    sample_rate: float | None = None
    """In hertz. It supplies or overrides the file's."""
    layout: str | None = None
    """An array's axes in order, such as "channels,samples" or "runs,channels,samples"."""
    variable: str | None = None
    """The MAT variable that holds the signals. A pattern such as "run_*" joins several."""
    decimal: str | None = None
    """A table's decimal mark, "." or ","."""
    wanted: Sequence[str] = ()
    """Where channels differ in sample rate, the rate of the channels so named is read."""


@dataclass(frozen=True)
class Recording:
    data: Rows
    """Samples × channels. `data[a:b]` reads those rows, and `data[:]` all of them."""
    channels: Sequence[Channel]
    sample_rate: float | None = None
    events: Sequence[Event] = ()
    named: bool = True
    """False where the file has no names, and the channels are called ch0, ch1, ..."""
    files: Sequence[Path] = ()
    """Every file that was read, companions such as `.fdt` included."""
    format: str = ""
    notes: Sequence[str] = ()
    """What was inferred or set aside in reading, for the user."""
    origin: Mapping[str, Any] = field(default_factory=dict)
    """What only a writer of a like format can keep, under keys that the formats define."""

    @property
    def channel_names(self) -> list[str]:
        return [channel.name for channel in self.channels]

    @property
    def n_samples(self) -> int:
        return self.data.shape[0]

    @property
    def timing(self) -> Any:
        """The `mne.io.Raw` whose date and first sample apply, or None."""
        return self.origin.get("raw", self.origin.get("timed_like"))

    def lengths(self) -> set[int]:
        """The number of samples, and each that it had before a writer padded the end."""
        lengths = {self.n_samples}
        for event in sorted(self.events, key=lambda event: -event.start):
            # Annotations are stored in rounded seconds.
            if event.text == PADDING and event.start + event.length + 1 > min(lengths):
                lengths.add(round(event.start))
        return lengths

    def good_spans(self) -> list[tuple[int, int]]:
        """The unbroken stretches that are not marked bad, as (start, stop) in samples."""
        cuts = sorted(
            (round(event.start), round(event.start + event.length * event.marks_bad))
            for event in self.events
            if event.marks_bad or event.marks_break
        )
        spans, position = [], 0
        for start, stop in [*cuts, (self.n_samples, self.n_samples)]:
            if position < min(start, self.n_samples):
                spans.append((position, min(start, self.n_samples)))
            position = max(position, stop)
        return spans


def numbered_channels(count: int, channel_type: str = "misc") -> list[Channel]:
    return [Channel(f"ch{k}", channel_type) for k in range(count)]


def unique_names(names: Sequence[str]) -> list[str]:
    """Repeated names get running numbers, as in MNE."""
    totals, seen = Counter(names), Counter[str]()
    result = []
    for name in names:
        result.append(f"{name}-{seen[name]}" if totals[name] > 1 else name)
        seen[name] += 1
    return result


def listing(names: Sequence[str], limit: int = 8) -> str:
    """Names for a one-line message."""
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more
