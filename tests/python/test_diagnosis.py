import json

import numpy as np
import pytest
from numpy.random import default_rng
from scipy import signal

import unbraid
from bench import datasets, honesty, trust_cases
from bench.datasets import mix, standardised
from bench.regimes import REGIMES
from bench.trust_cases import SOURCES, true_sir_db

pytestmark = pytest.mark.filterwarnings("ignore::unbraid.ConvergenceWarning")


def kinds(diagnosis):
    return [finding.kind for finding in diagnosis.findings]


def diagnosed(X, **options):
    return unbraid.fit(X, **options).diagnose(X)


@pytest.mark.parametrize(
    ("name", "method"),
    [(name, method) for name in SOURCES for method in ("auto", "jade")]
    + [("coloured Gaussian", "sobi"), ("bursts", "sobi"), ("bursts", "temporal")],
)
def test_expected_sir_is_within_3_db_in_the_median(name, method):
    assert np.median(np.abs(trust_cases.sir_errors(name, method, 8, 10_000, 8))) <= 3


@pytest.mark.parametrize("method", ["auto", "fastica"])
@pytest.mark.parametrize(
    "regime", ["drift", "hum", "sparse, noise", "heavy tails, noise", "sorted rows"]
)
def test_expected_sir_holds_beyond_the_textbook(regime, method):
    errors = [honesty.errors(REGIMES[regime].draw(seed), method) for seed in range(4)]
    assert abs(np.median(errors)) <= 6


@pytest.mark.parametrize("method", ["auto", "fastica"])
def test_no_model_fits_a_gain_that_changes_at_every_sample(method):
    gain = 10 ** (default_rng(1).normal(size=(12_000, 1)) / 4)
    X = mix(gain * datasets.named_sources(["uniform"] * 6, 12_000)).X
    diagnosis = diagnosed(X, method=method)
    assert kinds(diagnosis)[0] == "no_model_fits"
    assert np.isnan(diagnosis.expected_sir_db).all()
    assert "nan" not in str(diagnosis)


def test_a_hum_that_displaces_sources_is_not_flattered():
    assert np.median(honesty.errors(REGIMES["hum"].draw(0, count=24), "auto")) < 6


def test_samples_of_little_weight_count_little():
    sources = datasets.laplace(4, 12_000)
    expected = unbraid.diagnose(np.eye(4), sources[:6000]).expected_sir_db
    sources[6000:] = trust_cases.turned(sources[6000:], 30)
    weights = np.repeat([1, 1e-6], 6000)
    found = unbraid.diagnose(np.eye(4), sources, sample_weight=weights).expected_sir_db
    np.testing.assert_allclose(found, expected, atol=3)


def test_no_filter_spans_a_break():
    trials = datasets.autoregressive([0.999, 0.9, 0.5], 20_000).reshape(200, 100, 3)
    joined = default_rng(0).permutation(trials).reshape(-1, 3)
    expected = unbraid.diagnose(np.eye(3), trials.reshape(-1, 3)).expected_sir_db
    found = unbraid.diagnose(np.eye(3), joined, breaks=range(100, 20_000, 100)).expected_sir_db
    np.testing.assert_allclose(found, expected, atol=5)


@pytest.mark.parametrize("length", [20_000, 300_000])
def test_another_tools_error_is_measured(length):
    X, mixing, _ = mix(datasets.mixed_densities(6, length))
    gain = np.eye(6) + 0.03 * default_rng(1).normal(size=(6, 6))
    W = np.logspace(-20, 20, 6)[:, None] * gain @ np.linalg.inv(mixing)
    np.testing.assert_allclose(unbraid.diagnose(W, X).expected_sir_db, true_sir_db(gain), atol=3)


@pytest.mark.parametrize("density", ["laplace", "uniform", "two-apart"])
def test_a_blend_at_rest_on_a_saddle_is_poor(density):
    sources = datasets.named_sources([density] * 4, 5000)
    diagnosis = unbraid.diagnose(trust_cases.turned(np.eye(4), 45).T, sources)
    assert diagnosis.expected_sir_db[:2].max() < 3
    assert [(f.kind, f.components) for f in diagnosis.findings] == [("poorly_separated", [0, 1])]


