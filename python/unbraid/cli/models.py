"""Models in files: unbraid's own, MNE's, and EEGLAB's. Also `export`."""

from __future__ import annotations

import warnings
from dataclasses import replace
from pathlib import Path

from unbraid._model import Model
from unbraid._preparation import Matched, matching, rooms
from unbraid._preparation.rooms import MatchedRoom
from unbraid._room_model import ConvolutiveModel, load_model
from unbraid.io.formats import ending_of
from unbraid.io.recording import Recording

MNE_ENDINGS = (".fif", ".fif.gz")


def load(path: Path) -> Model | ConvolutiveModel:
    if ending_of(path) not in MNE_ENDINGS:
        return load_model(path)
    from mne.preprocessing import read_ica

    from unbraid._mne_models import from_mne

    path.open("rb").close()  # The system words a missing or forbidden file best.
    try:
        ica = read_ica(path, verbose="error")
    # MNE meets a damaged file with any exception at all.
    except Exception as error:
        raise ValueError(f"{path} is damaged, or is no ICA that MNE saved ({error})") from error
    return from_mne(ica)


def match(
    model: Model | ConvolutiveModel, recording: Recording, track: matching.Tracker
) -> Matched | MatchedRoom:
    if isinstance(model, ConvolutiveModel):
        return rooms.match(model, recording, track)
    return matching.match(model, recording, track)


def save_for_mne(path: Path, found: Matched) -> None:
    from unbraid._mne_models import to_mne
    from unbraid.io.formats.mne_objects import measurement_info

    recording = found.recording
    if recording.sample_rate is None:
        raise ValueError("MNE needs a sample rate; give it with --sample-rate")
    names = [recording.channels[k].name for k in found.picks]
    if not all(found.model.metadata["channel_units"]):
        message = "the recording states no unit, so MNE will take its values for volts or teslas"
        warnings.warn(message, stacklevel=1)
    ica = to_mne(replace(found.model, channel_names_=names), measurement_info(recording))
    # MNE takes only endings in lower case.
    written = path.with_name(f"model-ica{ending_of(path)}")
    ica.save(written, verbose="error")
    written.rename(path)
