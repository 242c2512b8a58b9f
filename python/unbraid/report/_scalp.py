"""Scalp maps: sensor positions flattened onto a disc, and patterns interpolated between them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

PIXELS = 96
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


def scalp_layouts(info: Any) -> list[ScalpLayout]:
    """A layout for each type of sensor in an `mne.Info` that has enough known positions."""
    types = np.array(info.get_channel_types())
    layouts = []
    for kind, title in TYPE_NAMES.items():
        channels = np.flatnonzero(types == kind)
        positions = np.array([info["chs"][c]["loc"][:3] for c in channels]).reshape(-1, 3)
        if kind == "eeg" and len(channels) and not _is_known(positions).any():
            positions = _standard_positions([info["ch_names"][c] for c in channels])
            title = "EEG, standard positions"
        known = _is_known(positions)
        points, place_of_channel = np.unique(positions[known].round(4), axis=0, return_inverse=True)
        if len(points) < MIN_SENSORS:
            continue
        if kind != "eeg" and info["dev_head_t"] is not None:
            points = points @ info["dev_head_t"]["trans"][:3, :3].T
        places = _flatten(points)
        if np.linalg.matrix_rank(places - places.mean(axis=0), tol=0.05) < 2:
            continue  # sensors in a line span no map
        layouts.append(
            ScalpLayout(
                title,
                channels[known],
                place_of_channel.reshape(-1),
                places,
                _interpolation(places),
                is_signed=kind != "grad" or len(points) == known.sum(),
            )
        )
    return layouts


def _interpolation(places: NDArray[np.float64]) -> NDArray[np.float64]:
    """A thin-plate spline, held to the nearest sensors' values on a ring around the head.

    Left free it would run on beyond the last sensors, and paint poles that were never measured.
    """
    from scipy.interpolate import RBFInterpolator

    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    ring = 1.1 * np.column_stack([np.cos(angles), np.sin(angles)])
    nearness = np.linalg.norm(ring[:, None] - places, axis=2) ** -6
    values = np.vstack([np.eye(len(places)), nearness / nearness.sum(axis=1, keepdims=True)])
    spline = RBFInterpolator(np.vstack([places, ring]), values, smoothing=1e-6)
    axis = (np.arange(PIXELS) + 0.5) * 2 / PIXELS - 1
    return np.asarray(spline(np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)))


def _is_known(positions: NDArray[np.float64]) -> NDArray[np.bool_]:
    return np.asarray(np.isfinite(positions).all(axis=1) & positions.any(axis=1))


def _standard_positions(names: list[str]) -> NDArray[np.float64]:
    """Positions of the 10-05 system, for names such as "Fc5." or "EEG Fp1-Ref"."""
    import mne

    montage = next(name for name in mne.channels.get_builtin_montages() if name.endswith("_1005"))
    table = mne.channels.make_standard_montage(montage).get_positions()["ch_pos"]
    by_name = {name.lower(): position for name, position in table.items()}
    # A bipolar channel such as "Fp1-F7" has no one position, and stays unmatched.
    bare = [re.sub(r"^eeg\W*|(-(ref|le|avg|[am][12]))?\W*$", "", name.lower()) for name in names]
    return np.array([by_name.get(name, np.full(3, np.nan)) for name in bare])


def _flatten(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Azimuthal equidistant projection from the top of the best-fitting sphere."""
    spread = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    if spread[2] < 0.01 * spread[0]:  # a drawing of the cap, flat already
        flat = points[:, :2] - (points[:, :2].min(axis=0) + points[:, :2].max(axis=0)) / 2
        return np.asarray(0.95 * flat / (np.hypot(*flat.T).max() or 1))
    # |p|² = 2 p·c + (r² − |c|²) is linear in the centre c.
    design = np.column_stack([2 * points, np.ones(len(points))])
    x, y, z = (points - np.linalg.lstsq(design, (points**2).sum(axis=1), rcond=None)[0][:3]).T
    polar, azimuth = np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)
    radius = 0.95 * polar / max(polar.max(), np.pi / 2)
    return np.column_stack([radius * np.cos(azimuth), radius * np.sin(azimuth)])
