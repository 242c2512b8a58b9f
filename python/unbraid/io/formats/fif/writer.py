"""A new FIF file. A continuous one is streamed."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import mne
import numpy as np

from unbraid.io.formats import ending_of
from unbraid.io.formats.mne_objects import measurement_info
from unbraid.io.recording import Event, Measurement, Recording
from unbraid.io.rows import Array, LazyRows, Rows, by_channel, read_ahead

BUFFER_SAMPLES = 8192
"""FIF stores, and MNE handles, the samples in buffers. Short ones cost time."""


class _StreamedRaw(mne.io.BaseRaw):  # type: ignore[misc]
    """MNE saves a Raw that is not preloaded a buffer at a time."""

    def __init__(self, info: Any, rows: Rows, first_sample: int) -> None:
        turned = read_ahead(LazyRows(rows.shape, rows.dtype, lambda a, b: by_channel(rows[a:b])))
        super().__init__(
            info,
            first_samps=[first_sample],
            last_samps=[first_sample + rows.shape[0] - 1],
            raw_extras=[{"rows": lambda a, b: turned[a - first_sample : b - first_sample]}],
            dtype=np.result_type(rows.dtype, np.float64).type,
            verbose="error",
        )

    @property
    def times(self) -> Array:
        """Saving asks only for their number, and the real ones take 8 bytes a sample."""
        return np.broadcast_to(np.nan, self.n_times)

    def _read_segment_file(
        self, data: Array, idx: Any, fi: int, start: int, stop: int, _cals: Any, _mult: Any
    ) -> None:
        data[:] = self._raw_extras[fi]["rows"](start, stop).T[idx]


def write(path: Path, recording: Recording) -> list[str]:
    measurement = recording.measurement or Measurement()
    # Time stamps, for one, do not survive single precision.
    is_single = measurement.single_precision or recording.data.dtype in (np.float32, np.complex64)
    options = {"fmt": "single" if is_single else "double", "verbose": "error"}
    ending = ending_of(path)
    accepted = path.with_name(path.name[: -len(ending)] + ending)  # MNE refuses capitals.
    recording = recording.in_si_units()
    assert recording.sample_rate is not None
    if recording.trials:
        _epochs(recording, measurement.epochs).save(accepted, **options)
    else:
        raw = _StreamedRaw(measurement_info(recording), recording.data, measurement.first_sample)
        raw.set_annotations(_annotations(recording, list(recording.events)), verbose="error")
        raw.save(accepted, buffer_size_sec=BUFFER_SAMPLES / recording.sample_rate, **options)
    accepted.rename(path)
    return []


def _epochs(recording: Recording, template: Any) -> Any:
    data = recording.data[:].reshape(len(recording.trials), -1, len(recording.channels))
    arguments = (data.transpose(0, 2, 1), measurement_info(recording))
    options = {"tmin": recording.trial_start, "proj": False, "on_missing": "ignore"}
    if template is not None and len(template) == len(data):
        kept = ("events", "event_id", "metadata", "selection", "drop_log")
        options |= {name: getattr(template, name) for name in kept}
        epochs = mne.EpochsArray(*arguments, **options, verbose="error")
        epochs.baseline = template.baseline
        return epochs.set_annotations(template.annotations, on_missing="ignore", verbose="error")
    table, codes = recording.trial_table()
    epochs = mne.EpochsArray(*arguments, table, event_id=codes, **options, verbose="error")
    others = _annotations(recording, recording.events_within_trials())
    return epochs.set_annotations(others, verbose="error")


def _annotations(recording: Recording, events: list[Event]) -> Any:
    rate, names = recording.sample_rate or 1, set(recording.channel_names)
    return mne.Annotations(
        [event.start / rate for event in events],
        [event.length / rate for event in events],
        [event.text for event in events],
        ch_names=[[name for name in event.channels if name in names] for event in events],
        extras=[dict(event.extras) for event in events],
    )
