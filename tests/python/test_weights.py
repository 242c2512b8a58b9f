"""Weights of samples, and breaks between them."""

import dask.array as da
import numpy as np
import pytest
from large_data import CONSTRAINTS, METHODS, agreement, coloured_mixture, options_of
from numpy.random import default_rng
from numpy.testing import assert_allclose, assert_array_equal

import unbraid
from bench import datasets
from unbraid.constraints import Source
from unbraid.metrics import msir

X, SOURCES, MIXING = coloured_mixture(12_000)
WITHOUT_ORDER = ["adaptive", "nlexp", "jade", "jade-ae", "fastica", "infomax"]


def gapped():
    weights = np.ones(len(X))
    weights[:100] = weights[5000:5700] = weights[9000] = 0
    return np.where(weights[:, None] > 0, X, np.nan), weights


@pytest.mark.parametrize("method", WITHOUT_ORDER)
def test_whole_weights_are_repeated_rows(method):
    rng = default_rng(0)
    x = datasets.mix(datasets.named_sources(["laplace", "student-5", "exponential"], 3000)).X
    weights = rng.integers(0, 8, len(x))
    x[:1000] = x[:1000, ::-1]
    weights[:1000] = rng.random(1000) < 0.05
    order = rng.permutation(len(x))
    weighted = unbraid.fit(x[order], method=method, sample_weight=weights[order], tol=1e-7)
    repeated = unbraid.fit(np.repeat(x, weights, axis=0), method=method, tol=1e-7)
    assert_allclose(weighted.mean_, repeated.mean_, atol=1e-10)
    plain = unbraid.fit(x, method=method)
    near, far = (msir(model.components_ @ repeated.mixing_) for model in (weighted, plain))
    # Fitted densities get more knots from more rows.
    assert near > max(far + 10, 25 if method == "adaptive" else 55)


@pytest.mark.parametrize("method", METHODS)
def test_slight_weights_hide_another_mixture(method):
    other = coloured_mixture(6000)[0][:, ::-1]
    weights = np.r_[np.ones(len(X)), np.full(len(other), 1e-12)]
    model = unbraid.fit(np.vstack([X, other]), method=method, sample_weight=weights)
    assert agreement(model, unbraid.fit(X, method=method), X) > 0.999


@pytest.mark.parametrize("case", METHODS + CONSTRAINTS)
def test_no_weight_leaves_samples_out_and_makes_a_break(case):
    x, weights = gapped()
    kept = weights > 0
    model = unbraid.fit(x, sample_weight=weights, **options_of(case, SOURCES, MIXING))
    cut = unbraid.fit(X[kept], breaks=[4900, 8200], **options_of(case, SOURCES[kept], MIXING))
    assert agreement(model, cut, X) > 0.999999
    assert_array_equal(model.left_out_, [[0, 100], [5000, 5700], [9000, 9001]])
    assert model.n_samples_ == len(X)
    assert len(model.source_models_) == model.n_components_


@pytest.mark.parametrize("case", ["auto", "temporal", "nlexp", "jade", "reference", "band"])
def test_the_workers_follow_weights_and_breaks(case):
    x, sources, mixing = coloured_mixture(120_000)
    weights = 1 + np.sin(np.arange(len(x)) / 300)
    weights[30_000:52_000] = 0
    options = {} if case == "auto" else options_of(case, sources, mixing)
    options |= {"sample_weight": weights, "breaks": [20_005, 80_000]}
    remote = unbraid.fit(da.from_array(x, chunks=(20_000, 4)), **options)
    assert agreement(remote, unbraid.fit(x, **options), x) > 0.99999


def test_a_source_constraint_loses_the_same_samples():
    x, weights = X[:400], np.arange(400) % 7 > 0
    reference = SOURCES[:400, 1] * weights
    form = 0.5 * np.eye(400) - np.outer(reference, reference) / (reference @ reference)
    model = unbraid.fit(x, constraints=[Source(form)], sample_weight=weights)
    cut = unbraid.fit(x[weights], constraints=[Source(form[weights][:, weights])])
    assert_allclose(model.components_, cut.components_, atol=1e-5)


@pytest.mark.parametrize("method", ["auto", "sobi", "temporal"])
def test_the_order_of_trials_means_nothing(method):
    trials = np.split(X[:11_520], 30)
    forwards, backwards = (unbraid.fit(part, method=method) for part in (trials, trials[::-1]))
    assert msir(forwards.components_ @ backwards.mixing_) > (80 if method == "sobi" else 45)
    joined = unbraid.fit(np.vstack(trials), method=method, breaks=384 * np.arange(30))
    assert agreement(joined, forwards, X) > 0.999999


def test_the_diagnosis_takes_the_same_weights():
    x, weights = gapped()
    ica = unbraid.ICA().fit(x, sample_weight=weights)
    expected = ica.diagnose(X[weights > 0], breaks=[4900, 8200]).expected_sir_db
    assert_allclose(ica.diagnose(x, sample_weight=weights).expected_sir_db, expected, atol=0.01)


def test_nan_is_named_by_its_place_among_all_samples():
    x, weights = gapped()
    x[7000, 1] = np.nan
    with pytest.raises(ValueError, match="sample 7000, channel 1"):
        unbraid.fit(x, sample_weight=weights)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sample_weight": np.ones(5)}, "sample_weight has 5 entries"),
        ({"sample_weight": np.ones((len(X), 2))}, "one number for each sample"),
        ({"sample_weight": np.zeros(len(X))}, "zero for every sample"),
        ({"sample_weight": -np.ones(len(X))}, "not negative"),
        ({"sample_weight": np.full(len(X), np.nan)}, "finite"),
        ({"breaks": [len(X) + 1]}, "breaks holds 12001"),
        ({"breaks": [0.5]}, "sample numbers"),
    ],
)
def test_bad_weights_and_breaks_name_their_cause(options, cause):
    with pytest.raises(ValueError, match=cause):
        unbraid.fit(X, **options)
