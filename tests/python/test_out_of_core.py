import os

import h5py
import numpy as np
import pytest
import zarr
from large_data import CONSTRAINTS, METHODS, agreement, coloured_mixture, options_of
from numpy.testing import assert_allclose, assert_array_equal

import unbraid
from unbraid import _samples

X, SOURCES, MIXING = coloured_mixture(100_003)


@pytest.fixture(scope="module")
def model():
    return unbraid.fit(X)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(_samples, "BLOCK_BYTES", 100_000)


def mapped(x, folder):
    np.save(folder / "x.npy", x)
    return np.load(folder / "x.npy", mmap_mode="r")


STORES = {
    "mapped": mapped,
    "mapped by channel": lambda x, folder: mapped(np.asfortranarray(x), folder),
    "mapped big-endian": lambda x, folder: mapped(x.astype(">f4"), folder),
    "hdf5": lambda x, folder: h5py.File(folder / "x.h5", "w").create_dataset("x", data=x),
    "zarr": lambda x, folder: zarr.create_array(folder / "x.zarr", data=x, chunks=(30_000, 3)),
    "list": lambda x, folder: [x[:7], x[7:7], mapped(x[7:60_000], folder), x[60_000:]],
}


class Repeating:
    """A long recording that takes no memory, and remembers how it was read."""

    dtype = X.dtype
    longest_read = 0

    def __init__(self, n_samples, fail_from=None):
        self.shape = (n_samples, 4)
        self.fail_from = fail_from

    def __getitem__(self, rows):
        if self.fail_from is not None and rows.stop > self.fail_from:
            raise OSError("the disk is gone")
        self.longest_read = max(self.longest_read, rows.stop - rows.start)
        return X.take(np.arange(rows.start, rows.stop) % len(X), axis=0)


@pytest.mark.parametrize("store", STORES)
def test_every_store_gives_the_result_in_memory(model, tmp_path, store):
    stored = STORES[store](X, tmp_path)
    ica = unbraid.ICA().fit(stored)
    assert agreement(ica, model, X) > 0.999999
    assert_array_equal(ica.transform(stored), ica.transform(X))
    assert_array_equal(ica.remove(stored, [1]), ica.remove(X, [1]))
    expected = ica.diagnose(X).expected_sir_db
    assert_allclose(ica.diagnose(stored).expected_sir_db, expected, atol=0.1)


@pytest.mark.parametrize("case", METHODS + CONSTRAINTS)
def test_every_method_on_joined_recordings(case):
    options = options_of(case, SOURCES, MIXING)
    joined = unbraid.fit(np.split(X, [3, 41_111, 41_112]), **options)
    assert agreement(joined, unbraid.fit(X, **options), X) > 0.9999


def test_a_long_recording_is_never_read_whole():
    recording = Repeating(12_000_000)
    model = unbraid.fit(recording, method="fastica")
    assert unbraid.metrics.msir(model.components_ @ MIXING, SOURCES.var(axis=0)) > 30
    assert recording.longest_read <= recording.shape[0] // 4


def test_a_walk_decodes_each_chunk_once():
    class Chunked:
        shape, dtype, chunks = X.shape, X.dtype, (30_000, 2)

        def __getitem__(self, rows):
            reads.append((rows.start, rows.stop))
            return X[rows]

    reads = []
    assert_array_equal(np.concatenate([block for _, block in _samples.iter_blocks(Chunked())]), X)
    assert reads == [(0, 30_000), (30_000, 60_000), (60_000, 90_000), (90_000, len(X))]


def test_output_goes_where_it_is_asked_to(model, tmp_path):
    expected = model.transform(X)
    dataset = h5py.File(tmp_path / "out.h5", "w").create_dataset("s", X.shape, "f4")
    for out in (np.empty(X.shape, order="F"), dataset, zarr.zeros(X.shape, dtype="f4")):
        assert model.transform(X, out=out) is out
        assert_array_equal(out[:], expected)
    assert_array_equal(model.transform(X, out=tmp_path / "s.npy"), expected)
    assert_array_equal(np.load(tmp_path / "s.npy"), expected)


def test_cleaning_in_place(model):
    x = X.copy()
    model.remove(x, [0, 2], out=x)
    assert_array_equal(x, model.remove(X, [0, 2]))


def test_unfit_output_is_refused(model):
    x = X.copy()
    for data, out, cause in [
        (x, np.empty((len(x), 3)), "shape"),
        (x, np.empty(x.shape, np.int16), "int16"),
        (x[:-1], x[1:], "overlaps"),
        ([x[50:], x[:50]], x, "overlaps"),
    ]:
        with pytest.raises(ValueError, match=cause):
            model.transform(data, out=out)
    assert_array_equal(x, X)


def test_a_failed_read_is_passed_on_and_leaves_no_output(model, tmp_path):
    broken = Repeating(200_000, fail_from=150_000)
    with pytest.raises(OSError, match="the disk is gone"):
        unbraid.fit(broken)
    with pytest.raises(OSError, match="the disk is gone"):
        model.transform(broken, out=tmp_path / "s.npy")
    assert not list(tmp_path.iterdir())


def test_a_full_disk_leaves_no_output(model, tmp_path, file_size_limit):
    with file_size_limit(300_000), pytest.raises(OSError):
        model.transform(X, out=tmp_path / "s.npy")
    assert not list(tmp_path.iterdir())


def test_a_truncated_file_is_refused(tmp_path):
    x = mapped(X, tmp_path)
    os.truncate(tmp_path / "x.npy", 50_000)
    with pytest.raises(ValueError, match="truncated"):
        unbraid.fit(x)


def test_the_ending_of_out_names_the_format(tmp_path):
    x = X[:3000]
    model = unbraid.fit(x, method="jade")
    written = model.remove(x, [0], out=tmp_path / "x.csv")
    assert_allclose(written[:], model.remove(x, [0]), atol=1e-6)
    assert (tmp_path / "x.csv").read_text().count("\n") >= 3000
    with pytest.raises(ValueError, match="sample rate"):
        model.remove(x, [0], out=tmp_path / "x.wav")
