import gc
import os

import dask
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from large_data import CONSTRAINTS, METHODS, agreement, coloured_mixture, options_of
from numpy.testing import assert_allclose, assert_array_equal

import unbraid
from unbraid._dask import DaskReader

X, SOURCES, MIXING = coloured_mixture(400_003)
UNEVEN = ((5, 170_001, 0, 2, 90_000, 139_995), (1, 3))


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def on_cluster(client, tmp_path):
    """X in uneven chunks, which the workers read from a file."""
    path = tmp_path / "x.npy"
    np.save(path, X)

    def read(block_info=None):
        return np.load(path, mmap_mode="r")[
            tuple(slice(*span) for span in block_info[None]["array-location"])
        ].copy()

    with dask.config.set(scheduler=client):
        yield da.map_blocks(read, chunks=UNEVEN, meta=X[:0])


@pytest.fixture
def traffic(monkeypatch):
    """The size in bytes of each answer from the workers, by the kind of request."""
    sizes = {"read": [], "gather": [], "reduce": []}

    def counted(name, method):
        def call(*arguments):
            answer = method(*arguments)
            sizes[name].append(answer.nbytes)
            return answer

        return call

    for name in sizes:
        monkeypatch.setattr(DaskReader, name, counted(name, getattr(DaskReader, name)))
    return sizes


@pytest.mark.parametrize("case", METHODS + CONSTRAINTS)
def test_every_method_agrees_with_the_fit_in_memory(on_cluster, traffic, case):
    options = options_of(case, SOURCES, MIXING)
    remote = unbraid.ICA(**options).fit(on_cluster)
    assert agreement(remote, unbraid.fit(X, **options), X) > 0.9999
    assert len(traffic["reduce"]) >= 2
    assert sum(map(sum, traffic.values())) < X.nbytes / 2


@pytest.mark.parametrize("method", ["adaptive", "temporal"])
def test_silence_glitches_and_pauses_are_cut_on_the_workers(client, traffic, method):
    x = X.copy()
    x[169_000:200_000] = 0  # All of two chunks, and the ends of their neighbours.
    x[[3, 250_000, 400_002]] = 1e5 * np.random.default_rng(0).normal(size=(3, 4))
    if method == "adaptive":
        x[300_000:380_000] *= 1e-3
    with dask.config.set(scheduler=client):
        remote = unbraid.fit(da.from_array(x, chunks=UNEVEN), method=method)
    assert agreement(remote, unbraid.fit(x, method=method), X) > 0.9999
    assert unbraid.metrics.msir(remote.components_ @ MIXING) > 30
    assert not traffic["read"]


def test_a_longer_recording_takes_no_more_passes(traffic):
    x = np.random.default_rng(0).laplace(size=(2_200_000, 4)).astype(np.float32) @ MIXING.T
    counts = []
    for copies in 1, 10:
        with dask.config.set(scheduler="synchronous"):
            model = unbraid.fit([da.from_array(x, chunks=(550_000, 4), name=False)] * copies)
        assert unbraid.metrics.msir(model.components_ @ MIXING) > 50
        counts.append(len(traffic["reduce"]) - sum(counts))
    assert counts[1] <= counts[0] <= 4


def test_complex_data(client):
    x = X[:200_000] + 1j * X[200_003:]
    with dask.config.set(scheduler=client):
        remote = unbraid.fit(da.from_array(x, chunks=(77_777, 4)), method="jade")
    assert_allclose(remote.components_, unbraid.fit(x, method="jade").components_, atol=1e-3)


def test_results_are_lazy(on_cluster, traffic, tmp_path):
    ica = unbraid.ICA().fit(X)
    sources, cleaned = ica.transform(on_cluster), ica.remove(on_cluster, [0])
    assert isinstance(sources, da.Array) and isinstance(cleaned, da.Array)
    assert not any(traffic.values())
    assert_array_equal(sources.compute(), ica.transform(X))
    assert_array_equal(cleaned.compute(), ica.remove(X, [0]))
    assert_allclose(ica.inverse_transform(sources).compute(), X, atol=1e-3)
    assert_array_equal(ica.transform(on_cluster, out=tmp_path / "s.npy"), ica.transform(X))
    with pytest.raises(ValueError, match="no component 7"):
        ica.remove(on_cluster, [7])


