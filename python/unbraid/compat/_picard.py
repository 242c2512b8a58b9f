"""python-picard's `picard`."""

import warnings
from typing import Any

import numpy as np
from sklearn.utils import check_array

from unbraid._estimator import ConvergenceWarning
from unbraid._samples import Array
from unbraid._transformer import ProgressPrinter
from unbraid.compat._picard_scale import likelihood_scales
from unbraid.compat._whitened import (
    Whitened,
    component_count,
    fit_white,
    nearest_rotation,
    padded,
    project,
    starting_matrix,
)

# The scale of each of Picard's named densities.
_ALPHA = {"tanh": 1.0, "exp": 0.1, "cube": 1.0}


def picard(
    X: Any,
    fun: Any = "tanh",
    n_components: int | None = None,
    ortho: bool = True,
    extended: bool | None = None,
    whiten: bool = True,
    return_X_mean: bool = False,
    return_n_iter: bool = False,
    centering: bool = True,
    max_iter: int = 500,
    tol: float = 1e-7,
    m: int = 7,
    ls_tries: int = 10,
    lambda_min: float = 0.01,
    check_fun: bool = True,
    w_init: Any = None,
    fastica_it: int | None = None,
    random_state: Any = None,
    verbose: bool = False,
) -> tuple[Any, ...]:
    """`picard.picard`, fitted by unbraid. `X` is channels × samples.

    Returns the whitening K (None without `whiten`), the unmixing W and the sources Y, then the mean
    and the iterations if asked for. Components may come in another order and with other signs. A
    density object as `fun` is run by python-picard itself, which must then be installed.
    """
    if not isinstance(fun, str):
        return _run_python_picard(dict(locals()))
    if fun not in _ALPHA:
        raise ValueError(f"fun is {fun!r}; use 'tanh', 'exp', 'cube' or a density object")
    if n_components is not None and n_components < 1:
        raise ValueError(f"n_components is {n_components}, but must be at least 1")
    extended = bool(ortho if extended is None else extended)
    samples = check_array(X, dtype=[np.float64, np.float32], ensure_min_features=2).T
    count = component_count(n_components, samples.shape, bool(whiten))

    if whiten:
        whitened = Whitened.of(samples, count, centre=bool(centering))
        mean, whitening, rank = whitened.mean, whitened.matrix, whitened.rank
        # Picard's sign, to which `w_init` refers.
        largest = whitening[np.arange(count), np.abs(whitening).argmax(axis=1)]
        whitening = whitening * np.where(largest < 0, -1, 1)[:, None]
    else:
        mean = samples.mean(axis=0, dtype=np.float64) if centering else np.zeros(count)
        whitening, rank = np.eye(count), count
    white = project(samples, mean, whitening[:rank])

    start = starting_matrix(w_init, count, random_state)
    if w_init is None:
        start = nearest_rotation(start)
    if fastica_it:
        start = _after_fastica(white, start, fun, fastica_it)
    density = {"fun": fun, "alpha": _ALPHA[fun], "extended": extended, "ortho": bool(ortho)}
    model = fit_white(
        white,
        start,
        method="infomax",
        method_params=density | {"m": m, "ls_tries": ls_tries, "lambda_min": lambda_min},
        max_iter=max_iter,
        tol=tol,
        progress=ProgressPrinter() if verbose else None,
    )
    unmixing = model.components_
    if not ortho:
        scales = likelihood_scales(model.transform(white), fun, _ALPHA[fun], extended)
        unmixing = unmixing * scales[:, None]
    unmixing = padded(unmixing, count)

    # Picard keeps single precision only through its whitening.
    stored = samples.dtype
    result: list[Any] = [
        whitening.astype(stored) if whiten else None,
        unmixing,
        project(samples, mean, unmixing @ whitening).T.astype(np.float64, copy=False),
    ]
    if return_X_mean:
        result.append(mean.astype(stored) if centering else mean)
    if return_n_iter:
        result.append(model.n_iter_)
    return tuple(result)


def _after_fastica(white: Array, start: Array, fun: str, iterations: int) -> Array:
    contrast = {"fun": "logcosh" if fun == "tanh" else fun}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # it is only a start
        model = fit_white(
            white, start, method="fastica", method_params=contrast, max_iter=iterations
        )
    return model.components_


def _run_python_picard(arguments: dict[str, Any]) -> tuple[Any, ...]:
    try:
        import picard as python_picard
    except ImportError as error:
        raise ValueError(
            "a density object as fun needs python-picard: install it, or name a density"
        ) from error
    return tuple(python_picard.picard(**arguments))
