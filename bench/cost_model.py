"""Fits the cost of a Dask pass, (a n + b n²) T / W + c C, and predicts a fit on a large cluster."""

import time
from typing import Any

import dask
import dask.array as da
import numpy as np

import unbraid
from bench import datasets
from bench.harness import Table, parser
from bench.scale import MeteredReader, local_cluster, persisted

CHANNELS, SAMPLES, WORKERS, CHUNK_LENGTH = 256, 10**9, 64, 250_000


def mixture(n_channels: int, n_samples: int) -> Any:
    rng = np.random.default_rng(0)
    first, second = rng.standard_exponential((2, n_samples, n_channels), np.float32)
    return (first - second) @ datasets.random_mixing(n_channels, n_channels).astype(np.float32)


def seconds_a_chunk() -> float:
    """What scheduling costs: a pass over chunks too small to take any time."""
    x = da.from_array(mixture(2, 400_000), chunks=(2000, 2))
    with local_cluster(2) as client:
        reader = persisted(client, x)
        unbraid.fit(reader, method="fastica")
    return min(seconds for seconds, _, _ in reader.passes) / x.npartitions


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    columns = {"channels": "d", "samples": "d", "start s": ".1f", "passes": "d"}
    columns |= {"ns a sample": ".0f", "kB out": ".0f", "kB back": ".0f", "subsample MB": ".0f"}
    table = Table("cost_model", "The default method's passes, on one thread", columns)
    widths = np.array([16, 64] if quick else [32, CHANNELS])
    for n_channels in widths.tolist():
        x = mixture(n_channels, 1_000_000)
        reader = MeteredReader(da.from_array(x, chunks=(CHUNK_LENGTH, -1), name=False))
        began = time.perf_counter()
        with dask.config.set(scheduler="synchronous"):
            unbraid.fit(reader, n_threads=1)
        n_passes = len(reader.passes)
        each, sent, returned = np.mean(reader.passes, axis=0)
        start = time.perf_counter() - began - each * n_passes
        traffic = (sent / 1e3, returned / 1e3, reader.sample_bytes / 1e6)
        table.add(n_channels, len(x), start, n_passes, 1e9 * each / len(x), *traffic)

    a, b = np.linalg.solve(np.c_[widths, widths**2], [row["ns a sample"] for row in table.rows])
    c = seconds_a_chunk()
    computing = (a * CHANNELS + b * CHANNELS**2) * 1e-9 * SAMPLES / WORKERS
    a_pass = computing + c * SAMPLES / CHUNK_LENGTH
    columns = {"a ns": ".2f", "b ns": ".4f", "c ms": ".1f", "s a pass": ".0f", "s a fit": ".0f"}
    title = f"Prediction: {CHANNELS} channels x {SAMPLES:,} samples held by {WORKERS} workers"
    Table("cost_prediction", title, columns).add(a, b, 1e3 * c, a_pass, start + n_passes * a_pass)


if __name__ == "__main__":
    main()
