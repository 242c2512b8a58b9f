"""What each component is: brain, or an artefact of which kind."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from unbraid import _core, _iclabel
from unbraid._iclabel import warm_up as warm_up
from unbraid._mne_models import from_mne
from unbraid._model import Model, model_of
from unbraid._positions import positions_of, type_of
from unbraid._preparation import prepare_for
from unbraid._preparation.spans import Spans
from unbraid._samples import Array, Data, as_reader
from unbraid.io import rows

if TYPE_CHECKING:
    from unbraid import ICA
    from unbraid.io.recording import Channel

NAMES = ("brain", "eyes", "heart", "muscle", "mains", "channel noise", "other")
NO_ARTEFACTS = ("brain", "other")
REFERENCE_NAME = re.compile(r"(?<![a-z])[hvlr]?e([ock])g(?![a-z]{2})", re.IGNORECASE)

References = Mapping[str, tuple[str, Any]]
"""A name to "eog" or "ecg", and the signal."""


@dataclass(frozen=True, eq=False)
class Labels:
    """For each component one of `NAMES`, a confidence from 0 to 1, and a reason in words."""

    names: list[str]
    confidence: Array
    reasons: list[str]
    artefacts: list[int]
    """The components that `--remove auto` removes: artefacts that take little else along."""
    doubtful: list[int]
    """The components whose label is only likely."""

    def of(self, *names: str) -> list[int]:
        """The components of these kinds. Of an artefact, only those beyond doubt."""
        wanted = [re.sub(r"[-_]", " ", name.strip().lower()) for name in names]
        for given, name in zip(names, wanted, strict=True):
            if name not in NAMES:
                raise ValueError(f"there is no label {given!r}; there are {', '.join(NAMES)}")
        return [
            k
            for k, name in enumerate(self.names)
            if name in wanted and (name in NO_ARTEFACTS or k not in self.doubtful)
        ]

    def to_dict(self) -> list[dict[str, Any]]:
        """An entry a component, ready for JSON."""
        return [
            {
                "component": k,
                "label": name,
                "confidence": round(float(self.confidence[k]), 3),
                "reason": self.reasons[k],
                "artefact": k in self.artefacts,
            }
            for k, name in enumerate(self.names)
        ]

    def __len__(self) -> int:
        return len(self.names)

    def __str__(self) -> str:
        counts = [f"{self.names.count(name)} {name}" for name in NAMES if name in self.names]
        lines = [f"Labels: {', '.join(counts)}."]
        lines += [
            f"{k:5}  {name:13} {self.confidence[k]:4.0%}  {self.reasons[k]}"
            for k, name in enumerate(self.names)
            if name not in NO_ARTEFACTS and k not in self.doubtful
        ]
        return "\n".join(lines)


def label(model: Any, recording: Any, *, n_threads: int | None = None) -> Labels:
    """Tell each component of EEG or MEG as brain, or as an artefact of which kind.

    Args:
        model: A `Model`, a fitted `ICA`, or an `mne.preprocessing.ICA`.
        recording: An `unbraid.io.Recording`, or MNE's `Raw` or `Epochs`, filtered or not. Its EOG
            and ECG channels and its electrodes' positions are used where it has them.
        n_threads: By default, as many as there are cores.
    """
    fitted = from_mne(model) if hasattr(model, "pca_components_") else model
    prepared, fitted = prepare_for(fitted, recording, n_threads=n_threads)
    return label_prepared(
        fitted,
        prepared.data,
        sample_rate=prepared.recording.sample_rate,
        channels=prepared.channels,
        references=prepared.references(),
        breaks=prepared.breaks,
        sample_weight=prepared.sample_weight,
        n_threads=n_threads,
    )


def label_prepared(
    model: Model | ICA,
    data: Data,
    *,
    sample_rate: float | None,
    channels: Sequence[Channel],
    references: References | None = None,
    breaks: Iterable[int] | None = None,
    sample_weight: Any = None,
    from_head: bool = True,
    n_threads: int | None = None,
) -> Labels:
    """Labels from the model's own channels, samples × channels and in its units.

    Without `from_head`, only mains and the references are looked for.
    """
    if sample_rate is None:
        raise ValueError("labels need the sample rate; give it with --sample-rate")
    fitted, samples = model_of(model), as_reader(data)
    spans = Spans.counted(samples.shape[0], sample_weight, breaks)
    if spans.n_samples == fitted.n_samples_:  # the fitted data, whose bursts are in every component
        spans = spans.without(np.asarray(fitted.left_out_))
    compared = _references(references or {}, channels, samples)
    positions = positions_of(channels) if from_head else [None] * len(channels)
    sensors = [
        (c.name, type_of(c, at), at and np.array(at, float))
        for c, at in zip(channels, positions, strict=True)
    ]
    found = _core.label(
        fitted,
        samples,
        sample_rate,
        sensors,
        spans.bounds.tolist(),
        [(name, kind) for name, (kind, _) in compared.items()],
        as_reader(rows.side_by_side([signal for _, signal in compared.values()]))
        if compared
        else None,
        from_head,
        partial(_iclabel.probabilities, n_threads=n_threads or 0),
        n_threads or 0,
    )
    names, confidence, reasons, is_sure, is_removable = map(list, zip(*found, strict=True))
    doubtful = np.flatnonzero(np.logical_not(is_sure)).tolist()
    return Labels(
        names, np.array(confidence), reasons, np.flatnonzero(is_removable).tolist(), doubtful
    )


def _references(
    given: References, channels: Sequence[Channel], samples: Any
) -> dict[str, tuple[str, rows.Rows]]:
    """Those given and the fitted channels named EOG or ECG, each as one column."""
    n_samples = samples.shape[0]

    def column(read: Any) -> rows.Rows:
        return rows.LazyRows((n_samples, 1), float, lambda a, b: np.reshape(read(a, b), (-1, 1)))

    found = {}
    for k, channel in enumerate(channels):
        if match := REFERENCE_NAME.search(channel.name):
            kind = "eog" if match[1] in "oO" else "ecg"
            found[channel.name] = kind, column(lambda a, b, k=k: samples.read(a, b)[:, k])
    for name, (kind, signal) in given.items():
        shape = np.shape(signal)
        if kind.lower() not in ("eog", "ecg"):
            raise ValueError(f"reference {name!r} is of kind {kind!r}; use 'eog' or 'ecg'")
        if not shape or shape[1:] not in ((), (1,)):
            raise ValueError(f"reference {name!r} has shape {shape}; give one signal")
        if shape[0] != n_samples:
            raise ValueError(f"a reference has {shape[0]} samples, but the data has {n_samples}")
        found[str(name)] = kind.lower(), column(lambda a, b, s=signal: np.asarray(s[a:b]))
    return found
