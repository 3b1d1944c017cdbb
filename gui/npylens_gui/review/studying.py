"""Runs the similarity check that the Similar tab, the map and Find similar share."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from npylens.base.progress import Progress
from npylens.base.wording import listed
from npylens.data.column import Indices
from npylens_gui.workers import Newest
from npylens_gui.workspace import Workspace

if TYPE_CHECKING:
    from npylens.app.review.study import Study

_SIMILAR_ROWS = 200


class Studying(QObject):
    changed = Signal()
    """It has begun, ended, failed or been forgotten."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace = workspace
        self.study: Study | None = None
        self.failure: Exception | None = None
        self.embedding, self.predictions = "pixels", ""
        self.test_set: tuple[str, ...] = ()
        self.running, self._finding = Newest(workspace.workers), Newest(workspace.workers)
        self.row_in_review: Callable[[], int | None] = lambda: None
        self._source: object = None
        self._sources: object = None
        self._awaited: Callable[[], object] | None = None
        workspace.changed.connect(self._follow_data)

    def start(self, then: Callable[[], object] | None = None) -> None:
        opened = self.workspace.opened
        assert opened
        embedding, predictions, test_set = self.embedding, self.predictions, self.test_set
        # Trust was given to the files that are open, not to others.
        options = replace(self.workspace.options, trust_pickle=False)

        def work(progress: Progress) -> "Study":
            from npylens.app.review.study import Study
            from npylens.app.similar import Asked
            from npylens.steps.rows import open_second_dataset

            against = open_second_dataset(test_set, options, progress) if test_set else None
            return Study.of(opened, Asked(embedding, predictions), against, progress)

        self.study = self.failure = None
        self._source = opened.source
        self.running.request(work, partial(self._finish, then), self._fail)
        self.changed.emit()

    def forget(self) -> None:
        self.running.cancel()
        self._finding.cancel()
        self.study = self.failure = self._source = None
        self.changed.emit()

    def find_similar(self, scope: str, source_row: int) -> None:
        if not (study := self.study):
            self.start(partial(self.find_similar, scope, source_row))
            return
        region = next(region for region in study.regions.values() if region.scope == scope)
        row = region.rows.start + source_row
        show = partial(self.show_rows, title=f"Like #{source_row:,}", scope=scope)
        self._finding.request(lambda _: study.survey.similar_to(row, _SIMILAR_ROWS), show)

    def show_rows(self, rows: Indices, title: str, scope: str | None = None) -> None:
        """The gallery lists one split: that of `scope`, the shown one, or the one with most."""
        study, opened = self.study, self.workspace.opened
        if not (study and opened and len(rows)):
            return
        wanted = opened.scope if scope is None else scope
        having = [region for region in study.regions.values() if len(region.own(rows))]
        region = max(having, key=lambda each: (each.scope == wanted, len(each.own(rows))))
        own = region.own(rows)
        if len(own) < len(rows):
            others = listed([each.scope for each in having if each is not region])
            title += f", +{len(rows) - len(own):,} in {others}"
        if region.scope == opened.scope:
            self.workspace.show_rows(own, title)
        else:
            self._awaited = partial(self.workspace.show_rows, own, title)
            self.workspace.show_split(region.scope)

    def find_similar_to_point(self, row: int) -> None:
        """`row` counts through all splits."""
        if self.study:
            region = self.study.region_of(row)
            self.find_similar(region.scope, row - region.rows.start)

    def _finish(self, then: Callable[[], object] | None, study: "Study") -> None:
        opened = self.workspace.opened
        self.study = study if opened and study.holds_for(opened) else None
        self.changed.emit()
        if then and self.study:
            then()

    def _fail(self, error: Exception) -> None:
        self.workspace.notice_change(error)
        self.failure = error
        self.changed.emit()

    def _follow_data(self) -> None:
        awaited, self._awaited = self._awaited, None
        opened = self.workspace.opened
        if self.workspace.sources != self._sources:
            self._sources = self.workspace.sources
            self.embedding, self.predictions, self.test_set = "pixels", "", ()
        same = opened and opened.source is self._source
        if not (opened and same) or (self.study and not self.study.holds_for(opened)):
            self.forget()
        elif awaited:
            awaited()
