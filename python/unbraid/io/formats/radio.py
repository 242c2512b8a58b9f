"""SigMF recordings and archives."""

from __future__ import annotations

import warnings
from pathlib import Path

import sigmf

from unbraid.io.recording import Event, ReadOptions, Recording, numbered_channels
from unbraid.io.rows import Array, LazyRows


def read(path: Path, _options: ReadOptions) -> Recording:
    metadata = path.with_suffix(".sigmf-meta")
    if path.suffix == ".sigmf-data" and not metadata.exists():
        raise ValueError(f"its description, {metadata.name}, is missing")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            source = sigmf.fromfile(path)
        except sigmf.error.SigMFError as error:
            raise ValueError(f"its data is missing, damaged or truncated: {error}") from error
    for warning in caught:
        if str(warning.message).startswith("Data source"):
            raise ValueError(f"it is truncated: {warning.message}")
    if source.data_file is None and path.suffix != ".sigmf":
        raise ValueError(f"its data, {path.with_suffix('.sigmf-data').name}, is missing")
    shape = (source.sample_count, source.num_channels)

    def fetch(start: int, stop: int) -> Array:
        # Slicing keeps double precision, which `read_samples` does not.
        block: Array = source[start:stop].reshape(stop - start, shape[1])
        return block

    events = [
        Event(
            entry["core:sample_start"],
            entry.get("core:sample_count", 0),
            entry.get("core:label") or entry.get("core:comment", ""),
        )
        for entry in source.get_annotations()
    ]
    return Recording(
        LazyRows(shape, fetch(0, min(1, shape[0])).dtype.newbyteorder("="), fetch),
        numbered_channels(shape[1]),
        source.get_global_field("core:sample_rate"),
        events,
        named=False,
        files=[metadata, *([Path(source.data_file)] if source.data_file else [])],
        format="sigmf",
    )
