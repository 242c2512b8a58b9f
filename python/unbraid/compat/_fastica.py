"""scikit-learn's FastICA."""

from typing import Any

import numpy as np
import sklearn.decomposition
from sklearn.utils.validation import validate_data

from unbraid._samples import Array
from unbraid.compat._whitened import (
    Whitened,
    component_count,
    fit_white,
    nearest_rotation,
    padded,
    project,
    starting_matrix,
)


class FastICA(sklearn.decomposition.FastICA):
    """`sklearn.decomposition.FastICA`, fitted by unbraid.

    The parameters and attributes are scikit-learn's. Components may come in another order and with
    other signs. `whiten_solver` has no effect, since the whitening is both quick and exact. A
    callable `fun` is run by scikit-learn itself.
    """

    def _fit_transform(self, X: Any, compute_sources: bool = False) -> Array | None:
        if callable(self.fun):
            return super()._fit_transform(X, compute_sources)  # type: ignore[no-any-return]
        X = validate_data(self, X, dtype=[np.float64, np.float32], ensure_min_samples=2)
        method_params = self._method_params()
        n_components = component_count(self.n_components, X.shape, bool(self.whiten))
        start = starting_matrix(self.w_init, n_components, self.random_state)

        white, mean, whitening = X, np.zeros(n_components), np.eye(n_components)
        if self.whiten:
            whitened = Whitened.of(X, n_components)
            # scikit-learn's sign, to which `w_init` refers.
            mean, whitening = whitened.mean, whitened.matrix
            whitening = whitening * np.where(whitening[:, :1] < 0, -1, 1)
            white = project(X, mean, whitening[: whitened.rank])
        if self.algorithm == "parallel":  # the library would scale the rows first
            start = nearest_rotation(start)
        model = fit_white(
            white,
            start,
            method="fastica",
            method_params=method_params,
            max_iter=self.max_iter,
            tol=self.tol,
        )
        unmixing = padded(model.components_, n_components)

        if self.whiten:
            # scikit-learn whitens to unit norm, where the library whitens to unit variance.
            whitening = whitening / np.sqrt(len(X))
            if self.whiten == "unit-variance":
                unmixing *= np.sqrt(len(X))
            self.mean_ = mean.astype(X.dtype)
            self.whitening_ = whitening.astype(X.dtype)
        components = unmixing @ whitening
        self.components_ = components.astype(X.dtype)
        self.mixing_ = np.linalg.pinv(components).astype(X.dtype)
        self.n_iter_ = _longest_run(model.history_[:, 1], self.tol, self.max_iter)
        self._unmixing = unmixing.astype(X.dtype)
        return project(X, mean, components) if compute_sources else None

    def _method_params(self) -> dict[str, Any]:
        alpha = (self.fun_args or {}).get("alpha", 1.0)
        if not 1 <= alpha <= 2:
            raise ValueError("alpha must be in [1,2]")
        algorithm = "symmetric" if self.algorithm == "parallel" else "deflation"
        scale = {"alpha": float(alpha)} if self.fun == "logcosh" else {}
        return {"fun": self.fun, "algorithm": algorithm, **scale}


def _longest_run(changes: Array, tol: float, max_iter: int) -> int:
    """Deflation counts the steps of its slowest component. Each ends at `tol` or `max_iter`."""
    longest = steps = 0
    for change in changes:
        steps += 1
        longest = max(longest, steps)
        if change < tol or steps == max_iter:
            steps = 0
    return longest


def fastica(
    X: Any,
    n_components: int | None = None,
    *,
    return_X_mean: bool = False,
    compute_sources: bool = True,
    return_n_iter: bool = False,
    **parameters: Any,
) -> list[Any]:
    """`sklearn.decomposition.fastica`: [K, W, S], then the mean and the iterations if asked for.

    `parameters` are those of `FastICA`.
    """
    ica = FastICA(n_components, **parameters)
    ica._validate_params()
    sources = ica._fit_transform(X, compute_sources)
    result = [getattr(ica, "whitening_", None), ica._unmixing, sources]
    if return_X_mean:
        result.append(getattr(ica, "mean_", None))
    if return_n_iter:
        result.append(ica.n_iter_)
    return result
