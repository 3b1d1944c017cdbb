"""Holds the user's work on what is open: changes it, undoes that, and has it saved."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from npylens.app.work.bringing import Desk
from npylens.app.work.document import Change, Document
from npylens.app.work.history import History
from npylens.app.work.store import Held, Store
from npylens.base.progress import Progress
from npylens.data.edit_table import EditTable
from npylens_gui.workers import Task, Workers

_SAVE_DELAY_MS = 250
_NO_WORK = Document()


class Keeper(QObject):
    changed = Signal()
    """The document has changed."""
    state_changed = Signal()
    """What there is to say about it has changed, as that it was restored or cannot be saved."""

    def __init__(self, workers: Workers) -> None:
        super().__init__(workers)
        self._workers = workers
        self.desk: Desk | None = None
        self.history = History()
        self._saving: Task | None = None
        self._timer = QTimer(self, singleShot=True, interval=_SAVE_DELAY_MS)
        self._timer.timeout.connect(self.sync)

    @property
    def document(self) -> Document:
        return self.desk.document if self.desk else _NO_WORK

    @property
    def saved(self) -> bool:
        return not (self.desk and self.desk.store.unsaved)

    def take(self, desk: Desk | None) -> None:
        """Turns to another dataset, or to the same after it was opened again."""
        if desk and self.desk and desk.store is self.desk.store:
            self.desk = replace(self.desk, document=self.document.over(_choices_of(desk.document)))
        else:
            self.flush()
            self.desk, self.history = desk, History()
        self._save_soon()

    def commit(self, title: str, document: Document, typing: bool = False) -> None:
        """`title` says what Undo would undo."""
        if self.desk:
            self._apply(self.history.record(title, self.document, document, typing))

    def amend(self, edits: EditTable) -> None:
        """Tidies up after the last change, without being a change of its own."""
        self._apply(replace(self.document.way_to(self.document), edits=edits))

    def undo(self) -> None:
        if self.history.to_undo:
            self._apply(self.history.undo())

    def redo(self) -> None:
        if self.history.to_redo:
            self._apply(self.history.redo())

    def put_held_aside(self) -> None:
        if self.desk and (held := self.desk.held):
            work = partial(_put_aside, held, self.desk.store)
            self._workers.start(work, lambda _: None).must_finish = True
            self._tell(replace(self.desk, held=None))

    def dismiss_news(self) -> None:
        if self.desk:
            self._tell(replace(self.desk, restored=False, left_behind=0, later_sources=()))

    def sync(self) -> None:
        """Saves, and takes over what another window has saved."""
        if self._saving and self._saving.active:
            self._timer.start()
        elif self.desk:
            self._start_sync(self.desk.store)

    def flush(self) -> None:
        """Closing the window waits for it."""
        self._timer.stop()
        if self.desk and not self.saved:
            self._start_sync(self.desk.store)

    def _apply(self, change: Change) -> None:
        if self.desk and change:
            self.desk.store.unsaved.append(change)
            self.desk = replace(self.desk, document=self.document.changed(change))
            self._save_soon()
            self.changed.emit()

    def _save_soon(self) -> None:
        # Not started anew, or a held key would put it off for ever.
        if not self.saved and not self._timer.isActive():
            self._timer.start()

    def _start_sync(self, store: Store) -> None:
        done, failed = partial(self._synced, self.document), partial(self._failed, store)
        self._saving = self._workers.start(lambda _: store.sync(), done, failed)
        self._saving.must_finish = not self.saved

    def _synced(self, sent: Document, stored: Document) -> None:
        # After a newer change, the next save brings the other window's along.
        if self.desk and self.document is sent:
            if self.desk.problem:
                self._tell(replace(self.desk, problem=""))
            if change := sent.way_to(stored):
                if change.class_names:
                    # Its moves speak of classes by names that no longer hold.
                    self.history = History()
                self.desk = replace(self.desk, document=sent.changed(change))
                self.changed.emit()

    def _failed(self, store: Store, error: Exception) -> None:
        if self.desk and self.desk.store is store:
            self._tell(replace(self.desk, problem=str(error)))
        else:
            self._workers.failed.emit(error)

    def _tell(self, desk: Desk) -> None:
        self.desk = desk
        self.state_changed.emit()


def _choices_of(document: Document) -> Document:
    return Document(roles=document.roles, class_names=document.class_names)


def _put_aside(held: Held, store: Store, progress: Progress) -> None:
    # If its edits were taken over, they are on disk twice before they are there once.
    store.sync()
    held.put_aside()
