import _thread
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal

import unbraid


def unaligned(x):
    raw = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    raw[:] = x
    return raw


def record_field(x):
    records = np.zeros(len(x), [("flag", "i4"), ("values", x.dtype, x.shape[1])])
    records["values"] = x
    return records["values"]


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda x: np.repeat(np.repeat(x, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda x: x.astype(">f8"),
    "long double": lambda x: x.astype(np.longdouble),
    "unaligned": unaligned,
    "record field": record_field,
    "objects": lambda x: x.astype(object),
    "nested lists": lambda x: x.tolist(),
    "list of rows": list,
    "frame": pd.DataFrame,
    "nullable frame": lambda x: pd.DataFrame(x).astype("Float64"),
    "masked": np.ma.masked_invalid,
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_does_not_change_the_result(mixture, layout):
    x, _ = mixture
    expected = unbraid.fit(x)
    given = LAYOUTS[layout](x)
    model = unbraid.fit(given)
    assert_allclose(model.components_, expected.components_, atol=1e-6)
    assert_allclose(model.transform(given), (x - model.mean_) @ model.components_.T, atol=1e-10)
    assert_array_equal(np.asarray(given, float), x)


@pytest.mark.parametrize(
    ("stored", "returned"), [("i2", "f8"), (">i4", "f8"), ("f2", "f4"), ("f4", "f4"), (">f4", "f4")]
)
def test_result_has_the_precision_of_the_data(mixture, stored, returned):
    x, mixing = mixture
    x = (100 * x).astype(stored)
    model = unbraid.fit(x)
    assert unbraid.metrics.msir(model.components_ @ mixing) > 25
    assert model.transform(x).dtype == returned


def test_complex_data():
    rng = np.random.default_rng(1)
    mixing = rng.normal(size=(3, 3)) + 1j * rng.normal(size=(3, 3))
    x = (np.exp(2j * np.pi * rng.random((4000, 3))) @ mixing.T).astype(np.complex64)
    model = unbraid.fit(x, method="jade")
    assert unbraid.metrics.msir(model.components_ @ mixing) > 25
    assert_allclose(model.inverse_transform(model.transform(x)), x, atol=1e-4)


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (np.arange(10.0), "shape is \\(10,\\)"),
        (np.zeros((3, 4, 5)), "shape is \\(3, 4, 5\\)"),
        ([["a", "b"]] * 9, "must hold numbers"),
        (None, "samples x channels"),
        (scipy.sparse.eye(9, format="csr"), "sparse"),
        (np.ma.masked_greater(np.arange(40.0).reshape(20, 2), 37), "masked"),
        (pd.DataFrame({"a": [1.0, None, 3, 5], "b": [1, 2, 4, 3]}).convert_dtypes(), "NaN"),
        (pd.DataFrame({"a": [1.0, 2, 3, 5], "who": list("wxyz")}), "column 'who'"),
        ([np.ones((9, 2)), np.ones((9, 3))], "recording 1 has 3 channels"),
        ([np.ones((9, 2)), np.ones((9, 2), complex)], "recording 0 is real"),
        ([pd.DataFrame(np.eye(2), columns=list(c)) for c in ("ab", "ba")], "columns differ"),
    ],
)
def test_bad_data_is_refused_with_its_cause(x, cause):
    with pytest.raises(ValueError, match=cause):
        unbraid.fit(x)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("n_components", "many"),
        ("n_components", True),
        ("n_components", 2.5),
        ("method", "pca"),
        ("method", 3),
        ("max_iter", 2.5),
        ("max_iter", 10**12),
        ("tol", "small"),
        ("random_state", -1),
        ("n_threads", -2),
        ("method_params", [1]),
        ("progress", True),
        ("channel_names", ["a"]),
        ("initial_components", np.ones((4, 4, 4))),
    ],
)
def test_bad_option_is_refused_by_name(mixture, name, value):
    with pytest.raises(ValueError, match=name):
        unbraid.fit(mixture[0], **{name: value})


def test_numpy_scalars_are_options(mixture):
    options = {"max_iter": np.int32(200), "tol": np.float32(1e-3), "random_state": np.uint8(3)}
    assert unbraid.fit(mixture[0], n_components=np.int64(2), **options).n_components_ == 2
    assert unbraid.fit(mixture[0], n_components=np.float32(0.1)).n_components_ == 1


def test_running_out_of_iterations_warns(mixture):
    with pytest.warns(unbraid.ConvergenceWarning):
        model = unbraid.fit(mixture[0], method="fastica", max_iter=1, tol=1e-12)
    assert (model.converged_, model.n_iter_, model.history_.shape) == (False, 1, (1, 2))


def test_an_error_in_the_callback_ends_the_fit(mixture):
    def fail(stage, iteration, change):
        if iteration == 1:
            raise LookupError(stage)

    with pytest.raises(LookupError):
        unbraid.fit(mixture[0], progress=fail)


def test_another_thread_runs_during_a_fit_and_can_interrupt_it():
    noise = np.random.default_rng(2).normal(size=(50_000, 32))
    timer = threading.Timer(0.1, _thread.interrupt_main)
    fit = unbraid.fit
    with pytest.raises(KeyboardInterrupt):
        try:
            timer.start()
            fit(noise, method="fastica", tol=0, max_iter=10**6)
        finally:
            timer.cancel()


def test_columns_in_another_order_are_refused(mixture):
    frame = pd.DataFrame(mixture[0], columns=list("abcd"))
    model = unbraid.fit(frame)
    assert model.channel_names_ == list("abcd")
    with pytest.raises(ValueError, match="the model's channels"):
        model.transform(frame[list("bacd")])


@pytest.mark.parametrize("components", [[True, False, False, False], [0.5], 1, [4], [-1], "0"])
def test_remove_takes_only_indices(mixture, components):
    with pytest.raises(ValueError, match="component"):
        unbraid.fit(mixture[0]).remove(mixture[0], components)


def test_import_is_light():
    code = (
        "import sys, unbraid; assert 'numpy' not in sys.modules; unbraid.fit; "
        "assert not {'sklearn', 'scipy', 'mne', 'dask'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
