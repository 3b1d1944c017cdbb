"""What is open, how it is shown, and the work done on it. Main thread only."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from npylens.app.display.pictures import Look
from npylens.app.display.scene import Scene, main_in_split
from npylens.app.first_look import Before, Checked, FirstLook, open_all, open_or_look
from npylens.app.visits import SAMPLE_OPTIONS, SAMPLE_SOURCES, Opened, Visit
from npylens.app.work.actions import with_class_names, with_role
from npylens.app.work.edited import only_kept, scopes_of
from npylens.base.errors import ChangedOnDisk, NpylensError
from npylens.base.progress import Progress
from npylens.data.column import Indices
from npylens.data.dataset import Dataset
from npylens.data.edit_table import EditTable
from npylens.formats.open_options import OpenOptions
from npylens.opening.source import Source
from npylens.storage.files import release_files
from npylens_gui.batch_size import BatchSize
from npylens_gui.census import Census
from npylens_gui.cursor import Cursor
from npylens_gui.keeping import Keeper
from npylens_gui.marks import Marks
from npylens_gui.picture_survey import Survey
from npylens_gui.presenter import Presenter
from npylens_gui.recent import recent_visits, remember
from npylens_gui.selection import Selection
from npylens_gui.settings import Settings
from npylens_gui.workers import Newest, Task, Workers

_SETTLING_MS = 150


class Workspace(QObject):
    state_changed = Signal()
    """`opening`, `first_look`, `failure` or `stale` has changed."""
    checked = Signal(object)
    """All that the first look was at is now open. Gives the row that each of its rows became."""
    changed = Signal()
    """The sources, the options or the dataset have changed."""
    look_changed = Signal()
    visits_forgotten = Signal()
    edited = Signal()
    """The dataset now has the newest edits. Its columns and their rows are the same."""
    browse_requested = Signal()
    """Rows were picked somewhere else, so the gallery or the table should come forward."""
    problem = Signal(object)
    """An exception for the user to see."""

    def __init__(self, parent: QObject | None = None, workers: Workers | None = None) -> None:
        super().__init__(parent)
        self.settings = Settings()
        self.workers = workers or Workers(self)
        if not workers:
            self.workers.failed.connect(self.show_error)
        self.cursor = Cursor(self.workers, self.show_refusal)
        self.opened: Opened | None = None
        self.opening: tuple[Visit, Task] | None = None
        self.first_look: FirstLook | None = None
        """At what is opening. Nothing but its own page may use it."""
        self.failure: tuple[Visit, Exception] | None = None
        self.stale: ChangedOnDisk | None = None
        self.keeper, self.selection = Keeper(self.workers), Selection(self.cursor)
        self.batch = BatchSize(self.settings, self)
        self.census = Census(self.workers, self.notice_change)
        self._presenter = Presenter(
            self.workers, self.keeper, self._show_presented, self.show_refusal
        )
        self._watching = Newest(self.workers)
        self.settling = QTimer(self, singleShot=True, interval=_SETTLING_MS)
        """Its timeout starts the work that must not delay the first page."""
        self.settling.timeout.connect(self._settle)
        self.keeper.changed.connect(self._follow_work)
        self.marks = Marks(self.keeper, self.selection, lambda: self.opened)
        self.survey = Survey(self.workers, lambda: self.scene, self._show_refined)
        self.changed.connect(self.survey.forget)

    @property
    def sources(self) -> tuple[Source, ...]:
        """With absolute paths, and with labels that were found beside the source."""
        return self.opened.sources if self.opened else ()

    @property
    def options(self) -> OpenOptions:
        """With the user's roles and class names, so that a recipe opens what is shown."""
        return self.opened.visit.options if self.opened else OpenOptions()

    @property
    def whole(self) -> Dataset | None:
        """Every column, whatever its length, with the edited values."""
        return self.opened.whole if self.opened else None

    @property
    def source(self) -> Dataset | None:
        """The same without any edit."""
        return self.opened.source if self.opened else None

    @property
    def kept(self) -> Dataset | None:
        """The same with all edits, so that rows no longer have their source numbers."""
        return only_kept(self.opened.whole, self.opened.kept) if self.opened else None

    @property
    def dataset(self) -> Dataset | None:
        """The shown columns, which belong together."""
        return self.opened.scene.dataset if self.opened else None

    @property
    def scene(self) -> Scene | None:
        return self.opened.scene if self.opened else None

    @property
    def look(self) -> Look:
        return self.opened.visit.look if self.opened else Look()

    def open(self, sources: Sequence[Source], options: OpenOptions | None = None) -> None:
        """Opens in the background. Without options, those of the last visit apply."""
        self.save_visit()
        anchored = tuple(source.anchored() for source in sources)
        known = (visit for visit in recent_visits(self.settings) if visit.sources == anchored)
        visit = next(known, Visit(anchored))
        if options is None:
            # Leaving rows out is a choice about the file as it was then.
            options = replace(visit.options, salvage=False, skip_bad=False)
        self.open_visit(replace(visit, options=options))

    def open_sample(self) -> None:
        self.open(SAMPLE_SOURCES, SAMPLE_OPTIONS)

    def open_visit(self, visit: Visit) -> None:
        self.cancel_opening()
        self._start_opening(visit, partial(open_or_look, visit, self._before))

    def check_the_rest(self) -> None:
        """After a first look, which waits for this."""
        if self.opening and not self.opening[1].active:
            visit = self.opening[0]
            self._start_opening(visit, partial(open_all, visit, self._before, self.first_look))

    def add_sources(self, sources: Sequence[Source]) -> None:
        if self.opened:
            added = [s for s in map(Source.anchored, sources) if s not in self.sources]
            self._reopen_with((*self.sources, *added))

    def remove_source(self, source: Source) -> None:
        self._reopen_with(tuple(kept for kept in self.sources if kept != source))

    def reload(self) -> None:
        if self.opened:
            release_files()
            # It may be another file under the same name by now, so trust is asked for again.
            options = replace(self.options, trust_pickle=False)
            self.open_visit(replace(self.opened.visit, options=options))

    def look_for_changes(self) -> None:
        self.keeper.sync()
        if self.whole and not self.stale and not self.opening:
            self._watching.request(self.whole.require_unchanged, lambda _: None, self.notice_change)

    def cancel_opening(self) -> None:
        """Also leaves the page of a failed opening, back to what was open before."""
        if self.opening:
            self.opening[1].cancel()
        self.opening = self.first_look = self.failure = None
        self.state_changed.emit()

    def close(self) -> None:
        self.save_visit()
        self.stale = None
        self.keeper.take(None)
        self._show(None)
        self.cancel_opening()
        release_files()

    def save_visit(self) -> None:
        if self.opened:
            remember(self.settings, self.opened.visit)

    def show_column(self, name: str) -> None:
        """Draws this column, with those that go with it."""
        if self.scene and name != self.scene.main:
            self._present(main=name, look=Look())

    def show_split(self, split: str) -> None:
        if self.whole and self.scene and (self._presenter.busy or split != self.scene.split):
            self._present(main=main_in_split(self.whole, self.scene.main, split))

    def show_row_of(self, scope: str, row: int) -> None:
        """Turns to its split first."""
        assert self.opened
        scopes = scopes_of(self.opened.source)
        if scope == self.opened.scope:
            self.cursor.go_to_row(row)
        elif name := next((name for name in scopes if scopes[name] == scope), None):
            self._presenter.row = row
            if scope in self.opened.whole.members:
                self.show_split(scope)
            else:
                self.show_column(name)
        self.browse_requested.emit()

    def set_role(self, name: str, role: str) -> None:
        assert self.source
        self.keeper.commit(
            "Change a role", with_role(self.keeper.document, self.source, name, role)
        )

    def set_class_names(self, name: str, names: Sequence[str]) -> None:
        assert self.source
        named = with_class_names(self.keeper.document, self.source, name, names)
        self.keeper.commit("Name the classes", named)

    def compare(self, names: tuple[str, ...]) -> None:
        """The columns of predictions and of labels, or neither."""
        self._present(compared=names)

    def adjust(self, **changes: Any) -> None:
        """Changes fields of the Look."""
        self._restyle(look=replace(self.look, **changes))

    def set_tile_side(self, side: int) -> None:
        self._restyle(tile_side=side)

    def show_rows(self, rows: Sequence[int] | Indices, title: str) -> None:
        """Lists just these source rows, in this order, until the user goes back."""
        self.cursor.pick(np.array(rows, np.int64), title)
        self.browse_requested.emit()

    def show_error(self, error: Exception) -> None:
        """Shows any exception, with details to copy. A changed file gets a Reload button."""
        if not self.notice_change(error):
            self.problem.emit(error)

    def show_refusal(self, error: Exception) -> None:
        """For a worker's `failed`: the workers report every other exception themselves."""
        if isinstance(error, NpylensError):
            self.show_error(error)

    def notice_change(self, error: Exception) -> bool:
        """Whether the error says that the open files have changed, which the window then shows."""
        if not (isinstance(error, ChangedOnDisk) and self.opened):
            return False
        if not self.stale:
            self.stale = error
            self.state_changed.emit()
        return True

    @property
    def _before(self) -> Before:
        return (self.opened, self.keeper.desk) if self.opened and self.keeper.desk else None

    def _start_opening(self, visit: Visit, work: Callable[[Progress], Checked | FirstLook]) -> None:
        task = self.workers.start(work, self._show_opened, partial(self._fail, visit))
        self.opening = visit, task
        self.state_changed.emit()

    def _reopen_with(self, sources: tuple[Source, ...]) -> None:
        if self.opened:
            visit = replace(self.opened.visit, sources=sources, attach_labels=False)
            added = not set(sources) <= set(self.sources)
            # Trust was given to the files that were open, not to others.
            options = replace(visit.options, trust_pickle=False) if added else visit.options
            self.open_visit(replace(visit, options=options))

    def _restyle(self, **changes: Any) -> None:
        if self.opened:
            self.opened = replace(self.opened, visit=replace(self.opened.visit, **changes))
            self.look_changed.emit()

    def _show_refined(self, scene: Scene) -> None:
        """The same scene, with better levels."""
        if self.opened:
            self.opened = replace(self.opened, scene=scene)
            self.look_changed.emit()

    def _follow_work(self) -> None:
        if self.opened:
            self._presenter.follow_work(self.opened)

    def _present(self, **changes: Any) -> None:
        if self.opened:
            self._presenter.present(self.opened, **changes)

    def _show_presented(self, opened: Opened, row: int | None) -> None:
        assert self.opened
        idle, opened = opened.idle, replace(opened, idle=EditTable())
        if opened.is_edit_of(self.opened):
            self.opened = replace(opened, visit=self.opened.visit)
            self.cursor.find_again(opened.scene)
            self.edited.emit()
            self.settling.start()
        else:
            self._show(opened, keep_row=opened.scene.main in (self.dataset or ()))
        if row is not None:
            self.cursor.go_to_row(row)
        if idle:
            self.keeper.amend(idle)

    def _show_opened(self, result: Checked | FirstLook) -> None:
        if isinstance(result, FirstLook):
            self.first_look = result
            self.state_changed.emit()
            return
        opened = result.opened
        self.keeper.take(result.desk)
        again = self.opened is not None and self.opened.visit.sources[0] == opened.visit.sources[0]
        self.opening = self.first_look = self.failure = self.stale = None
        self._show(opened, keep_row=again)
        if result.places is not None:
            self.checked.emit(result.places)
        self.state_changed.emit()

    def _show(self, opened: Opened | None, keep_row: bool = False) -> None:
        self._presenter.cancel()
        self.census.forget()
        self._watching.cancel()
        self.opened = opened
        self.selection.clear()
        self.cursor.blockSignals(True)
        self.cursor.reset(self.dataset or Dataset({}), keep_row)
        self.cursor.blockSignals(False)
        self.changed.emit()
        self.cursor.query_changed.emit()
        self.cursor.moved.emit()
        self.marks.changed.emit()
        self.settling.start()
        self._follow_work()

    def _fail(self, visit: Visit, error: Exception) -> None:
        self.opening, self.first_look, self.failure = None, None, (visit, error)
        self.state_changed.emit()

    def _settle(self) -> None:
        if self.opened:
            self.census.start(self.opened)
        self.save_visit()
        self.survey.start()
