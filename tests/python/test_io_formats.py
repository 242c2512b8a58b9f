"""Binary formats, against the libraries that own them."""

import json
import multiprocessing
import resource
from dataclasses import replace
from itertools import permutations

import edfio
import h5py
import mne
import numpy as np
import pytest
import scipy.io
import scipy.io.wavfile
import soundfile
from recordings import X, recording, scale_channel

from unbraid import _core, io
from unbraid.io import channels, highpass, rows

pytestmark = pytest.mark.usefixtures("short_blocks")


@pytest.mark.parametrize(
    ("ending", "tolerance"),
    [
        ("npy", 0),
        ("csv", 0),
        ("tsv", 0),
        ("mat", 0),
        ("fif", 0),
        ("fif.gz", 0),
        ("wav", 1e-7),
        ("flac", 1e-7),
        ("edf", 1e-5),
        ("bdf", 1e-7),
    ],
)
def test_round_trip(tmp_path, ending, tolerance):
    io.write(tmp_path / f"x.{ending}", recording())
    back = io.read(tmp_path / f"x.{ending}")
    np.testing.assert_allclose(back.data[:], X, rtol=0, atol=tolerance)
    np.testing.assert_array_equal(back.data[333:777], back.data[:][333:777])
    assert back.sample_rate == (None if ending in ("npy", "csv", "tsv") else 100)
    assert back.named == (ending not in ("npy", "wav", "flac"))
    assert not back.named or back.channel_names == ["c0", "c1", "c2"]


@pytest.mark.parametrize("ending", ["npy", "csv", "mat"])
def test_complex_round_trip(tmp_path, ending):
    signals = X + 1j * X[::-1]
    io.write(tmp_path / f"x.{ending}", recording(signals))
    np.testing.assert_array_equal(io.read(tmp_path / f"x.{ending}").data[:], signals)


@pytest.mark.parametrize("ending", ["npy", "wav", "flac", "mat", "fif", "edf", "bdf"])
def test_a_truncated_file_is_refused(tmp_path, ending):
    path = tmp_path / f"x.{ending}"
    io.write(path, recording(np.tile(X, (8, 1))))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(ValueError, match=rf"x\.{ending}: .*truncated"):
        io.read(path).data[:]


@pytest.mark.parametrize("ending", ["npy", "wav", "fif", "edf"])
def test_a_file_that_shrinks_while_open_is_an_error(tmp_path, ending):
    path = tmp_path / f"x.{ending}"
    io.write(path, recording(np.tile(X, (8, 1))))
    opened = io.read(path)
    with path.open("r+b") as file:
        file.truncate(path.stat().st_size // 2)
    with pytest.raises(ValueError, match=rf"x\.{ending}: .*truncated"):
        io.write(tmp_path / "out/copy.npy", opened)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">f8", "<i2"])
@pytest.mark.parametrize("transposed", [False, True])
def test_npy_in_any_order_is_written_back_alike(tmp_path, order, dtype, transposed):
    values = (X * 1000).astype(dtype)
    stored = np.array(values.T if transposed else values, order=order)
    np.save(tmp_path / "x.npy", stored)
    opened = io.read(tmp_path / "x.npy")
    np.testing.assert_array_equal(opened.data[100:900], values[100:900])
    io.write(tmp_path / "y.npy", opened)
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), stored)


def test_a_doubtful_shape_needs_the_layout(tmp_path):
    np.save(tmp_path / "x.npy", X.reshape(60, 50))
    with pytest.raises(ValueError, match="--layout"):
        io.read(tmp_path / "x.npy")
    options = io.ReadOptions(layout="channels,samples")
    assert io.read(tmp_path / "x.npy", options).data.shape == (50, 60)


def test_epochs_are_not_taken_for_a_grid_of_sensors(tmp_path):
    np.save(tmp_path / "x.npy", X.reshape(5, 200, 3).transpose(0, 2, 1))
    with pytest.raises(ValueError, match="--layout"):
        io.read(tmp_path / "x.npy")
    opened = io.read(tmp_path / "x.npy", io.ReadOptions(layout="runs,channels,samples"))
    np.testing.assert_array_equal(opened.data[:], X)
    assert opened.good_spans()[1] == (200, 400)


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "x.npy", np.array([{}, {}]))
    with pytest.raises(ValueError, match="not plain numbers"):
        io.read(tmp_path / "x.npy")


