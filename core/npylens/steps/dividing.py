"""What a split and a fold share: dealing the training rows, singly or in whole groups."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.file_names import split_of, training_split
from npylens.base.remedies import Remedy
from npylens.base.wording import counted
from npylens.data.classes import class_codes
from npylens.data.column import Array, Column, Concatenated, Counting
from npylens.data.dataset import Dataset
from npylens.data.derived import sliced
from npylens.data.permutation import Permutation
from npylens.data.row_index import rows_where
from npylens.data.splits import end_to_end
from npylens.steps.dealing import dealt_by_class, dealt_in_runs, turns_of
from npylens.steps.group_dealing import dealt_by_group
from npylens.steps.groups import group_codes, groupings_of
from npylens.steps.step import Context, Stage, Step

# A preview of more rows has the right ones in each split, but is spared putting them in order.
_MOST_PREVIEW_SORTED = 5_000_000
# Groups are coarse, but a split that misses its size by more than this share gets a note.
_MOST_MISSED = 0.25
Pile = tuple[str, int]
"""Rows that are dealt together: the split that they go to, and how many they should be."""


class Dividing(Step):
    """Divides the training split, and leaves the source's other splits as they are."""

    stratify: str | None

    stage = Stage.SPLIT
    is_random = True
    repeatable = False
    indexes_rows = True

    @abstractmethod
    def names(self) -> list[str]:
        """Of the splits that it makes."""

    @abstractmethod
    def piles(self, rows: int) -> list[Pile]: ...

    def turns(self, sizes: Sequence[int]) -> Array:
        """The pile of each row, when they are dealt class after class."""
        return turns_of(sizes)

    def consulted(self, data: Dataset) -> Sequence[str]:
        return (self.stratify,) if self.stratify else ()

    def renamed(self, new_name: Callable[[str], str]) -> Step:
        step: Any = self
        return replace(step, stratify=self.stratify and new_name(self.stratify))  # type: ignore[no-any-return]

    def stratify_arguments(self) -> list[str]:
        return ["--stratify", self.stratify] if self.stratify else []

    def apply(self, data: Dataset, context: Context) -> Dataset:
        divided, names = training_split(data.splits), self.names()
        others = {name: Counting(rows) for name, rows in data.splits.items() if name != divided}
        if taken := [name for name in names if name.lower() in map(str.lower, others)]:
            raise NpylensError(
                f"The source has a split {taken[0]} already, and only {divided} is divided. "
                "Name other splits, as in " + Remedy("split", "train=0.9,holdout=0.1") + ", or "
                f"open it without {taken[0]}."
            )
        piles = self.piles(len(data.splits[divided]))
        if split_of(training := training_split([*names, *others])) != "train":
            data = data.noting(f"No split is named train, so {training} is the training split.")
        if groupings_of(data):
            parts = self._whole_groups(data, divided, piles, context)
            data = _with_misses_noted(data, parts, piles)
        else:
            parts = self._single_rows(data, divided, piles, context)
        entries = {
            name: replace(entry, absent=(*entry.absent, *names))
            if divided in entry.absent
            else entry
            for name, entry in data.entries.items()
        }
        parts |= others
        data = take_splits(replace(data, entries=entries, split_rows=data.splits), parts)
        torn = context.windowed and not all(isinstance(p, Counting) for p in parts.values())
        return replace(data, undivided_rows=Concatenated([*parts.values()])) if torn else data

    def _whole_groups(
        self, data: Dataset, divided: str, piles: list[Pile], context: Context
    ) -> dict[str, Column]:
        count, groups = group_codes(data, divided, context.work.progress)
        if count < len(piles):
            raise NpylensError(
                f"The rows make {counted(count, 'group')}, too few to divide into {len(piles):,}. "
                "Divide them into fewer, or group them by something else with "
                + Remedy("group")
                + "."
            )
        classes = self._classes(data, divided, context)[1] if self.stratify else None
        owners = dealt_by_group(groups, count, classes, [size for _, size in piles], context)
        del classes
        return {
            name: rows_where(data.splits[divided], partial(_owned, own[owners], groups))
            for name, own in self._piles_of_each(piles).items()
        }

    def _single_rows(
        self, data: Dataset, divided: str, piles: list[Pile], context: Context
    ) -> dict[str, Column]:
        rows, sizes = data.splits[divided], [size for _, size in piles]
        runs = list(end_to_end({str(place): size for place, size in enumerate(sizes)}).values())
        if context.windowed:
            if self.stratify:
                raise NpylensError(
                    "Rows are split in order before they are cut into windows, so the split "
                    "cannot be stratified. Leave out "
                    + Remedy("stratify")
                    + ", or split whole recordings with "
                    + Remedy("group")
                    + "."
                )
            return self._gathered([Counting(rows[run.start : run.stop]) for run in runs], piles)
        if context.preview and len(rows) > _MOST_PREVIEW_SORTED and not self.stratify:
            shuffled = Permutation(rows, context.seed, "split")
            return self._gathered([sliced(shuffled, run) for run in runs], piles)
        order, progress = (
            Permutation(range(len(rows)), context.seed, "split"),
            context.work.progress,
        )
        if self.stratify:
            count, codes = self._classes(data, divided, context)
            owners = dealt_by_class(order, codes, count, self.turns(sizes), progress)
        else:
            owners = dealt_in_runs(order, runs, progress)
        return {
            name: rows_where(rows, partial(_owned, own, owners))
            for name, own in self._piles_of_each(piles).items()
        }

    def _classes(self, data: Dataset, divided: str, context: Context) -> tuple[int, Array]:
        assert self.stratify
        labels = data.split(divided)[self.stratify]
        classes, codes = class_codes(self.stratify, labels, context.work.progress)
        return len(classes), codes

    def _piles_of_each(self, piles: list[Pile]) -> dict[str, Array]:
        return {name: np.array([owner == name for owner, _ in piles]) for name in self.names()}

    def _gathered(self, rows: Sequence[Column], piles: list[Pile]) -> dict[str, Column]:
        parts = {}
        for name, own in self._piles_of_each(piles).items():
            some = [rows[place] for place in np.flatnonzero(own).tolist()]
            parts[name] = some[0] if len(some) == 1 else Concatenated(some)
        return parts


def _owned(is_own: Array, codes: Array, block: slice) -> Array:
    return np.asarray(is_own[codes[block]])


def _with_misses_noted(data: Dataset, parts: Mapping[str, Column], piles: list[Pile]) -> Dataset:
    for name, part in parts.items():
        wanted = sum(size for owner, size in piles if owner == name)
        if abs(len(part) - wanted) > _MOST_MISSED * wanted:
            data = data.noting(
                f"To keep the groups whole, {name} has {counted(len(part), 'row')} instead of "
                f"{wanted:,}."
            )
    return data


def take_splits(data: Dataset, parts: Mapping[str, Column]) -> Dataset:
    """The rows at each split's indices."""
    splits = end_to_end({name: len(part) for name, part in parts.items()})
    entries = {}
    for name, entry in data.entries.items():
        absent = tuple(split for split in parts if split in entry.absent)
        if len(absent) < len(parts):
            entries[name] = replace(entry, absent=absent)
    indices = Concatenated(list(parts.values()))
    return replace(data, entries=entries).take(indices, splits if data.split_rows else None)
