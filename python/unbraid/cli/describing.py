"""The options of `extract`, as constraints."""

from __future__ import annotations

from dataclasses import dataclass
from os.path import isfile
from pathlib import Path
from typing import Any

import numpy as np

import unbraid
from unbraid import io
from unbraid._preparation import Prepared
from unbraid.io import channels, rows

KINDS = ("reference", "band", "sector", "pattern")


@dataclass(frozen=True)
class Descriptions:
    entries: list[tuple[str, str]]
    """An option's name and its text, for each wanted source."""
    min_correlation: float | None
    min_share: float | None
    min_match: float | None
    spacing: float | None

    def __post_init__(self) -> None:
        kinds = {kind for kind, _ in self.entries}
        if not kinds:
            raise ValueError("describe the source with --reference, --band, --sector or --pattern")
        if "sector" in kinds and self.spacing is None:
            raise ValueError("--sector needs --spacing, the sensors' distance in wavelengths")
        for kind, name, value in (
            ("reference", "min-correlation", self.min_correlation),
            ("band", "min-share", self.min_share),
            ("pattern", "min-match", self.min_match),
        ):
            if value is not None and kind not in kinds:
                raise ValueError(f"--{name} has no meaning without --{kind}")

    @property
    def files(self) -> list[Path]:
        return [Path(text) for _, text in self.entries if isfile(text)]

    def constraints(self, signals: Prepared) -> list[Any]:
        return [self._constraint(kind, text, signals) for kind, text in self.entries]

    def _constraint(self, kind: str, text: str, signals: Prepared) -> Any:
        from unbraid.constraints import Band, Pattern, Reference, Sector

        if kind == "reference":
            return Reference(_reference(text, signals), self.min_correlation)
        if kind == "pattern":
            return Pattern(_pattern(text, len(signals.picks)), self.min_match)
        if kind == "sector":
            assert self.spacing is not None
            return Sector(
                unbraid.LinearArray(len(signals.picks), self.spacing), *_range(kind, text)
            )
        if signals.recording.sample_rate is None:
            raise ValueError("--band needs the sample rate; give it with --sample-rate")
        return Band(*_range(kind, text), signals.recording.sample_rate, self.min_share)


def _range(kind: str, text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise ValueError(f"--{kind} takes two numbers as LOW:HIGH, not {text!r}") from None
    return low, high


def _reference(text: str, signals: Prepared) -> rows.Array:
    recording = signals.recording
    if text in recording.channel_names or not isfile(text):
        signal = rows.columns(recording.data, [channels.find(recording, text)])
    else:
        other = io.read(text)
        picks, _ = channels.pick(other)
        if len(picks) != 1 or other.n_samples != recording.n_samples:
            raise ValueError(
                f"a reference must be one signal of {recording.n_samples} samples, but {text} "
                f"has {len(picks)} of {other.n_samples}"
            )
        signal = rows.columns(other.data, picks)
    return np.concatenate([block[:, 0] for block in rows.blocks(signals.treated_alike(signal))])


def _pattern(text: str, n_channels: int) -> rows.Array:
    if isfile(text):
        weights = io.read(text).data[:]
    else:
        try:
            weights = np.real_if_close([complex(part) for part in text.split(",")])
        except ValueError:
            raise ValueError(
                f"--pattern {text} is neither a file nor numbers with commas"
            ) from None
    if weights.size != n_channels or n_channels not in weights.shape:
        raise ValueError(f"the pattern has {weights.size} numbers for {n_channels} channels")
    return weights.ravel()
