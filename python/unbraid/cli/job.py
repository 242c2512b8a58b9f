"""What `clean` is asked to do."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from unbraid import _labels
from unbraid._model import Model
from unbraid._room_model import ConvolutiveModel
from unbraid.cli import fitting, models, signals
from unbraid.cli.console import Console
from unbraid.cli.options import Cleaning, Fit, Input
from unbraid.cli.selection import Selection
from unbraid.io.recording import Event, Recording

FIT_OPTIONS = (
    "channels",
    "highpass",
    "mixing",
    "method",
    "components",
    "parameters",
    "max_iter",
    "tol",
    "seed",
)


@dataclass(frozen=True)
class Job:
    """All that the user asked for."""

    source: Input
    fit: Fit
    cleaning: Cleaning
    selection: Selection
    model: Model | ConvolutiveModel | None

    @classmethod
    def of(cls, source: Input, fit: Fit, cleaning: Cleaning) -> Job:
        selection = Selection.parse(cleaning.remove, cleaning.keep)
        fitting.fit_keywords(fit)
        if selection.needs_labels:
            _labels.warm_up(fit.threads)
        if cleaning.model is None:
            return cls(source, fit, cleaning, selection, None)
        given = vars(source) | vars(fit)
        for name in FIT_OPTIONS:
            if given[name] is not None:
                option = name.replace("_", "-").removesuffix("eters")
                raise ValueError(f"--{option} belongs to a fit, and with --model there is none")
        model = models.load(cleaning.model)
        selection.components(model.n_components_, None)
        return cls(source, fit, cleaning, selection, model)

    @property
    def options(self) -> dict[str, Any]:
        """Those that were given and shape the result."""
        given = vars(self.source) | vars(self.fit) | vars(self.cleaning)
        aside = ("files", "output", "overwrite", "threads")
        return {
            name: os.fspath(value) if isinstance(value, Path) else value
            for name, value in given.items()
            if name not in aside and value is not None and value is not False
        }

    def read(self, files: Sequence[Path], console: Console) -> Recording:
        wanted = (self.model and self.model.channel_names_) or ()
        return signals.read(replace(self.source, files=list(files)), console, wanted)


@dataclass(frozen=True)
class Run:
    recording: Recording
    output: Path
    extra_events: Sequence[Event] = ()
    """From a table beside the file. They count for the fit, and are not written."""

    @property
    def name(self) -> str:
        return str(self.recording.files[0])

    @property
    def described(self) -> Recording:
        return replace(self.recording, events=[*self.recording.events, *self.extra_events])
