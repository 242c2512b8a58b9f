"""How time grows with the samples and falls with the threads, and how soon Ctrl-C is heard."""

import contextlib
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import unbraid
from bench import harness, passes
from bench.datasets import Array, large_mixture

METHODS = ["adaptive", "nlexp", "jade", "jade-ae", "fastica", "infomax", "sobi", "temporal"]
Feature = Callable[..., Any]


def features(X: Array, names: list[str] | None) -> dict[str, Feature]:
    """Everything that walks the samples. Each takes `n_threads`."""
    model = unbraid.fit(X, method="fastica")
    blink = [unbraid.constraints.Reference(X @ model.components_[0].astype(X.dtype))]

    def bound(function: Feature, *arguments: Any, **options: Any) -> Feature:
        return lambda n_threads: function(*arguments, **options, n_threads=n_threads)

    every = {method: bound(unbraid.fit, X, method=method) for method in METHODS} | {
        "constraint": bound(unbraid.fit, X, constraints=blink),
        "rank": bound(unbraid.numerical_rank, X),
        "transform": bound(model.transform, X),
        "remove": bound(model.remove, X, [0]),
        "diagnose": bound(model.diagnose, X),
        "test": bound(unbraid.independence_test, X),
        "MIR": bound(unbraid.metrics.mutual_information_reduction, X, model.components_),
    }
    return {name: every[name] for name in names or every}


def seconds(feature: Feature, n_threads: int | None = None) -> float:
    return harness.best_of(lambda: feature(n_threads), repeats=100, budget=1).seconds


def growth_with_samples(n_samples: int, names: list[str] | None) -> None:
    table = harness.Table(
        "growth-samples",
        f"Ten times the samples, from 8 x {n_samples:,} float32",
        {"feature": "<12", "ms": ".1f", "tenfold ms": ".1f", "ratio": ".1f"},
    )
    X, _ = large_mixture(8, 10 * n_samples)
    short, long = features(X[:n_samples], names), features(X, names)
    for name in short:
        before, after = seconds(short[name]), seconds(long[name])
        table.add(name, 1e3 * before, 1e3 * after, after / before)


def fma_gain() -> float:
    """What a bare loop of multiply-adds gains from a second thread."""
    return passes.measure(2)["FMA peak"][1] / passes.measure(1)["FMA peak"][1]


def gain_from_threads(shapes: list[tuple[int, int]], names: list[str] | None) -> None:
    table = harness.Table(
        "growth-threads",
        "Two threads against one, float32",
        {"feature": "<12", "channels": "d", "samples": "d", "one ms": ".2f", "gain": ".2f"},
    )
    table.add("FMA loop", None, None, None, fma_gain())
    for shape in shapes:
        for name, feature in features(large_mixture(*shape)[0], names).items():
            one = seconds(feature, 1)
            table.add(name, *shape, 1e3 * one, one / seconds(feature, 2))


def longest_silence(X: Array, limit: float, **options: Any) -> float:
    """The longest wait between two chances to cancel, in a fit's first `limit` seconds."""
    moments = [time.perf_counter()]

    def note(*_: object) -> None:
        moments.append(time.perf_counter())
        if moments[-1] > moments[0] + limit:
            raise TimeoutError

    with contextlib.suppress(TimeoutError):
        unbraid.fit(X, progress=note, **options)
    return float(np.diff([*moments, time.perf_counter()]).max())


def waits_for_ctrl_c(limit: float, names: list[str] | None) -> None:
    table = harness.Table(
        "growth-ctrl-c",
        "The longest wait for Ctrl-C",
        {"method": "<12", "channels": "d", "components": "d", "samples": "d", "seconds": ".2f"},
    )
    for channels, components, samples in [(8, 8, 10**7), (256, 256, 10**5), (2000, 20, 10**4)]:
        X, _ = large_mixture(channels, samples)
        for method in (name for name in names or METHODS if name in METHODS):
            count = min(components, 64) if method.startswith("jade") else components
            wait = longest_silence(X, limit, method=method, n_components=count)
            table.add(method, channels, count, samples, wait)


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--only", choices=["samples", "threads", "ctrl-c"])
    parser.add_argument("--feature", action="append")
    arguments = parser.parse_args()
    quick, names = arguments.quick, arguments.feature
    warnings.simplefilter("ignore")
    if arguments.only in (None, "samples"):
        growth_with_samples(300_000 if quick else 3_000_000, names)
    if arguments.only in (None, "threads"):
        small, middling, large = (4, 2000), (16, 20_000), (32, 1_000_000)
        gain_from_threads([small, middling] if quick else [small, middling, large], names)
    if arguments.only in (None, "ctrl-c"):
        waits_for_ctrl_c(1 if quick else 15, names)


if __name__ == "__main__":
    main()
