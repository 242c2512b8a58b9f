"""Fitting MNE's Raw and Epochs, with a real `mne.preprocessing.ICA` as the result."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from mne.preprocessing import ICA

from unbraid import _estimator
from unbraid._fit import ComponentCount
from unbraid._principal import Principal, whitening_model
from unbraid._samples import Array
from unbraid.constraints import Mixing, Pattern

__all__ = ["fit_ica"]


def fit_ica(
    inst: Any,
    n_components: ComponentCount = None,
    method: str = "auto",
    *,
    constraints: Sequence[Any] | None = None,
    max_iter: int | Literal["auto"] | None = None,
    tol: float | None = None,
    method_params: dict[str, Any] | None = None,
    n_threads: int | None = None,
    random_state: int | np.random.RandomState | np.random.Generator | None = None,
    noise_cov: Any = None,
    allow_ref_meg: bool = False,
    **selection: Any,
) -> ICA:
    """Separate an `mne.io.Raw` or `mne.Epochs`, which is left as it is.

    The options up to `random_state` are those of `unbraid.ICA`. Constrained components come first,
    and the other sources of the space searched follow. `noise_cov` and `allow_ref_meg` are those of
    `mne.preprocessing.ICA`, and the rest go to its `fit`: `picks`, `start`, `stop`, `decim`,
    `reject`, `flat`, `tstep`, `reject_by_annotation` and `verbose`.
    """
    estimator = _estimator.ICA(
        n_components,
        method,
        constraints,
        max_iter=None if isinstance(max_iter, str) and max_iter == "auto" else max_iter,
        tol=tol,
        method_params=method_params,
        n_threads=n_threads,
        random_state=random_state,
    )
    ica = _Fitting(noise_cov=noise_cov, allow_ref_meg=allow_ref_meg, method="infomax")
    ica.estimator = estimator
    ica.fit(inst, **selection)
    return ica.finished()


class _Fitting(ICA):
    """MNE picks, rejects, projects and scales as it always does; only its solver is replaced.

    MNE has no public hook for a solver, nor for its scaling and its components' names.
    """

    estimator: _estimator.ICA

    def _fit(self, data: Array, fit_type: str) -> None:
        if np.iscomplexobj(data):
            raise ValueError("MNE's ICA cannot hold complex sources; use unbraid.ICA")
        if not np.isfinite(data).all():
            channel = self.ch_names[np.isfinite(data).all(axis=1).argmin()]
            raise ValueError(f"channel {channel!r} contains NaN or infinity")
        self._compute_pre_whitener(data)
        # A type whose channels are all flat would be divided by zero.
        if self.noise_cov is None:
            self.pre_whitener_[self.pre_whitener_ == 0] = 1
        X = self._pre_whiten(data).T

        estimator = self.estimator
        principal = Principal.of(X, estimator.n_threads)
        rank = count = len(principal.deviations)
        if estimator.n_components is not None:
            count = whitening_model(X, estimator.n_components, estimator.n_threads).n_components_
            # MNE refuses 1 here, also when it reads a file.
            self.n_components = count if count > 1 else None
        axes = principal.axes[:, :count]
        if count < rank:  # MNE can only hold sources that lie in the leading components
            X = (X @ axes) @ axes.T
        estimator.set_params(n_components=count, constraints=self._constraints(count)).fit(X)

        # All the axes, also those without variance, or `apply` would drop what lies along them.
        unused = np.linalg.qr(principal.axes, mode="complete")[0][:, rank:]
        self.pca_components_ = np.hstack([principal.axes, unused]).T
        variances = principal.deviations**2 * len(X) / (len(X) - 1)
        self.pca_explained_variance_ = np.pad(variances, (0, unused.shape[1]))
        self.pca_mean_ = principal.mean
        self.n_components_ = count
        self.n_iter_ = estimator.n_iter_
        self.current_fit = fit_type
        self._set_unmixing()

    def _set_unmixing(self) -> None:
        axes = self.pca_components_[: self.n_components_]
        self.unmixing_matrix_ = self.estimator.components_ @ axes.T
        self.mixing_matrix_ = np.linalg.pinv(self.unmixing_matrix_)
        self._update_ica_names()

    def _constraints(self, count: int) -> list[Any] | None:
        """One entry a component, with patterns in the units of the scaled channels."""
        if not self.estimator.constraints:
            return None
        scaling = self._pre_whiten(np.eye(len(self.ch_names)))
        entries = []
        for entry in self.estimator.constraints:
            # A wrong size is left for the fit to name.
            if isinstance(entry, Pattern) and np.shape(entry.v) == scaling.shape[:1]:
                entry = replace(entry, v=scaling @ entry.v)
            elif isinstance(entry, Mixing) and np.shape(entry.F) == scaling.shape:
                unscaling = np.linalg.pinv(scaling)
                entry = replace(entry, F=unscaling.T @ entry.F @ unscaling)
            entries.append(entry)
        return entries + [None] * (count - len(entries))

    def finished(self) -> ICA:
        """A plain ICA, which pickles and copies without this package."""
        self._set_unmixing()  # `fit` sorts by variance, but constrained components come first
        ica = ICA.__new__(ICA)
        vars(ica).update(vars(self))
        ica.method = f"unbraid-{vars(ica).pop('estimator').method_}"
        ica.max_iter = self.estimator.max_iter
        ica.fit_params = {} if ica.max_iter is None else {"max_iter": int(ica.max_iter)}
        return ica
