"""How well each component repeats."""

from dataclasses import dataclass
from typing import Any

from unbraid import _core
from unbraid._model import model_of
from unbraid._results import Result
from unbraid._samples import Array, Data, as_samples


@dataclass(frozen=True, eq=False)
class Stability(Result):
    """The outcome of `stability`.

    `restarts` and `resamples`, refits x components, hold each component's absolute correlation
    with its match in a refit. `repeatability` is the lower of the two means, and `unstable` lists
    the components where it is under 0.95.
    """

    repeatability: Array
    restarts: Array
    resamples: Array
    unstable: list[int]


def stability(
    fitted: Any,
    X: Data,
    *,
    n_restarts: int | None = None,
    n_resamples: int | None = None,
    block_length: int | None = None,
    **fit_options: Any,
) -> Stability:
    """Refit `X` from random starts and on resampled blocks, and compare with `fitted`.

    An `ICA` is refitted with its own parameters. A `Model` knows only its method and its number of
    components, so pass any other keywords of `fit` that made it.
    """
    model = model_of(fitted)
    model.check_channel_names(X)
    options = {} if model is fitted else fitted.fit_options()
    options |= fit_options
    if options.get("method") in (None, "auto"):
        options["method"] = model.method_
    return Stability(
        **_core.stability(model, as_samples(X), n_restarts, n_resamples, block_length, options)
    )
