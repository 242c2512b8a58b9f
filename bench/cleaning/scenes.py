"""Recordings with known artefacts: real EEG with signals planted in it, and generated MEG."""

from typing import Any, NamedTuple

import mne
import numpy as np
from numpy.random import Generator, default_rng
from scipy import interpolate, signal

from bench import datasets
from bench.datasets import Array

ARTEFACTS = ["eyes", "heart", "muscle", "mains"]
SECONDS = 115
# Of AMICA's components, those that ICLabel gives to the brain with over 90 % (model-labelled).
BRAIN = {
    "eeglab_data": [7, 12, 13, 18, 19, 20, 21, 23, 25, 26, 27, 28],
    "S001R03": [16, 26, 32, 61],
}


class Planted(NamedTuple):
    raw: Any
    kinds: list[str]
    patterns: Array
    """Channels × planted sources, each of unit variance."""
    sources: Array


def read(name: str) -> Any:
    """A real recording, with positions."""
    (path,) = datasets.data_dir().glob(f"eeg/*/{name}.[se][ed][tf]")
    raw = mne.io.read_raw(path, preload=True, verbose="error")
    if raw.get_montage() is None:
        raw.rename_channels(lambda channel: channel.strip("."))
        raw.set_montage("colin27_1005", match_case=False)
    return raw


def _bumps(t: Array, times: Array, before: Any, after: Any, heights: Any = 1) -> Array:
    total = np.zeros(len(t))
    for time, rise, fall, height in np.broadcast(times, before, after, heights):
        near = slice(*np.searchsorted(t, [time - 6 * rise, time + 6 * fall]))
        offsets = t[near] - time
        total[near] += height * np.exp(-0.5 * (offsets / np.where(offsets < 0, rise, fall)) ** 2)
    return total


def _band(rng: Generator, n: int, rate: float, low: float, high: float) -> Array:
    sections = signal.butter(2, [low, min(high, 0.47 * rate)], "bandpass", fs=rate, output="sos")
    noise = signal.sosfilt(sections, rng.standard_normal(n))
    return noise / noise.std()


def blinks(rng: Generator, t: Array) -> Array:
    times = np.cumsum(0.6 + rng.exponential(rng.uniform(2, 6), int(t[-1])))
    width = rng.uniform(0.035, 0.07) * rng.uniform(0.8, 1.25, len(times))
    return _bumps(t, times, width, 1.7 * width, rng.uniform(0.6, 1.4, len(times)))


def saccades(rng: Generator, t: Array) -> Array:
    times = np.cumsum(0.3 + rng.exponential(1.5, int(t[-1])))
    jumps = np.diff(rng.normal(size=len(times) + 1))
    return np.cumsum(_bumps(t, times, 0.013, 0.013, jumps))


def heartbeats(rng: Generator, t: Array) -> tuple[Array, Array]:
    """Two leads of one heart: one is mostly the QRS complex, and the other has a large T wave."""
    n = 3 * int(t[-1])
    breathing = 0.05 * np.sin(np.arange(n) * 1.3) + rng.normal(0, 0.03, n)
    times = np.cumsum(60 / rng.uniform(50, 105) * (1 + breathing))
    q, r, s = (_bumps(t, times + at, 0.011, 0.011) for at in (-0.025, 0, 0.028))
    t_wave = _bumps(t, times + 0.25, 0.055, 0.04)
    return r - 0.15 * q - 0.3 * s + 0.25 * t_wave, 0.6 * (q - s) + 0.6 * t_wave


def muscle(rng: Generator, t: Array) -> Array:
    times = rng.uniform(0, t[-1], int(t[-1] / rng.uniform(4, 12)))
    level = rng.uniform(0.05, 0.6) + _bumps(t, times, 0.4, 0.6)
    return level * _band(rng, len(t), 1 / t[1], rng.uniform(10, 25), 200)


def mains(rng: Generator, t: Array) -> Array:
    wander = np.cumsum(rng.normal(0, 0.1 * np.sqrt(t[1]), len(t)))
    return (1 + 0.2 * np.sin(0.2 * t)) * np.sin(2 * np.pi * rng.choice([50, 60]) * t + wander)


