"""`clean` with a model of its own, and models in MNE's and EEGLAB's files."""

import json
import os
from pathlib import Path

import mne
import numpy as np
import pytest
import scipy.io
from command_line import correlations
from numpy.testing import assert_allclose, assert_array_equal

import unbraid
from bench import scenes
from unbraid import io
from unbraid.mne import fit_ica

SCENE = scenes.head()
BLINK, ALPHA, HUM = range(3)
CHANNELS = [io.Channel(name, "eeg", "V") for name in scenes.ELECTRODES]
QUICK = ("--components", 6, "--no-report")


@pytest.fixture(autouse=True)
def quiet():
    with mne.use_log_level("error"):
        yield


def save(path, x=SCENE.X, **more):
    io.write(path, io.Recording(x, CHANNELS, SCENE.sample_rate, **more))


def left_of(cleaned):
    """The share of each true source's power that is still in the channels."""
    before, after = (np.linalg.lstsq(SCENE.sources, x)[0] for x in (SCENE.X, cleaned))
    return (after**2).sum(axis=1) / (before**2).sum(axis=1)


def record(folder="out"):
    return json.loads(Path(folder, "record.json").read_bytes())


def test_runs_share_a_model_and_keep_their_names_and_formats(cli):
    save("a.edf", SCENE.X[:4000])
    save("in/b_raw.fif", SCENE.X[4000:8000], events=[io.Event(100, 50, "BAD_move")])
    save("c.vhdr", SCENE.X[8000:])
    os.mkdir("out")
    Path("out/notes.txt").touch()
    text = cli.text("clean", "a.edf", "in/b_raw.fif", "c.vhdr", "--remove", "auto", "-o", "out")
    names = ["a.edf", "b_raw.fif", "c.vhdr"]
    assert set(os.listdir("out")) == {
        *names,
        *("c.eeg", "c.vmrk", "notes.txt", "record.json", "model.npz", "report.html"),
    }
    left = left_of(np.vstack([io.read(f"out/{name}").data[:] for name in names]))
    assert max(left[BLINK], left[HUM]) < 0.01
    assert left[ALPHA] == pytest.approx(1, abs=0.03)

    facts, model = record(), unbraid.load("out/model.npz")
    assert (facts["version"], facts["options"]) == (unbraid.__version__, {"remove": "auto"})
    assert len(facts["labels"]) == model.n_components_
    assert {"eyes", "mains"} <= {facts["labels"][k]["label"] for k in facts["removed"]}
    assert all(facts["labels"][k]["reason"] in text for k in facts["removed"])
    assert facts["removed_variance_share"] == pytest.approx(
        model.explained_variance_ratio_[facts["removed"]].sum()
    )
    stretch = {"file": "in/b_raw.fif", "start": 100, "stop": 150, "reason": "marked bad"}
    assert stretch in facts["stretches_left_out"]


def test_labels_numbers_and_keep(cli):
    save("x.edf")
    cli.text("clean", "x.edf", "--remove", "eyes", "-o", "out/", *QUICK)
    found = unbraid.load("out/model.npz").transform(SCENE.X)
    blink, alpha, hum = correlations(found, SCENE.sources).argmax(axis=1)[:3].tolist()
    assert record()["removed"] == [blink]

    def removed(*options):
        call = ("clean", "x.edf", "--model", "out/model.npz", "-o", "c.edf", "--overwrite")
        return set(cli.json(*call, *options)["removed"])

    assert removed("--remove", f"Eyes,channel noise,{alpha}") >= {blink, alpha}
    assert removed("--remove", "eyes,mains", "--keep", blink) == {hum}
    assert removed("--remove", "auto", "--keep", "mains") & {blink, hum, alpha} == {blink}
    assert removed("--keep", f"{alpha},{hum}") == set(range(6)) - {alpha, hum}
    assert left_of(io.read("c.edf").data[:])[:3] == pytest.approx([0, 1, 1], abs=0.03)


@pytest.mark.parametrize("ending", ["fif", "edf"])
def test_bad_channels_stay_out_and_come_back_unchanged(cli, ending):
    x = SCENE.X.copy()
    x[:, 4] = 0
    x[:, 14] = np.random.default_rng(0).normal(0, 1e-4, len(x))
    save(f"x_raw.{ending}", x)
    cli.text("clean", f"x_raw.{ending}", "--remove", "auto", "-o", "out/", *QUICK)
    assert set(record()["channels_left_out"]) == set(record()["bad_channels"]) == {"Fz", "Pz"}
    again = ("--model", "out/model.npz", "--remove", 0, "-o", "again/")
    cli.text("clean", f"x_raw.{ending}", *again)
    for folder in ("out", "again"):
        before, after = io.read(f"x_raw.{ending}"), io.read(f"{folder}/x_raw.{ending}")
        assert_array_equal(after.data[:][:, [4, 14]], before.data[:][:, [4, 14]])
        assert [c.name for c in after.channels if c.bad] == ["Fz", "Pz"] * (ending == "fif")

    result = cli.json("separate", f"x_raw.{ending}", "-o", "all", *QUICK)
    assert result["n_channels"] == 19
    assert "Pz" in " ".join(result["warnings"])
    with pytest.warns(UserWarning, match="Pz"):
        raw = mne.io.RawArray(x.T, scenes.head_info()).filter(1, None)
        assert len(fit_ica(raw, 6).ch_names) == 19


