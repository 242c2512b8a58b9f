"""A MAT file with some values replaced. No library keeps all of MATLAB's classes, so the other
variables are never parsed: their bytes are copied."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from scipy.io.matlab import matfile_version

from unbraid.io.formats.matlab.signal import Signal, Value
from unbraid.io.formats.matlab.variables import Address, name_of
from unbraid.io.formats.stored import SourceFile
from unbraid.io.recording import listing

MODULES = ("version4", "version5", "version73")


def write_copy(source: SourceFile, target: Path, values: Mapping[Address, Value]) -> list[str]:
    """A variable or a field that is missing is added. Returns notes."""
    module = import_module(f"{__package__}.{MODULES[matfile_version(source.path)[0]]}")
    module.write_copy(source, target, values)
    widened = [name_of(at) for at, v in values.items() if isinstance(v, Signal) and v.widened]
    if widened:
        return [f"The new values do not fit in integers, so {listing(widened, 3)} became double."]
    return []
