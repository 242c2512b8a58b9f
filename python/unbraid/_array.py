"""Uniform linear sensor arrays."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unbraid import _core


@dataclass(frozen=True)
class LinearArray:
    """Sensors on a line, `spacing` wavelengths apart.

    Element k leads by 2 pi * spacing * k * sin(direction). Angles are degrees from broadside.
    """

    n_sensors: int
    spacing: float = 0.5

    def __post_init__(self) -> None:
        _core.validate_array(self)

    def steering(self, degrees: ArrayLike) -> NDArray[np.complex128]:
        """What the sensors receive from one direction; for several, sensors x directions."""
        angles = np.asarray(degrees, np.float64)
        return _core.steering(self, angles.ravel()).reshape(self.n_sensors, *angles.shape)

    def directions(self, mixing: ArrayLike) -> NDArray[np.float64]:
        """The direction of each column of `mixing`. Warns if the spacing makes it ambiguous."""
        columns = np.asarray(mixing, np.complex128)
        degrees = _core.directions(self, _two_dimensional("mixing", columns.T).T)
        if self.ambiguity:
            warnings.warn(self.ambiguity, stacklevel=2)
        return degrees

    def beam_pattern(self, components: ArrayLike, degrees: ArrayLike) -> NDArray[np.float64]:
        """Directions x components: the power, 0 to 1, that each row of `components` passes."""
        rows = _two_dimensional("components", np.asarray(components, np.complex128))
        return _core.beam_pattern(self, rows, np.asarray(degrees, np.float64).ravel())

    def aliases(self, degrees: float) -> list[float]:
        """The other directions that the array cannot tell from this one."""
        return _core.aliases(self, degrees)

    @property
    def ambiguity(self) -> str:
        """How a spacing above half a wavelength confuses directions; empty if it does not."""
        return _core.ambiguity(self)


def _two_dimensional(name: str, values: NDArray[np.complex128]) -> NDArray[np.complex128]:
    if values.ndim not in (1, 2):
        raise ValueError(f"{name} has {values.ndim} dimensions, but must be a vector or a matrix")
    return np.atleast_2d(values)
