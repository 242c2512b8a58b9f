"""A recording: its samples, and what its file says about them."""

from __future__ import annotations

import hashlib
import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from unbraid.io import units
from unbraid.io.formats import ending_of
from unbraid.io.rows import Array, Rows, block_length, blocks, scaled

PADDING = "BAD_ACQ_SKIP"
"""The annotation, MNE's too, of samples that only fill a file's last record."""
BOUNDARY = "EDGE boundary"
"""The annotation, MNE's too, of a jump in the signal."""
JOIN = "BAD boundary"
"""What MNE adds to that between runs, so that no epoch spans the two."""


@dataclass(frozen=True)
class Channel:
    name: str
    type: str = "misc"
    """One of MNE's channel types, or "audio", "time" or "index"."""
    unit: str = ""
    bad: bool = False
    position: tuple[float, float, float] | None = None
    """In metres from the middle of the head: x to the right, y to the nose, z up."""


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

    @property
    def break_sample(self) -> int:
        """The first sample after a jump here. EEGLAB's jumps lie halfway, give or take rounding."""
        return math.floor(self.start + 0.51)


@dataclass(frozen=True)
class ReadOptions:
    """What a file may leave open."""

    sample_rate: float | None = None
    """In hertz. It supplies or overrides the file's."""
    layout: str | None = None
    """An array's axes in order, such as "channels,samples" or "runs,channels,samples"."""
    variable: str | None = None
    """The MAT variable or the sheet to read. A pattern such as "run_*" joins variables."""
    decimal: str | None = None
    """A table's decimal mark, "." or ","."""
    wanted: Sequence[str] = ()
    """Where channels differ in sample rate, the rate of the channels so named is read."""


@dataclass(frozen=True)
class Measurement:
    """When a recording was made and, if MNE read it, all else that MNE knows of it."""

    date: datetime | None = None
    """The time at which the device began to count samples."""
    first_sample: int = 0
    """The device's count at the recording's first sample."""
    info: Any = None
    """An `mne.Info`."""
    epochs: Any = None
    """The `mne.Epochs` whose events and metadata describe the trials."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Entries for an `mne.Info`, where there is none: the subject, the filters."""
    single_precision: bool = False
    """Whether 32-bit floats hold the samples as well as their file did."""


@dataclass(frozen=True)
class Decomposition:
    """Components to store beside the samples, in the channels' units. EEGLAB files hold them."""

    picks: Sequence[int]
    """The channels that were separated."""
    unmixing: Array
    """Components × picks."""
    mixing: Array
    """Picks × components."""
    removed: Sequence[int] = ()
    """The components that the samples no longer hold."""


@dataclass(frozen=True)
class Original(ABC):
    """The file that a recording was read from."""

    path: Path

    @abstractmethod
    def write_copy(self, target: Path, recording: Recording) -> list[str]:
        """Writes the file again, with new samples in the changed channels. Returns notes."""

    def files_at(self, target: Path) -> list[Path]:
        """The files that make up a copy at `target`; none if no copy can have that ending."""
        return [target] if ending_of(target) == ending_of(self.path) else []


