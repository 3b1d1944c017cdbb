"""Controls for how pictures are drawn. They never change what is converted."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFormLayout, QFrame, QGridLayout, QSlider, QSpinBox, QWidget

from npylens.app.display.colour import COLOUR_MAPS
from npylens.app.display.pictures import Pictures
from npylens.app.display.scene import Scene
from npylens_gui.controls import (
    Choice,
    Elided,
    across,
    button,
    down,
    empty,
    label,
    named,
    slider,
    styled,
)
from npylens_gui.views.levels import LevelControls
from npylens_gui.workspace import Workspace

_PAIRINGS = {"over": "Over the image", "beside": "Beside the image", "hidden": "Hidden"}


class DisplayOptions(QFrame):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        assert workspace.scene and workspace.scene.pictures
        self._workspace, self._pictures = workspace, workspace.scene.pictures
        form = QFormLayout(horizontalSpacing=14, verticalSpacing=9)
        self.levels = LevelControls(workspace, self._pictures, form)
        self.colour_map = Choice("The colours of a single channel")
        self.colour_map.addItems(list(COLOUR_MAPS))
        self.colour_map.setCurrentText(workspace.look.colour_map)
        self.colour_map.setEnabled(not self._pictures.in_colour(workspace.look))
        self.colour_map.textActivated.connect(lambda name: workspace.adjust(colour_map=name))
        if self._pictures.channels in (3, 4):
            self._add_channels(form)
        form.addRow("Colour map", self.colour_map)
        note = label("NaN is magenta.\nNone of this changes an export.", "small")
        foot = across(note, None, button("Auto levels", self.levels.reset))
        styled(self, "popup").setLayout(down(form, foot, margins=14, spacing=12))

    def show_under(self, anchor: QWidget) -> None:
        self.adjustSize()
        self.move(anchor.mapToGlobal(QPoint(anchor.width() - self.width(), anchor.height() + 4)))
        self.show()
        self.levels.sliders[0].setFocus()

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
        form.addRow("Channel", self.channel)


class PictureControls(QWidget):
    """A slider for each axis that a flat picture cannot show, and where its mask or target goes."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.sliders: list[QSlider] = []
        self.lines = 0
        self._grid = QGridLayout(self)
        self._grid.setSpacing(6)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setColumnStretch(1, 1)
        workspace.changed.connect(self.rebuild)

    def rebuild(self) -> None:
        empty(self._grid)
        self.sliders, self.lines = [], 0
        look, scene, adjust = self._workspace.look, self._workspace.scene, self._workspace.adjust
        if scene and (pictures := scene.pictures):
            axes = zip(pictures.extra_axes.items(), pictures.position(look), strict=True)
            for place, ((axis, length), at) in enumerate(axes):
                self._add_axis(f"Axis {axis}", length, at, partial(self._move, pictures, place))
            if pictures.channels not in (1, 3, 4) and not pictures.classes:
                channel = look.channel or 0
                self._add_axis("Channel", pictures.channels, channel, lambda n: adjust(channel=n))
            self._add_partner(scene)
        self.setVisible(self.lines > 0)

    def _add(self, title: str, control: QWidget, number: QWidget | None = None) -> None:
        name = Elided(title, "muted")
        name.setFixedWidth(min(name.sizeHint().width() + 2, 90))
        self._grid.addWidget(name, self.lines, 0)
        self._grid.addWidget(control, self.lines, 1, 1, 1 if number else 2)
        if number:
            self._grid.addWidget(number, self.lines, 2)
        self.lines += 1

    def _add_axis(self, title: str, length: int, at: int, moved: Callable[[int], object]) -> None:
        control = slider(title, length - 1, at)
        number = QSpinBox(maximum=control.maximum(), value=at)
        number.setAlignment(Qt.AlignmentFlag.AlignRight)
        control.valueChanged.connect(number.setValue)
        number.valueChanged.connect(control.setValue)
        control.valueChanged.connect(moved)
        self._add(title, control, named(number, f"{title}, from 0 to {length - 1:,}"))
        self.sliders.append(control)

    def _add_partner(self, scene: Scene) -> None:
        if not scene.partner:
            return
        look, adjust = self._workspace.look, self._workspace.adjust
        pairings = [pairing for pairing in _PAIRINGS if pairing != "over" or scene.can_overlay]
        self.pairing = Choice(f"Where {scene.partner.name} is drawn")
        self.pairing.addItems([_PAIRINGS[pairing] for pairing in pairings])
        self.pairing.setCurrentIndex(pairings.index(scene.pairing(look)))
        self.opacity = opacity = slider("Opacity", 100, round(look.opacity * 100))
        opacity.setEnabled(scene.pairing(look) == "over")
        self.pairing.activated.connect(lambda at: adjust(pairing=pairings[at]))
        self.pairing.activated.connect(lambda at: opacity.setEnabled(pairings[at] == "over"))
        opacity.valueChanged.connect(lambda percent: adjust(opacity=percent / 100))
        self._add(scene.partner.name, self.pairing)
        self._add("Opacity", opacity)

    def _move(self, pictures: Pictures, place: int, at: int) -> None:
        position = list(pictures.position(self._workspace.look))
        position[place] = at
        self._workspace.adjust(position=tuple(position))
