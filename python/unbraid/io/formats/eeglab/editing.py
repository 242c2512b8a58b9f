"""An EEGLAB data set with new samples, and perhaps new components."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unbraid.io import units
from unbraid.io.formats import stored
from unbraid.io.formats.arrays import ArrayForm
from unbraid.io.formats.matlab import editing
from unbraid.io.formats.matlab.signal import Signal, Value
from unbraid.io.formats.matlab.variables import Address
from unbraid.io.formats.stored import SourceFile, Stored
from unbraid.io.recording import Channel, Original, Recording
from unbraid.io.rows import Array, LazyRows, Rows

MICROVOLT = 1e-6


@dataclass(frozen=True)
class SetFile(Original):
    file: SourceFile
    home: Address
    """Where the set's fields lie: in the struct EEG, or at the top."""
    fields: frozenset[str]
    has_components: bool
    form: ArrayForm
    microvolts: Rows
    samples: Stored | None
    """None if they lie in the `.set` file itself."""

    def files_at(self, target: Path) -> list[Path]:
        own = super().files_at(target)
        if own and self.samples:
            return [*own, target.with_suffix(self.samples.file.path.suffix)]
        return own

    def write_copy(self, target: Path, recording: Recording) -> list[str]:
        width, changed = len(recording.channels), recording.changed_channels()
        kept = sorted(set(range(width)) - set(changed))

        def fetch(start: int, stop: int) -> Array:
            block = recording.data[start:stop] * (1 / MICROVOLT)
            if kept:
                block[:, kept] = self.microvolts[start:stop][:, kept]
            return block

        data = LazyRows(recording.data.shape, float, fetch)
        values, notes = component_fields(recording, np.full(width, 1 / MICROVOLT)), []
        if values and self.has_components:  # Its dipoles, labels and marks describe those.
            values, notes = {}, ["The set keeps its own components, and does not get the model's."]
        if self.samples:
            data_file = self.files_at(target)[1]
            stored.write_edited([self.samples], data_file, data, range(width))
            values |= dict.fromkeys(self.fields & {"data", "datfile"}, data_file.name)
        else:
            values["data"] = Signal(data, self.form)
        addressed = {(*self.home, name): value for name, value in values.items()}
        return [*notes, *editing.write_copy(self.file, target, addressed)]


def stored_scale(channel: Channel) -> float:
    """From a channel's unit to EEGLAB's. Numbers with no unit are taken for microvolts."""
    unit, factor = units.in_si(channel.unit)
    # MNE takes every channel of a set for microvolts, and so would shrink a trigger's codes.
    return factor / MICROVOLT if unit in ("V", "T", "T/m") or channel.type == "stim" else 1.0


def component_fields(recording: Recording, scales: Array) -> dict[str, Value]:
    """As EEGLAB leaves them when it removes components: without those, and with no activations."""
    if (found := recording.decomposition) is None:
        return {}
    left = [k for k in range(len(found.unmixing)) if k not in found.removed]
    scales = scales[list(found.picks)]
    return {
        "icaweights": found.unmixing[left] / scales,
        "icasphere": np.eye(len(scales)),
        "icawinv": found.mixing[:, left] * scales[:, None],
        "icachansind": np.add(found.picks, 1),
        "icaact": np.empty((0, 0)),
    }
