"""Steps that divide, balance and shuffle rows. All of them follow the seed."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.file_names import split_of, training_split
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import counted
from npylens.data.classes import class_codes, label_text
from npylens.data.column import Array, Column, Concatenated, Counting, InMemory
from npylens.data.dataset import Dataset
from npylens.data.permutation import Permutation
from npylens.steps.step import Context, Stage, Step, joined

# A preview of more rows has the right ones in each split, but is spared putting them in order.
_MOST_PREVIEW_SORTED = 5_000_000


@dataclass(frozen=True)
class Split(Step):
    """Divides the rows at random, or in order before a Window. Rows keep their order in a split."""

    fractions: Mapping[str, float]
    stratify: str | None = None
    """A class column whose proportions every split keeps."""

    recipe_name = "split"
    stage = Stage.SPLIT
    repeatable = False
    indexes_rows = True

    def apply(self, data: Dataset, context: Context) -> Dataset:
        sizes = self._sizes(len(data))
        splits = _end_to_end(dict(zip(self.fractions, sizes, strict=True)))
        if split_of(training := training_split(splits)) != "train":
            data = data.noting(f"No split is named train, so {training} is the training split.")
        if context.windowed:
            if self.stratify:
                raise NpylensError(
                    "Rows are split in order before they are cut into windows, so the split "
                    "cannot be stratified. Leave out " + Remedy("stratify") + "."
                )
            return data.take(Counting(range(len(data))), splits)
        order: Column = Permutation(range(len(data)), context.seed, "split")
        progress = context.work.progress
        if self.stratify:
            _, codes = class_codes(self.stratify, data[self.stratify], progress)
            order = _dealt_by_class(order[:], codes, sizes)
        if not context.preview or len(data) <= _MOST_PREVIEW_SORTED:
            order = _sorted_within(order, list(splits.values()), progress)
        return data.take(order, splits)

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

    def arguments(self) -> list[str]:
        return ["--split", self._text(), *(["--stratify", self.stratify] if self.stratify else [])]


def _dealt_by_class(shuffled: Array, codes: Array, sizes: Sequence[int]) -> Column:
    """Dealing in evenly spaced turns keeps each class's proportions and each split's size."""
    by_class = shuffled[np.argsort(codes[shuffled], kind="stable")]
    times = np.concatenate([(np.arange(size) + 0.5) / size for size in sizes])
    dealt = np.empty_like(by_class)
    dealt[np.argsort(times, kind="stable")] = by_class
    return InMemory(dealt)


def _sorted_within(order: Column, ranges: Sequence[range], progress: Progress) -> Column:
    """`order`, which holds every row once, sorted within each range."""
    progress.begin("Splitting", 2 * len(order), "rows")
    largest = max(range(len(ranges)), key=lambda place: len(ranges[place]))
    owners = np.full(len(order), largest, np.min_scalar_type(len(ranges)))
    for owner, rows in enumerate(ranges):
        for part in chunks(rows, order.chunk_rows):
            if owner != largest:
                owners[order.read(part)] = owner
            progress.advance(part.stop - part.start)
    result, filled = np.empty(len(order), np.int64), [rows.start for rows in ranges]
    for part in chunks(range(len(order)), order.chunk_rows):
        for owner, start in enumerate(filled):
            found = np.flatnonzero(owners[part] == owner) + part.start
            filled[owner] += len(found)
            result[start : filled[owner]] = found
        progress.advance(part.stop - part.start)
    return InMemory(result)


@dataclass(frozen=True)
class Balance(Step):
    """Keeps the same number of training rows of every class: `per_class`, or all of the rarest."""

    column: str
    per_class: int | None = None

    recipe_name = "balance"
    stage = Stage.BALANCE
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
        classes, codes = class_codes(self.column, labels.column, context.work.progress)
        counts = np.bincount(codes, minlength=1)
        rarest = int(counts.min())
        wanted = rarest if self.per_class is None else self.per_class
        if not 0 < wanted <= rarest:
            label = label_text(classes[counts.argmin()], labels.class_names) if classes else "each"
            raise NpylensError(
                f"Cannot take {wanted:,} rows of each class of {self.column}: class {label} has "
                f"{counted(rarest, 'training row')}. Choose a number from 1 to {rarest}."
            )
        shuffled = Permutation(range(len(codes)), context.seed, "balance")[:]
        by_class = shuffled[np.argsort(codes[shuffled], kind="stable")]
        chosen = by_class[((np.cumsum(counts) - counts)[:, None] + np.arange(wanted)).ravel()]
        parts: dict[str, Column] = {split: Counting(rows) for split, rows in data.splits.items()}
        parts[name] = InMemory(np.sort(chosen) + data.splits[name].start)
        return take_splits(data, parts)

    def arguments(self) -> list[str]:
        count = [] if self.per_class is None else ["--per-class", str(self.per_class)]
        return ["--balance", self.column, *count]


@dataclass(frozen=True)
class Shuffle(Step):
    """Puts all rows of each split in random order."""

    recipe_name = "shuffle"
    stage = Stage.ORDER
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
    splits = _end_to_end({name: len(part) for name, part in parts.items()})
    return data.take(Concatenated(list(parts.values())), splits if data.split_rows else None)


def _end_to_end(sizes: Mapping[str, int]) -> dict[str, range]:
    bounds = pairwise([0, *accumulate(sizes.values())])
    return {name: range(*ends) for name, ends in zip(sizes, bounds, strict=True)}
