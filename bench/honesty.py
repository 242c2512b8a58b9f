"""The expected SIR against the true one, across the regimes. Errors are signed; NaN is 0 dB."""

import warnings

import numpy as np

import unbraid
from bench import trust_cases
from bench.datasets import Array, Mixture
from bench.harness import Table, parser
from bench.regimes import REGIMES

TOO_HIGH_DB = 10


def errors(mixture: Mixture, method: str) -> Array:
    """Of each component. Any method but the default is judged as another tool's matrix."""
    X, mixing, _ = mixture
    model = unbraid.fit(X, method=method)
    diagnosis = unbraid.diagnose(model if method == "auto" else model.components_, X)
    true_db = trust_cases.true_sir_db(model.components_ @ mixing)
    return np.asarray(np.nan_to_num(diagnosis.expected_sir_db) - true_db)


def regimes(seeds: range) -> None:
    columns = {"default, median dB": ".1f", "default, too high": ".1%"}
    columns |= {"fastica, median dB": ".1f", "fastica, too high": ".1%"}
    table = Table("honesty", "Error of the expected SIR", {"regime": "<23"} | columns)

    def add(name: str, found: Array) -> None:
        figures = ((np.median(row), np.mean(row > TOO_HIGH_DB)) for row in found)
        table.add(name, *(float(figure) for pair in figures for figure in pair))

    pooled = []
    for name, regime in REGIMES.items():
        draws = [regime.draw(seed) for seed in seeds]
        pooled.append(
            np.array([np.hstack([errors(d, m) for d in draws]) for m in ("auto", "fastica")])
        )
        add(name, pooled[-1])
    add("all", np.hstack(pooled))


def main() -> None:
    quick = parser(__doc__).parse_args().quick
    warnings.simplefilter("ignore", unbraid.ConvergenceWarning)
    regimes(range(100, 101 if quick else 108))
    for name in "Laplace", "mixed densities":
        found = trust_cases.sir_errors(name, "auto", 5, 8000, 2 if quick else 40)
        print(f"Median absolute error, {name}, 5 x 8,000: {np.median(np.abs(found)):.1f} dB")


if __name__ == "__main__":
    main()
