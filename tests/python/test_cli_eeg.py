"""The commands on EEG and MEG."""

import tracemalloc
from datetime import UTC, datetime

import mne
import numpy as np
import pytest
from command_line import correlations

import unbraid
from unbraid import io
from unbraid.io import rows

RATE, LENGTH = 200.0, 12000
EEG = ["Fp1", "Fp2", "Cz", "O1", "O2"]
QUICK = ("--method", "fastica", "--no-report")
RANDOM = np.random.default_rng(0)
SOURCES = RANDOM.laplace(size=(LENGTH, 5))
MIXING = RANDOM.normal(size=(5, 5)) * 1e-5


def make_raw(signals=SOURCES @ MIXING.T):
    """EEG with a slow drift, beside a dead electrode, an EOG and a trigger channel."""
    random = np.random.default_rng(1)
    slow = np.sin(np.outer(np.arange(LENGTH) / RATE, random.uniform(0.05, 0.2, 5)))
    others = [random.normal(size=LENGTH) * 1e-3, SOURCES[:, 0] * 1e-4, np.arange(LENGTH) % 500 == 9]
    info = mne.create_info([*EEG, "Pz", "EOG", "STI"], RATE, ["eeg"] * 6 + ["eog", "stim"])
    info["bads"] = ["Pz"]
    data = np.vstack([(signals + 3e-4 * slow).T, *others])
    raw = mne.io.RawArray(data, info, first_samp=700, verbose="error")
    raw.set_montage("biosemi64").set_meas_date(datetime(2020, 1, 2, tzinfo=UTC))
    marks = mne.Annotations([5, 20], [0, 2], ["go", "BAD_move"], ch_names=[["Cz"], []])
    return raw.set_annotations(marks)


def msir(path="out/model.npz"):
    return unbraid.metrics.msir(unbraid.Model.load(path).components_ @ MIXING)


def test_the_fit_skips_drift_and_what_is_bad_and_the_sources_are_unfiltered(cli):
    signals = SOURCES @ MIXING.T
    signals[4100:4300] = RANDOM.normal(size=(200, 5))
    signals[4200] = np.nan
    raw = make_raw(signals)
    raw.save("x_raw.fif", verbose="error")
    result = cli.json("separate", "x_raw.fif", "-o", "out", *QUICK)
    assert result["channels"] == EEG
    assert all(
        word in " ".join(result["notes"]) for word in ("Pz", "EOG", "STI", "400 samples", "1 Hz")
    )
    assert msir() > 25
    expected = unbraid.Model.load("out/model.npz").transform(raw.get_data(EEG, stop=4000).T)
    written = mne.io.read_raw_fif("out/sources.fif", verbose="error")
    np.testing.assert_allclose(written.get_data(stop=4000).T, expected, atol=1e-3)
    cli.text("clean", "x_raw.fif", "--model", "out/model.npz", "--remove", 0, "-o", "c_raw.fif")
    assert np.isnan(io.read("c_raw.fif").data[:]).sum() == 5
    cli.text("separate", "x_raw.fif", "-o", "out", "--highpass", 0, *QUICK)
    assert msir() < 10


def test_clean_keeps_all_that_it_was_not_asked_to_remove(cli):
    make_raw().set_eeg_reference(projection=True, verbose="error").save(
        "x_raw.fif", verbose="error"
    )
    cli.text("separate", "x_raw.fif", "-o", "out", *QUICK)
    cli.text("clean", "x_raw.fif", "--model", "out/model.npz", "--remove", "1,3", "-o", "c_raw.fif")
    before, after = (mne.io.read_raw_fif(f"{name}_raw.fif", verbose="error") for name in "xc")
    expected = before.get_data()
    expected[:5] = unbraid.Model.load("out/model.npz").remove(expected[:5].T, [1, 3]).T
    np.testing.assert_allclose(after.get_data()[:5], expected[:5], rtol=1e-6)
    np.testing.assert_array_equal(after.get_data()[5:], expected[5:])
    for key in ("chs", "dig", "bads", "projs", "meas_date", "sfreq", "highpass"):
        assert not mne.utils.object_diff(after.info[key], before.info[key])
    assert (after.first_samp, list(after.annotations)) == (700, list(before.annotations))


def test_a_channel_that_went_bad_is_refused(cli):
    raw = make_raw()
    raw.save("x_raw.fif", verbose="error")
    raw.info["bads"] += ["O1"]
    raw.save("y_raw.fif", verbose="error")
    cli.text("separate", "x_raw.fif", "-o", "out", *QUICK)
    assert "O1 is marked bad" in cli.error(
        "apply", "y_raw.fif", "--model", "out/model.npz", "-o", "s.npy"
    )


