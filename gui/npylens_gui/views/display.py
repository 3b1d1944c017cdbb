"""Controls for how pictures are drawn. They never change what is converted."""

import math
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFormLayout, QFrame, QLineEdit, QSlider, QWidget

from npylens.display.colour import COLOUR_MAPS
from npylens.display.pictures import Pictures
from npylens.display.scene import Scene
from npylens_gui.controls import (
    Choice,
    Elided,
    across,
    button,
    down,
    empty,
    growing,
    label,
    named,
    slider,
    styled,
)
from npylens_gui.workspace import Workspace

_PAIRINGS = {"over": "Over the image", "beside": "Beside the image", "hidden": "Hidden"}


class DisplayOptions(QFrame):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        assert workspace.scene and workspace.scene.pictures
        self._workspace, self._pictures = workspace, workspace.scene.pictures
        self.black = named(QLineEdit(), "The value shown darkest")
        self.white = named(QLineEdit(), "The value shown brightest")
        for field in (self.black, self.white):
            field.setFixedWidth(76)
            field.textEdited.connect(self._set_levels)
        self.automatic = button("Auto", self._reset_levels)
        self.colour_map = Choice("Colour map")
        self.colour_map.addItems(list(COLOUR_MAPS))
        self.colour_map.setCurrentText(workspace.look.colour_map)
        self.colour_map.textActivated.connect(lambda name: workspace.adjust(colour_map=name))
        form = QFormLayout(horizontalSpacing=14, verticalSpacing=9)
        form.addRow("Levels", across(self.black, label("to"), self.white, self.automatic))
        form.addRow("Colour map", self.colour_map)
        if self._pictures.channels in (3, 4):
            self._add_channels(form)
        self._add_partner(form, workspace.scene)
        note = label("NaN is magenta. None of this changes an export.", "small")
        styled(self, "card").setLayout(down(form, note, margins=14, spacing=10))
        self._show_levels()

    def show_under(self, anchor: QWidget) -> None:
        self.adjustSize()
        self.move(anchor.mapToGlobal(QPoint(anchor.width() - self.width(), anchor.height() + 4)))
        self.show()
        self.black.setFocus()

    def _add_channels(self, form: QFormLayout) -> None:
        look, count = self._workspace.look, self._pictures.channels
        views: dict[str, tuple[int | None, bool]] = {"All, in colour": (None, True)}
        if count == 4:
            views["Colour without alpha"] = None, False
        views |= {f"Channel {channel}": (channel, True) for channel in range(count)}
        self.channel = Choice("Channel")
        self.channel.addItems(list(views))
        shown = (text for text, view in views.items() if view == (look.channel, look.alpha))
        self.channel.setCurrentText(next(shown, ""))

        def choose(text: str) -> None:
            self._workspace.adjust(channel=views[text][0], alpha=views[text][1])
            self.colour_map.setEnabled(views[text][0] is not None)

        self.channel.textActivated.connect(choose)
        self.colour_map.setEnabled(look.channel is not None)
        form.addRow("Channel", self.channel)

    def _add_partner(self, form: QFormLayout, scene: Scene) -> None:
        if not scene.partner:
            return
        look, adjust = self._workspace.look, self._workspace.adjust
        pairings = [pairing for pairing in _PAIRINGS if pairing != "over" or scene.can_overlay]
        self.pairing = Choice("Where the second picture goes")
        self.pairing.addItems([_PAIRINGS[pairing] for pairing in pairings])
        self.pairing.setCurrentIndex(pairings.index(scene.pairing(look)))
        self.opacity = slider("Opacity", 100, round(look.opacity * 100))
        self.opacity.setEnabled(scene.pairing(look) == "over")
        self.pairing.activated.connect(lambda at: adjust(pairing=pairings[at]))
        self.pairing.activated.connect(lambda at: self.opacity.setEnabled(pairings[at] == "over"))
        self.opacity.valueChanged.connect(lambda percent: adjust(opacity=percent / 100))
        form.addRow(label(scene.partner.name[:24]), self.pairing)
        form.addRow("Opacity", self.opacity)

    def _show_levels(self) -> None:
        levels = self._workspace.look.levels or self._pictures.levels
        for field, level in zip((self.black, self.white), levels, strict=True):
            field.setText(f"{level:.6g}")

    def _reset_levels(self) -> None:
        self._workspace.adjust(levels=None)
        self._show_levels()

    def _set_levels(self) -> None:
        try:
            low, high = (
                float(field.text().replace(",", ".")) for field in (self.black, self.white)
            )
        except ValueError:
            return  # Still being typed.
        if low != high and math.isfinite(high - low):
            self._workspace.adjust(levels=(low, high))


class AxisSliders(QWidget):
    """One slider for each axis that a flat picture cannot show: depth, time or many channels."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.sliders: list[QSlider] = []
        self._lines = down(spacing=2)
        self.setLayout(self._lines)
        workspace.changed.connect(self._rebuild)

    def _rebuild(self) -> None:
        empty(self._lines)
        self.sliders = []
        look, scene = self._workspace.look, self._workspace.scene
        if scene and (pictures := scene.pictures):
            axes = zip(pictures.extra_axes.items(), pictures.position(look), strict=True)
            for place, ((axis, length), at) in enumerate(axes):
                control = self._add(f"Axis {axis}", length, at)
                control.valueChanged.connect(partial(self._move, pictures, place))
            if pictures.channels not in (1, 3, 4) and not pictures.classes:
                control = self._add("Channel", pictures.channels, look.channel or 0)
                control.valueChanged.connect(lambda at: self._workspace.adjust(channel=at))
        self.setVisible(bool(self.sliders))

    def _add(self, title: str, length: int, at: int) -> QSlider:
        control = slider(title, length - 1, at)
        name, place = label(title, "muted"), Elided(f"{at:,} of {length:,}")
        name.setMinimumWidth(self.fontMetrics().horizontalAdvance("Channel"))
        place.setFixedWidth(self.fontMetrics().horizontalAdvance(f"{length:,} of {length:,}") + 4)
        place.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        control.valueChanged.connect(lambda at: place.setText(f"{at:,} of {length:,}"))
        self._lines.addLayout(across(name, growing(control), place))
        self.sliders.append(control)
        return control

    def _move(self, pictures: Pictures, place: int, at: int) -> None:
        position = list(pictures.position(self._workspace.look))
        position[place] = at
        self._workspace.adjust(position=tuple(position))
