"""Scalp maps: sensor positions flattened onto a disc, and patterns interpolated between them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unbraid import _core
from unbraid._positions import positions_of, type_of
from unbraid.io.recording import Channel

PIXELS = 64
MIN_SENSORS = 4
TYPE_NAMES = {"eeg": "EEG", "mag": "magnetometers", "grad": "gradiometers"}


@dataclass(frozen=True)
class ScalpLayout:
    """The sensors of one type. Planar gradiometers share places, and show their pair's norm."""

    title: str
    channels: NDArray[np.intp]
    place_of_channel: NDArray[np.intp]
    places: NDArray[np.float64]  # on the unit disc, nose up
    interpolation: NDArray[np.float64]  # pixels × places
    is_signed: bool

    def image(self, pattern: NDArray[Any]) -> NDArray[np.float64]:
        """The pattern over the square around the disc, bottom row first, scaled to ±1."""
        values = pattern[self.channels]
        if not self.is_signed or np.iscomplexobj(values):
            values = np.abs(values)
        if self.is_signed:
            sharing = np.bincount(self.place_of_channel)
            at_places = np.bincount(self.place_of_channel, values) / sharing
        else:
            at_places = np.sqrt(np.bincount(self.place_of_channel, values**2))
        image = self.interpolation @ (at_places / (np.abs(at_places).max() or 1))
        return np.clip(image, -1 if self.is_signed else 0, 1).reshape(PIXELS, PIXELS)


def scalp_layouts(channels: Sequence[Channel]) -> list[ScalpLayout]:
    """A layout for each type of sensor that has enough known positions."""
    positions = positions_of(channels)
    layouts = []
    for kind, title in TYPE_NAMES.items():
        known = [k for k, at in enumerate(positions) if at and type_of(channels[k], at) == kind]
        points, place_of_channel = np.unique(
            np.reshape([positions[k] for k in known], (-1, 3)).round(4), axis=0, return_inverse=True
        )
        if len(points) < MIN_SENSORS:
            continue
        if channels[known[0]].position is None:
            title = "EEG, standard positions"
        places = _core.flatten_positions(points)
        places *= 0.95 / max(np.hypot(*places.T).max(), 1)
        if np.linalg.matrix_rank(places - places.mean(axis=0), tol=0.05) < 2:
            continue  # sensors in a line span no map
        layouts.append(
            ScalpLayout(
                title,
                np.array(known),
                place_of_channel.reshape(-1),
                places,
                _interpolation(places),
                is_signed=kind != "grad" or len(points) == len(known),
            )
        )
    return layouts


def _interpolation(places: NDArray[np.float64]) -> NDArray[np.float64]:
    """A spline, held to the nearest sensors' values on a ring around the head.

    Left free it would run on beyond the last sensors, and paint poles that were never measured.
    """
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    ring = 1.1 * np.column_stack([np.cos(angles), np.sin(angles)])
    nearness = np.linalg.norm(ring[:, None] - places, axis=2) ** -6
    values = np.vstack([np.eye(len(places)), nearness / nearness.sum(axis=1, keepdims=True)])
    axis = (np.arange(PIXELS) + 0.5) * 2 / PIXELS - 1
    pixels = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    return np.asarray(_core.interpolate_maps(np.vstack([places, ring]) / 2, values, pixels / 2))
