"""adaptive, nlexp, fastica and infomax, against known mixtures and the peers."""

import numpy as np
import pytest

import unbraid
from bench import datasets, peers
from bench.quality import dithered_mir
from unbraid.metrics import msir


def separation(sources, seed=0, **options):
    X, A = datasets.mix(datasets.standardised(sources), seed)[:2]
    model = unbraid.fit(X, **options)
    assert model.converged_
    return msir(model.components_ @ A)


@pytest.mark.parametrize(
    "n_sources, n_samples, n_runs", [(2, 1000, 300), (4, 4000, 80), (8, 10000, 30)]
)
def test_adaptive_is_well_above_the_fixed_contrasts(n_sources, n_samples, n_runs):
    runs = np.array(
        [
            [
                separation(
                    datasets.mixed_densities(n_sources, n_samples, seed), seed, method=method
                )
                for method in ("auto", "jade")
            ]
            for seed in range(1000, 1000 + n_runs)
        ]
    )
    assert runs[:, 0].min() > 10
    assert runs[:, 0].mean() > runs[:, 1].mean() + 5


AWKWARD = {
    "binary": lambda rng: rng.integers(0, 2, (3000, 6)),
    "unbalanced binary": lambda rng: rng.random((3000, 5)) < 0.15,
    "five levels": lambda rng: rng.integers(0, 5, (3000, 4)),
    "mostly zero": lambda rng: rng.standard_normal((5000, 4)) * (rng.random((5000, 4)) < 0.02),
    "rare events": lambda rng: (
        rng.standard_normal((50000, 4)) * (0.01 + 10 * (rng.random((50000, 4)) < 3e-4))
    ),
    "cauchy": lambda rng: rng.standard_cauchy((5000, 4)),
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_adaptive_on_densities_with_spikes(kind):
    for seed in range(8):
        assert separation(AWKWARD[kind](np.random.default_rng(seed)).astype(float), seed) > 35


def test_adaptive_uses_skew_where_kurtosis_says_little():
    assert separation(np.random.default_rng(0).gamma(8, size=(20000, 24))) > 20


def test_adaptive_on_constellations_and_circular_sources():
    rng = np.random.default_rng(0)
    for seed in range(6):
        assert (
            separation(datasets.constellations(["qpsk", "16qam", "bpsk", "bpsk"], 2000, seed), seed)
            > 40
        )
        circular = rng.exponential(size=(2000, 4)) * np.exp(2j * np.pi * rng.random((2000, 4)))
        assert separation(circular, seed) > separation(circular, seed, method="jade") + 5


def test_adaptive_draws_level_with_amica(data_dir):
    X = datasets.eeg32()
    amica = np.load(data_dir / "eeg/amica/eeglab_data.npy")
    assert (
        dithered_mir(X, unbraid.fit(X, method="adaptive").components_)
        > dithered_mir(X, amica) - 0.01
    )


def test_nlexp_never_fails_on_mixed_densities():
    runs = [separation(datasets.mixed_densities(8, 10000, s), s, method="nlexp") for s in range(50)]
    assert min(runs) > 10


def test_nlexp_takes_other_expansions():
    skewed = np.random.default_rng(0).exponential(size=(5000, 3))
    chosen = {"expansions": ["y", "square", "tanh:2"], "search": False}
    assert separation(skewed, method="nlexp", method_params=chosen) > 20


@pytest.mark.parametrize("fun", ["logcosh", "exp", "cube"])
def test_fastica_reaches_scikit_learns_fixed_point(fun):
    X = datasets.mix(datasets.named_sources(["laplace", "uniform", "student-5"] * 2, 20000))[0]
    ours = unbraid.fit(X, method="fastica", tol=1e-9, method_params={"fun": fun})
    assert msir(peers.fastica(X, fun=fun, tol=1e-10) @ ours.mixing_) > 55


@pytest.mark.parametrize("fun", ["logcosh", "exp", "cube"])
@pytest.mark.parametrize("algorithm", ["symmetric", "deflation"])
def test_fastica_separates_real_and_non_circular_sources(fun, algorithm):
    options = {"method": "fastica", "method_params": {"fun": fun, "algorithm": algorithm}}
    assert separation(datasets.named_sources(["laplace", "uniform"] * 2, 20000), **options) > 23
    assert separation(datasets.constellations(["bpsk", "bpsk", "qpsk"], 10000), **options) > 28


@pytest.mark.parametrize("extended", [True, False])
@pytest.mark.parametrize("ortho", [True, False])
def test_infomax_reaches_picards_optimum(extended, ortho):
    names = ["laplace", "student-5", "laplace", "uniform" if extended else "student-3"]
    X = datasets.mix(datasets.named_sources(names, 10000))[0]
    params = {"extended": extended, "ortho": ortho}
    ours = unbraid.fit(X, method="infomax", method_params=params)
    assert ours.stop_reason_ == "tolerance"
    assert ours.history_[-1, 1] < 1e-5
    assert msir(peers.picard(X, **params) @ ours.mixing_) > 60


@pytest.mark.parametrize("method", ["adaptive", "nlexp", "fastica", "infomax"])
def test_running_out_of_iterations_warns(method):
    X = datasets.mix(datasets.laplace(20, 3000))[0]
    with pytest.warns(unbraid.ConvergenceWarning):
        model = unbraid.fit(X, method=method, max_iter=1)
    assert (model.converged_, model.stop_reason_, model.n_iter_) == (False, "max_iter", 1)


@pytest.mark.parametrize(
    "method, params, cause",
    [
        ("fastica", {"fun": "tan"}, "logcosh, exp, cube"),
        ("fastica", {"ortho": True}, "no parameter 'ortho'"),
        ("infomax", {"m": 1.5}, "whole number"),
        ("infomax", {"fun": "cube"}, "no density"),
        ("nlexp", {"expansions": ["y"]}, "all linear"),
        ("nlexp", {"expansions": ["cos:x"]}, "number after its colon"),
    ],
)
def test_wrong_parameters_name_the_cause(method, params, cause):
    with pytest.raises(ValueError, match=cause):
        unbraid.fit(datasets.laplace(2, 100), method=method, method_params=params)
