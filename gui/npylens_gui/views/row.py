"""The current row, large, with its labels."""

import os
import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QKeyEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QHeaderView, QLabel, QTableWidgetItem, QWidget

from npylens.app.display.detail import Area, Row, read_layers, read_row, save_png, write_png
from npylens.app.display.value_text import brief
from npylens.base.progress import Progress
from npylens.data.column import Array
from npylens_gui.controls import (
    ENTER_KEYS,
    Elided,
    across,
    down,
    fixed_table,
    icon_button,
    label,
    scrolling,
    styled,
    tip,
)
from npylens_gui.dialogs.choosers import ask_save_path
from npylens_gui.finding.mask_legend import MaskLegend
from npylens_gui.problems import explanation_text
from npylens_gui.views.display import PictureControls
from npylens_gui.views.levels import Legend
from npylens_gui.views.picture import PictureView
from npylens_gui.workers import Newest
from npylens_gui.workspace import Workspace

if TYPE_CHECKING:
    from npylens_gui.views.chart import Plot

_MARGIN = 14
_MOST_LABELS = 8
_MOST_CHARTS = 2
_LONGEST_LARGE_LABEL = 20
# A label cannot wrap a word as long as a hash, which the table below it shortens instead.
_UNBREAKABLE = re.compile(r"\S{28}")
_HINT = "Scroll to zoom, drag to pan"


