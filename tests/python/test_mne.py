"""`fit_ica` gives an object that MNE treats as its own."""

import pickle

import matplotlib.pyplot as plt
import mne
import numpy as np
import pytest
from numpy.testing import assert_allclose

import unbraid
from bench import scenes
from unbraid.constraints import Pattern, Reference
from unbraid.mne import fit_ica

plt.switch_backend("agg")
pytestmark = pytest.mark.filterwarnings("ignore:The data has not been high-pass filtered")


@pytest.fixture(autouse=True)
def quiet():
    with mne.use_log_level("warning"):
        yield


@pytest.fixture(scope="module")
def scene():
    return scenes.head()


@pytest.fixture
def raw(scene):
    raw = mne.io.RawArray(scene.X.T.copy(), scenes.head_info())
    eog = mne.io.RawArray(1e-4 * scene.sources[:, :1].T, mne.create_info(["EOG"], 200, "eog"))
    return raw.add_channels([eog], force_update_info=True)


def mixed_types():
    """Twelve sources at four channels each of EEG, magnetometers and gradiometers."""
    rng = np.random.default_rng(0)
    sources = rng.laplace(size=(12, 20_000))
    mixing = rng.normal(size=(12, 12)) * np.repeat([1e-5, 1e-13, 1e-11], 4)[:, None]
    info = mne.create_info(12, 200, np.repeat(["eeg", "mag", "grad"], 4).tolist())
    return mne.io.RawArray(mixing @ sources, info), sources, mixing


def best_correlations(truth, estimated):
    return np.abs(np.corrcoef(truth, estimated)[: len(truth), len(truth) :]).max(axis=1)


def test_object_survives_saving_and_mnes_tools(raw, scene, tmp_path):
    before = raw.get_data()
    fitted = fit_ica(raw, 5)
    assert type(fitted) is mne.preprocessing.ICA
    assert b"unbraid.mne" not in pickle.dumps(fitted)
    np.testing.assert_array_equal(raw.get_data(), before)
    fitted.save(tmp_path / "head-ica.fif")
    ica = mne.preprocessing.read_ica(tmp_path / "head-ica.fif")
    assert "unbraid-unified" in repr(ica)

    sources = ica.get_sources(raw).get_data()
    assert_allclose(sources.std(axis=1), 1, rtol=1e-3)
    assert best_correlations(scene.sources.T, sources).min() > 0.99
    blink = scene.components_of(sources.T)[0]
    assert ica.find_bads_eog(raw, threshold=0.8, measure="correlation")[0] == [blink]
    assert_allclose(ica.apply(raw.copy()).get_data(), before, atol=1e-15)
    cleaned = ica.apply(raw.copy(), exclude=[blink]).get_data("Fp1")
    assert cleaned.std() < 0.1 * before[0].std()
    assert len(ica.plot_components(show=False).axes) == 5
    assert ica.get_explained_variance_ratio(raw)["eeg"] > 0.99
    plt.close("all")


def test_principal_components_are_mnes_own(raw):
    ours = fit_ica(raw, 0.99, "fastica")
    theirs = mne.preprocessing.ICA(0.99, random_state=0).fit(raw)
    assert ours.n_components_ == theirs.n_components_
    for name in ("pre_whitener_", "pca_explained_variance_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-6)
    assert_allclose(np.abs(ours.pca_components_ @ theirs.pca_components_.T), np.eye(19), atol=1e-5)


def test_epochs(raw, scene):
    epochs = mne.make_fixed_length_epochs(raw, 2, preload=True).drop([3])
    ica = fit_ica(epochs, "mdl", decim=3)
    assert (ica.current_fit, ica.n_components_, ica.n_samples_) == ("epochs", 5, 29 * 134)
    assert best_correlations(scene.sources.T, ica.get_sources(raw).get_data()).min() > 0.99
    assert_allclose(ica.apply(epochs.copy()).get_data(), epochs.get_data(), atol=1e-15)


@pytest.mark.parametrize("with_noise_cov", [False, True])
def test_mixed_channel_types(with_noise_cov):
    raw, sources, mixing = mixed_types()
    ica = fit_ica(raw, noise_cov=mne.make_ad_hoc_cov(raw.info) if with_noise_cov else None)
    estimated = ica.get_sources(raw).get_data()
    assert best_correlations(sources, estimated).min() > 0.99
    first = np.abs(estimated @ sources[0]).argmax()
    error = ica.apply(raw.copy(), exclude=[first]).get_data() - mixing[:, 1:] @ sources[1:]
    assert np.all(error.std(axis=1) < 0.05 * raw.get_data().std(axis=1))


@pytest.mark.parametrize("applied", [False, True])
def test_projectors_and_bad_channels(raw, scene, applied):
    raw.info["bads"] = ["Cz"]
    raw.set_eeg_reference(projection=True)
    if applied:
        raw.apply_proj()
    ica = fit_ica(raw, method="jade")
    assert ica.n_components_ == 18 - applied
    assert_allclose(ica.pca_components_ @ ica.pca_components_.T, np.eye(18), atol=1e-12)
    assert best_correlations(scene.sources.T, ica.get_sources(raw).get_data()).min() > 0.98
    assert_allclose(ica.apply(raw.copy()).get_data(), raw.get_data(), atol=1e-15)


def test_bad_spans_stay_out_of_the_fit(raw, scene):
    raw[:19, 400:600] = np.inf
    with pytest.raises(ValueError, match="'Fp1' contains infinity"):
        fit_ica(raw, 5)
    raw[:19, 400:600] = 1
    ica = fit_ica(raw.set_annotations(mne.Annotations(2, 1, "bad_cable")), 5)
    assert ica.n_samples_ == raw.n_times - 200
    sources = ica.get_sources(raw, start=600).get_data()
    assert best_correlations(scene.sources[600:].T, sources).min() > 0.99


def test_a_faint_channel_does_not_bend_the_reduced_space(raw):
    raw["Cz", :] = 1e-11 * np.random.default_rng(0).laplace(size=raw.n_times)
    ica = fit_ica(raw, 5, "fastica")
    assert_allclose(np.cov(ica.get_sources(raw).get_data(), bias=True), np.eye(5), atol=1e-4)


def test_constrained_components_come_first():
    raw, sources, mixing = mixed_types()
    constraints = [Reference(sources[7] + sources[2] / 3), Pattern(mixing[:, 4], 0.95)]
    estimated = fit_ica(raw, constraints=constraints).get_sources(raw).get_data()
    assert len(estimated) == 12
    assert np.abs(np.corrcoef(estimated[:2], sources[[7, 4]])[:2, 2:]).diagonal().min() > 0.98


def test_options_reach_the_fit(raw):
    with pytest.warns(unbraid.ConvergenceWarning):
        assert fit_ica(raw, method="fastica", max_iter=2, picks=["C3", "C4", "Fz"]).n_iter_ == 2
    with pytest.raises(ValueError, match="rank is only 18"):
        fit_ica(raw.set_eeg_reference(), 19)


def test_blinks_of_a_real_recording(data_dir):
    raw = mne.io.read_raw(data_dir / "eeg" / "eeglab" / "eeglab_data.set", preload=True)
    raw.filter(1, None)
    ica = fit_ica(raw, 20, "fastica", max_iter=1000)
    blink = ica.find_bads_eog(raw, ch_name="FPz")[0][0]
    assert ica.ch_names[np.abs(ica.get_components()[:, blink]).argmax()] == "FPz"
    cleaned = ica.apply(raw.copy(), exclude=[blink])
    assert np.ptp(cleaned.get_data("FPz")) < 0.5 * np.ptp(raw.get_data("FPz"))
