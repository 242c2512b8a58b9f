import numpy as np
import pytest
from scipy.signal import lfilter

import unbraid
from bench.datasets import autoregressive, mix
from bench.time_series import nearly_gaussian_pair
from unbraid.metrics import msir


def separation(sources, **options):
    x, mixing, _ = mix(sources)
    model = unbraid.fit(x, method="sobi", **options)
    assert model.converged_
    return msir(model.components_ @ mixing)


def test_separates_gaussian_sources_by_their_spectra():
    assert separation(autoregressive([0.9, 0.5, 0, -0.5, -0.9], 20_000)) > 27


def test_beats_the_papers_figure_on_nearly_gaussian_sources():
    assert np.mean([separation(nearly_gaussian_pair(2000, seed)) for seed in range(10)]) > 18.6


def test_tells_a_frequency_from_its_negative():
    noise = np.random.default_rng(0).normal(size=(2, 5000, 2)) @ [1, 1j]
    poles = 0.8 * np.exp([1j, -1j])
    sources = np.column_stack([lfilter([1], [1, -p], e) for p, e in zip(poles, noise, strict=True)])
    assert separation(sources) > 30


def test_one_lag_gives_the_eigenvectors_of_that_covariance():
    x = mix(autoregressive([0.9, 0.5, -0.3], 3000)).X
    y = unbraid.fit(x, method="sobi", method_params={"lags": [2]}).transform(x)
    lagged = y[2:].T @ y[:-2] / len(y)
    assert np.abs(np.triu(lagged + lagged.T, 1)).max() < 1e-5


def test_a_long_lag_finds_an_echo_that_the_default_lags_miss():
    noise = np.random.default_rng(1).normal(size=(41_500, 3))
    sources = noise[1500:] + noise[:-1500] * [1, 0, -1]
    assert separation(sources, method_params={"lags": [1500]}) > 30
    assert separation(sources) < 15


@pytest.mark.parametrize(
    ("lag", "message"), [(0, "from 1 to"), (-3, "from 1 to"), (500, "number of samples, 500")]
)
def test_refuses_impossible_lags(lag, message):
    with pytest.raises(ValueError, match=message):
        separation(autoregressive([0.9, 0], 500), method_params={"lags": [1, lag]})
