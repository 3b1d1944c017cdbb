"""Tab follows the screen. Qt's own order is that of construction, and views are built late."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

_LINE_PIXELS = 12


def next_in_tab_order(window: QWidget, panels: QSplitter, forwards: bool) -> QWidget | None:
    """Panel by panel, then down and across."""

    def place(widget: QWidget) -> tuple[int, int, int]:
        holders = (at for at in range(panels.count()) if panels.widget(at).isAncestorOf(widget))
        middle = widget.mapTo(window, widget.rect().center())
        return next(holders, panels.count()), middle.y() // _LINE_PIXELS, middle.x()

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
