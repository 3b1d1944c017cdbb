"""The list of a draft's steps, and the fields of the one that is picked."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFont, QIcon, QKeySequence, QPainter, QPixmap, QShortcut
from PySide6.QtWidgets import (
    QFormLayout,
    QListWidget,
    QListWidgetItem,
    QMenu,
    QPushButton,
    QWidget,
)

from npylens.app.drafts.draft import new_form
from npylens.app.drafts.phases import PHASES, phase_of
from npylens.app.drafts.step_fields import KINDS
from npylens.app.work.actions import without_changes
from npylens.steps.step import Step
from npylens_gui.controls import across, action, button, down, empty, framed, label, styled, tip
from npylens_gui.convert.drafting import Drafting
from npylens_gui.convert.fields import control_for
from npylens_gui.icons import NEUTRAL
from npylens_gui.workspace import Workspace

_LONGEST_SUMMARY = 200
_INTRODUCTION = (
    "Without steps, every row is written as it is. Add steps to filter, split, cut windows, "
    "scale or shuffle. They apply from the top down, and the source never changes."
)


class StepEditor(QWidget):
    """`edited` hears whether the user may still be typing."""

    def __init__(
        self, workspace: Workspace, drafting: Drafting, edited: Callable[[bool], object]
    ) -> None:
        super().__init__()
        self._workspace, self._drafting, self._edited = workspace, drafting, edited
        self.add = QPushButton("Add step", autoDefault=False)
        self.add.setMenu(self._menu())
        self.remove = button("Remove", self._remove)
        self.list = styled(QListWidget(), "steps")
        self.list.setAccessibleName("Steps")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setMinimumHeight(60)
        delete = QShortcut(QKeySequence.StandardKey.Delete, self.list, self._remove)
        delete.setContext(Qt.ShortcutContext.WidgetShortcut)
        self.controls: dict[str, QWidget] = {}
        self._fields = down(margins=12, spacing=6)
        head = across(label("STEPS", "heading"), None, self.remove, self.add)
        column = down(head, self.list, framed(self._fields, "card"))
        column.setStretchFactor(self.list, 1)
        self.setLayout(column)
        self.list.currentRowChanged.connect(self._show_fields)
        self.show_draft()

    def show_draft(self, place: int = 0) -> None:
        changes = self._drafting.subject.changes_text
        self.list.blockSignals(True)
        self.list.clear()
        for _ in self._drafting.draft.forms:
            self.list.addItem(QListWidgetItem())
        if changes:
            self.list.insertItem(0, f"Your changes: {changes}")
            self.list.item(0).setIcon(_numeral(1, self.font(), self.devicePixelRatioF()))
        for at in range(len(self._drafting.draft.forms)):
            self._describe(at, self._above)
        self.list.setCurrentRow(min(place + bool(changes), self.list.count() - 1))
        self.list.blockSignals(False)
        self._show_fields()

    @property
    def _above(self) -> int:
        """The changes are listed first, though they belong to the workspace."""
        return self.list.count() - len(self._drafting.draft.forms)

    def _menu(self) -> QMenu:
        menu = QMenu(self, toolTipsVisible=True)
        menu.addAction("Steps apply in this order").setEnabled(False)
        for number, phase in enumerate(PHASES, 1):
            group = menu.addMenu(f"&{number}  {phase.title}")
            group.setToolTipsVisible(True)
            group.addAction(phase.reason).setEnabled(False)
            group.addSeparator()
            for step_type in phase.step_types:
                kind, add = KINDS[step_type], partial(self._add, step_type)
                group.addAction(action(group, kind.title, add, hint=kind.purpose))
        return menu

    def _add(self, step_type: type[Step]) -> None:
        drafting = self._drafting
        draft, place = drafting.draft.adding(new_form(step_type, drafting.subject))
        drafting.keep(draft)
        self.show_draft(place)
        if first := next(iter(self.controls.values()), None):
            # As with Tab, which selects the usual value so that typing replaces it.
            first.setFocus(Qt.FocusReason.TabFocusReason)
        self._edited(False)

    def _remove(self) -> None:
        if self.list.currentRow() < 0:
            return
        if (place := self.list.currentRow() - self._above) < 0:
            keeper = self._workspace.keeper
            keeper.commit("Revert all changes", without_changes(keeper.document))
        else:
            self._drafting.keep(self._drafting.draft.replacing(place, None))
        self.show_draft(max(place, 0))
        self._edited(False)

    def _edit(self, place: int, name: str, text: str, typing: bool) -> None:
        draft = self._drafting.draft
        self._drafting.keep(draft.replacing(place, draft.forms[place].edited(name, text)), typing)
        self._describe(place, self._above)
        self._edited(typing)

    def _describe(self, place: int, above: int = 0) -> None:
        form, item = self._drafting.draft.forms[place], self.list.item(place + above)
        summary = " ".join(form.summary[:_LONGEST_SUMMARY].split())
        item.setText(f"{form.kind.title}: {summary}" if summary else form.kind.title)
        item.setToolTip(tip(item.text()))
        item.setIcon(_numeral(place + above + 1, self.font(), self.devicePixelRatioF()))

    def _show_fields(self) -> None:
        empty(self._fields)
        self.controls = {}
        self.remove.setEnabled(self.list.currentRow() >= 0)
        if (place := self.list.currentRow() - self._above) < 0:
            own = "You made these while browsing. Remove reverts them all, and Undo restores them."
            self._fields.addWidget(label(own if self._above else _INTRODUCTION, "muted", True))
            return
        form = self._drafting.draft.forms[place]
        lines = QFormLayout(horizontalSpacing=12, verticalSpacing=6)
        lines.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._fields.addWidget(label(form.kind.title, "strong"))
        place_text = f"Its place: {phase_of(form.step_type).reason}"
        self._fields.addWidget(label(f"{form.kind.purpose}\n{place_text}", "small", wrap=True))
        lines.setContentsMargins(0, 0, 0, 0)
        self._fields.addWidget(frame := framed(lines))
        columns = self._drafting.subject.names
        previous: QWidget = self.list
        for field in form.kind.fields:
            edit = partial(self._edit, place, field.name)
            control = control_for(field, form.texts[field.name], columns, edit)
            control.setAccessibleName(field.label)
            lines.addRow(field.label, control)
            QWidget.setTabOrder(previous, control)
            self.controls[field.name] = previous = control
        frame.show()


def _numeral(number: int, font: QFont, density: float) -> QIcon:
    picture = QPixmap(round(16 * density), round(16 * density))
    picture.setDevicePixelRatio(density)
    picture.fill(Qt.GlobalColor.transparent)
    font.setPixelSize(12)
    font.setBold(True)
    with QPainter(picture) as painter:
        painter.setFont(font)
        painter.setPen(NEUTRAL)
        painter.drawText(QRect(0, 0, 16, 16), Qt.AlignmentFlag.AlignCenter, str(number))
    return QIcon(picture)
