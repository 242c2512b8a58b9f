"""The recordings of a BIDS study, and what its tables say about them."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import mne_bids

from unbraid import io
from unbraid.io.recording import Event, Recording

DATATYPES = ("eeg", "meg", "ieeg")
COMPANIONS = (".json", ".tsv", ".eeg", ".vmrk", ".fdt", ".mrk", ".lock")
NOT_OF_A_SUBJECT = ("sub-emptyroom_", "_acq-calibration_", "_acq-crosstalk_")


@dataclass(frozen=True)
class Session:
    """The runs that share a model: of one subject, session, kind of data and acquisition."""

    name: str
    files: list[Path]


def sessions(root: Path) -> list[Session]:
    runs: dict[tuple[str, str], list[Path]] = {}
    for kind in DATATYPES:
        patterns = (f"sub-*/{level}{kind}/sub-*_{kind}.*" for level in ("", "ses-*/"))
        for path in sorted(path for pattern in patterns for path in root.glob(pattern)):
            entities = dict(part.split("-", 1) for part in path.name.split("_") if "-" in part)
            # MNE reads all parts of a split file through the first.
            is_first = entities.get("split", "1").lstrip("0") == "1"
            is_data = path.suffix.lower() not in COMPANIONS
            if is_first and is_data and not any(word in path.name for word in NOT_OF_A_SUBJECT):
                parts = [
                    f"{key}-{entities[key]}" for key in ("sub", "ses", "acq") if key in entities
                ]
                runs.setdefault(("_".join(parts), kind), []).append(path)
    several_kinds = len({kind for _, kind in runs}) > 1
    return [
        Session(f"{name}_{kind}" if several_kinds else name, files)
        for (name, kind), files in sorted(runs.items())
    ]


def channel_table(root: Path, path: Path) -> Path | None:
    """The channels.tsv that applies to a recording. It may lie in a folder above."""
    found = _bids_path(root, path).find_matching_sidecar("channels", ".tsv", on_error="ignore")
    return found and Path(found)


def with_tables(root: Path, recording: Recording) -> tuple[Recording, list[Event]]:
    """The recording with the types, bad channels and positions of its tables, and their events."""
    path = recording.files[0]
    reader = mne_bids.read_epochs_bids if recording.trials else mne_bids.read_raw_bids
    try:
        with warnings.catch_warnings(action="ignore"):
            stated = io.from_mne(reader(_bids_path(root, path), verbose="error"))
    except MemoryError:
        raise
    # mne-bids meets a faulty table with any exception at all.
    except Exception as error:
        raise ValueError(f"cannot read the tables of {path}: {error}") from error
    by_name = {channel.name: channel for channel in stated.channels}
    has_types = channel_table(root, path) is not None
    channels = [
        replace(
            channel,
            type=other.type if has_types else channel.type,
            bad=other.bad,
            position=other.position or channel.position,
        )
        for channel in recording.channels
        for other in [by_name.get(channel.name, channel)]
    ]
    # Where the channels differ in rate, MNE counts samples at the highest.
    pace = (recording.sample_rate or 1) / (stated.sample_rate or 1)
    events = [
        replace(event, start=event.start * pace, length=event.length * pace)
        for event in stated.events
        if event.marks_bad or event.marks_break
    ]
    return replace(recording, channels=channels), events


def _bids_path(root: Path, path: Path) -> Any:
    found = mne_bids.get_bids_path_from_fname(path, check=False, verbose="error")
    return found.update(root=root, datatype=path.parent.name, check=False)
