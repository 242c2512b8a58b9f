"""Fitting, without scikit-learn."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from unbraid import _core
from unbraid._model import Model
from unbraid._samples import Array, Data, Reader, as_samples, column_names, recording_starts

ComponentCount: TypeAlias = int | float | Literal["mdl"] | None
ProgressCallback: TypeAlias = Callable[[str, int, float], object]


class ConvergenceWarning(UserWarning):
    """A fit ran out of iterations."""


def fit(
    X: Data,
    *,
    n_components: ComponentCount = None,
    method: str | None = None,
    constraints: Sequence[Any] | None = None,
    max_iter: int | None = None,
    tol: float | None = None,
    method_params: dict[str, Any] | None = None,
    n_threads: int | None = None,
    random_state: int | None = None,
    initial_components: ArrayLike | None = None,
    whiten: bool | None = None,
    progress: ProgressCallback | None = None,
    channel_names: Sequence[str] | None = None,
    sample_weight: ArrayLike | None = None,
    breaks: ArrayLike | None = None,
) -> Model:
    """Separate samples x channels into independent sources.

    The options are those of `unbraid.ICA`; None leaves one at its default. `initial_components`
    (components x channels) replaces the method's own start, `whiten=False` takes the data as white
    already, and `progress(stage, iteration, change)` may raise to cancel. `sample_weight` and
    `breaks` are those of `ICA.fit`.
    """
    if initial_components is not None:
        initial_components = np.asarray(initial_components, np.complex128)
    options = {
        "n_components": n_components,
        "method": method,
        "constraints": constraints,
        "max_iter": max_iter,
        "tol": tol,
        "method_params": method_params,
        "n_threads": n_threads,
        "random_state": random_state,
        "initial_components": initial_components,
        "whiten": whiten,
        "progress": progress,
        **timeline_options(X, sample_weight, breaks),
    }
    names = column_names(X) if channel_names is None else [str(name) for name in channel_names]
    return fit_model(as_samples(X), options, names, ConvergenceWarning)


def timeline_options(
    X: Data, sample_weight: ArrayLike | None, breaks: ArrayLike | None
) -> dict[str, Any]:
    """Weights and breaks as the library takes them. Each recording of a list makes a break."""
    starts = recording_starts(X)
    if breaks is not None:
        listed = np.asarray(breaks)
        if listed.ndim != 1 or (listed.size > 0 and listed.dtype.kind not in "iu"):
            raise ValueError(f"breaks must be a list of sample numbers, not {breaks!r}")
        starts += listed.tolist()
    if sample_weight is not None:
        sample_weight = np.asarray(sample_weight)
        if (
            sample_weight.ndim != 1
            or sample_weight.dtype.kind not in "biuf"
            or not sample_weight.size
        ):
            raise ValueError(
                "sample_weight must hold one number for each sample, but it has the shape "
                f"{sample_weight.shape} and holds {sample_weight.dtype}"
            )
        sample_weight = np.ascontiguousarray(sample_weight, float)
    return {"sample_weight": sample_weight, "breaks": starts}


def fit_model(
    samples: Array | Reader,
    options: dict[str, Any],
    channel_names: list[str] | None,
    convergence_warning: type[ConvergenceWarning],
) -> Model:
    """What `fit` and `ICA.fit` share."""
    if channel_names is not None and len(channel_names) != samples.shape[1]:
        raise ValueError(
            f"channel_names has {len(channel_names)} entries for {samples.shape[1]} channels"
        )
    model = Model(**_core.fit(samples, options), channel_names_=channel_names)
    if not model.converged_:
        warnings.warn(
            f"{model.method_} did not converge in {model.n_iter_} iterations; "
            "raise max_iter or ask for fewer components",
            convergence_warning,
            stacklevel=3,
        )
    if len(model.compromises_):
        warnings.warn(
            f"no independent source was found inside the constraint of component "
            f"{', '.join(map(str, model.compromises_))}: the result meets the constraint, but is a "
            "compromise and may be a blend of sources; loosen the constraint",
            stacklevel=3,
        )
    return model


def numerical_rank(X: Data, *, n_threads: int | None = None) -> int:
    """How many independent channels the data has, given the precision it is stored in."""
    return _core.numerical_rank(X, n_threads or 0)
