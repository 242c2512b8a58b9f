"""For each format, the shortest ways to read and to write it with its field's library."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import edfio
import eeglabio.raw
import mne
import numpy as np
import pybv
import scipy.io
import sigmf
import soundfile

RATE = 1000.0


class Library(NamedTuple):
    read: Callable[[Path], Any]
    """Gives samples × channels."""
    create: Callable[[Path, Any], object]
    edit: Callable[[Path, Path], object] | None = None
    """Where that is shorter than creating a file of what was read."""

    def copy(self, source: Path, target: Path) -> None:
        """Reads the samples as numbers, and writes them again."""
        if self.edit:
            self.edit(source, target)
        else:
            self.create(target, self.read(source))


def _names(x: Any) -> list[str]:
    return [f"E{k}" for k in range(x.shape[1])]


def _read_raw(path: Path) -> Any:
    return mne.io.read_raw(path, verbose="error").get_data().T


def _create_fif(path: Path, x: Any) -> None:
    info = mne.create_info(_names(x), RATE, "eeg")
    mne.io.RawArray(x.T, info, verbose="error").save(path, verbose="error")


def _edit_fif(source: Path, target: Path) -> None:
    mne.io.read_raw_fif(source, preload=True, verbose="error").save(target, verbose="error")


def _edf(read: Any, file_type: Any, signal_type: Any) -> Library:
    def create(path: Path, x: Any) -> None:
        signals = [signal_type(x[:, k] * 1e3, RATE, label=n) for k, n in enumerate(_names(x))]
        file_type(signals, annotations=[]).write(path)

    def edit(source: Path, target: Path) -> None:
        file = read(source)
        for signal in file.signals:
            signal.update_data(signal.data)
        file.write(target)

    return Library(lambda path: [signal.data for signal in read(path).signals], create, edit)


def _sound(subtype: str) -> Library:
    return Library(
        lambda path: soundfile.read(path, dtype="float32")[0],
        partial(soundfile.write, samplerate=int(RATE), subtype=subtype),
    )


def _create_brainvision(path: Path, x: Any) -> None:
    pybv.write_brainvision(
        data=x.T, sfreq=RATE, ch_names=_names(x), fname_base=path.stem, folder_out=path.parent
    )


def _create_sigmf(path: Path, x: Any) -> None:
    x.tofile(data := path.with_suffix(".sigmf-data"))
    fields = {"core:datatype": "rf32_le", "core:num_channels": x.shape[1], "core:sample_rate": RATE}
    described = sigmf.SigMFFile(data_file=data, global_info=fields)
    described.add_capture(0)
    described.tofile(path)


LIBRARIES = {
    "npy": Library(np.load, np.save),
    "wav": _sound("PCM_16"),
    "flac": _sound("PCM_16"),
    "csv": Library(
        partial(np.loadtxt, delimiter=","), partial(np.savetxt, fmt="%.9g", delimiter=",")
    ),
    "mat": Library(
        lambda path: scipy.io.loadmat(path)["data"],
        lambda path, x: scipy.io.savemat(path, {"data": x}),
    ),
    "fif": Library(_read_raw, _create_fif, _edit_fif),
    "edf": _edf(edfio.read_edf, edfio.Edf, edfio.EdfSignal),
    "bdf": _edf(edfio.read_bdf, edfio.Bdf, edfio.BdfSignal),
    "set": Library(_read_raw, lambda path, x: eeglabio.raw.export_set(path, x.T, RATE, _names(x))),
    "vhdr": Library(_read_raw, _create_brainvision),
    "sigmf-meta": Library(lambda path: sigmf.fromfile(path).read_samples(), _create_sigmf),
}
