"""report.html: one offline file, for choosing which components to keep."""

from __future__ import annotations

import os
import shlex
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np

from unbraid._atomic import atomic_path
from unbraid._model import model_of
from unbraid.report import _drawing, _fit_charts, _inline
from unbraid.report._component_charts import describe_components
from unbraid.report._signal_charts import cleaning_charts, left_out_chart, left_out_times
from unbraid.report._subject import Subject, channels_from
from unbraid.report._survey import Survey

if TYPE_CHECKING:
    from unbraid import ICA, Diagnosis, Labels, LinearArray, Model
    from unbraid.io.recording import Channel

MAX_SOUND_SECONDS = 30
# Of all players together: 8 MB once encoded.
MAX_SOUND_SAMPLES = 3_000_000
# Browsers refuse to play other rates.
PLAYABLE_RATES = (3000, 384_000)
LISTED_PAIRS = 8


def write_report(
    path: str | os.PathLike[str],
    model: Model | ICA,
    X: Any,
    *,
    diagnosis: Diagnosis | None = None,
    sample_rate: float | None = None,
    channel_names: Sequence[str] | None = None,
    info: Any = None,
    references: Mapping[str, tuple[str, Any]] | None = None,
    array: LinearArray | None = None,
    audio: bool = False,
    clean_command: Sequence[str | os.PathLike[str]] | None = None,
    title: str | None = None,
    labels: Labels | None = None,
    removed: Iterable[int] | None = None,
    channels: Sequence[Channel] | None = None,
    left_out_channels: Mapping[str, str] | None = None,
    sample_weight: Any = None,
    breaks: Sequence[int] | None = None,
) -> None:
    """Write the report of `model` on `X`, whole or not at all.

    Args:
        path: The HTML file to write.
        model: A `Model` or a fitted `ICA`.
        X: Samples × channels as they were fitted, in any form that `fit` takes. It is read once,
            block by block.
        diagnosis: `model.diagnose(X)`, if already at hand.
        sample_rate: In hertz. Defaults to that of `info`.
        channel_names: Default to those of `info`, then to the model's.
        info: The `mne.Info` of the fitted channels, for scalp maps.
        references: Name to ("eog" or "ecg", a row-sliceable signal as long as `X`), for the
            labels.
        array: The sensor array, for beam patterns.
        audio: Give each component a player.
        clean_command: The arguments of the command to which ticking adds `--remove`. Without it
            the page builds a Python call. Give files as paths: one that starts with a dash is
            then kept from being read as an option.
        title: The page's heading.
        labels: Those of `unbraid.label`, if already at hand.
        removed: The components that are ticked at first, and missing from "after". By default,
            the artefacts of `labels` where those are given, and otherwise none.
        channels: The fitted channels of a `Recording`, in place of `info` and `channel_names`.
        left_out_channels: Name to reason, for channels that stayed out of the fit.
        sample_weight, breaks: As in `fit`.
    """
    fitted = model_of(model)
    if sample_rate is None and info is not None:
        sample_rate = info["sfreq"]
    if audio and sample_rate is None:
        raise ValueError("audio needs a sample_rate")
    subject = Subject.of(
        fitted,
        X,
        sample_rate=sample_rate,
        channels=channels or channels_from(fitted, channel_names, info),
        references=references,
        labels=labels,
        removed=removed,
        sample_weight=sample_weight,
        breaks=breaks,
    )
    survey = subject.survey
    if diagnosis is None:
        diagnosis = fitted.diagnose(X, sample_weight=sample_weight, breaks=breaks)
    write_page(
        path,
        "report.html",
        title=title or "Separation report",
        model=fitted,
        survey=survey,
        labels=subject.labels,
        components=describe_components(subject, array),
        cleaning=cleaning_charts(subject),
        left_out_chart=left_out_chart(survey),
        left_out_times=left_out_times(survey),
        left_out_channels=left_out_channels or {},
        diagnosis=diagnosis,
        sir_chart=_fit_charts.expected_sir_chart(diagnosis),
        dependence_chart=_fit_charts.dependence_chart(diagnosis),
        convergence_chart=_fit_charts.convergence_chart(fitted),
        pairs=_strongest_pairs(diagnosis),
        ambiguity="" if array is None else array.ambiguity,
        sounds=_sounds(survey) if audio else None,
        command=command_around_list(clean_command),
    )


def write_page(path: str | os.PathLike[str], template: str, **values: Any) -> None:
    page = environment().get_template(template).generate(**values)
    with (
        atomic_path(path) as partial,
        # A file name that is not valid text must not cost the whole report.
        open(partial, "w", encoding="utf-8", errors="replace") as file,
    ):
        file.writelines(page)


def environment() -> jinja2.Environment:
    """For the templates beside this file. It escapes every value."""
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.globals.update(inline=_inline, drawing=_drawing, isfinite=np.isfinite)
    return made


def command_around_list(arguments: Sequence[str | os.PathLike[str]] | None) -> list[str]:
    """The text before and after the list of ticked components."""
    if arguments is None:
        return ["cleaned = ica.remove(X, [", "])"]
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return [join([*map(_word, arguments), "--remove"]) + " ", ""]


def _word(argument: str | os.PathLike[str]) -> str:
    """`Path` drops the "./" that keeps a name such as -dash.csv from being an option."""
    word = os.fspath(argument)
    looks_like_option = not isinstance(argument, str) and word.startswith("-")
    return os.path.join(os.curdir, word) if looks_like_option else word


def _strongest_pairs(diagnosis: Diagnosis) -> list[tuple[int, int, float, float]]:
    strength = _fit_charts.pair_strengths(diagnosis)
    rows, columns = np.triu_indices(len(strength), 1)
    order = np.argsort(-strength[rows, columns], kind="stable")[:LISTED_PAIRS]
    p_values = diagnosis.independence.pairwise_p
    return [
        (int(i), int(j), float(strength[i, j]), float(p_values[i, j]))
        for i, j in zip(rows[order], columns[order], strict=True)
    ]


def _sounds(survey: Survey) -> dict[str, Any] | None:
    rate = survey.sample_rate
    if rate is None or survey.is_complex or not PLAYABLE_RATES[0] <= rate <= PLAYABLE_RATES[1]:
        return None
    length = min(round(MAX_SOUND_SECONDS * rate), MAX_SOUND_SAMPLES // len(survey.power))
    start, sources = survey.excerpt(length)
    return {"sources": sources, "start": start / rate, "stop": (start + sources.shape[1]) / rate}
