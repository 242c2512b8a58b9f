"""The numerical rank, and the forms of n_components."""

import mne
import numpy as np
import pytest

import unbraid
from bench import datasets
from bench.datasets import constellations, laplace, mix


def average_reference(X):
    return X - X.mean(axis=1, keepdims=True)


def without_a_component(X):
    W = np.random.default_rng(1).standard_normal((X.shape[1],) * 2)
    return X - np.outer(X @ W[0].astype(X.dtype), np.linalg.inv(W)[:, 0].astype(X.dtype))


def with_last_channel(X, channel):
    X = X.copy()
    X[:, -1] = channel
    return X


# Each takes one from the rank.
DEFECTS = {
    "average reference": average_reference,
    "duplicated": lambda X: with_last_channel(X, X[:, 0]),
    "flat": lambda X: with_last_channel(X, 0.1),
    "zero": lambda X: with_last_channel(X, 0),
    "interpolated": lambda X: with_last_channel(X, 0.3 * X[:, 0] + 0.7 * X[:, 1]),
    "cleaned": without_a_component,
}


def full_scale(X):
    return X * (32767 / abs(X).max())


def as_text(X, form):
    return np.char.mod(form, X).astype(float)


STORAGE = {
    "float64": lambda X: X,
    "float64 with an offset": lambda X: X + 1e10,
    "float32": lambda X: X.astype(np.float32),
    "float32 with an offset": lambda X: (X + 1e3).astype(np.float32),
    "float32 read as float64": lambda X: (X + 1e3).astype(np.float32).astype(float),
    "float32 times a gain": lambda X: (X + 300).astype(np.float32).astype(float) * 3.7e-7,
    "int16": lambda X: np.round(full_scale(X)).astype(np.int16),
    "int16 truncated": lambda X: full_scale(X).astype(np.int16),
    "int16 of few steps": lambda X: np.round(X * (300 / X.std())).astype(np.int16),
    "int16 times a gain": lambda X: np.round(full_scale(X)) * 1.37e-7 + 3e-5,
    "int16 times a gain in float32": lambda X: (np.round(full_scale(X)) * 1.37e-7).astype("f4"),
    "int24": lambda X: np.round(256 * full_scale(X)).astype(np.int32),
    "three decimals": lambda X: np.round(X, 3),
    "six digits": lambda X: as_text(X, "%.6g"),
}


@pytest.mark.parametrize("storage", STORAGE)
@pytest.mark.parametrize("n_channels", [4, 24])
def test_rank_is_the_true_one_in_every_storage(storage, n_channels):
    store = STORAGE[storage]
    X = mix(laplace(n_channels, 1500), n_channels).X
    assert unbraid.numerical_rank(store(X)) == n_channels
    ranks = {name: unbraid.numerical_rank(store(defect(X))) for name, defect in DEFECTS.items()}
    assert ranks == dict.fromkeys(DEFECTS, n_channels - 1)


@pytest.mark.parametrize("defect", DEFECTS)
@pytest.mark.parametrize("offset", [0, 1000])
def test_arithmetic_in_float32_leaves_no_ghost(defect, offset):
    X = (mix(laplace(64, 2000)).X + offset * np.linspace(-1, 1, 64)).astype(np.float32)
    assert unbraid.numerical_rank(DEFECTS[defect](X)) == 63


