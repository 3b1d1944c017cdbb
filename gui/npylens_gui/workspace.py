"""What is open, how it is shown, and which rows are marked. Main thread only."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from npylens.app.display.colour import class_colours
from npylens.app.display.pictures import Look
from npylens.app.display.scene import Scene, main_in_split
from npylens.app.display.summary import class_counts
from npylens.app.visits import (
    SAMPLE_OPTIONS,
    SAMPLE_SOURCES,
    Marks,
    Opened,
    Visit,
    open_visit,
    present,
)
from npylens.base.errors import ChangedOnDisk, NpylensError
from npylens.data.classes import Label
from npylens.data.column import Indices
from npylens.data.dataset import Dataset
from npylens.formats.open_options import OpenOptions
from npylens.opening.source import Source
from npylens.storage.files import release_files
from npylens_gui.cursor import Cursor
from npylens_gui.recent import recent_visits, remember
from npylens_gui.settings import Settings
from npylens_gui.survey import Survey
from npylens_gui.workers import Newest, Task, Workers

# Counting classes and saving the visit wait this long, so that the first page comes first.
_COUNT_DELAY_MS = 150


class Workspace(QObject):
    state_changed = Signal()
    """`opening`, `failure` or `stale` has changed."""
    changed = Signal()
    """The sources, the options or the dataset have changed."""
    look_changed = Signal()
    classes_counted = Signal()
    batch_changed = Signal()
    visits_forgotten = Signal()
    marks_changed = Signal()
    browse_requested = Signal()
    """Rows were picked somewhere else, so the gallery or the table should come forward."""
    problem = Signal(object)
    """An exception for the user to see."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.settings = Settings()
        self.workers = Workers(self)
        self.workers.failed.connect(self.show_error)
        self.cursor = Cursor(self.workers, self.show_refusal)
        self.opened: Opened | None = None
        self.opening: tuple[Visit, Task] | None = None
        self.failure: tuple[Visit, Exception] | None = None
        self.stale: ChangedOnDisk | None = None
        self.marks: Marks = {}
        self._awaited: Visit | None = None
        """What is being presented, which further changes build on."""
        self.lost_marks = 0
        """How many were dropped by the last change, since their numbers now mean other rows."""
        self.class_counts: dict[str, dict[Label, int]] | None = None
        self.batch_size = max(1, next(iter(self.settings.items("batch size", 1, int)), 32))
        self._presenting, self._counting = Newest(self.workers), Newest(self.workers)
        self._watching = Newest(self.workers)
        self._count_timer = QTimer(self, singleShot=True, interval=_COUNT_DELAY_MS)
        self._count_timer.timeout.connect(self._count_classes)
        self._count_timer.timeout.connect(self.save_visit)
        self.survey = Survey(self.workers, lambda: self.scene, self._show_refined)
        self.changed.connect(self.survey.forget)
        self._count_timer.timeout.connect(self.survey.start)

    @property
    def sources(self) -> tuple[Source, ...]:
        """With absolute paths, and with labels that were found beside the source."""
        if not self.opened:
            return ()
        return (*self.opened.visit.sources, *filter(None, [self.opened.companion]))

    @property
    def options(self) -> OpenOptions:
        """With the user's roles and class names, so that a recipe opens what is shown."""
        return self.opened.visit.options if self.opened else OpenOptions()

    @property
    def whole(self) -> Dataset | None:
        """Every column, whatever its length."""
        return self.opened.whole if self.opened else None

    @property
    def dataset(self) -> Dataset | None:
        """The shown columns, which belong together."""
        return self.opened.scene.dataset if self.opened else None

    @property
    def scene(self) -> Scene | None:
        return self.opened.scene if self.opened else None

    @property
    def marked_rows(self) -> frozenset[int]:
        """Source rows of the shown split that the user wants left out."""
        return self.marks.get(self.scene.split if self.scene else "", frozenset())

    @property
    def marked_count(self) -> int:
        """In all splits."""
        return sum(map(len, self.marks.values()))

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
        work, failed = partial(open_visit, visit), partial(self._fail, visit)
        self.opening = visit, self.workers.start(work, self._show_opened, failed)
        self.state_changed.emit()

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
        if self.whole and not self.stale and not self.opening:
            self._watching.request(self.whole.require_unchanged, lambda _: None, self.notice_change)

    def cancel_opening(self) -> None:
        """Also leaves the page of a failed opening, back to what was open before."""
        if self.opening:
            self.opening[1].cancel()
        self.opening = self.failure = None
        self.state_changed.emit()

    def close(self) -> None:
        self.save_visit()
        self.stale = None
        self._show(None, same_rows=False)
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
        if self.whole and self.scene and (self._awaited or split != self.scene.split):
            self._present(main=main_in_split(self.whole, self.scene.main, split))

    def set_role(self, name: str, role: str) -> None:
        options = self._with_choice("role", name, role)
        self._present(options=options, look=Look(colour_map=self.look.colour_map))

    def set_class_names(self, name: str, names: Sequence[str]) -> None:
        self._present(options=self._with_choice("classes", name, tuple(names)))

    def compare(self, names: tuple[str, ...]) -> None:
        """The columns of predictions and of labels, or neither."""
        if opened := self.opened:
            work = partial(opened.scene.comparing, names)
            self._presenting.request(work, lambda s: self._show_presented(replace(opened, scene=s)))

    def _with_choice(self, option: str, name: str, choice: object) -> OpenOptions:
        """The choice holds for the column in every split."""
        assert self.whole
        options = self._awaited.options if self._awaited else self.options
        name = self.whole.joined_name(name) if self.whole.can_join else name
        outdated = self.whole.flat_names(name)
        kept = {key: old for key, old in getattr(options, option).items() if key not in outdated}
        change: dict[str, Any] = {option: {**kept, name: choice}}
        return replace(options, **change)

    def adjust(self, **changes: Any) -> None:
        """Changes fields of the Look."""
        self._restyle(look=replace(self.look, **changes))

    def set_tile_side(self, side: int) -> None:
        self._restyle(tile_side=side)

    def set_batch_size(self, rows: int) -> None:
        """For the memory estimates."""
        self.batch_size = rows
        self.settings.set_items("batch size", 1, [rows])
        self.batch_changed.emit()

    def class_colours(self, name: str | None) -> dict[Label, str]:
        """Empty until the classes are counted, and when they are too many to tell apart."""
        return class_colours((self.class_counts or {}).get(name or "", ()))

    def show_rows(self, rows: Sequence[int] | Indices, title: str) -> None:
        """Lists just these source rows, in this order, until the user goes back."""
        self.cursor.pick(np.array(rows, np.int64), title)
        self.browse_requested.emit()

    def set_marked(self, rows: Iterable[int], marked: bool = True) -> None:
        given = frozenset(map(int, rows))
        own = self.marked_rows | given if marked else self.marked_rows - given
        marks = {**self.marks, self.scene.split if self.scene else "": own}
        self.marks = {split: rows for split, rows in marks.items() if rows}
        self.marks_changed.emit()

    def clear_marks(self) -> None:
        self.marks = {}
        self.marks_changed.emit()

    def toggle_mark(self) -> None:
        """Of the current row."""
        if (row := self.cursor.row) is not None and self.scene and not self.scene.single:
            self.set_marked([row], row not in self.marked_rows)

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

    def _present(self, **changes: Any) -> None:
        if opened := self.opened:
            self._awaited = replace(self._awaited or opened.visit, **changes)
            work = partial(present, self._awaited, opened.stored, opened.companion)
            self._presenting.request(work, self._show_presented, self._drop_awaited)

    def _drop_awaited(self, error: Exception) -> None:
        self._awaited = None
        self.show_refusal(error)

    def _show_presented(self, opened: Opened) -> None:
        self._show(opened, same_rows=opened.scene.main in (self.dataset or ()))

    def _show_opened(self, opened: Opened) -> None:
        again = self.opened is not None and self.opened.visit.sources[0] == opened.visit.sources[0]
        self.opening = self.failure = self.stale = None
        self._show(opened, same_rows=False, keep_row=again)
        self.state_changed.emit()

    def _show(self, opened: Opened | None, same_rows: bool, keep_row: bool = False) -> None:
        self._presenting.cancel()
        self._counting.cancel()
        self._watching.cancel()
        before, self.opened, self.class_counts = self.opened, opened, None
        self.lost_marks, self._awaited = 0, None
        if not (before and opened and before.keeps_marks(opened, self.marks)):
            again = before and opened and before.visit.sources[0] == opened.visit.sources[0]
            self.lost_marks, self.marks = self.marked_count if again else 0, {}
        self.cursor.blockSignals(True)
        self.cursor.reset(self.dataset or Dataset({}), same_rows or keep_row)
        self.cursor.blockSignals(False)
        self.changed.emit()
        self.cursor.query_changed.emit()
        self.cursor.moved.emit()
        self.marks_changed.emit()
        self._count_timer.start()

    def _fail(self, visit: Visit, error: Exception) -> None:
        self.opening, self.failure = None, (visit, error)
        self.state_changed.emit()

    def _count_classes(self) -> None:
        if self.dataset:
            work = partial(class_counts, self.dataset)
            self._counting.request(work, self._keep_counts, self._count_failed)

    def _keep_counts(self, counts: dict[str, dict[Label, int]]) -> None:
        self.class_counts = counts
        self.classes_counted.emit()

    def _count_failed(self, error: Exception) -> None:
        self._keep_counts({})
        self.notice_change(error)
