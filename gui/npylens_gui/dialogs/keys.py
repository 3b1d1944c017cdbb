"""Lists every key."""

from collections.abc import Iterable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QFormLayout, QLayout, QMenu, QWidget

from npylens_gui.controls import across, button, down, label

_IN_VIEWS = {
    "Gallery": {
        "Move": "Arrows",
        "Select": "Space, Shift+arrows, or drag",
        "Enlarge row": "Enter",
        "Turn pages": "Wheel",
        "Tile size": "Ctrl+wheel",
    },
    "Picture": {"Zoom": "+ and −, or wheel", "Pan": "Arrows, or drag", "Fit": "0, or double-click"},
}
_COLUMNS = 3


class KeysDialog(QDialog):
    def __init__(self, parent: QWidget, menus: Iterable[QMenu]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Keys")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        sections = {menu.title().replace("&", ""): _keys_of(menu) for menu in menus} | _IN_VIEWS
        columns, lines = [down(spacing=16) for _ in range(_COLUMNS)], [0] * _COLUMNS
        for title, keys in sections.items():
            if keys:
                shortest = lines.index(min(lines))
                columns[shortest].addLayout(_section(title, keys))
                lines[shortest] += len(keys) + 2
        for column in columns:
            column.addStretch(1)
        close = button("Close", self.accept)
        close.setDefault(True)
        parts = label("Keys", "title"), across(*columns, spacing=36), across(None, close)
        self.setLayout(down(*parts, margins=20, spacing=14))


def _keys_of(menu: QMenu) -> dict[str, str]:
    native = QKeySequence.SequenceFormat.NativeText
    keyed = (command for command in menu.actions() if not command.shortcut().isEmpty())
    return {c.text().replace("&", "").rstrip("…"): c.shortcut().toString(native) for c in keyed}


def _section(title: str, keys: dict[str, str]) -> QLayout:
    form = QFormLayout(horizontalSpacing=18, verticalSpacing=4)
    form.addRow(label(title.upper(), "heading"))
    for text, key in keys.items():
        shown = label(key, "muted")
        shown.setAlignment(Qt.AlignmentFlag.AlignRight)
        form.addRow(label(text), shown)
    return form
