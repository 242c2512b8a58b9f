"""The power-divergence test of independence."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from unbraid import _core
from unbraid._results import Result
from unbraid._samples import Array, Data, as_samples


@dataclass(frozen=True, eq=False)
class IndependenceTest(Result):
    """The outcome of `independence_test`.

    `p_value` is for all columns together. `statistic` and `dof` are those of the joint `table`,
    which has an axis a column, or, where that is None, sums over the pairs. `pairwise_p` is
    corrected for the number of pairs. `pairwise_strength` runs from 0 to 1, like a correlation.
    """

    statistic: float
    dof: int
    p_value: float
    pairwise_p: Array
    pairwise_p_uncorrected: Array
    pairwise_strength: Array
    n_cells: list[int]
    table: Array | None
    n_samples: int


def from_fields(fields: dict[str, Any]) -> IndependenceTest:
    table = np.array(fields["table"], np.int64) if fields["table"] else None
    if table is not None and len(fields["n_cells"]) <= 32:  # The most axes that NumPy 1 allows.
        table = table.reshape(fields["n_cells"])
    fields = fields | {"table": table}
    return IndependenceTest(**fields)


def independence_test(
    Y: Data,
    *,
    level: Literal["robust", "plain"] | None = None,
    lambda_: float | None = None,
    n_cells: int | None = None,
    max_samples: int | None = None,
    n_threads: int | None = None,
    random_state: int | None = None,
) -> IndependenceTest:
    """Test whether the columns of samples x signals are independent.

    The default `level`, "robust", holds for signals with memory; "plain" is the textbook
    chi-squared level. `lambda_` picks the power-divergence statistic (2/3 by default; 1 is
    Pearson's), `n_cells` the equiprobable cells a signal, and `max_samples` how much of a long
    recording is tested.
    """
    options = {"n_threads": n_threads, "random_state": random_state}
    return from_fields(
        _core.independence_test(as_samples(Y), level, lambda_, n_cells, max_samples, options)
    )
