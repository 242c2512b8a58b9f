"""The passes on 64 x 240,000 float32, as a share of the processor's FMA peak."""

import os
import subprocess
from pathlib import Path

from bench import harness
from bench.datasets import ROOT


def measure(n_threads: int = 0) -> dict[str, tuple[float, float]]:
    """Seconds and GFLOP/s of each job of bench/cpp/pass_bench.cpp."""
    program = Path(os.environ.get("UNBRAID_BUILD", ROOT / "build/release"), "bench/cpp/pass_bench")
    printed = subprocess.run([program, str(n_threads)], capture_output=True, text=True, check=True)
    rows = (line.split("\t") for line in printed.stdout.splitlines())
    return {name: (float(seconds), float(rate)) for name, seconds, rate in rows}


def main() -> None:
    harness.parser(__doc__).parse_args()
    jobs = measure()
    columns = {"job": "<14", "ms": ".1f", "GFLOP/s": ".0f", "of peak": ".1%"}
    table = harness.Table("passes", "Passes, through C++", columns)
    for name, (seconds, rate) in jobs.items():
        table.add(name, 1e3 * seconds, rate, rate / jobs["FMA peak"][1])


if __name__ == "__main__":
    main()
