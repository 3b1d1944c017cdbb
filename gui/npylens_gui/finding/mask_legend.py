"""The classes of a mask: their colours and shares, and which of them are drawn."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QPixmap
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from npylens.app.display.colour import mask_colour
from npylens.app.display.filters import holding_class
from npylens.app.display.value_text import brief
from npylens.data.classes import label_text
from npylens_gui.controls import ENTER_KEYS, Elided, across, button, down, growing, styled, tip
from npylens_gui.workspace import Workspace

_MOST_LINES = 6
_MOST_LISTED = 300


class MaskLegend(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._values: list[int] = []
        self.heading, self.list = Elided(kind="heading"), styled(QListWidget(), "legend")
        self.list.setAccessibleName("Mask classes. Space hides one, and Enter finds its rows.")
        self.list.setIconSize(QSize(12, 12))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.rows = button("Find its rows", self._filter, "small link")
        self.rows.setToolTip(tip("The rows that hold the class picked below"))
        self.setLayout(down(across(growing(self.heading), self.rows), self.list, spacing=2))
        self.list.itemChanged.connect(self._hide_unticked)
        self.list.itemDoubleClicked.connect(self._filter)
        self.list.currentRowChanged.connect(lambda place: self.rows.setEnabled(place >= 0))
        for signal in (workspace.changed, workspace.survey.counted):
            signal.connect(self.refresh)
        workspace.look_changed.connect(self._show_ticks)

    @property
    def lines(self) -> int:
        """About how many lines of text it is high."""
        return min(len(self._values), _MOST_LINES) + 3 if self._values else 0

    def refresh(self) -> None:
        scene, shares = self._workspace.scene, self._workspace.survey.mask_shares
        current = self.list.currentRow()
        self.list.clear()
        self._values = list(shares.pixels)[:_MOST_LISTED] if shares else []
        self.setVisible(bool(self._values))
        if not (scene and scene.mask and shares and self._values):
            return
        self.heading.setText(f"CLASSES · {scene.mask.name}")
        line = self.fontMetrics().height() + 3
        for value in self._values:
            swatch = QPixmap(12, 12)
            swatch.fill(QColor(mask_colour(value)))
            name = brief(label_text(value, scene.class_names(scene.mask.name)))
            item = QListWidgetItem(QIcon(swatch), f"{name}  ·  {shares.share_text(value)}")
            item.setToolTip(tip(f"{name} ({value}): {shares.share_text(value)} of all pixels"))
            item.setSizeHint(QSize(0, line))
            self.list.addItem(item)
        self.list.setFixedHeight(line * min(len(self._values), _MOST_LINES) + 6)
        self.list.setCurrentRow(current)
        self.rows.setEnabled(self.list.currentRow() >= 0)
        self._show_ticks()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER_KEYS:
            self._filter()
        else:
            event.ignore()

    def _show_ticks(self) -> None:
        hidden, state = self._workspace.look.hidden, Qt.CheckState
        with QSignalBlocker(self.list):
            for place, value in enumerate(self._values):
                self.list.item(place).setCheckState(
                    state.Unchecked if value in hidden else state.Checked
                )

    def _hide_unticked(self, item: QListWidgetItem) -> None:
        value = self._values[self.list.row(item)]
        self._workspace.adjust(hidden=self._workspace.look.toggling(value))

    def _filter(self) -> None:
        scene, cursor, place = self._workspace.scene, self._workspace.cursor, self.list.currentRow()
        if scene and place >= 0:
            cursor.find(scene, cursor.query.adding(holding_class(scene, self._values[place])))