def test_diagnosis_agrees_with_that_in_memory(on_cluster):
    ica = unbraid.ICA().fit(X)
    expected = ica.diagnose(X).expected_sir_db
    assert_allclose(ica.diagnose(on_cluster).expected_sir_db, expected, atol=0.1)


def test_a_bad_value_is_located(on_cluster):
    spoilt = da.concatenate([on_cluster, np.full((1, 4), np.nan, np.float32)])
    with pytest.raises(ValueError, match=f"NaN.*{len(X)}"):
        unbraid.fit(spoilt)


def test_a_lazy_result_keeps_persisted_chunks_alive(client, on_cluster):
    model = unbraid.fit(client.persist(on_cluster), method="fastica")
    sources = model.transform(client.persist(on_cluster))
    gc.collect()
    client.submit(int).result()  # by now the scheduler has heard of all that was released
    assert_array_equal(sources.compute(), model.transform(X))


def test_a_large_recipe_is_shared_between_tasks(on_cluster, monkeypatch):
    expected = unbraid.fit(on_cluster, method="jade")
    monkeypatch.setattr("unbraid._dask._INLINE_BYTES", 0)
    assert_array_equal(unbraid.fit(on_cluster, method="jade").components_, expected.components_)


def test_losing_a_worker_does_not_change_the_answer(client, on_cluster):
    held = client.persist(on_cluster)
    expected = unbraid.fit(held, method="fastica")
    holders = [worker for worker, keys in client.has_what().items() if keys]
    victim = client.run(os.getpid, workers=holders[:1])[holders[0]]
    ended = []

    def end_worker(stage, iteration, change):
        if iteration == 1 and not ended:
            os.kill(victim, 9)
            ended.append(victim)

    model = unbraid.fit(held, method="fastica", progress=end_worker)
    assert ended
    assert_array_equal(model.components_, expected.components_)


def test_the_threaded_scheduler_with_many_chunks_and_recordings():
    with dask.config.set(scheduler="threads"):
        model = unbraid.fit([da.from_array(X[:300_000], (7001, 4)), X[300_000:]], method="sobi")
    assert agreement(model, unbraid.fit(X, method="sobi"), X) > 0.9999


def test_unknown_chunk_sizes_are_refused():
    x = da.from_array(X)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        unbraid.fit(x[x[:, 0] > 0])


def test_a_dask_array_joins_a_recording_that_is_sliced_only_by_rows(mixture, tmp_path):
    x, _ = mixture
    np.save(tmp_path / "x.npy", x[2000:])
    parts = [da.from_array(x[:2000], chunks=(700, 4)), unbraid.io.read(tmp_path / "x.npy").data]
    model = unbraid.fit(x, method="jade")
    with dask.config.set(scheduler="threads"):
        joined = unbraid.fit(parts, method="jade")
        np.testing.assert_allclose(joined.transform(parts).compute(), model.transform(x), atol=1e-3)


def test_annotated_tasks_are_retried(client, tmp_path):
    x = X[:8000]

    def read(block_info=None):
        """Each chunk fails once."""
        start, stop = block_info[None]["array-location"][0]
        failed = tmp_path / str(start)
        if not failed.exists():
            failed.touch()
            raise OSError("a passing error")
        return x[start:stop]

    with dask.annotate(retries=3):
        flaky = da.map_blocks(read, chunks=((4000, 4000), (4,)), meta=x[:0])
    with dask.config.set(scheduler=client):
        model = unbraid.fit(flaky, method="jade")
        for failed in list(tmp_path.iterdir()):
            failed.unlink()
        sources = model.transform(flaky, out=np.empty(x.shape))
    assert_allclose(sources, unbraid.fit(x, method="jade").transform(x), atol=1e-3)
