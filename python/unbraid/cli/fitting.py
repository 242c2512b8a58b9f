"""The options of `separate` and `extract`, as a fit."""

from __future__ import annotations

import json
from typing import Any

import unbraid
from unbraid._fit import ComponentCount
from unbraid._model import Model
from unbraid.cli.console import Console
from unbraid.cli.options import Fit
from unbraid.cli.signals import Signals
from unbraid.io.rows import Rows


def fit_keywords(settings: Fit) -> dict[str, Any]:
    """The keywords of `unbraid.fit` that the user gave."""
    keywords = {
        "method": settings.method,
        "n_components": _component_count(settings.components),
        "method_params": dict(map(_parameter, settings.parameters or ())) or None,
        "max_iter": settings.max_iter,
        "tol": settings.tol,
        "random_state": settings.seed,
        "n_threads": settings.threads,
    }
    return {name: value for name, value in keywords.items() if value is not None}


def fit(signals: Signals, data: Rows, keywords: dict[str, Any], console: Console) -> Model:
    """Fits `data`, and notes in the model what `apply` and `clean` will check.

    `keywords` gets the number of components, where the unfiltered data had to limit it.
    """

    def attempt() -> Model:
        return unbraid.fit(
            data, progress=console.iteration, channel_names=signals.names, **keywords
        )

    rank = _rank_before_filtering(signals, keywords.get("n_threads"), console)
    asked = keywords.get("n_components")
    if isinstance(asked, int) and rank < asked <= len(signals.picks):
        raise ValueError(f"--components is {asked}, but the data's rank is only {rank}")
    if asked is None and rank < len(signals.picks):
        filtered_rank = unbraid.numerical_rank(data, n_threads=keywords.get("n_threads"))
        keywords["n_components"] = min(rank, filtered_rank) or None
    model = attempt()
    if model.n_components_ > rank:
        keywords["n_components"] = rank
        model = attempt()
    model.rank_ = min(model.rank_, rank)
    model.metadata.update(
        sample_rate=signals.recording.sample_rate,
        highpass=signals.highpass_hz,
        named=signals.recording.named,
        n_file_channels=len(signals.recording.channels),
        channel_types=[channel.type for channel in signals.channels],
        channel_units=[channel.unit for channel in signals.channels],
        bad_channels=[channel.name for channel in signals.channels if channel.bad],
    )
    return model


def _rank_before_filtering(signals: Signals, threads: int | None, console: Console) -> int:
    """A filter hides the steps that data was stored in, and their noise then looks like rank."""
    if not signals.highpass_hz:
        return len(signals.picks)
    return unbraid.numerical_rank(
        console.tracked(signals.unfiltered(), "Finding the rank"), n_threads=threads
    )


def _component_count(text: str | None) -> ComponentCount:
    if text is None:
        return None
    if text == "mdl":
        return "mdl"
    try:
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    except ValueError:
        raise ValueError(
            f"--components takes a count, a share such as 0.99, or mdl, not {text!r}"
        ) from None


def _parameter(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"--param takes NAME=VALUE, not {text!r}")
    values = [_scalar(part) for part in value.removesuffix(",").split(",")]
    return name, values if "," in value else values[0]


def _scalar(text: str) -> Any:
    try:
        return json.loads(text.lower())
    except ValueError:
        return text
