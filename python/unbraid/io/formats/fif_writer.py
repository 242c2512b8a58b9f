"""FIF, streamed through MNE."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path
from typing import Any

import mne
import numpy as np

from unbraid.io.recording import Recording
from unbraid.io.rows import Array, Rows, block_length, by_channel

BUFFER_SAMPLES = 8192
"""FIF stores, and MNE handles, the samples in buffers. Short ones cost time."""


class _StreamedRaw(mne.io.BaseRaw):  # type: ignore[misc]
    """MNE saves a Raw that is not preloaded a buffer at a time."""

    def __init__(self, info: Any, rows: Rows, first_sample: int) -> None:
        length = block_length(rows)
        block_at = lru_cache(maxsize=1)(lambda k: by_channel(rows[k * length : (k + 1) * length]))
        super().__init__(
            info,
            first_samps=[first_sample],
            last_samps=[first_sample + rows.shape[0] - 1],
            raw_extras=[{"block_at": block_at, "length": length, "first": first_sample}],
            verbose="error",
        )

    @property
    def times(self) -> Array:
        """Saving asks only for their number, and the real ones take 8 bytes a sample."""
        return np.broadcast_to(np.nan, self.n_times)

    def _read_segment_file(
        self, data: Array, idx: Any, fi: int, start: int, stop: int, _cals: Any, _mult: Any
    ) -> None:
        source = self._raw_extras[fi]
        first, position = start - source["first"], 0
        while position < stop - start:
            k, offset = divmod(first + position, source["length"])
            piece = source["block_at"](k)[offset : offset + stop - start - position]
            data[:, position : position + len(piece)] = piece.T[idx]
            position += len(piece)


def write(path: Path, recording: Recording) -> list[str]:
    rate, timing = recording.sample_rate, recording.timing
    assert rate is not None
    info = measurement_info(recording)
    if timing is not None:
        info.set_meas_date(timing.info["meas_date"])
    raw = _StreamedRaw(info, recording.data, 0 if timing is None else timing.first_samp)
    events, names = recording.events, set(recording.channel_names)
    annotations = mne.Annotations(
        [event.start / rate for event in events],
        [event.length / rate for event in events],
        [event.text for event in events],
        ch_names=[[name for name in event.channels if name in names] for event in events],
        extras=[dict(event.extras) for event in events],
    )
    raw.set_annotations(annotations, verbose="error")
    raw.save(
        path,
        fmt="double" if _needs_double(recording) else "single",
        buffer_size_sec=BUFFER_SAMPLES / rate,
        verbose="error",
    )
    return []


def measurement_info(recording: Recording) -> Any:
    """An `mne.Info` of the recording's channels, with all that the input's own held."""
    known = mne.io.get_channel_type_constants()
    types = [c.type if c.type in known else "misc" for c in recording.channels]
    if "raw" not in recording.origin:
        info = mne.create_info(recording.channel_names, recording.sample_rate, types, "error")
    else:
        info = mne.Info(recording.origin["raw"].info.copy(), sfreq=recording.sample_rate)
        if recording.channel_names != info.ch_names:
            picks = [info.ch_names.index(name) for name in recording.channel_names]
            info = mne.pick_info(info, picks, verbose="error")
        changed = zip(recording.channel_names, types, info.get_channel_types(), strict=True)
        info.set_channel_types(
            {name: new for name, new, old in changed if new != old},
            on_unit_change="ignore",
            verbose="error",
        )
    info["bads"] = [channel.name for channel in recording.channels if channel.bad]
    return info


def _needs_double(recording: Recording) -> bool:
    if recording.timing is None:
        # Time stamps, for one, do not survive single precision.
        return recording.data.dtype == np.float64
    return recording.format == "fif" and recording.timing.orig_format in ("double", "int")
