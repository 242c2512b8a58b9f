import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from bench.datasets import constellations, laplace, mix, named_sources
from unbraid import metrics


def test_sir_of_a_known_gain():
    gain = [[0.01j, -1], [5, 0.5]]
    np.testing.assert_allclose(metrics.sir(gain), [20, 40])
    np.testing.assert_allclose(metrics.sir(gain, source_power=[10, 1]), [30, 30])
    assert metrics.msir(gain) == pytest.approx(20)


def test_sir_reaches_past_the_precision_of_a_subtraction():
    np.testing.assert_allclose(metrics.sir([[1e-200, 1e-215], [0, 1]]), [300, np.inf])


def test_a_source_that_no_output_holds_scores_badly():
    assert metrics.msir([[1, 0.01], [1, 0.001]]) == pytest.approx(-40)


def test_amari_runs_from_a_permutation_to_equal_entries():
    assert metrics.amari([[0, 2j, 0], [0, 0, -3], [1, 0, 0]]) == 0
    assert metrics.amari(np.ones((3, 3))) == 1
    assert metrics.amari([[1, 0.5], [0, 2]]) == pytest.approx((0.5 + 0.25) / 4)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: metrics.sir([[np.nan]]), "NaN"),
        (lambda: metrics.sir([1, 2]), "two dimensions"),
        (lambda: metrics.sir(np.eye(2), [1, 2, 3]), "3 entries"),
        (lambda: metrics.amari(np.ones((2, 3))), "square"),
        (lambda: metrics.mutual_information_reduction(laplace(3, 99), np.eye(3)[:2]), "2 x 3"),
        (lambda: metrics.mutual_information_reduction(np.ones((99, 2)), np.eye(2)), "constant"),
        (lambda: metrics.match_sources(laplace(2, 99), laplace(2, 98)), "99 samples"),
        (lambda: metrics.match_sources(laplace(2, 9), np.full((9, 2), np.nan)), "true signal 0"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def slow_reduction(X, W):
    def entropy(signals):
        ordered, m = np.sort(signals, axis=0), int(np.sqrt(len(signals)) / 2)
        return np.log2(ordered[m:] - ordered[:-m]).mean(axis=0).sum()

    return entropy(X) - entropy(X @ W.T) + np.log2(abs(np.linalg.det(W)))


@pytest.mark.parametrize(("unit", "length"), [(1, 3001), (1e-60, 3001), (1, 300_000)])
def test_information_reduction_agrees_with_a_slow_version(unit, length):
    X, A, _ = mix(laplace(5, length))
    W = np.linalg.inv(A)
    found = metrics.mutual_information_reduction((X + 1e6) * unit, W)
    assert found == pytest.approx(slow_reduction(X, W), abs=1e-4)


@pytest.mark.parametrize("is_complex", [False, True])
def test_information_reduction_of_correlated_gaussians_is_known(is_complex):
    A = np.array([[1, 0], [0.8, 0.6]])
    S = named_sources(["gaussian"] * 4, 100_000)
    S = S.view(complex) if is_complex else S[:, :2]
    found = metrics.mutual_information_reduction(S @ A.T, np.linalg.inv(A))
    assert found == pytest.approx(-np.log2(0.6) * (1 + is_complex), abs=0.01)


def test_information_reduction_survives_ties():
    X, A, _ = mix(laplace(3, 50_000))
    W = np.linalg.inv(A)
    found = metrics.mutual_information_reduction(np.round(X * 30), W)
    assert found == pytest.approx(slow_reduction(X, W), abs=0.03)


def test_matching_finds_order_and_noise_level():
    S = constellations(["qpsk", "16qam", "8psk", "qpsk"], 20_000)
    estimated = (S[:, [2, 0]] + 0.1 * S[:, 3:]) * [3j, -1e-9] + 7
    match = metrics.match_sources(estimated, S[:, :3])
    assert match.estimated.tolist() == [1, -1, 0]
    np.testing.assert_allclose(match.sir_db, [20, -np.inf, 20], atol=0.1)


@pytest.mark.parametrize(("n_estimated", "n_true"), [(12, 12), (5, 9), (9, 5)])
def test_matching_is_the_best_assignment(n_estimated, n_true):
    S = laplace(n_true, 500)
    estimated = mix(S, n_channels=n_estimated).X
    sizes = abs(np.corrcoef(S.T, estimated.T))[:n_true, n_true:]
    best = sizes[linear_sum_assignment(sizes, maximize=True)].sum()
    assert metrics.match_sources(estimated, S).correlation.sum() == pytest.approx(best)
