"""Finds the variables of a version 5 to 7 file, and where the values of a numeric one lie.

scipy reads a variable only whole, and does not say where it is. A file is a row of elements, each
a type, a length and that many bytes. A variable is an element that holds further ones.
"""

import math
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from npylens.formats.mat import HEADER_BYTES
from npylens.storage.files import File
from npylens.storage.inflate import Inflated

_DTYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8"}
_DTYPES |= {12: "i8", 13: "u8"}
_TEXT_TYPES = (16, 17, 18)
_MATRIX, _COMPRESSED = 14, 15
_CELL, _STRUCT, _CHAR, _SPARSE = 1, 2, 4, 5
_NUMERIC_CLASSES = range(6, 16)
_OPAQUE = 17
_COMPLEX, _LOGICAL = 0x800, 0x200
_TAG_BYTES = 8
_LONGEST_FIELD = 4096
_DEEPEST = 64
# Deflate cannot shrink anything further than this.
_BEST_RATIO = 1040

Read = Callable[[int, int], bytes]


class Damaged(Exception):
    """Its text is the reason, as a clause."""


class CutOff(Exception):
    def __init__(self, promised: int) -> None:
        self.promised = promised


class _Element(NamedTuple):
    kind: int
    start: int
    size: int
    end: int
    """Where the next one begins."""


@dataclass(frozen=True)
class Variable:
    name: str
    shape: tuple[int, ...]
    stored: range
    """Its bytes in the file."""
    stream: Inflated | None
    size: int
    """Once inflated."""
    dtype: np.dtype[Any] | None = None
    """Only of real numbers and logicals, which lie in Fortran order at `offset`."""
    offset: int = 0


def variables(file: File, order: str) -> Iterator[Variable]:
    start = HEADER_BYTES
    while start < file.size:
        if start + _TAG_BYTES > file.size:
            raise CutOff(start + _TAG_BYTES)
        element = _element(file.read, start, order)
        if element.kind not in (_MATRIX, _COMPRESSED):
            raise Damaged(f"no variable begins at byte {start:,}")
        stored = range(start, element.start + element.size)
        if stored.stop > file.size:
            raise CutOff(stored.stop)
        read, stream = file.read, None
        if element.kind == _COMPRESSED:
            stream = Inflated(file, element.start, stored.stop, "zlib", file.path)
            element = _element(stream.read, 0, order)
            if element.kind != _MATRIX or element.size > len(stored) * _BEST_RATIO:
                raise Damaged(f"no variable begins at byte {start:,}")
            stream = replace(stream, size=element.start + element.size)
            read = stream.read
        yield _described(Variable("", (), stored, stream, element.size), read, element, order)
        start = stored.stop


def _element(read: Read, start: int, order: str) -> _Element:
    tag = read(start, _TAG_BYTES)
    if len(tag) < _TAG_BYTES:
        raise Damaged("a variable ends early")
    kind, size = struct.unpack(order + "II", tag)
    if kind >> 16:  # Up to four bytes lie inside the tag.
        return _Element(kind & 0xFFFF, start + 4, min(kind >> 16, 4), start + _TAG_BYTES)
    start += _TAG_BYTES
    return _Element(kind, start, size, start + size + -size % 8)


def _inside(read: Read, matrix: _Element, order: str) -> Iterator[_Element]:
    start, stop = matrix.start, matrix.start + matrix.size
    while start < stop:
        element = _element(read, start, order)
        if element.start + element.size > stop:
            raise Damaged("a part of a variable is longer than the whole")
        yield element
        start = element.end


def _heading(read: Read, parts: Iterator[_Element], order: str) -> tuple[int, tuple[int, ...], str]:
    """The flags, shape and name with which every variable begins."""

    def field(least: int) -> bytes:
        element = next(parts, None)
        if element is None or not least <= element.size <= _LONGEST_FIELD:
            raise Damaged("a variable lacks its type, shape or name")
        return read(element.start, element.size)

    (flags,) = struct.unpack_from(order + "I", field(8))
    lengths = b"" if flags & 0xFF == _OPAQUE else field(4)
    shape = struct.unpack_from(f"{order}{len(lengths) // 4}i", lengths)
    if min(shape, default=0) < 0:
        raise Damaged("a variable has a negative length")
    return flags, shape, field(0).decode("latin-1")


def _described(variable: Variable, read: Read, matrix: _Element, order: str) -> Variable:
    parts = _inside(read, matrix, order)
    flags, shape, name = _heading(read, parts, order)
    variable = replace(variable, name=name, shape=shape)
    if flags & 0xFF not in _NUMERIC_CLASSES or flags & _COMPLEX:
        return variable
    values = next(parts, None)
    if values is None or values.kind not in _DTYPES:
        raise Damaged(f"{name} lacks its values")
    dtype = np.dtype(order + _DTYPES[values.kind])
    if values.size != math.prod(shape) * dtype.itemsize:
        raise Damaged(f"the values of {name} do not fill its shape")
    logical = flags & _LOGICAL and dtype.itemsize == 1
    return replace(variable, dtype=np.dtype(bool) if logical else dtype, offset=values.start)


def check_nesting(data: bytes, order: str) -> None:
    """scipy trusts the types and counts inside a variable, and crashes on wrong ones."""

    def read(start: int, count: int) -> bytes:
        return data[start : start + count]

    def check(matrix: _Element, depth: int) -> None:
        if not matrix.size:
            return
        parts = _inside(read, matrix, order)
        flags, shape, _ = _heading(read, parts, order)
        kind, rest = flags & 0xFF, list(parts)
        inner = [part for part in rest if part.kind == _MATRIX]
        known = all(part.kind in (*_DTYPES, *_TEXT_TYPES, _MATRIX) for part in rest)
        if kind in (_CHAR, _SPARSE, *_NUMERIC_CLASSES):
            count = 1 + bool(flags & _COMPLEX and kind != _CHAR) + 2 * (kind == _SPARSE)
            fitting = not inner and len(rest) == count and len(shape) > 0
        elif kind == _CELL:
            fitting = len(inner) == len(rest) == math.prod(shape)
        else:
            fitting = kind != _STRUCT or not inner or len(inner) >= math.prod(shape)
        if not (known and fitting) or depth > _DEEPEST:
            raise Damaged("the parts of a variable do not fit together")
        for part in inner:
            check(part, depth + 1)

    check(_element(read, 0, order), 0)
