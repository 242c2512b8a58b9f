"""A model as MNE's ICA, and back. Both keep the components, their order and their scale."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from unbraid._model import Model, model_of
from unbraid._samples import Array
from unbraid.io.recording import listing
from unbraid.io.units import in_si

if TYPE_CHECKING:
    from unbraid import ICA

METHOD_PREFIX = "unbraid-"
SI_UNITS = {"mag": "T", "ref_meg": "T", "grad": "T/m", "csd": "V/m²", "misc": ""}
"""By channel type. The others that MNE separates are in volts."""


def to_mne(model: Model | ICA, info: Any) -> Any:
    """An `mne.preprocessing.ICA` that gives the same sources, and removes them alike.

    The model's channels are found in `info` by name. A model without names needs an `info` with
    just its channels, or with as many good EEG and MEG channels. A model that knows its units is
    converted to MNE's volts and teslas; any other must have been fitted in them.
    """
    import mne

    fitted = model_of(model)
    if np.iscomplexobj(fitted.components_):
        raise ValueError("MNE's ICA cannot hold complex sources")
    picks = np.array(_channels_in(info, fitted))
    order = np.argsort(picks)  # MNE applies a model in the recording's order of channels
    info = mne.pick_info(info, picks[order], verbose="error")
    units = fitted.metadata.get("channel_units") or [""] * fitted.n_channels_
    to_si = np.array([in_si(unit)[1] for unit in units])[order]
    sizes = sizes_by_type(to_si[:, None] * fitted.mixing_[order], info.get_channel_types())
    mixing = fitted.mixing_[order] * (to_si / sizes)[:, None]
    unmixing = fitted.components_[:, order] * (sizes / to_si)

    n = fitted.n_components_
    axes, deviations, turn = np.linalg.svd(mixing)
    # MNE takes the sources by orthogonal projection onto their patterns. Where ours is oblique, a
    # pre-whitener makes up the difference, and leaves the patterns as they are.
    shear = mixing @ unmixing - axes[:, :n] @ axes[:, :n].T
    straighten = np.eye(len(axes))
    # MNE takes a pre-whitener for a matrix only if there is a noise covariance.
    noise_cov = None
    if np.abs(shear).max() > np.finfo(np.float32).eps:
        straighten += shear
        noise_cov = mne.Covariance(sizes**2, info["ch_names"], [], [], nfree=1)

    ica = mne.preprocessing.ICA(n if n > 1 else None, noise_cov=noise_cov, method="infomax")
    ica.method, ica.fit_params = METHOD_PREFIX + fitted.method_, {}
    ica.info, ica.ch_names, ica.current_fit = info, list(info["ch_names"]), "raw"
    ica.pre_whitener_ = sizes[:, None] if noise_cov is None else straighten / sizes
    ica.pca_mean_ = straighten @ (fitted.mean_[order] * to_si / sizes)
    ica.pca_components_ = axes.T
    ica.pca_explained_variance_ = np.pad(deviations**2, (0, len(axes) - n))
    ica.mixing_matrix_ = deviations[:, None] * turn
    ica.unmixing_matrix_ = turn.T / deviations
    ica.n_components_, ica.n_samples_, ica.n_iter_ = n, fitted.n_samples_, fitted.n_iter_
    ica.reject_ = None
    ica._update_ica_names()
    return ica


def from_mne(ica: Any) -> Model:
    """A fitted `mne.preprocessing.ICA` as a model in volts and teslas, projectors included."""
    if getattr(ica, "current_fit", "unfitted") == "unfitted":
        raise ValueError(f"a fitted mne.preprocessing.ICA is needed, not {ica!r}")
    n, types = ica.n_components_, ica.info.get_channel_types(ica.ch_names)
    whiten = ica._pre_whiten(np.eye(len(types)))  # MNE has no public way to its scaling
    if ica.noise_cov is None:
        colour = np.diag(ica.pre_whitener_[:, 0])
    else:
        colour = np.linalg.pinv(ica.pre_whitener_, rcond=1e-14)
    patterns = ica.get_components()
    variances = ica.unmixing_matrix_**2 @ ica.pca_explained_variance_[:n]
    shares = variances * (patterns**2).sum(axis=0) / ica.pca_explained_variance_.sum()
    method = ica.method.removeprefix(METHOD_PREFIX)
    return Model(
        components_=ica.unmixing_matrix_ @ ica.pca_components_[:n] @ whiten,
        mixing_=colour @ patterns,
        mean_=np.zeros(len(types)) if ica.pca_mean_ is None else colour @ ica.pca_mean_,
        explained_variance_ratio_=shares,
        method_="infomax" if method == "picard" else method,  # the same likelihood
        rank_=max(n, int(np.linalg.matrix_rank(np.diag(ica.pca_explained_variance_)))),
        n_samples_=int(getattr(ica, "n_samples_", None) or 0),
        stop_reason_="tolerance",
        history_=np.zeros((0, 2)),
        channel_names_=list(ica.ch_names),
        metadata={
            "sample_rate": float(ica.info["sfreq"]),
            "channel_types": list(types),
            "channel_units": [SI_UNITS.get(kind, "V") for kind in types],
        },
    )


def _channels_in(info: Any, model: Model) -> list[int]:
    import mne

    names = info["ch_names"]
    if model.channel_names_ is not None and model.metadata.get("named", True):
        if missing := [name for name in model.channel_names_ if name not in names]:
            raise ValueError(f"info lacks the model's channels {listing(missing)}")
        return [names.index(name) for name in model.channel_names_]
    if len(names) == model.n_channels_:
        return list(range(len(names)))
    picks = mne.pick_types(info, meg=True, eeg=True, seeg=True, ecog=True, dbs=True, ref_meg=False)
    if len(picks) != model.n_channels_:
        raise ValueError(
            f"the model has {model.n_channels_} channels without names, but info has {len(names)}, "
            f"of which {len(picks)} are good EEG or MEG"
        )
    return list(picks)


def sizes_by_type(mixing: Array, types: list[str]) -> Array:
    """For each channel, the deviation of its type's."""
    power, kinds = (np.abs(mixing) ** 2).sum(axis=1), np.array(types)
    return np.array([np.sqrt(power[kinds == kind].mean()) or 1.0 for kind in kinds])
