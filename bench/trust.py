"""The independence test's level and power, and the diagnosis's accuracy and cost."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import default_rng

import unbraid
from bench import datasets, trust_cases
from bench.datasets import Array, mix
from bench.harness import Table, best_of, parser


def level(runs: int) -> None:
    sizes = [(2, 2000), (4, 2000), (16, 2000), (3, 20_000)]
    columns = {"signals": "<16"} | {f"{n} x {length}": ".1%" for n, length in sizes}
    table = Table("trust_level", "False alarms at a nominal 5 %", columns | {"plain level": ".1%"})
    for name in trust_cases.NULLS:
        shares = [trust_cases.false_alarms(name, n, length, runs) for n, length in sizes]
        table.add(name, *shares, trust_cases.false_alarms(name, 2, 2000, runs, "plain"))
    print(f"Power on two Laplace sources turned by 10 degrees: {trust_cases.power(runs):.3f}")


def accuracy(runs: int, n_sources: int, length: int) -> None:
    methods = ["adaptive", "fastica", "jade", "sobi", "temporal"]
    title = f"Median error of the expected SIR, dB ({n_sources} sources, {length:,} samples)"
    table = Table(
        f"trust_sir_{n_sources}x{length}", title, {"sources": "<21"} | dict.fromkeys(methods, ".1f")
    )

    def median_error(name: str, method: str) -> float | None:
        if method == "temporal" and name.startswith("complex"):
            return None
        errors = trust_cases.sir_errors(name, method, n_sources, length, runs)
        return float(np.median(np.abs(errors)))

    for name in trust_cases.SOURCES:
        table.add(name, *(median_error(name, method) for method in methods))


def echoes(runs: int) -> None:
    paths = [("delays", 0), ("delays", 3), ("delays", 50), ("echo", 100), ("reverberation", 400)]
    title = "Reported as no instantaneous mixture (3 sources, 40,000 samples; 0 is instantaneous)"
    columns = {"sources": "<21"} | {f"{kind} {reach}": ".0%" for kind, reach in paths}
    table = Table("trust_echoes", title, columns)

    def is_reported(name: str, kind: str, reach: int, seed: int) -> bool:
        sources = trust_cases.SOURCES[name](3, 40_000, default_rng(seed))
        X = trust_cases.convolved(sources, kind, reach, seed)
        return not unbraid.fit(X).diagnose(X).instantaneous

    for name in "Laplace", "bursts", "coloured Gaussian", "complex symbols":
        shares = ([is_reported(name, *path, seed) for seed in range(runs)] for path in paths)
        table.add(name, *map(np.mean, shares))


def recordings(quick: bool) -> Iterator[tuple[str, Array]]:
    for n, length in (4, 5000), (16, 100_000), (64, 40_000):
        yield f"Laplace {n} x {length}", mix(datasets.laplace(n, length)).X
    if not datasets.data_dir().is_dir():
        return
    yield "three sounds", mix(datasets.sounds()).X
    yield "room", trust_cases.room()
    yield "foetal ECG", datasets.foetal_ecg()
    yield "EEG-32", datasets.eeg32()
    if not quick:
        yield "EEG-64", datasets.eeg64()


def cost(quick: bool) -> None:
    columns = {"data": "<20", "fit, s": ".4f", "diagnosis, s": ".4f", "ratio": ".2f"}
    table = Table("trust_cost", "The diagnosis against the default fit", columns | {"findings": ""})
    for name, X in recordings(quick):
        fitted = best_of(partial(unbraid.fit, X))
        seconds, diagnosis = best_of(partial(fitted.result.diagnose, X))
        kinds = ", ".join(dict.fromkeys(finding.kind for finding in diagnosis.findings))
        table.add(name, fitted.seconds, seconds, seconds / fitted.seconds, kinds)


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    warnings.simplefilter("ignore", unbraid.ConvergenceWarning)
    level(40 if quick else 1000)
    for shape in (8, 10_000), (4, 5000), (4, 1000):
        accuracy(2 if quick else 20, *shape)
    echoes(2 if quick else 20)
    cost(quick)


if __name__ == "__main__":
    main()
