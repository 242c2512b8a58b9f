"""Files whose channels differ in sample rate."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from unbraid.io.recording import listing


def main_rate(rates: dict[str, float], wanted: Sequence[str]) -> float:
    """One sample rate is read, since resampled channels are no longer the recorded mixture."""
    for label, rate in rates.items():
        if label in wanted:
            return rate
    counts = Counter(rates.values())
    shared = [rate for rate, count in counts.items() if count > 1 or len(counts) == 1]
    if not shared:
        each = [f"{label} at {rate:g} Hz" for label, rate in rates.items()]
        raise ValueError(
            f"no two of its channels have the same sample rate ({listing(each)}); "
            "resample them to one rate first"
        )
    return max(shared, key=lambda rate: rate * counts[rate])
