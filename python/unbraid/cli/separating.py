"""`separate` and `extract`."""

from __future__ import annotations

import re
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import unbraid
from unbraid._model import Model
from unbraid.cli import applying, fitting
from unbraid.cli import signals as input_signals
from unbraid.cli.console import Console, count, table
from unbraid.cli.describing import Descriptions
from unbraid.cli.options import Fit, Input
from unbraid.cli.signals import Signals
from unbraid.io import formats, rows, writing
from unbraid.io.recording import Recording
from unbraid.io.staging import check_targets, staged

REFERENCE_NAMES = {
    "eog": re.compile("EOG", re.IGNORECASE),
    "ecg": re.compile("E[CK]G", re.IGNORECASE),
}


def separate(source: Input, settings: Fit, wanted: Descriptions | None, console: Console) -> None:
    keywords = fitting.fit_keywords(settings)
    signals = input_signals.choose(source, console)
    recording = signals.recording
    ending = (settings.format or formats.named(recording.format).sources).lower()
    if f".{ending}" not in formats.WRITTEN:
        known = ", ".join(name[1:] for name in formats.WRITTEN)
        raise ValueError(f"unknown format {ending!r}; choose from {known}")
    # The sources are at most as large as the channels that they come from.
    writing.check_writable(
        Path(f"sources.{ending}"),
        recording.derived(rows.columns(recording.data, signals.picks), signals.channels),
    )
    names = {"sources": f"sources.{ending}", "model": "model.npz"}
    names |= {} if settings.no_report else {"report": "report.html"}
    outputs = {role: settings.output / name for role, name in names.items()}
    inputs = [*recording.files, *(wanted.files if wanted else ())]
    check_targets(outputs.values(), inputs)
    array = None
    if settings.spacing is not None:
        array = unbraid.LinearArray(len(signals.picks), settings.spacing)
        if recording.data.dtype.kind != "c":
            raise ValueError(
                "--spacing needs complex (I/Q) data, whose phases carry the direction, "
                f"but {source.files[0]} is real"
            )

    with (
        staged(settings.output, inputs) as stage,
        input_signals.locating_gaps(recording, signals.picks),
    ):
        if wanted:
            keywords["constraints"] = wanted.constraints(signals)
        data = signals.prepared(stage, console)
        model = fitting.fit(signals, data, keywords, console)
        input_signals.describe(signals, console)
        _summarise(model, wanted, array, console)
        console.working("Diagnosing")
        diagnosis = model.diagnose(data, n_threads=settings.threads, progress=console.iteration)
        console.say(str(diagnosis), diagnosis=diagnosis.to_dict())
        if settings.stability:
            stability = unbraid.stability(model, data, progress=console.iteration, **keywords)
            console.say(str(stability), stability=stability.to_dict())

        model.save(stage / names["model"])
        sources = applying.sources(
            recording, signals.picks, model, ending, settings.threads, console
        )
        console.note(writing.write_in_place(stage / names["sources"], sources))
        if "report" in names:
            console.working("Drawing the report")
            from unbraid.report import write_report

            write_report(
                stage / names["report"],
                model,
                data,
                diagnosis=diagnosis,
                sample_rate=recording.sample_rate,
                channel_names=signals.names,
                info=_measurement_info(signals),
                references=_references(signals, stage),
                array=array,
                audio=recording.format == "wav" or ending in ("wav", "flac"),
                clean_command=_clean_command(source, recording, outputs["model"]),
                title=source.files[0].name
                + (f" and {len(source.files) - 1} more" if len(source.files) > 1 else ""),
            )
    _point_out_leftovers(settings.output, [*outputs.values(), *inputs])
    console.say(
        "Wrote " + ", ".join(map(str, outputs.values())),
        outputs={role: str(path) for role, path in outputs.items()},
    )


def _point_out_leftovers(folder: Path, current: list[Path]) -> None:
    """An older report would have the wrong components removed, since their numbers change."""
    known = {path.resolve() for path in current}
    for name in ("report.html", *(f"sources{ending}" for ending in formats.WRITTEN)):
        if (path := folder / name).is_file() and path.resolve() not in known:
            warnings.warn(f"{path} is older, and does not describe the new model", stacklevel=1)


def _summarise(model: Model, wanted: Descriptions | None, array: Any, console: Console) -> None:
    ending = "converged" if model.converged_ else "did not converge"
    console.say(
        f"{count(model.n_components_, 'component')} (rank {model.rank_}) by {model.method_}, which "
        f"{ending} in {count(model.n_iter_, 'iteration')} (stop reason: {model.stop_reason_}).",
        method=model.method_,
        n_components=model.n_components_,
        rank=model.rank_,
        n_iter=model.n_iter_,
        converged=model.converged_,
        stop_reason=model.stop_reason_,
        explained_variance_ratio=model.explained_variance_ratio_,
        compromises=model.compromises_,
    )
    columns = {"component": [str(k) for k in range(model.n_components_)]}
    fields: dict[str, Any] = {}
    if wanted:
        columns["asked for"] = fields["constraints"] = [" ".join(entry) for entry in wanted.entries]
    if array is not None:
        fields["directions_deg"] = array.directions(model.mixing_)
        columns["direction"] = [f"{degrees:.1f}°" for degrees in fields["directions_deg"]]
    if fields:
        console.say(table(list(columns), zip(*columns.values(), strict=True)), **fields)


def _measurement_info(signals: Signals) -> Any:
    if signals.recording.measurement is None:
        return None
    from unbraid.io.formats.mne_objects import measurement_info

    return measurement_info(replace(signals.recording, channels=signals.channels))


def _references(signals: Signals, scratch: Path) -> dict[str, tuple[str, Any]]:
    """The EOG and ECG channels, known by type or by name."""
    channels = signals.recording.channels
    kinds = {
        k: kind
        for k, channel in enumerate(channels)
        for kind, name in REFERENCE_NAMES.items()
        if not channel.bad and (channel.type == kind or name.search(channel.name))
    }
    if not kinds or set(signals.picks) <= set(kinds):
        return {}
    stored = rows.computed_once(rows.columns(signals.recording.data, list(kinds)), scratch)
    references = {}
    for column, (k, kind) in enumerate(kinds.items()):
        signal = rows.columns(stored, [column])
        if np.isfinite(rows.value_range(signal)).all():
            references[channels[k].name] = (kind, signals.treated_alike(signal))
    return references


def _clean_command(source: Input, recording: Recording, model: Path) -> list[str]:
    """For the first run, as runs are cleaned one by one; or for all files, if each is a channel."""
    files = source.files if recording.file_a_channel else source.files[:1]
    ending = writing.own_ending(recording)
    name = f"{files[0].stem}_cleaned{'_raw' * (ending == '.fif')}{ending}"
    command = ["unbraid", "clean", *map(str, files), "--model", str(model)]
    for option in ("sample_rate", "layout", "variable", "decimal"):
        if (value := getattr(source, option)) is not None:
            command += [f"--{option.replace('_', '-')}", str(value)]
    return [*command, "-o", str(model.with_name(name))]
