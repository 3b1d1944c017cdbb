"""Steps that divide, balance and shuffle rows. All of them follow the seed."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.file_names import training_split
from npylens.base.remedies import Remedy
from npylens.base.wording import counted
from npylens.data.classes import class_codes, label_text
from npylens.data.column import Array, Column, Counting
from npylens.data.dataset import Dataset
from npylens.data.permutation import Permutation
from npylens.data.row_index import counts_of, ranks_in_class, rows_where
from npylens.steps.dealing import apportioned
from npylens.steps.dividing import Dividing, Pile, take_splits
from npylens.steps.step import Context, Stage, Step, joined

_MOST_FOLDS = 1000


@dataclass(frozen=True)
class Split(Dividing):
    """Divides the rows at random, or in order before a Window. Rows keep their order in a split.

    Of a source that has splits, it divides the training split and leaves the others as they are.
    After a Group, it divides whole groups at random.
    """

    fractions: Mapping[str, float]
    stratify: str | None = None
    """A class column whose proportions every split keeps."""

    recipe_name = "split"

    def names(self) -> list[str]:
        return list(self.fractions)

    def piles(self, rows: int) -> list[Pile]:
        return list(zip(self.fractions, self._sizes(rows), strict=True))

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
        sizes = apportioned(rows, shares)
        if 0 in sizes:
            raise NpylensError(
                f"The split {list(self.fractions)[sizes.index(0)]} would get none of the "
                f"{counted(rows, 'row')}. Give it a larger fraction."
            )
        return sizes

    def _text(self) -> str:
        return joined(f"{name}={share}" for name, share in self.fractions.items())

    def arguments(self) -> list[str]:
        return ["--split", self._text(), *self.stratify_arguments()]


@dataclass(frozen=True)
class Fold(Dividing):
    """Makes fold number `fold`, from 1, of `folds` the split val, and the others train.

    With one seed, every row is in val for exactly one fold. Rows are dealt as by Split.
    """

    fold: int
    folds: int
    stratify: str | None = None

    recipe_name = "fold"

    def names(self) -> list[str]:
        return ["train", "val"]

    def piles(self, rows: int) -> list[Pile]:
        most = min(rows, _MOST_FOLDS)
        if not (self.fold in range(1, self.folds + 1) and 2 <= self.folds <= most):
            raise NpylensError(
                f"There is no fold {self.fold} of {self.folds}. Folds count from 1, and "
                f"{counted(rows, 'row')} can make from 2 to {most:,} of them."
            )
        sizes = enumerate(apportioned(rows, [1] * self.folds), 1)
        return [("val" if fold == self.fold else "train", size) for fold, size in sizes]

    def turns(self, sizes: Sequence[int]) -> Array:
        one_round = np.arange(self.folds, dtype=np.min_scalar_type(self.folds))
        return np.tile(one_round, max(sizes))[: sum(sizes)]

    def arguments(self) -> list[str]:
        return ["--fold", f"{self.fold}/{self.folds}", *self.stratify_arguments()]


@dataclass(frozen=True)
class Balance(Step):
    """Keeps the same number of training rows of every class: `per_class`, or all of the rarest."""

    column: str
    per_class: int | None = None

    recipe_name = "balance"
    stage = Stage.BALANCE
    is_random = True
    indexes_rows = True

    def consulted(self, data: Dataset) -> Sequence[str]:
        return (self.column,)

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
