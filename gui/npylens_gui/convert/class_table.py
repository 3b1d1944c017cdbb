"""The plan's rows of each class in each split."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableWidgetItem, QWidget

from npylens.app.display.value_text import brief
from npylens.conversion.class_counts import ClassCounts, class_counts_of
from npylens.conversion.plan import Plan
from npylens_gui.controls import Elided, down, fixed_table
from npylens_gui.theme import colours
from npylens_gui.workers import Newest, Workers

_MOST_CLASSES = 200
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class ClassTable(QWidget):
    """Counted after the plan is there, since that is a pass over the labels."""

    def __init__(self, workers: Workers) -> None:
        super().__init__()
        self._counting = Newest(workers)
        self.heading = Elided(kind="small")
        self.table = fixed_table("Rows of each class in each split", 0, padding=4)
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        self.table.horizontalHeader().setDefaultAlignment(_RIGHT)
        self.table.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(down(self.heading, self.table, spacing=0))
        self.hide()

    def show_plan(self, plan: Plan | None) -> None:
        self.stop()
        # The last counts keep their place meanwhile, greyed.
        self.setEnabled(False)
        if plan:
            work = partial(class_counts_of, plan.data)
            self._counting.request(work, self._show, lambda _: self._show(None))
        else:
            self._show(None)

    def stop(self) -> None:
        self._counting.cancel()

    def _show(self, counts: ClassCounts | None) -> None:
        self.setVisible(counts is not None)
        self.setEnabled(True)
        if not counts:
            return
        table, names = self.table, counts.classes[:_MOST_CLASSES]
        part = f", the first {len(names)} of {len(counts.classes):,}"
        self.heading.setText(f"Classes of {counts.column}{part if names != counts.classes else ''}")
        table.setColumnCount(len(names))
        table.setRowCount(len(counts.splits))
        table.setHorizontalHeaderLabels([brief(name)[:40] for name in names])
        table.setVerticalHeaderLabels(list(counts.splits))
        for line, own in enumerate(counts.splits.values()):
            for column, count in enumerate(own[:_MOST_CLASSES]):
                item = QTableWidgetItem(f"{count:,}")
                item.setTextAlignment(_RIGHT)
                if not count:
                    item.setForeground(QColor(colours().bad))
                table.setItem(line, column, item)
        table.resizeColumnsToContents()
        lines = table.verticalHeader().length() + table.horizontalHeader().sizeHint().height()
        table.setFixedHeight(lines + table.horizontalScrollBar().sizeHint().height())
