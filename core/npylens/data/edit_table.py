"""Edits of single rows: which are left out, and which have another value in a column."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from npylens.data.column import Array, Indices

NO_ROWS: Indices = np.zeros(0, np.int64)


class Place(NamedTuple):
    split: str
    """Empty without splits."""
    column: str = ""
    """Empty for the rows that are left out."""


def among(rows: Indices, ascending: Indices) -> Array:
    """Marks those of `rows` that are in `ascending`."""
    if not len(ascending):
        return np.zeros(len(rows), bool)
    return np.asarray(ascending.take(np.searchsorted(ascending, rows), mode="clip") == rows)


@dataclass(frozen=True, eq=False)
class Patch:
    """A text for each of some rows. None in place of a text takes the row's edit back."""

    rows: Indices = field(default_factory=lambda: NO_ROWS)
    """Ascending, and each once."""
    codes: Indices = field(default_factory=lambda: NO_ROWS)
    """Each row's place in `texts`."""
    texts: tuple[str | None, ...] = ()

    @staticmethod
    def alike(rows: Indices, text: str | None) -> "Patch":
        return Patch(rows, np.zeros(len(rows), np.int64), (text,))

    @staticmethod
    def of(texts: Mapping[int, str]) -> "Patch":
        rows = sorted(texts)
        codes = {text: code for code, text in enumerate(dict.fromkeys(texts.values()))}
        coded = [codes[texts[row]] for row in rows]
        return Patch(np.array(rows, np.int64), np.array(coded, np.int64), tuple(codes))

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, row: int) -> bool:
        return bool(among(np.array([row]), self.rows)[0])

    def text_at(self, place: int) -> str:
        return self.texts[self.codes[place]] or ""

    @cached_property
    def used_texts(self) -> dict[int, str]:
        """By their codes."""
        used = np.flatnonzero(np.bincount(self.codes)).tolist()
        return {code: self.texts[code] or "" for code in used}

    def only(self, marks: Array) -> "Patch":
        return Patch(self.rows[marks], self.codes[marks], self.texts)

    def reworded(self, new_texts: Mapping[str, str]) -> "Patch":
        texts = tuple(text and new_texts.get(text, text) for text in self.texts)
        return Patch(self.rows, self.codes, texts)

    def updated(self, later: "Patch") -> "Patch":
        texts = tuple(dict.fromkeys([*self.texts, *later.texts]))
        old, new = self._coded_in(texts), later._coded_in(texts)
        old = old.only(~among(old.rows, new.rows))
        if None in texts:
            new = new.only(new.codes != texts.index(None))
        places = np.searchsorted(old.rows, new.rows)
        rows = np.insert(old.rows, places, new.rows)
        return Patch(rows, np.insert(old.codes, places, new.codes), texts)

    def way_to(self, goal: "Patch") -> "Patch":
        """The least that `updated` needs to make `goal` of this."""
        texts = tuple(dict.fromkeys([None, *self.texts, *goal.texts]))
        old, new = self._coded_in(texts), goal._coded_in(texts)
        stays, known = among(old.rows, new.rows), among(new.rows, old.rows)
        differs = ~known
        differs[known] = old.codes[stays] != new.codes[known]
        gone, new = old.rows[~stays], new.only(differs)
        places = np.searchsorted(new.rows, gone)
        return Patch(np.insert(new.rows, places, gone), np.insert(new.codes, places, 0), texts)

    def _coded_in(self, texts: tuple[str | None, ...]) -> "Patch":
        codes = {text: code for code, text in enumerate(texts)}
        table = np.array([codes[text] for text in self.texts], np.int64)
        return Patch(self.rows, table[self.codes], texts)


@dataclass(frozen=True, eq=False)
class EditTable:
    """Never changed, so that any thread may hold one."""

    patches: Mapping[Place, Patch] = field(default_factory=dict)

    def __len__(self) -> int:
        return sum(map(len, self.patches.values()))

    def __getitem__(self, place: Place) -> Patch:
        return self.patches.get(place) or Patch()

    def __iter__(self) -> Iterator[Place]:
        return iter(self.patches)

    @property
    def left_out_count(self) -> int:
        return sum(len(self[place]) for place in self if not place.column)

    @property
    def relabelled_count(self) -> int:
        return len(self) - self.left_out_count

    def updated(self, later: "EditTable") -> "EditTable":
        patches = {**self.patches, **{place: self[place].updated(later[place]) for place in later}}
        return EditTable({place: patch for place, patch in patches.items() if patch})

    def way_to(self, goal: "EditTable") -> "EditTable":
        """The least that `updated` needs to make `goal` of this."""
        places = (p for p in dict.fromkeys([*self, *goal]) if self[p] is not goal[p])
        ways = {place: self[place].way_to(goal[place]) for place in places}
        return EditTable({place: way for place, way in ways.items() if way})
