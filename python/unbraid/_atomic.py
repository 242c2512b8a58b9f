"""Files that are written whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A temporary path of the same name, which replaces `path` if the block succeeds."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise ValueError(f"cannot write {path}: it exists and is not an ordinary file")
    with atomic_folder(target.parent, path) as folder:
        yield folder / target.name


@contextmanager
def atomic_folder(target: Path, named: PathLike | None = None) -> Iterator[Path]:
    """A temporary folder, whose files move into `target` if the block succeeds."""
    try:
        folder = TemporaryDirectory(prefix=".unbraid-", dir=target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(named or target)) from None
    with folder:
        yield Path(folder.name)
        written = sorted(Path(folder.name).iterdir())
        for temporary in written:
            # Some file systems report a full disk only now.
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
        for temporary in written:
            temporary.replace(target / temporary.name)
