import pickle
import re

import numpy as np
import pytest

import unbraid
from bench import datasets
from bench.array_scenes import sir_db
from unbraid.constraints import Band, Mixing, Pattern, Reference, Sector, Source

RATE = 100


def band_share(y, low, high):
    frequencies = np.fft.fftfreq(len(y), 1 / RATE)
    if np.isrealobj(y):
        frequencies = np.abs(frequencies)
    power = np.abs(np.fft.fft(y)) ** 2
    return power[(low <= frequencies) & (frequencies <= high)].sum() / power.sum()


def correlation(a, b):
    return abs(np.corrcoef(a, b)[0, 1])


def weak_among_strong(n_sources=6, n_samples=20_000, seed=0, is_complex=False):
    """Source 0, a rhythm near 10 Hz with noise, is less kurtotic than any other."""
    rng = np.random.default_rng(seed)
    names = (["laplace", "student-5", "exponential"] * n_sources)[:n_sources]
    sources = datasets.named_sources(names, n_samples, rng)
    rhythm = np.exp(2j * np.pi * np.cumsum(10 + 3 * rng.standard_normal(n_samples)) / RATE)
    if is_complex:
        sources = sources * np.exp(2j * np.pi * rng.random(sources.shape))
    sources[:, 0] = (rhythm if is_complex else rhythm.real) + 0.4 * rng.standard_normal(n_samples)
    return datasets.mix(datasets.standardised(sources), rng)


def noisy(signal, level, seed=1):
    return signal + level * signal.std() * np.random.default_rng(seed).standard_normal(len(signal))


def mixing_form(mixing, _):
    v = mixing[:, 0] / np.linalg.norm(mixing[:, 0])
    return Mixing(0.9 * np.eye(len(v)) - np.outer(v, v.conj()))


DESCRIPTIONS = {
    "pattern": lambda mixing, _: Pattern(noisy(mixing[:, 0], 0.1), 0.9),
    "reference": lambda _, s: Reference(noisy(s[:, 0] + 0.5 * s[:, 1], 0.7), 0.5),
    "band": lambda *_: Band(8, 12, RATE, 0.5),
    "mixing": mixing_form,
}


@pytest.mark.parametrize("kind", DESCRIPTIONS)
@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize(("n_sources", "n_samples"), [(6, 20_000), (30, 60_000)])
def test_each_constraint_picks_the_weak_source(kind, is_complex, n_sources, n_samples):
    X, mixing, sources = weak_among_strong(n_sources, n_samples, is_complex=is_complex)
    model = unbraid.fit(X, constraints=[DESCRIPTIONS[kind](mixing, sources)])
    assert (model.method_, model.n_components_, list(model.compromises_)) == ("jade-ae", 1, [])
    assert model.converged_
    assert sir_db(model.components_[0], mixing) > 20


@pytest.mark.parametrize("is_complex", [False, True])
def test_a_dense_source_form_picks_the_weak_source(is_complex):
    X, mixing, sources = weak_among_strong(4, 2000, is_complex=is_complex)
    r = noisy(sources[:, 0], 0.7)
    G = 0.3 * np.eye(len(r)) - np.outer(r.conj(), r) / np.vdot(r, r)
    model = unbraid.fit(X, constraints=[Source(G)])
    s = model.transform(X)[:, 0]
    assert (s @ G @ s.conj()).real <= 0
    assert sir_db(model.components_[0], mixing) > 20


@pytest.mark.parametrize("n_sources", [6, 30])
@pytest.mark.parametrize("params", [None, {"joint_sweep": False}])
def test_three_constraints_return_their_sources_in_order(n_sources, params):
    X, mixing, sources = weak_among_strong(n_sources, 100_000)
    constraints = [
        Reference(noisy(sources[:, 3], 1)),
        None,
        Band(8, 12, RATE),
        Pattern(mixing[:, 2]),
    ]
    model = unbraid.fit(X, constraints=constraints, method_params=params)
    for row, source in ((0, 3), (2, 0), (3, 2)):
        assert sir_db(model.components_[row], mixing, source) > 20
    assert np.abs(model.components_[1] @ mixing).max() > 0.95
    assert np.all(np.diff(model.history_[:, 0]) >= 0)
    np.testing.assert_allclose(np.cov(model.transform(X).T), np.eye(4), atol=1e-4)


