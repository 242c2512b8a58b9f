"""What is known of a wanted source: give `ICA(constraints=[...])` one entry a component.

A threshold left as None takes the library's default. Everything is checked when the fit starts.
"""

import warnings
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unbraid._array import LinearArray
from unbraid._readers import sample_type

__all__ = ["Band", "Constraint", "Mixing", "Pattern", "Reference", "Sector", "Source"]


@dataclass(frozen=True, eq=False)
class Mixing:
    """The mixing column a meets a^H F a <= 0, for a Hermitian F of channels x channels."""

    F: ArrayLike


@dataclass(frozen=True, eq=False)
class Source:
    """The source s meets s G s^H <= 0, for a Hermitian G of samples x samples."""

    G: ArrayLike


@dataclass(frozen=True, eq=False)
class Pattern:
    """The mixing column resembles v: their squared cosine is at least `min_match` (0.9)."""

    v: ArrayLike
    min_match: float | None = None


@dataclass(frozen=True)
class Sector:
    """The source reaches `array` from between two directions. For complex data."""

    array: LinearArray
    low_deg: float
    high_deg: float

    def __post_init__(self) -> None:
        if isinstance(self.array, LinearArray) and self.array.ambiguity:
            warnings.warn(
                f"{self.array.ambiguity}, so a sector also holds its aliases", stacklevel=3
            )


@dataclass(frozen=True, eq=False)
class Reference:
    """The source's correlation with the signal r is at least `min_correlation` (0.5) in size."""

    r: ArrayLike
    min_correlation: float | None = None


@dataclass(frozen=True)
class Band:
    """At least `min_share` (0.5) of the source's power lies between two frequencies.

    With complex data the frequencies are signed.
    """

    low_hz: float
    high_hz: float
    sample_rate: float
    min_share: float | None = None


Constraint: TypeAlias = Mixing | Source | Pattern | Sector | Reference | Band


def _as_matrix(name: str, values: ArrayLike) -> NDArray[Any]:
    """For the binding: a vector as a column, copied only if the library cannot read it in place."""
    array = np.asarray(values)
    if array.dtype.kind not in "biufc" or array.ndim not in (1, 2):
        raise ValueError(
            f"{name} must be a vector or a matrix of numbers, "
            f"but has the shape {array.shape} and the type {array.dtype}"
        )
    array = np.require(array, sample_type(array.dtype), "A")
    return array[:, np.newaxis] if array.ndim == 1 else array
