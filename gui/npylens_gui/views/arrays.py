"""The left panel: each array with its role, and what the shown one costs in memory."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QMenu, QWidget

from npylens.app.display.choices import describe_role, role_choices
from npylens.base.wording import counted, listed, shape_text, size_text
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry
from npylens.data.estimate import free_memory, memory_costs
from npylens_gui.controls import (
    CHOOSING_KEYS,
    Choice,
    Elided,
    across,
    action,
    button,
    down,
    empty,
    framed,
    icon_button,
    label,
    scrolling,
    styled,
    tip,
)
from npylens_gui.icons import icon
from npylens_gui.theme import colours, theme
from npylens_gui.views.reading import ReadAs, SplitBar
from npylens_gui.workspace import Workspace

_CARDS_AT_ONCE = 24
_FREE_MEMORY_MS = 3000


class ArrayCard(QFrame):
    """A click draws this array, and brings up those that go with it."""

    def __init__(self, workspace: Workspace, name: str, entry: Entry) -> None:
        super().__init__()
        assert workspace.scene
        self._workspace, self.name, self._entry = workspace, name, entry
        column, storage = entry.column, entry.storage
        self._roles = role_choices(column, entry.role)
        self.role = styled(
            Choice("What this array holds. Correct it if the guess is wrong."), "quiet"
        )
        self.role.addItems(
            [*(describe_role(role, column) for role in self._roles), "Other layout…"]
        )
        self.role.setCurrentIndex(self._roles.index(entry.role))
        self.role.activated.connect(self._choose_role)
        self.more = icon_button("more", f"More for {name}", self._show_menu)
        self.more.setStyleSheet("padding: 0")
        facts = storage.facts()
        if storage.size:
            facts.insert(1, size_text(storage.size))
        self.facts = label(" · ".join(fact.replace(" ", "\xa0") for fact in facts), "small")
        self.facts.setWordWrap(True)
        dtype = (
            counted(len(names), "field") if (names := column.dtype.names) else column.value_dtype
        )
        self.shape = Elided(f"{shape_text((len(column), *column.row_shape))} · {dtype}")
        head = across(Elided(name, "strong"), None, self.more)
        self.setLayout(
            down(head, self.shape, self.facts, 3, self.role, margins=(9, 6, 9, 8), spacing=2)
        )
        self.setToolTip(tip(f"{storage.path}\n{column.value_dtype}"))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        styled(self, "chosen" if name == workspace.scene.main else "card")

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._workspace.show_column(self.name)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in CHOOSING_KEYS:
            self._workspace.show_column(self.name)
        else:
            event.ignore()

    def _choose_role(self, place: int) -> None:
        if place < len(self._roles):
            self._workspace.set_role(self.name, str(self._roles[place]))
        else:
            from npylens_gui.dialogs.role_forms import RoleDialog

            self.role.setCurrentIndex(self._roles.index(self._entry.role))
            RoleDialog(self.window(), self._workspace, self.name).open()

    def _show_menu(self) -> None:
        from npylens.app.axis_choices import has_axis_choice
        from npylens_gui.dialogs.role_forms import ClassNamesDialog
        from npylens_gui.dialogs.row_axis import RowAxisDialog

        workspace, window, menu = self._workspace, self.window(), QMenu(self.window())
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        name, path, sources = self.name, self._entry.storage.path, workspace.sources
        names = action(
            menu, "Class names…", lambda: ClassNamesDialog(window, workspace, name).open()
        )
        names.setEnabled(self._entry.role.kind == "class")
        axis = action(menu, "Row axis…", lambda: RowAxisDialog(window, workspace, name).open())
        axis.setEnabled(has_axis_choice(self._entry))
        own = [source for source in sources if source.name == name]
        own = own or [source for source in sources if source.path == path and not source.name]
        remove = action(menu, "Remove", lambda: workspace.remove_source(own[0]), picture="cancel")
        remove.setEnabled(len(own) == 1 and len(sources) > 1)
        menu.addActions([names, axis, remove])
        menu.popup(self.more.mapToGlobal(self.more.rect().bottomLeft()))


class MemoryFacts(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.free = label(kind="small")
        self._grid = QGridLayout()
        self._grid.setSpacing(5)
        self._grid.setColumnStretch(0, 1)
        self._shown: object = None
        self._title = Elided("MEMORY", "heading")
        head = across(self._title, None, self.free)
        self.setLayout(down(head, self._grid, margins=(2, 0, 2, 0), spacing=7))
        timer = QTimer(self, interval=_FREE_MEMORY_MS)
        for signal in (timer.timeout, workspace.changed, workspace.batch.changed, theme().changed):
            signal.connect(self._refresh)
        timer.start()

    def _refresh(self) -> None:
        if not (scene := self._workspace.scene):
            return
        free = free_memory()
        costs = memory_costs(scene.dataset[scene.main], self._workspace.batch.rows)
        self._title.setText(f"MEMORY · {scene.main}")
        self.free.setText(f"{size_text(free)} free")
        shown = [(cost, cost.fits(free)) for cost in costs], colours()
        if shown == self._shown:
            return
        self._shown = shown
        empty(self._grid)
        for line, (cost, fits) in enumerate(shown[0]):
            verdict = "Fits in the free memory." if fits else "Too big for the free memory."
            mark = label()
            sign = icon("check", colours().good) if fits else icon("cancel", colours().bad)
            mark.setPixmap(sign.pixmap(16))
            mark.setAccessibleName(verdict)
            size = label(size_text(cost.bytes), "" if fits else "bad")
            size.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            for column, cell in enumerate((label(cost.label), size, mark)):
                cell.setToolTip(tip(f"{scene.main}: {cost.meaning} {verdict}"))
                self._grid.addWidget(cell, line, column)


class ArraysPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.setMinimumWidth(220)
        self.cards: list[ArrayCard] = []
        self._cards = down(spacing=7)
        self.memory = MemoryFacts(workspace)
        self.foot = down(margins=(12, 0, 12, 12))
        self._most, self._names = _CARDS_AT_ONCE, list[str]()
        self.listing = scrolling(down(self._cards, None, margins=(12, 0, 12, 10)))
        memory = framed(down(self.memory, margins=(12, 10, 12, 10)), "ruled")
        self.splits, self.read_as = SplitBar(workspace), ReadAs(workspace)
        self.setLayout(down(self.splits, self.read_as, self.listing, memory, self.foot, spacing=0))
        workspace.changed.connect(self._list)

    def _show_more(self) -> None:
        self._most *= 2
        self._list()

    def _list(self) -> None:
        whole, bar = self._workspace.whole, self.listing.verticalScrollBar()
        before, self._names = self._names, list(whole.entries) if whole else []
        if before == self._names:
            QTimer.singleShot(0, self, partial(bar.setValue, bar.value()))
        else:
            self._most = _CARDS_AT_ONCE
        empty(self._cards)
        self.cards, most = [], self._most
        if not whole:
            return
        split = self._workspace.scene.split if self._workspace.scene else ""
        # The bar above leads to the other splits.
        groups = [names for names in whole.families() if _split_of(whole, names[0]) in (split, "")]
        for names in groups:
            rows = len(whole[names[0]])
            if len(self.cards) >= most:
                break
            title = "ARRAYS" if len(groups) == 1 else counted(rows, "row").upper()
            count = label(counted(rows, "row") if len(groups) == 1 else "", "small")
            self._cards.addLayout(
                across(label(title, "heading"), None, count, margins=(2, 12, 2, 0))
            )
            for name in names[: most - len(self.cards)]:
                self.cards.append(ArrayCard(self._workspace, name, whole.entry(name)))
                self._cards.addWidget(self.cards[-1])
        every = dict.fromkeys(name for names in whole.members.values() for name in names)
        if lacking := [name for name in every if split and name not in whole.members[split]]:
            self._cards.addWidget(label(f"This split has no {listed(lacking)}.", "small", True))
        if hidden := sum(map(len, groups)) - len(self.cards):
            text = f"Show more of the other {hidden:,}"
            self._cards.addWidget(button(text, self._show_more, "link"))


def _split_of(whole: Dataset, name: str) -> str:
    entry = whole.entry(name)
    return entry.source_split if entry.joined_name else ""
