"""The mixture that `unbraid demo` separates."""

import numpy as np

from unbraid._samples import Array

SAMPLE_RATE = 8000.0
SOURCE_NAMES = ("melody", "hum", "siren", "bursts of noise")


def mixture(seed: int = 0, seconds: float = 4.0) -> tuple[Array, Array, Array]:
    """Four sounds at four microphones: the mixture, the mixing matrix and the sources."""
    random = np.random.default_rng(seed)
    t = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    note, since = np.divmod(t, 0.25)
    pitches = 330 * 2 ** (random.choice([0, 2, 4, 7, 9, 12], int(note[-1]) + 1) / 12)
    sources = np.column_stack(
        [
            np.exp(-14 * since) * np.sin(2 * np.pi * pitches[note.astype(int)] * since),
            (57.3 * t) % 1,
            np.sin(2 * np.pi * 1100 * t + 250 * np.sin(2 * np.pi * 0.7 * t)),
            np.sin(2 * np.pi * 1.3 * t) ** 4 * random.laplace(size=len(t)),
        ]
    )
    sources = (sources - sources.mean(axis=0)) / sources.std(axis=0)
    # Every microphone hears every sound, and each is nearest to one of them.
    mixing = 0.03 * (random.uniform(0.5, 1, (4, 4)) + 0.6 * np.eye(4))
    return sources @ mixing.T, mixing, sources
