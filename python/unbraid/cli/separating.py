"""`separate` and `extract`."""

from __future__ import annotations

import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import unbraid
from unbraid._model import Model
from unbraid._preparation import Matched, Prepared, conditioning
from unbraid._preparation.rooms import MatchedRoom
from unbraid.cli import applying, fitting, reporting, rooms
from unbraid.cli import signals as input_signals
from unbraid.cli.console import Console, count, table
from unbraid.cli.describing import Descriptions
from unbraid.cli.options import Fit, Input
from unbraid.io import formats, rows, writing
from unbraid.io.recording import Recording, listing
from unbraid.io.staging import check_targets, staged


def separate(source: Input, settings: Fit, wanted: Descriptions | None, console: Console) -> None:
    keywords = fitting.fit_keywords(settings)
    recording = input_signals.read(source, console)
    ending = (settings.format or formats.named(recording.format).sources).lower()
    if f".{ending}" not in formats.WRITTEN:
        choices = ", ".join(known[1:] for known in formats.WRITTEN)
        raise ValueError(f"unknown format {ending!r}; choose from {choices}")
    names = {"sources": f"sources.{ending}", "model": "model.npz"}
    names |= {} if settings.no_report else {"report": "report.html"}
    outputs = {role: settings.output / name for role, name in names.items()}
    inputs = [*recording.files, *(wanted.files if wanted else ())]
    check_targets(outputs.values(), inputs)
    if settings.spacing is not None and recording.data.dtype.kind != "c":
        raise ValueError(
            "--spacing needs complex (I/Q) data, whose phases carry the direction, "
            f"but {source.files[0]} is real"
        )

    with staged(settings.output, inputs) as stage:
        signals = input_signals.choose(recording, source, stage, settings.threads, console)
        # The sources are at most as large as the channels that they come from.
        picked = recording.derived(rows.columns(recording.data, signals.picks), signals.channels)
        writing.check_writable(outputs["sources"], picked)
        found: Matched | MatchedRoom
        if wanted is None and rooms.is_chosen(signals, settings, console):
            found = rooms.fit(signals, settings, console)
            input_signals.describe(signals, console)
            rooms.summarise(found, settings, console)
        else:
            found, findings = _fit_instant(signals, settings, keywords, wanted, console)

        found.model.save(stage / names["model"])
        target = stage / names["sources"]
        sources = applying.sources(found, target, settings.threads, console)
        console.note(writing.write_in_place(target, sources))
        if "report" in names:
            path, command = (
                stage / names["report"],
                _clean_command(source, recording, outputs["model"]),
            )
            if isinstance(found, MatchedRoom):
                rooms.write_report(path, signals, found.model, source.files, command, console)
            else:
                audio = recording.format == "wav" or ending in ("wav", "flac")
                findings |= {"audio": audio, "clean_command": command}
                reporting.write(path, signals, found.model, source.files, console, **findings)
    _point_out_leftovers(settings.output, [*outputs.values(), *inputs])
    console.say(
        "Wrote " + ", ".join(map(str, outputs.values())),
        outputs={role: str(path) for role, path in outputs.items()},
    )


def _fit_instant(
    signals: Prepared,
    settings: Fit,
    keywords: dict[str, Any],
    wanted: Descriptions | None,
    console: Console,
) -> tuple[Matched, dict[str, Any]]:
    """Fits and tells the user. Also gives what the report needs."""
    array = None
    if settings.spacing is not None:
        array = unbraid.LinearArray(len(signals.picks), settings.spacing)
    if wanted:
        keywords["constraints"] = wanted.constraints(signals)
    conditioning.warn_of_noise(signals.bad_channels(), signals.channel_names)
    model = signals.fit(progress=console.iteration, **keywords)
    input_signals.describe(signals, console)
    _summarise(signals, model, wanted, array, console)
    console.working("Diagnosing")
    diagnosis = signals.diagnose(model, progress=console.iteration)
    console.say(str(diagnosis), diagnosis=diagnosis.to_dict())
    if settings.stability:
        stability = signals.stability(model, progress=console.iteration, **keywords)
        console.say(str(stability), stability=stability.to_dict())
    return signals.matched(model), {"diagnosis": diagnosis, "array": array}


def _point_out_leftovers(folder: Path, current: list[Path]) -> None:
    """An older report would have the wrong components removed, since their numbers change."""
    known = {path.resolve() for path in current}
    for name in ("report.html", *(f"sources{ending}" for ending in formats.WRITTEN)):
        if (path := folder / name).is_file() and path.resolve() not in known:
            warnings.warn(f"{path} is older, and does not describe the new model", stacklevel=1)


def _summarise(
    signals: Prepared, model: Model, wanted: Descriptions | None, array: Any, console: Console
) -> None:
    ending = "converged" if model.converged_ else "did not converge"
    lines = [
        f"{count(model.n_components_, 'component')} (rank {model.rank_}) by {model.method_}, which "
        f"{ending} in {count(model.n_iter_, 'iteration')} (stop reason: {model.stop_reason_})."
    ]
    if kinds := Counter(model.source_models_).most_common():
        lines.append(f"Source models: {', '.join(f'{kind} ({n})' for kind, n in kinds)}.")
    if (aside := signals.set_aside_by(model)).n_inside:
        places = listing([f"{start:,}–{stop - 1:,}" for start, stop in aside.bounds], 4)
        lines.append(f"The fit set aside {count(aside.n_inside, 'sample')}: {places}.")
    console.say(
        "\n".join(lines),
        mixing="instant",
        method=model.method_,
        n_components=model.n_components_,
        rank=model.rank_,
        n_iter=model.n_iter_,
        converged=model.converged_,
        stop_reason=model.stop_reason_,
        explained_variance_ratio=model.explained_variance_ratio_,
        compromises=model.compromises_,
        left_out=model.left_out_,
        source_models=model.source_models_,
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


def _clean_command(source: Input, recording: Recording, model: Path) -> list[str | Path]:
    """For the first run, as runs are cleaned one by one; or for all files, if each is a channel."""
    files = source.files if recording.file_a_channel else source.files[:1]
    ending = writing.own_ending(recording)
    mark = ("-epo" if recording.trials else "_raw") if ending.startswith(".fif") else ""
    name = f"{files[0].stem}_cleaned{mark}{ending}"
    return [*reporting.clean_command(source, files, model), "-o", model.with_name(name)]
