"""Keeps an array with a line for each row in the disk cache."""

import pickle
import uuid
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import xxhash

from npylens.base.chunking import chunks
from npylens.base.progress import Progress
from npylens.data.column import Array, Column, bytes_of
from npylens.data.held import Held, HeldMap
from npylens.data.stored import Stored
from npylens.storage.cache import Contents, Keyed, Slot, finish_entry

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Kept:
    column: Column
    identity: str


def kept(identity: str, make: Callable[[Progress], Iterable[Array]], progress: Progress) -> Kept:
    """`make` gives all rows in order, and is called only if the cache lacks them."""

    def write(path: str, progress: Progress) -> None:
        rows, last = 0, np.zeros((0, 0))
        with open(path, "wb") as stream:
            for last in make(progress):
                stream.write(bytes_of(np.ascontiguousarray(last)))
                rows += len(last)
            slot = Slot("", 0, stream.tell(), (rows, *last.shape[1:]), last.dtype.str)
            finish_entry(stream, Contents([slot]))

    entry = Keyed(f"similarity {FORMAT_VERSION} {identity}", write)
    slot = entry.load(progress).slots[0]
    return Kept(Stored(entry, 0, slot.shape, np.dtype(slot.dtype), "the cache"), identity)


def identity_of(things: Sequence[object], progress: Progress) -> str:
    """A column pickles as its files with their sizes and times, and as all that is done to them."""
    digest = _Digest()
    try:
        _Identifier(digest, progress).dump(things)
    except (pickle.PicklingError, TypeError, AttributeError):
        return uuid.uuid4().hex
    return digest.state.hexdigest()


class _Digest:
    def __init__(self) -> None:
        self.state = xxhash.xxh3_128()

    def write(self, data: Any) -> None:
        self.state.update(data.raw() if isinstance(data, pickle.PickleBuffer) else data)


class _Identifier(pickle.Pickler):
    def __init__(self, digest: _Digest, progress: Progress) -> None:
        super().__init__(digest, protocol=5)
        self._progress = progress

    def reducer_override(self, thing: Any) -> Any:
        """The caller's own array can change in place, so its values stand for it."""
        if not isinstance(thing, Held | HeldMap):
            return _without_cached(thing)
        digest = _Digest()
        for rows in chunks(range(len(thing)), thing.chunk_rows):
            pickle.dump(thing.read(rows), digest, protocol=5)
            self._progress.check()
        return str, (digest.state.hexdigest(),)


def _without_cached(thing: Any) -> Any:
    """What was worked out when first asked for says how a column was used, not what it is."""
    kind: type = type(thing)
    cached = _cached_names(kind)
    if not cached or not isinstance(state := thing.__getstate__(), dict):
        return NotImplemented
    return str, (kind.__name__, {name: state[name] for name in state if name not in cached})


@cache
def _cached_names(kind: type) -> set[str]:
    members = (member for base in kind.__mro__ for member in vars(base).items())
    return {name for name, value in members if isinstance(value, cached_property)}
