"""The similarity check of what the window has open, tied to the rows that it shows and edits."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from npylens.app.display.scene import Scene, main_in_split
from npylens.app.review.cells import Sheet
from npylens.app.review.ranking import Ranking, rankings_of
from npylens.app.similar import Asked, survey_of
from npylens.app.visits import Opened
from npylens.app.work import actions
from npylens.app.work.document import Document
from npylens.app.work.edited import scope_of
from npylens.base.progress import Progress
from npylens.data.classes import Label, label_text
from npylens.data.column import Array, Indices
from npylens.data.dataset import Dataset
from npylens.data.edit_table import EditTable, Patch, Place, among
from npylens.health.similarity.survey import Survey


@dataclass(frozen=True)
class Region:
    """One split, or the whole of a dataset without any."""

    rows: range
    scope: str
    scene: Scene

    def own(self, rows: Indices) -> Indices:
        """Those of `rows` that lie in it, as its source rows."""
        return rows[(rows >= self.rows.start) & (rows < self.rows.stop)] - self.rows.start


@dataclass(frozen=True, eq=False)
class Study:
    """Rows count through all splits, and then on through the test set."""

    opened: Opened
    data: Dataset
    survey: Survey
    regions: Mapping[str, Region]
    test_set: Region | None
    rankings: Mapping[str, Ranking]
    sheet: Sheet | None
    """For rows that cells show better than pictures or curves."""

    @staticmethod
    def of(opened: Opened, asked: Asked, against: Dataset | None, progress: Progress) -> "Study":
        whole, main = opened.whole, opened.scene.main
        data = studied_part(opened)
        data.require_undamaged()
        survey = survey_of(data, asked, progress, against)
        regions = {}
        for split, rows in survey.look_alikes.splits.items():
            name = main_in_split(whole, main, split) if data.split_rows and whole.members else main
            regions[split] = Region(rows, scope_of(whole, name), Scene.of(whole, name, progress))
        test_set = None
        if against:
            other = against.joined()
            rows = range(len(data), len(data) + len(other))
            test_set = Region(rows, "test set", Scene.of(other, None, progress))
        sheet = Sheet.of(data, against, progress) if opened.scene.tabular else None
        return Study(opened, data, survey, regions, test_set, rankings_of(survey), sheet)

    def holds_for(self, opened: Opened) -> bool:
        """Edits of single rows keep it. Another role, class name or family of columns does not."""
        scopes = {region.scope for region in self.regions.values()}
        same = opened.source is self.opened.source
        same = same and opened.document.renames == self.opened.document.renames
        return same and opened.scope in scopes

    def region_of(self, row: int) -> Region:
        regions = (*self.regions.values(), *filter(None, [self.test_set]))
        return next(region for region in regions if row in region.rows)

    def class_text(self, label: Label) -> str:
        assert self.survey.doubts
        names = self.data.entry(self.survey.doubts.labels.name).class_names
        return label_text(label, actions.class_texts(names))

    def suggestion(self, row: int) -> str:
        assert self.survey.doubts
        return self.class_text(self.survey.doubts.suggested[row].item())

    def judged_class(self, row: int) -> str:
        assert self.survey.doubts
        labels = self.survey.doubts.labels
        code = labels.codes[row]
        return self.class_text(labels.classes[code].item()) if code >= 0 else ""

    def edited(self, document: Document, rows: Indices, relabelled: bool) -> Array:
        """Marks the rows that are relabelled, or else those that are left out."""
        doubts = self.survey.doubts
        column = self.opened.source.joined_name(doubts.labels.name) if relabelled and doubts else ""
        marks = np.zeros(len(rows), bool)
        for region in self.regions.values():
            marks |= among(
                rows, document.edits[Place(region.scope, column)].rows + region.rows.start
            )
        return marks

    def rejected(self, document: Document, kind: str, rows: Indices) -> Array:
        """Marks the rows that the user keeps as they are, whatever this kind's ranking says."""
        marks = np.zeros(len(rows), bool)
        for region in self.regions.values():
            own = document.rejected[Place(region.scope, kind)].rows
            marks |= among(rows, own + region.rows.start)
        return marks

    def pending(self, document: Document, ranking: Ranking, count: int) -> Indices:
        """The rows that accepting the first `count` cases would change. Earlier answers stand."""
        kind = ranking.kind
        places = np.flatnonzero(~self.rejected(document, kind, ranking.rows[:count]))
        rows = ranking.taken(places, partial(self.edited, document, relabelled=False))
        settled = self.rejected(document, kind, rows)
        if kind == "suspect_label":
            settled |= self.edited(document, rows, relabelled=True)
        return rows[~settled]

    def new_classes(self, document: Document) -> Iterator[tuple[str, Indices]]:
        """Each class that the user gave to some rows, and those rows."""
        if not self.survey.doubts:
            return
        source, name = self.opened.source, self.survey.doubts.labels.name
        renames = document.renames_by_column.get(actions.shared_name(source, name), {})
        for region in self.regions.values():
            patch = document.edits[Place(region.scope, source.joined_name(name))]
            for code, text in patch.used_texts.items():
                yield renames.get(text, text), patch.rows[patch.codes == code] + region.rows.start

    def answering(self, document: Document, kind: str, rows: Indices, accepted: bool) -> Document:
        """An answer takes back the opposite one."""
        change = self._relabelling if kind == "suspect_label" else self._leaving_out
        text = None if accepted else ""
        answers = {
            Place(region.scope, kind): Patch.alike(np.unique(region.own(rows)), text)
            for region in self.regions.values()
        }
        rejected = document.rejected.updated(EditTable(answers))
        return replace(change(document, rows, accepted), rejected=rejected)

    def keeping_instead(self, document: Document, row: int, partner: int) -> Document:
        """Of two look-alikes, the one that a fix would leave out stays, and its partner goes."""
        kept = self.answering(document, "near_duplicate", np.array([row]), accepted=False)
        return self.answering(kept, "near_duplicate", np.array([partner]), accepted=True)

    def _leaving_out(self, document: Document, rows: Indices, accepted: bool) -> Document:
        for region in self.regions.values():
            if len(own := np.unique(region.own(rows))):
                document = actions.setting(
                    document, Place(region.scope), own, "" if accepted else None
                )
        return document

    def _relabelling(self, document: Document, rows: Indices, accepted: bool) -> Document:
        """Gives each row its suggested class, or takes its new class back."""
        doubts, source = self.survey.doubts, self.opened.source
        assert doubts
        name = doubts.labels.name
        for region in self.regions.values():
            own = np.unique(region.own(rows))
            suggested = doubts.suggested[own + region.rows.start]
            for label in np.unique(suggested).tolist():
                alike = own[suggested == label]
                if accepted:
                    flat = source.members.get(region.scope, {}).get(name, name)
                    text = self.class_text(label)
                    document = actions.relabelling(
                        document, source, region.scope, flat, alike, text
                    )
                else:
                    place = Place(region.scope, source.joined_name(name))
                    document = actions.setting(document, place, alike, None)
        return document


def studied_part(opened: Opened) -> Dataset:
    """All splits if they join, and else the columns that are shown."""
    whole = opened.whole
    joins = whole.can_join and whole.entry(opened.scene.main).joined_name
    return whole.joined_splits if joins else opened.scene.dataset
