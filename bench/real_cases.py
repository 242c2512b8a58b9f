"""Ways to judge a separation of real EEG, whose sources are unknown."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator, default_rng
from scipy.optimize import linear_sum_assignment
from scipy.signal import resample

from bench import datasets
from bench.datasets import Array, standardised
from bench.regimes import pop_train

RUN = 20_000
"""The samples in each run of EEG-64."""


def runs(first: int, count: int = 1) -> Array:
    """Runs of EEG-64, joined. Run 0 is S001R03, and run 1 S001R04."""
    return datasets.eeg64()[RUN * first : RUN * (first + count)]


def amica_components() -> Array:
    """Of EEG-32, with unit variance. Another person's than EEG-64's."""
    unmixing = np.load(datasets.data_dir() / "eeg/amica/eeglab_data.npy")
    return standardised(datasets.eeg32() @ unmixing.T)


def shifted(rng: Generator, signals: Array) -> Array:
    """Each moved in time at random, which makes one person's signals independent."""
    return np.column_stack([np.roll(signal, rng.integers(len(signal))) for signal in signals.T])


def brain_signals(rng: Generator) -> Array:
    return shifted(rng, amica_components()[:, rng.choice(32, 4, replace=False)])[:RUN]


def artefacts(rng: Generator) -> Array:
    """Blinks, a heart, mains and a popping electrode, at 160 Hz."""
    components = amica_components()
    blinks = components[:, np.argmax(abs(standardised(datasets.eeg32())[:, 0] @ components))]
    chest = resample(datasets.foetal_ecg()[:, 6], 1600)
    mains = np.sin(2 * np.pi * 50 / 160 * np.arange(RUN) + rng.uniform(0, 7))
    blinks, heart = (np.roll(x, rng.integers(len(x))) for x in (blinks, chest))
    return np.column_stack([blinks[:RUN], np.resize(heart, RUN), mains, pop_train(rng, RUN, 6, 30)])


def planted(signals_of: Callable[[Generator], Array], seed: int) -> tuple[Array, Array]:
    """32 channels of one run, with four signals added 20 dB above it; and those signals."""
    rng = default_rng(seed)
    X = runs(seed % 12)[:, ::2]
    signals = standardised(signals_of(rng))
    variances, axes = np.linalg.eigh(np.cov(X.T))
    directions = np.linalg.qr(rng.standard_normal((32, 4)))[0]
    return X + signals @ (10 * axes * np.sqrt(variances) @ axes.T @ directions).T, signals


def correlations(first: Array, second: Array) -> Array:
    return np.asarray(abs(standardised(first).T @ standardised(second)) / len(first))


def recovered_db(X: Array, W: Array, signals: Array) -> Array:
    """For each signal, r² / (1 − r²) of the output that follows it best."""
    squares = correlations(signals, X @ W.T).max(axis=1).clip(max=1 - 1e-12) ** 2
    return np.asarray(10 * np.log10(squares / (1 - squares)))


def n_agreeing(X: Array, first: Array, second: Array, least: float) -> int:
    """How many components of two fits, paired one to one, correlate by over `least` on `X`."""
    sizes = correlations(X @ first.T, X @ second.T)
    return int((sizes[linear_sum_assignment(-sizes)] > least).sum())


def clean_sets() -> dict[str, list[Array]]:
    sevens = np.split(amica_components()[:, :28], 4, axis=1)
    return {
        "Speech4": [datasets.speech4()],
        "sounds": [datasets.sounds()],
        "AMICA's components, shifted in time": [shifted(default_rng(0), s) for s in sevens],
        "AMICA's components, as they are": sevens,
    }
