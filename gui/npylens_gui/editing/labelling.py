"""The classes that rows can be given, and giving them."""

from PySide6.QtCore import QObject, Signal

from npylens.app.work import actions
from npylens.app.work.document import Document
from npylens.base.errors import NpylensError
from npylens.base.wording import counted
from npylens_gui.workspace import Workspace

DIGITS = "1234567890"


class Labelling(QObject):
    changed = Signal()
    """The column or its classes have changed."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace = workspace
        self._chosen = ""
        self._seen: dict[str, dict[str, None]] = {}
        self._seen_in: object = None
        self.column = ""
        self.classes: list[str] = []
        """A class keeps its place, and so its key, even when its last row is relabelled."""
        for signal in (workspace.changed, workspace.census.counted):
            signal.connect(self._list_classes)

    @property
    def columns(self) -> list[str]:
        scene = self.workspace.scene
        return scene.editable_classes if scene else []

    @property
    def keys(self) -> dict[str, str]:
        """The class of each digit. A class that is a number has its own digit, or none."""
        if all(text.lstrip("-").isdecimal() for text in self.classes):
            return {digit: digit for digit in DIGITS if digit in self.classes}
        return dict(zip(DIGITS, self.classes, strict=False))

    def choose_column(self, name: str) -> None:
        assert self.workspace.whole
        self._chosen = self.workspace.whole.joined_name(name)
        self._list_classes()

    def relabel(self, shown: str) -> None:
        """The selection, or else the current row. Raises if there can be no such class."""
        workspace = self.workspace
        if self.column and len(rows := workspace.selection.targets):
            workspace.keeper.commit(f"Relabel {counted(len(rows), 'row')}", self.relabelled(shown))
            workspace.selection.clear()

    def relabelled(self, shown: str) -> Document:
        opened, rows = self.workspace.opened, self.workspace.selection.targets
        assert opened
        if shown not in self.classes:
            actions.require_no_class_number(opened.whole, self.column, shown)
        document = self.workspace.keeper.document
        return actions.relabelling(document, opened.source, opened.scope, self.column, rows, shown)

    def relabel_or_refuse(self, shown: str) -> None:
        try:
            self.relabel(shown)
        except NpylensError as error:
            self.workspace.show_error(error)

    def rename(self, shown: str, new: str) -> None:
        title = "Merge classes" if new in self.classes else "Rename a class"
        self.workspace.keeper.commit(title, self.renamed(shown, new))

    def renamed(self, shown: str, new: str) -> Document:
        keeper, opened = self.workspace.keeper, self.workspace.opened
        assert opened
        return actions.renaming(keeper.document, opened.source, self.column, shown, new)

    def _list_classes(self) -> None:
        opened, columns = self.workspace.opened, self.columns
        self.column, self.classes = "", []
        if opened and columns:
            joined = opened.whole.joined_name
            chosen = (name for name in columns if self._chosen and joined(name) == self._chosen)
            self.column = next(chosen, columns[0])
            document = opened.document
            naming = opened.sources, opened.stored.files, document.class_names, document.renames
            if naming != self._seen_in:
                self._seen, self._seen_in = {}, naming
            found = self.workspace.census.of(self.column)
            seen = self._seen.setdefault(joined(self.column), {})
            seen |= dict.fromkeys(actions.shown_classes(opened.whole, self.column, found))
            self.classes = list(seen)
        self.changed.emit()
