"""`clean`: fit a model or take one, choose components, and write the runs without them."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from unbraid._preparation import Matched
from unbraid._preparation.rooms import MatchedRoom
from unbraid._room_model import ConvolutiveModel
from unbraid.cli import models, record, reporting, rooms
from unbraid.cli.console import Console, count
from unbraid.cli.deciding import Decision, decide
from unbraid.cli.job import Job, Run
from unbraid.io import rows, writing
from unbraid.io.formats import ending_of
from unbraid.io.joining import join
from unbraid.io.recording import Recording, listing
from unbraid.io.staging import check_targets, staged

MODEL, REPORT = "model.npz", "report.html"


def clean(job: Job, to_folder: bool, console: Console) -> None:
    files, output = job.source.files, job.fit.output
    if to_folder:
        _refuse_clashes([(file, [output / file.name]) for file in files])
        recordings = [job.read([file], console) for file in files]
        runs = [Run(each, output / own_name(each)) for each in recordings]
        facts = clean_runs(job, runs, output, job.cleaning.overwrite, console)
    else:
        writing.check_ending(output)
        check_targets([output], files, job.cleaning.overwrite)
        runs = [Run(job.read(files, console), output)]
        facts = clean_runs(job, runs, None, job.cleaning.overwrite, console)
    console.note(facts["notes"])
    written = listing([str(run.output) for run in runs], 3)
    console.say(
        f"Removed {count(len(facts['removed']), 'component')} from "
        f"{count(len(facts['channels']), 'channel')}, and wrote {written}",
        **{key: value for key, value in facts.items() if key != "notes"},
        output=str(output),
    )
    if facts["labels"] and facts["removed"]:
        console.say(record.removed_table(facts))
    if to_folder:
        console.say(f"See {', '.join(str(output / name) for name in side_files(job))}")


def names_folder(output: str) -> bool:
    return output.endswith(("/", os.sep)) or os.path.isdir(output) or not Path(output).suffix


def own_name(recording: Recording) -> str:
    """The name of the recording's file, with another ending if its own cannot be written."""
    path, ending = recording.files[0], writing.own_ending(recording)
    return path.name if ending == ending_of(path) else path.stem + ending


def side_files(job: Job) -> list[str]:
    fitted = [MODEL] if job.fit.no_report else [MODEL, REPORT]
    return [record.NAME, *(fitted if job.model is None else ())]


def clean_runs(
    job: Job,
    runs: Sequence[Run],
    folder: Path | None,
    overwrite: bool,
    console: Console,
    add_tables: Callable[[Mapping[str, str], Path], None] | None = None,
) -> dict[str, Any]:
    """Cleans all runs by one model, or none. The record, which is returned, goes into `folder`.

    `add_tables(faulty channels, stage)` may put further files beside the outputs.
    """
    inputs = [file for run in runs for file in run.recording.files]
    inputs += [job.cleaning.model] if job.cleaning.model else []
    beside = [folder / name for name in side_files(job)] if folder else []
    for run in runs:
        writing.check_writable(run.output, run.recording)
    targets = [(run.recording.files[0], writing.outputs(run.output, run.recording)) for run in runs]
    _refuse_clashes(targets)
    check_targets([*(path for _, paths in targets for path in paths), *beside], inputs, overwrite)

    with ExitStack() as stack:
        # The first is the last to be filled, so where there is a record all else is there too.
        places = dict.fromkeys(path.parent for path in (*beside, *(run.output for run in runs)))
        stages = {place: stack.enter_context(staged(place, inputs, overwrite)) for place in places}
        decision = decide(job, runs, stages[runs[0].output.parent], console)
        notes, channels = list(decision.notes), []
        for run, cleaned, found in _cleaned(job, decision, console):
            notes += found.notes
            channels = [found.recording.channels[k].name for k in found.picks]
            cleaned = replace(cleaned, data=console.tracked(cleaned.data, "Cleaning"))
            notes += writing.write_in_place(stages[run.output.parent] / run.output.name, cleaned)
        facts = record.of(job, decision, channels, list(dict.fromkeys(notes)))
        if add_tables:
            add_tables(decision.faulty, stages[runs[0].output.parent])
        if folder:
            record.write(stages[folder] / record.NAME, facts)
            _write_model(job, decision, folder, stages[folder], console)
    return facts


def _refuse_clashes(targets: Sequence[tuple[Path, Sequence[Path]]]) -> None:
    """Case is ignored, as some file systems ignore it."""
    writers: dict[str, Path] = {}
    for source, paths in targets:
        for path in paths:
            if other := writers.get(str(path).casefold()):
                raise ValueError(
                    f"{other} and {source} would both be written as {path}; their names clash, "
                    "so rename one, or clean them into different folders"
                )
            writers[str(path).casefold()] = source


def _cleaned(
    job: Job, decision: Decision, console: Console
) -> Iterator[tuple[Run, Recording, Matched | MatchedRoom]]:
    """Each run without the components, and how the model was matched with it."""
    runs, faulty = decision.runs, decision.faulty

    def cleaned(recording: Recording) -> tuple[Recording, Matched | MatchedRoom]:
        found = models.match(decision.model, recording, console.tracked)
        result = found.cleaned(decision.removed, job.fit.threads)
        marked = [replace(c, bad=True) if c.name in faulty else c for c in result.channels]
        return replace(result, channels=marked), found

    if decision.file_a_channel:
        whole, found = cleaned(join([run.described for run in runs], [run.name for run in runs]))
        for k, run in enumerate(runs):
            data, changed = rows.columns(whole.data, [k]), [0] * (k in (whole.changed or ()))
            yield run, replace(run.recording, data=data, changed=changed), found
        return
    for run in runs:
        result, found = cleaned(run.described)
        yield run, replace(result, events=run.recording.events), found


def _write_model(job: Job, decision: Decision, folder: Path, stage: Path, console: Console) -> None:
    if MODEL in side_files(job):
        decision.model.save(stage / MODEL)
    if REPORT in side_files(job) and decision.signals:
        files = [run.recording.files[0] for run in decision.runs]
        command = reporting.clean_command(job.source, files, folder / MODEL)
        command += ["-o", decision.runs[0].output.parent, "--overwrite"]
        if isinstance(decision.model, ConvolutiveModel):
            rooms.write_report(
                stage / REPORT, decision.signals, decision.model, files, command, console
            )
            return
        reporting.write(
            stage / REPORT,
            decision.signals,
            decision.model,
            files,
            console,
            clean_command=command,
            labels=decision.labels,
            removed=decision.removed,
        )
