"""The user's edits to and from a file of their choice, and as lines to be listed."""

import os
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from npylens.app.visits import Opened
from npylens.app.work.actions import class_texts, with_edits
from npylens.app.work.document import Document
from npylens.app.work.edited import edited, for_a_file, require_rows_of, scope_of
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.data.classes import label_text, labels_of
from npylens.data.dataset import Dataset
from npylens.data.edit_table import EditTable, Patch, Place
from npylens.steps.edited_values import flat_name, matched_to, require_rows, with_edited_values
from npylens.steps.edits_file import edits_csv, read_edits
from npylens.storage.durable import write_atomically
from npylens.storage.files import File


def save_edits(opened: Opened, edits: EditTable, path: Path, progress: Progress) -> None:
    """Replaces only another file of edits, so that a slip of the hand cannot cost data."""
    if os.path.lexists(path):
        try:
            read_edits(File.at(path))
        except NpylensError:
            raise NpylensError(
                f"{path} exists and holds no edits, so it is left alone. Choose another name."
            ) from None
    write_atomically(path, edits_csv(for_a_file(opened.source, edits, opened.scene.main)))


def load_edits(opened: Opened, path: Path, progress: Progress) -> EditTable:
    """Raises unless all of them fit the open dataset."""
    source, where = opened.source, str(path)
    table = matched_to(source, read_edits(File.at(path)), where)
    after = with_edited_values(source, table, where)
    placed = {}
    for place in table:
        name = next(iter(source.members[place.split].values())) if place.split else ""
        name = flat_name(source, place) or name or opened.scene.main
        require_rows(table[place], len(source[name]), place, where)
        patch = _by_class_name(after, name, table[place]) if place.column else table[place]
        placed[Place(scope_of(source, name), place.column)] = patch
    return EditTable(placed)


def _by_class_name(after: Dataset, name: str, patch: Patch) -> Patch:
    """Spells classes as the window does, so that the edits follow when class names change."""
    if not (names := class_texts(after.entry(name).class_names)):
        return patch
    _, firsts = np.unique(patch.codes, return_index=True)
    labels = labels_of(name, after[name]).read(patch.rows[firsts]).tolist()
    pairs = zip(firsts.tolist(), labels, strict=True)
    return patch.reworded({patch.text_at(at): label_text(label, names) for at, label in pairs})


def require_fitting(
    opened: Opened, document: Document, earlier: Document, progress: Progress
) -> None:
    """Raises unless the changes of `earlier` can be added to `document`."""
    joined = with_changes_of(document, earlier)
    require_rows_of(opened.source, joined.edits)
    edited(opened.source, joined, progress)


def with_changes_of(document: Document, earlier: Document) -> Document:
    """Its roles, class names and steps come too, where `document` has none of its own."""
    return document.over(with_edits(earlier, document.edits))


class Listing:
    """Edits as numbered lines, by split, column and row."""

    def __init__(self, edits: EditTable) -> None:
        self.edits, self._places = edits, sorted(edits)
        self._starts = [0, *accumulate(len(edits[place]) for place in self._places)]

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, line: int) -> tuple[Place, int, str]:
        """A line's place, row and text."""
        number = bisect_right(self._starts, line) - 1
        place, within = self._places[number], line - self._starts[number]
        return place, int(self.edits[place].rows[within]), self.edits[place].text_at(within)

    def taken_back(self, lines: Sequence[range]) -> EditTable:
        chosen = np.zeros(len(self), bool)
        for some in lines:
            chosen[some.start : some.stop] = True
        patches = {}
        for place, start in zip(self._places, self._starts, strict=False):
            rows = self.edits[place].rows
            patches[place] = Patch.alike(rows[chosen[start : start + len(rows)]], None)
        return EditTable(patches)

    def source_texts(self, opened: Opened, lines: range, progress: Progress) -> dict[int, str]:
        """What the source has in the cells that these lines edit."""
        texts = {}
        for line in lines:
            place, row, _ = self[line]
            name, texts[line] = flat_name(opened.source, place), ""
            if name in opened.source.entries and row < len(opened.source[name]):
                value = labels_of(name, opened.source[name])[row].item()
                texts[line] = label_text(value, opened.source.entry(name).class_names)
            progress.check()
        return texts
