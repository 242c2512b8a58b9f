"""The report of a command's fit."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from unbraid._model import Model
from unbraid._preparation import Prepared
from unbraid.cli.console import Console
from unbraid.cli.options import Input


def write(
    path: Path,
    signals: Prepared,
    model: Model,
    files: Sequence[Path],
    console: Console,
    **options: Any,
) -> None:
    """`options` go to `write_report`."""
    from unbraid.report import write_report

    if "diagnosis" not in options:
        console.working("Diagnosing")
        options["diagnosis"] = signals.diagnose(model, progress=console.iteration)
    console.working("Drawing the report")
    write_report(
        path,
        signals.centred(model),
        signals.data,
        sample_rate=signals.recording.sample_rate,
        channels=signals.channels,
        left_out_channels=signals.faulty,
        references=signals.references(),
        title=title_of(files),
        **signals.spans.keywords(),
        **options,
    )


def title_of(files: Sequence[Path]) -> str:
    return files[0].name + (f" and {len(files) - 1} more" if len(files) > 1 else "")


def clean_command(source: Input, files: Sequence[Path], model: Path) -> list[str | Path]:
    """The words of a `clean` that reads `files` as they were read now, up to its output."""
    command: list[str | Path] = ["unbraid", "clean", *files, "--model", model]
    for option in ("sample_rate", "layout", "variable", "decimal"):
        if (value := getattr(source, option)) is not None:
            command += [f"--{option.replace('_', '-')}", str(value)]
    return command
