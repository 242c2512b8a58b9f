"""Generated recordings whose sources are known: a head with artefacts, sounds, and an array."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import unbraid

ELECTRODES = [
    *("Fp1", "Fp2", "F7", "F3", "Fz", "F4", "F8", "T7", "C3", "Cz"),
    *("C4", "T8", "P7", "P3", "Pz", "P4", "P8", "O1", "O2"),
]


class Scene(NamedTuple):
    X: NDArray[Any]
    sources: NDArray[Any]
    sample_rate: float

    def components_of(self, estimated: NDArray[Any]) -> list[int]:
        """For each true source, the estimated one that follows it most closely."""
        n = self.sources.shape[1]
        return np.abs(np.corrcoef(self.sources.T, estimated.T)[:n, n:]).argmax(axis=1).tolist()


def head_info(sample_rate: float = 200) -> Any:
    import mne

    montage = next(name for name in mne.channels.get_builtin_montages() if name.endswith("_1020"))
    return mne.create_info(ELECTRODES, sample_rate, "eeg").set_montage(montage)


def head(seconds: int = 60, seed: int = 0) -> Scene:
    """In volts. The sources are blinks, alpha bursts, 50 Hz hum, a heartbeat and muscle noise."""
    rng = np.random.default_rng(seed)
    rate = 200
    t = np.arange(seconds * rate) / rate

    def pulses(times: NDArray[Any], width: float) -> NDArray[Any]:
        return np.exp(-0.5 * ((t[:, None] - times) / width) ** 2).sum(axis=1)

    beats = np.cumsum(rng.normal(0.85, 0.04, 2 * seconds))
    drift = np.cumsum(rng.normal(0, 0.05, len(t)))
    sources = np.column_stack(
        [
            pulses(np.cumsum(rng.uniform(1.5, 5, seconds)), 0.08),
            pulses(rng.uniform(0, seconds, seconds // 2), 0.4) * np.sin(2 * np.pi * 10 * t + drift),
            np.sin(2 * np.pi * 50 * t),
            pulses(beats, 0.012) - 0.3 * pulses(beats + 0.03, 0.015),
            rng.normal(size=len(t)) * (0.2 + pulses(rng.uniform(0, seconds, seconds // 6), 0.5)),
        ]
    )
    sources = (sources - sources.mean(axis=0)) / sources.std(axis=0)

    places = np.array([channel["loc"][:3] for channel in head_info()["chs"]])

    def around(name: str, reach: float) -> NDArray[Any]:
        return np.exp(-np.sum((places - places[ELECTRODES.index(name)]) ** 2, axis=1) / reach**2)

    patterns = [
        30 * (around("Fp1", 0.06) + around("Fp2", 0.06)),
        14 * (around("O1", 0.07) + around("O2", 0.07)),
        16 * around("C4", 0.04),
        90 * places[:, 0] + 30 * places[:, 1],
        12 * around("T7", 0.04),
    ]
    noise = rng.normal(0, 0.5, (len(t), len(places)))
    return Scene(1e-6 * (sources @ np.array(patterns) + noise), sources, rate)


def sounds(seconds: float = 3, rate: int = 16_000, seed: int = 0) -> Scene:
    """A siren, plucked notes and bursts of noise at three microphones."""
    rng = np.random.default_rng(seed)
    t = np.arange(round(seconds * rate)) / rate
    notes = 220 * 2 ** (rng.integers(0, 12, int(4 * seconds) + 1) / 12)
    sources = np.column_stack(
        [
            np.sin(2 * np.pi * 900 * t + 200 * np.sin(2 * np.pi * t)),
            np.exp(-12 * (t % 0.25)) * np.sin(2 * np.pi * notes[(4 * t).astype(int)] * t),
            rng.normal(size=len(t)) * np.exp(-20 * (t % 0.4)),
        ]
    )
    return Scene(sources @ (np.eye(3) + rng.uniform(0.3, 0.7, (3, 3))), sources, rate)


def emitters(array: unbraid.LinearArray, degrees: list[float], seed: int = 0) -> Scene:
    """QPSK emitters, each weaker than the last, with a little noise at the sensors."""
    rng = np.random.default_rng(seed)
    symbols = rng.choice([1, 1j, -1, -1j], (5000, len(degrees))) * 0.7 ** np.arange(len(degrees))
    noise = rng.normal(0, 0.1, (len(symbols), array.n_sensors, 2)) @ [1, 1j]
    return Scene(symbols @ array.steering(degrees).T + noise, symbols, 1e6)