def test_a_loose_constraint_leaves_the_source_that_a_later_one_needs():
    X, mixing, sources = weak_among_strong()
    either = Reference(sources[:, 0] + sources[:, 2], 0.5)
    model = unbraid.fit(X, constraints=[either, Pattern(mixing[:, 2], 0.95)])
    assert sir_db(model.components_[0], mixing, 0) > 20
    assert sir_db(model.components_[1], mixing, 2) > 20


def test_the_only_gaussian_source_can_be_picked():
    X, mixing, sources = datasets.mix(
        datasets.named_sources(["gaussian"] + ["laplace"] * 4, 20_000)
    )
    model = unbraid.fit(X, constraints=[Reference(noisy(sources[:, 0], 1))])
    assert not len(model.compromises_)
    assert sir_db(model.components_[0], mixing) > 20


def test_sources_of_equal_power_are_not_taken_for_a_noise_floor():
    sources = datasets.laplace(10, 20_000)
    left, right = (np.linalg.qr(datasets.random_mixing(10, 10, seed))[0] for seed in (1, 2))
    mixing = left * np.r_[5, 4, 3, 3, np.ones(6)] @ right
    for source in range(10):
        model = unbraid.fit(sources @ mixing.T, constraints=[Pattern(mixing[:, source], 0.95)])
        assert sir_db(model.components_[0], mixing, source) > 20


@pytest.mark.parametrize("n_sources", [6, 30])
@pytest.mark.parametrize("is_complex", [False, True])
def test_a_result_on_the_boundary_meets_it_and_is_reported(n_sources, is_complex):
    X, _, sources = weak_among_strong(n_sources, is_complex=is_complex)
    r = sources[:, 1] + sources[:, 2]
    with pytest.warns(UserWarning, match="component 1.*compromise"):
        model = unbraid.fit(X, constraints=[Band(8, 12, RATE), Reference(r, 0.9)])
    assert list(model.compromises_) == [1]
    assert 0.9 <= correlation(model.transform(X)[:, 1], r) < 0.901
    assert np.all(np.diff(model.history_[:, 0]) >= 0)


def test_from_a_given_start_the_search_climbs_to_the_source():
    X, mixing, sources = weak_among_strong()
    start = np.array([[0.3, 0.3, 1, 0.3, 0.2, 0.2]]) @ np.linalg.inv(mixing)
    model = unbraid.fit(X, constraints=[Reference(sources[:, 2], 0.8)], initial_components=start)
    assert model.n_iter_ > 1
    assert np.all(np.diff(model.history_[:, 0]) >= 0)
    assert sir_db(model.components_[0], mixing, 2) > 20


def test_a_semi_definite_form_is_met_on_its_null_space():
    X = weak_among_strong().X
    with pytest.warns(UserWarning, match="compromise"):
        column = unbraid.fit(X, constraints=[Mixing(np.diag([1, 1, 0, 0, 0, 0]))]).mixing_[:, 0]
    assert np.abs(column[:2]).max() < 1e-5 * np.abs(column).max()


def nearest_possible(X, constraint, **options):
    with pytest.raises(ValueError, match="nothing can meet constraint 0") as refusal:
        unbraid.fit(X, constraints=[constraint], **options)
    return float(re.search(r"possible .* is (\S+), and", str(refusal.value))[1])


def test_an_impossible_constraint_says_how_near_one_can_get():
    X, mixing, sources = weak_among_strong()
    r = noisy(sources[:, 0], 3)
    fitted = sources @ np.linalg.lstsq(sources, r, rcond=None)[0]
    assert nearest_possible(X, Reference(r)) == pytest.approx(correlation(fitted, r), abs=0.006)
    share = band_share(sources[:, 0], 8, 12)
    assert nearest_possible(X, Band(8, 12, RATE, 0.99)) == pytest.approx(share, abs=0.01)
    assert nearest_possible(X, Mixing(np.diag(np.arange(2, 8)))) == pytest.approx(2)

    basis = np.linalg.qr(mixing)[0]
    v = 0.6 * basis[:, 0] + 0.8 * basis[:, 5]
    assert nearest_possible(sources[:, :3] @ mixing[:, :3].T, Pattern(v)) == 0.36


