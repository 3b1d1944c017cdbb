"""The SVG icons, tinted."""

import math
from functools import cache

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QGuiApplication, QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from npylens_resources import ICONS

# Legible on both themes, so that no icon has to be set again when the theme changes.
NEUTRAL = "#7b8494"


@cache
def icon(name: str, colour: str = NEUTRAL, side: int = 16, gap: int = 0) -> QIcon:
    """`name` is a file in the resources' icons folder. Sharp at `side` pixels on any screen.

    `gap` is empty room on the right, since a button puts its text hard against its icon.
    """
    drawing = (ICONS / f"{name}.svg").read_bytes().replace(b"currentColor", colour.encode())
    renderer, result = QSvgRenderer(drawing), QIcon()
    for density in {2, *(math.ceil(s.devicePixelRatio()) for s in QGuiApplication.screens())}:
        picture = QPixmap((side + gap) * density, side * density)
        picture.fill(Qt.GlobalColor.transparent)
        with QPainter(picture) as painter:
            renderer.render(painter, QRectF(0, 0, side * density, side * density))
        result.addPixmap(picture)
    return result
