"""Editing version 4: matrices one after the other, each after five integers and its name."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from unbraid.io.formats.matlab.signal import Signal, Value
from unbraid.io.formats.matlab.variables import Address
from unbraid.io.formats.stored import SourceFile

NUMBERS = ("f8", "f4", "i4", "i2", "u2", "u1")
"""By the tens of the first integer."""
LARGEST_KIND = 4052


def write_copy(source: SourceFile, target: Path, values: Mapping[Address, Value]) -> None:
    position = 0
    with target.open("wb") as file:
        while position < source.size:
            order = "<" if source.array(position, 1, "<u4")[0] <= LARGEST_KIND else ">"
            header = source.array(position, 5, f"{order}i4")
            kind, n_rows, n_columns, is_complex, name_length = header.tolist()
            name = source.array(position + header.nbytes, name_length).tobytes()
            number = np.dtype(order + NUMBERS[kind // 10 % 10])
            size = n_rows * n_columns * number.itemsize * (1 + is_complex)
            end = position + header.nbytes + name_length + size
            signal = values.get((name.rstrip(b"\0").decode("latin-1"),))
            if isinstance(signal, Signal):
                number = signal.number_for((n_rows, n_columns), number)
                header[0] = kind // 100 * 100 + 10 * NUMBERS.index(number.str[1:])
                file.write(header.tobytes() + name)
                for write in signal.writers(number):
                    write(file)
            else:
                source.copy_to(file, position, end)
            position = end
