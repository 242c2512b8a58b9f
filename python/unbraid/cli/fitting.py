"""A command's options, as the keywords of a fit."""

from __future__ import annotations

import json
from typing import Any

from unbraid._fit import ComponentCount
from unbraid.cli.options import Fit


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
