"""PARTs: a member by name, a field, or an index or slice of the last axis."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.column import Array, Column, Rows, row_count
from npylens.data.dtypes import common_dtype
from npylens.data.varying import form_text
from npylens.formats.found import Found

_INDEX = re.compile(r"\s*(-?\d{1,18})\s*")
_SLICE = re.compile(r"\s*(-?\d{1,18})?\s*:\s*(-?\d{1,18})?\s*(?::\s*(-?[1-9]\d{0,17})\s*)?")


class Picked(Column):
    """A field of `source`, or a part of its last axis."""

    def __init__(self, source: Column, key: str | int | slice) -> None:
        self.source = source
        self.key = key if isinstance(key, str) else (..., key)
        empty = np.empty((0, *source.sample_shape), source.dtype)[self.key]
        self.shape, self.dtype = (len(source), *empty.shape[1:]), empty.dtype.newbyteorder("=")

    def read(self, rows: Rows) -> Array:
        out = np.empty((row_count(rows), *self.sample_shape), self.dtype)
        # A narrow part of wide rows must not bring them all into memory at once.
        step = self.source.chunk_rows
        for start in range(0, len(out), step):
            stop = min(start + step, len(out))
            if isinstance(rows, slice):
                some: Rows = slice(rows.start + start, rows.start + stop)
            else:
                some = rows[start:stop]
            out[start:stop] = self.source.read(some)[self.key]
        return out

    def locate(self, row: int) -> tuple[str, int] | None:
        return self.source.locate(row)

    @property
    def chunk_rows(self) -> int:
        return self.source.chunk_rows

    @property
    def working_bytes(self) -> int:
        return self.source.working_bytes + self.row_bytes


class SideBySide(Column):
    """Several columns of a table as one."""

    def __init__(self, sources: Sequence[Column], dtype: np.dtype[Any]) -> None:
        self.sources = sources
        self.shape, self.dtype = (len(sources[0]), len(sources)), dtype

    def read(self, rows: Rows) -> Array:
        out = np.empty((row_count(rows), len(self.sources)), self.dtype)
        for place, source in enumerate(self.sources):
            source.read_into(rows, out[:, place])
        return out

    def locate(self, row: int) -> tuple[str, int] | None:
        return self.sources[0].locate(row)


def closest(wanted: str, names: Sequence[str]) -> str | None:
    """The name as written, or else the only one that differs just in case and outer spaces."""
    if wanted in names:
        return wanted
    alike = {name for name in names if name.strip().casefold() == wanted.strip().casefold()}
    return alike.pop() if len(alike) == 1 else None


def pick(
    arrays: list[Found],
    parts: Sequence[str],
    path: str,
    settled: Callable[[list[Found]], list[Found]],
) -> list[Found]:
    """`settled` is applied to the arrays once they are chosen, before a part of one is picked."""
    waiting, place = list(parts), ""
    while waiting:
        address = f"{place}/{waiting[0].lstrip('/')}".strip("/")
        if address and (inside := _at_address(arrays, address)):
            arrays, place = inside, address
        elif found := _among(arrays, waiting[0], path):
            arrays = [replace(found, beside_rows=False)]
        else:
            break
        del waiting[0]
    arrays = settled(arrays)
    if parts and len(arrays) == 1 and arrays[0].refusal:
        raise arrays[0].refusal
    for part in waiting:
        arrays = [_within(arrays[0], part, path)]
    return arrays


def _at_address(arrays: list[Found], address: str) -> list[Found]:
    """The array at `group/name`, or all those in a group."""
    exact = [found for found in arrays if found.member and found.address == address]
    if len(exact) == 1:
        found = exact[0]
        name = found.member if _key(address) is None else _stem(found)
        return [replace(found, name=name, member="", beside_rows=False)]
    if exact:
        return []
    return [found for found in arrays if found.member and found.address.startswith(f"{address}/")]


def _among(arrays: list[Found], part: str, path: str) -> Found | None:
    """The array that `part` picks, or None if it is meant for the inside of the only one."""
    key = _key(part)
    if len(arrays) == 1 and not arrays[0].member:
        return None
    for names in ([a.member for a in arrays], [a.name for a in arrays]):
        name = closest(part, names)
        if name and names.count(name) == 1:
            found = arrays[names.index(name)]
            return replace(found, name=name if key is None else _stem(found), member="")
    if len(arrays) == 1 and (key is not None or arrays[0].refusal or arrays[0].column.dtype.names):
        return None
    by_position = all(a.member.isdigit() or (a.group and a.group.reader.tabular) for a in arrays)
    if by_position and isinstance(key, int) and -len(arrays) <= key < len(arrays):
        found = arrays[key]
        return replace(
            found, name=_stem(found) if found.member.isdigit() else found.name, member=""
        )
    if by_position and isinstance(key, slice) and arrays[key]:
        return _side_by_side(arrays[key], path)
    names = [array.address if "/" in array.address else array.name for array in arrays]
    raise NpylensError(
        f"{path} has no part named {part!r}. Its parts are: {listed(names, 20)}.", details=names
    )


def _stem(found: Found) -> str:
    return found.group.name if found.group else found.name


def _side_by_side(arrays: list[Found], path: str) -> Found:
    columns = [array.column for array in arrays]
    dtype = common_dtype(columns, look=True)
    if dtype is None or {column.shape for column in columns} != {(len(columns[0]),)}:
        kinds = listed([f"{array.name} ({array.column.dtype})" for array in arrays])
        raise NpylensError(
            f"These parts of {path} do not make one array without changing values: {kinds}. "
            "Pick a narrower range."
        )
    notes = tuple(dict.fromkeys(note for array in arrays for note in array.notes))
    column, size = SideBySide(columns, dtype), sum(array.size for array in arrays)
    found = replace(arrays[0], column=column, name=_stem(arrays[0]), member="", notes=notes)
    return replace(found, size=size, headings=tuple(array.member for array in arrays))


def _within(found: Found, part: str, path: str) -> Found:
    column, key = found.column, _key(part)
    fields = column.dtype.names or ()
    inner = replace(found, member="", role="", class_names=(), headings=(), history=())
    if name := closest(part, fields):
        return replace(inner, column=Picked(column, name), name=name)
    if key is None and closest(part, [found.name]):
        return found
    described = f"{path} ({form_text(column)})"
    if key is None or not column.sample_shape:
        way_out: str
        if column.varying:
            way_out = "Its rows differ in size, so pick a channel with " + Remedy("channel") + "."
        elif fields:
            way_out = f"Its fields are: {listed(fields, 20)}."
        elif column.sample_shape:
            way_out = "Pick an index or a slice of its last axis, such as ::0 or ::0:3."
        else:
            way_out = "Each row is one value; to pick rows, use " + Remedy("rows") + "."
        raise NpylensError(f"{described} has no part {part!r}. " + way_out)
    length = column.shape[-1]
    ends = (key.start, key.stop) if isinstance(key, slice) else (key, key + (key >= 0))
    outside = any(end is not None and abs(end) > length for end in ends)
    if outside or (isinstance(key, slice) and not range(length)[key]):
        raise NpylensError(
            f"{described} has no part {part!r}: its last axis runs from 0 to {length - 1:,}. "
            "Pick an index or a slice within that."
        )
    return replace(inner, column=Picked(column, key))


def _key(part: str) -> int | slice | None:
    if _INDEX.fullmatch(part):
        return int(part)
    ends = _SLICE.fullmatch(part)
    return slice(*(end and int(end) for end in ends.groups())) if ends else None
