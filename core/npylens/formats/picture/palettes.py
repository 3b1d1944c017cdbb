"""Whether the numbers of several palette pictures mean the same."""

from collections.abc import Iterable

_BLACK = bytes(3)


def _colours(palette: bytes) -> list[bytes]:
    """Without the black that fills up its end."""
    colours = [palette[start : start + 3] for start in range(0, len(palette), 3)]
    while len(colours) > 1 and colours[-1] == _BLACK:
        colours.pop()
    return colours


def is_grey(palette: bytes) -> bool:
    return palette[0::3] == palette[1::3] == palette[2::3]


def numbers_are_greys(palette: bytes) -> bool:
    return all(colour == bytes([number] * 3) for number, colour in enumerate(_colours(palette)))


def shared_palette(palettes: Iterable[bytes]) -> bytes:
    """The longest, or nothing if a colour has another number in one of the others.

    That happens where a program has given each file just the colours that it uses, as GIF
    writers and PNG optimisers do. Then the colours are the classes, and the numbers are not.
    """
    numbers: dict[bytes, int] = {}
    longest = b""
    for palette in palettes:
        colours = _colours(palette)
        # A colour that is listed twice counts by its first number.
        own = {colour: number for number, colour in reversed(list(enumerate(colours)))}
        if any(numbers.setdefault(colour, number) != number for colour, number in own.items()):
            return b""
        longest = max(longest, palette, key=lambda each: len(_colours(each)))
    return longest
