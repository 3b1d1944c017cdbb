"""A column seen as pictures, whatever the order and number of its axes."""

import io
import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from npylens.app.display import colour
from npylens.app.display.blocks import read_block
from npylens.base.progress import Progress
from npylens.data.column import Array, Column, Indices
from npylens.data.derived import Mapped
from npylens.data.guess import distinct_values
from npylens.data.roles import Role
from npylens.data.varying import shaped_like
from npylens.storage.files import browsing

_FIRST_SAMPLE, _SPREAD_SAMPLE = (64, 1 << 20), (128, 8 << 20)
"""The most rows, and about the most bytes."""
_SIZES_COMPARED = 25
_MOST_MASK_CLASSES = 64
_MOST_LEVELLED_CHANNELS = 256


@dataclass(frozen=True)
class Look:
    """How pictures are drawn. None stands for the automatic choice."""

    levels: colour.Levels | None = None
    colour_map: str = "Grey"
    channel: int | None = None
    alpha: bool = True
    """A fourth channel is transparency."""
    position: tuple[int, ...] = ()
    """Along each extra axis. The middle, where it is not given."""
    pairing: Literal["over", "beside", "hidden"] | None = None
    """Where a mask or a target picture goes."""
    opacity: float = 0.5
    hidden: tuple[int, ...] = ()
    """The classes of a mask that are not drawn."""

    def toggling(self, value: int) -> tuple[int, ...]:
        """`hidden`, with this class shown again or else hidden too."""
        return tuple(sorted({*self.hidden} ^ {value}))