def test_an_electrode_that_is_off_in_one_run_stays_out(cli):
    x = SCENE.X.copy()
    x[10000:, 9] = 0
    save("a.edf", x[:10000])
    save("b.edf", x[10000:])
    cli.text("clean", "a.edf", "b.edf", "--remove", "auto", "-o", "out/", *QUICK)
    assert record()["channels_left_out"] == {"Cz": "flat in b.edf"}


def test_files_of_one_channel_each_come_back_so(cli):
    x = np.random.default_rng(0).laplace(size=(4000, 3)) @ np.tri(3) / 100
    for k in range(3):
        io.write(f"{k}.wav", io.Recording(x[:, [k]], [io.Channel("ch0")], 8000))
    cli.text("clean", "0.wav", "1.wav", "2.wav", "--remove", 0, "-o", "out/", "--no-report")
    cleaned = np.hstack([io.read(f"out/{k}.wav").data[:] for k in range(3)])
    assert_allclose(cleaned, unbraid.load("out/model.npz").remove(x, [0]), atol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("x.edf in/x.edf --remove auto -o new/", "names clash"),
        ("x.edf --remove auto -o in/", "in/x.edf exists"),
        ("x.edf --remove auto -o old/", "old/record.json exists"),
        ("x.edf --remove auto -o ./ --overwrite", "is an input"),
        ("x.edf -o new/", "--remove auto"),
        ("x.edf --remove ears -o new/", "eyes, heart"),
        ("x.edf --keep auto -o new/", "--keep takes"),
        ("x.edf --remove 7 --components 5 -o new/", "no component 7"),
        ("x.edf --remove 0 --model x.npz --seed 1 -o new/", "--seed belongs to a fit"),
        ("x.edf --remove 0 --model x.fif -o new/", "no ICA"),
        ("x.npy --remove auto -o new/", "--sample-rate"),
        ("in --remove auto -o new/", "no BIDS study"),
    ],
)
def test_a_wrong_call_writes_nothing(cli, call, message):
    for path in ("x.edf", "in/x.edf", "x.npy", "x.fif"):
        save(path, SCENE.X[:2000])
    os.mkdir("old")
    Path("old/record.json").touch()
    before = {path: path.stat().st_mtime_ns for path in Path().rglob("*.*")}
    assert message in cli.error("clean", *call.split())
    assert {path: path.stat().st_mtime_ns for path in Path().rglob("*.*")} == before
    assert not Path("new").exists()


@pytest.mark.parametrize("name", ["x.fif", "x.csv"])
def test_mne_and_eeglab_remove_what_we_do(cli, name):
    x = SCENE.X + np.linspace(-1e-4, 1e-4, 19)
    factor = 1 if name == "x.fif" else 1e6
    save("x.fif", x)
    header = ",".join(scenes.ELECTRODES) + "\n" + ",".join(["uV"] * 19)
    np.savetxt("x.csv", x * 1e6, "%.6f", ",", header=header, comments="")
    common = (name, "--sample-rate", 200, "--model", "out/model.npz")
    cli.text("separate", *common[:3], "-o", "out", *QUICK)
    cli.text("clean", *common, "--remove", "0,2", "-o", "c.npy")
    ours = np.load("c.npy") / factor
    for target in ("x-ica.fif", "x.set"):
        cli.text("export", *common, "-o", target)

    raw = mne.io.RawArray(x.T.copy(), scenes.head_info())
    theirs = mne.preprocessing.read_ica("x-ica.fif").apply(raw, exclude=[0, 2]).get_data().T
    assert_allclose(theirs, ours, atol=1e-9)
    cli.text("clean", *common[:3], "--model", "x-ica.fif", "--remove", "0,2", "-o", "d.npy")
    assert_allclose(np.load("d.npy") / factor, ours, atol=1e-9)

    stored = scipy.io.loadmat("x.set", simplify_cells=True)
    stored = stored.get("EEG", stored)
    data = io.read("x.set").data[:].T * 1e6
    sources = stored["icaweights"] @ stored["icasphere"] @ (data - data.mean(axis=1)[:, None])
    assert_allclose(
        (data - stored["icawinv"][:, [0, 2]] @ sources[[0, 2]]).T, ours * 1e6, atol=1e-3
    )
    assert sources.std(axis=1) == pytest.approx(1, rel=0.5)
