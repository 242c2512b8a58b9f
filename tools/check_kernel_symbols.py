"""Fails if two instruction sets' kernel objects define the same function.

The linker keeps one copy of such a function, which could put AVX-512 code on the AVX2 path.
"""

import subprocess
import sys
from collections import defaultdict
from pathlib import Path


def weak_functions(objects: list[Path]) -> set[str]:
    listing = subprocess.check_output(["nm", "--defined-only", *objects], text=True)
    rows = (line.split() for line in listing.splitlines())
    return {row[2] for row in rows if len(row) == 3 and row[1] == "W"}


def main(build: Path) -> None:
    owners = defaultdict(list)
    kernel_folders = sorted(build.glob("CMakeFiles/kernels_*.dir"))
    if not kernel_folders:
        sys.exit(f"no kernel objects in {build}")
    for folder in [*kernel_folders, build / "CMakeFiles/unbraid.dir"]:
        for symbol in weak_functions(list(folder.rglob("*.o"))):
            owners[symbol].append(folder.stem)
    shared = [
        f"{symbol}: {', '.join(folders)}"
        for symbol, folders in owners.items()
        if len(folders) > 1 and set(folders) != {"kernels_baseline", "unbraid"}
    ]
    if shared:
        sys.exit("\n".join(["functions shared between instruction sets:", *shared]))
    print(f"no function is shared between the {len(kernel_folders)} instruction sets")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
