"""The tests that rows must pass to be listed. Each is one chip in the window."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from npylens.app.display.scene import Scene
from npylens.app.display.value_text import ARROW, brief
from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.data.classes import Label, label_text
from npylens.data.column import Array, Column, Counting, InMemory
from npylens.data.dataset import Dataset
from npylens.data.derived import Gathered
from npylens.data.roles import Role
from npylens.data.statistics import bin_places
from npylens.steps.spelling import number_in
from npylens.steps.where import SIGNS, Comparison, comparable

SHOWN_SIGNS = {"==": "=", "!=": "≠", "<": "<", "<=": "≤", ">": ">", ">=": "≥"}
_MOST_LISTED_CLASSES = 1000
_MOST_LISTED_FILTERS = 3000


@dataclass(frozen=True)
class Filter(ABC):
    title: str = field(compare=False)

    @abstractmethod
    def marks(self, scene: Scene, rows: Column, progress: Progress) -> Array:
        """Whether each of the rows with these numbers passes."""

    @property
    def key(self) -> str | None:
        """The value that it goes by, for captions."""
        return None

    def conditions(self, scene: Scene) -> list[str] | None:
        """What to give `--where` for the same rows, if it may be able to say that."""
        return None

    def replaces(self, other: "Filter") -> bool:
        """Whether the user means it instead of `other`, since no row could pass both."""
        return self == other


@dataclass(frozen=True)
class Compared(Filter):
    """What `--where` does, for any key."""

    comparison: Comparison

    @staticmethod
    def parse(scene: Scene, key: str, sign: str, other: str) -> "Compared":
        """Reads nothing, and raises if the two cannot be compared."""
        other = other.strip()
        other = other.replace("−", "-") if number_in(other.replace("−", "-")) is not None else other
        data = _keyed(scene, [key, other] if other in scene.keys else [key])
        comparison = Comparison.parse(f"{_spelled(key)}{sign}{other}", data)
        comparison.marks(data.take(Counting(range(0))), Progress())
        return Compared(f"{key} {SHOWN_SIGNS[sign]} {brief(other)}", comparison)

    def marks(self, scene: Scene, rows: Column, progress: Progress) -> Array:
        data = _keyed(scene, list(self.comparison.columns))
        return self.comparison.marks(data.take(rows), progress)

    @property
    def key(self) -> str:
        return self.comparison.column

    def conditions(self, scene: Scene) -> list[str]:
        given = self.comparison
        other = _spelled(given.other, given.quoted)
        return [f"{_spelled(given.column)}{given.sign}{other}"]


@dataclass(frozen=True)
class OfClass(Filter):
    """By the class's value, which no name can be mistaken for."""

    column: str
    value: Label
    wanted: bool = True

    @staticmethod
    def of(scene: Scene, column: str, value: Label, wanted: bool = True) -> "OfClass":
        text = brief(label_text(value, scene.class_names(column)))
        return OfClass(f"{column} {'=' if wanted else '≠'} {text}", column, value, wanted)

    def marks(self, scene: Scene, rows: Column, progress: Progress) -> Array:
        def test(values: Array) -> Array:
            same = values != values if self.value != self.value else values == self.value
            return np.asarray(same == self.wanted)

        return _tested(Gathered(scene.key(self.column), rows), test, progress)

    def conditions(self, scene: Scene) -> list[str]:
        text = label_text(self.value, scene.class_names(self.column))
        other = _spelled(text, text in scene.dataset and number_in(text) is None)
        return [f"{_spelled(self.column)}{'==' if self.wanted else '!='}{other}"]

    def replaces(self, other: Filter) -> bool:
        rival = isinstance(other, OfClass) and other.column == self.column
        return self == other or (rival and self.wanted)


@dataclass(frozen=True)
class Predicted(Filter):
    """A cell of the confusion matrix, or without one every wrong prediction."""

    cell: tuple[str, str] | None = None

    @staticmethod
    def of(true: str, said: str) -> "Predicted":
        return Predicted(brief(true) + ARROW + brief(said), (true, said))

    @staticmethod
    def wrongly(scene: Scene) -> "Predicted":
        assert scene.predictions
        return Predicted(f"{scene.predictions.name} ≠ {scene.predictions.truth}")

    def marks(self, scene: Scene, rows: Column, progress: Progress) -> Array:
        if not (predictions := scene.predictions):
            raise NpylensError("No predictions are open now. Remove this filter.")

        def test(numbers: Array) -> Array:
            true, said = predictions.texts(numbers)
            hit = (true == self.cell[0]) & (said == self.cell[1]) if self.cell else true != said
            return np.asarray(hit, bool)

        return _tested(rows, test, progress, predictions.classes.chunk_rows)

    def conditions(self, scene: Scene) -> list[str] | None:
        if not scene.predictions:
            return None
        true, said = _spelled(scene.predictions.truth), _spelled(scene.predictions.name)
        if self.cell:
            return [f"{true}=={_spelled(self.cell[0])}", f"{said}=={_spelled(self.cell[1])}"]
        return [f"{said}!={true}"]

    def replaces(self, other: Filter) -> bool:
        return isinstance(other, Predicted)


@dataclass(frozen=True)
class Against:
    """A test of values against a number. `== nan` finds NaN."""

    sign: str
    number: float

    def __call__(self, values: Array) -> Array:
        if self.number != self.number and self.sign in ("==", "!="):
            return np.asarray(SIGNS[self.sign](values != values, True))
        return np.asarray(SIGNS[self.sign](values, comparable(self.number, values.dtype)))


