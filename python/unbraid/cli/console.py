"""What a command tells the user: text or JSON on standard output, progress on standard error."""

from __future__ import annotations

import json
import sys
import time
import warnings
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, redirect_stdout
from io import StringIO
from typing import TYPE_CHECKING, Any

from unbraid import _results

if TYPE_CHECKING:
    from unbraid.io.rows import Array, Rows

PATIENCE_SECONDS = 0.5
LOG_INTERVAL_SECONDS = 10.0
"""Where standard error is no terminal, long work gets a plain line this often."""


class Console:
    """Collects the result, and prints it only if the command succeeds."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._notes: list[str] = []
        self._paragraphs: list[str] = []
        self._fields: dict[str, Any] = {}
        self._contexts = ExitStack()
        self._status: Any = None
        self._last_shown = time.monotonic()

    def __enter__(self) -> Console:
        # MNE logs to standard output, which must hold the result alone.
        self._contexts.enter_context(redirect_stdout(StringIO()))
        self._warnings = self._contexts.enter_context(warnings.catch_warnings(record=True))
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", UserWarning)
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._contexts.close()
        if self._status is not None:
            self._status.stop()
        if error_type is not None:
            return
        cautions = list(dict.fromkeys(str(warning.message) for warning in self._warnings or ()))
        if self._as_json:
            result = {**self._fields, "notes": self._notes, "warnings": cautions}
            print(json.dumps(_results.as_json(result), allow_nan=False))
            return
        first, *rest = self._paragraphs
        print(printable("\n\n".join(["\n".join([first, *self._notes]), *rest])))
        for caution in cautions:
            print(printable(f"unbraid: warning: {caution}"), file=sys.stderr)

    def note(self, notes: Iterable[str]) -> None:
        """Adds lines under the first paragraph."""
        self._notes += [note for note in notes if note not in self._notes]

    def say(self, paragraph: str, **fields: Any) -> None:
        """Adds a paragraph to the text, and the same facts to the JSON."""
        self._paragraphs.append(paragraph)
        self._fields.update(fields)

    def working(self, activity: str) -> None:
        if self._status is not None:
            self._status.update(activity)
            return
        waited = time.monotonic() - self._last_shown
        if sys.stderr.isatty() and waited > PATIENCE_SECONDS:
            from rich.console import Console as Terminal

            self._status = Terminal(stderr=True).status(activity)
            self._status.start()
        elif waited > LOG_INTERVAL_SECONDS:
            print(activity, file=sys.stderr, flush=True)
            self._last_shown += waited

    def step(self, line: str) -> None:
        """Shows that one of many parts of the work is done."""
        print(printable(line), file=sys.stderr, flush=True)

    def apart(self) -> Console:
        """A console that shows its progress here, and keeps its notes to itself."""
        other = Console(self._as_json)
        other.working = self.working  # type: ignore[method-assign]
        return other

    def iteration(self, stage: str, iteration: int, change: float) -> None:
        detail = f": iteration {iteration}, change {change:.1e}" if iteration else ""
        self.working(stage.capitalize() + detail)

    def tracked(self, rows: Rows, activity: str) -> Rows:
        """`rows`, which show how far they have been read."""
        from unbraid.io.rows import LazyRows

        def fetch(start: int, stop: int) -> Array:
            self.working(f"{activity}: {start / rows.shape[0]:.0%}")
            return rows[start:stop]

        return LazyRows((rows.shape[0], rows.shape[1]), rows.dtype, fetch)


def table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[int] = (0,)
) -> str:
    """Columns of text: those at `left` are aligned left, and the others right."""
    lines = [headings, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    to_left = {k % len(widths) for k in left}
    return "\n".join(
        "  ".join(
            (cell.ljust if k in to_left else cell.rjust)(widths[k]) for k, cell in enumerate(line)
        ).rstrip()
        for line in lines
    )


def cause_of(error: Exception) -> str:
    """In one line."""
    cause = str(error) or type(error).__name__
    if isinstance(error, OSError):
        cause = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
    elif isinstance(error, MemoryError):
        cause = f"out of memory: {error}"
    return " ".join(cause.split())


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """A name from a file must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)
