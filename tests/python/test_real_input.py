"""Input as it really comes, in every method."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from test_rank import DEFECTS, STORAGE

import unbraid
from bench.datasets import autoregressive, constellations, large_mixture, mix, named_sources
from unbraid.metrics import match_sources

METHODS = [
    "unified",
    "adaptive",
    "nlexp",
    "jade",
    "jade-ae",
    "fastica",
    "infomax",
    "sobi",
    "temporal",
]
every_method = pytest.mark.parametrize("method", METHODS)
may_not_converge = pytest.mark.filterwarnings("ignore::unbraid.ConvergenceWarning")

# Not Gaussian, and each with its own spectrum, so that every method can separate them.
SOURCES = autoregressive([-0.6, -0.2, 0.25, 0.6], 8000, density="laplace")
X = mix(SOURCES, 3).X


def separate(data, method, **options):
    return unbraid.fit(data, method=method, **options).transform(data)


@cache
def tidy_sources(method):
    return separate(X, method)


def worst_match(found, wanted):
    return match_sources(found, wanted).correlation.min()


@every_method
@pytest.mark.parametrize("storage", ["float64", "float32", "int16"])
def test_lost_rank_leaves_no_ghost_component(method, storage):
    five_channels = mix(SOURCES, 1, n_channels=5).X
    for name, defect in DEFECTS.items():
        if name == "cleaned":
            S = np.hstack([SOURCES, named_sources(["laplace"], len(SOURCES), 9)])
            full, mixing, _ = mix(S, 1)
            data = full - np.outer(full @ np.linalg.inv(mixing)[4], mixing[:, 4])
        else:
            data = defect(five_channels)
        found = separate(STORAGE[storage](data), method)
        assert found.shape[1] == 4, name
        assert worst_match(found, SOURCES) > 0.99, name


UNTIDY = {
    "units of 1e-13": X * 1e-13,
    "units of 1e-13 in float32": (X * 1e-13).astype(np.float32),
    "units of 1e-200": X * 1e-200,
    "units of 1e200": X * 1e200,
    "volts beside teslas": X * [1e-5, 1e-13, 1e-5, 1e-13],
    "one tesla channel among microvolts": X * [20, 20, 1e-13, 20],
    "a huge offset": X + 1e7 * np.array([1, -3, 2, 5]),
    "int16 at full scale": STORAGE["int16"](X),
}


@every_method
def test_units_and_offsets_give_the_same_sources(method):
    for name, data in UNTIDY.items():
        found = separate(data, method)
        assert worst_match(found, tidy_sources(method)) > 0.9999, name
        np.testing.assert_allclose(found.std(axis=0), 1, atol=1e-3, err_msg=name)


@every_method
@pytest.mark.parametrize("seed", range(3))
def test_the_sources_do_not_depend_on_mixing_or_channel_order(method, seed):
    order = np.random.default_rng(seed).permutation(4)
    np.testing.assert_allclose(separate(X[:, order], method), tidy_sources(method), atol=0.02)
    assert worst_match(separate(mix(X, seed).X, method), tidy_sources(method)) > 0.999


def with_outliers(size):
    data = X.copy()
    data[[5, 4000]] = size * np.random.default_rng(0).standard_normal((2, 4))
    data[7000, 2] = size
    return data


HOPELESS = {
    "outliers of 1e3": (with_outliers(1e3), "outliers"),
    "outliers of 1e6": (with_outliers(1e6), "outliers"),
    "outliers of 1e10": (with_outliers(1e10), "outliers"),
    "gaussian": (named_sources(["gaussian"] * 4, 4000), "unidentifiable"),
}


@every_method
@may_not_converge
@pytest.mark.parametrize("case", HOPELESS)
def test_hopeless_data_gives_a_finite_model_and_a_finding(method, case):
    data, finding = HOPELESS[case]
    model = unbraid.fit(data, method=method)
    assert model.n_components_ == 4
    restored = model.inverse_transform(model.transform(data))
    np.testing.assert_allclose(restored, data, atol=1e-5 * abs(data).max())
    assert finding in [found.kind for found in model.diagnose(data).findings]


@every_method
@may_not_converge
def test_many_channels(method):
    data = mix(named_sources(["laplace"] * 180, 2000)).X
    # The cumulants of all 180 components take gigabytes and minutes.
    n_components = 20 if method.startswith("jade") else 180
    found = separate(data, method, n_components=n_components, max_iter=1)
    np.testing.assert_allclose(found.std(axis=0), np.ones(n_components), atol=1e-6)


def read_only(data):
    data = data.copy()
    data.flags.writeable = False
    return data


LAYOUTS = {
    "read-only": read_only,
    "by columns": np.asfortranarray,
    "strided": lambda data: np.repeat(np.repeat(data, 2, axis=0), 3, axis=1)[::2, ::3],
    "backwards": lambda data: data[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda data: data.astype(">f8"),
    "data frame": pd.DataFrame,
}


@every_method
def test_any_layout_gives_the_same_bits_and_is_left_unchanged(method):
    for name, arrange in LAYOUTS.items():
        data = arrange(X.copy())
        np.testing.assert_array_equal(separate(data, method), tidy_sources(method), err_msg=name)
        np.testing.assert_array_equal(data, X)


@every_method
@may_not_converge
def test_a_rerun_on_any_number_of_threads_gives_the_same_bits(method):
    data = mix(autoregressive(np.linspace(-0.7, 0.7, 12), 40_000, density="laplace")).X
    first, *others = (
        unbraid.fit(data, method=method, n_threads=n, max_iter=5).components_ for n in (1, 2, 2, 3)
    )
    for other in others:
        np.testing.assert_array_equal(other, first)


@every_method
@pytest.mark.parametrize("n_components", [None, 2, 1])
def test_the_conventions_hold(method, n_components):
    data = X + 3
    model = unbraid.fit(data, method=method, n_components=n_components)
    S, A = model.transform(data), model.mixing_
    np.testing.assert_allclose(S, (data - model.mean_) @ model.components_.T, atol=1e-10)
    np.testing.assert_allclose(S.std(axis=0), 1)
    np.testing.assert_allclose(A.T, np.linalg.lstsq(S, data - 3, rcond=None)[0], atol=1e-10)
    shares = (A**2).sum(axis=0) / data.var(axis=0).sum()
    np.testing.assert_allclose(model.explained_variance_ratio_, sorted(shares, reverse=True))
    np.testing.assert_array_equal(A.max(axis=0), abs(A).max(axis=0))

    np.testing.assert_array_equal(model.remove(data, []), data)
    np.testing.assert_allclose(model.remove(data, [0, 0]), data - S[:, :1] @ A.T[:1], atol=1e-10)
    outside = model.remove(data, range(model.n_components_)) - model.mean_
    np.testing.assert_allclose(model.inverse_transform(S) + outside, data, atol=1e-10)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_the_conventions_hold_for_complex_data(dtype):
    sources = constellations(["qpsk", "bpsk", "16qam"], 3000)
    data = (mix(sources, n_channels=5).X + (2 - 1j)).astype(dtype)
    model = unbraid.fit(data, method="jade")
    S, A = model.transform(data), model.mixing_
    assert S.dtype == dtype
    assert worst_match(S, sources) > 0.999
    np.testing.assert_allclose(S, (data - model.mean_) @ model.components_.T, atol=1e-5)
    np.testing.assert_allclose(model.inverse_transform(S), data, atol=1e-4)
    np.testing.assert_allclose(model.remove(data, [1]), data - S[:, 1:2] @ A.T[1:2], atol=1e-4)
    np.testing.assert_allclose(A.real.max(axis=0), abs(A).max(axis=0))


@pytest.mark.parametrize("is_complex", [False, True])
def test_fastica_ends_on_the_same_optimum_without_its_shortcuts(is_complex):
    data, mixing = large_mixture(50, 15_000, "complex64" if is_complex else "float32")
    quick = unbraid.fit(data, method="fastica")
    plain = unbraid.fit(data, method="fastica", initial_components=np.linalg.inv(mixing))
    assert unbraid.metrics.msir(quick.components_ @ plain.mixing_) > 35
