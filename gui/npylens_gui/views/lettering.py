"""Fits text into a width."""

from PySide6.QtGui import QFontMetrics

from npylens.app.display.value_text import shortened


def fitted(text: str, metrics: QFontMetrics, room: int) -> str:
    """As Qt's `elidedText`, but it never leaves a part of a number."""
    return shortened(text, lambda tried: metrics.horizontalAdvance(tried) <= room)
