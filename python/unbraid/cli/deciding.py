"""From the runs of a recording to a model, and the components to take out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from unbraid._labels import Labels, label_prepared
from unbraid._model import Model
from unbraid._preparation import Prepared, prepare_for, references
from unbraid._preparation.matching import held
from unbraid._preparation.spans import Survey
from unbraid._room_model import ConvolutiveModel
from unbraid.cli import fitting, rooms
from unbraid.cli import signals as input_signals
from unbraid.cli.console import Console
from unbraid.cli.job import Job, Run
from unbraid.io import rows
from unbraid.io.channels import BRAIN_TYPES
from unbraid.io.joining import join
from unbraid.io.recording import Recording


@dataclass(frozen=True)
class Decision:
    runs: Sequence[Run]
    model: Model | ConvolutiveModel
    removed: list[int]
    labels: Labels | None = None
    signals: Prepared | None = None
    """What the model was fitted on, if that was done now."""

    @property
    def file_a_channel(self) -> bool:
        return len(self.runs) > 1 and all(len(run.recording.channels) == 1 for run in self.runs)

    @property
    def faulty(self) -> Mapping[str, str]:
        """The channels that the fit found bad. Its finding holds for its own files only."""
        facts = self.model.metadata
        is_own = {run.recording.files[0].name for run in self.runs} <= set(facts.get("files", ()))
        return facts.get("faulty_channels", {}) if is_own else {}

    @property
    def notes(self) -> list[str]:
        if self.signals is None:
            return [note for run in self.runs for note in run.recording.notes]
        return [
            input_signals.size_of(self.signals),
            *self.signals.recording.notes,
            *input_signals.notes_on(self.signals),
        ]


def decide(job: Job, runs: Sequence[Run], scratch: Path, console: Console) -> Decision:
    threads = job.fit.threads
    if job.model is not None and not job.selection.needs_labels:
        return Decision(runs, job.model, job.selection.components(job.model.n_components_, None))
    whole = join([run.described for run in runs], [run.name for run in runs])
    if job.selection.needs_labels and whole.sample_rate is None:
        raise ValueError("labelling components needs the sample rate; give it with --sample-rate")
    whole = held(whole, console.tracked)
    runs = _sharing_samples(runs, whole)
    if isinstance(job.model, ConvolutiveModel):
        raise ValueError(rooms.NO_LABELS)
    if job.model is not None:
        signals, centred = prepare_for(job.model, whole, n_threads=threads, scratch=scratch)
        model = job.model
    else:
        signals = input_signals.choose(whole, job.source, scratch, threads, console)
        if rooms.is_chosen(signals, job.fit, console):
            if job.selection.needs_labels:
                raise ValueError(rooms.NO_LABELS)
            room = rooms.fit(signals, job.fit, console).model
            removed = job.selection.components(room.n_components_, None)
            return Decision(runs, room, removed, None, signals)
        console.working("Looking for bad channels")
        found = _flat_in_a_run(signals, runs)
        found |= {signals.channel_names[bad.index]: bad.reason for bad in signals.bad_channels()}
        signals = signals.without({k: v for k, v in found.items() if k not in job.source.wanted})
        model = signals.fit(progress=console.iteration, **fitting.fit_keywords(job.fit))
        files = [run.recording.files[0].name for run in runs]
        model.metadata.update(files=files, faulty_channels=dict(signals.faulty))
        centred = signals.centred(model)
    labels = None
    if whole.sample_rate is not None and (job.selection.needs_labels or _is_from_head(signals)):
        console.working("Labelling")
        labels = label_prepared(
            centred,
            signals.data,
            sample_rate=whole.sample_rate,
            channels=signals.channels,
            references=signals.references(),
            n_threads=threads,
            **signals.spans.keywords(),
        )
    removed = job.selection.components(model.n_components_, labels)
    return Decision(runs, model, removed, labels, None if job.model else signals)


def _is_from_head(signals: Prepared) -> bool:
    return signals.data.dtype.kind != "c" and any(c.type in BRAIN_TYPES for c in signals.channels)


def _sharing_samples(runs: Sequence[Run], whole: Recording) -> list[Run]:
    """The runs as parts of the joined samples, so that no file is read twice."""

    def form(recording: Recording) -> object:
        return recording.data.dtype, [(c.name, c.unit) for c in recording.channels]

    stops = accumulate(run.recording.n_samples for run in runs)
    return [
        replace(
            run, recording=replace(part, data=rows.span(whole.data, stop - part.n_samples, stop))
        )
        if form(part := run.recording) == form(whole)
        else run
        for run, stop in zip(runs, stops, strict=True)
    ]


def _flat_in_a_run(signals: Prepared, runs: Sequence[Run]) -> dict[str, str]:
    """Cleaning such a run would spread the electrode's absence to the others."""
    whole, flat, start = signals.recording, dict[str, str](), 0
    for run in runs if len(runs) > 1 and not whole.file_a_channel else ():
        part = rows.span(whole.data, start, start + run.recording.n_samples)
        constant = Survey.of(rows.columns(part, signals.picks)).is_constant
        flat |= {
            channel.name: f"flat in {run.recording.files[0].name}"
            for channel, here, everywhere in zip(
                signals.channels, constant, signals.survey.is_constant, strict=True
            )
            if here
            and not everywhere
            and not all(constant)
            and channel.type in references.ELECTRODES
        }
        start += run.recording.n_samples
    return flat
