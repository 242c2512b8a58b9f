"""What a cleaning did, judged from the recording before and after."""

from typing import Any

import mne
import numpy as np
from scipy import signal

from bench.datasets import Array

BLINK_VOLTS = 80e-6


def standard(runs: list[Any]) -> Array:
    """Channels × samples, high-passed at 1 Hz, against their average, and joined."""
    data = np.hstack([run.copy().load_data().filter(1, None).get_data() for run in runs])
    return data - data.mean(axis=0)


def blink_and_alpha(before: Array, after: Array, info: Any) -> tuple[float, float]:
    """The fall of the mean blink on Fpz and the change of alpha on O1, Oz and O2, in decibels."""
    rate, names = info["sfreq"], [name.strip(".").lower() for name in info["ch_names"]]
    forehead, reach = names.index("fpz"), round(rate / 4)
    slow = mne.filter.filter_data(before[forehead], rate, 1, 10)
    peaks = reach + signal.find_peaks(slow[reach:-reach], BLINK_VOLTS, distance=2 * reach)[0]
    around = peaks[:, None] + np.arange(-reach, reach + 1)
    blinks = [np.ptp(data[forehead, around].mean(axis=0)) for data in (before, after)]

    back = [names.index(name) for name in ("o1", "oz", "o2")]
    hertz, power = signal.welch(
        np.array([before[back], after[back]]), rate, nperseg=round(2 * rate)
    )
    alpha = power[..., (hertz >= 8) & (hertz <= 12)].sum(axis=(1, 2))
    return 20 * np.log10(blinks[0] / blinks[1]), 10 * np.log10(alpha[1] / alpha[0])


def shares_left(operator: Array, patterns: Array) -> Array:
    """Of each planted source's power, where `operator` @ channels is the cleaned recording."""
    return ((operator @ patterns) ** 2).sum(axis=0) / (patterns**2).sum(axis=0)


def shares_left_in_eeg(before: Array, after: Array, patterns: Array) -> Array:
    """Cleaning is linear, so its operator can be read off the data."""
    operator = after @ before.T @ np.linalg.pinv(before @ before.T, rtol=1e-10)
    return shares_left(operator, patterns - patterns.mean(axis=0))
