"""The rows of a table, a signal or a text as vectors."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from npylens.base.progress import Progress
from npylens.data.column import Array, Indices, Rows
from npylens.health.similarity.passes import gathered
from npylens.health.subjects import Part

MOST_WIDTH = 256
_TEXT_WIDTH = 128
_CATEGORY_WIDTH = 32
_RESAMPLED_LENGTH = 64
_MOST_DEVIATIONS = 100
_SAMPLE_BYTES = 32 << 20


def usable(part: Part) -> bool:
    kinds = "biufc" if part.column.varying else "biufcSUmM"
    return part.column.value_dtype.kind in kinds


def chunk_rows(parts: Sequence[Part]) -> int:
    """Enough that a table of many columns is not read a few values at a time."""
    row_bytes = sum(max(part.column.working_bytes, 8 * part.values) for part in parts)
    return int(np.clip((8 << 20) // max(row_bytes, 1), 1, 2048))


class Scaling:
    """Gives each number the same weight, whatever its unit. A missing one counts as the mean."""

    def __init__(self, parts: Sequence[Part], sample: Indices, progress: Progress) -> None:
        self._categories = [_is_category(part) for part in parts]
        self._scales = [
            None if _is_hashed(part) else _scale_of(part, sample, progress) for part in parts
        ]

    @property
    def numeric(self) -> Array:
        """Marks the places of a vector that hold one scaled number each."""
        marks = [
            np.zeros(_CATEGORY_WIDTH if category else _TEXT_WIDTH, bool)
            if scale is None
            else np.ones(len(scale[0]), bool)
            for scale, category in zip(self._scales, self._categories, strict=True)
        ]
        joined = np.concatenate(marks)
        return joined if len(joined) <= MOST_WIDTH else np.zeros(MOST_WIDTH, bool)

    def vectors(self, parts: Sequence[Part], rows: Rows) -> Array:
        """`parts` are those it was made from, or their counterparts in another dataset."""
        blocks = []
        for part, scale, category in zip(parts, self._scales, self._categories, strict=True):
            if scale is None:
                blocks.append(_hashed(texts_of(part, rows), category))
            else:
                with np.errstate(all="ignore"):
                    scaled = np.nan_to_num((_numbers(part, rows) - scale[0]) / scale[1])
                blocks.append(scaled.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS))
        return narrowed(np.hstack(blocks, dtype=np.float32), MOST_WIDTH)


def _is_hashed(part: Part) -> bool:
    return part.column.value_dtype.kind in "SU"


def _is_category(part: Part) -> bool:
    return part.role.kind == "class"


def _scale_of(part: Part, sample: Indices, progress: Progress) -> tuple[Array, Array]:
    most = max(_SAMPLE_BYTES // (32 * part.values), 8)
    thinned = sample[:: -(-len(sample) // most)]
    numbers = gathered(lambda rows: _numbers(part, rows), thinned, progress, chunk_rows([part]))
    known = np.ma.masked_invalid(numbers)
    mean, deviation = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
    return mean, np.where(deviation > 1e-12 * np.abs(mean), deviation, np.maximum(np.abs(mean), 1))


def _numbers(part: Part, rows: Rows) -> Array:
    values = part.column.read(rows)
    if part.column.varying:
        shape = part.column.row_shape
        channels = (shape[-1] or 1) if len(shape) > 1 else 1
        values = np.stack([_resampled(each.reshape(-1, channels)) for each in values])
    values = values.reshape(len(values), -1)
    if values.dtype.kind in "mM":
        return np.asarray(np.where(np.isnat(values), np.nan, values.astype(np.int64)))
    return np.asarray(np.abs(values) if values.dtype.kind == "c" else values, np.float64)


def _resampled(steps: Array) -> Array:
    if not len(steps):
        return np.zeros((_RESAMPLED_LENGTH, steps.shape[1]), steps.dtype)
    return np.asarray(steps[np.linspace(0, len(steps) - 1, _RESAMPLED_LENGTH).round().astype(int)])


def texts_of(part: Part, rows: Rows) -> list[str]:
    values = part.column.read(rows)
    if values.dtype.kind == "S":
        values = np.strings.decode(values, "utf-8", "replace")
    return [" ".join(map(str, words)) for words in values.reshape(len(values), -1).tolist()]


def _hashed(texts: list[str], category: bool) -> Array:
    """A text by its runs of three letters. Two classes get unrelated directions."""
    from sklearn.feature_extraction.text import HashingVectorizer

    if category:
        hasher = HashingVectorizer(
            n_features=_CATEGORY_WIDTH, analyzer=lambda text: [f"{n}{text}" for n in range(8)]
        )
    else:
        hasher = HashingVectorizer(n_features=_TEXT_WIDTH, analyzer="char_wb", ngram_range=(3, 3))
    encodable = [text.encode("utf-8", "replace").decode() for text in texts]
    return np.asarray(hasher.transform(encodable).toarray() * (1 if category else 3))


def narrowed(vectors: Array, most: int) -> Array:
    """A random projection keeps distances roughly, and needs no fit."""
    if vectors.shape[1] <= most:
        return vectors
    return np.asarray(vectors @ _projection(vectors.shape[1], most), np.float32)


@cache
def _projection(width: int, narrow: int) -> object:
    from scipy.sparse import csr_array

    random = np.random.default_rng(0)
    signs = random.choice(np.array([-1, 1], np.float32), width)
    places = np.arange(width), random.permutation(width) % narrow
    return csr_array((signs * np.sqrt(narrow / width), places), (width, narrow))
