"""Runs the benchmarks, each in a process of its own. Results also go to build/bench/."""

import os
import subprocess
import sys

from bench import harness

BENCHMARKS = [
    "passes",
    "methods",
    "accuracy",
    "unified",
    "search",
    "grid",
    "jade",
    "beamforming",
    "temporal",
    "rooms",
    "cleaning",
    "trust",
    "honesty",
    "report",
    "files",
    "tables",
    "growth",
    "scale",
]


def main() -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("--only", choices=BENCHMARKS, nargs="+", default=BENCHMARKS)
    arguments = parser.parse_args()
    # The peers' BLAS chooses its own best kernels.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    failed = []
    for name in arguments.only:
        command = [sys.executable, "-m", f"bench.{name}", *["--quick"] * arguments.quick]
        if subprocess.run(command, env=environment, check=False).returncode != 0:
            failed.append(name)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
