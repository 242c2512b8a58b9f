"""The compatibility layer against scikit-learn and python-picard themselves."""

import inspect

import numpy as np
import picard as python_picard
import pytest
import sklearn.decomposition
from numpy.testing import assert_allclose, assert_array_equal
from picard.densities import Tanh
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import check_estimator

from unbraid import compat


def mixture(kinds="llul", n_samples=4000, n_channels=4):
    rng = np.random.default_rng(0)
    draws = {"l": rng.laplace, "u": lambda size: rng.uniform(-1, 1, size)}
    sources = np.column_stack([draws[kind](size=n_samples) for kind in kinds])
    return sources @ rng.normal(size=(len(kinds), n_channels)) + 3


def white(X):
    return sklearn.decomposition.PCA(whiten=True).fit_transform(X)


def alignment(ours, theirs):
    """The signed permutation that takes our sources (rows) to theirs."""
    correlation = np.corrcoef(theirs, ours)[: len(ours), len(ours) :]
    return np.round(correlation) * (np.abs(correlation) > 0.99)


def assert_same(ours, theirs, tolerance=2e-3):
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    assert_allclose(ours, theirs, atol=tolerance * np.abs(theirs).max())


def aligned(order, rows):
    return order.astype(rows.dtype) @ rows


def test_signatures_are_the_peers():
    for ours, theirs in [
        (compat.FastICA, sklearn.decomposition.FastICA),
        (compat.picard, python_picard.picard),
    ]:
        ours, theirs = (inspect.signature(f).parameters.values() for f in (ours, theirs))
        assert [(p.name, p.default) for p in ours] == [(p.name, p.default) for p in theirs]


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"n_components": 2},
        {"fun": "exp"},
        {"fun": "cube", "whiten_solver": "eigh"},
        {"fun_args": {"alpha": 2}},
        {"algorithm": "deflation"},
        {"algorithm": "deflation", "w_init": np.eye(4)[::-1]},
        {"whiten": "arbitrary-variance"},
        {"whiten": False},
    ],
    ids=str,
)
def test_fastica_agrees(parameters, dtype):
    X = mixture() if parameters.get("whiten", True) else white(mixture())
    X = X.astype(dtype)
    before = X.copy()
    parameters = {"random_state": 0, "tol": 1e-9 if dtype == np.float64 else 1e-6} | parameters
    ours, theirs = compat.FastICA(**parameters), sklearn.decomposition.FastICA(**parameters)
    our_sources, their_sources = ours.fit_transform(X).T, theirs.fit_transform(X).T
    assert_array_equal(X, before)
    assert vars(ours).keys() == vars(theirs).keys()
    order = alignment(our_sources, their_sources)
    assert_same(aligned(order, our_sources), their_sources)
    assert_same(aligned(order, ours.components_), theirs.components_)
    assert_same(aligned(order, ours.mixing_.T), theirs.mixing_.T)
    assert_same(ours.transform(X).T, our_sources, 1e-5)
    if ours.whiten:
        assert_same(ours.whitening_, theirs.whitening_)
        assert_same(ours.mean_, theirs.mean_)


def test_fastica_function_agrees():
    options = {"return_X_mean": True, "return_n_iter": True, "random_state": 1, "tol": 1e-9}
    K, W, S, mean, n_iter = compat.fastica(mixture(), 3, **options)
    theirs = sklearn.decomposition.fastica(mixture(), 3, **options)
    order = alignment(S.T, theirs[2].T)
    for our_part, their_part in zip([K, order @ W, S @ order.T, mean], theirs, strict=False):
        assert_same(our_part, their_part)
    assert 1 < n_iter < 200


@pytest.mark.parametrize("shape", ["wide", "unequal"])
def test_fastica_reduces_as_scikit_learn_does(shape):
    X = mixture("lul", 300, 5000) if shape == "wide" else mixture() * [1e5, 1e5, 1e5, 1]
    X += np.random.default_rng(1).normal(0, 0.01, X.shape)
    ours, theirs = (
        ica(3, random_state=0, tol=1e-9).fit_transform(X).T
        for ica in (compat.FastICA, sklearn.decomposition.FastICA)
    )
    assert_same(alignment(ours, theirs) @ ours, theirs)


