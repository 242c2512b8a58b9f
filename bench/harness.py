"""What the benchmarks share: arguments, timing, memory and tables."""

import argparse
import ctypes
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from bench.datasets import ROOT

RESULTS = ROOT / "build" / "bench"


def parser(description: str | None) -> argparse.ArgumentParser:
    """A parser that has --quick, to which a benchmark may add."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--quick", action="store_true", help="fewer and smaller cases")
    return arguments


class Timed(NamedTuple):
    seconds: float
    result: Any


def best_of(job: Callable[[], Any], repeats: int = 5, budget: float = 2.0) -> Timed:
    """The shortest of up to `repeats` runs. No run starts after `budget` seconds."""
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
        if len(times) >= repeats or sum(times) >= budget:
            return Timed(min(times), result)
        del result


def _status_bytes(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return 1024 * next(int(line.split()[1]) for line in lines if line.startswith(field))


def peak_memory(job: Callable[[], object]) -> int:
    """How many bytes `job` adds to the resident memory at its peak. Linux only."""
    # Freed memory that the allocator still holds would hide the job's own.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = _status_bytes("VmRSS")
    job()
    return _status_bytes("VmHWM") - before


class Table:
    """Prints each row as it comes, and keeps build/bench/NAME.json up to date.

    `Table("fit", "Whole fits", {"case": "<20", "seconds": ".3f"}).add("EEG-32", 0.12)`: each
    heading has a format specification, and None prints as a dash.
    """

    def __init__(self, name: str, title: str, columns: dict[str, str]) -> None:
        self.path = RESULTS / f"{name}.json"
        self.title = title
        self.columns = columns
        self.rows: list[dict[str, Any]] = []
        self.widths = [
            max(len(heading), len(format("", spec)) if spec.startswith("<") else 8)
            for heading, spec in columns.items()
        ]
        print(f"\n{title}")
        self._print(list(columns))

    def add(self, *values: Any) -> None:
        self.rows.append(dict(zip(self.columns, values, strict=True)))
        pairs = zip(values, self.columns.values(), strict=True)
        self._print(["-" if value is None else format(value, spec) for value, spec in pairs])
        RESULTS.mkdir(parents=True, exist_ok=True)
        record = {"title": self.title, "rows": self.rows}
        self.path.write_text(json.dumps(record, indent=1, default=lambda value: value.item()))

    def _print(self, cells: list[str]) -> None:
        padded = [
            cell.ljust(width) if spec.startswith("<") else cell.rjust(width)
            for cell, width, spec in zip(cells, self.widths, self.columns.values(), strict=True)
        ]
        print("  ".join(padded), flush=True)
