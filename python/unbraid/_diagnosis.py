"""How far each component can be trusted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from unbraid import _core
from unbraid._fit import ProgressCallback, timeline_options
from unbraid._independence import IndependenceTest, from_fields
from unbraid._model import Model
from unbraid._results import Result
from unbraid._samples import Array, Data, as_samples


@dataclass(frozen=True)
class Finding:
    """One thing to know about a fit, and what to do. `components` is empty if it concerns all."""

    kind: str
    components: list[int]
    message: str
    advice: str


@dataclass(frozen=True, eq=False)
class Diagnosis(Result):
    """The outcome of `diagnose`.

    `expected_sir_db` holds each component's signal-to-interference ratio, or NaN where the data is
    no `instantaneous` mixture or no model fits it.
    `unidentifiable` lists the components that cannot be told apart,
    and `dependent_groups` those that belong together.
    """

    expected_sir_db: Array
    unidentifiable: list[int]
    independence: IndependenceTest
    dependent_groups: list[list[int]]
    instantaneous: bool
    findings: list[Finding]


def diagnose(
    W: Any,
    X: Data,
    *,
    n_threads: int | None = None,
    progress: ProgressCallback | None = None,
    sample_weight: ArrayLike | None = None,
    breaks: ArrayLike | None = None,
) -> Diagnosis:
    """Judge a separation of `X` without knowing the sources.

    `W` is any tool's unmixing matrix, components x channels, or a fitted `ICA` or `Model`. Give the
    `sample_weight` and `breaks` that the fit had.
    """
    options = {"n_threads": n_threads, "progress": progress}
    options |= timeline_options(None, sample_weight, breaks)
    model = getattr(W, "model_", W)
    if isinstance(model, Model):
        model.check_channel_names(X)
        fields = _core.diagnose_model(model, as_samples(X), options)
    else:
        fields = _core.diagnose_matrix(_as_matrix(W), as_samples(X), options)
    fields["independence"] = from_fields(fields["independence"])
    fields["findings"] = [Finding(*finding) for finding in fields["findings"]]
    return Diagnosis(**fields)


def _as_matrix(W: Any) -> Array:
    matrix = np.atleast_2d(W)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biufc":
        raise ValueError(
            "W must be a fitted ICA or Model, or a matrix of numbers, components x channels; "
            f"it is a {type(W).__name__} of shape {np.shape(W)}"
        )
    return matrix.astype(np.complex128)
