"""Channels that are flat or noise, among those that are neither."""

import mne
import numpy as np
import pytest
from scipy import signal

import unbraid
from bench import datasets
from bench.cleaning import scenes


def found(X, **options):
    return {bad.index: bad.kind for bad in unbraid.find_bad_channels(X, **options)}


def smooth_fields(n_channels, seed=0):
    """Sources that each reach their neighbours on a ring, and a little noise."""
    rng = np.random.default_rng(seed)
    turns = np.arange(n_channels) * 2 * np.pi / n_channels
    sources = signal.lfilter([1], [1, -0.9], rng.normal(size=(20_000, 12)), axis=0)
    X = sources @ np.exp(2 * np.cos(turns - np.arange(12)[:, None] * np.pi / 6))
    return X / X.std() + 0.1 * rng.normal(size=X.shape)


def spoil(X, seed=0):
    rng = np.random.default_rng(seed)
    n, size = len(X), X.std()
    X = X.copy()
    X[:, 1] = 3 * size
    X[n // 3 :, 3] = 0.003 * size * rng.normal(size=n - n // 3)
    X[:, 5] = size * rng.normal(size=n)
    X[: 7 * n // 10, 8] += 2 * size * signal.lfilter([1], [1, -0.98], rng.normal(size=7 * n // 10))
    X[: n // 4, 10] = 0  # too short a time to give up the channel
    X[: n // 4, 12] = 10 * size * rng.normal(size=n // 4)
    return X, {1: "flat", 3: "flat", 5: "noise", 8: "noise"}


@pytest.mark.parametrize("n_channels", [14, 64])
@pytest.mark.parametrize("unit", [1, 1e-13])
def test_flat_and_noisy_channels_are_found(n_channels, unit):
    X = unit * smooth_fields(n_channels)
    assert found(X) == {}
    spoiled, truth = spoil(X)
    assert found(spoiled.astype(np.float32)) == truth
    assert unbraid.find_bad_channels(spoiled)[0].reason == "flat for 100% of the recording"


@pytest.mark.parametrize("load", [datasets.eeg32, datasets.s001r03])
@pytest.mark.parametrize("average", [False, True])
def test_in_real_eeg_only_the_spoiled_are_found(data_dir, load, average):
    X = load()
    X = X - average * X.mean(axis=1, keepdims=True)
    assert found(X) == {}
    spoiled, truth = spoil(X)
    assert found(spoiled) == truth


def test_noise_that_an_average_reference_spread_is_still_one_channel():
    X = smooth_fields(16)
    X[:, 4] = 100 * np.random.default_rng(0).normal(size=len(X))
    assert found(X - X.mean(axis=1, keepdims=True)) == {4: "noise"}


def test_meg_is_compared_within_each_type():
    raw = scenes.meg(0, with_references=False, seconds=30).raw.filter(1, None, verbose="error")
    X, types = raw.get_data().T, raw.get_channel_types()
    assert found(X, channel_types=types) == {}
    X[:, 0], X[:, 7] = 0, 5 * X[:, 7].std() * np.random.default_rng(0).normal(size=len(X))
    assert found(X, channel_types=types) == {0: "flat", 7: "noise"}


def test_real_meg_has_no_false_alarm(data_dir):
    raw = mne.io.read_raw(data_dir / "meg/sample_audvis_trunc_raw_sss.fif", verbose="error")
    raw.pick("meg")
    assert found(raw.get_data().T, channel_types=raw.get_channel_types()) == {}


@pytest.mark.parametrize("kind", ["eeg", "misc"])
def test_channels_that_have_nothing_in_common_are_not_noise(kind):
    X = np.random.default_rng(0).laplace(size=(5000, 8))
    X[:, 2] = 7
    assert found(X, channel_types=[kind] * 8) == {2: "flat"}


def test_pauses_and_samples_of_no_weight_do_not_count():
    X = smooth_fields(14)
    X[:12_000] = 0
    assert found(X) == {}
    X[:12_000, 1:] = np.nan
    assert found(X, sample_weight=np.arange(len(X)) >= 12_000) == {}
    with pytest.raises(ValueError, match="2 channel types for 14"):
        found(X, channel_types=["eeg"] * 2)
