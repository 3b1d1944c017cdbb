"""Random access into deflate streams (zip members, gzip, zlib), in bounded memory."""

import os
import threading
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from zlib_ng import zlib_ng

from npylens.base.errors import BadValue
from npylens.base.progress import Progress
from npylens.storage.files import File, Piece, is_browsing

_WINDOW_BITS = {"zip": -15, "gzip": 31, "zlib": 15}
# A saved place holds about 40 kB of state, and up to one step of input.
_INPUT_STEP = 1 << 15
_OUTPUT_STEP = 1 << 18
_CANCEL_STEP = 1 << 24
_PADDING_BYTES = 10240
# A pass in order keeps few. Once there is browsing or much jumping, the gaps are filled in.
_FEW_CHECKPOINTS, _MOST_CHECKPOINTS = 64, 640
_PASSES_BEFORE_FILLING = 4
_MOST_RECENT = 32


@dataclass(slots=True)
class _Place:
    """The decompressor as it is after `position` bytes of output."""

    position: int
    consumed: int
    crc: int
    state: Any
    """None between two gzip members."""

    def copy(self) -> "_Place":
        return replace(self, state=self.state and self.state.copy())


@dataclass
class _Trail:
    places: list[_Place] = field(default_factory=list)
    spacing: int = _OUTPUT_STEP
    skipped_bytes: int = 0
    furthest_asked: int = 0
    """A second thread asks for its piece long before any place is saved there."""

    def after(self, position: int) -> int:
        return bisect_right(self.places, position, key=lambda place: place.position)

    def has_gap_at(self, position: int) -> bool:
        index = self.after(position)
        before = self.places[index - 1].position if index else 0
        ahead = self.places[index : index + 1]
        clear = all(place.position - position >= self.spacing for place in ahead)
        return clear and position - before >= self.spacing

    def thin(self) -> None:
        self.spacing *= 2
        places, self.places = self.places, []
        for place in places:
            if self.has_gap_at(place.position):
                self.places.append(place)

    @property
    def jumps_much(self) -> bool:
        furthest = self.places[-1].position if self.places else self.spacing
        return self.skipped_bytes > _PASSES_BEFORE_FILLING * max(furthest, self.furthest_asked)


