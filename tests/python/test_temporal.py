import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import unbraid
from bench import datasets
from bench.datasets import autoregressive, mix, standardised
from bench.temporal import CEILING_DB, SPEECH_LENGTHS, separation
from bench.time_series import KINDS, nearly_gaussian_pair, time_series
from unbraid.metrics import msir


def gain_over_adaptive(sources):
    return separation(sources, "temporal") - separation(sources, "adaptive")


def test_speech_is_3_db_above_the_nlexp_paper(data_dir):
    speech = datasets.speech4()[:, :2]
    assert np.mean([separation(speech[:n], "temporal") for n in SPEECH_LENGTHS]) >= 37.3


def test_beats_the_papers_figure_on_nearly_gaussian_sources():
    assert min(separation(nearly_gaussian_pair(2000, k), "temporal") for k in range(10)) > 18.6


def test_separates_gaussian_sources_by_their_spectra():
    assert separation(autoregressive([0.9, 0.5, 0, -0.5, -0.9], 20_000), "temporal") > 30


def test_gains_from_changing_loudness_alone():
    rng = np.random.default_rng(0)
    loudness = np.repeat(rng.choice([0.5, 1], (10, 50, 4)), 200, axis=1)
    assert np.mean([gain_over_adaptive(s) for s in loudness * rng.normal(size=loudness.shape)]) > 2


def test_complex_sources_of_mirrored_spectra():
    poles = 0.9 * np.exp([1j, -1j, 2j])
    runs = np.random.default_rng(0).normal(size=(5, 3, 5000, 2)) @ [1, 1j]
    for i, pole in enumerate(poles):
        runs[:, i] = lfilter([1], [1, -pole], runs[:, i])
    assert np.mean([separation(sources.T, "temporal") for sources in runs]) > 30


def test_sources_without_a_structure_in_time_get_the_answer_of_adaptive():
    x = mix(datasets.named_sources(["laplace", "uniform", "exponential"], 5000)).X
    expected = unbraid.fit(x, method="adaptive").components_
    assert_allclose(unbraid.fit(x, method="temporal").components_, expected, atol=1e-9)


@pytest.mark.parametrize("kind", KINDS)
def test_is_not_under_adaptive(kind):
    sources = time_series([kind, "coloured", "square", "sine"], 3000)
    plain = min(separation(sources, "adaptive"), CEILING_DB)
    assert separation(sources, "temporal") > plain - 1


def test_sensor_noise_does_not_lead_it_astray(data_dir):
    sounds, gains = datasets.sounds(), []
    for seed in range(8):
        x, mixing, _ = mix(standardised(sounds[3000 * seed :][:15_000]), seed)
        x += 0.03 * x.std() * np.random.default_rng(seed).normal(size=x.shape)
        fits = [unbraid.fit(x, method=method) for method in ("adaptive", "temporal")]
        gains.append(np.diff([msir(fit.components_ @ mixing) for fit in fits]))
    assert np.min(gains) > -1


def test_long_data_ends_on_all_its_samples_whatever_the_threads():
    x, mixing, _ = mix(autoregressive([0.9, 0.7, 0.5], 1_000_003))
    one, two = (unbraid.fit(x, method="temporal", n_threads=n).components_ for n in (1, 2))
    assert_array_equal(one, two)
    # The subsample alone would give about 33 dB.
    assert msir(one @ mixing) > 42


def test_max_order_bounds_the_memory():
    noise = np.random.default_rng(0).normal(size=(3, 20_000))
    poles = [np.r_[1, np.zeros(39), echo] for echo in (-0.8, 0, 0.8)]
    sources = np.column_stack([lfilter([1], a, e) for a, e in zip(poles, noise, strict=True)])
    assert separation(sources, "temporal") < 15
    assert separation(sources, "temporal", method_params={"max_order": 40}) > 30


@pytest.mark.parametrize("max_order", [-1, 257])
def test_refuses_an_order_out_of_range(max_order):
    with pytest.raises(ValueError, match=f"max_order is {max_order}; it must be from 0 to 256"):
        separation(datasets.laplace(2, 500), "temporal", method_params={"max_order": max_order})


def test_counts_the_steps_of_both_stages_against_max_iter():
    x = mix(time_series(["coloured"] * 4, 5000)).X
    limit = unbraid.fit(x, method="temporal").n_iter_ - 2
    with pytest.warns(unbraid.ConvergenceWarning):
        model = unbraid.fit(x, method="temporal", max_iter=limit)
    assert (model.n_iter_, model.stop_reason_) == (limit, "max_iter")
