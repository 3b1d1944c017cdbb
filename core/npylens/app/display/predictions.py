"""A model's predictions beside the labels: its classes, its loss and its confusions."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from npylens.app.display.value_text import ARROW, brief
from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.wording import counted
from npylens.data.classes import Label, count_classes, label_text, labels_of
from npylens.data.column import Array, Column, Indices, Rows
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry
from npylens.data.statistics import sampled

_NAME = re.compile(
    r"(?<![a-z])(pred(s|icted|ictions?)?|prob(s|as?|abilit(y|ies))?|logits?|guess(es)?|y_?hat)"
    r"(?![a-z])|^ypreds?$",
    re.IGNORECASE,
)
_LABEL_NAME = re.compile(
    r"(?<![a-z])(y|labels?|targets?|class(es)?|truth|true|actual)(?![a-z])", re.IGNORECASE
)
_MOST_PAIRS = 1_000_000
_SLACK = 1e-3


class UnfitPredictions(NpylensError):
    pass


def could_predict(entry: Entry) -> bool:
    """It holds classes, a score for each class, or one score of two classes."""
    column = entry.column
    if column.varying or entry.role.pictorial or len(column.sample_shape) > 1:
        return False
    if column.row_values == 1:
        return column.dtype.kind in "biufSU"
    return column.dtype.kind in "biuf" and column.row_values > 1


def named_like_predictions(name: str, entry: Entry) -> bool:
    return bool(_NAME.search(name)) and could_predict(entry)


def named_like_labels(name: str) -> bool:
    return bool(_LABEL_NAME.search(name))


@dataclass(frozen=True)
class _Reading:
    classes: Array
    """The label that each score stands for. Empty if the predictions are classes."""
    logits: bool = False


@dataclass(frozen=True, eq=False)
class Predictions:
    """Making one reads nothing. How its numbers are meant is found out at the first read."""

    dataset: Dataset
    name: str
    truth: str
    """The column of labels."""

    @property
    def scored(self) -> bool:
        entry = self.dataset.entry(self.name)
        return entry.column.row_values > 1 or (
            entry.column.dtype.kind == "f" and entry.role.kind != "class"
        )

    @property
    def class_key(self) -> str:
        """A single score keeps its own name, under which it is compared as the number it is."""
        single = self.scored and self.dataset[self.name].row_values == 1
        return f"{self.name} class" if single else self.name

    @property
    def loss_key(self) -> str:
        return self._own_key("loss")

    def _own_key(self, word: str) -> str:
        return f"{self.name} {word}" if word in self.dataset else word

    @cached_property
    def labels(self) -> Column:
        return labels_of(self.truth, self.dataset[self.truth])

    @cached_property
    def classes(self) -> Column:
        """The predicted class of each row."""
        if not self.scored:
            return labels_of(self.name, self.dataset[self.name])
        return _Computed(self.dataset[self.name], self._best, self.labels.dtype)

    @cached_property
    def keys(self) -> dict[str, Column]:
        source, real = self.dataset[self.name], np.dtype(np.float64)
        keys = {self.class_key: self.classes, self.loss_key: _Computed(source, self._loss, real)}
        if self.scored:
            keys[self._own_key("confidence")] = _Computed(source, self._confidence, real)
        return keys

    @property
    def class_names(self) -> Sequence[str]:
        """Without names of their own, predictions are numbered as the labels are."""
        own = () if self.scored else self.dataset.entry(self.name).class_names
        return own or self.dataset.entry(self.truth).class_names

    def description(self) -> str:
        """How the column is read."""
        if not self.scored:
            return "numbers of the classes in sorted order" if self._sorted_texts else "classes"
        if self.dataset[self.name].row_values > 1:
            return "logits" if self._reading.logits else "probabilities"
        positive = self.true_text(self._reading.classes.tolist()[1])
        return f"the {'logit' if self._reading.logits else 'probability'} of {positive}"

    def texts(self, rows: Rows) -> tuple[Array, Array]:
        """The true and the predicted class as they are shown, which is how they are compared."""
        names = self.dataset.entry(self.truth).class_names
        return (
            _texts(self.labels.read(rows), names),
            _texts(self.classes.read(rows), self.class_names or self._sorted_texts),
        )

    def captions(self, rows: Indices) -> list[str]:
        return [
            brief(true) if true == said else brief(true) + ARROW + brief(said)
            for true, said in zip(*self.texts(rows), strict=True)
        ]

    def verdict(self, row: int) -> str:
        """The predicted class, and how sure the model is of it."""
        rows = np.array([row])
        said = str(self.texts(rows)[1][0])
        return f"{said}  ({self._confidence(rows)[0]:.0%})" if self.scored else said

    def true_text(self, label: Label) -> str:
        return label_text(label, self.dataset.entry(self.truth).class_names)

    @cached_property
    def _sorted_texts(self) -> list[str]:
        """What numbers stand for, where the labels are texts and nothing else names them."""
        if self.class_names or self.labels.dtype.kind != "U" or self.classes.dtype.kind == "U":
            return []
        return list(map(str, count_classes(self.truth, self.labels, Progress())))

    @cached_property
    def _reading(self) -> _Reading:
        column = self.dataset[self.name]
        width, sample = max(column.row_values, 2), sampled(column)[:]
        logits = bool(((sample < -_SLACK) | (sample > 1 + _SLACK)).any())
        found = [c for c in count_classes(self.truth, self.labels, Progress()) if c == c]
        numbers = [label for label in found if not isinstance(label, str)]
        # As in scikit-learn, scores follow the sorted classes, unless those are their numbers.
        if len(numbers) == len(found) and all(number in range(width) for number in numbers):
            return _Reading(np.arange(width), logits)
        if len(found) == width:
            return _Reading(np.array(found), logits)
        # A negative number marks a row without a label.
        if len(numbers) == len(found) and all(n < 0 or n in range(width) for n in numbers):
            return _Reading(np.arange(width), logits)
        raise UnfitPredictions(
            f"{self.name} has {counted(column.row_values, 'score')} a row, which do not fit the "
            f"{counted(len(found), 'class', 'classes')} of {self.truth}. Choose other labels, or "
            "save the predicted classes instead."
        )

    def _log_probabilities(self, rows: Rows) -> Array:
        scores = self.dataset[self.name].read(rows).astype(np.float64)
        scores = scores.reshape(len(scores), self.dataset[self.name].row_values)
        logits = self._reading.logits
        if scores.shape[1] == 1:
            scores = np.hstack([np.zeros_like(scores) if logits else 1 - scores, scores])
        with np.errstate(all="ignore"):
            if not logits:
                return np.asarray(np.log(scores.clip(0, 1)))
            return np.asarray(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))

    def _best(self, rows: Rows) -> Array:
        scores = self._log_probabilities(rows)
        best = np.where(np.isnan(scores), -np.inf, scores).argmax(axis=1)
        return np.asarray(self._reading.classes[best])

    def _confidence(self, rows: Rows) -> Array:
        return np.asarray(np.exp(self._log_probabilities(rows).max(axis=1)))

    def _loss(self, rows: Rows) -> Array:
        """Cross-entropy, and NaN for a row without a label. For classes, 1 where they are wrong."""
        if not self.scored:
            true, said = self.texts(rows)
            return np.asarray(true != said)
        labels, classes = self.labels.read(rows), self._reading.classes
        places = np.searchsorted(classes, labels).clip(0, len(classes) - 1)
        own = self._log_probabilities(rows)[np.arange(len(labels)), places]
        return np.where(classes[places] == labels, 0 - own, np.nan)


class _Computed(Column):
    """One value for each row of `source`."""

    def __init__(self, source: Column, compute: Callable[[Rows], Array], dtype: np.dtype) -> None:
        self._source, self._compute = source, compute
        self.shape, self.dtype = (len(source),), dtype

    def read(self, rows: Rows) -> Array:
        return self._compute(rows).astype(self.dtype)

    @property
    def chunk_rows(self) -> int:
        return self._source.chunk_rows


def _texts(labels: Array, names: Sequence[str]) -> Array:
    """True and False count as 1 and 0, as which a model gives them."""
    labels = labels.astype(np.uint8) if labels.dtype == bool else labels
    found, places = np.unique(labels, return_inverse=True)
    return np.array([label_text(label, names) for label in found.tolist()], object)[places]


@dataclass(frozen=True)
class Confusion:
    classes: list[str]
    counts: dict[tuple[str, str], int]
    """Rows by their true and their predicted class."""
    description: str

    @cached_property
    def totals(self) -> Counter[str]:
        """Rows by their true class."""
        totals: Counter[str] = Counter()
        for (true, _), count in self.counts.items():
            totals[true] += count
        return totals

    @cached_property
    def mistakes(self) -> list[tuple[str, str]]:
        """The commonest first."""
        pairs = (pair for pair in self.counts if pair[0] != pair[1])
        return sorted(pairs, key=self.counts.__getitem__, reverse=True)

    @cached_property
    def wrong(self) -> int:
        return sum(self.counts[pair] for pair in self.mistakes)

    @property
    def accuracy_text(self) -> str:
        """Rounded down, so that 100% means every row."""
        rows = self.totals.total()
        return f"{1000 * (rows - self.wrong) // max(rows, 1) / 10:g}%"

    def describe(self, true: str, said: str) -> str:
        count = self.counts.get((true, said), 0)
        share = f", {count / self.totals[true]:.1%} of {brief(true)}" if count else ""
        return f"{brief(true)}{ARROW}{brief(said)}: {counted(count, 'row')}{share}"

    def most_confused(self, most: int) -> list[str]:
        """All classes if they are few enough, and otherwise those of the commonest mistakes."""
        chosen: set[str] = set()
        for pair in chain(self.mistakes, zip(self.classes, self.classes, strict=True)):
            if len(chosen) == most:
                break
            if len(chosen.union(pair)) <= most:
                chosen.update(pair)
        return [name for name in self.classes if name in chosen]


def confusion_of(predictions: Predictions, progress: Progress) -> Confusion:
    labels, counts = predictions.labels, Counter[tuple[str, str]]()
    known = list(map(predictions.true_text, count_classes(predictions.truth, labels, progress)))
    progress.begin("Comparing predictions", len(labels), "rows")
    for rows in chunks(range(len(labels)), min(labels.chunk_rows, predictions.classes.chunk_rows)):
        counts.update(zip(*predictions.texts(rows), strict=True))
        if len(counts) > _MOST_PAIRS:
            raise NpylensError(
                f"{predictions.truth} and {predictions.name} make more than {_MOST_PAIRS:,} "
                "different pairs, so they do not both hold classes. Choose other columns."
            )
        progress.advance(rows.stop - rows.start)
    used = {name for pair in counts for name in pair}
    classes = list(dict.fromkeys([*(name for name in known if name in used), *sorted(used)]))
    confusion = Confusion(classes, dict(counts), predictions.description())
    _ = confusion.totals, confusion.wrong
    return confusion
