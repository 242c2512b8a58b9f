"""MNE with Picard and ICLabel, as mne-icalabel's documentation sets it up.

Run as `python peer.py FOLDER FILE...`. It fits one model to the files, and writes each to FOLDER
without the components that ICLabel calls neither brain nor other.
"""

import sys
from pathlib import Path
from typing import Any

import mne
from mne_icalabel import label_components


def read(path: Path) -> Any:
    raw = mne.io.read_raw(path, preload=True)
    if raw.get_montage() is None:
        raw.rename_channels(lambda name: name.strip("."))
        raw.set_montage("colin27_1005", match_case=False)
    return raw.set_eeg_reference("average")


def main(folder: Path, paths: list[Path]) -> None:
    mne.set_log_level("error")
    runs = [read(path) for path in paths]
    highest = 100 if runs[0].info["sfreq"] > 200 else None
    filtered = mne.concatenate_raws([run.copy().filter(1, highest) for run in runs])
    ica = mne.preprocessing.ICA(
        len(filtered.ch_names) - 1,
        method="picard",
        fit_params={"ortho": False, "extended": True},
        random_state=0,
    ).fit(filtered)
    names = label_components(filtered, ica, "iclabel")["labels"]
    ica.exclude = [k for k, name in enumerate(names) if name not in ("brain", "other")]
    folder.mkdir()
    ica.save(folder / "model-ica.fif")
    for path, run in zip(paths, runs, strict=True):
        ica.apply(run).save(folder / f"{path.stem}.fif")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
