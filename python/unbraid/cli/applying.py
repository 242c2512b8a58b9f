"""`apply` and `export`: a fitted model on a recording, a block at a time."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from unbraid._preparation import Matched
from unbraid._preparation.rooms import MatchedRoom
from unbraid.cli import models, signals
from unbraid.cli.console import Console, count
from unbraid.cli.options import Input
from unbraid.io import rows, writing
from unbraid.io.formats import ending_of
from unbraid.io.recording import Recording
from unbraid.io.rows import LazyRows
from unbraid.io.staging import check_targets, staged

SOUND_PEAK = 0.99
SOUND_ENDINGS = (".wav", ".flac")
WITHOUT_GAPS = (*SOUND_ENDINGS, ".edf", ".bdf")


def apply(
    source: Input,
    model_file: Path,
    output: Path,
    overwrite: bool,
    threads: int | None,
    console: Console,
) -> None:
    found = _open(model_file, source, output, overwrite, console)
    _write(output, sources(found, output, threads, console), overwrite, console)
    console.say(
        f"Wrote {count(found.model.n_components_, 'source')} to {output}",
        output=str(output),
        n_components=found.model.n_components_,
        n_samples=found.recording.n_samples,
    )


def export(
    source: Input, model_file: Path, output: Path, overwrite: bool, console: Console
) -> None:
    ending = ending_of(output)
    if ending not in (*models.MNE_ENDINGS, ".set"):
        raise ValueError(f"cannot export to {output}: its name must end in -ica.fif or .set")
    found = _open(model_file, source, output, overwrite, console)
    if isinstance(found, MatchedRoom):
        raise ValueError(f"{model_file} is a room's model, which MNE and EEGLAB cannot hold")
    if ending == ".set":
        _write(output, found.cleaned([]), overwrite, console)
    else:
        with staged(output.parent, found.recording.files, overwrite) as stage:
            models.save_for_mne(stage / output.name, found)
    console.say(
        f"Wrote {count(found.model.n_components_, 'component')} to {output}",
        output=str(output),
        n_components=found.model.n_components_,
    )


def _open(
    model_file: Path, source: Input, output: Path, overwrite: bool, console: Console
) -> Matched | MatchedRoom:
    """Reads the recording for a model. An output that cannot be written is refused first."""
    writing.check_ending(output)
    check_targets([output], [*source.files, model_file], overwrite)
    model = models.load(model_file)
    recording = signals.read(source, console, model.channel_names_ or ())
    found = models.match(
        model, replace(recording, files=[*recording.files, model_file]), console.tracked
    )
    console.note(found.notes)
    return found


def _write(output: Path, recording: Recording, overwrite: bool, console: Console) -> None:
    writing.check_writable(output, recording)
    check_targets(writing.outputs(output, recording), recording.files, overwrite)
    with staged(output.parent, recording.files, overwrite) as stage:
        console.note(writing.write_in_place(stage / output.name, recording))


def sources(
    found: Matched | MatchedRoom, output: Path, threads: int | None, console: Console
) -> Recording:
    """The sources of the unfiltered recording, in the form that `output` can hold."""
    ending = ending_of(output)
    result = found.sources(threads, 0 if ending in WITHOUT_GAPS else math.nan)
    data = console.tracked(result.data, "Writing the sources")
    if ending not in SOUND_ENDINGS or data.dtype.kind == "c":
        return replace(result, data=data)
    if isinstance(found, MatchedRoom):
        data = rows.computed_once(
            data, next(folder for folder in output.parents if folder.is_dir())
        )
    low, high = rows.value_range(data)
    peaks = np.maximum(-low, high)
    if isinstance(found, MatchedRoom):
        # These have their true loudness, which changes only if they would clip, and then together.
        peaks[:] = max(peaks.max(), SOUND_PEAK)
    gains = (SOUND_PEAK / np.where(peaks > 0, peaks, 1)).astype(data.dtype)
    shape = (data.shape[0], data.shape[1])
    return replace(result, data=LazyRows(shape, data.dtype, lambda a, b: data[a:b] * gains))