@dataclass(frozen=True)
class InBar:
    """A test that bins values as the histogram did, so that none lands in the bar next door."""

    low: float
    high: float
    bars: int
    place: int

    def __call__(self, values: Array) -> Array:
        wide = values.astype(np.float64)
        inside = (wide >= self.low) & (wide <= self.high)
        places = bin_places(np.where(inside, wide, self.low), self.low, self.high, self.bars)
        return np.asarray(inside & (places == self.place))


@dataclass(frozen=True)
class Holding(Filter):
    """Rows with a value that passes the test, in one channel or in any."""

    subject: str
    """One of the scene's subjects."""
    test: Callable[[Array], Array]
    channel: int | None = None
    wanted: bool = True
    """False for the rows with no such value."""

    @staticmethod
    def parse(scene: Scene, subject: str, sign: str, text: str) -> "Holding":
        if (number := number_in(text.strip().replace("−", "-"))) is None:
            raise NpylensError(f"{text!r} is not a number. Write it like 1200, -0.5 or nan.")
        relation = "" if sign == "==" else SHOWN_SIGNS[sign] + " "
        return Holding(f"{subject} holds {relation}{text.strip()}", subject, Against(sign, number))

    def marks(self, scene: Scene, rows: Column, progress: Progress) -> Array:
        subject = scene.subjects[self.subject]
        column, parts = subject.column, len(subject.column) // max(subject.rows, 1)
        if parts > 1:
            # A huge row is read line by line.
            rows = InMemory((rows[:][:, None] * parts + np.arange(parts)).ravel())

        def holds(values: Array) -> Array:
            if values.dtype.hasobject:
                return np.array([holds(row[None])[0] for row in values], bool)
            if self.channel is not None:
                values = values.reshape(len(values), -1, *subject.grid[1:])[:, :, self.channel]
            return np.asarray(self.test(values).any(axis=tuple(range(1, values.ndim))))

        marks = _tested(Gathered(column, rows), holds, progress)
        return np.asarray(marks.reshape(-1, max(parts, 1)).any(axis=1) == self.wanted)

    @property
    def key(self) -> str:
        return self.subject

    def conditions(self, scene: Scene) -> list[str] | None:
        if not isinstance(self.test, Against) or self.subject not in scene.keys:
            return None
        return [f"{_spelled(self.subject)}{self.test.sign}{self.test.number}"]


def holding_class(scene: Scene, value: int) -> Holding:
    """The rows whose mask has a pixel of this class."""
    assert scene.mask
    name = scene.mask.name
    title = f"{name} holds {brief(label_text(value, scene.class_names(name)))}"
    if scene.mask.channels > 1:
        return Holding(title, name, Against("!=", 0), value)
    return Holding(title, name, Against("==", value))


def empty_mask(scene: Scene) -> Holding:
    """The rows whose mask is all background, which in a one-hot mask is the first channel."""
    assert scene.mask
    name, title = scene.mask.name, f"{scene.mask.name} is empty"
    if scene.mask.classes and scene.mask.channels > 1:
        return Holding(title, name, Against("==", 0), 0, wanted=False)
    return Holding(title, name, Against("!=", 0), wanted=False)


def usual_filters(
    scene: Scene, classes: Mapping[str, Iterable[Label]], mask_classes: Iterable[int] = ()
) -> list[Filter]:
    """Those that are one choice away. `classes` are those of each class column."""
    found: list[Filter] = [Predicted.wrongly(scene)] if scene.predictions else []
    if scene.mask:
        found += [empty_mask(scene), *(holding_class(scene, value) for value in mask_classes)]
    for name, values in classes.items():
        listed = list(islice(values, _MOST_LISTED_CLASSES + 1))
        if len(found) + len(listed) > _MOST_LISTED_FILTERS:
            break
        if len(listed) <= _MOST_LISTED_CLASSES and name in scene.keys:
            found += [OfClass.of(scene, name, value) for value in listed]
    return found


def parse_filter(
    scene: Scene, name: str, sign: str, text: str, classes: dict[str, Label] | None = None
) -> Filter:
    """What the user typed. `classes` are those of the column, by their texts."""
    if not text.strip():
        raise NpylensError("Give a value, a class or another column to compare with.")
    if sign in ("==", "!=") and classes and text in classes:
        return OfClass.of(scene, name, classes[text], sign == "==")
    if scene.has_key(name):
        return Compared.parse(scene, name, sign, text)
    return Holding.parse(scene, name, sign, text)


def _tested(
    column: Column, test: Callable[[Array], Array], progress: Progress, size: int | None = None
) -> Array:
    marks = np.empty(len(column), bool)
    progress.begin("Filtering", len(column), "rows")
    for part in chunks(range(len(column)), size or column.chunk_rows):
        marks[part] = test(column.read(part))
        progress.advance(part.stop - part.start)
    return marks


def _keyed(scene: Scene, keys: list[str]) -> Dataset:
    """Keys as columns of their own, since a comparison takes those."""
    plain = replace(
        scene.dataset.entry(scene.main), role=Role("vector"), joined_name="", source_split=""
    )
    return Dataset(
        {
            key: replace(plain, column=scene.key(key), class_names=tuple(scene.class_names(key)))
            for key in keys
        }
    )


def _spelled(text: str, quoted: bool = False) -> str:
    """In quotes where a comparison would take it apart."""
    if not quoted and text and text == text.strip() and not set(text) & set("<>=\"'"):
        return text
    return f"'{text}'" if '"' in text else f'"{text}"'
