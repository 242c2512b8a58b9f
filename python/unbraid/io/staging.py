"""Output that appears whole or not at all, and never in place of an input."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from unbraid._atomic import atomic_folder


def check_targets(targets: Iterable[Path], inputs: Iterable[Path], overwrite: bool = True) -> None:
    inputs = [path for path in inputs if path.exists()]
    for target in filter(os.path.lexists, targets):
        if target.exists() and any(target.samefile(path) for path in inputs):
            raise ValueError(f"{target} is an input and would be overwritten; choose another -o")
        if target.exists() and not target.is_file():
            raise ValueError(f"{target} is there already and is not a file; choose another -o")
        if not overwrite:
            raise ValueError(f"{target} exists; choose another -o, or replace it with --overwrite")


@contextmanager
def staged(folder: Path, inputs: Iterable[Path], overwrite: bool = True) -> Iterator[Path]:
    """Gives a hidden folder to write in. Its files move to `folder` only if all goes well."""
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file, and a folder is needed; choose another -o")
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with atomic_folder(folder) as stage:
            yield stage
            check_targets([folder / file.name for file in stage.iterdir()], inputs, overwrite)
    except OSError as error:
        raise OSError(
            error.errno, f"cannot write in {folder}: {error.strerror or error}"
        ) from error
    finally:
        for path in created:
            with suppress(OSError):
                path.rmdir()  # Succeeds only if it is empty, that is, after a failure.
