"""Editing versions 5 to 7: nested elements, each a type, a size and its bytes."""

from __future__ import annotations

import math
import struct
import zlib
from collections.abc import Callable, Iterator, Mapping
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeAlias

import numpy as np

from unbraid.io.formats.matlab.signal import Signal, Value
from unbraid.io.formats.matlab.variables import Address
from unbraid.io.formats.stored import SourceFile

HEADER_BYTES, SUBSYSTEM_OFFSET = 128, 116
"""The header says where the contents of the file's objects and function handles lie."""
INT8, INT32, UINT32, MATRIX, COMPRESSED, UTF16 = 1, 5, 6, 14, 15, 17
CELL, STRUCT, OBJECT, CHAR, OPAQUE = 1, 2, 3, 4, 17
COMPLEX_FLAG, GLOBAL_FLAG, LOGICAL_FLAG = 0x800, 0x400, 0x200
CLASSES = dict(enumerate(("f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"), 6))
TYPES = dict(zip(CLASSES.values(), (9, 7, 1, 2, 3, 4, 5, 6, 12, 13), strict=True))
NAME_WITHIN_BYTES = 4096
LARGEST_ELEMENT = 2**32 - 1


class _Element(NamedTuple):
    kind: int
    start: int
    data: slice
    end: int


class _Later(NamedTuple):
    """Bytes that are too many to hold."""

    size: int
    write: Callable[[BinaryIO], None]


_Pieces: TypeAlias = list[bytes | _Later]
_Edits: TypeAlias = Mapping[Address, Value]


def write_copy(source: SourceFile, target: Path, values: _Edits) -> None:
    order = "<" if source.array(HEADER_BYTES - 2, 2).tobytes() == b"IM" else ">"
    content, by_name = _Content(source, order), _by_step(values)
    subsystem = int(source.array(SUBSYSTEM_OFFSET, 1, f"{order}u8")[0])
    with target.open("wb") as file:
        source.copy_to(file, 0, HEADER_BYTES)
        for element in content.elements(HEADER_BYTES, source.size):
            if element.start == subsystem:
                moved = file.tell()
                file.seek(SUBSYSTEM_OFFSET)
                file.write(struct.pack(f"{order}Q", moved))
                file.seek(moved)
            if edits := by_name.pop(content.name_of(element), None):
                _write(file, content.edited_variable(element, edits))
            else:
                source.copy_to(file, element.start, element.end)
        for name, edits in by_name.items():
            _write(file, content.new_matrix(edits[()], str(name).encode()))


