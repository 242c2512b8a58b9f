"""A few samples far larger than all others, and the true sources that look like them."""

import numpy as np
import pytest
from numpy.random import default_rng

import unbraid
from bench import datasets
from unbraid.metrics import msir

LENGTH = 10_000


def with_glitches(X, count, size, seed=0):
    rng = default_rng(seed)
    X = X.copy()
    X[rng.choice(len(X), count)] += size * X.std() * rng.normal(size=(count, X.shape[1]))
    return X


def loss_db(X, spoiled, mixing, **options):
    clean, found = (msir(unbraid.fit(x, **options).components_ @ mixing) for x in (X, spoiled))
    return clean - found


@pytest.mark.parametrize("method", ["auto", "temporal"])
@pytest.mark.parametrize(("count", "size"), [(1, 300), (3, 1e10), (20, 1e3), (400, 100)])
def test_glitches_cost_next_to_nothing(method, count, size):
    X, mixing, _ = datasets.mix(datasets.mixed_densities(5, LENGTH))
    assert loss_db(X, with_glitches(X, count, size), mixing, method=method) < 2


def test_large_glitches_do_not_hide_smaller_ones():
    X, mixing, _ = datasets.mix(datasets.laplace(3, LENGTH))
    assert loss_db(X, with_glitches(with_glitches(X, 5, 300), 5, 1e6, seed=1), mixing) < 2


def test_glitches_in_one_channel_of_a_long_recording():
    X, mixing, _ = datasets.mix(datasets.laplace(4, 600_000))
    spoiled = X.copy()
    spoiled[::50_001, 2] = 1e4
    assert loss_db(X, spoiled, mixing) < 2


def test_complex_glitches():
    sources = datasets.constellations(["qpsk"] * 3, LENGTH)
    mixing = datasets.random_mixing(3, 3, is_complex=True)
    spoiled = with_glitches(sources @ mixing.T, 4, 1e3)
    assert msir(unbraid.fit(spoiled).components_ @ mixing) > 50


def test_a_glitch_does_not_use_up_the_share_of_variance():
    X, mixing, _ = datasets.mix(datasets.laplace(3, LENGTH), n_channels=6)
    noisy = X + 1e-3 * default_rng(0).normal(size=X.shape)
    model = unbraid.fit(with_glitches(noisy, 1, 1e5), n_components=0.999)
    assert model.n_components_ == 3
    assert msir(model.components_ @ mixing) > 25


@pytest.mark.parametrize("n_channels", [4, 7])
@pytest.mark.parametrize("size", [1e3, 1e20, 9.97e36])
def test_the_model_describes_the_other_samples(size, n_channels):
    X = datasets.mix(datasets.laplace(4, LENGTH), n_channels=n_channels).X
    X += 1e-3 * default_rng(0).normal(size=X.shape)
    spoiled = X.copy()
    spoiled[[50, 7000], [0, 2]] = size
    model = unbraid.fit(spoiled, n_components=4 if size < 1e10 or n_channels > 4 else None)
    sources = model.transform(X)
    np.testing.assert_allclose(sources.std(axis=0), 1, atol=0.02)
    np.testing.assert_allclose(model.inverse_transform(sources), X, atol=0.01)
    diagnosis = model.diagnose(spoiled)
    assert "outliers" in [finding.kind for finding in diagnosis.findings]
    assert diagnosis.expected_sir_db.min() > 25


RARE = {
    "events above a faint floor": lambda rng, shape: (
        rng.normal(size=shape) * (0.001 + (rng.random(shape) < 5e-4))
    ),
    "cauchy": lambda rng, shape: rng.standard_cauchy(shape),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", RARE)
def test_the_peaks_of_true_sources_are_kept(kind, seed):
    sources = datasets.standardised(RARE[kind](default_rng(seed), (30_000, 4)))
    X, mixing, _ = datasets.mix(sources, seed)
    assert msir(unbraid.fit(X).components_ @ mixing) > 45


@pytest.mark.parametrize("n_events", [2, 12])
def test_rare_events_in_noise_are_counted_as_sources(n_events):
    rng = default_rng(0)
    sources = np.zeros((LENGTH, 2))
    for column in sources.T:
        column[rng.choice(LENGTH, n_events)] = rng.choice([-1, 1], n_events)
    X, mixing, _ = datasets.mix(datasets.standardised(sources), n_channels=5)
    model = unbraid.fit(X + 0.01 * rng.normal(size=X.shape), n_components="mdl")
    assert model.n_components_ == 2
    if n_events >= 8:  # Fewer are too few to show a leak.
        assert msir(model.components_ @ mixing) > 30
