"""The values in a MAT file, each under its address."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from scipy.io.matlab import MatlabFunction, MatlabOpaque, loadmat, matfile_version

Address: TypeAlias = tuple[str | int, ...]
"""A variable's name, then field names and places from 0. A cell of one value takes no step, and
the place in an array of structs comes after the field's name."""


def load(path: Path) -> dict[str, Any]:
    """Structs are dictionaries, cells are lists, and arrays have lost their axes of length 1."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # About objects among the other variables.
        if matfile_version(path)[0] == 2:
            from pymatreader import read_mat

            return dict(read_mat(path, ignore_fields=["#subsystem#"]))
        # pymatreader would copy every array, and drop most of a matrix of structs.
        content = loadmat(path, squeeze_me=True)
    return {name: _plain(value) for name, value in content.items() if not name.startswith("__")}


def _plain(value: Any) -> Any:
    if isinstance(value, MatlabFunction | MatlabOpaque):
        return None
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype.names is not None:
        return {name: _plain(value[name]) for name in value.dtype.names}
    if value.dtype != object:
        return value
    return list(map(_plain, value.ravel("F"))) if value.ndim else _plain(value.item())


def flattened(value: Any, address: Address = ()) -> Iterator[tuple[Address, Any]]:
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from flattened(inner, (*address, name))
    elif isinstance(value, list) and any(is_array(v) or isinstance(v, dict | list) for v in value):
        for place, inner in enumerate(value):
            yield from flattened(inner, (*address, place))
    else:
        yield address, value


def is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biufc" and value.size > 1


def name_of(address: Address) -> str:
    """Such as "x", "eeg.data" or "eeg.trial{2}"."""
    return "".join(f"{{{s + 1}}}" if isinstance(s, int) else f".{s}" for s in address)[1:]


def texts(value: Any) -> list[str] | None:
    """The entries of a cell or a matrix of text, if it is one."""
    entries = [value] if isinstance(value, str) else value
    if not isinstance(entries, list | np.ndarray) or getattr(entries, "ndim", 1) != 1:
        return None
    if not all(isinstance(entry, str) or getattr(entry, "size", 1) == 0 for entry in entries):
        return None
    return [entry.strip() if isinstance(entry, str) else "" for entry in entries]


def number(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float | np.integer | np.floating) else None
