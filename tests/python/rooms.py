"""Made-up voices in a made-up room, whose images are known."""

import numpy as np
from scipy.signal import fftconvolve, lfilter


def voice(rng, length, rate):
    """Syllables of a gliding buzz and some breath, each through its own resonance."""
    signal = np.zeros(length)
    pitch = rng.uniform(100, 230)
    start = 0
    while (start := start + int(rng.exponential(0.1) * rate)) < length:
        count = int(rng.uniform(0.1, 0.35) * rate)
        cycles = np.cumsum(pitch * np.linspace(*rng.uniform(0.8, 1.25, 2), count)) / rate
        buzz = np.diff(np.floor(cycles), prepend=0) + 0.03 * rng.normal(size=count)
        pole = 0.8 * np.exp(2j * np.pi * rng.uniform(300, 2000) / rate)
        syllable = lfilter([1, -0.5], np.poly([pole, pole.conjugate()]), buzz - buzz.mean())
        syllable *= np.hanning(count) * rng.uniform(0.3, 1) / syllable.std()
        signal[start : start + count] = syllable[: length - start]
        start += count
    return signal


def responses(rng, n_speakers, n_microphones, rate, reverberation=0.3):
    """Speakers x taps x microphones: a direct path with its own delay, and a tail that decays."""
    times = np.arange(int(reverberation * rate))[:, None] / rate
    tail = rng.normal(size=(n_speakers, len(times), n_microphones))
    tail *= 10 ** (-3 * times / reverberation) * (times > 0.005)
    tail *= 0.7 / np.linalg.norm(tail, axis=1, keepdims=True)
    slopes = np.linspace(-1, 1, n_speakers)[:, None, None]
    delays = 0.002 + 5e-4 * slopes * np.linspace(0, 1, n_microphones)
    return np.sinc((times - delays) * rate) + tail


def room(n_speakers=2, n_microphones=2, seconds=8, rate=8000, seed=0, speaking=1):
    """The mixture, and the images, samples x microphones x speakers, loudest first."""
    rng = np.random.default_rng(seed)
    length = int(seconds * rate)
    voices = speaking * np.column_stack([voice(rng, length, rate) for _ in range(n_speakers)])
    filters = responses(rng, n_speakers, n_microphones, rate)
    images = fftconvolve(voices.T[:, :, None], filters, axes=1)[:, :length].transpose(1, 2, 0)
    images *= 0.05 * 0.8 ** np.arange(n_speakers) / images[:, 0].std(axis=0)
    return images.sum(axis=2) + 5e-4 * rng.normal(size=(length, n_microphones)), images


def snr(estimate, truth):
    """In dB, for each column. No gain or filter is forgiven."""
    return 10 * np.log10(np.sum(truth**2, axis=0) / np.sum((estimate - truth) ** 2, axis=0))
