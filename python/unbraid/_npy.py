"""An NPY file, written a block at a time."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from unbraid._readers import Array


def write_blocks(
    path: Path,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    blocks: Iterable[Array],
    fortran_order: bool = False,
) -> None:
    """By plain writes, since a full disk ends a process that writes through a mapping."""
    header = {"descr": dtype.str, "fortran_order": fortran_order, "shape": shape}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for block in blocks:
            file.write(np.ascontiguousarray(block).data)