def _directions(raw: Any) -> Array:
    """Of the electrodes, from the centre of the head."""
    points = np.array([channel["loc"][:3] for channel in raw.info["chs"]])
    design = np.column_stack([2 * points, np.ones(len(points))])
    points -= np.linalg.lstsq(design, (points**2).sum(axis=1))[0][:3]
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def _spread(directions: Array, count: int) -> list[int]:
    """Electrodes that cover the head, from the foremost on."""
    chosen = [int(directions[:, 1].argmax())]
    while len(chosen) < count:
        chosen.append(int((directions @ directions[chosen].T).max(axis=1).argmin()))
    return sorted(chosen)


def _donor(name: str, rate: float, n: int) -> tuple[Array, Array, Array]:
    """Another person's brain components: signals, maps, and the directions of the maps' rows."""
    raw = read(name).filter(1, None, verbose="error").resample(rate, verbose="error")
    unmixing = np.load(datasets.data_dir() / f"eeg/amica/{name}.npy")
    brain = BRAIN[name]
    sources = raw.get_data().T[:n] @ unmixing[brain].T
    return sources, np.linalg.inv(unmixing)[:, brain], _directions(raw)


def _chest_lead(t: Array) -> Array:
    """A real ECG of ten seconds, over and over."""
    lead = datasets.foetal_ecg()[:, 6]
    lead = signal.sosfiltfilt(signal.butter(4, 50, fs=250, output="sos"), lead)
    first, *_, last = signal.find_peaks(np.abs(lead), np.abs(lead).max() / 2, distance=100)[0]
    return np.interp(250 * t, np.arange(last - first), lead[first:last], period=last - first)


def planted(n_channels: int, seed: int) -> Planted:
    """Four artefacts and three brain components, added to a real recording.

    Even seeds give each the map that it would have. Odd seeds give each a random map C^½ d, as a
    test of the evidence that needs no positions.
    """
    rng = default_rng([n_channels, seed])
    from_eeglab = n_channels <= 32 and seed % 4 >= 2
    raw = read("eeglab_data" if from_eeglab else f"S001R{rng.integers(4, 15):02}")
    start = rng.uniform(0, raw.times[-1] - SECONDS - 5)
    directions = _directions(raw)
    picks = _spread(directions, n_channels)
    raw, directions = raw.pick(picks).crop(start, start + SECONDS), directions[picks]
    t, rate = raw.times, raw.info["sfreq"]

    signals, maps, places = _donor("S001R03" if from_eeglab else "eeglab_data", rate, len(t))
    chosen = rng.choice(signals.shape[1], 3, replace=False)
    heart = _chest_lead(t) if seed % 3 == 0 else heartbeats(rng, t)[0]
    made = [blinks(rng, t), heart, muscle(rng, t), mains(rng, t), *signals[:, chosen].T]
    sources = datasets.standardised(np.column_stack(made))

    covariance = np.cov(raw.copy().filter(1, None, verbose="error").get_data())
    if seed % 2:
        values, vectors = np.linalg.eigh(covariance)
        turned = np.linalg.qr(rng.standard_normal((n_channels, len(made))))[0]
        patterns = rng.uniform(3, 10) * (vectors * np.sqrt(values)) @ vectors.T @ turned
    else:

        def around(centre: Any, reach: float) -> Array:
            distances = np.linalg.norm(directions - centre / np.linalg.norm(centre), axis=1)
            return (distances**2 + reach**2) ** -1.5

        side = rng.choice([-1, 1])
        shapes = np.column_stack(
            [
                around([0.35, 1, -0.25], 0.5)
                + rng.uniform(0.6, 1.4) * around([-0.35, 1, -0.25], 0.5),
                directions @ rng.normal([1, 0.5, 0.3], 0.2),
                around([side, rng.uniform(-0.8, 0.6), 0], 0.3),
                rng.normal(1, 0.7, n_channels),
                interpolate.RBFInterpolator(places, maps[:, chosen])(directions),
            ]
        )
        # On its strongest channel, each has about the usual channel's deviation.
        sizes = np.array([1.2, 0.35, 0.7, 0.5, 0.7, 0.7, 0.7]) * rng.uniform(0.7, 1.4, len(made))
        patterns = shapes / np.abs(shapes).max(axis=0) * sizes
        patterns *= np.sqrt(np.median(np.diag(covariance)))
    mixed = mne.io.RawArray(raw.get_data() + patterns @ sources.T, raw.info, verbose="error")
    return Planted(mixed, [*ARTEFACTS, *["brain"] * 3], patterns, sources)


