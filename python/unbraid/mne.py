"""Fitting MNE's Raw and Epochs, with a real `mne.preprocessing.ICA` as the result."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from mne.preprocessing import ICA
from mne.preprocessing.ica import _check_start_stop

from unbraid import _estimator, io
from unbraid._bad_channels import find_bad_channels
from unbraid._fit import ComponentCount
from unbraid._mne_models import from_mne, to_mne
from unbraid._preparation import conditioning
from unbraid._preparation.spans import Spans, Survey
from unbraid._principal import Principal, whitening_model
from unbraid._samples import Array
from unbraid.io.rows import LazyRows

__all__ = ["fit_ica", "from_mne", "to_mne"]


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
    """MNE picks, rejects and projects as it always does. Scaling, rank and solver are unbraid's.

    MNE has no public hook for a solver, nor for its scaling and its components' names.
    """

    estimator: _estimator.ICA
    pre_whitener_: Array
    places: Array
    """Of each sample that MNE takes: neighbours in time differ by 1."""
    stored: Array | None
    """An excerpt of the samples as their file holds them."""

    def _fit_raw(
        self, raw: Any, picks: Array, start: Any, stop: Any, decim: int | None, *rest: Any
    ) -> None:
        *_, by_annotation, _ = rest
        omit = "omit" if by_annotation else None
        start, stop = _check_start_stop(raw, start, stop)
        _, times = raw.get_data(picks[:1], start, stop, omit, return_times=True)
        samples = np.rint(times * raw.info["sfreq"]).astype(int)[:: decim or 1]
        runs = np.searchsorted(io.from_mne(raw).breaks, samples, "right")
        self.places = samples // (decim or 1) + runs
        self.stored = _stored_excerpt(raw, picks)
        super()._fit_raw(raw, picks, start, stop, decim, *rest)

    def _fit_epochs(self, epochs: Any, picks: Array, decim: int | None, *rest: Any) -> None:
        self.stored = _stored_excerpt(getattr(epochs, "_raw", None), picks)
        epochs.drop_bad()
        length = len(epochs.times[:: decim or 1])
        self.places = (np.arange(len(epochs))[:, None] * (length + 1) + np.arange(length)).ravel()
        super()._fit_epochs(epochs, picks, decim, *rest)

    def _usable(self, data: Array) -> Spans:
        """The unbroken stretches of `data`, which MNE has put end to end, less any gaps."""
        rejected = [np.arange(*bounds) for bounds in getattr(self, "drop_inds_", ())]
        places = np.delete(self.places, np.concatenate([np.empty(0, int), *rejected]))
        edges = np.r_[0, np.flatnonzero(np.diff(places[: data.shape[1]]) != 1) + 1, data.shape[1]]
        survey = Survey.of(data.T)
        if any(survey.n_infinite):
            raise ValueError(f"{self.ch_names[np.argmax(survey.n_infinite)]!r} contains infinity")
        spans = Spans.of(np.c_[edges[:-1], edges[1:]], data.shape[1]).without(survey.gaps)
        if len(survey.gaps) and not spans.n_inside:
            emptiest = self.ch_names[np.argmax(survey.n_missing)]
            raise ValueError(f"every sample has a gap (NaN), most often in {emptiest!r}")
        return spans

    def _fit(self, data: Array, fit_type: str) -> None:
        if np.iscomplexobj(data):
            raise ValueError("MNE's ICA cannot hold complex sources; use unbraid.ICA")
        estimator, spans, limit = self.estimator, self._usable(data), len(data)
        self.n_samples_ = spans.n_inside
        inside = spans.cut(data.T)[:]
        if self.stored is not None:
            limit = conditioning.rank_before_filtering(self.stored, inside, estimator.n_threads)
        types = self.info.get_channel_types()
        bad = find_bad_channels(inside, channel_types=types)
        conditioning.warn_of_noise(bad, self.ch_names)
        self._scale_by_type(inside)
        X = self._pre_whiten(data).T
        inside = spans.cut(X)[:]

        principal = Principal.of(inside, estimator.n_threads)
        rank = len(principal.deviations)
        count = min(rank, limit or rank)
        if estimator.n_components is not None:
            asked = conditioning.count_within(count, estimator.n_components, len(data))
            count = min(count, whitening_model(inside, asked, estimator.n_threads).n_components_)
            # MNE refuses 1 here, also when it reads a file.
            self.n_components = count if count > 1 else None
        axes = principal.axes[:, :count]
        if count < rank:  # MNE can only hold sources that lie in the leading components
            X = (X @ axes) @ axes.T
        estimator.set_params(n_components=count, constraints=self._constraints(count))
        estimator.fit(X, **spans.keywords())

        # All the axes, also those without variance, or `apply` would drop what lies along them.
        unused = np.linalg.qr(principal.axes, mode="complete")[0][:, rank:]
        self.pca_components_ = np.hstack([principal.axes, unused]).T
        variances = principal.deviations**2 * len(inside) / (len(inside) - 1)
        self.pca_explained_variance_ = np.pad(variances, (0, unused.shape[1]))
        self.pca_mean_ = principal.mean
        self.n_components_ = count
        self.n_iter_ = estimator.n_iter_
        self.current_fit = fit_type
        self._set_unmixing()

    def _scale_by_type(self, samples: Array) -> None:
        self._compute_pre_whitener(samples.T)
        if self.noise_cov is not None:
            return
        # A type whose channels are all flat would be divided by zero.
        self.pre_whitener_[self.pre_whitener_ == 0] = 1
        # MNE's scales count the channels' offsets as signal.
        types, projected = self.info.get_channel_types(), self._do_proj(samples.T).T
        gains = conditioning.sensor_gains(projected, types, self.estimator.n_threads)
        if gains is not None:
            self.pre_whitener_ = 1 / gains[:, None]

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
        entries = conditioning.scaled_constraints(self.estimator.constraints, scaling)
        return entries + [None] * (count - len(entries))

    def finished(self) -> ICA:
        """A plain ICA, which pickles and copies without this package."""
        self._set_unmixing()  # `fit` sorts by variance, but constrained components come first
        ica = ICA.__new__(ICA)
        vars(ica).update(vars(self))
        del ica.places, ica.stored
        ica.method = f"unbraid-{vars(ica).pop('estimator').method_}"
        ica.max_iter = self.estimator.max_iter
        ica.fit_params = {} if ica.max_iter is None else {"max_iter": int(ica.max_iter)}
        return ica


def _stored_excerpt(raw: Any, picks: Array) -> Array | None:
    """Samples from the file of a Raw, which a filter in memory has not touched."""
    if raw is None or not all(raw.filenames):
        return None
    shape = (raw.n_times, len(picks))
    stored = LazyRows(shape, float, lambda a, b: raw._read_segment(a, b, picks, verbose="error").T)
    try:
        excerpt = conditioning.stored_excerpt(stored, Spans.of([0, shape[0]], shape[0]))
    # The file may be gone, and channels or samples may have been added: each reader has its error.
    except Exception:
        return None
    excerpt = excerpt[np.isfinite(excerpt).all(axis=1)]
    return excerpt if len(excerpt) > len(picks) else None