def test_mat_variables_are_chosen_and_kept(tmp_path):
    labels = np.array(["a", "b", "c"], object)
    content = {
        "eeg": {"data": X.T, "fs": 250, "labels": labels},
        "subject": "S1",
        "t": np.arange(1e3),
    }
    scipy.io.savemat(tmp_path / "x.mat", content)
    opened = io.read(tmp_path / "x.mat")
    assert (opened.sample_rate, opened.channel_names) == (250, ["a", "b", "c"])
    io.write(tmp_path / "y.mat", replace(opened, data=2 * X))
    back = scipy.io.loadmat(tmp_path / "y.mat", simplify_cells=True)
    np.testing.assert_array_equal(back["eeg"]["data"], 2 * X.T)
    assert (back["subject"], back["eeg"]["fs"]) == ("S1", 250)

    scipy.io.savemat(tmp_path / "two.mat", {"mixed": X, "truth": -X})
    with pytest.raises(ValueError, match=r"mixed .*truth .*--variable"):
        io.read(tmp_path / "two.mat")
    chosen = io.read(tmp_path / "two.mat", io.ReadOptions(variable="truth"))
    np.testing.assert_array_equal(chosen.data[:], -X)


def test_channel_names_settle_a_doubtful_shape(tmp_path):
    io.write(tmp_path / "x.mat", recording(X.reshape(50, 60)))
    assert io.read(tmp_path / "x.mat").data.shape == (50, 60)


