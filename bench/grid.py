"""FastICA with its transform, against scikit-learn's fastest setting, on every kind of shape."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.decomposition import FastICA
from threadpoolctl import threadpool_limits

import unbraid
from bench import harness
from bench.datasets import Array, large_mixture
from unbraid.metrics import sir


class Shape(NamedTuple):
    channels: int
    samples: int
    dtype: str
    order: str


QUICK = [
    Shape(2, 500, "float64", "C"),
    Shape(3, 2001, "float32", "F"),
    Shape(8, 500, "float32", "C"),
    Shape(8, 10_000, "float64", "F"),
    Shape(2, 1_000_003, "float32", "C"),
    Shape(5, 300_007, "float64", "C"),
    Shape(17, 5003, "float64", "C"),
    Shape(32, 30_000, "float32", "F"),
    Shape(64, 100_000, "float64", "C"),
    Shape(129, 50_001, "float32", "C"),
    Shape(8, 100_003, "complex64", "C"),
]
FULL = [
    *QUICK,
    Shape(2, 500, "float32", "F"),
    Shape(2, 10_000, "float32", "C"),
    Shape(4, 50_000, "float32", "C"),
    Shape(2, 10**7, "float32", "F"),
    Shape(2, 10**7, "float64", "C"),
    Shape(3, 10**7 - 1, "float32", "C"),
    Shape(8, 10**7, "float64", "F"),
    Shape(16, 10**6, "float32", "C"),
    Shape(33, 100_001, "float64", "F"),
    Shape(64, 10_000, "float32", "C"),
    Shape(64, 10**6, "float32", "F"),
    Shape(256, 50_000, "float32", "F"),
    Shape(256, 250_000, "float64", "C"),
    Shape(50, 10**7, "float32", "C"),
    Shape(2, 500, "complex128", "C"),
    Shape(64, 100_000, "complex128", "F"),
    Shape(4, 10**7, "complex64", "F"),
]


def ours(X: Array) -> Array:
    model = unbraid.fit(X, method="fastica")
    model.transform(X)
    return model.components_


def peer(X: Array) -> Array:
    ica = FastICA(whiten_solver="eigh", random_state=0)
    ica.fit_transform(X.astype(np.float32, copy=False))
    return ica.components_


def measure(shape: Shape) -> list[float | None]:
    X, mixing = large_mixture(*shape)
    mine = harness.best_of(lambda: ours(X), repeats=200, budget=0.5)
    memory = harness.peak_memory(lambda: ours(X)) / 2**20
    quality = sir(mine.result @ mixing).mean()
    if np.iscomplexobj(X):  # scikit-learn has no complex form.
        return [1e3 * mine.seconds, None, None, quality, None, memory]
    theirs = harness.best_of(lambda: peer(X), repeats=200, budget=0.5)
    with threadpool_limits(1):  # Its BLAS threads can cost more than they gain.
        alone = harness.best_of(lambda: peer(X), repeats=200, budget=0.5)
    theirs = min(theirs, alone, key=lambda timed: timed.seconds)
    times = [1e3 * mine.seconds, 1e3 * theirs.seconds, theirs.seconds / mine.seconds]
    return [*times, quality, sir(theirs.result @ mixing).mean(), memory]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--shape", nargs=4, action="append", metavar=Shape._fields)
    arguments = parser.parse_args()
    chosen = [Shape(int(n), int(t), *rest) for n, t, *rest in arguments.shape or []]
    warnings.simplefilter("ignore")
    table = harness.Table(
        "grid",
        "FastICA and its transform on Laplace sources; the memory includes the result",
        {"channels": "d", "samples": "d", "type": "<10", "order": "<5"}
        | {"ours ms": ".2f", "peer ms": ".2f", "ratio": ".1f"}
        | {"ours dB": ".1f", "peer dB": ".1f", "ours MB": ".1f"},
    )
    for shape in chosen or (QUICK if arguments.quick else FULL):
        table.add(*shape, *measure(shape))


if __name__ == "__main__":
    main()
