"""The batch size that the memory estimates assume."""

from PySide6.QtCore import QObject, Signal

from npylens_gui.settings import Settings


class BatchSize(QObject):
    changed = Signal()

    def __init__(self, settings: Settings, parent: QObject) -> None:
        super().__init__(parent)
        self._settings = settings
        self.rows = max(1, next(iter(settings.items("batch size", 1, int)), 32))

    def set_rows(self, rows: int) -> None:
        self.rows = rows
        self._settings.set_items("batch size", 1, [rows])
        self.changed.emit()