@dataclass(frozen=True)
class Recording:
    data: Rows
    """Samples × channels. `data[a:b]` reads those rows, and `data[:]` all. A gap is NaN."""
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
    trials: Sequence[int] = ()
    """The length of each trial. They lie end to end in `data`. None, if it is continuous."""
    trial_start: float = 0.0
    """Seconds from a trial's event to its first sample."""
    reference: str = ""
    """The EEG reference, if the file states it: "average", a channel's name or "custom"."""
    measurement: Measurement | None = None
    decomposition: Decomposition | None = None
    other_rates: Mapping[str, float] = field(default_factory=dict)
    """The file's channels that were not read, with their sample rates."""
    file_a_channel: bool = False
    """Whether each channel comes from a file of its own."""
    original: Original | None = None
    as_read: Recording | None = field(default=None, repr=False, compare=False)
    """What `original` holds. Only a recording that still has this form fits into a copy."""
    changed: Sequence[int] | None = None
    """The channels whose samples differ from those of `original`. None if any may."""

    @property
    def channel_names(self) -> list[str]:
        return [channel.name for channel in self.channels]

    @property
    def n_samples(self) -> int:
        return self.data.shape[0]

    @property
    def info(self) -> Any:
        """The `mne.Info` of these channels, or None if MNE did not read them."""
        info = self.measurement.info if self.measurement else None
        if info is None or not set(self.channel_names) <= set(info.ch_names):
            return None
        from mne import pick_info

        place = {name: k for k, name in enumerate(info.ch_names)}
        return pick_info(info, [place[name] for name in self.channel_names], verbose="error")

    @property
    def start_time(self) -> datetime | None:
        """When the first sample was taken."""
        if self.measurement is None or self.measurement.date is None or not self.sample_rate:
            return None
        elapsed = timedelta(seconds=self.measurement.first_sample / self.sample_rate)
        return self.measurement.date + elapsed

    @property
    def projectors(self) -> tuple[str, ...]:
        """The projectors that have been applied, each as its name and a digest of its vectors."""
        info = self.measurement.info if self.measurement else None
        applied = [entry for entry in (info["projs"] if info else ()) if entry["active"]]
        return tuple(sorted(f"{entry['desc']} #{_digest(entry['data'])}" for entry in applied))

    @property
    def compensation(self) -> int:
        """The grade of MEG gradient compensation."""
        info = self.measurement.info if self.measurement else None
        return int(info.compensation_grade or 0) if info else 0

    @property
    def breaks(self) -> list[int]:
        """The samples at which a further trial, run or segment begins."""
        marked = (event.break_sample for event in self.events if event.marks_break)
        return sorted({k for k in (*accumulate(self.trials), *marked) if 0 < k < self.n_samples})

    def changed_channels(self) -> list[int]:
        """`changed`; or, where that is not stated, what a comparison with the file shows."""
        if self.changed is not None:
            return sorted(self.changed)
        assert self.as_read is not None
        differs, length = np.zeros(len(self.channels), bool), block_length(self.data)
        if self.data is not self.as_read.data:
            pairs = zip(blocks(self.data, length), blocks(self.as_read.data, length), strict=True)
            for new, old in pairs:
                differs |= ((new != old) & ~(np.isnan(new) & np.isnan(old))).any(axis=0)
                if differs.all():
                    break
        return [int(k) for k in np.flatnonzero(differs)]

    def derived(self, data: Rows, channels: Sequence[Channel]) -> Recording:
        """Other signals, such as sources, with this recording's timing, events and trials."""
        return Recording(
            data,
            channels,
            self.sample_rate,
            self.events,
            files=self.files,
            trials=self.trials,
            trial_start=self.trial_start,
            measurement=self.measurement and replace(self.measurement, info=None, details={}),
        )

    def continuous(self) -> Recording:
        """The recording with a boundary between its trials, for a format that has none."""
        joins = [Event(start, 0, BOUNDARY) for start in accumulate(self.trials[:-1])]
        events = sorted([*self.events, *joins], key=lambda event: event.start)
        return replace(self, trials=(), events=events) if self.trials else self

    def in_si_units(self) -> Recording:
        """In volts and teslas, wherever a channel's unit is a multiple of those."""
        converted = [units.in_si(channel.unit) for channel in self.channels]
        return replace(
            self,
            data=scaled(self.data, [factor for _, factor in converted]),
            channels=[
                replace(c, unit=u) for c, (u, _) in zip(self.channels, converted, strict=True)
            ],
        )

    def trial_table(self) -> tuple[Array, dict[str, int]]:
        """The trials as MNE lists events, each named after the event at its time zero."""
        names = [event.text if event else "trial" for event in self._trial_events()]
        codes = {name: code for code, name in enumerate(dict.fromkeys(names), 1)}
        rows = [(at, 0, codes[name]) for at, name in zip(self.trial_zeros(), names, strict=True)]
        return np.array(rows), codes

    def events_within_trials(self) -> list[Event]:
        """Those that `trial_table` leaves out."""
        listed = set(map(id, self._trial_events()))
        return [event for event in self.events if id(event) not in listed]

    def _trial_events(self) -> list[Event | None]:
        at = {round(event.start): event for event in reversed(self.events)}
        return [at.get(sample) for sample in self.trial_zeros()]

    def trial_zeros(self) -> list[int]:
        """The sample of each trial that lies nearest to its time zero."""
        zero = max(0, round(-self.trial_start * (self.sample_rate or 0)))
        ends = zip(accumulate(self.trials), self.trials, strict=True)
        return [end - length + min(zero, length - 1) for end, length in ends]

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
        bad = [(round(e.start), round(e.start + e.length)) for e in self.events if e.marks_bad]
        cuts = sorted([*bad, *((start, start) for start in self.breaks)])
        spans, position = [], 0
        for start, stop in [*cuts, (self.n_samples, self.n_samples)]:
            if position < min(start, self.n_samples):
                spans.append((position, min(start, self.n_samples)))
            position = max(position, stop)
        return spans


def _digest(matrix: Mapping[str, Any]) -> str:
    """Of single precision, which is what FIF stores, and whatever the order of the channels."""
    order = np.argsort(matrix["col_names"])
    names = "\n".join(sorted(matrix["col_names"])).encode()
    return hashlib.sha256(names + matrix["data"][:, order].astype("<f4").tobytes()).hexdigest()[:8]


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
