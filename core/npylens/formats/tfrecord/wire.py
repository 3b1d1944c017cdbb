"""The protobuf wire format, read for many messages at once."""

from typing import NamedTuple

import numpy as np

from npylens.data.column import Array, Indices
from npylens.formats.tfrecord.framing import spans_of

VARINT, FIXED64, DELIMITED, _GROUP, _GROUP_END, FIXED32 = range(6)
# With fewer messages than this, a plain loop beats numpy's cost per call.
_FEW = 24


class Malformed(Exception):
    """The bytes are not the message that was expected."""


class Fields(NamedTuple):
    """Fields in the order they were written."""

    owners: Indices
    """The message that each belongs to."""
    tags: Indices
    """Field number × 8 + wire type."""
    starts: Indices
    ends: Indices

    def where(self, chosen: Array) -> "Fields":
        return Fields(*(part[chosen] for part in self))


def fields_of(buffer: Array, starts: Indices, ends: Indices) -> Fields:
    """Walks the messages `buffer[start:end]` side by side, a field of each at every step."""
    owners = np.flatnonzero(starts < ends)
    places, stops = starts[owners], ends[owners]
    steps = []
    while len(owners) >= _FEW:
        tags, after_tags = _varints(buffer, places)
        if (tags & 7 == _GROUP).any():
            break
        places = after_tags
        numbers, after = _varints(buffer, places, (tags & 7 == VARINT) | (tags & 7 == DELIMITED))
        wires = tags & 7
        sizes = np.where(wires == DELIMITED, numbers, _FIXED_SIZES[wires])
        firsts = np.where(wires == VARINT, places, after)
        if ((sizes < 0) | (sizes > stops - after) | (tags < 8)).any():
            raise Malformed
        places = after + sizes
        steps.append(np.stack([owners, tags, firsts, places]))
        going = places < stops
        owners, places, stops = owners[going], places[going], stops[going]
    rest = _singly(buffer.data, owners.tolist(), places.tolist(), stops.tolist())
    table = np.concatenate([*steps, np.array(rest, np.int64).reshape(-1, 4).T], axis=1)
    return Fields(*(table[:, np.argsort(table[0], kind="stable")] if steps else table))


_FIXED_SIZES = np.array([0, 8, 0, -1, -1, 4, -1, -1])


def _varints(
    buffer: Array, places: Indices, wanted: Array | None = None
) -> tuple[Indices, Indices]:
    """The number at each place, and the place after it."""
    numbers = np.zeros(len(places), np.int64)
    going = np.ones(len(places), bool) if wanted is None else wanted
    for shift in range(0, 70, 7):
        found = buffer.take(places, mode="clip") * going
        numbers |= (found & 127).astype(np.int64) << shift
        places = places + going
        going = found > 127
        if not going.any():
            return numbers, places
    raise Malformed


def _singly(
    memory: memoryview, owners: list[int], places: list[int], stops: list[int]
) -> list[int]:
    found: list[int] = []
    for owner, place, stop in zip(owners, places, stops, strict=True):
        # A group, which no message here has, is skipped with all that it holds.
        groups: list[int] = []
        while place < stop:
            tag, first = read_varint(memory, place)
            if tag & 7 == DELIMITED:
                size, first = read_varint(memory, first)
                place = first + size
            elif tag & 7 == VARINT:
                place = read_varint(memory, first)[1]
            elif tag & 7 in (FIXED32, FIXED64):
                place = first + (4 if tag & 7 == FIXED32 else 8)
            elif tag & 7 == _GROUP:
                groups.append(tag >> 3)
                place = first
            elif tag & 7 == _GROUP_END and groups and groups.pop() == tag >> 3:
                place = first
            else:
                raise Malformed
            if place > stop or tag >> 32 or tag < 8:
                raise Malformed
            if not groups:
                found += owner, tag, first, place
        if groups:
            raise Malformed
    return found


def read_varint(memory: memoryview, place: int) -> tuple[int, int]:
    number = 0
    for count, byte in enumerate(memory[place : place + 10]):
        number |= (byte & 127) << 7 * count
        if byte < 128:
            return number, place + count + 1
    raise Malformed


def joined(buffer: Array, starts: Indices, ends: Indices) -> Array:
    """The bytes of the spans, end to end."""
    sizes = ends - starts
    if not len(sizes):
        return buffer[:0].copy()
    if (sizes == sizes[0]).all():
        return spans_of(buffer, starts, int(sizes[0])).reshape(-1)
    if sizes.mean() > 64:
        pairs = zip(starts.tolist(), ends.tolist(), strict=True)
        return np.concatenate([buffer[start:end] for start, end in pairs])
    return buffer[_places_in(starts, ends)]


def _places_in(starts: Indices, ends: Indices) -> Indices:
    """Every place of every span."""
    sizes = ends - starts
    places: Indices = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return places + np.arange(len(places))


def packed_integers(data: Array) -> Indices:
    """A run of whole varints, as int64."""
    lasts = np.flatnonzero(data < 128)
    if len(lasts) == len(data):
        return data.astype(np.int64)
    sizes = np.diff(lasts, prepend=-1)
    if sizes.max() > 10:
        raise Malformed
    # From the highest seven bits down.
    numbers = data[lasts].astype(np.int64)
    for back in range(1, int(sizes.max())):
        longer = np.flatnonzero(sizes > back) if sizes.min() <= back else slice(None)
        numbers[longer] = numbers[longer] << 7 | data[lasts[longer] - back] & 127
    return numbers
