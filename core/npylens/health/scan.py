"""The one pass over a column, which keeps a few bytes about each row."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from npylens.base.chunking import CHUNK_BYTES, chunks
from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.data.column import Array, Column, Rows
from npylens.data.roles import Role
from npylens.data.statistics import Grid
from npylens.health.fill_values import suspects_among
from npylens.health.identity import digests_of, mix_in, task_rows
from npylens.health.strays import have_strays, may_have_strays
from npylens.health.subjects import Part

NON_FINITE, FLAT, STRAYS = 1, 2, 4
"""Marks of a row. A flat row holds one value, a picture one colour, a text nothing."""

_LARGEST = np.finfo(np.float32).max
_SHORT_ROW = 32
_PROFILED_VALUES = 16_000_000
_FEWEST_FIELDS = 4
_FEWEST_FLOATS, FEWEST_INTEGERS = 4, 16


@dataclass
class Traits:
    """What holds for every row seen so far."""

    first: Array
    """The first value of each channel."""
    dead: Array
    """For each channel, whether it holds nothing else."""
    fits_byte: bool
    grey: bool

    def merge(self, later: "Traits") -> None:
        self.dead &= later.dead & (later.first == self.first)
        self.fits_byte &= later.fits_byte
        self.grey &= later.grey


@dataclass
class Profile:
    marks: Array
    extents: Array
    """Each row's largest finite magnitude."""
    traits: Traits | None = None
    """None unless the column holds numbers."""
    suspects: set[float] = field(default_factory=set)
    """The usual fill values that are the lowest or the highest of a row."""


@dataclass(frozen=True)
class Request:
    part: Part
    hashed: bool
    profiled: bool


