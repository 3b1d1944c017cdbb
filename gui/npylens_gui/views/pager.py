"""Turns pages, and goes to a row."""

import re
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QToolTip

from npylens.base.wording import counted
from npylens_gui.controls import (
    across,
    button,
    growing,
    icon_button,
    label,
    named,
    slider,
    styled,
    tip,
)
from npylens_gui.cursor import Cursor

# A slider counts in 32 bits, and a dataset can have more pages than that.
_SLIDER_STEPS = 1_000_000


class Pager(QFrame):
    row_entered = Signal()
    export_requested = Signal()

    def __init__(self, cursor: Cursor) -> None:
        super().__init__()
        self._cursor = cursor
        self.previous = icon_button("previous", "Previous page  (PageUp)", partial(cursor.turn, -1))
        self.next = icon_button("next", "Next page  (PageDown)", partial(cursor.turn, 1))
        self.random = icon_button("random", "Random page  (R)", cursor.turn_at_random)
        self.place = label()
        self.place.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.slider = growing(slider("Page"))
        self.row = named(QLineEdit(placeholderText="Go to row"), "Go to row  (Ctrl+G)")
        self.row.setFixedWidth(self.fontMetrics().horizontalAdvance("0") * 12 + 16)
        turning = across(self.previous, self.place, self.next, spacing=2)
        self.found = label(kind="muted")
        self.export = button("Export these…", self.export_requested.emit, "link")
        ending = across(self.found, self.export, spacing=2), self.random, self.row
        line = across(turning, self.slider, *ending, margins=(10, 6, 14, 6))
        styled(self, "strip").setLayout(line)
        self.slider.valueChanged.connect(self._slide)
        self.row.returnPressed.connect(self._go)
        cursor.moved.connect(self._follow)
        cursor.query_changed.connect(self._show_count)
        self._show_count()

    def can_export(self) -> bool:
        return self._cursor.narrowed and self._cursor.count > 0

    def _show_count(self) -> None:
        cursor = self._cursor
        self.found.setText(f"{cursor.count:,} of {cursor.total:,}")
        self.found.setVisible(cursor.narrowed)
        self.export.setVisible(self.can_export())

    def _follow(self) -> None:
        page, pages = self._cursor.page, self._cursor.pages
        if self.property("pages") != str(pages):
            self.setProperty("pages", str(pages))
            widest = f"Page {pages:,} of {pages:,}"
            self.place.setFixedWidth(self.fontMetrics().horizontalAdvance(widest) + 12)
        self.place.setText(f"Page {page + 1:,} of {pages:,}")
        self.previous.setEnabled(page > 0)
        self.next.setEnabled(page < pages - 1)
        for control in (self.slider, self.random):
            control.setEnabled(pages > 1)
        with QSignalBlocker(self.slider):
            self.slider.setMaximum(min(pages - 1, _SLIDER_STEPS))
            self.slider.setPageStep(max(1, self.slider.maximum() // 20))
            if not self.slider.isSliderDown():
                self.slider.setValue(page * self.slider.maximum() // max(pages - 1, 1))

    def _slide(self, value: int) -> None:
        page = -(-value * (self._cursor.pages - 1) // max(self.slider.maximum(), 1))
        self._cursor.move_to(page * self._cursor.page_size)

    def _go(self) -> None:
        text, total = re.sub(r"[,_\s]", "", self.row.text()), self._cursor.total
        if re.fullmatch(r"-?\d{1,19}", text) and -total <= int(text) < total:
            self._cursor.go_to_row(int(text) % total)
        elif text:
            message = f"There are {counted(total, 'row')}, numbered from 0."
            QToolTip.showText(self.row.mapToGlobal(self.row.rect().topLeft()), tip(message), self)
            self.row.selectAll()
            return
        self.row.clear()
        self.row_entered.emit()
