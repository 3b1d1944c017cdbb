"""Scores how far each row lies from the ordinary rows.

A row's own neighbours would not do: fifty blank pictures are each other's neighbours. So the
measure is a sample, without those of its rows that have few others anywhere near.
"""

import numpy as np

from npylens.base.progress import Progress
from npylens.data.column import Array, Indices, Rows, row_numbers
from npylens.health.similarity.embedding import Embedding, Read
from npylens.health.similarity.passes import for_each_chunk, gathered, sample_of

_SAMPLE_ROWS = 2048
_NEAREST = 6
_WIDE_SHARE = 0.05
"""A group with fewer rows than this cannot vouch for itself."""
_UNUSUAL_SHARE = 0.08
_FEWEST_OF_A_CLASS = 6
_STEPPING_STONES = 2
_USUAL_STEPS = 0.97
_MOST_STEPS = 6
_MANNER_WEIGHT = 0.28
_LEAST_MANNER_SPREAD = 0.02
_LEAST_UNIT = 0.02


def remoteness_of(
    embedding: Embedding, traits: Read, codes: Array | None, progress: Progress
) -> Array:
    """As a multiple of the median. `codes` are the rows' classes, or -1."""
    everything = range(len(embedding))
    progress.begin("Finding outliers")
    sampled = sample_of(everything, _SAMPLE_ROWS)
    describe = _describer(embedding, traits, sampled, progress)
    sample = gathered(describe, sampled, progress)
    classes = np.full(len(sampled), -1) if codes is None else codes[sampled]
    mean, turn = _evening(sample[_ordinary(sample, classes)])
    sample = (sample - mean) @ turn
    ordinary = _grown(sample, _ordinary(sample, classes))
    measure, measure_rows = sample[ordinary], sampled[ordinary]
    distances = np.zeros(len(everything), np.float32)

    def score(rows: slice) -> None:
        among = np.isin(row_numbers(rows), measure_rows)
        found = _nearest((describe(rows) - mean) @ turn, measure, _NEAREST + 1)
        if found.shape[1] > 1:
            distances[rows] = np.where(among[:, None], found[:, 1:], found[:, :-1]).mean(axis=1)

    for_each_chunk("Finding outliers", everything, score, progress)
    # Where most rows repeat, the median is nothing.
    unit = max(float(np.median(distances)), _LEAST_UNIT * _spread(sample))
    return np.asarray(distances / unit, np.float32)


def _describer(embedding: Embedding, traits: Read, sampled: Indices, progress: Progress) -> Read:
    """The traits, with the manner of a picture, or with the long tails of a table drawn in."""
    if manner := embedding.manner:
        weight = _MANNER_WEIGHT * _spread(gathered(traits, sampled, progress))
        middle, spread = _middle_and_spread(gathered(manner, sampled, progress, 256))
        spread = np.maximum(spread, _LEAST_MANNER_SPREAD)
        return lambda rows: np.hstack([traits(rows), weight * _tamed(manner(rows), middle, spread)])
    if not embedding.scaling:
        return traits
    numeric = embedding.scaling.numeric
    middle, spread = _middle_and_spread(gathered(traits, sampled, progress))
    # The values come in deviations, and one that is nearly always the same must not count more.
    spread = np.where(spread > 0, spread, 3)

    def tamed(rows: Rows) -> Array:
        vectors = traits(rows)
        return np.where(numeric, _tamed(vectors, middle, spread), vectors)

    return tamed


def _middle_and_spread(vectors: Array) -> tuple[Array, Array]:
    """As the mean and the deviation, but a few wild values move neither."""
    low, middle, high = np.quantile(vectors, [0.05, 0.5, 0.95], axis=0)
    return middle, (high - low) / 3.3


def _tamed(vectors: Array, middle: Array, spread: Array) -> Array:
    return np.asarray(2 * np.arcsinh((vectors - middle) / spread / 2), np.float32)


def _spread(vectors: Array) -> float:
    return float(np.sqrt(vectors.var(axis=0, dtype=np.float64).sum())) or 1.0


def _nearest(vectors: Array, among: Array, count: int) -> Array:
    """Distances, ascending."""
    count = min(count, len(among))
    squares = vectors @ (-2 * among.T)
    squares += (among * among).sum(axis=1)
    squares.partition(count - 1, axis=1)
    nearest = np.sort(squares[:, :count]) + (vectors * vectors).sum(axis=1, keepdims=True)
    return np.asarray(np.sqrt(nearest.clip(0)))


def _ordinary(sample: Array, classes: Array) -> Array:
    """Marks the rows with many others near. A class that lies apart as a whole is only rare."""
    sample = (sample - np.median(sample, axis=0)).astype(np.float64)
    sample = (sample / _spread(sample)).astype(np.float32)
    count = max(int(_WIDE_SHARE * len(sample)), _NEAREST)
    blocks = np.array_split(sample, -(-len(sample) // 256))
    reach = np.concatenate([_nearest(block, sample, count)[:, -1] for block in blocks])
    unusual = reach > np.quantile(reach, 1 - _UNUSUAL_SHARE, method="higher")
    sizes, apart = np.bincount(classes + 1), np.bincount(classes + 1, unusual)
    rare = (sizes >= _FEWEST_OF_A_CLASS) & (2 * apart > sizes)
    return np.asarray(~unusual | (rare[classes + 1] & (classes >= 0)))


def _grown(sample: Array, ordinary: Array) -> Array:
    """With the rows that small steps lead to. No gap parts a rare style from the rest."""
    ordinary = ordinary.copy()
    own = _nearest(sample[ordinary][::4], sample[ordinary], _STEPPING_STONES + 1)[:, -1]
    step = np.quantile(own, _USUAL_STEPS)
    for _ in range(_MOST_STEPS):
        others = np.flatnonzero(~ordinary)
        reach = _nearest(sample[others], sample[ordinary], _STEPPING_STONES)[:, -1]
        ordinary[others[reach <= step]] = True
    return ordinary


def _evening(vectors: Array) -> tuple[Array, Array]:
    """A mean and a matrix that weigh the directions in which ordinary rows hardly vary more.

    That shows a row whose values are each usual, but not together.
    """
    rows, width = vectors.shape
    mean, spread = vectors.mean(axis=0), _spread(vectors)
    centred = (vectors - mean) / spread
    variances, directions = np.linalg.eigh(centred.T @ centred / rows)
    # Few rows leave many directions empty by chance.
    floor = (0.01 + 2 * width / rows) / width
    return mean, np.asarray(directions / (variances.clip(0) + floor) ** 0.25 / spread, np.float32)
