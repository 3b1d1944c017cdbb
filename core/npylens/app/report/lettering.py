"""Draws users' text with Pillow, in whichever font at hand has its letters."""

from contextlib import suppress
from functools import cache, lru_cache

from PIL import ImageDraw, ImageFont

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

# Of Linux, Windows and macOS. Pillow looks for them in the system's folders.
_FONTS = (
    "DejaVuSans.ttf",
    "segoeui.ttf",
    "Arial Unicode.ttf",
    "NotoSans-Regular.ttf",
    "NotoSansCJK-Regular.ttc",
    "msyh.ttc",
    "malgun.ttf",
)
_NO_CHARACTER = "\uffff"
_LONGEST = 300


@cache
def _fonts(size: int) -> list[Font]:
    found: list[Font] = []
    for name in _FONTS:
        with suppress(OSError):
            found.append(ImageFont.truetype(name, size))
    return [*found, ImageFont.load_default(size)]


@lru_cache(4096)
def _has(font: Font, character: str) -> bool:
    if not character.isprintable():
        return False
    return character.isascii() or bytes(font.getmask(character)) != bytes(
        font.getmask(_NO_CHARACTER)
    )


def legible(text: str, size: int) -> tuple[str, Font]:
    """A letter that no font has is spelled as an escape, since boxes would all look alike."""
    font = max(_fonts(size), key=lambda font: sum(_has(font, each) for each in text))
    return "".join(each if _has(font, each) else ascii(each)[1:-1] for each in text), font


def write(
    draw: ImageDraw.ImageDraw, at: tuple[int, int], text: str, size: int, colour: str, room: int
) -> None:
    """One line, cut to `room` pixels."""
    text, font = legible(text[:_LONGEST], size)
    if font.getlength(text) > room:
        while text and font.getlength(text + "...") > room:
            text = text[:-1]
        text += "..."
    draw.text(at, text, colour, font)
