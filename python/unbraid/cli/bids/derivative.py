"""The folder of a cleaned study: its description, and the tables that go with the recordings."""

from __future__ import annotations

import csv
import json
import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import unbraid
from unbraid.cli.bids import dataset
from unbraid.io.staging import staged

DESCRIPTION = "dataset_description.json"
REPORTS, TABLE, PAGE = "reports", "study.tsv", "study.html"
SIDECAR_ENDINGS = (".json", ".tsv", ".tsv.gz")


class _Tsv(csv.excel_tab):
    lineterminator = "\n"


def is_ours(folder: Path) -> bool:
    """Whether an earlier `clean` began this derivative."""
    try:
        return _description(folder)["GeneratedBy"][0]["Name"] == "unbraid"
    except (OSError, ValueError, LookupError, TypeError):
        return False


def begin(root: Path, output: Path, overwrite: bool) -> None:
    """Writes the description, and copies the files of the study as a whole."""
    source = _description(root)
    description: dict[str, Any] = {
        "Name": f"{source.get('Name') or root.resolve().name}, cleaned by ICA",
        "BIDSVersion": source.get("BIDSVersion", "1.10.0"),
        "DatasetType": "derivative",
        "GeneratedBy": [{"Name": "unbraid", "Version": unbraid.__version__}],
        "SourceDatasets": [{"URL": root.resolve().as_uri()}],
        **{key: source[key] for key in ("License", "Authors") if key in source},
    }
    shared = _sidecars(root, DESCRIPTION)
    with staged(output, [root / DESCRIPTION, *shared], overwrite) as stage:
        _copy(shared, stage)
        (stage / DESCRIPTION).write_text(json.dumps(description, indent=2) + "\n", "utf-8")
        (stage / ".bidsignore").write_text(f"{REPORTS}/\n{TABLE}\n{PAGE}\n", "utf-8")


def add_sidecars(
    root: Path, output: Path, files: list[Path], faulty: Mapping[str, str], stage: Path
) -> None:
    """Copies the tables of a session's runs into `stage`, with the `faulty` channels marked.

    Those of the folders above, which sessions share, go straight to `output`.
    """
    folder = files[0].parent
    _copy(_sidecars(folder, "_channels.tsv"), stage)
    for file in files:
        name = file.name.rpartition("_")[0].partition("_split-")[0] + "_channels.tsv"
        if table := dataset.channel_table(root, file):
            _copy_marked(table, stage / name, faulty)
    for level in folder.relative_to(root).parents[:-1]:
        if shared := _sidecars(root / level):
            with staged(output / level, shared) as above:
                _copy(shared, above)


def _description(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / DESCRIPTION).read_bytes()))
    except (ValueError, TypeError) as error:
        raise ValueError(f"cannot read {folder / DESCRIPTION}: {error}") from None


def _sidecars(folder: Path, *other_endings: str) -> list[Path]:
    return [
        path
        for path in sorted(folder.iterdir())
        if path.name.endswith(SIDECAR_ENDINGS)
        and not path.name.endswith(other_endings)
        and os.path.isfile(path)
    ]


def _copy(files: Iterable[Path], folder: Path) -> None:
    for path in files:
        shutil.copyfile(path, folder / path.name)


def _copy_marked(table: Path, target: Path, faulty: Mapping[str, str]) -> None:
    if not faulty:
        shutil.copyfile(table, target)
        return
    text: dict[str, Any] = {"errors": "surrogateescape", "newline": ""}
    with table.open(encoding="utf-8-sig", **text) as file:
        reader = csv.DictReader(file, dialect=_Tsv)
        lines = [{"status": "good", "status_description": "n/a"} | line for line in reader]
        columns = dict.fromkeys([*(reader.fieldnames or ()), "status", "status_description"])
    for line in lines:
        if reason := faulty.get(line.get("name", "")):
            line.update(status="bad", status_description=reason)
    with target.open("w", encoding="utf-8", **text) as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore", dialect=_Tsv)
        writer.writeheader()
        writer.writerows(lines)
