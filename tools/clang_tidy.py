"""Runs clang-tidy on each of the project's files in a build: clang_tidy.py BUILD JOBS [FILE...]."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = [ROOT / name for name in ("bench", "python", "src", "tests")]


def main(build: Path, jobs: int, only: list[Path]) -> None:
    # One command a file: the kernels are compiled once per instruction set.
    commands = {
        entry["file"]: entry
        for entry in reversed(json.loads((build / "compile_commands.json").read_text()))
        if any(Path(entry["file"]).is_relative_to(path) for path in only or FOLDERS)
    }
    with TemporaryDirectory() as database, ThreadPoolExecutor(jobs) as pool:
        Path(database, "compile_commands.json").write_text(json.dumps(list(commands.values())))

        def passes(file: str) -> bool:
            command = ["clang-tidy-22", "--quiet", "-p", database, file]
            result = subprocess.run(command, capture_output=True, text=True)
            if result.returncode != 0:
                print(result.stdout or result.stderr, flush=True)
            return result.returncode == 0

        n_passed = sum(pool.map(passes, commands))
    print(f"clang-tidy: {n_passed} of {len(commands)} files are clean")
    sys.exit(not commands or n_passed < len(commands))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), [Path(name).resolve() for name in sys.argv[3:]])
