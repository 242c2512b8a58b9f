"""Where sensors lie: as the file says, or else by the names of the 10-05 system."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from unbraid.io.recording import Channel

Position = tuple[float, float, float]

OLDER_NAMES = {"t3": "t7", "t4": "t8", "t5": "p7", "t6": "p8"}
OLDER_NAMES |= {"a1": "t9", "a2": "t10", "m1": "tp9", "m2": "tp10"}
AROUND_A_NAME = re.compile(r"^eeg[\W_]*|([-_:](ref|le|avg?|car|[am][12]))?\W*$")
"""As in "Fc5." and "EEG Fp1-Ref". A bipolar "Fp1-F7" has no one position, and stays unmatched."""


def package_file(package: str, *parts: str) -> Path:
    """A data file of another package, found without the seconds that importing it may take."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return Path(spec.origin).parent.joinpath(*parts)


def positions_of(channels: Sequence[Channel]) -> list[Position | None]:
    """Standard positions are used only if no electrode has its own, since the two do not mix."""
    if any(channel.position for channel in channels if channel.type == "eeg"):
        return [channel.position for channel in channels]
    named = [_standard_position(c.name) if c.type in ("eeg", "misc") else None for c in channels]
    # A cap numbered A1, A2, ... C1, C2 has a few standard names by chance.
    if 2 * sum(map(bool, named)) <= sum(c.type in ("eeg", "misc") for c in channels):
        return [channel.position for channel in channels]
    return [found or channel.position for found, channel in zip(named, channels, strict=True)]


def type_of(channel: Channel, position: Position | None) -> str:
    """A table says nothing of types, but a standard name does."""
    return "eeg" if channel.type == "misc" and position else channel.type


def _standard_position(name: str) -> Position | None:
    bare = AROUND_A_NAME.sub("", name.lower())
    return _standard_positions().get(OLDER_NAMES.get(bare, bare))


@cache
def _standard_positions() -> dict[str, Position]:
    """MNE's sphere has Fpz, T7 and Oz at 72° from the top. They are moved to the equator, as in
    EEGLAB, whose maps ICLabel learnt from."""
    path = package_file("mne", "channels", "data", "montages", "spherical_1005.tsv")
    table = np.loadtxt(path, dtype=str, skiprows=1)
    x, y, z = table[:, 1:].astype(float).T
    polar, azimuth = np.arctan2(np.hypot(x, y), z) * 90 / 72, np.arctan2(y, x)
    points = np.sin(polar) * np.cos(azimuth), np.sin(polar) * np.sin(azimuth), np.cos(polar)
    return dict(zip(np.char.lower(table[:, 0]).tolist(), zip(*points, strict=True), strict=True))
