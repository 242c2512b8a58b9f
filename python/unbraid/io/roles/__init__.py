"""Tells signals from bookkeeping, for every format.

A reader types a channel as far as its file does, and else calls it "misc", or "eeg" in a format
made for EEG. Those two types are revised here, by name, unit and values together.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from unbraid.io.channels import BRAIN_TYPES, NOT_SIGNALS
from unbraid.io.recording import Channel, Recording
from unbraid.io.roles import clocks, names, values
from unbraid.io.roles.values import Behaviour
from unbraid.io.rows import block_length

OPEN_TYPES = ("misc", "eeg")
EEG_RATES = (100, 20_000)


@dataclass(frozen=True)
class Statements:
    """What a header says about all the signals."""

    count: int | None = None
    unit: str = ""
    is_eeg: bool = False
    clock_rate: float | None = None
    """The rate of a clock that is text, and so no channel."""


def identify(recording: Recording, stated: Statements | None = None) -> Recording:
    """The recording with each channel's type, and with its clock's rate if it had none."""
    evidence = _Evidence(recording, stated)
    types = evidence.types()
    channels = [
        replace(c, type=kind, unit=c.unit or ("" if kind in NOT_SIGNALS else evidence.stated.unit))
        for c, kind in zip(recording.channels, types, strict=True)
    ]
    notes = list(recording.notes)
    if recording.sample_rate is None and evidence.rate:
        notes.append(f"The time column gives {evidence.rate:g} Hz (--sample-rate overrides that).")
    elif evidence.rate is None and "eeg" in types:
        notes.append(
            "No sample rate is stated. With --sample-rate, EEG is high-passed for the fit."
        )
    return replace(recording, channels=channels, sample_rate=evidence.rate, notes=notes)


class _Evidence:
    """Values are read only where the names leave a question open."""

    def __init__(self, recording: Recording, stated: Statements | None) -> None:
        self.recording, self.stated = recording, stated or Statements()
        self.is_bare_array = stated is None and not recording.named
        self.channels = [
            channel if recording.named else replace(channel, name="")
            for channel in recording.channels
        ]
        self.open = [k for k, channel in enumerate(self.channels) if channel.type in OPEN_TYPES]
        self.kinds = {k: self._bookkeeping(k) for k in self.open}

    @cached_property
    def values(self) -> list[Behaviour]:
        return values.behaviours(self.recording.data)

    @cached_property
    def rate(self) -> float | None:
        if self.recording.sample_rate:
            return self.recording.sample_rate
        data = self.recording.data
        for k in (k for k, kind in self.kinds.items() if kind == "time"):
            name, unit = self.channels[k].name, self.channels[k].unit
            stamps = data[0 : block_length(data)][:, k].real
            is_time = "time" in names.kinds(name, unit) or not name
            if is_time and (rate := clocks.sample_rate(stamps, names.seconds_in(name, unit))):
                return rate
        return self.stated.clock_rate

    def types(self) -> list[str]:
        types = [channel.type for channel in self.channels]
        signals = self._signals()
        for k in self.open:
            if k in signals:
                types[k] = names.stated_type(self.channels[k].name) or types[k]
            else:
                types[k] = self.kinds[k] or "auxiliary"
        if not any(channel.type in BRAIN_TYPES for channel in self.channels):
            plain = [
                k for k in signals if names.stated_type(self.channels[k].name) in (None, "eeg")
            ]
            for k in self._eeg(sorted(plain)):
                types[k] = "eeg"
        return types

    def _bookkeeping(self, k: int) -> str | None:
        """What the channel is by its own name and values, or None for a signal."""
        channel = self.channels[k]
        is_vouched = self._is_vouched(channel)
        for kind in names.kinds(channel.name, channel.unit):
            # "index" may be a finger, "sample" a specimen and "phase" an angle.
            if kind in ("time", "index"):
                if self.values[k].is_rising:
                    return kind
            elif kind != "label" or self.values[k].is_discrete or self.values[k].is_rising:
                return kind
        if is_vouched and channel.type == "eeg":
            return None
        seen = self.values[k]
        if channel.type == "eeg" and not seen.is_constant:
            # Its file has scaled any whole numbers, but no EEG stands still or rises evenly.
            if seen.activity < values.STEPWISE:
                return "label"
            if seen.is_rising and seen.has_even_steps:
                return "index"
        if seen.is_counter and (seen.activity > values.STEPWISE or not is_vouched):
            return "index" if seen.activity > values.STEPWISE else "label"
        if seen.is_clock and (k == 0 or not is_vouched):
            return "time"
        if is_vouched or seen.is_lively:
            return None
        if seen.is_constant:
            return "constant"
        return "label" if seen.is_state else "auxiliary" if seen.is_held else None

    def _is_vouched(self, channel: Channel) -> bool:
        """Whether it is called a signal. EDF files say "µV" of anything."""
        by_unit = channel.type == "misc" and names.is_voltage(channel.unit)
        return by_unit or names.is_signal(channel.name) or bool(names.stated_type(channel.name))

    def _signals(self) -> set[int]:
        signals = [k for k in self.open if self.kinds[k] is None]
        if all(channel.type == "misc" for channel in self.channels):
            signals = self._as_many_as_stated(self._without_idle_ports(signals))
        is_device = any(kind not in (None, "constant") for kind in self.kinds.values())
        if self.is_bare_array and not is_device:
            # In a bare array, a flat channel is a dead sensor, which the fit reports.
            signals += [k for k in self.open if self.kinds[k] == "constant"]
        typed = sum(channel.type not in (*OPEN_TYPES, *NOT_SIGNALS) for channel in self.channels)
        vouched = typed + sum(self._is_vouched(self.channels[k]) for k in signals)
        # Accelerometers, or coarse channels, are the signals where a file has no others.
        for kind in ("auxiliary", "motion", "label", "quality"):
            fellows = [k for k in self.open if self.kinds[k] == kind]
            if typed + len(signals) < 2:
                signals += [
                    k for k in fellows if kind != "label" or not names.kinds(self.channels[k].name)
                ]
            elif kind == "auxiliary" and vouched < 2:
                signals += [k for k in fellows if self.values[k].is_lively]
        return set(signals)

    def _without_idle_ports(self, signals: list[int]) -> list[int]:
        """Where O1, O2, I1 and I2 all stand still, they are a board's ports and no electrodes."""
        called = [k for k in signals if names.ELECTRODE.fullmatch(self.channels[k].name)]
        if not all(self.values[k].is_state for k in called):
            return signals
        self.kinds |= dict.fromkeys(called, "label")
        return [k for k in signals if k not in called]

    def _as_many_as_stated(self, signals: list[int]) -> list[int]:
        """Where the header counts fewer signals, they are the neighbours that are most alike."""
        count = self.stated.count or len(signals)
        if not 1 < count < len(signals) or all(self._is_vouched(self.channels[k]) for k in signals):
            return signals
        sizes = np.log([self.values[k].step_size + np.finfo(float).tiny for k in signals])
        first = int(np.lib.stride_tricks.sliding_window_view(sizes, count).std(axis=1).argmin())
        return signals[first : first + count]

    def _eeg(self, signals: Sequence[int]) -> list[int]:
        """Those that are EEG by name, unit or offset, and the others that go with them."""
        channels = self.channels
        signals = [k for k in signals if not channels[k].unit or names.is_voltage(channels[k].unit)]
        called = names.electrodes([channels[k].name for k in signals])
        known = [k for k, is_called in zip(signals, called, strict=True) if is_called]
        if len(known) < 2 and self.stated.is_eeg:
            known = list(signals)
        if len(known) < 2:
            known = [
                k for k in signals if names.is_microvolts(channels[k].unit or self.stated.unit)
            ]
        if len(known) < 2 and EEG_RATES[0] <= (self.rate or 0) <= EEG_RATES[1]:
            known = [k for k in signals if self.values[k].has_electrode_offset]
            known = known if 2 * len(known) >= len(signals) else []
        if len(known) < 2:
            return []
        others = [k for k in signals if k not in known and not self._is_vouched(channels[k])]
        if not others:
            return list(signals)
        apart = values.unrelated([self.values[k] for k in known], [self.values[k] for k in others])
        strangers = {k for k, is_apart in zip(others, apart, strict=True) if is_apart}
        return [k for k in signals if k not in strangers]