def test_mat_73(tmp_path):
    with h5py.File(tmp_path / "x.mat", "w", userblock_size=512) as file:
        file.create_dataset("x", data=X.T).attrs["MATLAB_class"] = np.bytes_("double")
    with (tmp_path / "x.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    np.testing.assert_array_equal(io.read(tmp_path / "x.mat").data[:], X)


def test_sound_keeps_its_bits_and_is_never_clipped(tmp_path):
    levels = (X * 32768).astype(np.int16)
    scipy.io.wavfile.write(tmp_path / "x.wav", 8000, levels)
    opened = io.read(tmp_path / "x.wav")
    io.write(tmp_path / "same.wav", opened)
    np.testing.assert_array_equal(scipy.io.wavfile.read(tmp_path / "same.wav")[1], levels)
    loud = replace(opened, data=opened.data[:] * 50)
    assert "floats" in io.write(tmp_path / "loud.wav", loud)[0]
    np.testing.assert_array_equal(soundfile.read(tmp_path / "loud.wav")[0], loud.data)
    with pytest.raises(ValueError, match="clip"):
        io.write(tmp_path / "loud.flac", loud)


def test_complex_sigmf(tmp_path):
    levels = (X[:, :2, None] * [9000, -4000]).astype("<i2")
    levels.tofile(tmp_path / "x.sigmf-data")
    described = {"core:datatype": "ci16_le", "core:num_channels": 2, "core:sample_rate": 1e6}
    meta = {"global": described | {"core:version": "1.2.0"}, "captures": [], "annotations": []}
    (tmp_path / "x.sigmf-meta").write_text(json.dumps(meta))
    opened = io.read(tmp_path / "x.sigmf-meta")
    assert opened.sample_rate == 1e6
    np.testing.assert_array_equal(opened.data[5:99], levels[5:99] @ [1, 1j] / 32768)


def test_brainvision(tmp_path):
    X.astype("<f4").tofile(tmp_path / "x.eeg")
    (tmp_path / "x.vmrk").write_text(
        "Brain Vision Data Exchange Marker File, Version 1.0\n[Common Infos]\nDataFile=x.eeg\n"
        "[Marker Infos]\nMk1=Stimulus,S  1,201,1,0\n"
    )
    (tmp_path / "x.vhdr").write_text(
        "Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\nDataFile=x.eeg\n"
        "MarkerFile=x.vmrk\nDataFormat=BINARY\nDataOrientation=MULTIPLEXED\nNumberOfChannels=3\n"
        "SamplingInterval=4000\n[Binary Infos]\nBinaryFormat=IEEE_FLOAT_32\n[Channel Infos]\n"
        "Ch1=Fz,,1,uV\nCh2=Cz,,1,uV\nCh3=Pz,,1,uV\n"
    )
    opened = io.read(tmp_path / "x.vhdr")
    assert (opened.sample_rate, opened.events[0].start) == (250, pytest.approx(200))
    np.testing.assert_allclose(opened.data[:], X * 1e-6, rtol=1e-6)
    (tmp_path / "x.eeg").write_bytes(X.astype("<f4").tobytes()[:-6])
    with pytest.raises(ValueError, match="truncated"):
        io.read(tmp_path / "x.vhdr")

    # Stored by channel and cut at a multiple of a row, the channels would slide into each other.
    header = (tmp_path / "x.vhdr").read_text()
    (tmp_path / "x.vhdr").write_text(header.replace("MULTIPLEXED", "VECTORIZED\nDataPoints=1000"))
    X.T.astype("<f4").tofile(tmp_path / "x.eeg")
    np.testing.assert_allclose(io.read(tmp_path / "x.vhdr").data[:], X * 1e-6, rtol=1e-6)
    (tmp_path / "x.eeg").write_bytes(X.T.astype("<f4").tobytes()[:-120])
    with pytest.raises(ValueError, match="990 of 1,000 samples"):
        io.read(tmp_path / "x.vhdr")


@pytest.mark.parametrize(
    ("ending", "file_type", "signal_type"),
    [("edf", edfio.Edf, edfio.EdfSignal), ("bdf", edfio.Bdf, edfio.BdfSignal)],
)
def test_an_edf_copy_keeps_all_else_and_widens_a_range(tmp_path, ending, file_type, signal_type):
    signals = [
        signal_type(X[::10, 2], 10, label="Resp chest", physical_dimension="mm"),
        *(signal_type(X[:, k], 100, label=f"EEG {k}", physical_dimension="mV") for k in range(3)),
    ]
    marks = [edfio.EdfAnnotation(2.5, 1, "Bewegung ä")]
    source, target = tmp_path / f"x.{ending}", tmp_path / f"y.{ending}"
    file_type(signals, annotations=marks, patient=edfio.Patient(code="P7")).write(source)
    opened = io.read(source)
    assert "Resp chest" in opened.notes[0]
    io.write(target, opened)
    assert target.read_bytes() == source.read_bytes()

    io.write(target, replace(opened, data=opened.data[:] * [1, 7, 1]))
    back = (edfio.read_edf if ending == "edf" else edfio.read_bdf)(target)
    assert (back.patient.code, list(back.annotations)) == ("P7", marks)
    np.testing.assert_array_equal(back.signals[0].digital, signals[0].digital)
    np.testing.assert_allclose(back.signals[2].data, 7 * X[:, 1], atol=2e-4)
    with pytest.raises(ValueError, match=r"Resp chest.* would be lost"):
        io.write(tmp_path / "y.fif", opened)


@pytest.mark.parametrize(("length", "rate"), [(1000, 128), (997, 256), (1000, 300.3074951171875)])
def test_a_new_edf_holds_events_and_trigger_codes(tmp_path, length, rate):
    data = np.column_stack([X[:length] * 1e-3, np.arange(length) * 65 % 65536])
    made = recording(data, rate, ("eeg", "V"), events=[io.Event(500, 64, "go")])
    made = replace(made, channels=[*made.channels[:3], io.Channel("Status", "stim")])
    io.write(tmp_path / "x.edf", made)
    raw = mne.io.read_raw_edf(tmp_path / "x.edf", verbose="error")
    np.testing.assert_allclose(raw.get_data().T[:length], data, rtol=0, atol=2e-8)
    assert raw.info["sfreq"] == pytest.approx(rate, rel=1e-6)
    assert raw.annotations.onset[0] == pytest.approx(500 / rate, abs=1e-6)
    assert raw.n_times == length or raw.annotations.description[-1] == "BAD_ACQ_SKIP"


def test_a_pause_in_an_edf_is_a_break_and_later_events_stay_on_their_samples(tmp_path):
    signals = [edfio.EdfSignal(X[:, k], 100, label=f"c{k}") for k in range(3)]
    content = edfio.Edf(signals, annotations=[edfio.EdfAnnotation(7.5, 1, "BAD")]).to_bytes()
    content = content.replace(b"EDF+C", b"EDF+D").replace(b"+7.5\x15", b"+67.\x15")
    for second in (6, 8, 9):
        content = content.replace(b"+%d\x14\x14\0\0" % second, b"+6%d\x14\x14\0" % second)
    content = content.replace(b"+7\x14\x14\0+67.", b"+67\x14\x14\0+67")
    (tmp_path / "x.edf").write_bytes(content)
    assert io.read(tmp_path / "x.edf").good_spans() == [(0, 600), (600, 700), (800, 1000)]


def test_runs_are_joined_by_name_and_single_files_as_channels(tmp_path):
    io.write(tmp_path / "a.fif", recording())
    flipped = recording(X[:, ::-1], events=[io.Event(100, 50, "BAD_move")])
    io.write(tmp_path / "b.fif", replace(flipped, channels=flipped.channels[::-1]))
    joined = io.read([tmp_path / "a.fif", tmp_path / "b.fif"])
    np.testing.assert_array_equal(joined.data[900:1100], np.vstack([X, X])[900:1100])
    assert joined.good_spans() == [(0, 1000), (1000, 1100), (1150, 2000)]

    for name, signal, rate in (
        ("l", X[:, 0], 8),
        ("r", X[:, 1], 8),
        ("short", X[1:, 0], 8),
        ("fast", X[:, 0], 9),
    ):
        soundfile.write(tmp_path / f"{name}.wav", signal, rate, "DOUBLE")
    pair = io.read([tmp_path / "l.wav", tmp_path / "r.wav"])
    assert pair.channel_names == ["l", "r"]
    np.testing.assert_array_equal(pair.data[:], X[:, :2])
    for other, message in (("short", "equally long"), ("fast", "rates differ")):
        with pytest.raises(ValueError, match=message):
            io.read([tmp_path / "l.wav", tmp_path / f"{other}.wav"])


def test_channels_by_default_name_type_and_pattern():
    kinds = {"Fz": "eeg", "Cz": "eeg", "M1": "mag", "M2": "grad", "Eye": "eog", "STI": "stim"}
    listed = [io.Channel(name, kind, bad=name == "Cz") for name, kind in kinds.items()]
    made = io.Recording(np.zeros((9, 6)), listed)
    picks, notes = channels.pick(made)
    assert picks == [0, 2, 3]
    assert all(name in " ".join(notes) for name in ("Cz", "Eye", "STI"))
    assert channels.pick(made, ["eog", "meg"])[0] == [4, 2, 3]
    assert channels.pick(made, ["?z"])[0] == [0]
    assert channels.pick(made, ["Cz", "fz"])[0] == [1, 0]
    with pytest.raises(ValueError, match="did you mean Eye"):
        channels.pick(made, ["Eyes"])


@pytest.mark.parametrize(("edge", "rate"), [(1, 128), (1, 160), (0.5, 100), (12, 500)])
def test_the_high_pass_is_mnes_however_it_is_sliced(edge, rate):
    drifting = X + 1e3 + np.linspace(0, 5, len(X))[:, None]
    expected = mne.filter.filter_data((drifting - 1e3).T, rate, edge, None, verbose="error").T
    lazy = highpass.filtered(drifting, np.array([[0, len(X)]]), _core.HighPass(edge, rate), None)
    for length in (37, 400, 1000):
        np.testing.assert_allclose(np.vstack(list(rows.blocks(lazy, length))), expected, atol=1e-7)


def test_an_input_is_never_overwritten(tmp_path):
    np.save(tmp_path / "x.npy", X)
    (tmp_path / "link.npy").symlink_to(tmp_path / "x.npy")
    for name in ("x.npy", "link.npy"):
        with pytest.raises(ValueError, match="is an input"):
            io.write(tmp_path / name, io.read(tmp_path / "x.npy"))


def test_the_bdf_decodes_to_its_reference(data_dir):
    opened = io.read(data_dir / "formats/bdf/test.bdf")
    reference = scipy.io.loadmat(data_dir / "formats/reference/test_bdf_eeglab.mat")["data"]
    picks, _ = channels.pick(opened)
    np.testing.assert_allclose(opened.data[:][:, picks] * 1e6, reference.T, rtol=1e-6)


def test_every_sample_of_a_format_is_read_right_or_refused_with_its_cause(data_dir, tmp_path):
    refused = {
        "test_generator.bdf": "same sample rate",
        "test_uneven_samp.edf": "same sample rate",
        "SC4001EC-Hypnogram.edf": "only annotations",
        "test3dmatrix_7.4_GLNX86.mat": "2 × 3 × 4",
        "testmatrix_6.1_SOL2.mat": "3 × 5",
        "testmulti_7.4_GLNX86.mat": "3 × 5",
    }
    for path in sorted((data_dir / "formats").glob("*/*")):
        if path.name in refused:
            with pytest.raises(ValueError, match=refused[path.name]):
                io.read(path)
            continue
        opened = io.read(path)
        assert np.isfinite(opened.data[:]).all()
        if path.suffix == ".wav":
            levels = scipy.io.wavfile.read(path)[1].reshape(opened.data.shape)
            full_scale = {"f": 1, "u": 128, "i": 2**31}[levels.dtype.kind]
            expected = levels / full_scale - (levels.dtype.kind == "u")
            np.testing.assert_array_equal(opened.data[:], expected)
        if path.suffix in (".edf", ".bdf"):
            picks, _ = channels.pick(opened)
            changed = replace(opened, changed=picks)
            io.write(tmp_path / path.name, changed)
            np.testing.assert_allclose(
                io.read(tmp_path / path.name).data[:], opened.data[:], atol=5e-8
            )


@pytest.mark.parametrize("ending", ["npy", "csv", "mat", "fif", "edf", "wav"])
@pytest.mark.parametrize(
    ("samples", "picks"),
    [(np.arange(300), [0, 1, 2]), (np.arange(1500) % 1000, [0, 1, 2]), (np.arange(1000), [2, 0])],
)
def test_a_cut_or_extended_recording_is_written_as_it_now_is(tmp_path, ending, samples, picks):
    io.write(tmp_path / f"x.{ending}", recording())
    opened = io.read(tmp_path / f"x.{ending}")
    data, kept = opened.data[:][samples][:, picks], [opened.channels[k] for k in picks]
    io.write(tmp_path / f"y.{ending}", replace(opened, data=data, channels=kept))
    back = io.read(tmp_path / f"y.{ending}")
    np.testing.assert_allclose(back.data[:], X[samples][:, picks], atol=2e-5)
    assert not back.named or back.channel_names == [channel.name for channel in kept]


@pytest.mark.parametrize("ending", ["fif", "edf"])
def test_new_names_and_events_reach_the_file(tmp_path, ending):
    io.write(tmp_path / f"x.{ending}", recording())
    opened, target = io.read(tmp_path / f"x.{ending}"), tmp_path / f"y.{ending}"
    io.write(target, replace(opened, channels=[io.Channel(name) for name in "abc"]))
    assert io.read(target).channel_names == list("abc")
    io.write(target, replace(opened, events=[io.Event(200, 100, "BAD")]))
    assert io.read(target).good_spans() == [(0, 200), (300, 1000)]


@pytest.mark.parametrize("data", [X[:, :2], X[:, 0], X[:0], X.T])
def test_data_that_does_not_fit_its_channels_is_not_written(tmp_path, data):
    with pytest.raises(ValueError, match="3 channels, a column each"):
        io.write(tmp_path / "x.csv", replace(recording(), data=data))
    assert not list(tmp_path.iterdir())


def test_a_cut_eeglab_recording_is_called_truncated(data_dir, tmp_path):
    for ending, length in (("set", None), ("fdt", 128 * 9000)):
        name = f"eeglab_data.{ending}"
        (tmp_path / name).write_bytes((data_dir / "eeg/eeglab" / name).read_bytes()[:length])
    with pytest.raises(ValueError, match="its last samples are missing"):
        io.read(tmp_path / "eeglab_data.set")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", "<i2"])
@pytest.mark.parametrize("axes", list(permutations(range(3))))
def test_runs_in_an_npy_go_back_in_their_own_shape(tmp_path, order, dtype, axes):
    values = (X * 1000).astype(dtype)
    np.save(tmp_path / "x.npy", np.array(values.reshape(4, 250, 3).transpose(axes), order=order))
    options = io.ReadOptions(layout=",".join(("runs", "samples", "channels")[k] for k in axes))
    np.testing.assert_array_equal(io.read(tmp_path / "x.npy", options).data[90:777], values[90:777])
    scale_channel(tmp_path / "x.npy", tmp_path / "y.npy", 0.5, options=options)
    expected = (values * [1, 0.5, 1]).reshape(4, 250, 3).transpose(axes)
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), expected)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("in_scratch_file", [False, True])
def test_forked_children_read_the_right_rows(tmp_path, monkeypatch, in_scratch_file):
    np.save(tmp_path / "x.npy", X)
    monkeypatch.setattr(rows, "IN_MEMORY_BYTES", 0)
    data = io.read(tmp_path / "x.npy").data
    data = rows.computed_once(data) if in_scratch_file else data

    def check():
        for start in np.random.default_rng().integers(990, size=3000):
            assert (data[start : start + 10] == X[start : start + 10]).all()

    children = [multiprocessing.get_context("fork").Process(target=check) for _ in range(4)]
    for child in children:
        child.start()
    assert [child.join() or child.exitcode for child in children] == [0] * 4


def test_more_runs_than_files_may_be_open(tmp_path):
    paths = [tmp_path / f"{k}.npy" for k in range(1200)]
    for path in paths:
        np.save(path, X[:20])
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (1024, limits[1]))
    try:
        np.testing.assert_array_equal(io.read(paths).data[:], np.tile(X[:20], (1200, 1)))
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
