"""record.json: what `clean` was asked, what it left out, and what it removed."""

from __future__ import annotations

import json
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import unbraid
from unbraid import _results
from unbraid._model import Model
from unbraid._preparation import Prepared
from unbraid._preparation.spans import Spans
from unbraid._readers import pieces
from unbraid._room_model import ConvolutiveModel
from unbraid.cli.console import table
from unbraid.cli.deciding import Decision
from unbraid.cli.job import Job, Run

NAME = "record.json"


def of(job: Job, decision: Decision, channels: list[str], notes: list[str]) -> dict[str, Any]:
    model, runs, signals = decision.model, decision.runs, decision.signals
    first = signals.recording if signals else runs[0].recording
    shares = model.explained_variance_ratio_
    labels = decision.labels.to_dict() if decision.labels else []
    reasons = {
        channel.name: "marked bad" if channel.bad else f"type {channel.type}"
        for channel in first.channels
        if channel.name not in channels
    }
    in_sequence = runs[:1] if decision.file_a_channel else runs
    record = {
        "version": unbraid.__version__,
        "options": job.options,
        "inputs": [run.name for run in runs],
        "outputs": [str(run.output) for run in runs],
        "channels": channels,
        "n_samples": sum(run.recording.n_samples for run in in_sequence),
        "sample_rate": first.sample_rate,
        "highpass": model.metadata.get("highpass"),
        "method": model.method_,
        "n_components": model.n_components_,
        "converged": model.converged_,
        "source_models": model.source_models_,
        "bad_channels": [c.name for c in first.channels if c.bad or c.name in decision.faulty],
        "channels_left_out": reasons | dict(decision.faulty),
        "stretches_left_out": _stretches(signals, model, runs) if signals else [],
        "labels": [entry | {"variance_share": shares[entry["component"]]} for entry in labels],
        "removed": decision.removed,
        "removed_variance_share": shares[decision.removed].sum(),
        "notes": notes,
    }
    return _results.as_json(record)


def write(path: Path, record: dict[str, Any]) -> None:
    path.write_text(json.dumps(record, indent=2, allow_nan=False) + "\n", encoding="utf-8")


def removed_table(record: dict[str, Any]) -> str:
    lines = [
        (
            str(entry["component"]),
            entry["label"],
            f"{entry['confidence']:.0%}",
            f"{entry['variance_share']:.1%}",
            entry["reason"],
        )
        for entry in record["labels"]
        if entry["component"] in record["removed"]
    ]
    return table(("removed", "label", "confidence", "variance", "why"), lines, left=(0, 1, -1))


def _stretches(
    signals: Prepared, model: Model | ConvolutiveModel, runs: Sequence[Run]
) -> list[dict[str, Any]]:
    """Each with its file, and in that file's samples."""
    n_samples = signals.recording.n_samples
    good = Spans.of(signals.recording.good_spans(), n_samples)
    bounds = {
        "marked bad": good.outside,
        "gap": good.without(signals.spans.bounds).bounds,
        "set aside by the fit": signals.set_aside_by(model).bounds
        if isinstance(model, Model)
        else (),
    }
    starts = [0, *accumulate(run.recording.n_samples for run in runs)]
    found = sorted((int(a), int(b), why) for why, each in bounds.items() for a, b in each)
    return [
        {"file": runs[k].name, "start": first, "stop": end, "reason": why}
        for start, stop, why in found
        for k, first, end in pieces(starts, start, stop)
    ]
