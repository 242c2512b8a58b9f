"""New values for an array in a MAT file."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from unbraid.io import layout
from unbraid.io.formats import stored
from unbraid.io.formats.arrays import ArrayForm
from unbraid.io.rows import Array, LazyRows, Rows, value_range


@dataclass
class Signal:
    """Samples that take the place of an array, in its shape and, if they fit, its class."""

    rows: Rows
    form: ArrayForm
    widened: bool = False
    """Set once it is known that the array's integers cannot hold the samples."""

    @property
    def is_complex(self) -> bool:
        return self.rows.dtype.kind == "c"

    def number_for(self, dimensions: tuple[int, ...], number: np.dtype[Any]) -> np.dtype[Any]:
        """The type to store, in place of an array of these dimensions and this class."""
        if [n for n in dimensions if n != 1] != [n for n in self.form.shape if n != 1]:
            raise ValueError("its signals lie in a kind of variable that cannot be edited")
        if number.kind == "f":
            return number
        if number.kind != "b" and not self.is_complex:
            (low, high), (least, most) = value_range(self.rows), stored.limits(number)
            if least <= np.rint(low.min()) and np.rint(high.max()) < most + 1:
                return number
        self.widened = True
        return np.dtype(np.float64).newbyteorder(number.byteorder)

    def writers(self, number: np.dtype[Any]) -> list[Callable[[BinaryIO], None]]:
        """What writes the real parts, and what the imaginary ones if there are any."""

        def writer(part: Callable[[Array], Array]) -> Callable[[BinaryIO], None]:
            dtype = np.result_type(part(np.empty(0, self.rows.dtype)), np.float32)
            data = LazyRows(self.rows.shape, dtype, lambda a, b: part(self.rows[a:b]))
            return lambda file: self.form.write(file, data, stored.Coding(number))

        return [writer(np.real), writer(np.imag)] if self.is_complex else [writer(np.real)]

    def array(self) -> Array:
        return layout.from_rows(self.rows[:], self.form.shape, self.form.axes)


Value: TypeAlias = Signal | str | Array
"""An array that is no `Signal` is stored as a matrix of doubles."""