def scan(requests: list[Request], digests: Array, work: Work) -> Iterator[tuple[Part, Profile]]:
    """Yields the profiles that are asked for, and mixes the rows' hashes into `digests`."""
    work.progress.begin("Checking", sum(request.part.column.nbytes for request in requests))
    for source, siblings in groupby(requests, lambda request: request.part.source):
        # The fields of a record are read together, as many as have room for their profiles.
        fields = list(siblings)
        size = max(_FEWEST_FIELDS, _PROFILED_VALUES // len(source))
        for batch in chunks(range(len(fields)), size):
            yield from _scan_source(source, fields[batch], digests, work)


def hash_rows(parts: list[Part], work: Work) -> Array:
    digests = np.zeros(len(parts[0].column), np.uint64)
    list(scan([Request(part, hashed=True, profiled=False) for part in parts], digests, work))
    return digests


def _scan_source(
    source: Column, requests: list[Request], digests: Array, work: Work
) -> Iterator[tuple[Part, Profile]]:
    profiles = _blank_profiles(requests, len(source))
    tasks = list(chunks(range(len(source)), task_rows([source])))
    results = work.map(partial(_scan_rows, source, requests), tasks)
    for rows, (hashes, pieces) in zip(tasks, results, strict=True):
        for more in hashes:
            mix_in(digests[rows], more)
        for profile, piece in zip(profiles, pieces, strict=True):
            profile.marks[rows], profile.extents[rows] = piece.marks, piece.extents
            profile.suspects |= piece.suspects
            if profile.traits and piece.traits:
                profile.traits.merge(piece.traits)
            profile.traits = profile.traits or piece.traits
    return zip((request.part for request in requests if request.profiled), profiles, strict=True)


def _blank_profiles(requests: list[Request], length: int) -> list[Profile]:
    return [
        Profile(np.zeros(length, np.uint8), np.zeros(length, np.float32))
        for request in requests
        if request.profiled
    ]


def _scan_rows(
    source: Column, requests: list[Request], task: slice, progress: Progress
) -> tuple[Array, list[Profile]]:
    length = task.stop - task.start
    hashed = [request.part for request in requests if request.hashed]
    profiled = [request.part for request in requests if request.profiled]
    hashes, profiles = np.zeros((len(hashed), length), np.uint64), _blank_profiles(requests, length)
    for rows, chunk in _blocks(source, task):
        for part, out in zip(hashed, hashes, strict=True):
            out[rows] = digests_of(np.ascontiguousarray(part.within(chunk)))
        for part, profile in zip(profiled, profiles, strict=True):
            if part.column.varying:
                _profile_varying(part, chunk, profile, rows.start)
            else:
                _profile_chunk(part, part.within(chunk).reshape(len(chunk), -1), profile, rows)
            if may_have_strays(part):
                strays = have_strays(part, part.within(chunk), task.start + rows.start)
                profile.marks[rows][strays & (profile.marks[rows] == 0)] = STRAYS
        progress.advance(len(chunk) * sum(request.part.column.row_bytes for request in requests))
    return hashes, profiles


def _blocks(source: Column, task: slice) -> Iterator[tuple[slice, Array]]:
    """Rows counted from the task's first. Large reads are cut up, to keep working copies small."""
    for rows in chunks(range(task.start, task.stop), source.chunk_rows):
        chunk, offset = source.read(rows), rows.start - task.start
        for block in chunks(range(len(chunk)), max(1, CHUNK_BYTES // source.row_bytes)):
            yield slice(offset + block.start, offset + block.stop), chunk[block]


def _profile_chunk(part: Part, lines: Array, profile: Profile, rows: slice) -> None:
    kind = lines.dtype.kind
    if kind in "SU":
        profile.marks[rows] = FLAT * (np.strings.str_len(np.strings.strip(lines)) == 0).all(axis=1)
    elif kind == "O":
        profile.marks[rows] = [NON_FINITE * any(map(_holds_non_finite, line)) for line in lines]
    elif kind in "mM":
        profile.marks[rows] = NON_FINITE * np.isnat(lines).any(axis=1)
    elif kind in "biufc":
        _profile_numbers(part, lines, part.role.channel_grid(part.column), profile, rows)


def _profile_varying(part: Part, chunk: Array, profile: Profile, first_row: int) -> None:
    """The rows of each shape go together."""
    alike: dict[tuple[int, ...], list[int]] = {}
    for place, row in enumerate(chunk):
        alike.setdefault(row.shape, []).append(place)
    axis = part.role.channel_axis(part.column)
    for shape, places in alike.items():
        rows = np.add(places, first_row)
        if 0 in shape:
            profile.marks[rows] = FLAT
            continue
        lines = np.stack(list(chunk[places])).reshape(len(places), -1)
        _profile_numbers(part, lines, Role.grid_of(shape, axis), profile, rows)
        if not is_long_row(lines.shape[1], lines.dtype):
            profile.marks[rows] &= NON_FINITE


def is_long_row(values: int, dtype: np.dtype[Any]) -> bool:
    """A shorter row can hold one value throughout by chance."""
    return values >= (_FEWEST_FLOATS if dtype.kind in "fc" else FEWEST_INTEGERS)


def _profile_numbers(part: Part, lines: Array, grid: Grid, profile: Profile, rows: Rows) -> None:
    cells = lines.reshape(len(lines), *grid)
    marks, profile.extents[rows] = _measure(lines, profile.suspects)
    if part.role.pictorial and 1 < grid[1] < lines.shape[1]:
        marks[_one_colour(cells) & (marks == 0)] = FLAT
    profile.marks[rows] = marks
    profile.traits = profile.traits or _assumed_traits(part, grid, cells)
    _refute(profile.traits, cells)


def _holds_non_finite(item: Any) -> bool:
    if isinstance(item, list | tuple):
        return any(map(_holds_non_finite, item))
    values = np.asarray(item)
    return values.dtype.kind in "fc" and not np.isfinite(values).all()


def _measure(lines: Array, suspects: set[float]) -> tuple[Array, Array]:
    """Each row's marks and extent. Adds to `suspects`."""
    if lines.dtype.kind == "c":
        marks, extents = _measure(np.abs(lines), set())
        with np.errstate(invalid="ignore"):
            marks[(marks == FLAT) & (lines != lines[:, :1]).any(axis=1)] = 0
        return marks, extents
    if lines.dtype == np.float16:
        lines = lines.astype(np.float32)
    with np.errstate(over="ignore", invalid="ignore"):
        low, high = _bounds(lines)
        broken = ~(np.isfinite(low) & np.isfinite(high))
        extents = np.maximum(-low.astype(np.float32), high.astype(np.float32))
        if broken.any():
            values = lines[broken]
            finite = np.isfinite(values)
            low[broken] = values.min(axis=1, where=finite, initial=0)
            high[broken] = values.max(axis=1, where=finite, initial=0)
            extents[broken] = np.maximum(-low[broken], high[broken])
        suspects |= suspects_among(low) | suspects_among(high)
    marks = np.where(broken, NON_FINITE, FLAT * (low == high)).astype(np.uint8)
    return marks, np.minimum(extents, _LARGEST)


def _bounds(lines: Array) -> tuple[Array, Array]:
    """numpy is slow to start on each row, so short rows are turned and the rest go as runs."""
    if lines.shape[1] <= _SHORT_ROW:
        turned = np.asfortranarray(lines)
        return turned.min(axis=1), turned.max(axis=1)
    flat, starts = lines.ravel(), np.arange(0, lines.size, lines.shape[1])
    return np.minimum.reduceat(flat, starts), np.maximum.reduceat(flat, starts)


def _one_colour(cells: Array) -> Array:
    """`cells` is (rows, values before, channels, values after)."""
    _, before, _, after = cells.shape
    corner = cells[:, :1, :, :1]
    # A few pixels rule out nearly every picture.
    probes = cells[:, :: max(1, before // 7), :, :: max(1, after // 7)]
    found: Array = (probes == corner).all(axis=(1, 2, 3))
    found[found] = (cells[found] == corner[found]).all(axis=(1, 2, 3))
    return found


def _assumed_traits(part: Part, grid: Grid, cells: Array) -> Traits:
    wide = cells.dtype.kind == "f" and cells.itemsize >= 8
    colour = part.role.pictorial and grid[1] == 3
    return Traits(cells[0, 0, :, 0].copy(), np.ones(grid[1], bool), wide, colour)


def _refute(traits: Traits, cells: Array) -> None:
    """Most data refutes every trait in its first rows, and then costs nothing more."""
    for sample in (cells[:1], cells[1:8], cells[8:]):
        for channels in _batches(np.flatnonzero(traits.dead)):
            values = sample[:, :, channels]
            traits.dead[channels] = (values == traits.first[channels, None]).all(axis=(0, 1, 3))
        if traits.fits_byte:
            with np.errstate(invalid="ignore"):
                traits.fits_byte = bool((sample.astype(np.uint8) == sample).all())
        if traits.grey:
            red, green, blue = np.moveaxis(sample, 2, 0)
            traits.grey = np.array_equal(red, green) and np.array_equal(red, blue)


def _batches(channels: Array) -> list[Any]:
    """A few channels are quickest one by one, as views, and many all at once."""
    if len(channels) > 4:
        return [channels]
    return [slice(channel, channel + 1) for channel in channels]
