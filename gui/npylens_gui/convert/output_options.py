"""The output options of Convert…"""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QWidget

from npylens.app.drafts.draft import Draft
from npylens.app.drafts.step_fields import SEED
from npylens.formats.writers import WRITERS
from npylens_gui.controls import Choice, across, button, down, framed, label, named, tip
from npylens_gui.convert.planning import OutputField, Planner

_PICTURES = {None: "Automatic", "keep": "Own files", "png": "PNG", "jpeg": "JPEG", "raw": "Values"}


class OutputOptions(QWidget):
    def __init__(self, planner: Planner) -> None:
        super().__init__()
        self._planner = planner
        self.output = OutputField(planner)
        self.format = Choice("Format", 9)
        for place, each in enumerate(WRITERS.values()):
            self.format.addItem(each.title, each.name)
            self.format.setItemData(place, tip(each.purpose), Qt.ItemDataRole.ToolTipRole)
        self.shards = _count("Shards in each split. Automatic ones are about 200 MB.", 99_999)
        self.gzip = named(QCheckBox("gzip"), "Compress the shards")
        self.pictures = Choice("How pictures are stored", 8)
        for choice, text in _PICTURES.items():
            self.pictures.addItem(text, choice)
        self.seed = named(QLineEdit(), "The seed of split, balance and shuffle")
        self.seed.setMaximumWidth(90)
        self.workers = _count("Threads on this machine", 256)
        self.scheduler = QLineEdit(placeholderText="None: run on this machine")
        named(self.scheduler, "The address of a Dask scheduler whose workers see the same files")
        self.more = button("Advanced", self._toggle_advanced, "link")
        self._optional: dict[str, QWidget] = {
            "shards": framed(across(6, label("Shards"), self.shards)),
            "gzip": framed(across(6, self.gzip)),
            "pictures": framed(across(6, label("Pictures"), self.pictures)),
        }
        cluster = label("Workers"), self.workers, 6, label("Dask scheduler"), self.scheduler
        self._advanced = framed(across(*cluster))
        ordinary = (
            self.format,
            *self._optional.values(),
            6,
            label("Seed"),
            self.seed,
            None,
            self.more,
        )
        head = label("OUTPUT", "heading")
        self.setLayout(down(head, self.output, across(*ordinary), self._advanced, spacing=6))
        self._advanced.hide()
        self.format.activated.connect(self._choose_format)
        self.pictures.activated.connect(lambda: planner.refresh())
        self.gzip.clicked.connect(lambda: planner.refresh())
        self.seed.textEdited.connect(lambda: planner.refresh(typing=True))
        for count in (self.shards, self.workers):
            count.valueChanged.connect(self._count)

    def show_draft(self, draft: Draft) -> None:
        self.output.show_output(draft.output)
        self.format.setCurrentIndex(max(0, self.format.findData(draft.output.to)))
        self.shards.setValue(min(draft.output.shards or 0, self.shards.maximum()))
        self.gzip.setChecked(draft.output.gzip)
        self.pictures.setCurrentIndex(list(_PICTURES).index(draft.output.pictures))
        self.seed.setText(str(draft.seed))
        self._show_optional()

    def applied_to(self, draft: Draft) -> Draft:
        """Raises if the seed is no number."""
        chosen = WRITERS[self.format.currentData()]
        values: dict[str, Any] = {
            "shards": self.shards.value() or None,
            "gzip": self.gzip.isChecked(),
            "pictures": self.pictures.currentData(),
        }
        taken = {option: values[option] for option in chosen.options}
        output = replace(self.output.output, to=chosen.name, **taken)
        return replace(draft, output=output, seed=SEED.value(self.seed.text()))

    def _choose_format(self) -> None:
        self._show_optional()
        self._planner.refresh()

    def _show_optional(self) -> None:
        for option, control in self._optional.items():
            control.setVisible(option in WRITERS[self.format.currentData()].options)

    def _count(self) -> None:
        self._planner.threads = self.workers.value() or None
        self._planner.refresh(typing=True)

    def _toggle_advanced(self) -> None:
        self._advanced.setVisible(self._advanced.isHidden())


def _count(hint: str, most: int) -> QSpinBox:
    box = named(QSpinBox(maximum=most), hint)
    box.setSpecialValueText("Automatic")
    return box
