"""A model in MNE and back, judged by MNE's own sources and removal."""

from dataclasses import replace

import mne
import numpy as np
import pytest

import unbraid
from unbraid.mne import from_mne, to_mne

TYPES = ["eeg"] * 4 + ["mag"] * 2 + ["grad"] * 2
SIZES = np.array([1e-5] * 4 + [1e-13] * 2 + [1e-11] * 2)
NAMES = [f"c{k}" for k in range(8)]


@pytest.fixture(autouse=True)
def quiet():
    with mne.use_log_level("error"):
        yield


@pytest.fixture
def raw():
    rng = np.random.default_rng(0)
    X = (rng.laplace(size=(4000, 8)) @ rng.normal(size=(8, 8)) + rng.normal(size=8)) * SIZES
    info = mne.create_info([*NAMES, "STI"], 200, [*TYPES, "stim"])
    return mne.io.RawArray(np.vstack([X.T, np.zeros(len(X))]), info)


def fitted(raw, n_components=None, **options):
    """In volts and teslas."""
    model = unbraid.fit(raw.get_data(NAMES).T / SIZES, n_components=n_components, **options)
    return replace(
        model,
        components_=model.components_ / SIZES,
        mixing_=model.mixing_ * SIZES[:, None],
        mean_=model.mean_ * SIZES,
    )


def assert_alike(model, ica, raw, removed):
    X = raw.get_data(NAMES).T
    np.testing.assert_allclose(ica.get_sources(raw).get_data().T, model.transform(X), atol=1e-6)
    cleaned = ica.apply(raw.copy(), exclude=removed).get_data(NAMES).T
    np.testing.assert_allclose(cleaned / SIZES, model.remove(X, removed) / SIZES, atol=1e-6)


@pytest.mark.parametrize("n_components", [None, 5, 1])
def test_mne_finds_and_removes_the_same_sources(raw, tmp_path, n_components):
    model = fitted(raw, n_components, method="jade")
    to_mne(model, raw.info).save(tmp_path / "model-ica.fif")
    ica = mne.preprocessing.read_ica(tmp_path / "model-ica.fif")
    assert_alike(model, ica, raw, [0, 3][: model.n_components_])
    maps = ica.get_components() / model.mixing_
    np.testing.assert_allclose(maps, maps[[0, 0, 0, 0, 4, 4, 6, 6], :1] + 0 * maps, rtol=1e-6)
    back = from_mne(ica)
    assert (back.method_, back.channel_names_) == ("jade", NAMES)
    np.testing.assert_allclose(back.mixing_, model.mixing_, rtol=1e-5)
    assert_alike(back, ica, raw, [0])


def test_units_are_converted_and_channels_found_by_name(raw):
    model, order = fitted(raw, method="jade"), np.arange(8)[::-1]
    factors = np.array([1e6] * 4 + [1e15] * 2 + [1e13] * 2)
    in_lab_units = replace(
        model,
        components_=(model.components_ / factors)[:, order],
        mixing_=(model.mixing_ * factors[:, None])[order],
        mean_=(model.mean_ * factors)[order],
        channel_names_=NAMES[::-1],
        metadata={"channel_units": (["µV"] * 4 + ["fT"] * 2 + ["fT/cm"] * 2)[::-1]},
    )
    assert_alike(model, to_mne(in_lab_units, raw.info), raw, [1, 2])


@pytest.mark.parametrize("setting", ["plain", "reduced", "projector", "noise covariance"])
def test_mnes_own_ica_cleans_alike_as_a_model(raw, tmp_path, setting):
    if setting == "projector":
        raw.set_eeg_reference(projection=True).apply_proj()
    noise = mne.make_ad_hoc_cov(raw.info) if setting == "noise covariance" else None
    count = {"reduced": 4, "projector": 7}.get(setting)
    ica = mne.preprocessing.ICA(count, noise_cov=noise, method="picard", random_state=0).fit(raw)
    from_mne(ica).save(tmp_path / "model.npz")
    model = unbraid.Model.load(tmp_path / "model.npz")
    assert_alike(model, ica, raw, [0, 2])
    assert_alike(model, to_mne(model, raw.info), raw, [1])


def test_what_cannot_be_converted_is_refused(raw):
    model = fitted(raw, method="jade")
    with pytest.raises(ValueError, match="8 channels without names, but info has 3"):
        to_mne(model, mne.create_info(3, 200, "eeg"))
    with pytest.raises(ValueError, match="info lacks the model's channels x"):
        to_mne(replace(model, channel_names_=[*NAMES[:-1], "x"]), raw.info)
    with pytest.raises(ValueError, match="complex"):
        to_mne(replace(model, components_=1j * model.components_), raw.info)
    with pytest.raises(ValueError, match="a fitted mne"):
        from_mne(mne.preprocessing.ICA())
