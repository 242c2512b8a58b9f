"""Stretches in which no channel moves: padding and dropouts."""

import numpy as np
import pytest

import unbraid
from unbraid.metrics import msir

RANDOM = np.random.default_rng(0)
MIXING = RANDOM.normal(size=(3, 3))
X = RANDOM.laplace(size=(9000, 3)) @ MIXING.T + [3, -1, 0]
SILENCED = {
    "a lead-in": lambda x: np.pad(x, ((3000, 0), (0, 0))),
    "a short tail": lambda x: np.pad(x, ((0, 100), (0, 0))),
    "dropouts": lambda x: np.insert(x, np.repeat([10, 4000, 4001, 8000], 700), 0, axis=0),
}


def alignment(a, b):
    """1 if the models have the same components, up to order and scale."""
    gain = np.abs(a.components_ @ b.mixing_)
    return (gain.max(axis=1) / np.linalg.norm(gain, axis=1)).min()


@pytest.mark.parametrize("method", ["adaptive", "temporal"])
@pytest.mark.parametrize("kind", SILENCED)
def test_silence_changes_neither_the_components_nor_the_diagnosis(kind, method):
    data = SILENCED[kind](X)
    tidy, model = unbraid.fit(X, method=method), unbraid.fit(data, method=method)
    assert alignment(model, tidy) > 1 - 1e-7
    diagnosis = model.diagnose(data)
    assert not diagnosis.findings
    expected = np.sort(tidy.diagnose(X).expected_sir_db)
    assert np.sort(diagnosis.expected_sir_db) == pytest.approx(expected, abs=1)


@pytest.mark.parametrize("n_components", [None, 2])
@pytest.mark.parametrize("data", [X, X + 1j * X[::-1]], ids=["real", "complex"])
def test_the_model_describes_all_the_data(data, n_components):
    data = SILENCED["dropouts"](data)
    model = unbraid.fit([data[:5000], data[5000:]], n_components=n_components)
    sources = model.transform(data)
    assert model.n_samples_ == len(data)
    np.testing.assert_allclose(model.mean_, data.mean(axis=0), atol=1e-9)
    np.testing.assert_allclose(sources.std(axis=0), 1, atol=1e-6)
    patterns = np.linalg.lstsq(sources, data - model.mean_, rcond=None)[0].T
    np.testing.assert_allclose(model.mixing_, patterns, atol=1e-6)


def test_signals_that_stand_still_by_nature_are_kept():
    squares = np.sign(np.sin(np.arange(20_000)[:, None] / [41.3, 67.1, 103.9] + 1))
    assert msir(unbraid.fit(squares @ MIXING.T).components_ @ MIXING) > 30


def test_nan_is_named_by_its_place_among_all_samples():
    data = SILENCED["a lead-in"](X)
    data[5000, 1] = np.nan
    with pytest.raises(ValueError, match="sample 5000, channel 1"):
        unbraid.fit(data)
