"""EDF, FIF, EEGLAB and BrainVision, against MNE."""

from dataclasses import replace
from datetime import UTC, date, datetime

import edfio
import mne
import numpy as np
import pandas as pd
import pybv
import pytest
import scipy.io
from recordings import X, recording, scale_channel

from unbraid import io

pytestmark = pytest.mark.usefixtures("short_blocks")
VOLTS = X * 1e-3
NAMES = ["Fp1", "Cz", "O2"]


@pytest.fixture(autouse=True)
def quiet_mne():
    with mne.use_log_level("error"):
        yield


def make_raw(data=VOLTS):
    raw = mne.io.RawArray(data.T, mne.create_info(NAMES, 100, "eeg"), first_samp=30)
    raw.set_montage("biosemi64").set_meas_date(datetime(2020, 1, 2, 3, 4, 5, tzinfo=UTC))
    texts = ["go, left", "BAD_move", "EDGE boundary", "Stimulus/S  1"]
    return raw.set_annotations(mne.Annotations([1, 2, 6, 8], [0, 0.5, 0, 0], texts))


def make_epochs():
    events = np.column_stack([np.arange(10) * 300 + 50, np.zeros(10, int), np.arange(10) % 2 + 4])
    return mne.EpochsArray(
        VOLTS.reshape(10, 100, 3).transpose(0, 2, 1),
        make_raw().set_eeg_reference(projection=True).info,
        events,
        -0.2,
        {"left": 4, "right": 5},
        metadata=pd.DataFrame({"answer": list("abcdefghij")}),
        proj=False,
    )


def positions(info):
    return [entry["loc"][:3] for entry in info["chs"]]


def edf_bytes(unit="uV", **options):
    signals = [
        edfio.EdfSignal(
            X[:, k], 100, label=name, physical_dimension=unit, physical_range=(-1.5, 1.25)
        )
        for k, name in enumerate(NAMES)
    ]
    return edfio.Edf(
        signals, annotations=[edfio.EdfAnnotation(2.5, 1, "Ruhe")], **options
    ).to_bytes()


ODDITIES = {
    "Latin-1 notes with pauses": [(b"EDF+C", b"EDF+D"), (b"Ruhe", b"R\xfche")],
    "count padded with NUL": [(b"10      1  ", b"10\0\0\0\0\0\0001  ")],
    "unknown count": [(b"10      1  ", b"-1      1  ")],
    "decimal commas": [(b"-1.5", b"-1,5"), (b"1.25", b"1,25")],
    "whole numbers with decimals": [(b"32767   ", b"32767.00"), (b"100     ", b"100\0left")],
    "micro sign": [(b"uV", b"\xb5V")],
}


@pytest.mark.parametrize("changes", ODDITIES.values(), ids=ODDITIES)
def test_an_odd_edf_is_an_ordinary_one(tmp_path, changes):
    content = edf_bytes()
    for old, new in changes:
        assert old in content
        content = content.replace(old, new)
    (tmp_path / "x.edf").write_bytes(content + b"end")
    opened = io.read(tmp_path / "x.edf")
    np.testing.assert_allclose(opened.data[:] * 1e6, X, atol=3e-5)
    assert opened.events == [io.Event(250, 100, "Rühe" if b"\xfche" in content else "Ruhe")]
    io.write(tmp_path / "same.edf", replace(opened, changed=[0, 1, 2]))
    assert (tmp_path / "same.edf").read_bytes() == content + b"end"
    scale_channel(tmp_path / "x.edf", tmp_path / "y.edf", 10)
    back = mne.io.read_raw_edf(tmp_path / "y.edf", encoding="latin1").get_data().T
    np.testing.assert_allclose(back * 1e6, X * [1, 10, 1], atol=4e-4)


