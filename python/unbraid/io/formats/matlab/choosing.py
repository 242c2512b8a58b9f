"""Which arrays of a MAT file are the signals."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from unbraid.io import layout
from unbraid.io.formats.matlab.variables import Address, is_array, name_of
from unbraid.io.recording import listing
from unbraid.io.roles.clocks import is_clock
from unbraid.io.roles.names import is_trigger
from unbraid.io.rows import Array


def choose(values: Mapping[Address, Any], wanted: str | None) -> list[Address]:
    """The arrays asked for, or else FieldTrip's trials, or the series that dwarfs the rest."""
    numeric = {address: value for address, value in values.items() if is_array(value)}
    if not numeric:
        raise ValueError("it holds no numeric array")
    if wanted is None:
        return _evident(numeric, values)
    chosen: list[Address] = []
    for pattern in map(str.strip, wanted.split(",")):
        matches = [address for address in numeric if fnmatchcase(name_of(address), pattern)]
        inside = {
            address: array
            for address, array in numeric.items()
            if name_of(address).startswith((f"{pattern}.", f"{pattern}{{"))
        }
        if not matches and not inside:
            raise ValueError(f"it has no numeric variable {pattern!r}; there are {_list(numeric)}")
        chosen += sorted(matches, key=_in_numeric_order) or _evident(inside, values)
    return list(dict.fromkeys(chosen))


def fieldtrip_struct(address: Address, values: Mapping[Address, Any]) -> Address | None:
    """The struct of FieldTrip's whose samples lie at `address`, if they do."""
    field = address[:-1] if isinstance(address[-1], int) else address
    is_data = field[-1] == "trial" and (*field[:-1], "label") in values
    return field[:-1] if is_data else None


def _evident(numeric: Mapping[Address, Array], values: Mapping[Address, Any]) -> list[Address]:
    trials = {a: array for a, array in numeric.items() if fieldtrip_struct(a, values) is not None}
    if len({fieldtrip_struct(address, values) for address in trials}) == 1:
        return list(trials)
    ranked = sorted(_series(trials or numeric), key=lambda one: -sum(numeric[a].size for a in one))
    if not ranked or trials or any(_rivals(one, ranked[0], numeric) for one in ranked[1:]):
        raise ValueError(f"it holds several arrays: {_list(numeric)}; choose with --variable")
    return sorted(ranked[0], key=_in_numeric_order)


def _series(numeric: Mapping[Address, Array]) -> list[list[Address]]:
    """The arrays, grouped where only their number and their length tell them apart."""
    by_stem: dict[str, list[list[Address]]] = {}
    for address, array in sorted(numeric.items(), key=lambda entry: -entry[1].size):
        if array.ndim == 1 and len(numeric) > 1 and is_clock(array):
            continue
        groups = by_stem.setdefault(re.sub(r"\{\d+}|\d+(?=\.|$)", "", name_of(address)), [])
        group = next((g for g in groups if _are_alike(numeric[g[0]].shape, array.shape)), None)
        if group is None:
            groups.append([address])
        else:
            group.append(address)
    return [group for groups in by_stem.values() for group in groups]


def _are_alike(largest: tuple[int, ...], shape: tuple[int, ...]) -> bool:
    """Vectors are channels, and so equally long. Other arrays may differ along one axis."""
    differing = sum(a != b for a, b in zip(largest, shape, strict=False))
    return len(largest) == len(shape) and differing <= (len(shape) > 1)


def _rivals(one: list[Address], best: list[Address], numeric: Mapping[Address, Array]) -> bool:
    array, leader = numeric[one[0]], numeric[best[0]]
    if array.ndim == 1:
        is_lone = len(one) == 1 and leader.ndim > 1  # It could not be separated by itself.
        if is_lone or is_trigger(name_of(one[0])):
            return False
    return max(array.shape) * layout.CLEAR_RATIO > max(leader.shape)


def _in_numeric_order(address: Address) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name_of(address))


def _list(numeric: Mapping[Address, Array]) -> str:
    firsts = {a: v for a, v in numeric.items() if not any(isinstance(s, int) and s for s in a)}
    shown = firsts or numeric
    return listing([f"{name_of(a)} ({layout.describe(v.shape)})" for a, v in shown.items()])