class _Places:
    """Saved places of all streams. They belong to the process, so they outlive a pickled column."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._trails: OrderedDict[Inflated, _Trail] = OrderedDict()
        self._recent: OrderedDict[tuple[Inflated, int], _Place] = OrderedDict()
        self._count, self._jumping = 0, False

    def before(self, stream: "Inflated", position: int) -> _Place | None:
        with self._lock:
            near = [p for (s, at), p in self._recent.items() if at <= position and s == stream]
            if trail := self._trails.get(stream):
                self._trails.move_to_end(stream)
                index = trail.after(position)
                near += trail.places[max(index - 1, 0) : index]
            nearest = max(near, key=lambda place: place.position, default=None)
            if trail:
                trail.skipped_bytes += position - (nearest.position if nearest else 0)
                trail.furthest_asked = max(trail.furthest_asked, position)
            if not self._jumping and (is_browsing() or (trail and trail.jumps_much)):
                self._jumping = True
                for each in self._trails.values():
                    each.spacing = max(_OUTPUT_STEP, each.spacing // 8)
        return nearest

    def skipped_bytes(self, stream: "Inflated") -> int:
        return self._trails.get(stream, _Trail()).skipped_bytes

    def pass_by(self, stream: "Inflated", place: _Place) -> None:
        with self._lock:
            trail = self._trails.get(stream) or _Trail()
            if not trail.has_gap_at(place.position):
                return
            self._trails[stream] = trail
            trail.places.insert(trail.after(place.position), place.copy())
            self._count += 1
            while self._count > (_MOST_CHECKPOINTS if self._jumping else _FEW_CHECKPOINTS):
                self._thin()

    def _thin(self) -> None:
        trail = max(self._trails.values(), key=lambda trail: len(trail.places))
        if len(trail.places) > 2:
            self._count -= len(trail.places)
            trail.thin()
            self._count += len(trail.places)
        else:
            self._count -= len(self._trails.popitem(last=False)[1].places)

    def stop_at(self, stream: "Inflated", place: _Place) -> None:
        with self._lock:
            self._recent[stream, place.position] = place
            if len(self._recent) > _MOST_RECENT:
                self._recent.popitem(last=False)


_places = _Places()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_places.reset)


class _Broken(Exception):
    """Its text finishes the sentence "The file is ..."."""


@dataclass(frozen=True)
class Inflated:
    """A ByteSource over the stream at `file[start:stop]`."""

    file: File
    start: int
    stop: int
    wrapper: Literal["zip", "gzip", "zlib"]
    label: str
    """What to call it in messages."""
    size: int | None = field(default=None, compare=False)
    """When known, a read that reaches it also checks the stream's checksum."""
    crc: int | None = None

    @property
    def skipped_bytes(self) -> int:
        """How much this process has inflated only to get past it."""
        return _places.skipped_bytes(self)

    def mapping(self) -> None:
        return None

    def read_pieces(self, pieces: Iterable[Piece]) -> None:
        for offset, buffer in pieces:
            filled, problem = self.fill(offset, buffer)
            if problem or filled < len(buffer):
                raise BadValue(
                    f"{self.label} is {problem or 'cut off'}. Download or save it again."
                )
        self.file.check_unchanged()

    def read(self, offset: int, count: int) -> bytes:
        buffer = bytearray(count if self.size is None else max(0, min(count, self.size - offset)))
        self.read_pieces([(offset, memoryview(buffer))])
        return bytes(buffer)

    def finish(self, progress: Progress) -> None:
        """Goes on from the furthest place that has been read to the checksum at the end."""
        assert self.size
        furthest = _places.before(self, self.size - 1)
        stops = range(furthest.position if furthest else 0, self.size, _CANCEL_STEP)
        if len(stops) > 1:
            progress.begin(f"Checking {self.label}", len(stops) * stops.step)
        for offset in stops[1:]:
            self.read(offset, 1)
            progress.advance(stops.step)
        self.read(self.size - 1, 1)

    def fill(self, offset: int, buffer: memoryview) -> tuple[int, str]:
        """How many bytes there were, and what is wrong if the stream is broken after them."""
        saved = _places.before(self, offset)
        place = saved.copy() if saved else _Place(0, self.start, 0, None)
        end = offset + len(buffer)
        try:
            while (at := place.position) < end:
                data = self._next(place, min((offset if at < offset else end) - at, _OUTPUT_STEP))
                if not data:
                    break
                if at >= offset:
                    buffer[at - offset : place.position - offset] = data
                _places.pass_by(self, place)
            if place.position == self.size:
                self._check_end(place)
        except _Broken as broken:
            return max(0, min(place.position, end) - offset), str(broken)
        _places.stop_at(self, place)
        return max(0, place.position - offset), ""

    def _next(self, place: _Place, most: int) -> bytes:
        """Moves `place` on. Empty only at the proper end of the stream."""
        while True:
            if place.state is None:
                one_is_all = self.wrapper == "zip" and place.consumed > self.start
                if one_is_all or place.consumed == self.stop or self._only_padding_follows(place):
                    return b""
                place.state = zlib_ng.decompressobj(_WINDOW_BITS[self.wrapper])
            state = place.state
            source = state.unconsumed_tail
            if not source:
                source = self.file.read(
                    place.consumed, min(_INPUT_STEP, self.stop - place.consumed)
                )
                place.consumed += len(source)
            try:
                data: bytes = state.decompress(source, most)
            except zlib_ng.error as error:  # type: ignore[misc]
                raise _Broken(
                    "damaged: it fails to decompress, or its checksum is wrong"
                ) from error
            if state.eof:
                place.consumed -= len(state.unused_data)
                place.state = None
            elif not data and not source:
                raise _Broken("cut off")
            if data:
                place.position += len(data)
                if self.crc is not None:
                    place.crc = zlib_ng.crc32(data, place.crc)
                return data

    def _only_padding_follows(self, place: _Place) -> bool:
        """BSD tar fills its output up to a whole block, after the gzip stream."""
        rest = self.stop - place.consumed
        possible = self.wrapper == "gzip" and place.position > 0 and rest < _PADDING_BYTES
        return possible and not any(self.file.read(place.consumed, rest))

    def _check_end(self, place: _Place) -> None:
        if self._next(place, 1):
            raise _Broken("damaged: it is longer than it claims")
        if self.crc is not None and place.crc != self.crc:
            raise _Broken("damaged: its checksum is wrong")
