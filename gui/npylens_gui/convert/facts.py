"""A plan as lines of a heading and a text."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout

from npylens.base.wording import counted, size_text
from npylens.conversion.plan import Plan
from npylens_gui.controls import Elided, empty, label, styled

_MOST_ARRAYS = 5


class PlanFacts(QFrame):
    def __init__(self, arrays: bool = True) -> None:
        super().__init__()
        self._arrays = arrays
        self.lines: list[tuple[str, str]] = []
        self._grid = QGridLayout()
        self._grid.setContentsMargins(12, 10, 12, 10)
        self._grid.setHorizontalSpacing(16)
        self._grid.setVerticalSpacing(4)
        self._grid.setColumnStretch(1, 1)
        self._grid.setAlignment(Qt.AlignmentFlag.AlignTop)
        styled(self, "card").setLayout(self._grid)
        self._show([("Plan", "…")], 0)

    def show_plan(self, plan: Plan | None, batch_size: int = 0) -> None:
        if not plan:
            self._show([("Plan", "None yet")], 0)
            return
        count, (_output, *lines) = len(plan.data.entries), plan.summary(_MOST_ARRAYS)
        listed = min(count, _MOST_ARRAYS)
        arrays = lines[:listed] if self._arrays else []
        if arrays and count > _MOST_ARRAYS:
            arrays[_MOST_ARRAYS - 1 :] = [("…", f"and {count - _MOST_ARRAYS + 1:,} more arrays")]
        if batch_size:
            _, row_bytes = plan.data.stored_bytes
            size = batch_size * row_bytes
            lines.append(("Batch", f"{size_text(size)} for {counted(batch_size, 'row')}"))
        self._show([*arrays, *lines[listed:]], len(arrays))

    def _show(self, lines: list[tuple[str, str]], arrays: int) -> None:
        if lines == self.lines:
            return
        self.lines = lines
        empty(self._grid)
        # Room for the usual five lines, so that nothing jumps while a step is being typed.
        self.setMinimumHeight(max(5, len(lines)) * (self.fontMetrics().height() + 4) + 20)
        for place, (heading, text) in enumerate(lines):
            name = Elided(heading, "strong") if place < arrays else label(heading, "muted")
            name.setMaximumWidth(180)
            for column, cell in enumerate((name, Elided(text))):
                self._grid.addWidget(cell, place, column)
                cell.show()
