"""An EDF or BDF file with new samples in some of its signals."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from unbraid.io.formats import stored
from unbraid.io.formats.edf.header import Calibration, outward, set_calibration
from unbraid.io.formats.edf.records import Records, levels_of, whole_records
from unbraid.io.recording import Original, Recording, listing
from unbraid.io.rows import Array, Rows, span, value_range


@dataclass(frozen=True)
class EdfFile(Original):
    records: Records
    places: list[int]
    """Each channel's place among the file's signals."""
    calibrations: list[Calibration]
    scales: list[float]
    """From each channel's unit in the file to the recording's."""

    def write_copy(self, target: Path, recording: Recording) -> list[str]:
        """Byte for byte, but for the samples that changed and a range that they outgrew."""
        calibrations = {k: self.calibrations[k] for k in recording.changed_channels()}
        done = self._write(target, recording.data, calibrations)
        if done == recording.n_samples:
            return []
        rest = replace(recording, data=span(recording.data, done, recording.n_samples))
        low, high = finite_range(rest, list(calibrations))
        for k, calibration in calibrations.items():
            ends = np.array([low[k], high[k]])
            if not _holds(calibration, levels_of(ends, self.scales[k], calibration)):
                wanted = (*calibration.physical, *ends / self.scales[k])
                digital = stored.limits(self.records.header.number)
                calibrations[k] = Calibration(outward(min(wanted), max(wanted)), digital)
        done = self._write(target, recording.data, calibrations)
        assert done == recording.n_samples
        return []

    def _write(self, target: Path, data: Rows, calibrations: dict[int, Calibration]) -> int:
        """Returns how many samples were written. It stops at one outside its signal's range."""
        header, done = self.records.header, 0
        content = bytearray(header.content)
        for k, calibration in calibrations.items():
            if calibration != self.calibrations[k]:
                set_calibration(content, self.places[k], calibration)
        per_record = header.signals[self.places[0]].samples_per_data_record
        with target.open("wb") as file:
            file.write(content)
            for block in whole_records(data, per_record):
                records = self.records.read(done, len(block) // per_record)
                for k, calibration in calibrations.items():
                    levels = levels_of(block[:, k], self.scales[k], calibration)
                    if not _holds(calibration, levels):
                        return done * per_record
                    part = records[:, header.parts[self.places[k]]]
                    stored.pack(levels.reshape(part.shape), part)
                file.write(records.view(np.uint8).data)
                done += len(records)
            self.records.file.copy_to(file, self.records.offset(done))
        return done * per_record


def finite_range(recording: Recording, picks: list[int]) -> tuple[Array, Array]:
    """Each channel's least and greatest value. Those of the picks must be numbers."""
    low, high = value_range(recording.data)
    if odd := [recording.channels[k].name for k in picks if not np.isfinite(high[k] - low[k])]:
        raise ValueError(f"EDF and BDF cannot hold the NaN or infinity in {listing(odd)}")
    return low, high


def _holds(calibration: Calibration, levels: Array) -> bool:
    least, most = sorted(calibration.digital)
    return bool(least <= levels.min() and levels.max() <= most)
