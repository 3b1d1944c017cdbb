"""Shows and sets which values are drawn darkest and brightest."""

import math

from PySide6.QtCore import QRect, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from npylens.app.display.colour import COLOUR_MAPS, Levels
from npylens.app.display.pictures import Pictures
from npylens_gui.controls import across, growing, label, named, slider
from npylens_gui.theme import colours
from npylens_gui.workspace import Workspace

_STEPS = 255


class _Ramp(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.colour_map = "Grey"

    def paintEvent(self, event: QPaintEvent) -> None:
        bar = QRect(0, self.height() // 2 - 3, self.width() - 1, 6)
        ramp, stops = QLinearGradient(0, 0, bar.width(), 0), COLOUR_MAPS[self.colour_map].split()
        for place, code in enumerate(stops):
            ramp.setColorAt(place / (len(stops) - 1), QColor("#" + code))
        with QPainter(self) as painter:
            painter.fillRect(bar, ramp)
            painter.setPen(colours().line)
            painter.drawRect(bar)


class Legend(QWidget):
    """The colour map between the two levels."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._ramp = workspace, growing(_Ramp())
        self.low, self.high = label(kind="small"), label(kind="small")
        named(self, "The values drawn darkest and brightest. Ctrl+D changes them.")
        self.setLayout(across(self.low, self._ramp, self.high, spacing=6))
        workspace.changed.connect(self.refresh)
        workspace.look_changed.connect(self.refresh)

    def refresh(self) -> None:
        scene, look = self._workspace.scene, self._workspace.look
        if not (scene and (pictures := scene.pictures)):
            self.hide()
            return
        levels, coloured = pictures.levels_for(look), pictures.in_colour(look)
        self.setVisible(not (coloured and (pictures.classes or levels == (0, 255))))
        self.low.setText(f"{levels[0]:.5g}")
        self.high.setText(f"{levels[1]:.5g}")
        known = not coloured and look.colour_map in COLOUR_MAPS
        self._ramp.colour_map = look.colour_map if known else "Grey"
        self._ramp.update()


class LevelControls:
    """A slider for each level, within the automatic ones, and a field for any value."""

    def __init__(self, workspace: Workspace, pictures: Pictures, form: QFormLayout) -> None:
        self._workspace, self._pictures = workspace, pictures
        self.sliders = slider("Black level", _STEPS), slider("White level", _STEPS)
        self.fields = (
            named(QLineEdit(), "The value shown darkest"),
            named(QLineEdit(), "The value shown brightest"),
        )
        for title, control, field in zip(
            ("Black", "White"), self.sliders, self.fields, strict=True
        ):
            control.setMinimumWidth(130)
            field.setFixedWidth(field.fontMetrics().horizontalAdvance("0") * 9 + 16)
            field.setAlignment(Qt.AlignmentFlag.AlignRight)
            form.addRow(title, across(control, field))
            field.textEdited.connect(self._apply_fields)
        self.sliders[0].valueChanged.connect(lambda step: self._slide(0, step))
        self.sliders[1].valueChanged.connect(lambda step: self._slide(1, step))
        self.show_levels()

    def reset(self) -> None:
        self._workspace.adjust(levels=None)
        self.show_levels()

    def show_levels(self) -> None:
        levels = self._pictures.levels_for(self._workspace.look)
        for field, level in zip(self.fields, levels, strict=True):
            field.setText(f"{level:.6g}")
        self._place_sliders(levels)

    def _span(self) -> Levels:
        return self._pictures.automatic_levels(self._workspace.look)

    def _place_sliders(self, levels: Levels) -> None:
        low, high = self._span()
        for control, level in zip(self.sliders, levels, strict=True):
            share = (level / 2 - low / 2) / ((high / 2 - low / 2) or 1)
            with QSignalBlocker(control):
                control.setValue(round(min(max(share, 0), 1) * _STEPS))

    def _slide(self, end: int, step: int) -> None:
        (low, high), share = self._span(), step / _STEPS
        self.fields[end].setText(f"{low * (1 - share) + high * share:.6g}")
        self._apply_fields()

    def _apply_fields(self) -> None:
        try:
            low, high = (float(field.text().replace(",", ".")) for field in self.fields)
        except ValueError:
            return  # Still being typed.
        if low != high and math.isfinite(high - low):
            self._workspace.adjust(levels=(low, high))
            self._place_sliders((low, high))
