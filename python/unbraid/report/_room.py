"""report.html for a room: a player and a spectrogram for the mixture and for each source."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from unbraid._room_model import ConvolutiveModel
from unbraid._samples import as_reader
from unbraid.report import _page
from unbraid.report._drawing import Axis, Chart, Raster

FRAME_SECONDS = 0.032
HIGHEST_FREQUENCY = 8000
MOST_COLUMNS = 1100
RANGE_DB = 70
CANDIDATE_EXCERPTS = 16


def write_room_report(
    path: str | os.PathLike[str],
    model: Any,
    X: Any,
    *,
    clean_command: Sequence[str | os.PathLike[str]] | None = None,
    title: str | None = None,
) -> None:
    """Write the report of a `ConvolutiveICA` or its model on `X`, whole or not at all.

    The keywords are those of `write_report`.
    """
    room = getattr(model, "model_", model)
    if not isinstance(room, ConvolutiveModel):
        raise ValueError(f"a fitted ConvolutiveICA or a ConvolutiveModel is needed, not {model!r}")
    mixture = as_reader(X)
    sources = room.lazy_sources(mixture)
    rate, n_tracks = room.sample_rate_, room.n_components_ + 1
    length = min(round(_page.MAX_SOUND_SECONDS * rate), _page.MAX_SOUND_SAMPLES // n_tracks)
    starts = np.linspace(0, max(len(mixture) - length, 0), CANDIDATE_EXCERPTS).astype(int)
    starts = starts[:: -(-CANDIDATE_EXCERPTS * length // len(mixture))]
    powers = np.array([sources[start : start + length].var(axis=0) for start in starts])

    # A speaker who is silent where the others are heard best gets an excerpt of their own.
    shared = np.log(powers + np.finfo(powers.dtype).tiny).sum(axis=1).argmax()
    chosen = np.where(powers[shared] > 0.1 * powers.max(axis=0), shared, powers.argmax(axis=0))
    heard = mixture[starts[shared] : starts[shared] + length][:, room.reference_]
    sounds = [(starts[shared], heard - room.mean_[room.reference_])]
    sounds += [(at, sources[at : at + length][:, k]) for k, at in enumerate(starts[chosen])]
    levels = [_levels_db(sound, rate) for _, sound in sounds]
    loudest = max(level.max() for level in levels)
    mixed, *separated = (
        {"sound": sound, "chart": _chart(level - loudest, start, len(sound), rate)}
        for (start, sound), level in zip(sounds, levels, strict=True)
    )
    _page.write_page(
        path,
        "room.html",
        title=title or "Separation report",
        model=room,
        seconds=len(mixture) / rate,
        mixture=mixed,
        sources=separated,
        playable=_page.PLAYABLE_RATES[0] <= rate <= _page.PLAYABLE_RATES[1],
        command=_page.command_around_list(clean_command),
    )


def _levels_db(sound: NDArray[Any], rate: float) -> NDArray[Any]:
    """Frequencies x times."""
    frame = round(FRAME_SECONDS * rate)
    hop = max(frame // 4, len(sound) // MOST_COLUMNS)
    frames = sliding_window_view(np.pad(sound, frame // 2), frame - 1)[::hop]
    spectra = np.fft.rfft(frames * np.hanning(frame - 1))
    shown = np.abs(spectra[:, : round(HIGHEST_FREQUENCY * FRAME_SECONDS)])
    return 20 * np.log10(shown.T + np.finfo(shown.dtype).tiny)


def _chart(levels: NDArray[Any], start: int, length: int, rate: float) -> Chart:
    return Chart(
        "spectrogram",
        "frequency (Hz) over time (s)",
        Axis.linear(start / rate, (start + length) / rate, 10),
        Axis.linear(0, min(HIGHEST_FREQUENCY, rate / 2), 4),
        raster=Raster(1 + levels / RANGE_DB),
    )
