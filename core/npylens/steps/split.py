"""Steps that divide, balance and shuffle rows. All of them follow the seed."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.file_names import split_of, training_split
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import counted
from npylens.data.classes import class_codes, label_text
from npylens.data.column import Array, Column, Concatenated, Counting, sliced
from npylens.data.dataset import Dataset
from npylens.data.permutation import Permutation
from npylens.data.row_index import BLOCK_ROWS, counts_of, ranks_in_class, rows_where
from npylens.data.splits import end_to_end
from npylens.steps.step import Context, Stage, Step, joined

# A preview of more rows has the right ones in each split, but is spared putting them in order.
_MOST_PREVIEW_SORTED = 5_000_000


@dataclass(frozen=True)
class Split(Step):
    """Divides the rows at random, or in order before a Window. Rows keep their order in a split.

    Of a source that has splits, it divides the training split and leaves the others as they are.
    """

    fractions: Mapping[str, float]
    stratify: str | None = None
    """A class column whose proportions every split keeps."""

    recipe_name = "split"
    stage = Stage.SPLIT
    is_random = True
    repeatable = False
    indexes_rows = True

    def apply(self, data: Dataset, context: Context) -> Dataset:
        divided = training_split(data.splits)
        others = {name: Counting(rows) for name, rows in data.splits.items() if name != divided}
        if taken := [n for n in self.fractions if n.lower() in map(str.lower, others)]:
            raise NpylensError(
                f"The source has a split {taken[0]} already, and only {divided} is divided. "
                "Name other splits, as in " + Remedy("split", "train=0.9,holdout=0.1") + "."
            )
        sizes = dict(zip(self.fractions, self._sizes(len(data.splits[divided])), strict=True))
        if split_of(training := training_split([*sizes, *others])) != "train":
            data = data.noting(f"No split is named train, so {training} is the training split.")
        parts = self._parts(data, divided, sizes, context)
        entries = {
            name: replace(entry, absent=(*entry.absent, *sizes))
            if divided in entry.absent
            else entry
            for name, entry in data.entries.items()
        }
        return take_splits(replace(data, entries=entries, split_rows=data.splits), parts | others)

    def _parts(
        self, data: Dataset, divided: str, sizes: dict[str, int], context: Context
    ) -> dict[str, Column]:
        rows, places, progress = data.splits[divided], end_to_end(sizes), context.work.progress
        if context.windowed:
            if self.stratify:
                raise NpylensError(
                    "Rows are split in order before they are cut into windows, so the split "
                    "cannot be stratified. Leave out " + Remedy("stratify") + "."
                )
            return {name: Counting(rows[part.start : part.stop]) for name, part in places.items()}
        if context.preview and len(rows) > _MOST_PREVIEW_SORTED and not self.stratify:
            shuffled = Permutation(rows, context.seed, "split")
            return {name: sliced(shuffled, part) for name, part in places.items()}
        order = Permutation(range(len(rows)), context.seed, "split")
        if self.stratify:
            classes, codes = class_codes(
                self.stratify, data.split(divided)[self.stratify], progress
            )
            owners = _dealt_by_class(order, codes, len(classes), list(sizes.values()), progress)
        else:
            owners = _dealt_in_runs(order, list(places.values()), progress)
        return {
            name: rows_where(rows, partial(_is_owner, owners, owner))
            for owner, name in enumerate(sizes)
        }

    def _sizes(self, rows: int) -> list[int]:
        shares = list(self.fractions.values())
        if not all(share > 0 for share in shares) or not math.isclose(sum(shares), 1, abs_tol=2e-3):
            raise NpylensError(
                f"The split fractions ({self._text()}) must be above 0 and add up to 1, "
                "as in train=0.8,val=0.1,test=0.1."
            )
        for name in self.fractions:
            alike = sum(other.lower() == name.lower() for other in self.fractions)
            if not re.fullmatch(r"\w{1,64}", name, re.ASCII) or alike > 1:
                raise NpylensError(
                    f"{name!r} cannot name a split, since it becomes part of file names. Use "
                    "letters, digits and _, and names that differ in more than letter case."
                )
        exact = [rows * share / sum(shares) for share in shares]
        sizes = [math.floor(size) for size in exact]
        by_remainder = sorted(range(len(sizes)), key=lambda place: sizes[place] - exact[place])
        for place in by_remainder[: rows - sum(sizes)]:
            sizes[place] += 1
        if 0 in sizes:
            raise NpylensError(
                f"The split {list(self.fractions)[sizes.index(0)]} would get none of the "
                f"{counted(rows, 'row')}. Give it a larger fraction."
            )
        return sizes

    def _text(self) -> str:
        return joined(f"{name}={share}" for name, share in self.fractions.items())

    def renamed(self, new_name: Callable[[str], str]) -> Step:
        return replace(self, stratify=self.stratify and new_name(self.stratify))

    def arguments(self) -> list[str]:
        return ["--split", self._text(), *(["--stratify", self.stratify] if self.stratify else [])]


def _is_owner(owners: Array, owner: int, block: slice) -> Array:
    return np.asarray(owners[block] == owner)


def _dealt_by_class(
    order: Column, codes: Array, classes: int, sizes: Sequence[int], progress: Progress
) -> Array:
    """Each row's split. Dealing class after class in turns keeps proportions and sizes."""
    progress.begin("Splitting", len(order), "rows")
    turns, counts = _turns(sizes), counts_of(codes, classes)
    owners, firsts = np.empty_like(turns), np.cumsum(counts) - counts
    for rows, their_codes, ranks in ranks_in_class(order, codes, classes, progress):
        owners[rows] = turns[firsts[their_codes] + ranks]
    return owners


