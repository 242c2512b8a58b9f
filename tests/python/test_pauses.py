"""Stretches in which all sources are faint together."""

import numpy as np
import pytest
from numpy.random import default_rng

import unbraid
from bench.trust_cases import true_sir_db
from unbraid.metrics import msir

TIME = np.arange(20_001)
PAUSES = {"a lead-in": TIME < 6000, "many": TIME % 700 < 200, "most": TIME > 5000}


def mixed(sources, rng):
    mixing = rng.normal(size=(sources.shape[1],) * 2)
    return sources @ mixing.T + 2, mixing * sources.std(axis=0)


def paused(seed, where, level=1e-3, density="laplace"):
    rng = default_rng(seed)
    sources = getattr(rng, density)(size=(len(TIME), 4))
    sources[where] *= level
    return mixed(sources, rng)


@pytest.mark.parametrize("level", [1e-5, 0.02])
@pytest.mark.parametrize("kind", PAUSES)
def test_the_default_fit_stays_above_fastica(kind, level):
    gains = []
    for seed in range(4):
        X, mixing = paused(seed, PAUSES[kind], level)
        ours, fastica = (unbraid.fit(X, method=m).components_ for m in ("auto", "fastica"))
        gains.append(msir(ours @ mixing) - msir(fastica @ mixing))
    assert np.mean(gains) > 0


def test_complex_sources_lose_nothing_to_a_pause():
    rng = default_rng(0)
    sources = rng.exponential(size=(20_000, 3)) * np.exp(2j * np.pi * rng.random((20_000, 3)))
    sources[:6000] *= 1e-3
    X, mixing = mixed(sources, rng)
    whole, cut = (msir(unbraid.fit(x).components_ @ mixing) for x in (X, X[6000:]))
    assert whole > cut - 3


def test_a_pause_away_from_the_mean_is_diagnosed_like_none():
    X, _ = paused(0, PAUSES["a lead-in"], density="exponential")
    model = unbraid.fit(X, method="jade")
    expected = model.diagnose(X[6000:]).expected_sir_db
    assert model.diagnose(X).expected_sir_db == pytest.approx(expected, abs=1)


def test_the_model_describes_the_pauses_too():
    X, _ = paused(0, PAUSES["many"], density="exponential")
    sources = unbraid.fit([X[:777], X[777:]]).transform(X)
    np.testing.assert_allclose(sources.mean(axis=0), 0, atol=1e-6)
    np.testing.assert_allclose(sources.std(axis=0), 1, atol=1e-6)


def test_what_lies_beside_a_burst_of_noise_is_no_pause():
    rng = default_rng(0)
    sources = rng.laplace(size=(30_000, 3))
    sources[:6000] += 30 * rng.normal(size=(6000, 3))
    X, mixing = mixed(sources, rng)
    model = unbraid.fit(X)
    assert true_sir_db(model.components_ @ mixing).min() > 20
    assert model.diagnose(X).expected_sir_db.min() > 20


def test_independent_pauses_are_kept():
    rng = default_rng(0)
    levels = np.repeat(np.where(rng.random((400, 2)) < 0.5, 1e-2, 1), 100, axis=0)
    X, _ = mixed(levels * rng.laplace(size=levels.shape), rng)
    assert unbraid.fit(X).diagnose(X).dependent_groups == []


@pytest.mark.parametrize("level", [0, 1e-3])
@pytest.mark.parametrize("share", [0.05, 0.3])
def test_scattered_dropouts_cost_next_to_nothing(share, level):
    losses = []
    for seed in range(4):
        dropped = default_rng(seed + 100).random(len(TIME)) < share
        X, mixing = paused(seed, dropped, level)
        whole, cut = (msir(unbraid.fit(x).components_ @ mixing) for x in (X, X[~dropped]))
        losses.append(cut - whole)
    assert np.mean(losses) < 2
