"""The `unbraid` command."""

import gc
import signal
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import typer

from unbraid.cli.commands import app
from unbraid.cli.console import cause_of, printable

WRONG_CALL_OR_INPUT = 2
INTERRUPTED = 130


def main() -> NoReturn:
    # As an exception, so that half-written output is cleared away.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    # Most of a short job's objects come from imports and are never garbage, so look for it seldom,
    # and not at the exit.
    gc.set_threshold(200_000)
    status = run(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Runs one command and returns its exit status."""
    try:
        return _dispatch(list(arguments) or ["--help"]) or 0
    except (typer.Abort, KeyboardInterrupt):
        return INTERRUPTED
    except typer.TyperException as error:
        cause = " ".join(error.format_message().split())
    except (OSError, MemoryError, ValueError) as error:
        cause = cause_of(error)
    print("unbraid:", printable(cause), file=sys.stderr)
    return WRONG_CALL_OR_INPUT


def _dispatch(arguments: list[str]) -> Any:
    command: Any = typer.main.get_command(app)
    name = "unbraid"
    if arguments[0] in command.commands:
        # Parsing the top level's options first would load typer's validators, and slow --help.
        name, command = f"unbraid {arguments[0]}", command.commands[arguments.pop(0)]
    return command.main(
        arguments,
        name,
        standalone_mode=False,
        help_option_names=["-h", "--help"],
        max_content_width=100,
    )
