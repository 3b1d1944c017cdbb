"""A model's predictions beside the labels: its classes and its loss."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from npylens.app.display.value_text import ARROW, brief
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.wording import counted
from npylens.data.classes import Label, count_classes, label_text, labels_of
from npylens.data.column import Array, Column, Indices, Rows
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry
from npylens.data.statistics import sampled
from npylens.steps.spelling import number_in

_SLACK = 1e-3
_ROWS_COMPARED = 10_000


class UnfitPredictions(NpylensError):
    pass


@dataclass(frozen=True)
class _Reading:
    scored_classes: Array
    """The shown label that each score stands for. Merged classes have several scores."""
    logits: bool
    renumbered: bool = False
    """The model was trained after the user's changes to the classes."""

    @cached_property
    def classes(self) -> Array:
        return np.unique(self.scored_classes)

    def by_class(self, log_probabilities: Array) -> Array:
        order = np.argsort(self.scored_classes, kind="stable")
        scores = log_probabilities[:, order]
        if len(self.classes) == len(order):
            return scores
        starts = np.searchsorted(self.scored_classes[order], self.classes)
        return np.asarray(np.logaddexp.reduceat(scores, starts, axis=1))


@dataclass(frozen=True, eq=False)
class Predictions:
    """Making one reads nothing. How its numbers are meant is found out at the first read."""

    dataset: Dataset
    name: str
    truth: str
    """The column of labels."""
    unedited: Entry | None = None
    """The labels before the user's changes, which is how a model usually numbered them."""
    renames: Mapping[str, str] = field(default_factory=dict)
    """What the user has since made of some classes, by their texts."""

    @property
    def source(self) -> Entry:
        return self.unedited or self.dataset.entry(self.truth)

    @property
    def scored(self) -> bool:
        entry = self.dataset.entry(self.name)
        return entry.column.row_values > 1 or (
            entry.column.dtype.kind == "f" and entry.role.kind != "class"
        )

    @property
    def class_key(self) -> str:
        """One value a row keeps its own name, under which it is compared as it is stored."""
        single = self.dataset[self.name].row_values == 1
        return f"{self.name} class" if (single if self.scored else self.renames) else self.name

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
        column = self.dataset[self.name]
        if self.scored:
            return _Computed(column, self._best, self.labels.dtype)
        if not self.renames:
            return self._given
        own = self.dataset.entry(self.name).class_names or self.source.class_names
        texts = np.array([*own, *self.renames.values(), " " * 24])
        others = [each.dtype for each in (self._given, self.labels) if each.dtype.kind == "U"]
        return _Computed(column, self._said, np.result_type(texts, *others))

    @cached_property
    def _given(self) -> Column:
        return labels_of(self.name, self.dataset[self.name])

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
        if self.renames and not self.scored:
            return ()
        own = () if self.scored else self.dataset.entry(self.name).class_names
        return own or self.dataset.entry(self.truth).class_names

    def description(self) -> str:
        """How the column is read."""
        if not self.renames:
            return self._form()
        if not self.scored and self._names_its_classes:
            return f"{self._form()}, with your renamed classes"
        if self._reading.renumbered if self.scored else self._renumbered:
            return f"{self._form()}, numbered as after your changes to the classes, which fits best"
        return f"{self._form()}, numbered as in the source, then renamed or merged as you chose"

    def _form(self) -> str:
        if not self.scored:
            return "numbers of the classes in sorted order" if self._sorted_texts else "classes"
        if self.dataset[self.name].row_values > 1:
            return "logits" if self._reading.logits else "probabilities"
        positive = self.true_text(self._reading.scored_classes.tolist()[1])
        return f"the {'logit' if self._reading.logits else 'probability'} of {positive}"

    def texts(self, rows: Rows) -> tuple[Array, Array]:
        """The true and the predicted class as they are shown, which is how they are compared."""
        names = self.dataset.entry(self.truth).class_names
        return _texts(self.labels.read(rows), names), self._said(rows)

    def _said(self, rows: Rows) -> Array:
        if self.scored:
            return _texts(self.classes.read(rows), self.class_names)
        return self._said_after_changes(rows) if self._renumbered else self._said_of_source(rows)

    def _said_of_source(self, rows: Rows) -> Array:
        own = self.dataset.entry(self.name).class_names or self.source.class_names
        return _texts(self._given.read(rows), own or self._sorted_texts, self.renames)

    def _said_after_changes(self, rows: Rows) -> Array:
        return _texts(self._given.read(rows), self._shown_names)

    @cached_property
    def _shown_names(self) -> Sequence[str]:
        if self.labels.dtype.kind in "SU":
            return list(map(str, self._found_in(self.labels)))
        return self.dataset.entry(self.truth).class_names

    @property
    def _names_its_classes(self) -> bool:
        return bool(self.dataset.entry(self.name).class_names) or self._given.dtype.kind in "SU"

    @cached_property
    def _renumbered(self) -> bool:
        """Whether the model was trained after the changes. Merging closes up the numbers."""
        if not self.renames or self._names_its_classes:
            return False
        rows = np.arange(0, len(self.labels), max(1, len(self.labels) // _ROWS_COMPARED))
        true = _texts(self.labels.read(rows), self.dataset.entry(self.truth).class_names)
        after, before = self._said_after_changes(rows), self._said_of_source(rows)
        return bool(np.sum(true == after) > np.sum(true == before))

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
        named = self.dataset.entry(self.name).class_names
        if named or self.source.column.dtype.kind not in "SU" or self._given.dtype.kind == "U":
            return []
        return list(map(str, self._found_in(self.source.column)))

    def _found_in(self, labels: Column) -> list[Label]:
        return [label for label in count_classes(self.truth, labels, Progress()) if label == label]

    @cached_property
    def _reading(self) -> _Reading:
        column = self.dataset[self.name]
        width, sample = max(column.row_values, 2), sampled(column)[:]
        logits = bool(((sample < -_SLACK) | (sample > 1 + _SLACK)).any())
        if classes := _scored_classes(self._found_in(self.source.column), width):
            return _Reading(np.array([self._as_shown(label) for label in classes]), logits)
        # The model may have been trained after the changes.
        if classes := _scored_classes(found := self._found_in(self.labels), width):
            return _Reading(np.array(classes), logits, renumbered=True)
        raise UnfitPredictions(
            f"{self.name} has {counted(column.row_values, 'score')} a row, which do not fit the "
            f"{counted(len(found), 'class', 'classes')} of {self.truth}. Choose other labels, or "
            "save the predicted classes instead."
        )

    def _as_shown(self, label: Label) -> Label:
        if not self.renames:
            return label
        text = label_text(label, self.source.class_names)
        text, names = self.renames.get(text, text), self.dataset.entry(self.truth).class_names
        if self.labels.dtype.kind == "U":
            return text
        number = number_in(text)
        return names.index(text) if text in names else label if number is None else number

    def _log_probabilities(self, rows: Rows) -> Array:
        scores = self.dataset[self.name].read(rows).astype(np.float64)
        scores = scores.reshape(len(scores), self.dataset[self.name].row_values)
        logits = self._reading.logits
        if scores.shape[1] == 1:
            scores = np.hstack([np.zeros_like(scores) if logits else 1 - scores, scores])
        with np.errstate(all="ignore"):
            if logits:
                scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
            return self._reading.by_class(scores if logits else np.log(scores.clip(0, 1)))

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


def _scored_classes(found: list[Label], width: int) -> list[Label]:
    """The class of each score. Empty if the labels that were `found` do not fit so many."""
    numbers = [label for label in found if not isinstance(label, str)]
    numeric = len(numbers) == len(found)
    # As in scikit-learn, scores follow the sorted classes, unless those are their numbers.
    if len(found) == width and not (numeric and all(n in range(width) for n in numbers)):
        return found
    # A negative number marks a row without a label.
    return [*range(width)] if numeric and all(n < 0 or n in range(width) for n in numbers) else []


def _texts(labels: Array, names: Sequence[str], renames: Mapping[str, str] = {}) -> Array:
    """True and False count as 1 and 0, as which a model gives them."""
    labels = labels.astype(np.uint8) if labels.dtype == bool else labels
    found, places = np.unique(labels, return_inverse=True)
    texts = (label_text(label, names) for label in found.tolist())
    return np.array([renames.get(text, text) for text in texts], object)[places]
