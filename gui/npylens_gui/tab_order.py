"""Tab follows the screen. Qt's own order is that of construction, and views are built late."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QWidget

_LINE_PIXELS = 16


def next_in_tab_order(window: QWidget, panels: Sequence[QWidget], forwards: bool) -> QWidget | None:
    """Panel by panel, then down and across."""

    def place(widget: QWidget) -> tuple[int, int, int]:
        holders = (at for at, panel in enumerate(panels) if panel.isAncestorOf(widget))
        start = widget.mapTo(window, QPoint(0, min(widget.height() // 2, _LINE_PIXELS)))
        return next(holders, len(panels)), start.y() // _LINE_PIXELS, start.x()

    current = window.focusWidget()
    stops = [
        widget
        for widget in window.findChildren(QWidget)
        if widget is current or (_takes_tab(widget) and widget.window() is window)
    ]
    stops.sort(key=place, reverse=not forwards)
    after = stops.index(current) + 1 if current in stops else 0
    return stops[after % len(stops)] if stops else None


def _takes_tab(widget: QWidget) -> bool:
    wanted = widget.focusPolicy() & Qt.FocusPolicy.TabFocus
    return bool(wanted and widget.isVisible() and widget.isEnabled() and not widget.focusProxy())
