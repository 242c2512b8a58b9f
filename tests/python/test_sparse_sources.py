"""Sources that are quiet most of the time, where sensor noise is all that is left."""

import numpy as np
import pytest
from numpy.random import default_rng
from scipy.signal import lfilter

import unbraid
from bench import datasets
from unbraid.metrics import msir


def events(seed, share, is_complex=False):
    rng = default_rng(seed)
    values = rng.normal(size=(20_000, 4, 2)) @ [1, 1j if is_complex else 0]
    return datasets.standardised(values * (rng.random(values.shape) < share))


def recorded(sources, noise, seed):
    mixing = datasets.random_mixing(4, 4, seed, is_complex=np.iscomplexobj(sources))
    X = sources @ mixing.T
    return X + noise * X.std() * default_rng(seed + 100).normal(size=X.shape), mixing


@pytest.mark.parametrize(("share", "is_complex"), [(0.002, False), (0.02, False), (0.02, True)])
def test_noise_between_the_events_does_not_blend_them(share, is_complex):
    # JADE's cumulants are blind to Gaussian noise.
    gains = []
    for seed in range(5):
        X, mixing = recorded(events(seed, share, is_complex), 0.03, seed)
        ours, jade = (unbraid.fit(X, method=m).components_ for m in ("auto", "jade"))
        gains.append(msir(ours @ mixing) - msir(jade @ mixing))
    assert np.mean(gains) > -2


@pytest.mark.parametrize("seed", range(3))
def test_without_noise_sharp_densities_keep_their_lead(seed):
    X, mixing = recorded(events(seed, 0.02), 0, seed)
    assert msir(unbraid.fit(X).components_ @ mixing) > 70


def test_slow_events_that_overlap_by_chance_are_no_leak():
    scores = []
    for seed in range(8):
        onsets = default_rng(seed).exponential(size=(5000, 4)) * (events(seed, 0.004)[:5000] > 1)
        sources = datasets.standardised(lfilter([1], [1, -0.95], onsets, axis=0))
        X, mixing = recorded(sources, 1e-4, seed)
        scores.append(msir(unbraid.fit(X).components_ @ mixing))
    assert np.median(scores) > 50


@pytest.mark.parametrize("is_complex", [False, True])
def test_correlated_noise_leaves_no_bias(is_complex):
    # Noise of covariance N between the outputs biases a plain likelihood by N, which is 40 dB here.
    scores = []
    for seed in range(5):
        rng = default_rng([seed, 1])
        mixing = np.linalg.qr(rng.normal(size=(4, 4)))[0] * [0.5, 1, 1, 2]
        mixing = mixing @ np.linalg.qr(rng.normal(size=(4, 4)))[0]
        noise = rng.normal(size=(20_000, 4, 2)) @ ([0.07, 0.07j] if is_complex else [0.1, 0])
        X = events(seed, 0.03, is_complex) @ mixing.T + noise
        scores.append(msir(unbraid.fit(X, method="adaptive").components_ @ mixing))
    assert np.mean(scores) > 45
