"""Steps that turn classes into what a model takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.classes import Label, count_classes, label_text, labels_of
from npylens.data.column import Array
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry
from npylens.data.roles import Role
from npylens.data.statistics import measure
from npylens.data.tensors import require_one_size
from npylens.steps.checked import Checked, Unfit
from npylens.steps.mask_classes import mask_classes, numbered_mask
from npylens.steps.step import Context, Stage, Step

MOST_ONE_HOT_CLASSES = 100_000


@dataclass(frozen=True)
class Encode(Step):
    """Numbers the classes from 0, in sorted order or in the order of `classes`.

    Classes are collected from every split, so that a rare one in the test rows has a number too.
    The classes of a mask are its values, or its colours written as "#rrggbb".
    """

    column: str
    classes: Sequence[bool | int | float | str] | None = None

    recipe_name = "encode"
    stage = Stage.VALUES
    precedes_windows = True

    @property
    def has_own_numbers(self) -> bool:
        return bool(self.classes)

    def fit(self, data: Dataset, context: Context) -> Step:
        if self.classes is not None:
            return self
        if data.entry(self.column).role.pictorial:
            return replace(self, classes=mask_classes(data, self.column, context))
        return replace(self, classes=_classes_found(data, self.column, context))

    def apply(self, data: Dataset, context: Context) -> Dataset:
        assert self.classes is not None
        if data.entry(self.column).role.pictorial:
            return numbered_mask(data, self.column, self.classes)
        numbered = _numbered(data, self.column, self.classes)
        first = next(iter(self.classes), None)
        if data.entry(self.column).class_names and first == -1:
            return numbered.noting(
                f"{self.column} holds -1, which usually marks a row without a label. It is now "
                "class 0, and the named classes follow it. To keep their numbers, leave out "
                + Remedy("encode", self.column)
                + "."
            )
        return numbered

    def arguments(self) -> list[str]:
        return ["--encode", self.column]


@dataclass(frozen=True)
class OneHot(Step):
    """Gives float32 rows with a 1 at the class. Masks get a last axis with one place a class.

    Whole numbers from 0 are their own places, as in Keras; text is encoded first.
    """

    column: str
    classes: Sequence[bool | int | float | str] | None = None

    recipe_name = "one_hot"
    stage = Stage.VALUES

    @property
    def has_own_numbers(self) -> bool:
        return bool(self.classes)

    def fit(self, data: Dataset, context: Context) -> Step:
        entry = data.entry(self.column)
        require_one_size(self.column, entry, "be made one-hot")
        column = data.present(self.column)
        if entry.role.kind == "class" and math.prod(column.sample_shape) > 1:
            raise NpylensError(
                f"{self.column} is one-hot already. Leave out " + Remedy("one_hot") + "."
            )
        if entry.role.kind == "mask" and _is_colour_coded(entry):
            raise NpylensError(
                f"{self.column} is a mask of colours, not of class numbers. Add "
                + Remedy("encode", self.column)
                + " to number them first."
            )
        if self.classes is not None:
            return self
        if column.dtype.kind in "biuf":
            grid = math.prod(column.sample_shape), 1, 1
            top = measure(column, grid, context.work, f"Counting {self.column}").figures().max
            count = max(int(top or 0) + 1, len(entry.class_names), 1)
            classes: Sequence[Label] = range(min(count, MOST_ONE_HOT_CLASSES + 1))
        else:
            classes = _classes_found(data, self.column, context)
        if len(classes) > MOST_ONE_HOT_CLASSES:
            raise NpylensError(
                f"{self.column} would need more than {MOST_ONE_HOT_CLASSES:,} places a row. If its "
                f"classes are few but far apart, add " + Remedy("encode", column=self.column) + "."
            )
        return replace(self, classes=tuple(classes))

    def apply(self, data: Dataset, context: Context) -> Dataset:
        assert self.classes is not None
        name, count = self.column, len(self.classes)
        if list(self.classes) != list(range(count)) or data[name].dtype.kind not in "biuf":
            data = _numbered(data, name, self.classes)
        role, shape = data.entry(name).role, data[name].sample_shape
        layout = role.layout
        if shape[-1:] == (1,):
            shape, layout = shape[:-1], layout[:-1]
        if not shape:
            role = Role("class")
        elif role.pictorial and not role.shape and sorted(layout.replace("t", "")) == ["h", "w"]:
            role = replace(role, layout=layout + "c")
        else:
            role = Role("other")
        function = partial(_one_hot, shape, count, name)
        column = Checked(data, name, function, (*shape, count), np.dtype(np.float32))
        data = data.with_entry(name, column=column, role=role)
        if not shape:
            data.present(name)[: column.chunk_rows]
        return data

    def arguments(self) -> list[str]:
        return ["--one-hot", self.column]


def _is_colour_coded(entry: Entry) -> bool:
    channels = entry.role.channel_grid(entry.column)[1]
    return entry.storage.medium.resizes and channels in (3, 4)


def matched_by_name(
    steps: list[Step], name: str, fitted_names: Sequence[str], entry: Entry
) -> list[Step]:
    """Fitted steps for a column that numbers its named classes in its own way.

    A test folder that lacks one class has other numbers for all the classes after it.
    """
    if not entry.class_names or math.prod(entry.column.sample_shape) != 1:
        return steps
    numbers = {text: number for number, text in enumerate(entry.class_names)}
    classes = tuple(numbers.get(text, text) for text in fitted_names)
    for place, step in enumerate(steps):
        if isinstance(step, Encode | OneHot) and step.column == name:
            unnamed = tuple(step.classes or ())[len(classes) :]
            return [*steps[:place], replace(step, classes=classes + unnamed), *steps[place + 1 :]]
    return steps if tuple(fitted_names) == entry.class_names else [Encode(name, classes), *steps]


def _classes_found(data: Dataset, name: str, context: Context) -> tuple[Label, ...]:
    require_one_size(name, data.entry(name), "be numbered as classes")
    classes = tuple(count_classes(name, data.present(name), context.work.progress))
    one_hot = math.prod(data[name].sample_shape) > 1
    if one_hot and -1 in classes:
        raise NpylensError(f"{name} has rows that are not one-hot, so they have no single class.")
    if any(isinstance(label, float) and not math.isfinite(label) for label in classes):
        raise NpylensError(
            f"{name} holds NaN or inf, which is not a class. Add "
            + Remedy("drop", ("non_finite",))
            + " to leave "
            "those rows out."
        )
    return classes


def _numbered(data: Dataset, name: str, classes: Sequence[Label]) -> Dataset:
    entry = data.entry(name)
    labelled = data.with_entry(name, column=labels_of(name, entry.column))
    known = {label: code for code, label in enumerate(classes)}
    function = partial(_codes, known, entry.class_names)
    column = Checked(labelled, name, function, (), np.dtype(np.int64))
    names = tuple(label_text(label, entry.class_names) for label in classes)
    return data.with_entry(name, column=column, role=Role("class"), class_names=names)


def _codes(known: dict[Label, int], names: Sequence[str], labels: Array) -> Array:
    found, places = np.unique(labels, return_inverse=True)
    codes = np.array([known.get(label, -1) for label in found.tolist()], np.int64)[places]
    if (codes < 0).any():
        fitted = listed([label_text(label, names) for label in known])
        raise Unfit(
            np.array([label_text(v, names) for v in labels.tolist()]) if names else labels,
            codes < 0,
            f"which is not among the fitted classes ({fitted}). "
            "Correct it, or leave it out with " + Remedy("keep") + ".",
        )
    return codes


def _one_hot(shape: tuple[int, ...], count: int, name: str, rows: Array) -> Array:
    with np.errstate(invalid="ignore"):
        places = rows.astype(np.int64)
    unfit = (places != rows) | (places < 0) | (places >= count)
    if unfit.any():
        reason = (
            f"which is not a class from 0 to {count - 1}. Add "
            + Remedy("encode")
            + " to number the classes."
        )
        if not shape and rows[unfit][0] == -1:
            reason += " If -1 marks rows without a label, add " + Remedy("where", f"{name}!=-1")
            reason += " instead."
        raise Unfit(rows, unfit, reason)
    out = np.zeros((places.size, count), np.float32)
    out[np.arange(places.size), places.ravel()] = 1
    return out.reshape(len(rows), *shape, count)
