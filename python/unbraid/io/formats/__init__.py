"""The file formats: a line here and a module each. A module is imported only when it is needed.

A module has `read(path, options)` and, if it makes new files, `write(path, recording)`. To have
its files edited and not rebuilt, `read` gives the recording an `Original`.
"""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath
from typing import Any, Literal


@dataclass(frozen=True)
class Format:
    name: str
    """What `Recording.format` says. All kinds of sound file share one."""
    module: str
    read: tuple[str, ...]
    written: tuple[str, ...] = ()
    companions: tuple[str, ...] = ()
    """The endings of the files that are written beside a new one."""
    sources: str = "fif"
    """The format that suits the sources of such a recording."""
    is_read_only: bool = False
    """Whether not even an edited copy can be written."""
    needs_rate: bool = False
    holds_complex: bool = True
    trials: Literal["none", "equal", "any"] = "none"
    """The trials that it holds. Others are written end to end, with a boundary at each join."""
    holds_events: bool = False
    holds_positions: bool = False
    most_channels: int | None = None
    is_typed: bool = False
    """Whether its reader's channel types are final: stated, or found by `roles.identify`."""

    @property
    def code(self) -> Any:
        return import_module(f"{__name__}.{self.module}")


_SOUND: dict[str, Any] = {"sources": "wav", "needs_rate": True, "holds_complex": False}
_TIMED: dict[str, Any] = {"needs_rate": True, "holds_events": True}
_EEG: dict[str, Any] = {**_TIMED, "holds_complex": False}
_PLACED: dict[str, Any] = {**_EEG, "holds_positions": True}
_FIF = (".fif", ".fif.gz")
_TABLE: dict[str, Any] = {"sources": "csv", "is_typed": True}
_TEXT = (".csv", ".tsv", ".txt", ".dat")

FORMATS = (
    Format("npy", "npy", (".npy",), (".npy",), sources="npy"),
    Format("wav", "sound", (".wav",), (".wav",), most_channels=1024, **_SOUND),
    Format("wav", "sound", (".flac",), (".flac",), most_channels=8, **_SOUND),
    Format("wav", "sound", (".rf64", ".w64", ".aif", ".aiff"), **_SOUND),
    Format("wav", "sound", (".mp3",), is_read_only=True, **_SOUND),
    Format("csv", "table", (*_TEXT, ".tab", ".asc"), _TEXT, **_TABLE),
    Format("excel", "excel", (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), **_TABLE),
    Format("mat", "matlab", (".mat",), (".mat",), sources="mat", trials="any"),
    Format("fif", "fif", _FIF, _FIF, trials="equal", holds_positions=True, is_typed=True, **_TIMED),
    Format("edf", "edf", (".edf",), (".edf",), **_EEG),
    Format("bdf", "edf", (".bdf",), (".bdf",), **_EEG),
    Format("eeglab", "eeglab", (".set",), (".set",), trials="equal", **_PLACED),
    Format("brainvision", "brainvision", (".vhdr",), (".vhdr",), (".vmrk", ".eeg"), **_PLACED),
    Format("gdf", "gdf", (".gdf",), is_read_only=True),
    Format("wfdb", "physionet", (".hea",), is_read_only=True),
    Format("xdf", "xdf", (".xdf", ".xdfz"), is_read_only=True),
    Format("sigmf", "radio", (".sigmf-meta", ".sigmf-data", ".sigmf"), sources="npy"),
)
READ = {ending: kind for kind in FORMATS for ending in kind.read}
WRITTEN = {ending: kind for kind in FORMATS for ending in kind.written}


def named(name: str) -> Format:
    return next(kind for kind in FORMATS if kind.name == name)


def ending_of(path: PurePath) -> str:
    """In lower case, with its point."""
    return ".fif.gz" if path.name.lower().endswith(".fif.gz") else path.suffix.lower()