@dataclass(frozen=True)
class Pictures:
    name: str
    column: Column
    role: Role
    levels: colour.Levels = (0.0, 255.0)
    classes: bool = False
    """A mask of class numbers, or of one-hot channels."""
    channel_levels: tuple[colour.Levels, ...] = ()
    """For channels that are no colours, since each can be another quantity in another unit."""

    @staticmethod
    def of(name: str, column: Column, role: Role, progress: Progress) -> "Pictures":
        """Chooses levels from the first rows, which are cheap to read in every kind of file."""
        if role.shape:
            column = Mapped(column, partial(_reshaped, role.shape), role.shape, column.dtype)
        return Pictures(name, column, role).sampled(progress, spread=False)

    def sampled(self, progress: Progress, spread: bool) -> "Pictures":
        """Spread rows can take a pass through a compressed file, so the first page does without."""
        sample = _real(self._sample(progress, spread))
        classes = self.role.kind == "mask" and _holds_classes(sample)
        apart = self.channels not in (1, 3, 4) and self.channels <= _MOST_LEVELLED_CHANNELS
        each = tuple(map(colour.usual_levels, np.moveaxis(sample, -1, 0))) if apart else ()
        levels = colour.usual_levels(sample)
        return replace(self, levels=levels, classes=classes, channel_levels=each)

    def _sample(self, progress: Progress, spread: bool) -> Array:
        column, (most, size) = self.column, _SPREAD_SAMPLE if spread else _FIRST_SAMPLE
        count = min(len(column), max(4, min(most, size // max(column.row_bytes, 1))))
        rows = (
            np.linspace(0, (len(column) if spread else count) - 1, count).round().astype(np.int64)
        )
        longest = 256 if self.role.single or count < 8 else 64
        if not column.varying:
            return self.read(rows, Look(), self.area(longest), progress)
        small = (self.of_row(n).read_small(n, Look(), longest, progress) for n in rows.tolist())
        pixels = [np.zeros((0, self.channels), column.value_dtype)]
        pixels += [each.reshape(-1, self.channels) for each in small]
        return np.concatenate(pixels)[None, None]

    def of_row(self, row: int) -> "Pictures":
        """Where sizes vary, with the size of this row. Only this row can then be read."""
        if not self.column.varying:
            return self
        column = shaped_like(self.column, row)
        column.encoded = self.column.encoded
        return replace(self, column=column)

    @property
    def aspect(self) -> float:
        """Width over height. Where sizes vary, the middle one of the first rows."""
        rows = range(min(len(self.column), _SIZES_COMPARED) if self.column.varying else 0)
        sizes = [self.of_row(row).size for row in rows] or [self.size]
        # np.median would import numpy.ma, which delays the first picture.
        aspects = sorted(max(width, 1) / max(height, 1) for height, width in sizes)
        return float(aspects[len(aspects) // 2])

    def read_small(self, row: int, look: Look, longest: int, progress: Progress) -> Array:
        """As `read`, for a thumbnail. A large JPEG is decoded at a fraction of its size."""
        rows, encoded = np.array([row]), self.column.encoded
        if encoded and self.role.kind == "image" and max(self.size) > longest:
            with browsing():
                file = encoded.files.read(rows)[0]
            if (small := _small_jpeg(file, self.channels, longest // 2)) is not None:
                return small[None]
        return self.read(rows, look, self.area(longest), progress)

    @property
    def faint(self) -> bool:
        """Whole numbers far below their dtype's maximum, such as 0 and 1 in uint8."""
        dtype = self.column.value_dtype
        return dtype.kind == "u" and self.levels[1] < np.iinfo(dtype.name).max

    def levels_for(self, look: Look) -> colour.Levels:
        return look.levels or self.automatic_levels(look)

    def automatic_levels(self, look: Look) -> colour.Levels:
        channel = look.channel or 0
        return self.channel_levels[channel] if channel < len(self.channel_levels) else self.levels

    def in_colour(self, look: Look) -> bool:
        """Its own colours are shown, so that no colour map applies."""
        return look.channel is None and (self.classes or self.channels in (3, 4))

    def length(self, axis: str) -> int:
        place = self.role.layout.find(axis)
        return 1 if place < 0 else self.role.picture_shape(self.column)[place]

    @property
    def size(self) -> tuple[int, int]:
        """Height and width."""
        return self.length("h"), self.length("w")

    @property
    def channels(self) -> int:
        return self.length("c")

    @property
    def extra_axes(self) -> dict[int, int]:
        """The length of each axis that gets a slider, by its number in the array."""
        lengths = self.role.picture_shape(self.column)
        axes = enumerate(zip(self.role.layout, lengths, strict=True), 0 if self.role.single else 1)
        return {axis: length for axis, (letter, length) in axes if letter == "t"}

    def position(self, look: Look) -> tuple[int, ...]:
        lengths = list(self.extra_axes.values())
        if len(look.position) != len(lengths):
            return tuple(length // 2 for length in lengths)
        return tuple(min(at, end - 1) for at, end in zip(look.position, lengths, strict=True))

    def area(self, longest: int) -> tuple[range, range]:
        """The whole picture, thinned to at most `longest` pixels a side."""
        step = max(1, math.ceil(max(self.size) / longest))
        return range(0, self.size[0], step), range(0, self.size[1], step)

    def read(
        self, rows: Indices, look: Look, area: tuple[range, range], progress: Progress
    ) -> Array:
        """Exact values as (rows, height, width, channels). A single picture ignores `rows`."""
        position = iter(self.position(look))
        spans = {"h": area[0], "w": area[1], "c": range(self.channels)}
        layout = self.role.layout
        picks = [spans[x] if x in spans else range(at := next(position), at + 1) for x in layout]
        if self.role.single:
            lines = np.asarray(picks[0], np.int64)
            block = read_block(self.column, lines, picks[1:], progress)[None]
        else:
            block = read_block(self.column, rows, picks, progress)
        order = sorted(range(len(layout)), key=lambda axis: "thwc".index(layout[axis]))
        shape = (len(block), len(area[0]), len(area[1]), self.channels)
        return block.transpose(0, *(axis + 1 for axis in order)).reshape(shape)

    def paint(self, values: Array, look: Look, overlay: bool = False) -> Array:
        """RGBA for what `read` gave. As an overlay, a mask's background is transparent."""
        values, levels = _real(values), self.levels_for(look)
        if look.channel is not None and look.channel < self.channels:
            values = values[..., look.channel : look.channel + 1]
        elif self.classes:
            classes = values.argmax(axis=-1)[..., None] if self.channels > 1 else values
            rgba = colour.paint_classes(classes, look.hidden)
            if not overlay:
                rgba[..., 3] = 255
            return rgba
        elif self.channels not in (3, 4):
            values = values[..., :1]
        else:
            order = [2, 1, 0, 3] if self.role.bgr else [0, 1, 2, 3]
            order = order[: self.channels if look.alpha else 3]
            values = values[..., order] if self.role.bgr else values[..., : len(order)]
        if overlay and self.role.kind == "mask" and values.shape[-1] == 1:
            return colour.paint_coverage(values, levels)
        return colour.paint(values, levels, look.colour_map)


def _reshaped(shape: tuple[int, ...], rows: Array) -> Array:
    return rows.reshape(len(rows), *shape)


def _real(values: Array) -> Array:
    return np.abs(values) if values.dtype.kind == "c" else values


def _holds_classes(sample: Array) -> bool:
    if sample.shape[-1] > 1:
        return bool(((sample == 0) | (sample == 1)).all() and (sample.sum(axis=-1) == 1).all())
    values = distinct_values(sample[np.isfinite(sample)]).astype(np.float64)
    return len(values) <= _MOST_MASK_CLASSES and bool((values == values.round()).all())


def _small_jpeg(file: bytes | None, channels: int, side: int) -> Array | None:
    """None for any other file, and for a damaged one, which an exact read then names."""
    from PIL import Image

    try:
        with Image.open(io.BytesIO(file or b""), formats=["JPEG"]) as image:
            image.draft(None, (side, side))
            values = np.array(image.convert("RGB" if channels == 3 else "L"))
    except (OSError, ValueError, SyntaxError):
        return None
    return values.reshape(*values.shape[:2], channels)
