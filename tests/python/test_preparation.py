"""The command line, `fit_ica` and `unbraid.prepare` treat a recording alike."""

import mne
import numpy as np
import pytest
from command_line import correlations
from numpy.testing import assert_allclose, assert_array_equal

import unbraid
from unbraid import _core, io
from unbraid._preparation.spans import Spans, Survey
from unbraid.io import highpass, rows
from unbraid.mne import fit_ica

RATE = 200.0
QUICK = ("--method", "fastica", "--no-report")
pytestmark = pytest.mark.filterwarnings("ignore:The data has not been high-pass filtered")


@pytest.fixture(autouse=True)
def quiet():
    with mne.use_log_level("error"):
        yield


def eeg(data, **more):
    channels = [io.Channel(f"E{k}", "eeg", "V") for k in range(data.shape[1])]
    return io.Recording(data, channels, RATE, **more)


def mixed(seed, n_channels, n_samples=6000):
    rng = np.random.default_rng(seed)
    sources = rng.laplace(size=(n_samples, n_channels))
    return sources @ rng.normal(size=(n_channels, n_channels)) * 1e-5, sources


@pytest.mark.parametrize(("edge", "rate"), [(1, 200), (0.3, 128), (30, 1000)])
@pytest.mark.parametrize("order", ["C", "F"])
def test_the_filter_is_mnes_whatever_the_units_and_the_slices(edge, rate, order):
    rng = np.random.default_rng(0)
    units = 10.0 ** rng.integers(-14, 6, 37)
    x = np.array((rng.normal(size=(9000, 37)) + 1e5) * units, order=order)
    x[:, 3] = 7
    x[4000:4100] = np.nan
    spans = np.array([[0, 4000], [4100, 7000], [7000, 9000]])
    expected = np.zeros_like(x)
    for a, b in spans:
        expected[a:b] = mne.filter.filter_data((x[a:b] - x[a]).T, rate, edge, None).T
    result = highpass.filtered(x, spans, _core.HighPass(edge, rate), None)
    assert_allclose(result[:] / units, expected / units, atol=2e-5)
    assert_allclose(np.vstack(list(rows.blocks(result, 777))) / units, expected / units, atol=2e-5)
    assert not result[:][:, 3].any()


def test_the_filter_takes_complex_data_and_spans_of_any_length():
    x = np.random.default_rng(0).normal(size=(900, 3, 2))
    spans = np.array([[0, 1], [1, 7], [7, 150], [150, 900]])
    real, imaginary, both = (
        highpass.filtered(part, spans, _core.HighPass(1, RATE), 1)[:]
        for part in (x[..., 0], x[..., 1], x @ [1, 1j])
    )
    assert_allclose(both, real + 1j * imaginary, atol=1e-5)
    assert_allclose(real[1:7], x[1:7, :, 0] - x[1:7, :, 0].mean(axis=0), atol=1e-6)
    assert 0.8 < real[7:150].std() < 1.6


@pytest.mark.parametrize("seed", range(5))
def test_the_survey_and_the_spans_agree_with_masks(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(9000, 5)) + 1e6
    x[:, 4] = 3
    x[rng.integers(9000, size=40), rng.integers(3, size=40)] = np.nan
    x[: seed * 3, 0] = np.nan
    whole, survey = np.isfinite(x).all(axis=1), Survey.of(x)
    assert_allclose(survey.mean, x[whole].mean(axis=0), rtol=1e-13)
    assert survey.n_missing == np.isnan(x).sum(axis=0).tolist()
    assert survey.is_constant == [False] * 4 + [True]
    spans = Spans.of([[0, 3000], [3000, 5000], [6000, 9000]], 9000).without(survey.gaps)
    whole[5000:6000] = False
    assert_array_equal(spans.keywords()["sample_weight"], whole)
    assert spans.keywords()["breaks"] == ([3000] if whole[2999:3001].all() else None)
    assert_array_equal(spans.cut(x)[:], x[whole])


@pytest.mark.parametrize("seed", range(3))
def test_a_source_that_one_type_of_sensor_sees_is_found_every_way(cli, seed):
    rng = np.random.default_rng(seed)
    sources, mixing = rng.laplace(size=(4000, 5)), rng.normal(size=(18, 5))
    mixing[6:, 0] = 0
    gains = np.repeat([1e-13, 1e-11], [6, 12])
    data = (sources @ mixing.T + rng.normal(0, 0.1, (4000, 18))) * gains
    raw = mne.io.RawArray(data.T, mne.create_info(18, RATE, ["mag"] * 6 + ["grad"] * 12))
    raw.save("x_raw.fif")
    cli.text("separate", "x_raw.fif", "-o", "out", "--components", 5, "--stability", *QUICK)
    for found in (
        io.read("out/sources.fif").data[:],
        unbraid.prepare(raw).fit(n_components=5).transform(data),
        fit_ica(raw, 5).get_sources(raw).get_data().T,
    ):
        assert correlations(found, sources).max(axis=1).min() > 0.95