def test_an_unfinished_fit_says_so():
    X, mixing, _ = mix(datasets.laplace(12, 10_000))
    model = unbraid.fit(X, method="fastica", max_iter=1)
    diagnosis = model.diagnose(X)
    assert kinds(diagnosis)[0] == "not_converged"
    assert np.median(diagnosis.expected_sir_db - true_sir_db(model.components_ @ mixing)) < 3


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("pole", [0, 0.9])
def test_a_gaussian_pair_is_flagged(pole, seed):
    gaussian = datasets.autoregressive([pole] * 2, 8000, seed)
    others = datasets.named_sources(["laplace", "uniform", "exponential"], 8000, seed + 100)
    X, mixing, _ = mix(np.column_stack([gaussian, others]), seed)
    model = unbraid.fit(X)
    diagnosis = model.diagnose(X)
    shares = np.square(model.components_ @ mixing)[:, :2].sum(axis=1)
    assert diagnosis.unidentifiable == np.flatnonzero(shares > 0.5).tolist()
    assert diagnosis.expected_sir_db[diagnosis.unidentifiable].max() < 10
    assert "cannot be told apart" in str(diagnosis)


def test_gaussian_sources_with_different_spectra_need_a_method_that_uses_time():
    X = mix(datasets.autoregressive([0.9, 0.5, -0.4], 10_000)).X
    assert diagnosed(X, method="adaptive").unidentifiable == [0, 1, 2]
    assert diagnosed(X).findings == []
    model = unbraid.fit(X, method="sobi")
    assert model.diagnose(X).findings == unbraid.diagnose(model.components_, X).findings == []


def waveforms():
    t = np.linspace(0, 40, 10_000)
    return np.column_stack([np.sin(2 * t), np.sign(np.sin(3.1 * t)), signal.sawtooth(6.9 * t)])


def spikes():
    rng = default_rng(0)
    rare = (rng.random((10_000, 2)) < 0.005) * rng.normal(size=(10_000, 2))
    return np.column_stack([rare, rng.laplace(size=(10_000, 2))])


@pytest.mark.parametrize(
    "sources",
    [
        waveforms(),
        spikes(),
        datasets.named_sources(["gaussian", "laplace", "uniform", "student-5"], 5000),
        datasets.constellations(["bpsk", "qpsk", "16qam"], 3000),
        datasets.laplace(1, 1000),
    ],
    ids=["waveforms", "spikes", "one Gaussian", "symbols", "one source"],
)
def test_a_good_separation_has_no_findings(sources):
    diagnosis = diagnosed(mix(standardised(sources)).X, method="fastica")
    assert diagnosis.findings == []
    assert "No problems found" in str(diagnosis)


def test_sources_with_one_envelope_are_a_group():
    sources = datasets.laplace(5, 20_000)
    sources[:, :2] *= default_rng(1).exponential(size=(20_000, 1))
    assert unbraid.diagnose(np.eye(5), sources).dependent_groups == [[0, 1]]


@pytest.mark.parametrize("level", [0, 1e-3, 0.1])
def test_a_pause_that_all_sources_share_is_no_evidence(level):
    errors = []
    for seed in range(6):
        sources = datasets.laplace(5, 12_000, seed)
        sources[3000:9000] *= level
        X, mixing, _ = mix(standardised(sources), seed)
        model = unbraid.fit(X, method="fastica")
        errors.append(model.diagnose(X).expected_sir_db - true_sir_db(model.components_ @ mixing))
    assert np.median(np.abs(errors)) <= 3


def test_a_lone_pulse_beside_other_sources_spoils_none_of_them():
    X = np.column_stack([datasets.laplace(3, 4000), np.arange(4000) == 7])
    assert unbraid.diagnose(np.eye(4), X).expected_sir_db.min() > 20


def test_too_few_samples():
    assert "too_few_samples" in kinds(diagnosed(mix(datasets.laplace(24, 600)).X))


@pytest.mark.parametrize("length", [10, 33, 100, 257, 600])
def test_short_data_gives_finite_figures(length):
    assert np.isfinite(diagnosed(mix(datasets.laplace(2, length)).X).expected_sir_db).all()


@pytest.mark.parametrize("length", [10_000, 200_000])
def test_outliers_are_named_and_do_not_mislead(length):
    X, mixing, _ = mix(datasets.laplace(5, length))
    clean = unbraid.fit(X)
    X[[100, 5000, 9999]] += 1e4 * default_rng(2).normal(size=(3, 5))
    for model in clean, unbraid.fit(X, method="jade"):
        diagnosis = model.diagnose(X)
        assert diagnosis.findings[0].message.startswith("3 samples are far larger")
        errors = diagnosis.expected_sir_db - true_sir_db(model.components_ @ mixing)
        assert np.median(np.abs(errors)) < 5


