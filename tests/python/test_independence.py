import json

import numpy as np
import pytest
from numpy.random import default_rng
from scipy import stats

import unbraid
from bench import datasets, trust_cases


def equal_cells(Y, n_cells):
    ranks = Y.argsort(axis=0).argsort(axis=0)
    table = np.zeros([n_cells] * Y.shape[1], int)
    np.add.at(table, tuple((ranks * n_cells // len(Y)).T), 1)
    return table


@pytest.mark.parametrize("lambda_", [2 / 3, 1, 0, -0.5, -1, -2, 3.5])
@pytest.mark.parametrize("n", [2, 3])
def test_plain_level_agrees_with_scipy(n, lambda_):
    Y = trust_cases.turned(datasets.laplace(n, 3001, n), 5)
    test = unbraid.independence_test(Y, level="plain", lambda_=lambda_, n_cells=4)
    np.testing.assert_array_equal(test.table, equal_cells(Y, 4))
    peer = stats.chi2_contingency(test.table, correction=False, lambda_=lambda_)
    assert test.dof == peer.dof == 4**n - 3 * n - 1
    assert test.statistic == pytest.approx(peer.statistic, rel=1e-9)
    assert test.p_value == pytest.approx(peer.pvalue, rel=1e-8)


def test_tied_values_share_a_cell():
    Y = default_rng(0).choice([0, 1, 2], (900, 2), p=[0.7, 0.2, 0.1])
    test = unbraid.independence_test(Y, level="plain", n_cells=8)
    table = stats.contingency.crosstab(*Y.T).count
    np.testing.assert_array_equal(test.table, table)
    assert test.p_value == pytest.approx(stats.chi2_contingency(table, lambda_=2 / 3).pvalue)


@pytest.mark.parametrize("name", trust_cases.NULLS)
@pytest.mark.parametrize(("n", "runs"), [(2, 300), (3, 200), (16, 150)])
def test_false_alarms_stay_under_nine_percent(name, n, runs):
    assert trust_cases.false_alarms(name, n, 2000, runs) <= 0.09


def test_plain_level_fails_with_memory():
    assert trust_cases.false_alarms("AR(1) at 0.99", 2, 2000, 20, "plain") > 0.8


def test_power_on_a_small_turn():
    assert trust_cases.power(100) >= 0.9


def test_only_the_joint_table_sees_a_parity():
    bits = default_rng(0).choice([-1.0, 1.0], (2000, 2))
    test = unbraid.independence_test(np.column_stack([bits, bits.prod(axis=1)]))
    assert test.p_value < 1e-10
    assert test.pairwise_p.min() > 0.05


def test_many_signals_are_tested_in_pairs_with_holms_correction():
    Y = datasets.laplace(12, 5000)
    Y[:, 7] *= np.abs(Y[:, 2])
    test = unbraid.independence_test(Y)
    assert test.table is None
    assert np.argwhere(test.pairwise_p < 0.05).tolist() == [[2, 7], [7, 2]]
    assert test.p_value == pytest.approx(66 * test.pairwise_p_uncorrected[2, 7], abs=0)
    assert "2 and 7: strength" in str(test)
    assert json.loads(json.dumps(test.to_dict()))["pairwise_p"][0][0] == 1


@pytest.mark.parametrize("correlation", [0.0, 0.2, 0.7])
def test_strength_is_near_a_gaussian_pairs_correlation(correlation):
    Y = default_rng(0).multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], 50_000)
    strength = unbraid.independence_test(Y).pairwise_strength[0, 1]
    assert 0.85 * correlation <= strength <= correlation + 0.02


def test_complex_signals_with_one_envelope_are_dependent():
    rng = default_rng(0)
    Y = trust_cases.complex_noise(2, 3000, rng) * rng.exponential(size=(3000, 1))
    assert unbraid.independence_test(Y).p_value < 1e-10


def test_units_offsets_and_threads_change_nothing():
    Y = datasets.autoregressive([0.9] * 4, 8000)
    test = unbraid.independence_test(Y, n_threads=1)
    moved = unbraid.independence_test(Y * [1e-60, 1, 1e60, 1] + [0, 1e7, 0, 0], n_threads=2)
    assert (moved.statistic, moved.p_value) == (test.statistic, test.p_value)


def test_a_constant_signal_is_independent_of_everything():
    Y = np.column_stack([datasets.laplace(1, 500), np.ones(500)])
    test = unbraid.independence_test(Y)
    assert (test.dof, test.p_value) == (0, 1)


def test_long_data_is_tested_in_part_but_checked_whole():
    Y = datasets.laplace(2, 40_000)
    assert unbraid.independence_test(Y, max_samples=800).n_samples == 800
    Y[39_999, 1] = np.nan
    with pytest.raises(ValueError, match="NaN, first at sample 39999"):
        unbraid.independence_test(Y, max_samples=800)


@pytest.mark.parametrize(
    ("shape", "options", "cause"),
    [
        ((100, 1), {}, "at least 2 signals"),
        ((3, 500), {}, "transpose"),
        ((0, 2), {}, "empty"),
        ((100, 2), {"n_cells": 1}, "n_cells is 1"),
        ((100, 2), {"lambda_": np.nan}, "lambda"),
        ((100, 2), {"level": "exact"}, "level is"),
        ((100, 2), {"max_samples": 3}, "max_samples is 3"),
        ((100, 2), {"n_threads": -2}, "n_threads"),
    ],
)
def test_bad_input_names_its_cause(shape, options, cause):
    with pytest.raises(ValueError, match=cause):
        unbraid.independence_test(default_rng(0).normal(size=shape), **options)
