import numpy as np
import pytest

import unbraid
from bench import datasets
from bench.harness import peak_memory
from bench.plain_jade import criterion, plain_jade
from unbraid.metrics import msir

PLAIN = {"joint_sweep": False}


def mixture(is_complex, n_sources, n_samples=3000, seed=0):
    """The complex ones include non-circular sources."""
    if is_complex:
        names = (["bpsk", "qpsk", "16qam"] * n_sources)[:n_sources]
        return datasets.mix(datasets.constellations(names, n_samples, seed), seed)
    names = (["laplace", "uniform", "exponential"] * n_sources)[:n_sources]
    return datasets.mix(datasets.named_sources(names, n_samples, seed), seed)


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("n_sources", [2, 5, 8])
def test_jade_matches_the_plain_version(is_complex, n_sources):
    X = mixture(is_complex, n_sources).X
    model = unbraid.fit(X, method="jade")
    assert msir(model.components_ @ np.linalg.inv(plain_jade(X))) > 85


@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize(
    ("method", "params"), [("jade", None), ("jade-ae", None), ("jade-ae", PLAIN)]
)
def test_the_history_is_the_criterion_and_never_falls(is_complex, method, params):
    X = mixture(is_complex, 7).X
    model = unbraid.fit(X, method=method, method_params=params)
    assert model.converged_
    assert np.all(np.diff(model.history_[:, 0]) >= 0)
    assert model.history_[-1, 0] == pytest.approx(criterion(model.transform(X)), rel=1e-4)


@pytest.mark.parametrize("is_complex", [False, True])
def test_the_joint_sweep_recovers_what_the_plain_search_loses(is_complex):
    scores = []
    for seed in range(20):
        X, mixing, _ = mixture(is_complex, 6, seed=seed)
        fits = [("jade", None), ("jade-ae", None), ("jade-ae", PLAIN)]
        models = [unbraid.fit(X, method=method, method_params=params) for method, params in fits]
        scores.append([msir(model.components_ @ mixing) for model in models])
    jade, swept, plain = np.mean(scores, axis=0)
    assert swept == pytest.approx(jade, abs=0.2)
    assert jade - 3 < plain < jade - 0.2


@pytest.mark.parametrize(("is_complex", "n_sources"), [(False, 48), (True, 24)])
def test_a_few_columns_from_passes_maximise_the_same_criterion(is_complex, n_sources):
    X, mixing, _ = mixture(is_complex, n_sources, 40_000)
    model = unbraid.fit(X, constraints=[None] * 3)
    assert model.converged_
    assert np.all(np.diff(model.history_[:, 0]) >= 0)
    power = np.abs(model.components_ @ mixing) ** 2
    assert len(set(power.argmax(axis=1))) == 3
    assert np.all(power.max(axis=1) > 0.97 * power.sum(axis=1))

    Z = unbraid.fit(X, method="jade").transform(X)
    expected = 0
    for y in model.transform(X).T:
        u, v = Z.T @ y.conj() / len(Z), Z.T @ y / len(Z)
        weighted = (Z.T * np.abs(y) ** 2) @ Z.conj() / len(Z)
        cumulants = weighted - np.eye(n_sources) - np.outer(u, u.conj()) - np.outer(v, v.conj())
        expected += np.sum(np.abs(cumulants) ** 2)
    assert model.history_[-1, 0] == pytest.approx(expected, rel=1e-4)


def test_one_of_very_many_sources_needs_no_tensor():
    rng = np.random.default_rng(0)
    sources = rng.standard_normal((20_000, 200), np.float32)
    sources[:, 0] **= 3
    X, mixing, _ = datasets.mix(sources)
    models = []
    assert peak_memory(lambda: models.append(unbraid.fit(X, constraints=[None]))) < 100e6
    gains = np.abs(models[0].components_[0] @ mixing) * sources.std(axis=0)
    assert gains[0] > 0.9


@pytest.mark.parametrize("method", ["jade", "jade-ae"])
def test_cumulants_too_large_are_refused_with_the_way_out(method):
    X = np.random.default_rng(0).laplace(size=(2000, 200))
    with pytest.raises(ValueError, match=r"GiB.*n_components to at most \d+.*constraints"):
        unbraid.fit(X, method=method)


@pytest.mark.parametrize("method", ["jade", "jade-ae"])
def test_threads_do_not_change_a_bit(method):
    X = mixture(False, 21, 20_000).X
    one, two = (unbraid.fit(X, method=method, n_threads=n).components_ for n in (1, 2))
    np.testing.assert_array_equal(one, two)


@pytest.mark.parametrize("method", ["jade", "jade-ae"])
def test_limits_and_starts_are_followed(method):
    X = mixture(False, 6).X
    with pytest.warns(unbraid.ConvergenceWarning):
        assert not unbraid.fit(X, method=method, max_iter=1).converged_
    cold = unbraid.fit(X, method=method)
    warm = unbraid.fit(X, method=method, initial_components=cold.components_)
    assert warm.n_iter_ < cold.n_iter_
    np.testing.assert_allclose(warm.transform(X), cold.transform(X), atol=2e-3)


def test_the_foetal_ecg_gives_both_heart_rates(data_dir):
    X = datasets.foetal_ecg()
    energy = unbraid.fit(X, method="jade").transform(X) ** 2
    lags = np.arange(90, 215)
    rates = []
    for signal in (energy - energy.mean(axis=0)).T:
        similarity = [signal[lag:] @ signal[:-lag] / (signal @ signal) for lag in lags]
        if max(similarity) > 0.25:
            rates.append(60 * 250 / lags[np.argmax(similarity)])
    assert any(abs(rate - 80) < 3 for rate in rates)
    assert any(abs(rate - 134) < 3 for rate in rates)
