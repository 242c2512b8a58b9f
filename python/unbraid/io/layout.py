"""Which axis of a bare array is time."""

from __future__ import annotations

import math

import numpy as np

from unbraid.io.rows import Array

AXES = ("runs", "samples", "channels")
CLEAR_RATIO = 4
"""An axis this many times as long as every other one is time, beyond doubt."""
SIMULTANEOUS_CORRELATION = 0.7
"""Neighbouring sensors that hear the same thing exceed this. Separate runs do not."""


def describe(shape: tuple[int, ...]) -> str:
    return " × ".join(map(str, shape))


def require_signals(shape: tuple[int, ...], dtype: np.dtype[np.generic]) -> None:
    if dtype.kind not in "biufc":
        raise ValueError(f"it holds values of type {dtype}, not plain numbers")
    if not shape:
        raise ValueError("it holds a single number, not signals")
    if 0 in shape:
        raise ValueError(f"it holds no samples (its shape is {describe(shape)})")


def matrix_axes(shape: tuple[int, ...], layout: str | None) -> list[str]:
    """The name of each axis: from `layout`, or else from the shape if that leaves no doubt."""
    if len(shape) == 1:
        return ["samples"]
    if layout is not None:
        return _parse(layout, shape)
    longest, second = sorted(shape, reverse=True)[:2]
    if longest < CLEAR_RATIO * second and (second > 1 or longest == 1):
        raise _ambiguous(shape)
    return ["samples" if length == longest else "channels" for length in shape]


def array_axes(array: Array, layout: str | None) -> list[str]:
    """As `matrix_axes`; further axes are taken for a grid of sensors only if they act like one."""
    axes = matrix_axes(array.shape, layout)
    others = [k for k, name in enumerate(axes) if name == "channels" and array.shape[k] > 1]
    if layout is None and len(others) > 1:
        time = axes.index("samples")
        if not all(_neighbours_agree(array, axis, time) for axis in others):
            raise _ambiguous(array.shape)
    return axes


def length_of(name: str, shape: tuple[int, ...], axes: list[str]) -> int:
    """The number of runs, samples a run, or channels."""
    return math.prod(length for length, axis in zip(shape, axes, strict=True) if axis == name)


def as_runs(array: Array, axes: list[str]) -> Array:
    """The array as runs × samples × channels."""
    order = sorted(range(array.ndim), key=lambda k: AXES.index(axes[k]))
    return array.transpose(order).reshape([length_of(name, array.shape, axes) for name in AXES])


def from_rows(rows: Array, shape: tuple[int, ...], axes: list[str]) -> Array:
    """The inverse of `as_runs`, from the runs end to end."""
    order = sorted(range(len(shape)), key=lambda k: AXES.index(axes[k]))
    return rows.reshape([shape[k] for k in order]).transpose(np.argsort(order))


def layout_notes(shape: tuple[int, ...], axes: list[str], layout: str | None) -> list[str]:
    if layout is not None or axes in (["samples"], ["samples", "channels"]):
        return []
    return [f"The {describe(shape)} array was read as {' × '.join(axes)} (--layout changes that)."]


def _parse(layout: str, shape: tuple[int, ...]) -> list[str]:
    axes = [name.strip().lower() for name in layout.split(",")]
    if not set(axes) <= set(AXES) or axes.count("samples") != 1:
        raise ValueError(
            f"--layout {layout}: name each axis samples (once), channels or runs, with commas"
        )
    if len(axes) != len(shape):
        raise ValueError(f"--layout names {len(axes)} axes, but the array is {describe(shape)}")
    return axes


def _ambiguous(shape: tuple[int, ...]) -> ValueError:
    example = (
        "samples,channels or --layout channels,samples"
        if len(shape) == 2
        else ",".join(["runs"] * (len(shape) - 2) + ["channels", "samples"]) + ", for example"
    )
    return ValueError(
        f"the shape {describe(shape)} does not show which axis is which; say so with "
        f"--layout {example}"
    )


def _neighbours_agree(array: Array, axis: int, time: int) -> bool:
    # Differences, since slow drifts correlate by chance.
    signals = np.moveaxis(array, (axis, time), (0, -1))[..., :4096]
    signals = np.diff(signals.astype(np.result_type(array.dtype, np.float64)))
    products = np.abs(np.sum(signals[1:] * signals[:-1].conj(), axis=-1))
    norms = np.linalg.norm(signals, axis=-1)
    return bool(np.mean(products > SIMULTANEOUS_CORRELATION * norms[1:] * norms[:-1]) > 0.5)