class RowPanel(QWidget):
    def __init__(self, workspace: Workspace, alone: bool = False) -> None:
        """`alone`, it takes the gallery's place, for an array that is a single picture."""
        super().__init__()
        self._workspace, self._cursor = workspace, workspace.cursor
        self._reads, self._detail_reads = Newest(workspace.workers), Newest(workspace.workers)
        self._asked: object = None
        self.row: Row | None = None
        self.setMinimumWidth(240)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)

        self.title, self.origin = Elided(kind="title"), Elided(kind="small")
        self.mark = icon_button("leave-out", "Leave this row out  (X)", self._toggle_mark)
        self.save = icon_button("save", "Save as PNG  (Ctrl+S)", self.save_png)
        self.enlarge = icon_button("fit", "Enlarge  (F)", self._fit_picture)
        for toggle in (self.mark, self.enlarge):
            toggle.setCheckable(True)
        self.picture, self.pointed = PictureView(), Elided(_HINT, "small")
        self.controls, self.message = PictureControls(workspace), label(kind="muted", wrap=True)
        self.legend, self.figures = Legend(workspace), Elided(kind="small")
        self.mask_legend = MaskLegend(workspace)
        self.labels: list[tuple[Elided, QLabel]] = []
        self._labels, self._charts = down(spacing=1), down(spacing=2)
        self.charts: list[tuple[Elided, Plot]] = []
        self.values = fixed_table("Values", 2, padding=5)
        self.values.setMinimumHeight(90)
        # Shortening a number at its end would hide its exponent.
        self.values.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.values.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        self.values.horizontalHeader().hide()
        self.values.verticalHeader().hide()
        head = across(self.title, None, self.mark, self.save, self.enlarge, spacing=0)
        self._body = down(
            down(self.picture, self.legend, self.figures, self.pointed, spacing=4),
            *(
                self.controls,
                self.mask_legend,
                self.message,
                self._labels,
                self._charts,
                self.values,
            ),
            margins=(_MARGIN, 0, _MARGIN, 10),
        )
        self._body.setStretchFactor(self.values, 1000)
        self._body.addStretch(1)
        top = down(head, self.origin, margins=(_MARGIN, 10, 8, 0), spacing=0)
        self.head = down(spacing=0)
        self.setLayout(down(down(self.head, top, spacing=0), scrolling(self._body)))
        self.enlarge.setVisible(not alone)
        self.legend.refresh()
        self.mask_legend.refresh()
        self.controls.rebuild()

        self.enlarge.toggled.connect(self._fit_picture)
        self.picture.pointed.connect(self._show_pointed)
        self.picture.detail_wanted.connect(self._read_detail)
        workspace.look_changed.connect(self._follow)
        workspace.marks.changed.connect(self._show_mark)
        workspace.survey.counted.connect(self._fit_picture)
        workspace.settling.timeout.connect(self._add_first_charts)
        self._cursor.moved.connect(self._follow)

    def save_png(self) -> None:
        """The picture at its own size, or else the chart as it is shown."""
        workspace, scene, row = self._workspace, self._workspace.scene, self.row
        if not (scene and row and (row.layers or row.series)):
            return
        work: Callable[[str, Progress], None]
        if row.layers:
            work = partial(save_png, scene, workspace.look, row.number)
        else:
            work = partial(write_png, scene, [_pixels(self.charts[0][1])])
        name = "".join(letter if letter.isalnum() else "_" for letter in scene.main)
        folder = workspace.settings.text("picture folder", os.path.expanduser("~"))
        if path := ask_save_path(self, os.path.join(folder, f"{name}-{row.number}.png")):
            task = workspace.workers.start(partial(work, path), lambda _: self._saved(path))
            task.must_finish = True

    def _saved(self, path: str) -> None:
        (self.pointed if self.pointed.isVisible() else self.origin).setText(f"Saved {path}")
        self._workspace.settings.set_text("picture folder", os.path.dirname(path))

    def _show_pointed(self, text: str) -> None:
        self.pointed.setText(text or _HINT)

    def _follow(self) -> None:
        scene, look = self._workspace.scene, self._workspace.look
        number = 0 if scene and scene.single else self._cursor.row
        if (scene, look, number) == self._asked or (scene and not self.isVisible()):
            return
        self._asked = scene, look, number
        self._detail_reads.cancel()
        if scene and number is not None:
            self._reads.request(partial(read_row, scene, look, number), self._show, self._fail)
        else:
            self._reads.cancel()
            self._show(None, "There is no row to show.")

    def _read_detail(self, area: Area) -> None:
        if (scene := self._workspace.scene) and self.row and not self._reads.busy:
            work = partial(read_layers, scene, self._workspace.look, self.row.number, area=area)
            self._detail_reads.request(work, self.picture.show_detail, self._fail)

    def _fail(self, error: Exception) -> None:
        changed = self._workspace.notice_change(error)
        self._show(None, "Reload to see this row." if changed else explanation_text(error))

    def _show(self, row: Row | None, message: str = "") -> None:
        """The title changes with the content, so that a number never stands over another row."""
        self.row, scene = row, self._workspace.scene
        single = bool(scene and scene.single)
        self.title.setText("Row" if not row else "Picture" if single else f"Row {row.number:,}")
        self.origin.setText(f"from {row.origin}" if row and row.origin else "")
        self.message.setText(message)
        self.message.setVisible(bool(message))
        layers = row.layers if row else []
        for widget in (self.picture, self.pointed):
            widget.setVisible(bool(layers))
        self.save.setVisible(bool(row and (layers or row.series)))
        self.figures.setText(" · ".join(map(" ".join, row.figures)) if row else "")
        self.figures.setVisible(bool(row and row.figures))
        if self.pointed.text() != _HINT:
            self._show_pointed("")
        self.mark.setVisible(bool(row) and not single)
        self.picture.show_layers(layers)
        self._fit_picture()
        labels = row.labels if row else []
        large = [line for line in labels if not _UNBREAKABLE.search(line[1])][:_MOST_LABELS]
        self._show_labels(large)
        self._show_charts(row)
        self._show_values(
            [line for line in labels if line not in large] + row.values if row else []
        )
        self._show_mark()

    def _show_labels(self, labels: list[tuple[str, str]]) -> None:
        while len(self.labels) < len(labels):
            self.labels.append((Elided(kind="heading"), label(wrap=True)))
            self._labels.addLayout(down(*self.labels[-1], spacing=1))
            self.labels[-1][1].setContentsMargins(0, 0, 0, 6)
        for place, (heading, value) in enumerate(self.labels):
            heading.setVisible(place < len(labels))
            value.setVisible(place < len(labels))
            if place < len(labels):
                heading.setText(labels[place][0])
                short = len(labels[place][1]) <= _LONGEST_LARGE_LABEL
                styled(value, "value" if short else "").setText(labels[place][1])

    def _show_charts(self, row: Row | None) -> None:
        series = row.series[:_MOST_CHARTS] if row else []
        # The first chart imports pyqtgraph, which must not hold up the first page of pictures.
        if row and row.layers and not self.charts and self._workspace.settling.isActive():
            return
        while len(self.charts) < len(series):
            from npylens_gui.views.chart import Plot

            self.charts.append((Elided(kind="heading"), Plot()))
            self.charts[-1][1].pointed.connect(partial(self._head_chart, len(self.charts) - 1))
            for widget in self.charts[-1]:
                self._charts.addWidget(widget)
        for place, (heading, plot) in enumerate(self.charts):
            heading.setVisible(place < len(series))
            plot.setVisible(place < len(series))
            if row and place < len(series):
                self._head_chart(place, "")
                plot.setFixedHeight(self._chart_height(row))
                plot.show_lines(series[place].lines, series[place].length)

    def _add_first_charts(self) -> None:
        if not self.charts:
            self._show_charts(self.row)

    def _head_chart(self, place: int, pointed: str) -> None:
        if self.row and place < len(self.row.series):
            self.charts[place][0].setText(self.row.series[place].name + pointed)

    def _chart_height(self, row: Row) -> int:
        return 104 if row.layers else self.height() // 2 if self.enlarge.isChecked() else 180

    def _show_values(self, values: list[tuple[str, str]]) -> None:
        self.values.setVisible(bool(values))
        self.values.setRowCount(len(values))
        longest = max((name for name, _ in values), key=len, default="")
        width = self.fontMetrics().horizontalAdvance(longest) + 20
        self.values.setColumnWidth(0, min(width, self.width() * 2 // 5))
        for line, (name, text) in enumerate(values):
            for column, shown in enumerate((name, brief(text))):
                if not (item := self.values.item(line, column)):
                    self.values.setItem(line, column, item := QTableWidgetItem())
                item.setText(shown)
                item.setToolTip(tip(text) if len(text) > 20 else "")

    def _toggle_mark(self) -> None:
        if self.row:
            self._workspace.marks.leave_out([self.row.number], self.mark.isChecked())

    def _show_mark(self) -> None:
        self.mark.setChecked(bool(self.row and self.row.number in self._workspace.marks.left_out))

    def _fit_picture(self) -> None:
        if not self.row:
            return
        for _, plot in self.charts:
            plot.setFixedHeight(self._chart_height(self.row))
        if layers := self.row.layers:
            aspect = max(layer.size[0] for layer in layers) / sum(layer.size[1] for layer in layers)
            lines = 4 + bool(self.row.figures) + self.legend.isVisible() + 2 * self.controls.lines
            lines += 3 * min(len(self.row.labels), 2) + self.mask_legend.lines
            below = 40 + lines * (self.fontMetrics().height() + 1)
            if self.row.series:
                below += 110 if self.enlarge.isChecked() else 230
            height = min((self.width() - 2 * _MARGIN) * aspect, self.height() - below)
            self.picture.setFixedHeight(max(120, int(height)))

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_picture()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.picture.keyPressEvent(event)
        if event.isAccepted():
            return
        event.accept()
        if step := (event.key() == Qt.Key.Key_Right) - (event.key() == Qt.Key.Key_Left):
            self._cursor.move_to(self._cursor.position + step)
        elif event.key() in ENTER_KEYS:
            self.enlarge.toggle()
        else:
            event.ignore()


def _pixels(widget: QWidget) -> Array:
    """As RGBA, on the window's background."""
    area = widget.rect().translated(widget.mapTo(widget.window(), widget.rect().topLeft()))
    image = widget.window().grab(area).toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4)