def beside_a_cauchy_source(seed):
    rng = default_rng(seed)
    others = [rng.lognormal(0, 1.2, 15_000), rng.beta(0.5, 2, 15_000), rng.uniform(size=15_000)]
    return np.column_stack([rng.standard_cauchy(15_000), *others, rng.laplace(size=15_000)])


@pytest.mark.parametrize("victim", [1, 2, 3, 4])
def test_the_peaks_of_a_heavy_tail_leak_too(victim):
    sources = beside_a_cauchy_source(0)
    sources[77, 0] = 1e6
    gain = np.eye(5)
    gain[victim, 0] = 0.25
    expected = unbraid.diagnose(gain, standardised(sources)).expected_sir_db
    assert expected[victim] == pytest.approx(12, abs=4)


def test_a_heavy_tail_raises_no_false_alarm():
    for seed in range(20):
        sources = standardised(beside_a_cauchy_source(seed))
        assert unbraid.diagnose(np.eye(5), sources).expected_sir_db.min() > 20


def test_a_subset_counts_the_sources_that_were_left_out():
    X, mixing, _ = mix(datasets.laplace(8, 20_000))
    gain = np.eye(8)[:2]
    gain[0, 5] = 0.1
    sir = unbraid.diagnose(gain @ np.linalg.inv(mixing), X).expected_sir_db
    assert sir[0] == pytest.approx(20, abs=2)
    assert sir[1] > 28


def test_dropping_noise_is_harmless_but_dropping_sources_is_not():
    X, mixing, _ = mix(datasets.laplace(6, 10_000), n_channels=40)
    X += 0.01 * default_rng(1).normal(size=X.shape)
    for n_components in 6, 3:
        model = unbraid.fit(X, n_components=n_components)
        truth = np.median(true_sir_db(model.components_ @ mixing))
        assert np.median(model.diagnose(X).expected_sir_db) == pytest.approx(truth, abs=4)


@pytest.mark.parametrize("name", ["Laplace", "bursts", "complex heavy tails"])
@pytest.mark.parametrize(("kind", "reach"), [("delays", 20), ("reverberation", 400)])
def test_delays_and_echoes_are_no_instantaneous_mixture(name, kind, reach):
    diagnosis = diagnosed(
        trust_cases.convolved(SOURCES[name](3, 40_000, default_rng(0)), kind, reach)
    )
    assert kinds(diagnosis) == ["not_instantaneous"]
    assert json.loads(json.dumps(diagnosis.to_dict()))["expected_sir_db"] == [None] * 3


@pytest.mark.parametrize("name", SOURCES)
def test_a_poor_matrix_noise_or_surplus_sources_are_not_taken_for_echoes(name):
    X = mix(SOURCES[name](6, 20_000, default_rng(0))).X[:, :4]
    assert unbraid.diagnose(np.eye(4), X + 0.1 * default_rng(1).normal(size=X.shape)).instantaneous


@pytest.mark.usefixtures("data_dir")
def test_real_recordings():
    room = diagnosed(trust_cases.room())
    assert not room.instantaneous
    assert np.isnan(room.expected_sir_db).all()
    assert diagnosed(mix(datasets.sounds()).X).findings == []
    for X in datasets.eeg32(), datasets.eeg64():
        assert diagnosed(X).instantaneous
    hearts = diagnosed(datasets.foetal_ecg())
    assert hearts.instantaneous
    assert "poorly_separated" not in kinds(hearts)
    assert {0, 1} < set(hearts.dependent_groups[0])


def test_threads_and_streaming_change_nothing():
    X = mix(trust_cases.bursts(10, 70_000, default_rng(0))).X
    ica = unbraid.ICA().fit(X)
    expected = ica.diagnose(X, n_threads=1).to_dict()
    assert unbraid.diagnose(ica, X, n_threads=2).to_dict() == expected
    assert ica.diagnose([X[:12_345], X[12_345:]]).to_dict() == expected


@pytest.mark.parametrize(
    ("W", "cause"),
    [
        (np.eye(4), "for 4 channels, but the data has 3"),
        (np.full((2, 3), np.nan), "NaN"),
        (np.zeros((1, 3)), "component 0 is constant"),
        (np.eye(3), "rank is only 2"),
        (1j * np.eye(3), "complex"),
        (unbraid.ICA(), "fitted ICA"),
    ],
)
def test_bad_input_names_its_cause(W, cause):
    with pytest.raises(ValueError, match=cause):
        unbraid.diagnose(W, mix(datasets.laplace(2, 500), n_channels=3).X)
