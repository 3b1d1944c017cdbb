"""One finding: its sentence, its rows, and its fix."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame

from npylens.base.wording import counted
from npylens.health import Finding
from npylens_gui.controls import Elided, across, button, down, label, literal, styled, tip
from npylens_gui.icons import icon
from npylens_gui.jobs.phrases import in_window_words
from npylens_gui.theme import colours


class FindingCard(QFrame):
    def __init__(
        self, finding: Finding, show_rows: Callable[[], object], fix: Callable[[], object]
    ) -> None:
        super().__init__()
        self.finding, self._show_rows = finding, show_rows
        sign = label()
        shades, waste = colours(), bool(finding.saved_bytes)
        picture = icon("info", shades.accent) if waste else icon("warning", shades.warning)
        sign.setPixmap(picture.pixmap(16))
        self.sentence = label(in_window_words(finding.message), wrap=True)
        self.rows = button(f"Show {counted(len(finding.rows), 'row')}", show_rows, "link")
        self.fix = button("", fix)
        self.fix.setToolTip(tip("Every conversion then applies it. The source never changes."))
        names = label(finding.title, "strong"), Elided(finding.column, "muted")
        head = across(sign, *names, None, self.rows, self.fix)
        column = down(head, self.sentence, margins=(12, 8, 10, 10), spacing=4)
        styled(self, "card").setLayout(column)
        self.rows.setVisible(bool(len(finding.rows)))
        self.fix.setVisible(finding.fix is not None)
        if len(finding.rows):
            self.sentence.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
            self.setCursor(Qt.CursorShape.PointingHandCursor)

    def show_fixed(self, fixed: bool) -> None:
        assert self.finding.fix
        self.fix.setText("In the recipe" if fixed else literal(self.finding.fix.label))
        self.fix.setEnabled(not fixed)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        on_fix = self.fix.isVisible() and self.fix.geometry().contains(event.position().toPoint())
        if event.button() == Qt.MouseButton.LeftButton and len(self.finding.rows) and not on_fix:
            self._show_rows()
