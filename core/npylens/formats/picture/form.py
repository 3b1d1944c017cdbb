"""What a picture's header says, and what its row is to be."""

from collections.abc import Sequence
from typing import NamedTuple

from npylens.base import limits
from npylens.formats.open_options import ResizeMode

MOST_COLOUR_CHANNELS = 4
"""More than these are bands, as of a satellite, and have no meaning as colours."""
_SIDEWAYS_TURNS = (5, 6, 7, 8)


class Unreadable(Exception):
    """Its text is the reason."""


class Form(NamedTuple):
    height: int
    width: int
    channels: int
    dtype: str
    pages: int = 1
    palette: bytes = b""
    """Red, green and blue of each number. As a target, it asks for these numbers."""
    portable: bool = False
    """It is a PNG or JPEG that every decoder reads alike."""
    turn: int = 1
    """The EXIF orientation that is still to be applied. 1 is none."""
    upright: bool = False
    """As a target, it asks for each picture's turn to be applied."""
    greys_differ: bool = False
    """As a target of masks, it says that no two of their colours make the same grey."""
    resize_mode: ResizeMode = "stretch"
    """As a target, how pictures of other proportions are given its size."""

    @property
    def size(self) -> tuple[int, int]:
        return self.height, self.width

    def with_size(self, size: Sequence[int]) -> "Form":
        return self._replace(height=size[0], width=size[1])

    def turned(self) -> "Form":
        """Once it stands upright, when its file no longer holds its row."""
        if self.turn == 1:
            return self
        size = self.size[::-1] if self.turn in _SIDEWAYS_TURNS else self.size
        return self.with_size(size)._replace(turn=1, portable=False)

    def can_stand_for(self, target: "Form") -> bool:
        """Whether the file gives a row of `target` to a decoder that is told only the channels."""
        widened = self.channels == 1 and target.channels == 3
        channels_fit = self.channels == target.channels or widened
        same = self.size == target.size and self.depth == target.depth
        to_turn = target.upright and self.turn != 1
        return self.portable and same and channels_fit and not target.palette and not to_turn

    def within_limit(self) -> "Form":
        values = self.height * self.width * self.pages * max(self.channels, MOST_COLOUR_CHANNELS)
        if values > MOST_COLOUR_CHANNELS * limits.PICTURE_PIXELS:
            raise Unreadable(f"it has more pixels than the limit of {limits.PICTURE_PIXELS:,}")
        if not values:
            raise Unreadable("it has no pixels")
        return self

    @property
    def depth(self) -> tuple[str, int, int]:
        """What no conversion can change: the dtype, the pages and the bands."""
        return self.dtype, self.pages, self.channels if self.channels > MOST_COLOUR_CHANNELS else 0

    @property
    def shape(self) -> tuple[int, ...]:
        lengths = {"t": self.pages, "h": self.height, "w": self.width, "c": self.channels}
        return tuple(lengths[axis] for axis in self.layout)

    @property
    def layout(self) -> str:
        page = "hwc" if self.channels > 1 else "hw"
        return f"t{page}" if self.pages > 1 else page

    def __str__(self) -> str:
        return f"{'×'.join(map(str, self.shape))} {self.dtype}"
