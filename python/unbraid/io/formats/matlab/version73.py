"""Version 7.3, which is HDF5: structs are groups, cells are references, and axes are reversed."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from unbraid.io.formats.matlab.signal import Signal, Value
from unbraid.io.formats.matlab.variables import Address
from unbraid.io.formats.stored import Coding, SourceFile
from unbraid.io.rows import Array, Rows, blocks

HEADER = b"MATLAB 7.3 MAT-file, HDF5 schema 1.00 .".ljust(116) + bytes(8) + b"\x00\x02IM"
HEADER_ROOM = 512


def write_copy(source: SourceFile, target: Path, values: Mapping[Address, Value]) -> None:
    with target.open("wb") as stream:
        source.copy_to(stream)
    with h5py.File(target, "r+") as file:
        for address, value in values.items():
            _replace(file, address, value)


def write_new(path: Path, data: Rows, others: Mapping[str, Any]) -> None:
    """The variable `data`, a block at a time, beside numbers and lists of text."""
    with h5py.File(path, "w", userblock_size=HEADER_ROOM) as file:
        sample = _as_stored(data[:1])
        dataset, start = file.create_dataset("data", data.shape[::-1], sample.dtype), 0
        _classed(dataset, "single" if np.real(data[:1]).itemsize == 4 else "double")
        for block in blocks(data):
            dataset[:, start : start + len(block)] = _as_stored(block)
            start += len(block)
        for name, value in others.items():
            if np.asarray(value).dtype != object:
                _create(file, name, np.asarray(value))
                continue
            cells = [_create(file, f"#refs#/{name}{k}", text).ref for k, text in enumerate(value)]
            references = np.array(cells, h5py.ref_dtype)[:, None]
            _classed(file.create_dataset(name, data=references), "cell")
    with path.open("r+b") as stream:
        stream.write(HEADER)


def _replace(file: Any, address: Address, value: Value) -> None:
    node, cell, steps = file, None, list(address)
    while steps or _is_lone_cell(node):
        if isinstance(node, h5py.Group):
            if steps[0] not in node:
                _create(node, str(steps[0]), value)
                _list_field(node, str(steps[0]))
                return
            node, cell = node[steps.pop(0)], None
        else:
            place = 0 if _is_lone_cell(node) else int(steps.pop(0))
            cell = (node, np.unravel_index(place, node.shape))
            node = file[node[cell[1]]]
    if isinstance(value, Signal):
        stated = node.dtype["real"] if node.dtype.names else node.dtype
        is_logical = node.attrs.get("MATLAB_class") == b"logical"
        number = value.number_for(node.shape[::-1], np.dtype(bool) if is_logical else stated)
        array = value.array().reshape(node.shape[::-1])
        if not value.widened:
            node[...] = _as_stored(array if number.kind == "f" else Coding(number).encode(array))
            return
        value = array
    name = node.name
    del file[name]
    new = _create(file, name, value)
    if cell is not None:
        cell[0][cell[1]] = new.ref


def _is_lone_cell(node: Any) -> bool:
    return isinstance(node, h5py.Dataset) and node.dtype == object and node.size == 1


def _create(group: Any, name: str, value: Any) -> Any:
    is_text = isinstance(value, str)
    if is_text:
        array = np.atleast_2d(np.frombuffer(value.encode("utf-16-le"), "<u2"))
    else:
        array = np.atleast_2d(value.astype(np.result_type(value, np.float64)))
    dataset = group.create_dataset(
        name, data=_as_stored(array) if array.size else np.zeros(2, np.uint64)
    )
    if not array.size:
        dataset.attrs["MATLAB_empty"] = np.uint8(1)
    elif is_text:
        dataset.attrs["MATLAB_int_decode"] = np.int32(2)
    return _classed(dataset, "char" if is_text else "double")


def _classed(dataset: Any, name: str) -> Any:
    dataset.attrs["MATLAB_class"] = np.bytes_(name)
    return dataset


def _list_field(struct: Any, name: str) -> None:
    if "MATLAB_fields" in struct.attrs:
        names = [*struct.attrs["MATLAB_fields"], np.frombuffer(name.encode(), "S1")]
        struct.attrs["MATLAB_fields"] = np.fromiter(names, object).astype(h5py.vlen_dtype("S1"))


def _as_stored(array: Array) -> Array:
    turned = np.ascontiguousarray(array.T)
    if array.dtype.kind != "c":
        return turned
    return turned.view([("real", array.real.dtype), ("imag", array.real.dtype)])