def test_components_beyond_the_rank_are_zero():
    X = mixture(n_channels=6)
    with pytest.warns(UserWarning, match="rank is 4"):
        ica = compat.FastICA(random_state=0).fit(X)
    sources = ica.transform(X)
    assert_allclose(sources.std(axis=0), [1, 1, 1, 1, 0, 0], atol=1e-6)
    assert_allclose(ica.inverse_transform(sources), X, atol=1e-9)


def test_a_callable_goes_to_the_peer():
    def cube(y):
        return y**3, (3 * y**2).mean(axis=-1)

    ours, theirs = (
        ica(fun=cube, random_state=0).fit(mixture()).components_
        for ica in (compat.FastICA, sklearn.decomposition.FastICA)
    )
    assert_array_equal(ours, theirs)
    ours, theirs = (
        run(mixture().T, fun=Tanh({"alpha": 2}), random_state=0)[1]
        for run in (compat.picard, python_picard.picard)
    )
    assert_array_equal(ours, theirs)


def test_warnings_and_errors_are_scikit_learns():
    with pytest.warns(ConvergenceWarning):
        assert compat.FastICA(max_iter=1, tol=0, random_state=0).fit(mixture()).n_iter_ == 1
    with pytest.warns(UserWarning, match="too large"):
        assert compat.FastICA(9, random_state=0).fit(mixture()).components_.shape == (4, 4)
    for parameters in ({"fun_args": {"alpha": 3}}, {"w_init": np.eye(3)}, {"fun": "tanh"}):
        with pytest.raises(ValueError, match=r"alpha|w_init|fun"):
            compat.FastICA(**parameters).fit(mixture())


@pytest.mark.filterwarnings("ignore")
def test_fastica_passes_the_estimator_checks():
    results = check_estimator(compat.FastICA(), on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("kinds", "parameters"),
    [
        ("llul", {}),
        ("llul", {"dtype": np.float32}),
        ("llul", {"n_components": 3}),
        ("llul", {"fun": "exp"}),
        ("llul", {"fun": "cube"}),
        ("llll", {"extended": False}),
        ("llll", {"ortho": False}),
        ("uuuu", {"ortho": False, "fun": "cube"}),
        ("llul", {"ortho": False, "extended": True}),
        ("llul", {"whiten": False}),
        ("llll", {"whiten": False, "ortho": False}),
        ("llul", {"centering": False}),
        ("llul", {"w_init": np.eye(4), "fastica_it": 3, "m": 3, "lambda_min": 0.1, "ls_tries": 5}),
    ],
    ids=str,
)
def test_picard_agrees(kinds, parameters):
    X = mixture(kinds)
    if parameters.get("whiten") is False:
        X = white(X) + 1 if parameters.get("ortho", True) else X
    if parameters.get("centering") is False:
        X -= 2.9
    options = {"random_state": 0, "return_X_mean": True, "return_n_iter": True} | parameters
    X = X.T.astype(options.pop("dtype", float))
    K, W, Y, mean, n_iter = compat.picard(X, **options)
    their_K, their_W, their_Y, their_mean, _ = python_picard.picard(X, **options)
    order = alignment(Y, their_Y)
    assert_same(order @ Y, their_Y)
    assert_same(order @ W, their_W)
    assert_same(mean, their_mean)
    assert 1 < n_iter < 500
    if their_K is None:
        assert K is None
    else:
        assert_same(K, their_K)


@pytest.mark.parametrize("algorithm", ["parallel", "deflation"])
def test_a_seed_leads_to_scikit_learns_optimum_among_many(algorithm):
    X = mixture("l" * 12, 40_000, 6)  # more sources than channels
    ours, theirs = (
        ica(algorithm=algorithm, random_state=1).fit(X)
        for ica in (compat.FastICA, sklearn.decomposition.FastICA)
    )
    order = alignment(ours.transform(X).T, theirs.transform(X).T)
    assert_same(order @ ours.components_, theirs.components_)
    assert ours.n_iter_ == theirs.n_iter_ < 200


@pytest.mark.parametrize("ortho", [True, False])
def test_picard_finds_nothing_to_improve(ortho):
    X = mixture("l" * 12, 10_000, 6).T
    W = compat.picard(X, ortho=ortho, random_state=0)[1]
    assert python_picard.picard(X, ortho=ortho, w_init=W, tol=1e-5, return_n_iter=True)[-1] == 0