def _turns(sizes: Sequence[int]) -> Array:
    """Whose turn it is at each place, if every split takes its own at even times from 0 to 1."""
    turns, filled = np.empty(sum(sizes), np.min_scalar_type(len(sizes))), 0
    periods = len(turns) // BLOCK_ROWS + 1
    for period in range(periods):
        start, stop = period / periods, (period + 1) / periods
        times = []
        for size in sizes:
            near = (np.arange(max(int(start * size) - 1, 0), int(stop * size) + 2) + 0.5) / size
            times.append(near[(start <= near) & (near < stop)])
        owners = np.repeat(np.arange(len(sizes)), [len(own) for own in times])
        turns[filled : filled + len(owners)] = owners[np.argsort(np.hstack(times), kind="stable")]
        filled += len(owners)
    return turns


def _dealt_in_runs(order: Column, runs: Sequence[range], progress: Progress) -> Array:
    """Each row's split, where every split takes one run of `order`."""
    largest = max(range(len(runs)), key=lambda place: len(runs[place]))
    progress.begin("Splitting", len(order) - len(runs[largest]), "rows")
    owners = np.full(len(order), largest, np.min_scalar_type(len(runs)))
    for owner, run in enumerate(runs):
        for block in chunks(run, BLOCK_ROWS) if owner != largest else ():
            owners[order.read(block)] = owner
            progress.advance(block.stop - block.start)
    return owners


@dataclass(frozen=True)
class Balance(Step):
    """Keeps the same number of training rows of every class: `per_class`, or all of the rarest."""

    column: str
    per_class: int | None = None

    recipe_name = "balance"
    stage = Stage.BALANCE
    is_random = True
    indexes_rows = True

    def covers(self, other: Step) -> bool:
        return isinstance(other, Balance) and other.column == self.column

    def apply(self, data: Dataset, context: Context) -> Dataset:
        if context.windowed:
            raise NpylensError(
                "Balancing drops rows, which would tear the windows apart. Leave out "
                + Remedy("balance")
                + ", "
                "and weight the classes when you train."
            )
        name = training_split(data.splits)
        labels = data.split(name).entry(self.column)
        progress = context.work.progress
        classes, codes = class_codes(self.column, labels.column, progress)
        counts = counts_of(codes, len(classes))
        rarest = int(counts.min())
        wanted = rarest if self.per_class is None else self.per_class
        if not 0 < wanted <= rarest:
            label = label_text(classes[counts.argmin()], labels.class_names) if classes else "each"
            raise NpylensError(
                f"Cannot take {wanted:,} rows of each class of {self.column}: class {label} has "
                f"{counted(rarest, 'training row')}. Choose a number from 1 to {rarest}."
            )
        progress.begin("Balancing", len(codes), "rows")
        shuffled = Permutation(range(len(codes)), context.seed, "balance")
        chosen = np.zeros(len(codes), bool)
        for some, _, ranks in ranks_in_class(shuffled, codes, len(classes), progress):
            chosen[some] = ranks < wanted
        parts: dict[str, Column] = {split: Counting(rows) for split, rows in data.splits.items()}
        parts[name] = rows_where(data.splits[name], chosen.__getitem__)
        return take_splits(data, parts)

    def arguments(self) -> list[str]:
        count = [] if self.per_class is None else ["--per-class", str(self.per_class)]
        return ["--balance", self.column, *count]


@dataclass(frozen=True)
class Shuffle(Step):
    """Puts all rows of each split in random order."""

    recipe_name = "shuffle"
    stage = Stage.ORDER
    is_random = True
    repeatable = False

    def apply(self, data: Dataset, context: Context) -> Dataset:
        parts = {
            name: Permutation(rows, context.seed, f"shuffle {name}")
            for name, rows in data.splits.items()
        }
        return take_splits(data, parts)

    def arguments(self) -> list[str]:
        return ["--shuffle"]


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
