"""Fits of a 1 GB file: memory, streaming against memory, the cost of a pass, and Dask."""

import importlib
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask.array as da
import numpy as np
import psutil
from distributed import Client, wait

import unbraid
from bench import datasets
from bench.harness import RESULTS, Table, best_of, parser
from unbraid._dask import DaskReader

N_CHANNELS = 32
CHUNK = 500_000
MIXING = datasets.random_mixing(N_CHANNELS, N_CHANNELS)


def write_mixture(path: Path, n_samples: int) -> None:
    x = np.lib.format.open_memmap(path, "w+", np.float32, (n_samples, N_CHANNELS))
    for start in range(0, n_samples, CHUNK):
        rng = np.random.default_rng(start)
        first, second = rng.standard_exponential((2, CHUNK, N_CHANNELS), np.float32)
        x[start : start + CHUNK] = (first - second) @ MIXING.T.astype(np.float32)
    x.flush()


def msir(model: Any) -> float:
    return unbraid.metrics.msir(model.components_ @ MIXING)


def own_peak(process: psutil.Process, running: Callable[[], bool]) -> float:
    """The most resident memory that is not pages of files, in MB, sampled every 5 ms."""
    peak = 0
    while running():
        usage = process.memory_info()
        peak = max(peak, usage.rss - usage.shared)
        time.sleep(0.005)
    return peak / 1e6


def run_measured(*arguments: Any) -> tuple[float, float]:
    """The seconds and the own memory of a new Python process."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    peak = own_peak(psutil.Process(child.pid), lambda: child.poll() is None)
    if child.returncode != 0:
        raise subprocess.CalledProcessError(child.returncode, child.args)
    return time.perf_counter() - start, peak


def memory(path: Path) -> None:
    columns = {"job": "<34", "seconds": ".1f", "own MB": ".0f", "MSIR dB": ".1f"}
    table = Table("scale_memory", "Whole processes on the file", columns)
    model = path.with_name("model.npz")
    for name, copies in (("fit", 1), ("fit of the file joined ten times", 10)):
        recordings = f"[numpy.load({str(path)!r}, 'r')] * {copies}"
        code = f"import numpy, unbraid; unbraid.fit({recordings}).save({str(model)!r})"
        table.add(name, *run_measured("-c", code), msir(unbraid.Model.load(model)))
    with TemporaryDirectory(dir=path.parent) as out:
        cost = run_measured("-m", "unbraid", "separate", path, "-o", out)
        table.add("unbraid separate", *cost, msir(unbraid.Model.load(Path(out, "model.npz"))))


def streaming(path: Path) -> None:
    columns = {"method": "<9", "in memory s": ".2f", "streamed s": ".2f", "ratio": ".2f"}
    table = Table("scale_streaming", "The file in the page cache", columns | {"MSIR dB": ".1f"})
    held, mapped = np.load(path), np.load(path, "r")
    for method in ("auto", "fastica"):
        base, streamed = (
            best_of(lambda x=x, method=method: unbraid.fit(x, method=method), 3, budget=4)
            for x in (held, mapped)
        )
        ratio = streamed.seconds / base.seconds
        table.add(method, base.seconds, streamed.seconds, ratio, msir(streamed.result))


class MeteredReader(DaskReader):
    """Notes what each full pass costs, and how many samples come back."""

    def __init__(self, array: Any) -> None:
        super().__init__(array)
        self.passes: list[tuple[float, int, int]] = []
        self.sample_bytes = 0

    def read(self, start: int, stop: int) -> Any:
        self.sample_bytes += (stop - start) * self.shape[1] * self.dtype.itemsize
        return super().read(start, stop)

    def gather(self, positions: Any) -> Any:
        self.sample_bytes += len(positions) * self.shape[1] * self.dtype.itemsize
        return super().gather(positions)

    def reduce(self, recipe: bytes, *arguments: Any) -> Any:
        start = time.perf_counter()
        sums = super().reduce(recipe, *arguments)
        self.passes.append((time.perf_counter() - start, len(recipe), sums.nbytes))
        return sums


def read_chunk(path: Path, block_id: tuple[int, int]) -> Any:
    return np.load(path, "r")[block_id[0] * CHUNK :][:CHUNK].copy()


def local_cluster(n_workers: int) -> Client:
    local = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    client = Client(n_workers=n_workers, threads_per_worker=1, **local)
    client.run(lambda: importlib.import_module("unbraid._dask").__name__)
    return client


def persisted(client: Client, x: Any) -> MeteredReader:
    held = client.persist(x)
    wait(held)
    return MeteredReader(held)


def metered_fit(x: Any) -> tuple[MeteredReader, Any]:
    reader = MeteredReader(x)
    return reader, unbraid.fit(reader)


def cluster(path: Path) -> None:
    columns = {"workers": "d", "seconds": ".2f", "speed-up": ".2f", "MSIR dB": ".1f"}
    columns |= {"passes": "d", "s a pass": ".3f", "kB out": ".0f", "kB back": ".0f"}
    table = Table("scale_dask", "Dask, one thread a worker", columns | {"subsample MB": ".0f"})
    chunks = ((CHUNK,) * (len(np.load(path, "r")) // CHUNK), (N_CHANNELS,))
    x = da.map_blocks(read_chunk, path, chunks=chunks, meta=np.empty((0, 0), np.float32))
    alone = None
    for n_workers in (1, 2):
        with local_cluster(n_workers) as client:
            held = persisted(client, x).array
            seconds, (reader, model) = best_of(lambda held=held: metered_fit(held), 2, budget=10)
        alone = alone or seconds
        each, sent, returned = np.mean(reader.passes, axis=0)
        costs = (len(reader.passes), each, sent / 1e3, returned / 1e3, reader.sample_bytes / 1e6)
        table.add(n_workers, seconds, alone / seconds, msir(model), *costs)


PARTS = {"memory": memory, "streaming": streaming, "cluster": cluster}


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=PARTS, help="run one part")
    options = arguments.parse_args()
    RESULTS.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=RESULTS) as folder:
        path = Path(folder, "mixture.npy")
        n_samples = 1_000_000 if options.quick else 8_000_000
        write_mixture(path, n_samples)
        print(f"{N_CHANNELS} Laplace sources x {n_samples:,} samples, float32")
        for name in [options.only] if options.only else PARTS:
            PARTS[name](path)


if __name__ == "__main__":
    main()