class _Content:
    """The bytes of the file, or of one variable that was compressed."""

    def __init__(self, source: SourceFile | bytes, order: str) -> None:
        self.source, self.order = source, order

    def bytes_at(self, part: slice) -> bytes:
        if isinstance(self.source, bytes):
            return self.source[part]
        return self.source.array(part.start, part.stop - part.start).tobytes()

    def integers(self, part: slice) -> list[int]:
        return [int(k) for k in np.frombuffer(self.bytes_at(part), f"{self.order}u4")]

    def elements(self, start: int, stop: int) -> Iterator[_Element]:
        while start + 8 <= stop:
            kind, size = self.integers(slice(start, start + 8))
            if kind >> 16:  # Up to four bytes lie within the tag.
                data, end = slice(start + 4, start + 4 + (kind >> 16)), start + 8
            else:
                data = slice(start + 8, start + 8 + size)
                end = min(stop, data.stop + (-size % 8 if kind != COMPRESSED else 0))
            yield _Element(kind & 0xFFFF, start, data, end)
            start = end

    def name_of(self, variable: _Element) -> str:
        content, part = self, variable.data
        if variable.kind == COMPRESSED:
            start = self.bytes_at(slice(part.start, min(part.stop, part.start + NAME_WITHIN_BYTES)))
            head = zlib.decompressobj().decompress(start, NAME_WITHIN_BYTES)
            content, part = _Content(head, self.order), slice(8, len(head))
        inner = content.elements(part.start, part.stop)
        if (flags := next(inner, None)) is None:
            return ""
        if content.integers(flags.data)[0] & 0xFF != OPAQUE:
            next(inner)  # The dimensions.
        return content.bytes_at(next(inner).data).decode("latin-1")

    def edited_variable(self, variable: _Element, edits: _Edits) -> _Pieces:
        if variable.kind != COMPRESSED:
            return self.edited(variable, edits)
        unpacked, buffer = zlib.decompress(self.bytes_at(variable.data)), BytesIO()
        content = _Content(unpacked, self.order)
        _write(buffer, content.edited(next(content.elements(0, len(unpacked))), edits))
        # Measured signals hardly repeat, so a search for repeats would only cost time.
        packer = zlib.compressobj(strategy=zlib.Z_RLE)
        return self.element(COMPRESSED, [packer.compress(buffer.getbuffer()), packer.flush()])

    def edited(self, matrix: _Element, edits: _Edits) -> _Pieces:
        parts = list(self.elements(matrix.data.start, matrix.data.stop))
        if not parts:
            return self.new_matrix(edits[()], b"")
        flags, dimensions = self.integers(parts[0].data)[0], tuple(self.integers(parts[1].data))
        kind, value = flags & 0xFF, edits.get(())
        if value is not None and not isinstance(value, Signal):
            return self.new_matrix(value, self.bytes_at(parts[2].data))
        if kind == CELL:
            body = self.edited_each(parts[3:], {0: edits} if len(parts) == 4 else _by_step(edits))
        elif kind in (STRUCT, OBJECT):
            first = 3 + (kind == OBJECT)  # An object's class comes before its fields.
            body = [*map(self.copied, parts[3:first]), *self.edited_fields(parts[first:], edits)]
        elif kind in CLASSES and value is not None:
            stated = np.dtype("?" if flags & LOGICAL_FLAG else CLASSES[kind])
            number = np.dtype(self.order + value.number_for(dimensions, stated).str[1:])
            size = math.prod(dimensions) * number.itemsize
            body = [
                piece
                for write in value.writers(number)
                for piece in self.element(TYPES[number.str[1:]], [_Later(size, write)])
            ]
            flags = flags & GLOBAL_FLAG | COMPLEX_FLAG * value.is_complex | _class_of(number)
            head = self.numbers(UINT32, [flags, 0])
            return self.element(MATRIX, [*head, *map(self.copied, parts[1:3]), *body])
        else:
            raise ValueError("its signals lie in a kind of variable that cannot be edited")
        return self.element(MATRIX, [*map(self.copied, parts[:3]), *body])

    def edited_fields(self, parts: list[_Element], edits: _Edits) -> _Pieces:
        width, table, fields = (
            self.integers(parts[0].data)[0],
            self.bytes_at(parts[1].data),
            parts[2:],
        )
        names = [table[k : k + width].partition(b"\0")[0] for k in range(0, len(table), width)]
        by_place, added = dict[int, _Edits](), {}
        for step, inner in _by_step(edits).items():
            if (name := str(step).encode()) not in names:
                added[name] = inner[()]
            elif len(fields) == len(names):
                by_place[names.index(name)] = inner
            else:
                for k, rest in _by_step(inner).items():
                    by_place[int(k) * len(names) + names.index(name)] = rest
        body = self.edited_each(fields, by_place)
        if not added:
            return [*map(self.copied, parts[:2]), *body]
        width = max(width, *(len(name) + 1 for name in added))
        return [
            struct.pack(f"{self.order}II", 4 << 16 | INT32, width),
            *self.element(INT8, [name.ljust(width, b"\0") for name in [*names, *added]]),
            *body,
            *(piece for value in added.values() for piece in self.new_matrix(value, b"")),
        ]

    def edited_each(self, matrices: list[_Element], by_place: Mapping[Any, _Edits]) -> _Pieces:
        return [
            piece
            for k, matrix in enumerate(matrices)
            for piece in (
                self.edited(matrix, by_place[k]) if k in by_place else [self.copied(matrix)]
            )
        ]

    def new_matrix(self, value: Value, name: bytes) -> _Pieces:
        if isinstance(value, str):
            data = value.encode("utf-16-le" if self.order == "<" else "utf-16-be")
            kind, number, shape = CHAR, UTF16, (1, len(data) // 2)
        else:
            array = np.atleast_2d(np.asarray(value, f"{self.order}f8"))
            data = array.tobytes("F")
            kind, number, shape = _class_of(array.dtype), TYPES["f8"], array.shape
        head = [*self.numbers(UINT32, [kind, 0]), *self.numbers(INT32, list(shape))]
        return self.element(
            MATRIX, [*head, *self.element(INT8, [name]), *self.element(number, [data])]
        )

    def copied(self, element: _Element) -> bytes | _Later:
        source, start, end = self.source, element.start, element.end
        if isinstance(source, bytes):
            return source[start:end]
        return _Later(end - start, lambda file: source.copy_to(file, start, end))

    def numbers(self, kind: int, values: list[int]) -> _Pieces:
        return self.element(kind, [np.array(values, f"{self.order}u4").tobytes()])

    def element(self, kind: int, body: _Pieces) -> _Pieces:
        size = sum(len(piece) if isinstance(piece, bytes) else piece.size for piece in body)
        if size > LARGEST_ELEMENT:
            raise ValueError("the variable outgrows this version of MAT; save the input as -v7.3")
        padding = bytes(-size % 8 if kind != COMPRESSED else 0)
        return [struct.pack(f"{self.order}II", kind, size), *body, padding]


def _class_of(number: np.dtype[Any]) -> int:
    return next(kind for kind, name in CLASSES.items() if name == number.str[1:])


def _by_step(edits: _Edits) -> dict[str | int, dict[Address, Value]]:
    """The edits by the first step of their address, each under the rest of it."""
    groups: dict[str | int, dict[Address, Value]] = {}
    for address, value in edits.items():
        groups.setdefault(address[0], {})[address[1:]] = value
    return groups


def _write(file: BinaryIO, pieces: _Pieces) -> None:
    for piece in pieces:
        if isinstance(piece, bytes):
            file.write(piece)
        else:
            piece.write(file)
