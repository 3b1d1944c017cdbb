"""Reads the open pictures in grey, or at another size."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from npylens.app.visits import Visit
from npylens.formats.open_options import OpenOptions
from npylens_gui.controls import Choice, across, label, named
from npylens_gui.dialogs.preview_dialog import PreviewDialog
from npylens_gui.problems import IMAGE_CONTROLS
from npylens_gui.workspace import Workspace

_MODES = {"stretch": "Stretch", "fit": "Pad to fit", "fill": "Crop to fill"}
_PURPOSE = (
    "Applies to every picture as it is read, and so to every conversion. Masks follow their "
    "pictures, and keep their classes."
)


class SizeControls:
    def __init__(self, options: OpenOptions, changed: Callable[[], object]) -> None:
        self._changed = changed
        self.grey, self.resized = QCheckBox("Make grey"), QCheckBox("Resize to")
        self.grey.setChecked(options.grey)
        self.resized.setChecked(bool(options.resize))
        self.sides = [
            named(QSpinBox(minimum=1, maximum=16_384, value=side), name)
            for name, side in zip(("Height", "Width"), options.resize or (224, 224), strict=True)
        ]
        self.mode = Choice("What happens to pictures of other proportions")
        for mode, title in _MODES.items():
            self.mode.addItem(title, mode)
        self.mode.setCurrentIndex(self.mode.findData(options.resize_mode))
        size = self.resized, self.sides[0], label("×"), self.sides[1], self.mode
        self.line = across(self.grey, 12, *size, None)
        for box in self.grey, self.resized:
            box.toggled.connect(self._follow)
        for side in self.sides:
            side.valueChanged.connect(self._follow)
        self.mode.activated.connect(self._follow)
        self._enable()

    def applied_to(self, options: OpenOptions) -> OpenOptions:
        options = replace(options, grey=self.grey.isChecked(), resize=None, resize_mode="stretch")
        if not self.resized.isChecked():
            return options
        height, width = (side.value() for side in self.sides)
        return replace(options, resize=(height, width), resize_mode=self.mode.currentData())

    def _follow(self) -> None:
        self._enable()
        self._changed()

    def _enable(self) -> None:
        for control in *self.sides, self.mode:
            control.setEnabled(self.resized.isChecked())


class PictureSizeDialog(PreviewDialog):
    controls = {option: IMAGE_CONTROLS[option] for option in ("grey", "resize")}  # noqa: RUF012

    def __init__(self, parent: QWidget, workspace: Workspace, resized: bool = False) -> None:
        """`resized` starts with the resizing switched on."""
        super().__init__(parent, workspace, "Resize pictures", _PURPOSE)
        assert workspace.opened
        self._visit = workspace.opened.visit
        self.sizing = SizeControls(self._visit.options, self.changed)
        self.form.addRow(self.sizing.line)
        if resized:
            self.sizing.resized.setChecked(True)
        self.sizing.resized.setFocus()
        self.changed()

    def visit(self) -> Visit:
        return replace(self._visit, options=self.sizing.applied_to(self._visit.options))
