"""From paths to one recording."""

from __future__ import annotations

import math
import os
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from unbraid._atomic import PathLike
from unbraid.io import formats, roles
from unbraid.io.joining import join
from unbraid.io.recording import ReadOptions, Recording
from unbraid.io.rows import Array, LazyRows

QUOTED_LENGTH = 200
"""A library may put a whole line of a binary file into its message."""
HEADER_OF = {".fdt": ".set", ".eeg": ".vhdr", ".vmrk": ".vhdr"}


def read(paths: PathLike | Sequence[PathLike], options: ReadOptions | None = None) -> Recording:
    """Opens one file, several runs, or one file a channel.

    Raises:
        ValueError: a file is damaged, ambiguous or of an unknown kind.
        OSError: a file cannot be opened.
    """
    options = options or ReadOptions()
    if options.sample_rate is not None and not 0 < options.sample_rate < math.inf:
        raise ValueError(f"the sample rate must be positive, not {options.sample_rate:g}")
    files = [Path(p) for p in ([paths] if isinstance(paths, (str, os.PathLike)) else paths)]
    if not files:
        raise ValueError("no file was given")
    return join([_read_one(file, options) for file in files], [str(file) for file in files])


def _read_one(path: Path, options: ReadOptions) -> Recording:
    path.open("rb").close()  # The system words a missing or forbidden file best.
    if header := HEADER_OF.get(path.suffix.lower()):
        raise ValueError(f"{path} is half of a recording; give {path.with_suffix(header).name}")
    described = path.with_suffix(".hea")
    if (
        path.suffix == ".dat"
        and described.is_file()
        and bytes(Path(path.name)) in described.read_bytes()
    ):
        path = described  # The samples of a WFDB record.
    kind = formats.READ.get(formats.ending_of(path))
    if kind is None:
        raise ValueError(f"{path} is of no known kind; these can be read: {' '.join(formats.READ)}")
    if path.is_file() and path.stat().st_size == 0:
        raise ValueError(f"{path} is empty")
    with _naming(path):
        recording: Recording = kind.code.read(path, options)
        if recording.n_samples == 0:
            raise ValueError("it holds no samples")
    data = source = recording.data

    def fetch(start: int, stop: int) -> Array:
        with _naming(path):
            return source[start:stop]

    if isinstance(source, LazyRows):
        data = LazyRows(source.shape, source.dtype, fetch)
    recording = replace(recording, data=data, files=[path, *recording.files], format=kind.name)
    own_rate = recording.sample_rate
    recording = replace(recording, sample_rate=options.sample_rate or own_rate)
    if not kind.is_typed:
        recording = roles.identify(recording)
    return replace(recording, as_read=replace(recording, sample_rate=own_rate))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Libraries meet a damaged file with any exception at all, and seldom name the file."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        *_, (raiser, _) = traceback.walk_tb(error.__traceback__)
        is_worded = isinstance(error, ValueError) and raiser.f_globals["__name__"].startswith(
            "unbraid."
        )
        is_systems = isinstance(error, FileNotFoundError) or getattr(error, "errno", None)
        quoted = "".join(c if c.isprintable() else " " for c in str(error)[:QUOTED_LENGTH])
        cause = error if is_worded or is_systems else f"it is damaged or truncated ({quoted})"
        raise ValueError(f"cannot read {path}: {cause}") from error
