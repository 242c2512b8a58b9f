"""The default method, on recordings that are no textbook mixtures."""

import numpy as np
import pytest
from numpy.random import default_rng
from numpy.testing import assert_array_equal
from scipy import signal

import unbraid
from bench import datasets, real_cases, regimes
from bench.regimes import REGIMES, Regime
from unbraid.metrics import msir


def scores(regime, seeds=range(4), **shape):
    draws = (regime.draw(seed, **shape) for seed in seeds)
    return np.array([msir(unbraid.fit(X).components_ @ mixing) for X, mixing, _ in draws])


def left_out(model):
    marks = np.zeros(model.n_samples_, bool)
    for first, end in model.left_out_:
        marks[first:end] = True
    return marks


def blinks(rng, length):
    onsets = np.zeros(length)
    onsets[rng.choice(length, length // 600)] = rng.uniform(0.7, 1.3, length // 600)
    return np.convolve(onsets, np.hanning(50), "same")


@pytest.mark.parametrize("name", REGIMES)
def test_each_regime_meets_its_target(name):
    found = scores(REGIMES[name], range(12))
    assert found.mean() > REGIMES[name].target_db
    assert found.min() > 12


@pytest.mark.parametrize("name", ["bursts", "drift", "shared gain", "own envelopes"])
def test_a_long_recording_is_used_whole(name):
    assert scores(REGIMES[name], [0], length=300_000)[0] > REGIMES[name].target_db + 8


def test_textbook_mixtures_get_adaptives_answer():
    X = REGIMES["plain"].draw(0).X
    model = unbraid.fit(X)
    assert_array_equal(model.components_, unbraid.fit(X, method="adaptive").components_)
    assert (model.method_, model.left_out_.shape) == ("unified", (0, 2))


def test_each_source_gets_its_own_model():
    rng = default_rng(0)
    kinds = {
        "density": regimes.uniform,
        "autoregressive": regimes.resonances,
        "time-frequency": regimes.enveloped,
    }
    sources = np.hstack([draw(rng, 12_000, 2) for draw in kinds.values()])
    X, mixing, _ = datasets.mix(datasets.standardised(sources))
    model = unbraid.fit(X)
    found = abs(model.components_ @ mixing).argmax(axis=1)
    assert model.source_models_ == [list(kinds)[source // 2] for source in found]
    assert msir(model.components_ @ mixing) > 28


@pytest.mark.parametrize("seed", range(3))
def test_bursts_are_left_out_and_blinks_are_kept(seed):
    rng = default_rng(seed)
    eyes = blinks(rng, 12_000)
    sources = np.column_stack(
        [regimes.mixed(rng, 12_000, 5), eyes + 0.02 * rng.normal(size=12_000)]
    )
    X, mixing, _ = Regime(0, lambda *_: sources).draw(seed)
    spans = regimes.burst_spans(rng, len(X))
    model = unbraid.fit(regimes.bursts(rng, X, spans))
    marks, near = left_out(model), np.zeros(len(X), bool)
    for first, end in spans:
        assert marks[first:end].all()
        near[max(first - 100, 0) : end + 100] = True
    assert marks[~near].mean() < 0.01
    assert marks[~near & (eyes > 0.5)].mean() < 0.1
    assert msir(model.components_ @ mixing) > 25


@pytest.mark.parametrize("n_channels", [6, 16])
@pytest.mark.parametrize("is_spare", [False, True])
def test_an_electrode_gets_a_component_unless_that_costs_a_source(is_spare, n_channels):
    rng = default_rng(1)
    X, mixing, sources = Regime(0, regimes.mixed).draw(1, count=n_channels)
    if is_spare:
        X, mixing = X - np.outer(sources[:, 0], mixing[:, 0]), mixing[:, 1:]
    pops = regimes.pop_train(rng, len(X), 10)
    X[:, 1] += pops
    model = unbraid.fit(X)
    assert left_out(model)[abs(pops) > 5].mean() == (0 if is_spare else 1)
    gains = np.square(model.components_ @ mixing)
    assert (gains.max(axis=0) / gains.sum(axis=0)).min() > 0.95
    if is_spare:
        assert real_cases.recovered_db(X, model.components_, pops[:, None]) > 30


@pytest.mark.parametrize("key", [lambda X: X.sum(axis=1), lambda X: np.round(X[:, 0] - X[:, 1])])
def test_a_table_sorted_by_what_it_does_not_show(key):
    in_order = Regime(0, regimes.mixed, (lambda _, X: X[np.argsort(key(X), kind="stable")],))
    assert scores(in_order).min() > 27


def test_noise_between_slow_events_does_not_blend_them():
    def sources(rng, length, _):
        events = [blinks(rng, length) for _ in range(2)]
        return np.column_stack([*events, regimes.resonances(rng, length, 2)])

    assert scores(Regime(0, sources, (regimes.noise(-20),)), count=4).min() > 22


def test_waveforms_without_noise():
    def sources(rng, length, _):
        t = np.linspace(0, rng.uniform(8, 24), length)
        return np.column_stack([np.sin(2 * t), np.sign(np.sin(3 * t)), signal.sawtooth(6.28 * t)])

    assert scores(Regime(0, sources), range(8), length=2000, count=3).min() > 30


def test_trials_with_offsets_of_their_own():
    X, mixing, _ = REGIMES["resonances"].draw(0)
    offsets = 20 * default_rng(0).normal(size=(40, 6))
    trials = [trial + offset for trial, offset in zip(np.split(X, 40), offsets, strict=True)]
    assert msir(unbraid.fit(trials).components_ @ mixing) > 22


def test_a_good_start_is_taken_and_a_poor_one_does_no_harm():
    X, mixing, _ = REGIMES["resonances"].draw(0)
    with pytest.warns(unbraid.ConvergenceWarning):
        hurried = unbraid.fit(X, initial_components=np.linalg.inv(mixing), max_iter=1, tol=0)
    assert msir(hurried.components_ @ mixing) > 30
    poor = default_rng(0).normal(size=(6, 6))
    assert msir(unbraid.fit(X, initial_components=poor).components_ @ mixing) > 30


@pytest.mark.usefixtures("data_dir")
@pytest.mark.parametrize(("kind", "least"), [("brain_signals", 16.5), ("artefacts", 18.5)])
def test_signals_planted_in_eeg_come_back(kind, least):
    X, signals = real_cases.planted(getattr(real_cases, kind), 0)
    assert real_cases.recovered_db(X, unbraid.fit(X).components_, signals).mean() > least


@pytest.mark.usefixtures("data_dir")
def test_one_component_is_the_foetal_heartbeat():
    X = datasets.foetal_ecg()
    S = unbraid.fit(X).transform(X)
    # Its beats are 112 samples apart, and the mother's 187.
    power = datasets.standardised(S**2)
    lags = np.arange(75, 220)
    likeness = np.array([(power[lag:] * power[:-lag]).mean(axis=0) for lag in lags])
    assert ((abs(lags[likeness.argmax(axis=0)] - 112) <= 3) & (likeness.max(axis=0) > 0.4)).any()


@pytest.mark.usefixtures("data_dir")
def test_a_heart_that_fills_several_outputs_is_no_disturbance():
    assert left_out(unbraid.fit(datasets.foetal_ecg())).mean() < 0.02
