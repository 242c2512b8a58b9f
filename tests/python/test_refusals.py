"""Bad input gets one error that names the cause."""

import mne
import numpy as np
import pytest

import unbraid
from bench.datasets import laplace, mix

X = mix(laplace(3, 2000)).X


@pytest.fixture(scope="module")
def model():
    return unbraid.fit(X, method="jade")


@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (-np.inf, "infinity")])
@pytest.mark.parametrize("sample", [0, 110, 1234, 1998])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", "CF")
def test_the_first_bad_value_is_named(model, value, name, sample, dtype, order):
    data = X.astype(dtype, order=order)
    data[sample, 2] = data[1999, 0] = value
    for call in (unbraid.fit, model.transform, lambda data: model.remove(data, [1])):
        with pytest.raises(ValueError, match=f"{name}, first at sample {sample}, channel 2"):
            call(data)


def test_a_bad_imaginary_part_is_named():
    data = X.astype(complex)
    data.imag[700, 1] = np.nan
    with pytest.raises(ValueError, match="NaN, first at sample 700, channel 1"):
        unbraid.fit(data, method="jade")


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (X[:0], {}, "empty"),
        (X[:, :0], {}, "empty"),
        (X[:1], {}, "1 sample"),
        (X[:3], {}, "too few samples"),
        (X.T, {}, "transpose"),
        (X.T, {"n_components": 2}, "transpose"),
        (laplace(40, 60).T, {"n_components": 2}, "transpose"),
        (np.full((99, 3), 0.1), {}, "every channel is constant"),
        (np.broadcast_to(0.0, (10**9, 4097)), {}, "4097 channels, but the limit is 4096"),
        (X, {"n_components": 0}, "n_components is 0"),
        (X, {"n_components": 4}, "n_components is 4"),
        (X, {"n_components": 1.5}, "share"),
        (X[:, [0, 1, 1]], {"n_components": 3}, "rank is only 2"),
        (laplace(3, 2000), {"n_components": "mdl"}, "no source above the noise"),
        (X, {"n_components": 2, "whiten": False}, "needs whitening"),
        (X, {"max_iter": 0}, "max_iter is 0"),
        (X, {"tol": np.nan}, "tol is nan"),
        (X, {"initial_components": np.eye(2)}, "2 columns"),
        (X, {"initial_components": np.eye(3)[:2]}, "2 rows"),
        (X, {"initial_components": np.ones((3, 3))}, "singular"),
        (X, {"initial_components": 1j * np.eye(3)}, "complex"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fit_refuses(data, options, cause):
    with pytest.raises(ValueError, match=cause):
        unbraid.fit(data, **options)


def test_a_model_refuses(model):
    with pytest.raises(ValueError, match="2 columns, but the model has 3 channels"):
        model.transform(X[:, :2])
    with pytest.raises(ValueError, match="transpose"):
        model.transform(X.T)
    with pytest.raises(ValueError, match="no component 3"):
        model.remove(X, [3])
    with pytest.raises(ValueError, match="no component -1"):
        model.remove(X, [-1])


def test_what_only_holds_or_names_the_samples_is_refused_by_its_type(mixture):
    x, _ = mixture
    raw = mne.io.RawArray(x.T, mne.create_info(4, 100), verbose="error")
    for data, message in [
        ("x.npy", "not a path"),
        (["a.edf", "b.edf"], "not a path"),
        (raw, "fit_ica"),
        (iter([x, x]), "not list_iterator"),
        ({"x": x}, "not dict"),
        (unbraid.io.Recording(x, []), "not Recording"),
    ]:
        with pytest.raises(ValueError, match=message):
            unbraid.fit(data)
