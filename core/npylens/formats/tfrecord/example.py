"""Finds the features of tf.train.Example and SequenceExample records, a batch at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from npylens.base import limits
from npylens.data.column import Array, Indices
from npylens.formats.tfrecord.framing import HEADER_BYTES, spans_of
from npylens.formats.tfrecord.wire import (
    DELIMITED,
    FIXED32,
    VARINT,
    Fields,
    Malformed,
    fields_of,
    joined,
    packed_integers,
)

NONE, BYTES, FLOAT, INT64, MIXED = range(5)
_FIRST, _SECOND, _THIRD = (number << 3 | DELIMITED for number in (1, 2, 3))
# A number that was written with a tag of its own, not packed.
_LONE_NUMBER = {BYTES: _FIRST, FLOAT: 1 << 3 | FIXED32, INT64: 1 << 3 | VARINT}

Key = tuple[str, bool]
"""A feature's name, and whether it is among the feature lists of a SequenceExample."""


class Feature(NamedTuple):
    """Where one feature lies in a batch. A record has one list of it; a sequence, several."""

    kind: int
    list_rows: Indices
    """The record of each list."""
    lists: Indices
    """The list of each piece. A piece is one string, or a run of numbers."""
    starts: Indices
    ends: Indices
    packed: bool = True

    def list_counts(self, buffer: Array) -> Indices:
        """How many values each list has."""
        sizes = self.ends - self.starts
        counts = None if self.kind == BYTES else sizes // 4
        if self.kind == FLOAT and (sizes & 3).any():
            raise Malformed
        if self.kind == INT64:
            if (buffer[self.ends[sizes > 0] - 1] > 127).any():
                raise Malformed
            lasts = np.flatnonzero(joined(buffer, self.starts, self.ends) < 128)
            counts = np.diff(np.searchsorted(lasts, np.cumsum(sizes)), prepend=0)
        return np.bincount(self.lists, counts, len(self.list_rows)).astype(np.int64)

    def row_counts(self, list_counts: Indices, rows: int) -> Indices:
        return np.bincount(self.list_rows, list_counts, rows).astype(np.int64)

    def numbers(self, buffer: Array) -> Array:
        data = joined(buffer, self.starts, self.ends)
        return packed_integers(data) if self.kind == INT64 else data.view("<f4")

    def strings(self, buffer: Array) -> list[bytes]:
        pieces = map(slice, self.starts.tolist(), self.ends.tolist())
        return list(map(bytes, map(buffer.data.__getitem__, pieces)))


_NO_INDICES = np.zeros(0, np.int64)
ABSENT = Feature(NONE, _NO_INDICES, _NO_INDICES, _NO_INDICES, _NO_INDICES)


def whole_records(bounds: Indices) -> Feature:
    """Each record as one string, for records that are not Examples."""
    rows = np.arange(len(bounds) - 1)
    return Feature(BYTES, rows, rows, bounds[:-1] + HEADER_BYTES, bounds[1:] - 4)


def _inside(buffer: Array, messages: Fields, *known: int) -> Fields:
    """Other fields are skipped, as protobuf requires."""
    fields = fields_of(buffer, messages.starts, messages.ends)
    wanted = np.logical_or.reduce([fields.tags == tag for tag in known])
    return fields if wanted.all() else fields.where(wanted)


def _last_of_each(owners: Indices) -> Array:
    """Of the same key written twice, protobuf keeps the last."""
    return np.diff(owners, append=-1).astype(bool)


def parse(buffer: Array, bounds: Indices) -> dict[Key, Feature]:
    """`bounds` are those of frames that lie end to end. Raises Malformed."""
    _, rows, _, starts, ends, _ = whole_records(bounds)
    maps = _inside(buffer, Fields(rows, rows, starts, ends), _FIRST, _SECOND)
    entries = _inside(buffer, maps, _FIRST)
    if not len(entries.owners) and _has_unknown_fields(buffer, starts, ends, maps):
        raise Malformed  # Any message at all would pass for an Example without features.
    halves = _inside(buffer, entries, _FIRST, _SECOND)
    keys, values = halves.where(halves.tags == _FIRST), halves.where(halves.tags == _SECOND)
    every = np.arange(len(entries.owners))
    if not np.array_equal(keys.owners, every) or not np.array_equal(values.owners, every):
        raise Malformed
    entry_rows, in_sequence = maps.owners[entries.owners], maps.tags[entries.owners] == _SECOND
    features = {}
    for name, places in _by_text(buffer, keys):
        for sequence in (False, True):
            chosen = places[in_sequence[places] == sequence]
            if len(chosen):
                chosen = chosen[_last_of_each(entry_rows[chosen])]
                lists, list_rows = values.where(chosen), entry_rows[chosen]
                if sequence:
                    lists = _inside(buffer, lists, _FIRST)
                    list_rows = list_rows[lists.owners]
                features[name, sequence] = _feature(buffer, lists, list_rows)
    return features


def _has_unknown_fields(buffer: Array, starts: Indices, ends: Indices, maps: Fields) -> bool:
    fields = fields_of(buffer, starts, ends)
    return len(fields.tags) > len(maps.tags) or bool((maps.starts < maps.ends).any())


def _by_text(buffer: Array, keys: Fields) -> Iterator[tuple[str, Indices]]:
    """Each different key, with the places that have it, in the order of first use."""
    sizes = keys.ends - keys.starts
    found: list[tuple[Indices, bytes]] = []
    for size in np.unique(sizes).tolist():
        if not size:
            raise Malformed
        places = np.flatnonzero(sizes == size)
        texts = spans_of(buffer, keys.starts[places], size).view(f"V{size}")[:, 0]
        order = np.argsort(texts, kind="stable")
        cuts = np.flatnonzero(texts[order][1:] != texts[order][:-1]) + 1
        if len(found) + len(cuts) > limits.COLUMNS:
            raise Malformed
        found += [(places[same], texts[same[0]].tobytes()) for same in np.split(order, cuts)]
    for places, text in sorted(found, key=lambda pair: pair[0][0]):
        try:
            yield text.decode(), places
        except UnicodeDecodeError:
            raise Malformed from None


def _feature(buffer: Array, lists: Fields, list_rows: Indices) -> Feature:
    typed = _inside(buffer, lists, _FIRST, _SECOND, _THIRD)
    typed = typed.where(typed.starts < typed.ends)
    kinds = np.unique(typed.tags >> 3).tolist()
    if len(kinds) != 1:
        return ABSENT._replace(kind=MIXED if kinds else NONE, list_rows=list_rows)
    pieces = _inside(buffer, typed, _FIRST, _LONE_NUMBER[kinds[0]])
    packed = not (pieces.tags & 7 == VARINT).any()
    owners = typed.owners[pieces.owners]
    return Feature(kinds[0], list_rows, owners, pieces.starts, pieces.ends, packed)
