"""MAT files: FieldTrip's trials, and copies in which only the signals change."""

import struct
import zlib
from dataclasses import replace
from io import BytesIO

import h5py
import numpy as np
import pytest
import scipy.io
from recordings import X, recording, scale_channel

from unbraid import io
from unbraid.io.formats.matlab import writer

pytestmark = pytest.mark.usefixtures("short_blocks")
DOUBLED = X * [1, 2, 1]


def cells(values):
    return np.fromiter(values, object)


def element(kind, body, order="<"):
    return struct.pack(f"{order}II", kind, len(body)) + body + bytes(-len(body) % 8)


def matrix(name, matlab_class, shape, body, order="<"):
    head = element(6, struct.pack(f"{order}II", matlab_class, 0), order)
    head += element(5, struct.pack(f"{order}2i", *shape), order) + element(1, name, order)
    return element(14, head + body, order)


def compressed(variable):
    packed = zlib.compress(variable)
    return struct.pack("<II", 15, len(packed)) + packed


def saved(**variables):
    file = BytesIO()
    scipy.io.savemat(file, variables)
    return file.getvalue()[128:]


@pytest.mark.parametrize("packed", [False, True])
def test_all_other_variables_come_back_byte_for_byte(tmp_path, packed):
    """As MATLAB stores them: whole doubles as small integers, and a handle's contents last."""
    pack = compressed if packed else bytes
    levels = np.rint(X * 1000)
    before = [
        matrix(b"fs", 6, (1, 1), element(2, b"\xfa")),
        saved(flags=np.array([True, False])),
        matrix(b"nothing", 2, (0, 0), struct.pack("<IIII", 4 << 16 | 5, 1, 1, 0)),
    ]
    signals = matrix(b"x", 6, X.shape, element(3, levels.astype("<i2").tobytes("F")))
    handle = pack(matrix(b"f", 16, (1, 1), matrix(b"", 4, (1, 3), element(16, b"sin"))))
    workspace = pack(matrix(b"", 9, (1, 8), element(2, b"contents")))
    start = b"".join(map(pack, before))
    body = start + pack(signals) + handle
    header = b"MATLAB 5.0 MAT-file".ljust(116) + struct.pack("<Q", 128 + len(body)) + b"\0\1IM"
    (tmp_path / "x.mat").write_bytes(header + body + workspace)

    assert io.read(tmp_path / "x.mat").sample_rate == 250
    assert scale_channel(tmp_path / "x.mat", tmp_path / "y.mat", 0.3) == []
    content = (tmp_path / "y.mat").read_bytes()
    assert content[128:].startswith(start)
    assert content.endswith(handle + workspace)
    assert content[struct.unpack_from("<Q", content, 116)[0] :] == workspace
    back = scipy.io.loadmat(tmp_path / "y.mat", mat_dtype=True)
    np.testing.assert_array_equal(back["x"], levels * [1, 0.3, 1])


def test_a_big_endian_file(tmp_path):
    header = b"MATLAB 5.0 MAT-file".ljust(124) + b"\1\0MI"
    numbers = element(9, X.astype(">f8").tobytes("F"), ">")
    (tmp_path / "x.mat").write_bytes(header + matrix(b"x", 6, X.shape, numbers, ">"))
    scale_channel(tmp_path / "x.mat", tmp_path / "y.mat", 2)
    np.testing.assert_array_equal(scipy.io.loadmat(tmp_path / "y.mat")["x"], DOUBLED)


@pytest.mark.parametrize("version", ["4", "5"])
@pytest.mark.parametrize(
    ("dtype", "factor", "result"),
    [("f4", 2, "f4"), ("c16", 2, "c16"), ("i2", 2, "i2"), ("i2", 1000, "f8")],
)
def test_the_signals_keep_their_class_if_they_fit(tmp_path, version, dtype, factor, result):
    values = (X.T * 1000 * (1 + 2j if dtype == "c16" else 1)).astype(dtype)
    scipy.io.savemat(tmp_path / "x.mat", {"a": 1.5, "x": values, "z": "end"}, format=version)
    notes = scale_channel(tmp_path / "x.mat", tmp_path / "y.mat", factor)
    back = scipy.io.loadmat(tmp_path / "y.mat", squeeze_me=True)
    assert (back["a"], back["z"], back["x"].dtype) == (1.5, "end", result)
    np.testing.assert_array_equal(back["x"], values * np.array([[1.0], [factor], [1]]))
    assert bool(notes) == (dtype != result)


