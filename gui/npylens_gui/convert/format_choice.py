"""The formats of an export, each with a line on who it is for."""

from collections.abc import Callable

from PySide6.QtWidgets import QGridLayout, QRadioButton, QWidget

from npylens.formats.writers import ONE_CLICK_EXPORT, WRITERS
from npylens.formats.writing import OutputFormat
from npylens_gui.controls import label


class FormatChoice(QWidget):
    def __init__(self, changed: Callable[[], object]) -> None:
        super().__init__()
        grid = QGridLayout(self)
        grid.setHorizontalSpacing(12)
        grid.setVerticalSpacing(5)
        grid.setContentsMargins(0, 0, 0, 4)
        grid.setColumnStretch(1, 1)
        self._buttons: dict[str, QRadioButton] = {}
        formats = sorted(WRITERS.values(), key=lambda each: each is not ONE_CLICK_EXPORT)
        for line, each in enumerate(formats):
            button = self._buttons[each.name] = QRadioButton(each.title)
            button.setAccessibleDescription(each.purpose)
            grid.addWidget(button, line, 0)
            grid.addWidget(label(each.purpose, "muted"), line, 1)
            button.setChecked(each is ONE_CLICK_EXPORT)
            button.clicked.connect(lambda: changed())

    @property
    def chosen(self) -> OutputFormat:
        return next(WRITERS[name] for name, button in self._buttons.items() if button.isChecked())