def test_a_complex_band_has_a_sign():
    X, _, sources = weak_among_strong(is_complex=True)
    assert band_share(sources[:, 0], -12, -8) < 0.02
    assert nearest_possible(X, Band(-12, -8, RATE)) < 0.06


@pytest.mark.parametrize(("offset", "scale"), [(1e7, 1), (0, 1e-30), (0, -1e30)])
def test_a_reference_may_have_any_offset_and_unit(offset, scale):
    X, _, sources = weak_among_strong()
    r = noisy(sources[:, 0], 1)
    plain, moved = (unbraid.fit(X, constraints=[Reference(s)]) for s in (r, offset + scale * r))
    np.testing.assert_allclose(moved.components_, plain.components_, atol=1e-5)


class Stream:
    def __init__(self, X):
        self.X, self.shape, self.dtype = X, X.shape, X.dtype

    def __getitem__(self, rows):
        return self.X[rows]


@pytest.mark.parametrize("n_sources", [5, 28])
def test_streamed_and_remote_samples_give_the_same_sources(n_sources):
    dask_array = pytest.importorskip("dask.array")
    X, mixing, sources = weak_among_strong(n_sources, 30_000)
    constraints = [
        Band(8, 12, RATE),
        Reference(noisy(sources[:, 3], 1)),
        Pattern(mixing[:, 2]),
        None,
    ]
    expected = unbraid.fit(X, constraints=constraints).transform(X)
    chunked = dask_array.from_array(X, chunks=((7001, 333, 12_666, 10_000), -1))
    for data in (Stream(X), chunked):
        found = unbraid.fit(data, constraints=constraints).transform(X)
        np.testing.assert_allclose(found, expected, atol=5e-3)


def test_the_estimator_keeps_its_constraints_through_pickle():
    X, mixing, _ = weak_among_strong()
    ica = pickle.loads(pickle.dumps(unbraid.ICA(constraints=[Pattern(mixing[:, 0].tolist())])))
    assert sir_db(ica.fit(X).components_[0], mixing) > 20


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        (Mixing(np.eye(3)), "3 x 3.*6 x 6"),
        (Mixing(np.triu(np.ones((6, 6)))), "Hermitian"),
        (Mixing(1j * np.ones((6, 6))), "Hermitian"),
        (Mixing(np.full((6, 6), np.nan)), "NaN"),
        (Source(np.eye(6)), "6 x 6.*500 x 500"),
        (Source(np.eye(500, k=1)), "Hermitian"),
        (Pattern(np.ones(5)), "6 channels"),
        (Pattern(np.zeros(6)), "zero"),
        (Pattern(np.ones(6), 1.5), "min_match is 1.5"),
        (Pattern(np.ones(6), "high"), "min_match is 'high'"),
        (Pattern("frontal"), "numbers"),
        (Reference(np.arange(499)), "500 samples"),
        (Reference(np.ones(500)), "constant"),
        (Reference(np.r_[np.arange(499), np.nan]), "Reference.*NaN"),
        (Reference(np.arange(500), np.nan), "min_correlation is nan"),
        (Band(12, 8, RATE), "upwards"),
        (Band(8, 60, RATE), "half the sample rate"),
        (Band(8, 12, 0), "sample_rate is 0"),
        (Sector(unbraid.LinearArray(8), -5, 5), "8 sensors.*6 channels"),
        (Sector(unbraid.LinearArray(6), 5, -5), "upwards"),
        (Sector(unbraid.LinearArray(6), -5, 5), "complex"),
        (Sector(6, -5, 5), "LinearArray"),
        ("blink", "unbraid.constraints"),
    ],
)
def test_a_malformed_constraint_is_refused(constraint, message):
    with pytest.raises(ValueError, match=message):
        unbraid.fit(weak_among_strong(n_samples=500).X, constraints=[constraint])


def test_a_frontal_reference_gives_the_blink(data_dir):
    picard = pytest.importorskip("picard")
    X = datasets.eeg32()
    fpz = X[:, 0]
    blink = unbraid.fit(X, constraints=[Reference(fpz, 0.5)]).transform(X)[:, 0]
    sources = picard.picard(X.T, ortho=False, extended=False, tol=1e-2, random_state=0)[2]
    assert max(correlation(blink, source) for source in sources) > 0.95
