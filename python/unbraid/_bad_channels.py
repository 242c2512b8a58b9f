"""Channels that are flat or noise for most of a recording."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from unbraid import _core
from unbraid._preparation.spans import Spans
from unbraid._samples import Data, as_reader


@dataclass(frozen=True)
class BadChannel:
    index: int
    kind: Literal["flat", "noise"]
    share: float
    """Of the recording, from a half to 1."""

    @property
    def reason(self) -> str:
        return f"{self.kind} for {self.share:.0%} of the recording"


def find_bad_channels(
    X: Data, *, channel_types: Sequence[str] | None = None, sample_weight: Any = None
) -> list[BadChannel]:
    """The channels of `X` that are flat, or share nothing with any other, most of the time.

    Args:
        X: Samples × channels, high-passed. Only a few stretches are read.
        channel_types: MNE's name for each channel's type; by default all are "eeg". Channels are
            compared within "eeg", "mag" and "grad". Those of other types can only be flat.
        sample_weight: Samples of weight zero are ignored.
    """
    rows = as_reader(X)
    types = ["eeg"] * rows.shape[1] if channel_types is None else list(channel_types)
    found = _core.find_bad_channels(
        rows, types, Spans.counted(rows.shape[0], sample_weight).bounds.tolist()
    )
    return [BadChannel(k, "flat" if is_flat else "noise", share) for k, is_flat, share in found]
