"""Ranks labels by how strongly a row's neighbours, and a model that never saw it, speak against."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from npylens.base.progress import Progress
from npylens.data.classes import class_codes
from npylens.data.column import Array, Indices, row_numbers
from npylens.data.dataset import Dataset
from npylens.health.similarity.embedding import Read
from npylens.health.similarity.passes import gathered

_FOLDS = 4
_MOST_REGRESSED_CLASSES = 200
_MOST_FITTED_ROWS = 40_000
_MOST_FITTED_VALUES = 6_000_000
_MOST_FITTED_SCORES = 1_500_000
_NEIGHBOURS_SHARE = 0.5


@dataclass(frozen=True, eq=False)
class Labels:
    name: str
    classes: Array
    codes: Array
    """Each row's place in `classes`, and -1 for a row without a label."""

    @staticmethod
    def of(data: Dataset, name: str, progress: Progress) -> "Labels":
        """NaN, empty text and -1 beside classes from 0 stand for no label."""
        entry = data.entry(name)
        found, places = class_codes(name, entry.column, progress)
        codes = places.astype(np.int32)
        for split in entry.absent:
            codes[data.splits[split].start : data.splits[split].stop] = -1
        counts_from_zero = found[:2] == [-1, 0] and (len(found) > 3 or entry.column.row_values > 1)
        for code, label in enumerate(found):
            if label != label or label == "" or (label == -1 and counts_from_zero):
                codes[codes == code] = -1
        return Labels(name, np.array(found), codes)


@dataclass(frozen=True, eq=False)
class Doubts:
    labels: Labels
    scores: Array
    """Above one half, another class is likelier than the label. At 0.98, some fifty times."""
    suggested: Array
    """The likeliest class of each row, as a label."""


def doubt(own: Array, rival: Array) -> Array:
    """From the chances of the label and of the likeliest other class, which must not be tiny."""
    return np.asarray(rival / (rival + own + 0.005))


class Judge:
    """Gives each row's chances of being of each class, without looking at its own label."""

    def __init__(self, labels: Labels, read: Read, spread: float, progress: Progress) -> None:
        self._labels, self._spread = labels, spread
        self._models: list[Any] = []
        random = np.random.default_rng(0)
        self._folds = random.integers(0, _FOLDS, len(labels.codes), np.uint8)
        classes, width = len(labels.classes), read(slice(0, 1)).shape[1]
        most = min(_MOST_FITTED_ROWS, _MOST_FITTED_VALUES // width, _MOST_FITTED_SCORES // classes)
        rows = np.sort(random.permutation(np.flatnonzero(labels.codes >= 0))[:most])
        if classes > _MOST_REGRESSED_CLASSES or not len(rows):
            return
        vectors = gathered(read, rows, progress)
        self._mean = vectors.mean(axis=0)
        progress.begin("Learning the classes", _FOLDS, "folds")
        for fold in range(_FOLDS):
            others = self._folds[rows] != fold
            self._models.append(self._fitted(vectors[others], labels.codes[rows[others]]))
            progress.advance(1)

    def _fitted(self, vectors: Array, codes: Array) -> Any:
        from sklearn.linear_model import LogisticRegression

        if len(np.unique(codes)) < 2:
            return None
        vectors -= self._mean
        vectors /= self._spread
        with warnings.catch_warnings(action="ignore"):
            return LogisticRegression(C=3, max_iter=60).fit(vectors, codes)

    def judge(self, rows: slice, vectors: Array, neighbours: Indices) -> tuple[Array, Array]:
        """Scores, and the code of the likeliest class."""
        codes, given = self._labels.codes, self._labels.codes[rows]
        voters = np.where(neighbours < 0, -1, codes[neighbours])
        weights = (voters >= 0) / (np.arange(voters.shape[1], dtype=np.float32) + 3)
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
        if self._models:
            candidates = np.tile(np.arange(len(self._labels.classes)), (len(given), 1))
        else:
            candidates = voters
        chances = ((candidates[:, :, None] == voters[:, None]) * weights[:, None]).sum(axis=2)
        for fold, model in enumerate(self._models):
            places = np.flatnonzero(self._folds[row_numbers(rows)] == fold)
            if model is not None and len(places):
                learnt = model.predict_proba((vectors[places] - self._mean) / self._spread)
                chances[places] *= _NEIGHBOURS_SHARE
                chances[places[:, None], model.classes_] += (1 - _NEIGHBOURS_SHARE) * learnt
        is_given = candidates == given[:, None]
        own, rival = (chances * is_given).max(axis=1), (chances * ~is_given).max(axis=1)
        best = candidates[np.arange(len(given)), chances.argmax(axis=1)]
        scores = np.where(given < 0, 0, doubt(own, rival))
        return scores, np.where(chances.any(axis=1), best, given)