@pytest.mark.parametrize("ending", ["fif", "edf", "bdf"])
def test_an_average_reference_leaves_no_ghost_after_the_high_pass(cli, ending):
    raw = make_raw().pick(EEG).set_eeg_reference(verbose="error")
    raw.save("x.fif", verbose="error") if ending == "fif" else raw.export(
        f"x.{ending}", verbose="error"
    )
    assert cli.json("separate", f"x.{ending}", "-o", "out", *QUICK)["n_components"] == 4
    assert "rank is only 4" in cli.error("separate", f"x.{ending}", "-o", "out", "--components", 5)


@pytest.mark.parametrize("ending", ["npy", "wav", "edf", "bdf", "fif"])
def test_streaming_gives_the_same_and_holds_no_copy(cli, monkeypatch, ending):
    signals = np.random.default_rng(2).laplace(size=(400_000, 5)) @ MIXING.T
    channels = [io.Channel(name, "eeg", "V") for name in EEG]
    io.write(f"x.{ending}", io.Recording(signals, channels, 1000.0))

    def job(folder):
        cli.text(
            "separate",
            f"x.{ending}",
            "-o",
            folder,
            "--highpass",
            2,
            "--sample-rate",
            1000,
            "--format",
            "npy",
            *QUICK,
        )
        tracemalloc.start()
        cli.text(
            "clean",
            f"x.{ending}",
            "--model",
            f"{folder}/model.npz",
            "--remove",
            0,
            "-o",
            f"{folder}/c.{ending}",
        )
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    job("whole")
    monkeypatch.setattr(rows, "IN_MEMORY_BYTES", 0)
    monkeypatch.setattr(rows, "BLOCK_BYTES", 200_000)
    monkeypatch.setattr("mne.io.edf.edf._EDF_CHUNK_BYTES", 200_000)
    assert job("streamed") < signals.nbytes / 4
    for name in ("sources.npy", f"c.{ending}"):
        whole, streamed = (io.read(f"{folder}/{name}").data[:] for folder in ("whole", "streamed"))
        np.testing.assert_allclose(streamed, whole, atol=1e-4 * np.abs(whole).max())
    assert msir("streamed/model.npz") > 35


def test_the_blinks_of_eeg32_are_removed_and_its_events_kept(cli, data_dir):
    path = data_dir / "eeg/eeglab/eeglab_data.set"
    before = mne.io.read_raw_eeglab(path, preload=True, verbose="error")
    cli.text("extract", path, "-o", "blink", "--reference", "FPz", "--no-report")
    assert cli.json("separate", path, "-o", "out")["n_components"] == 32
    blink, sources = (io.read(f"{folder}/sources.fif").data[:] for folder in ("blink", "out"))
    blink, sources = (
        mne.filter.filter_data(x.T, 128, 1, None, verbose="error").T for x in (blink, sources)
    )
    assert correlations(sources, blink).max() > 0.95
    found = correlations(sources, blink).argmax()
    cli.text("clean", path, "--model", "out/model.npz", "--remove", found, "-o", "c_raw.fif")
    after = mne.io.read_raw_fif("c_raw.fif", preload=True, verbose="error")
    np.testing.assert_array_equal(
        *(mne.events_from_annotations(r, verbose="error")[0] for r in (before, after))
    )
    peaks = np.abs(blink[:, 0]) > 6
    high, low = (
        np.abs(r.filter(1, None, verbose="error").get_data("FPz")[0, peaks]).mean()
        for r in (before, after)
    )
    assert low < 0.2 * high


@pytest.mark.parametrize(
    ("pattern", "options", "n_channels"),
    [
        ("ecg/foetal_ecg.dat", (), 8),
        ("speech/Speech4.mat", (), 4),
        ("array/client_x1_for_az.mat", (), 24),
        ("array/room/*.wav", (), 4),
        ("eeg/eegmmidb/S001R0[34].edf", ("--components", 12), 64),
        ("meg/test_bin_raw.fif", ("--components", 12), 157),
        ("meg/sample_audvis_trunc_raw_sss.fif", ("--components", 10), 366),
    ],
)
def test_real_recordings_separate(cli, data_dir, pattern, options, n_channels):
    result = cli.json(
        "separate", *sorted(data_dir.glob(pattern)), "-o", "out", "--no-report", *options
    )
    sources = io.read(result["outputs"]["sources"], io.ReadOptions(layout="samples,channels")).data
    assert result["n_channels"] == n_channels
    assert sources.shape == (result["n_samples"], result["n_components"])
    assert np.isfinite(sources[:]).all()
