import json

import numpy as np
import pytest
from numpy.random import default_rng

import unbraid
from bench import datasets
from bench.datasets import mix
from unbraid.constraints import Reference, Source


@pytest.mark.parametrize("method", ["adaptive", "nlexp", "jade", "fastica", "infomax", "temporal"])
def test_clean_sources_repeat(method):
    X = mix(datasets.laplace(3, 4000)).X
    result = unbraid.stability(unbraid.ICA(method=method).fit(X), X, n_restarts=2, n_resamples=3)
    assert (result.restarts.shape, result.resamples.shape) == ((2, 3), (3, 3))
    assert result.repeatability.min() > 0.99
    assert "Every component repeats" in str(result)


def test_gaussian_components_do_not_repeat():
    X = mix(datasets.named_sources(["gaussian"] * 3 + ["laplace", "uniform"], 5000)).X
    model = unbraid.fit(X)
    result = unbraid.stability(model, X)
    assert result.unstable == model.diagnose(X).unidentifiable != []
    assert json.loads(json.dumps(result.to_dict()))["unstable"] == result.unstable


def test_blocks_keep_the_memory_that_sobi_needs():
    X = mix(datasets.autoregressive([0.9, 0.4, -0.5], 10_000)).X
    model = unbraid.fit(X, method="sobi")
    assert unbraid.stability(model, X).unstable == []
    assert unbraid.stability(model, X, block_length=1).unstable != []


def test_complex_data_with_fewer_components_than_channels():
    X = mix(datasets.constellations(["qpsk", "16qam"], 3000), n_channels=4).X
    X += 0.01 * default_rng(0).normal(size=X.shape)
    result = unbraid.stability(unbraid.fit(X, n_components=2), X.astype(np.complex64))
    assert result.repeatability.shape == (2,)
    assert result.repeatability.min() > 0.99


def test_a_reference_is_resampled_with_the_data():
    X, _, sources = mix(datasets.laplace(4, 5000))
    ica = unbraid.ICA(constraints=[Reference(sources[:, 2], 0.7)]).fit(X)
    assert unbraid.stability(ica, X).repeatability > 0.98


def test_a_rerun_on_streamed_data_gives_the_same_bits():
    X = mix(datasets.mixed_densities(3, 3000)).X
    model = unbraid.fit(X)
    first = unbraid.stability(model, X, n_threads=1).to_dict()
    assert unbraid.stability(model, [X[:1000], X[1000:]], n_threads=2).to_dict() == first
    assert unbraid.stability(model, X, random_state=1).to_dict() != first


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_restarts": -1}, "n_restarts is -1"),
        ({"n_restarts": 0, "n_resamples": 0}, "both 0"),
        ({"block_length": 150}, "block_length is 150"),
        ({"constraints": [Source(-np.eye(200))]}, "n_resamples to 0"),
        ({"constraints": [Reference(np.arange(100.0))]}, "each of the 200 samples"),
        ({"runs": 3}, "no option named runs"),
    ],
)
def test_bad_input_names_its_cause(options, cause):
    X = mix(datasets.laplace(2, 200)).X
    with pytest.raises(ValueError, match=cause):
        unbraid.stability(unbraid.fit(X), X, **options)