def test_a_reference_taken_in_integers_leaves_no_ghost():
    X = np.round(100 * mix(laplace(64, 3000)).X).astype(np.int16)
    assert unbraid.numerical_rank(X - X.sum(axis=1, keepdims=True) // 64) == 63


def test_what_a_filter_leaves_of_a_flat_channel_is_flat():
    X = with_last_channel(mix(laplace(6, 4000)).X, 3.3)
    filtered = mne.filter.filter_data(X.T, 100, 1, None, verbose="error").T
    assert filtered[:, -1].any()
    assert unbraid.numerical_rank(filtered) == 5


@pytest.mark.parametrize(("dtype", "weakest"), [(np.float64, 1e-5), (np.float32, 1e-4)])
def test_a_weak_source_is_kept(dtype, weakest):
    X = mix(laplace(4, 3000) * [1, 1, 1, weakest], n_channels=6).X.astype(dtype)
    assert unbraid.numerical_rank(X) == 4


def test_exact_symbols_are_not_taken_for_rounding():
    S = np.random.default_rng(0).choice([-1, 1], (2000, 2))
    assert unbraid.numerical_rank(S @ [[100, 99], [99, 100]]) == 2


@pytest.mark.parametrize("size", [1e4, 1e7, 1e11])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_outliers_do_not_hide_the_signal(size, dtype):
    X = mix(laplace(8, 5000)).X
    X[[17, 2500]] = size * np.random.default_rng(0).standard_normal((2, 8))
    assert unbraid.numerical_rank(X.astype(dtype)) == 8
    assert unbraid.numerical_rank(with_last_channel(X, X[:, 0]).astype(dtype)) == 7


@pytest.mark.parametrize("hiss", [0, 1e-4])
def test_rank_of_a_mostly_silent_recording(hiss):
    X = hiss * laplace(8, 20_000)
    X[3000:3500] = mix(laplace(8, 500)).X
    assert unbraid.numerical_rank(average_reference(X.astype(np.float32))) == 7


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_rank(dtype):
    X = mix(constellations(["qpsk", "bpsk", "16qam"], 2000), n_channels=6).X
    assert unbraid.numerical_rank(X.astype(dtype)) == 3
    assert unbraid.numerical_rank(np.round(300 * X).astype(dtype)) == 3


@pytest.mark.usefixtures("data_dir")
@pytest.mark.parametrize("storage", ["float64", "float32", "int16", "int16 times a gain"])
@pytest.mark.parametrize("recording", [datasets.eeg32, datasets.s001r03])
def test_rank_of_real_eeg(recording, storage):
    X, store = recording(), STORAGE[storage]
    assert unbraid.numerical_rank(store(X)) == X.shape[1]
    assert unbraid.numerical_rank(store(average_reference(X))) == X.shape[1] - 1


def test_rank_of_files_as_they_are_read(data_dir):
    with mne.use_log_level("error"):
        eeg = mne.io.read_raw(data_dir / "eeg/eegmmidb/S001R03.edf")
        meg = mne.io.read_raw(data_dir / "meg/sample_audvis_trunc_raw_sss.fif")
        recorded_rank = mne.compute_rank(meg, rank="info")["meg"]
    assert unbraid.numerical_rank(eeg.get_data().T) == 64
    assert unbraid.numerical_rank(meg.get_data("meg").T) == recorded_rank


def count(X, n_components):
    return unbraid.fit(X, n_components=n_components, method="jade").n_components_


def test_a_share_of_the_variance():
    X = laplace(4, 5000) * np.sqrt([70, 20, 9, 1])
    assert [count(X, share) for share in (0.5, 0.85, 0.95, 0.999, 1.0)] == [1, 2, 3, 4, 4]


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("is_complex", [False, True])
def test_mdl_counts_the_sources(noise, is_complex):
    S = constellations(["qpsk"] * 3, 3000) if is_complex else laplace(3, 3000)
    white = np.random.default_rng(5).standard_normal((3000, 20))
    X = mix(S, n_channels=10).X + noise * (white.view(complex) if is_complex else white[:, :10])
    assert count(X, "mdl") == count(average_reference(X), "mdl") == 3


def test_fewer_components_span_the_leading_principal_ones():
    X = mix(laplace(6, 3000)).X * [1, 2, 5, 10, 1, 1]
    model = unbraid.fit(X, n_components=3, method="jade")
    variances, axes = np.linalg.eigh(np.cov(X.T))
    np.testing.assert_allclose(model.components_ @ axes[:, :3], 0, atol=1e-9)
    assert model.explained_variance_ratio_.sum() == pytest.approx(
        variances[3:].sum() / variances.sum()
    )


def test_a_source_seen_only_in_teslas_survives_a_reduction():
    S = laplace(2, 4000)
    X = np.repeat(S, 4, axis=1) + 0.05 * np.random.default_rng(1).standard_normal((4000, 8))
    X *= np.repeat([1e-5, 1e-13], 4)
    found = unbraid.fit(X, n_components=2, method="jade").transform(X)
    assert unbraid.metrics.match_sources(found, S).correlation.min() > 0.99
