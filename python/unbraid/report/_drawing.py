"""Figures as plain data, so that the page and matplotlib draw the same ones."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Colour = Literal["signal", "guide", "alert"]
COLOURS: dict[Colour, str] = {"signal": "#2563a8", "guide": "#8b94a1", "alert": "#c8501e"}

_DIVERGING = [(29, 78, 148), (126, 173, 214), (248, 248, 246), (238, 150, 112), (172, 32, 42)]
_SEQUENTIAL = [(248, 249, 251), (166, 200, 228), (52, 120, 186), (16, 42, 94)]

# The nose and the ears, around a head of radius 1.
HEAD_FEATURES = [
    np.array([(-0.13, 0.99), (0, 1.14), (0.13, 0.99)]),
    np.array([(0.99, 0.16), (1.07, 0.18), (1.1, 0), (1.06, -0.2), (0.98, -0.18)]),
    np.array([(-0.99, 0.16), (-1.07, 0.18), (-1.1, 0), (-1.06, -0.2), (-0.98, -0.18)]),
]
HEAD_REACH = 1.16


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: list[tuple[float, str]]

    @classmethod
    def linear(cls, low: float, high: float, n_ticks: int = 5, min_step: float = 0) -> Axis:
        """At most about `n_ticks` ticks, at multiples of 1, 2 or 5 times a power of ten."""
        if not high > low:
            low, high = low - 1, low + 1
        rough = max((high - low) / n_ticks, min_step)
        decade = 10.0 ** math.floor(math.log10(rough))
        step = decade * next(factor for factor in (1, 2, 5, 10) if factor * decade >= rough)
        multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
        return cls(low, high, [(k * step, _number(k * step)) for k in multiples])

    @classmethod
    def logarithmic(cls, low: float, high: float, n_ticks: int = 5) -> Axis:
        """For values that are already log10."""
        axis = cls.linear(low, high, n_ticks, min_step=1)
        labels = [(at, _number(10**at) if at >= -2 else f"1e{_number(at)}") for at, _ in axis.ticks]
        return cls(axis.low, axis.high, labels)


def _number(value: float) -> str:
    for suffix, size in (("M", 1e6), ("k", 1e3)):
        if abs(value) >= size and round(value, 6) % (size / 10) == 0:
            return _number(value / size) + suffix
    return f"{value:.12g}".replace("-", "\N{MINUS SIGN}")


@dataclass(frozen=True)
class Shape:
    """A line through the points, or the polygon that they bound."""

    x: NDArray[Any]
    y: NDArray[Any]
    style: Literal["line", "dashed", "filled"] = "line"
    colour: Colour = "signal"

    @classmethod
    def bars(cls, centres: Any, heights: Any, width: float, colour: Colour = "signal") -> Shape:
        x = np.asarray(centres)[:, None] + np.array([-1, -1, 1, 1]) * width / 2
        y = np.asarray(heights)[:, None] * np.array([0, 1, 1, 0])
        return cls(x.ravel(), y.ravel(), "filled", colour)


@dataclass(frozen=True)
class Raster:
    """Values in 0 to 1, or in ±1 if signed, bottom row first."""

    values: NDArray[Any]
    is_signed: bool = False

    def levels(self) -> NDArray[np.uint8]:
        unit = (self.values + 1) / 2 if self.is_signed else self.values
        return np.asarray(np.round(255 * np.clip(np.nan_to_num(unit), 0, 1)), dtype=np.uint8)

    def palette(self) -> NDArray[np.uint8]:
        """The colour of each level, 256 × RGB."""
        stops = np.array(_DIVERGING if self.is_signed else _SEQUENTIAL)
        places = np.linspace(0, 255, len(stops))
        channels = [np.interp(np.arange(256), places, channel) for channel in stops.T]
        return np.column_stack(channels).round().astype(np.uint8)


@dataclass(frozen=True)
class Chart:
    kind: str
    caption: str
    x: Axis
    y: Axis
    shapes: tuple[Shape, ...] = ()
    raster: Raster | None = None  # fills the axes


@dataclass(frozen=True)
class ScalpMap:
    caption: str
    raster: Raster
    sensors: NDArray[np.float64]
    kind: str = "scalp"
