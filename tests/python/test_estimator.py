import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import unbraid


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks():
    results = estimator_checks.check_estimator(unbraid.ICA(), on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    # The second has more features than samples, and shuffles the rows, which a model of time
    # notices. test_weights.py holds the equivalence for the other methods.
    expected = ["check_complex_data", "check_sample_weight_equivalence_on_dense_data"]
    assert sorted(failed) == expected, failed


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_get_feature_names_out_error",
        "check_global_output_transform_pandas",
        "check_set_output_transform_pandas",
        "check_transformer_get_feature_names_out_pandas",
    ],
)
def test_scikit_learns_checks_of_data_frames(check):
    getattr(estimator_checks, check)("ICA", unbraid.ICA())


def test_pipeline_with_pandas_output(mixture):
    frame = pd.DataFrame(mixture[0], columns=list("abcd"), index=np.arange(6000) * 2)
    pipeline = make_pipeline(StandardScaler(), unbraid.ICA()).set_output(transform="pandas")
    sources = clone(pipeline).fit(frame).transform(frame)
    assert list(sources.columns) == ["ica0", "ica1", "ica2", "ica3"]
    assert sources.index.equals(frame.index)
    assert_allclose(pipeline.fit(frame).inverse_transform(sources), frame, atol=1e-8)


def test_pickle_keeps_the_result(mixture):
    x, _ = mixture
    ica = unbraid.ICA(3, method="fastica", method_params={"fun": "exp"}).fit(x)
    copy = pickle.loads(pickle.dumps(ica))
    assert copy.get_params() == ica.get_params()
    assert_array_equal(copy.remove(x, [1]), ica.remove(x, [1]))


def test_an_assigned_attribute_is_used(mixture):
    x, _ = mixture
    ica = unbraid.ICA().fit(x)
    before = ica.transform(x)
    ica.components_, ica.mixing_ = -ica.components_, -ica.mixing_
    assert_allclose(ica.transform(x), -before)


def test_unfitted_estimator_says_so(mixture, tmp_path):
    ica = unbraid.ICA()
    assert not hasattr(ica, "components_")
    with pytest.raises(NotFittedError):
        ica.remove(mixture[0], [0])
    with pytest.raises(NotFittedError):
        ica.save(tmp_path / "model.npz")


def test_generators_are_seeds(mixture):
    fits = [unbraid.ICA(random_state=np.random.default_rng(5)).fit(mixture[0]) for _ in range(2)]
    assert_array_equal(fits[0].components_, fits[1].components_)


def test_only_verbose_prints(mixture, capfd):
    unbraid.ICA().fit(mixture[0])
    assert capfd.readouterr() == ("", "")
    unbraid.ICA(verbose=True).fit(mixture[0])
    assert "iteration 1," in capfd.readouterr().err


@pytest.mark.parametrize("category", [ConvergenceWarning, unbraid.ConvergenceWarning])
def test_either_packages_filter_catches_the_warning(mixture, category):
    with pytest.warns(category):
        unbraid.ICA(method="fastica", max_iter=1, tol=1e-12).fit(mixture[0])
