"""Speakers in simulated and measured rooms, and the score of their separation."""

from typing import NamedTuple

import numpy as np
import soundfile
from numpy.random import Generator, default_rng
from scipy.signal import fftconvolve, resample_poly

from bench.datasets import Array, data_dir

RATE = 16000
SHAPES = ((2, 2), (3, 3), (4, 4), (2, 6))
"""Speakers x microphones."""
REVERBERATION_TIMES = (0.2, 0.4, 0.6)
MEASURED = ("office", "dummy head", "SiSEC")
NOISE_DB = -30
_EARLY_SECONDS = 0.05
_SCORED_TAPS_SECONDS = 0.032


class Scene(NamedTuple):
    mixture: Array
    """Samples x microphones."""
    images: Array
    """Samples x speakers: each as microphone 0 hears it."""
    early: Array
    """The same with only the direct sound and the next 50 ms."""
    rate: int = RATE


def speech(count: int, seconds: float, rng: Generator) -> Array:
    """Different speakers, samples x speakers."""
    paths = sorted((data_dir() / "rooms" / "speech").glob("*.flac"))
    if not paths:
        raise FileNotFoundError(f"no rooms/speech in {data_dir()}: set UNBRAID_DATA")
    length = round(seconds * RATE)
    readings = [soundfile.read(paths[i])[0] for i in rng.choice(len(paths), count, replace=False)]
    clips = np.column_stack([x[rng.integers(len(x) - length) :][:length] for x in readings])
    # Some of the files have an offset, which is no sound.
    return clips - clips.mean(axis=0)


def _azimuths(count: int, span: tuple[float, float], rng: Generator) -> Array:
    while True:
        degrees = np.sort(rng.uniform(*span, count))
        if np.diff(degrees, append=degrees[0] + 360).min() >= 30:
            return np.radians(degrees)


def shoebox(n_speakers: int, n_microphones: int, reverberation: float, seed: int) -> Array:
    """Responses, speakers x taps x microphones, of a small circular array in a simulated room."""
    import pyroomacoustics as pra

    rng = default_rng([seed, n_speakers, n_microphones, round(100 * reverberation)])
    size = np.array([6, 5.5, 3]) * rng.uniform(0.92, 1.08, 3)
    absorption, order = pra.inverse_sabine(reverberation, size)
    room = pra.ShoeBox(size, fs=RATE, materials=pra.Material(absorption), max_order=order)
    centre = np.array([*(size[:2] / 2 + rng.uniform(-0.3, 0.3, 2)), rng.uniform(1, 1.4)])

    def around(angles: Array, radius: float | Array, height: float | Array) -> Array:
        x, y = radius * np.cos(angles), radius * np.sin(angles)
        return centre + np.column_stack(np.broadcast_arrays(x, y, height))

    turn = rng.uniform(0, 2 * np.pi)
    circle = turn + 2 * np.pi * np.arange(n_microphones) / n_microphones
    room.add_microphone_array(around(circle, rng.uniform(0.04, 0.06), 0).T)
    # Two microphones cannot tell their two sides apart.
    angles = turn + _azimuths(n_speakers, (0, 180 if n_microphones == 2 else 360), rng)
    for place in around(angles, rng.uniform(1, 2, n_speakers), rng.uniform(0, 0.4, n_speakers)):
        room.add_source(place)
    room.compute_rir()
    taps = min(len(response) for row in room.rir for response in row)
    return np.array([[response[:taps] for response in row] for row in room.rir]).transpose(1, 2, 0)


def heard(sources: Array, responses: Array, rng: Generator, rate: int = RATE) -> Scene:
    """Equally loud speakers through their responses, with sensor noise."""
    length = len(sources)
    images = fftconvolve(sources.T[:, :, None], responses, axes=1)[:, :length]
    first = responses[:, :, 0]
    ends = np.abs(first).argmax(axis=1)[:, None] + _EARLY_SECONDS * RATE
    early = fftconvolve(sources.T, first * (np.arange(first.shape[1]) <= ends), axes=1)[:, :length]
    level = images[:, :, 0].std(axis=1)[:, None]
    images, early = images / level[:, None], early / level
    if rate != RATE:
        images, early = (resample_poly(x, rate, RATE, axis=1) for x in (images, early))
    mixture = images.sum(axis=0)
    mixture += 10 ** (NOISE_DB / 20) * mixture[:, 0].std() * rng.standard_normal(mixture.shape)
    return Scene(mixture, images[:, :, 0].T, early.T, rate)


def simulated(responses: Array, seed: int, seconds: float = 10, rate: int = RATE) -> Scene:
    rng = default_rng([seed, *responses.shape])
    return heard(speech(len(responses), seconds, rng), responses, rng, rate)


def measured(name: str, seed: int) -> Scene:
    """A scene of `MEASURED`. SiSEC is one live recording, whatever the seed."""
    rng = default_rng([seed, MEASURED.index(name)])
    folder = data_dir() / "rooms"
    if name == "SiSEC":
        images = np.array([soundfile.read(path)[0] for path in sorted(folder.glob("sisec/*.wav"))])
        return Scene(images.sum(axis=0), images[:, :, 0].T, images[:, :, 0].T)
    if name == "office":
        paths = rng.choice(np.array(sorted(folder.glob("office/*.wav"))), 3, replace=False)
        microphones = rng.integers(8, 20) + 2 * np.arange(3)
        # These reach their noise floor after 125 ms.
        responses = [resample_poly(soundfile.read(p)[0][:6000, microphones], 1, 3) for p in paths]
    else:
        first = rng.integers(13)
        second = rng.choice([place for place in range(13) if abs(place - first) >= 2])
        paths = [folder / f"surrey/room_a_{15 * place:03}.wav" for place in (first, second)]
        responses = [soundfile.read(path)[0] for path in paths]
    return heard(speech(len(responses), 10, rng), np.array(responses), rng)


def sdr_gain(outputs: Array, references: Array, scene: Scene) -> float:
    """The mean gain in SDR over microphone 0, in dB, of the outputs that match best."""
    from fast_bss_eval.numpy import sdr

    taps = round(_SCORED_TAPS_SECONDS * scene.rate)
    unmixed = np.tile(scene.mixture[:, 0], (references.shape[1], 1))
    after, before = (
        sdr(references.T, x.astype(np.float64), filter_length=taps) for x in (outputs.T, unmixed)
    )
    return float(after.mean() - before.mean())
