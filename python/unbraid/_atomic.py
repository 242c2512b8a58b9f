"""Files that are written whole or not at all."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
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
    """A temporary folder, whose files move into `target` if the block succeeds.

    A file that is replaced keeps its mode, its owner and the links that lead to it.
    """
    with ExitStack() as folders:
        stage = folders.enter_context(_hidden_folder(target, named or target))
        yield stage
        # All that can fail comes before the first file is replaced.
        moves = []
        for new in sorted(stage.iterdir()):
            old = Path(os.path.realpath(target / new.name))
            if (target / new.name).is_symlink():
                # The link may lead to another file system.
                beside = folders.enter_context(_hidden_folder(old.parent, old))
                new = Path(shutil.move(new, beside))
            # Some file systems report a full disk only now.
            with new.open("rb+") as file:
                os.fsync(file.fileno())
            if old.exists():
                _take_on_rights(new, old.stat())
            moves.append((new, old))
        for new, old in sorted(moves, key=lambda move: not _has_other_names(move[1])):
            if _has_other_names(old):
                _write_over(new, old)
            else:
                new.replace(old)


@contextmanager
def _hidden_folder(parent: Path, named: PathLike) -> Iterator[Path]:
    try:
        folder = TemporaryDirectory(prefix=".unbraid-", dir=parent)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(named)) from None
    with folder:
        yield Path(folder.name)


def _take_on_rights(new: Path, old: os.stat_result) -> None:
    # Only root may give a file away, but anyone may give it to a group of their own.
    for owner in (-1, old.st_uid) if hasattr(os, "chown") else ():
        with suppress(PermissionError):
            os.chown(new, owner, old.st_gid)
    new.chmod(stat.S_IMODE(old.st_mode))


def _has_other_names(path: Path) -> bool:
    return path.exists() and path.stat().st_nlink > 1


def _write_over(new: Path, old: Path) -> None:
    """Renaming would part a file from its hard links."""
    length = old.stat().st_size
    try:
        # What lies past the old end comes first, so that a full disk leaves the old content.
        _copy(new, old, length)
    except BaseException:
        os.truncate(old, length)
        raise
    try:
        _copy(new, old, 0)
    except (KeyboardInterrupt, SystemExit):
        _copy(new, old, 0)
        raise
    finally:
        os.truncate(old, new.stat().st_size)


def _copy(new: Path, old: Path, offset: int) -> None:
    with new.open("rb") as source, old.open("rb+") as file:
        source.seek(file.seek(offset))
        shutil.copyfileobj(source, file)
