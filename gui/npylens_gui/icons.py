"""The SVG icons, tinted."""

from functools import cache

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from npylens_resources import ICONS

# Legible on both themes, so that no icon has to be set again when the theme changes.
NEUTRAL = "#7b8494"


@cache
def icon(name: str, colour: str = NEUTRAL, side: int = 16) -> QIcon:
    """`name` is a file in the resources' icons folder. Sharp at `side` pixels on any screen."""
    drawing = (ICONS / f"{name}.svg").read_bytes().replace(b"currentColor", colour.encode())
    renderer, result = QSvgRenderer(drawing), QIcon()
    for density in (1, 2, 3):
        picture = QPixmap(side * density, side * density)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            renderer.render(painter)
        result.addPixmap(picture)
    return result