def meg(seed: int, with_references: bool, n_places: int = 34, seconds: int = 120) -> Planted:
    """A magnetometer and two planar gradiometers at each place, and magnetic dipoles as sources.

    Blinks, saccades and two leads of a heart lie among 30 brain sources and the sensors' noise.
    """
    rng = default_rng(seed)
    rate = 600
    t = np.arange(seconds * rate) / rate
    heights, turns = np.linspace(0.98, -0.2, n_places), np.arange(n_places) * 2.4
    radii = np.sqrt(1 - heights**2)
    normals = np.column_stack([radii * np.cos(turns), radii * np.sin(turns), heights])
    east = np.column_stack([-np.sin(turns), np.cos(turns), np.zeros(n_places)])

    def pattern(place: Any, tesla: float) -> Array:
        moment = rng.normal(size=3)

        def field(shift: Any) -> Array:
            offsets = 0.11 * normals + shift - place
            r = np.linalg.norm(offsets, axis=1, keepdims=True)
            return (
                (3 * offsets * (offsets @ moment)[:, None] / r**2 - moment) / r**3 * normals
            ).sum(1)

        slopes = [
            (field(0.008 * e) - field(-0.008 * e)) / 0.016 for e in (east, np.cross(normals, east))
        ]
        return np.column_stack([field(0), *slopes]).ravel() * tesla / np.abs(field(0)).max()

    def brain() -> Array:
        slow = signal.lfilter([1], [1, -rng.uniform(0.9, 0.98)], rng.laplace(size=len(t)))
        hz = rng.choice([6, 9, 10, 11, 19, 23])
        waxing = np.exp(0.6 * _band(rng, len(t), rate, 0.1, 0.6))
        rhythm = waxing * _band(rng, len(t), rate, hz - 1, hz + 1)
        return slow / slow.std() + rng.uniform(0, 1.5) * rhythm

    made = [blinks(rng, t), saccades(rng, t), *heartbeats(rng, t), *(brain() for _ in range(30))]
    sources = datasets.standardised(np.column_stack(made))
    eye, chest = np.array([0.03, 0.08, -0.04]), np.array([-0.03, 0.03, -0.3])
    patterns = np.column_stack(
        [pattern(eye, 6e-13), pattern(eye * [-1, 1, 1], 6e-13)]
        + [pattern(chest, 3e-13), pattern(chest, 1.5e-13)]
        + [pattern(0.065 * normals[k], 3e-13) for k in rng.choice(n_places, 30)]
    )
    types = ["mag", "grad", "grad"] * n_places
    noise = (
        rng.standard_normal((len(types), len(t)))
        * np.tile([3e-14, 1e-12, 1e-12], n_places)[:, None]
    )
    data = patterns @ sources.T + noise
    names = [f"MEG {k:03}" for k in range(len(types))]
    if with_references:
        leads = sources[:, [0, 2]].T + rng.normal(0, 0.2, (2, len(t)))
        data, names, types = (
            np.vstack([data, 1e-4 * leads]),
            [*names, "EOG", "ECG"],
            [*types, "eog", "ecg"],
        )
    info = mne.create_info(names, rate, types)
    for channel, normal in zip(info["chs"], normals.repeat(3, axis=0), strict=False):
        channel["loc"][:3] = 0.11 * normal
    kinds = ["eyes", "eyes", "heart", "heart", *["brain"] * 30]
    return Planted(mne.io.RawArray(data, info, verbose="error"), kinds, patterns, sources)
