"""Cleaning the sessions of a study one by one."""

from __future__ import annotations

import gc
import json
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from unbraid.cli import cleaning, record
from unbraid.cli.bids import dataset, derivative
from unbraid.cli.bids.dataset import Session
from unbraid.cli.console import Console, cause_of, count, table
from unbraid.cli.job import Job, Run
from unbraid.io.staging import check_targets, staged
from unbraid.report import _study
from unbraid.report._study import Outcome


def clean(job: Job, console: Console) -> list[str]:
    """Gives the names of the sessions that failed."""
    (root, *others), output = job.source.files, job.fit.output
    if others or job.model is not None:
        raise ValueError(
            "a BIDS folder is cleaned alone, and with no --model: each subject gets one"
        )
    if not (root / derivative.DESCRIPTION).is_file():
        raise ValueError(
            f"{root} is a folder, but no BIDS study: it has no {derivative.DESCRIPTION}"
        )
    if not (sessions := dataset.sessions(root)):
        raise ValueError(f"{root} holds no EEG, MEG or iEEG recording")
    may_replace = job.cleaning.overwrite or derivative.is_ours(output)
    summaries = [output / derivative.TABLE, output / derivative.PAGE]
    check_targets(summaries, (), may_replace)
    if not may_replace:
        taken = [output / file.relative_to(root) for each in sessions for file in each.files]
        check_targets(taken, (), False)
    for session in sessions if not job.cleaning.overwrite else ():
        _require_same_options(job, session)
    derivative.begin(root, output, may_replace)

    outcomes = []
    for number, session in enumerate(sessions, 1):
        outcome = _outcome(job, root, session, console)
        console.step(
            f"[{number}/{len(sessions)}] {session.name}: {outcome.cause or outcome.status}"
        )
        outcomes.append(outcome)
        gc.collect()  # MNE's objects refer to each other, and would hold their samples.

    lines = _study.lines(outcomes)
    with staged(output, ()) as stage:
        _study.write_table(stage / derivative.TABLE, lines)
        _study.write_page(stage / derivative.PAGE, root.resolve().name, lines)
    failed = [outcome.name for outcome in outcomes if outcome.cause]
    console.say(
        f"Cleaned {len(outcomes) - len(failed)} of {count(len(outcomes), 'session')} into {output}",
        output=str(output),
        sessions=[line.to_dict() for line in lines],
        failed=failed,
    )
    headings, *cells = _study.cells(lines)
    console.say(table(headings, cells, left=(0, 1, -1)))
    console.say(f"See {summaries[1]} and {summaries[0]}")
    return failed


def _outcome(job: Job, root: Path, session: Session, console: Console) -> Outcome:
    folder = _record_path(job, session).parent
    report = None if job.fit.no_report else f"{derivative.REPORTS}/{session.name}/{cleaning.REPORT}"
    try:
        if earlier := _finished(job, root, session):
            return Outcome.of(session.name, "done before", earlier, report)
        with warnings.catch_warnings(record=True) as caught:
            facts = _clean(job, root, session, folder, console.apart())
        for warning in caught:
            warnings.warn(f"{session.name}: {warning.message}", stacklevel=1)
    # Whatever one subject's files bring about must not stop the others.
    except Exception as error:
        return Outcome(session.name, "failed", cause_of(error))
    return Outcome.of(session.name, "cleaned", facts, report)


def _clean(job: Job, root: Path, session: Session, folder: Path, console: Console) -> Any:
    output, runs = job.fit.output, []
    for file in session.files:
        recording, events = dataset.with_tables(root, job.read([file], console))
        place = output / file.parent.relative_to(root)
        runs.append(Run(recording, place / cleaning.own_name(recording), events))
    job = replace(job, source=replace(job.source, files=session.files))
    add_tables = partial(derivative.add_sidecars, root, output, session.files)
    # Files with no record are what an interrupted run left.
    return cleaning.clean_runs(job, runs, folder, True, console, add_tables)


def _record_path(job: Job, session: Session) -> Path:
    return job.fit.output / derivative.REPORTS / session.name / record.NAME


def _earlier_record(job: Job, session: Session) -> dict[str, Any] | None:
    try:
        return dict(json.loads(_record_path(job, session).read_bytes()))
    except (FileNotFoundError, ValueError):
        return None


def _require_same_options(job: Job, session: Session) -> None:
    earlier = _earlier_record(job, session)
    if earlier and earlier["options"] != job.options:
        raise ValueError(
            f"{session.name} was cleaned into {job.fit.output} with other options "
            f"({json.dumps(earlier['options'])}); choose another -o, or redo all with --overwrite"
        )


def _finished(job: Job, root: Path, session: Session) -> dict[str, Any] | None:
    """The record of an earlier run, unless the session's files have changed or its outputs gone."""
    if job.cleaning.overwrite or (earlier := _earlier_record(job, session)) is None:
        return None
    folder = session.files[0].parent
    place = job.fit.output / folder.relative_to(root)
    changed = max(file.lstat().st_mtime for file in folder.iterdir() if file.suffix != ".lock")
    is_current = (
        [Path(name).name for name in earlier["inputs"]] == [file.name for file in session.files]
        and all((place / Path(name).name).exists() for name in earlier["outputs"])
        and changed <= _record_path(job, session).stat().st_mtime
    )
    return earlier if is_current else None