@pytest.mark.parametrize("weak", [0, 1e-7])
@pytest.mark.parametrize("loss", ["average", "interpolated"])
def test_rounding_behind_a_filter_is_no_component_but_a_weak_source_is(cli, loss, weak):
    x, sources = mixed(1, 12)
    if loss == "average":
        x -= x.mean(axis=1, keepdims=True)
    else:
        x[:, 4] = x[:, [1, 3, 5]].mean(axis=1)
    x[:, 4] += weak * np.random.default_rng(2).laplace(size=len(sources))
    io.write("x.edf", eeg(x))
    rank, raw = 11 + (weak > 0), mne.io.read_raw_edf("x.edf", preload=True)
    assert cli.json("separate", "x.edf", "-o", "out", *QUICK)["n_components"] == rank
    assert unbraid.prepare(raw).fit(method="fastica").n_components_ == rank
    raw.filter(1, None).rename_channels(str.lower)
    assert fit_ica(raw, method="fastica").n_components_ == rank
    assert fit_ica(raw.copy().filter(None, 40).resample(100), method="jade").n_components_ == rank
    rereferenced = raw.copy().set_eeg_reference()
    assert fit_ica(rereferenced, method="jade").n_components_ == rank - (
        loss != "average" or weak > 0
    )
    raw["e4", :] = raw.get_data("e4") + 1e-7 * np.sign(np.sin(raw.times * 40))
    assert fit_ica(raw, method="jade").n_components_ == 12


def test_trials_gaps_and_bad_spans_reach_the_core(monkeypatch):
    x, sources = mixed(0, 4)
    x += np.repeat(np.random.default_rng(1).normal(0, 1e-2, (6, 4)), 1000, axis=0)
    x[1500:1570, 2] = np.nan
    x[3200:3300] = 1
    prepared = unbraid.prepare(eeg(x, trials=[1000] * 6, events=[io.Event(3200, 100, "bad pop")]))
    assert prepared.breaks == [1000, 2000, 3000, 4000, 5000]
    assert np.flatnonzero(prepared.sample_weight == 0).tolist() == [
        *range(1500, 1570),
        *range(3200, 3300),
    ]
    model = prepared.fit()
    assert correlations(model.transform(mixed(0, 4)[0]), sources).max(axis=1).min() > 0.99
    assert prepared.diagnose(model).expected_sir_db.min() > 15

    seen = []
    monkeypatch.setattr(unbraid, "diagnose", lambda *_, **options: seen.append(options))
    prepared.diagnose(model)
    assert (seen[0]["breaks"], seen[0]["sample_weight"].sum()) == (prepared.breaks, 5830)


def test_fit_ica_hands_over_gaps_and_every_kind_of_break(monkeypatch):
    x, sources = mixed(0, 4)
    x[100:150, 1] = np.nan
    x[4100] = 1
    raw = mne.io.RawArray(x.T, mne.create_info(4, RATE, "eeg"))
    raw.set_annotations(mne.Annotations([5, 15], [1, 0], ["bad", "EDGE boundary"]))
    seen, fit = [], unbraid.ICA.fit
    monkeypatch.setattr(unbraid.ICA, "fit", lambda *a, **k: seen.append(k) or fit(*a, **k))
    ica = fit_ica(raw, reject={"eeg": 0.1}, tstep=1)
    assert (seen[0]["breaks"], ica.n_samples_) == ([1000, 2800, 3800], 5550)
    found = ica.get_sources(raw, start=200, stop=4000).get_data().T
    assert correlations(found, sources[200:4000]).max(axis=1).min() > 0.99
    fit_ica(mne.make_fixed_length_epochs(raw.crop(25), 1), decim=2)
    assert seen[1]["breaks"] == [100, 200, 300, 400]


def test_gaps_stay_gaps_and_an_empty_channel_stays_out(cli):
    x, sources = mixed(0, 4)
    x = np.column_stack([x, np.full(len(x), np.nan)])
    x[700:712, 1] = np.nan
    np.save("x.npy", x)
    result = cli.json("separate", "x.npy", "-o", "out", *QUICK)
    assert (result["n_channels"], result["n_usable_samples"]) == (4, 5988)
    assert all(word in " ".join(result["notes"]) for word in ("12 samples", "ch4"))
    found = np.load("out/sources.npy")
    assert np.isnan(found[700:712]).all()
    assert correlations(found[712:], sources[712:]).max(axis=1).min() > 0.99
    cli.text("clean", "x.npy", "--model", "out/model.npz", "--remove", 0, "-o", "c.npy")
    cleaned = np.load("c.npy")
    assert_array_equal(cleaned[700:712], x[700:712])
    assert_array_equal(np.isnan(cleaned), np.isnan(x))
    assert correlations(cleaned[712:, :4], found[712:, 0]).max() < 0.02


@pytest.mark.parametrize("ending", ["fif", "npy"])
@pytest.mark.parametrize("n_samples", [1, 2, 12, 30])
def test_a_short_recording_is_refused_with_its_totals(cli, ending, n_samples):
    io.write(f"x.{ending}", eeg(mixed(0, 32, n_samples)[0]))
    line = cli.error("separate", f"x.{ending}", "-o", "out", "--layout", "samples,channels")
    assert f"32 channels and {n_samples} sample" in line


def test_the_summary_lists_what_was_taken_and_left(cli):
    types = ["eeg"] * 3 + ["eog"]
    channels = [io.Channel(name, kind, "V") for name, kind in zip("ABCD", types, strict=True)]
    io.write("x.fif", io.Recording(mixed(0, 4)[0], channels, RATE))
    text = cli.text("separate", "x.fif", "-o", "out", *QUICK)
    assert "Taken: A, B, C " in text
    assert "not EEG or MEG): D." in text
    result = cli.json("separate", "x.fif", "-o", "out", "--channels", "A,D", *QUICK)
    assert (result["channels"], result["other_channels"]) == (["A", "D"], ["B", "C"])
