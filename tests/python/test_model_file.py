import dataclasses
import json
from pathlib import Path

import numpy as np
import pandas
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_equal

import unbraid

VERSION_1 = Path(__file__).parent / "data" / "model-version-1.npz"


def rewritten(path, header=None, **arrays):
    """The file of version 1 with some entries replaced, or left out where None."""
    entries = dict(np.load(VERSION_1)) | arrays
    entries["header"] = json.dumps(json.loads(str(entries["header"])) | (header or {}))
    np.savez(path, **{name: entry for name, entry in entries.items() if entry is not None})
    return path


@pytest.mark.parametrize("is_complex", [False, True])
def test_round_trip(mixture, tmp_path, is_complex):
    x = mixture[0] + 1j * mixture[0][::-1] if is_complex else mixture[0]
    model = unbraid.fit(x, method="jade", n_components=3, channel_names=["Fp1", "µ", "", "a\0"])
    model.metadata["sample_rate"] = 250.0
    model.save(tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    loaded = unbraid.load(tmp_path / "model")
    assert_equal(dataclasses.asdict(loaded.model_), dataclasses.asdict(model))
    assert_equal(loaded.transform(x), model.transform(x))


def test_version_1_is_read():
    ica = unbraid.load(VERSION_1)
    assert (ica.method_, ica.n_iter_, ica.converged_) == ("jade", 2, True)
    assert (ica.channel_names_, ica.metadata) == (["left", "right"], {"sample_rate": 100.0})
    assert_allclose(ica.transform([[4.0, 1.0]]), [[1.0, 1.0]])
    assert_allclose(ica.remove([[4.0, 1.0]], [0]), [[2.0, 0.0]], atol=1e-12)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"header": {"version": 2}, "mixing": None}, "version 2.*upgrade"),
        ({"header": {"format": "other"}}, "not an unbraid model"),
        ({"header": {"rank": "two"}}, "damaged.*rank"),
        ({"header": {"channel_names": ["one"]}}, "damaged.*channel_names"),
        ({"mixing": None}, "damaged.*mixing"),
        ({"mixing": np.eye(3)}, "damaged.*mixing"),
        ({"mean": [0, np.nan]}, "damaged.*mean"),
        ({"mean": np.array([0, None])}, "damaged"),
    ],
)
def test_wrong_content_is_refused(tmp_path, change, cause):
    with pytest.raises(ValueError, match=cause):
        unbraid.Model.load(rewritten(tmp_path / "model.npz", **change))


def test_damage_is_refused_or_harmless(tmp_path):
    good = VERSION_1.read_bytes()
    expected = dataclasses.asdict(unbraid.Model.load(VERSION_1))
    path = tmp_path / "model.npz"
    for position in range(0, len(good), 11):
        path.write_bytes(good[:position])
        with pytest.raises(ValueError, match="damaged"):
            unbraid.Model.load(path)
        path.write_bytes(good[:position] + bytes([good[position] ^ 0x15]) + good[position + 1 :])
        try:
            assert_equal(dataclasses.asdict(unbraid.Model.load(path)), expected)
        except ValueError as error:
            assert str(path) in str(error)


def test_a_failed_save_keeps_the_old_file(tmp_path, file_size_limit):
    path = tmp_path / "model.npz"
    path.write_text("old")
    model = unbraid.Model.load(VERSION_1)
    with file_size_limit(500), pytest.raises(OSError):
        model.save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_eeglab_export(mixture, tmp_path):
    x, _ = mixture
    model = unbraid.fit(x, n_components=3, channel_names=["Fz", "Cz", "Pz", "EOG1"])
    model.to_eeglab(tmp_path / "ica.mat")
    mat = scipy.io.loadmat(tmp_path / "ica.mat", squeeze_me=True)
    activations = mat["icaweights"] @ mat["icasphere"] @ (x - x.mean(axis=0)).T
    assert_allclose(activations.T, model.transform(x), atol=1e-8)
    assert_equal(mat["icawinv"], model.mixing_)
    assert list(mat["labels"]) == ["Fz", "Cz", "Pz", "EOG1"]


def test_eeglab_gets_microvolts(mixture, tmp_path):
    x = mixture[0] * 1e-5
    channels = [unbraid.io.Channel(name, "eeg", "mV") for name in "ABCD"]
    knowing = unbraid.prepare(unbraid.io.Recording(x * 1e3, channels), highpass=0).fit()
    knowing.to_eeglab(tmp_path / "known.mat")
    unbraid.fit(x).to_eeglab(tmp_path / "stated.mat", unit="V")
    with pytest.warns(UserWarning, match="volts"):
        unbraid.fit(x).to_eeglab(tmp_path / "guessed.mat")
    for name in ("known", "stated", "guessed"):
        mat = scipy.io.loadmat(tmp_path / f"{name}.mat")
        activations = mat["icaweights"] @ x.T * 1e6
        assert_allclose(activations.std(axis=1), 1, rtol=1e-3)
        assert_allclose(mat["icawinv"] @ activations, x.T * 1e6, atol=1e-6)


def test_a_data_frames_model_keeps_its_feature_names(mixture, tmp_path):
    frame = pandas.DataFrame(mixture[0], columns=list("abcd"))
    unbraid.ICA(method="jade").fit(frame).save(tmp_path / "model.npz")
    assert unbraid.load(tmp_path / "model.npz").feature_names_in_.tolist() == list("abcd")


def test_what_the_fit_left_out_is_saved(mixture, tmp_path):
    model = unbraid.fit(mixture[0], sample_weight=np.arange(6000) >= 100)
    model.save(tmp_path / "model.npz")
    loaded = unbraid.Model.load(tmp_path / "model.npz")
    assert loaded.left_out_.tolist() == [[0, 100]]
    assert loaded.source_models_ == model.source_models_ != []
    assert unbraid.Model.load(VERSION_1).left_out_.shape == (0, 2)