@pytest.mark.parametrize(
    ("unit", "volts"), [("nV", 1e-9), ("uv", 1e-6), ("UV", 1e-6), ("mV", 1e-3)]
)
def test_edf_to_fif_scales_and_keeps_the_date_and_the_subject(tmp_path, unit, volts):
    patient = edfio.Patient(code="P7", sex="F", birthdate=date(1990, 1, 2))
    started = edfio.Recording(startdate=date(2021, 3, 4))
    (tmp_path / "x.edf").write_bytes(edf_bytes(unit, patient=patient, recording=started))
    io.write(tmp_path / "C.FIF", io.read(tmp_path / "x.edf"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["C.FIF", "x.edf"]
    raw = mne.io.read_raw_fif(tmp_path / "C.FIF")
    np.testing.assert_allclose(raw.get_data().T / volts, X, atol=3e-5)
    assert raw.info["meas_date"].date() == date(2021, 3, 4)
    assert raw.info["subject_info"] == {"his_id": "P7", "sex": 2, "birthday": date(1990, 1, 2)}


def test_edf_labels_state_the_type(tmp_path):
    named = [("Cz", "eeg"), ("VEOG", "eog"), ("ECG 063", "ecg")]
    io.write(tmp_path / "x.edf", io.Recording(X, [io.Channel(*c, "mV") for c in named], 100))
    raw = mne.io.read_raw_edf(tmp_path / "x.edf", infer_types=True)
    assert raw.get_channel_types() == [c.type for c in io.read(tmp_path / "x.edf").channels]
    assert (raw.ch_names, raw.get_channel_types()) == (["Cz", "VEOG", "063"], ["eeg", "eog", "ecg"])
    np.testing.assert_allclose(raw.get_data().T, VOLTS, atol=2e-8)


@pytest.mark.parametrize("number", ["single", "double", "short", "complex"])
def test_a_fif_copy_differs_only_in_the_changed_samples(tmp_path, number):
    raw = make_raw(VOLTS * (1 + 2j if number == "complex" else 1))
    for entry in raw.info["chs"]:
        entry["cal"] = 2.0**-23
    raw.save(tmp_path / "x.fif", fmt=number.replace("complex", "single"), buffer_size_sec=0.7)
    scale_channel(tmp_path / "x.fif", tmp_path / "y.fif", -1)
    before, after = (mne.io.read_raw_fif(tmp_path / f"{n}.fif").get_data().T for n in "xy")
    np.testing.assert_array_equal(after, before * [1, -1, 1])
    scale_channel(tmp_path / "y.fif", tmp_path / "z.fif", -1)
    assert (tmp_path / "z.fif").read_bytes() == (tmp_path / "x.fif").read_bytes()

    opened = io.read(tmp_path / "x.fif")
    marked = [replace(channel, bad=channel.name == "Cz") for channel in opened.channels]
    io.write(tmp_path / "new.fif", replace(opened, data=before * 1000, channels=marked))
    back = mne.io.read_raw_fif(tmp_path / "new.fif")
    np.testing.assert_allclose(back.get_data().T, before * 1000, rtol=1e-6)
    assert back.info["bads"] == ["Cz"]


@pytest.mark.parametrize("target", ["y-epo.fif", "y.fif.gz"])
def test_mne_epochs_come_back_as_epochs(tmp_path, target):
    make_epochs().drop([3]).save(tmp_path / "x-epo.fif")
    before = mne.read_epochs(tmp_path / "x-epo.fif", proj=False)
    opened = io.read(tmp_path / "x-epo.fif")
    np.testing.assert_array_equal(opened.data[150:420], np.hstack(before.get_data()).T[150:420])
    assert (opened.trials, opened.breaks[:2], opened.projectors) == ([100] * 9, [100, 200], ())
    scale_channel(tmp_path / "x-epo.fif", tmp_path / target, 2)
    after = mne.read_epochs(tmp_path / target, proj=False)
    np.testing.assert_array_equal(after.get_data(), before.get_data() * [[1], [2], [1]])
    np.testing.assert_array_equal(after.events, before.events)
    assert after.metadata.equals(before.metadata)
    assert (after.tmin, after.event_id, after.drop_log) == (-0.2, before.event_id, before.drop_log)


def test_an_average_is_refused_with_the_cause(tmp_path):
    make_epochs().average().save(tmp_path / "x-ave.fif")
    with pytest.raises(ValueError, match="neither a continuous recording nor epochs"):
        io.read(tmp_path / "x-ave.fif")


def test_runs_that_were_processed_differently_are_not_joined(tmp_path):
    make_raw().save(tmp_path / "a.fif")
    make_raw().set_eeg_reference(projection=True).save(tmp_path / "offered.fif")
    make_raw().set_eeg_reference(projection=True).apply_proj().save(tmp_path / "b.fif")
    assert io.read([tmp_path / "a.fif", tmp_path / "offered.fif"]).n_samples == 2000
    with pytest.raises(ValueError, match="projectors differ: none in"):
        io.read([tmp_path / "a.fif", tmp_path / "b.fif"])
    for grade in (0, 3):
        raw = mne.io.RawArray(X.T, mne.create_info(3, 100, "mag"))
        for entry in raw.info["chs"]:
            entry["coil_type"] += grade << 16
        raw.save(tmp_path / f"{grade}.fif")
    with pytest.raises(ValueError, match="compensation grades differ"):
        io.read([tmp_path / "0.fif", tmp_path / "3.fif"])


def test_runs_in_other_units_are_converted(tmp_path):
    for name, unit in (("a", "mV"), ("b", "microvolts"), ("c", "mmHg")):
        io.write(tmp_path / f"{name}.mat", recording(kind=("misc", unit)))
    joined = io.read([tmp_path / "a.mat", tmp_path / "b.mat"])
    np.testing.assert_allclose(joined.data[:], np.vstack([X, X / 1000]))
    with pytest.raises(ValueError, match="mmHg"):
        io.read([tmp_path / "a.mat", tmp_path / "c.mat"])


@pytest.mark.parametrize(("ending", "prefix"), [("set", ""), ("vhdr", "Comment/")])
def test_a_new_file_has_positions_and_events(tmp_path, ending, prefix):
    raw, path = make_raw(), tmp_path / f"x.{ending}"
    assert io.write(path, io.from_mne(raw)) == []
    back = mne.io.read_raw(path)
    np.testing.assert_allclose(back.get_data().T, VOLTS, rtol=1e-6)
    np.testing.assert_allclose(positions(back.info), positions(raw.info), atol=1e-7)
    np.testing.assert_allclose(back.annotations.onset, [1, 2, 6, 8], atol=0.006)
    assert list(back.annotations.description[[0, 3]]) == [f"{prefix}go, left", "Stimulus/S  1"]
    opened = io.read(path)
    assert opened.good_spans() == [(0, 200), (250, 600), (600, 1000)]
    np.testing.assert_allclose(opened.data[:], back.get_data().T, rtol=1e-12)
    io.write(tmp_path / "x.fif", opened)
    final = mne.io.read_raw_fif(tmp_path / "x.fif")
    np.testing.assert_allclose(positions(final.info), positions(raw.info), atol=1e-7)


def test_eeglab_epochs(tmp_path):
    epochs = make_epochs().del_proj().set_channel_types({"Fp1": "eog"})
    io.write(tmp_path / "x.set", io.from_mne(epochs))
    opened = io.read(tmp_path / "x.set")
    assert (opened.trials, opened.trial_start, opened.channels[0].type) == ([100] * 10, -0.2, "eog")
    scale_channel(tmp_path / "x.set", tmp_path / "y.set", 2)
    scale_channel(tmp_path / "x.set", tmp_path / "y-epo.fif", 2)
    for back in (
        mne.read_epochs_eeglab(tmp_path / "y.set"),
        mne.read_epochs(tmp_path / "y-epo.fif"),
    ):
        np.testing.assert_allclose(back.get_data(), epochs.get_data() * [[1], [2], [1]], rtol=1e-6)
        assert (len(back["left"]), back.tmin) == (5, pytest.approx(-0.2))
    io.write(tmp_path / "y.edf", opened)
    assert io.read(tmp_path / "y.edf").breaks == list(range(100, 1000, 100))


def two_file_set(folder, latencies=(200.5, 501.5)):
    events = np.array([("boundary", at) for at in latencies], [("type", "O"), ("latency", "O")])
    fields = {"data": "x.fdt", "datfile": "x.fdt", "nbchan": 3.0, "pnts": 1000.0, "trials": 1.0}
    fields |= {"srate": 100.0, "chanlocs": [], "event": events, "ref": "averef", "etc": {"a": 1}}
    scipy.io.savemat(folder / "x.set", {"EEG": fields}, do_compression=True)
    X.astype("<f4").tofile(folder / "x.fdt")
    return folder / "x.set"


def test_an_eeglab_boundary_lies_between_two_samples(tmp_path):
    opened = io.read(two_file_set(tmp_path))
    assert (opened.breaks, opened.reference) == ([200, 501], "average")
    mne.io.read_raw_eeglab(tmp_path / "x.set").save(tmp_path / "x.fif")
    assert io.read(tmp_path / "x.fif").breaks == [200, 501]


def test_the_copy_of_a_set_names_its_own_data_file(tmp_path):
    source = two_file_set(tmp_path)
    scale_channel(source, tmp_path / "größer.set", 2)
    back = mne.io.read_raw_eeglab(tmp_path / "größer.set").get_data().T
    np.testing.assert_allclose(back * 1e6, X * [1, 2, 1], rtol=1e-6)
    with pytest.raises(ValueError, match=r"x\.fdt is an input"):
        scale_channel(source, tmp_path / "x.SET", 2)


@pytest.mark.parametrize("edited", [False, True])
def test_a_set_carries_components_in_microvolts(tmp_path, edited):
    opened = io.read(two_file_set(tmp_path)) if edited else recording(X * 1e-6, kind=("eeg", "V"))
    mixing = np.array([[2.0, 1], [-1, 3]]) * 1e-6
    found = io.Decomposition([2, 0], np.linalg.inv(mixing), mixing, removed=[0])
    io.write(tmp_path / "y.set", replace(opened, decomposition=found))
    eeg = scipy.io.loadmat(tmp_path / "y.set", simplify_cells=True)
    eeg = eeg.get("EEG", eeg)
    np.testing.assert_allclose(eeg["icaweights"] @ eeg["icasphere"], [1 / 7, 2 / 7])
    np.testing.assert_allclose(eeg["icawinv"], [1, 3])
    assert (list(eeg["icachansind"]), eeg["srate"]) == ([3, 1], 100)
    np.testing.assert_allclose(io.read(tmp_path / "y.set").data[:] * 1e6, X, rtol=1e-6)

    again = replace(io.read(tmp_path / "y.set"), decomposition=replace(found, removed=()))
    assert "keeps its own" in io.write(tmp_path / "z.set", again)[0]
    eeg = scipy.io.loadmat(tmp_path / "z.set", simplify_cells=True)
    np.testing.assert_allclose(eeg.get("EEG", eeg)["icawinv"], [1, 3])


@pytest.mark.parametrize("factor", [-1, 1000])
def test_a_brainvision_copy_changes_names_and_samples_only(tmp_path, factor):
    events = np.array([[100, 1], [300, 2]])
    options = {"fname_base": "x", "folder_out": tmp_path, "fmt": "binary_int16", "events": events}
    pybv.write_brainvision(data=VOLTS.T, sfreq=100, ch_names=NAMES, ref_ch_names="FCz", **options)
    with (tmp_path / "x.vhdr").open("ab") as file:
        file.write(b"Impedance check\r\n")
    assert io.read(tmp_path / "x.vhdr").reference == "FCz"
    scale_channel(tmp_path / "x.vhdr", tmp_path / "y.vhdr", factor)
    before, after = (mne.io.read_raw_brainvision(tmp_path / f"{n}.vhdr").get_data().T for n in "xy")
    np.testing.assert_allclose(after, before * [1, factor, 1], rtol=1e-7)
    for ending in ("vhdr", "vmrk"):
        expected = (tmp_path / f"x.{ending}").read_bytes().replace(b"=x.", b"=y.")
        if factor == 1000:
            expected = expected.replace(b"INT_16", b"IEEE_FLOAT_32")
        assert (tmp_path / f"y.{ending}").read_bytes() == expected


def test_brainvision_in_the_windows_code_page(tmp_path):
    raw = make_raw().set_annotations(mne.Annotations([1], [0], ["Grün"]))
    io.write(tmp_path / "x.vhdr", io.from_mne(raw))
    for path in (tmp_path / "x.vhdr", tmp_path / "x.vmrk"):
        path.write_text(path.read_text("utf-8").replace("UTF-8", "ANSI"), "cp1252")
    scale_channel(tmp_path / "x.vhdr", tmp_path / "größer.vhdr", 2)
    opened = io.read(tmp_path / "größer.vhdr")
    np.testing.assert_allclose(opened.data[:], VOLTS * [1, 2, 1], rtol=1e-6)
    assert [(round(event.start), event.text) for event in opened.events] == [(100, "Comment/Grün")]
    assert opened.start_time == datetime(2020, 1, 2, 3, 4, 5, 300_000, UTC)
