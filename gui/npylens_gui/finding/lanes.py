"""Draws columns along the rows, each in a lane with a scale of its own."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from npylens.app.display.colour import CLASS_COLOURS, NAN_COLOUR
from npylens.app.display.traces import Trace, round_rows
from npylens.app.display.value_text import brief
from npylens.data.column import Array
from npylens_gui.theme import colours

# With this many pixels a row, each value gets a dot.
_DOTTED = 5


def lane_colour(place: int) -> str:
    """Not the pinks, which are too like the colour of NaN."""
    return "#" + CLASS_COLOURS[(0, 1, 2, 5, 6, 4)[place]]


def draw_lanes(painter: QPainter, area: QRect, shown: range, traces: Sequence[Trace]) -> None:
    """Scales are written to the left of `area`, and row numbers below it."""
    _draw_rows(painter, area, shown)
    for place, trace in enumerate(traces):
        height = area.height() / len(traces)
        lane = QRectF(area.left(), area.top() + place * height, area.width(), height)
        painter.setPen(colours().line)
        painter.drawLine(lane.bottomLeft().toPoint(), lane.bottomRight().toPoint())
        _draw_scale(painter, lane, trace)
        painter.save()
        painter.setClipRect(lane)
        _draw_gaps(painter, lane, shown, trace)
        _draw_curve(painter, lane.adjusted(0, 5, 0, -6), shown, trace, lane_colour(place))
        painter.restore()


def _edges(lane: QRectF, shown: range, trace: Trace) -> Array:
    """Where each stretch begins, and where the last one ends."""
    rows = np.arange(len(trace.rows) + 1.0) * trace.rows.step + (trace.rows.start - shown.start)
    rows[-1] = trace.rows.stop - shown.start
    # A trace from before a deep zoom reaches further than Qt can draw.
    return np.asarray((lane.left() + rows * lane.width() / len(shown)).clip(-1e5, 1e5))


def _draw_rows(painter: QPainter, area: QRect, shown: range) -> None:
    metrics = painter.fontMetrics()
    most = area.width() // (metrics.horizontalAdvance(f"{shown.stop:,}") + 30)
    for row in round_rows(shown, most):
        x = round(area.left() + (row - shown.start + 0.5) * area.width() / len(shown))
        painter.setPen(colours().tile)
        painter.drawLine(x, area.top(), x, area.bottom())
        half = metrics.horizontalAdvance(f"{row:,}") // 2
        if x + half <= painter.device().width():
            painter.setPen(colours().muted)
            painter.drawText(x - half, area.bottom() + metrics.ascent() + 4, f"{row:,}")


def _draw_scale(painter: QPainter, lane: QRectF, trace: Trace) -> None:
    if not (span := trace.span) or lane.height() < 2 * painter.fontMetrics().height():
        return
    texts = [brief(end) for end in span]
    texts = [f"{end:.7g}" for end in span] if texts[0] == texts[1] else texts
    room, align = QRectF(0, lane.top(), lane.left() - 6, lane.height() - 1), Qt.AlignmentFlag
    painter.setPen(colours().muted)
    for text, end in zip(texts, (align.AlignBottom, align.AlignTop), strict=True):
        if painter.fontMetrics().horizontalAdvance(text) <= room.width():
            painter.drawText(room, align.AlignRight | end, text)


def _draw_gaps(painter: QPainter, lane: QRectF, shown: range, trace: Trace) -> None:
    """One NaN among millions of rows still gets two pixels."""
    edges = _edges(lane, shown, trace)
    ends = np.flatnonzero(np.diff(trace.gaps > 0, prepend=False, append=False))
    solid, pale = QColor(*NAN_COLOUR), QColor(*NAN_COLOUR[:3], 45)
    for left, right in edges[ends].reshape(-1, 2).tolist():
        width = max(2, math.ceil(right - left))
        painter.fillRect(QRectF(left, lane.top(), width, lane.height()), pale)
        painter.fillRect(QRectF(left, lane.bottom() - 4, width, 4), solid)


def _draw_curve(painter: QPainter, lane: QRectF, shown: range, trace: Trace, colour: str) -> None:
    # Importing it takes longer than opening a table, which has no plot at first.
    from pyqtgraph import arrayToQPath

    if not (span := trace.span):
        return
    edges, (low, high) = _edges(lane, shown, trace), span
    x = np.repeat((edges[:-1] + edges[1:]) / 2, 2)
    ends = np.column_stack([trace.lows, trace.highs]).ravel()
    # Halved, so that the widest range of float64 does not overflow.
    shares = (ends / 2 - low / 2) / (high / 2 - low / 2) if high / 2 > low / 2 else ends * 0 + 0.5
    y = lane.bottom() - shares * lane.height()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, trace.rows.step == 1)
    # A pen of any other width is many times slower.
    painter.setPen(QPen(QColor(colour), 0))
    painter.drawPath(arrayToQPath(x, y, connect="finite"))
    # A value between two gaps makes no line.
    drawn = np.pad(np.isfinite(trace.lows), 1)
    dotted = drawn[1:-1] & ~drawn[:-2] & ~drawn[2:]
    if trace.rows.step == 1 and lane.width() / len(shown) >= _DOTTED:
        dotted = drawn[1:-1]
    painter.setBrush(QColor(colour))
    for place in np.flatnonzero(dotted).tolist():
        painter.drawEllipse(QPointF(x[2 * place], y[2 * place]), 1.8, 1.8)