def fieldtrip(lengths, width):
    data = np.random.default_rng(1).laplace(size=(sum(lengths), width))
    labels = cells(f"E{k}" for k in range(width))
    content = {
        "trial": cells(trial.T for trial in np.split(data, np.cumsum(lengths)[:-1])),
        "time": cells(np.arange(length) / 200 - 0.01 for length in lengths),
        "label": labels,
        "sampleinfo": np.ones((len(lengths), 2)),
        "hdr": {"Fs": 1000.0, "label": labels, "chantype": cells(["eog"] + ["eeg"] * (width - 1))},
    }
    return data, content


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("lengths", "width"),
    [([600, 600, 600, 90, 100, 1, 40], 5), ([6] * 120, 32), ([4] * 9, 4), ([500], 3), ([9, 8], 1)],
)
def test_fieldtrip_trials_of_any_lengths(tmp_path, lengths, width, packed):
    data, content = fieldtrip(lengths, width)
    data[2:4] = np.nan
    scipy.io.savemat(tmp_path / "x.mat", {"data": content}, do_compression=packed)
    opened = io.read(tmp_path / "x.mat")
    np.testing.assert_array_equal(opened.data[:], data)
    assert list(opened.trials or [opened.n_samples]) == lengths
    assert (opened.sample_rate, opened.trial_start) == (200, -0.01)
    assert opened.channels[0] == io.Channel("E0", "eog")

    io.write(tmp_path / "y.mat", replace(opened, data=-data))
    back = scipy.io.loadmat(tmp_path / "y.mat")["data"][0, 0]
    for trial, before in zip(back["trial"][0], content["trial"], strict=True):
        np.testing.assert_array_equal(trial, -before)
    io.write(tmp_path / "sources.mat", opened.derived(data, opened.channels))
    assert io.read(tmp_path / "sources.mat").trials == opened.trials


def test_one_of_two_fieldtrip_structs_is_chosen_by_its_name(tmp_path):
    (_, raw), (data, short) = fieldtrip([900, 900], 3), fieldtrip([50, 60], 4)
    scipy.io.savemat(tmp_path / "x.mat", {"raw": raw, "short": short})
    with pytest.raises(ValueError, match="--variable"):
        io.read(tmp_path / "x.mat")
    opened = io.read(tmp_path / "x.mat", io.ReadOptions(variable="short"))
    np.testing.assert_array_equal(opened.data[:], data)
    assert opened.channel_names == ["E0", "E1", "E2", "E3"]


PARTS = np.split(X, [800, 850])
SERIES = {
    "cells": {"epochs": cells(part.T for part in PARTS)},
    "variables": {f"run{k}": part for k, part in enumerate(PARTS, 9)},
    "cells of structs": {"runs": cells({"x": part, "id": 1} for part in PARTS)},
    "array of structs": {"s": np.array([(p, 7) for p in PARTS], [("x", object), ("id", object)])},
    "matrix of cells": {"c": cells(np.split(X, 4)).reshape(2, 2).T},
    "matrix of structs": {
        "s": np.array([(p,) for p in np.split(X, 4)], [("x", "O")]).reshape(2, 2).T
    },
    "vectors": {"ch1": X[:, 0], "ch2": X[:, 1], "ch3": X[:, 2], "t": np.arange(1000) / 9},
    "lone cell": {"c": cells([{"x": X}]), "mask": X[:, 0] > 0},
}


@pytest.mark.parametrize("content", SERIES.values(), ids=SERIES)
def test_no_member_of_a_series_is_left_as_it_was(tmp_path, content):
    scipy.io.savemat(tmp_path / "x.mat", content)
    np.testing.assert_array_equal(io.read(tmp_path / "x.mat").data[:], X)
    scale_channel(tmp_path / "x.mat", tmp_path / "y.mat", 2)
    np.testing.assert_array_equal(io.read(tmp_path / "y.mat").data[:], DOUBLED)
    assert scipy.io.whosmat(tmp_path / "y.mat") == scipy.io.whosmat(tmp_path / "x.mat")


@pytest.mark.parametrize(("dtype", "factor"), [("f8", 2), ("i2", 2), ("i2", 1000)])
def test_version_73_is_edited_within_a_copy(tmp_path, dtype, factor):
    def add(name, data, matlab_class):
        dataset = file.create_dataset(name, data=data)
        dataset.attrs["MATLAB_class"] = np.bytes_(matlab_class)
        return dataset.ref

    values, name = (X * 1000).astype(dtype), {"f8": "double", "i2": "int16"}[dtype]
    with h5py.File(tmp_path / "x.mat", "w", userblock_size=512) as file:
        trials = [add(f"#refs#/{k}", part, name) for k, part in enumerate(np.split(values, [700]))]
        add("s/epochs", np.array([trials], h5py.ref_dtype), "cell")
        add("ok", np.ones((1, 1), "u1"), "logical")
    with (tmp_path / "x.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    scale_channel(tmp_path / "x.mat", tmp_path / "y.mat", factor)
    with h5py.File(tmp_path / "y.mat") as file:
        back = np.vstack([file[reference] for reference in file["s/epochs"][0]])
        assert file["ok"].attrs["MATLAB_class"] == b"logical"
    np.testing.assert_array_equal(back, values * [1.0, factor, 1])
    assert back.dtype == (dtype if factor == 2 else "f8")


@pytest.mark.parametrize("data", [X, X.astype("f4"), X + 1j * X[::-1]])
def test_a_new_file_too_large_for_version_5_is_version_73(tmp_path, monkeypatch, data):
    monkeypatch.setattr(writer, "VERSION_5_BYTES", 1000)
    io.write(tmp_path / "x.mat", recording(data, kind=("eeg", "mV")))
    assert scipy.io.matlab.matfile_version(tmp_path / "x.mat") == (2, 0)
    opened = io.read(tmp_path / "x.mat")
    np.testing.assert_array_equal(opened.data[:], data)
    assert (opened.sample_rate, opened.channels[2]) == (100, io.Channel("c2", "eeg", "mV"))
    scale_channel(tmp_path / "x.mat", tmp_path / "y.mat", 2)
    np.testing.assert_array_equal(io.read(tmp_path / "y.mat").data[:], data * [1, 2, 1])
