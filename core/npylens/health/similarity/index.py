"""Finds the nearest rows, with faiss."""

from typing import Any

import numpy as np

from npylens.base.progress import Progress
from npylens.data.column import Array, Indices
from npylens.health.similarity.embedding import Read
from npylens.health.similarity.passes import each_chunk, gathered, sample_of

NEIGHBOURS = 24
_MOST_SEARCHED_WHOLLY = 3000
_LIST_ROWS = 200
_MOST_LISTS = 4096
_MOST_LISTS_TRIED_WHOLLY = 1000
_TRAINING_ROWS_A_LIST = 32
_TRAINING_BYTES = 32 << 20
_MOST_EXACT_WIDTH = 64
_THOROUGH_LISTS = 10
_QUICK_LISTS = 2
_MIDDLE, _MOST_STEPS = 128, 120
"""Of a byte, which leaves a little room for rows beyond those of the sample."""


class Index:
    """Holds a few rows as they are, and many in lists around centres, at a byte a value."""

    def __init__(
        self, read: Read, rows: range, precise: bool, progress: Progress, blanks: bool = True
    ) -> None:
        """Without `blanks`, vectors of zeros are left out."""
        import faiss

        faiss.omp_set_num_threads(1)
        width = read(slice(rows.start, rows.start + 1)).shape[1]
        few = len(rows) <= _MOST_SEARCHED_WHOLLY
        lists = 1 if few else min(len(rows) // _LIST_ROWS, _MOST_LISTS)
        count = max(min(lists * _TRAINING_ROWS_A_LIST, _TRAINING_BYTES // (4 * width)), 3000)
        progress.begin("Indexing")
        sample = gathered(read, sample_of(rows, count), progress)
        self._mean = sample.mean(axis=0)
        self.spread = float(np.sqrt(2 * sample.var(axis=0).sum())) or 1.0
        """The usual distance between any two rows."""
        sample -= self._mean
        self._rounded = not few and not (precise and width <= _MOST_EXACT_WIDTH)
        # Whole numbers on one scale are compared faster.
        self._whole = self._rounded and not precise
        farthest = max(float(sample.max()), -float(sample.min())) or 1.0
        self._unit = farthest / _MOST_STEPS if self._whole else self.spread
        sample /= self._unit
        sample += _MIDDLE if self._whole else 0
        self._index = self._empty(width, lists, precise)
        self._index.train(sample)
        del sample
        start = rows.start
        for vectors in each_chunk("Indexing", rows, read, progress):
            places = np.flatnonzero(vectors.any(axis=1) | blanks)
            self._index.add_with_ids(self._as_held(vectors[places]), places + start)
            start += len(vectors)

    def _empty(self, width: int, lists: int, precise: bool) -> Any:
        import faiss

        centres: Any = faiss.IndexFlatL2(width)
        if lists > _MOST_LISTS_TRIED_WHOLLY:
            # A graph finds the nearest centres in a time that hardly grows with their number.
            centres = faiss.IndexHNSWFlat(width, 16)
            centres.hnsw.efSearch = 2 * _THOROUGH_LISTS
        index: Any
        if self._rounded:
            kinds = faiss.ScalarQuantizer
            kind = kinds.QT_fp16 if width <= 128 else kinds.QT_8bit
            kind = kinds.QT_8bit_direct if self._whole else kind
            index = faiss.IndexIVFScalarQuantizer(
                centres, width, lists, kind, faiss.METRIC_L2, False
            )
            # Room for the rows that are more extreme than any of the sample.
            index.sq.rangestat_arg = 0.25
        else:
            index = faiss.IndexIVFFlat(centres, width, lists)
        index.cp.niter, index.cp.min_points_per_centroid = 6, 1
        return index

    def _as_held(self, vectors: Array) -> Array:
        """Rounded as the index rounds, so that a copy lies at a distance of nothing."""
        vectors = np.ascontiguousarray((vectors - self._mean) / self._unit, np.float32)
        if self._whole:
            return np.asarray((vectors + _MIDDLE).round().clip(0, 255))
        if not self._rounded or not len(vectors):
            return vectors
        rounder = self._index.sq
        return np.asarray(rounder.decode(rounder.compute_codes(vectors.clip(-6e4, 6e4))))

    def nearest(
        self, vectors: Array, count: int, own: Indices | None = None, quick: bool = False
    ) -> tuple[Array, Indices]:
        """Distances in spreads and rows, nearest first, filled up with infinity and -1.

        `own` are the rows that the vectors stand for, which are not their own neighbours.
        """
        import faiss

        options = faiss.SearchParametersIVF()
        options.nprobe = _QUICK_LISTS if quick else _THOROUGH_LISTS
        squares, rows = self._index.search(self._as_held(vectors), count + 1, params=options)
        if own is not None:
            rows[rows == own[:, None]] = -1
        order = np.argsort(rows < 0, axis=1, kind="stable")[:, :count]
        rows = np.take_along_axis(rows, order, axis=1)
        distances = np.sqrt(np.take_along_axis(squares, order, axis=1).clip(0))
        distances *= self._unit / self.spread
        return np.where(rows < 0, np.inf, distances), rows


def mean_found(distances: Array, otherwise: float) -> Array:
    found = np.isfinite(distances)
    totals, counts = np.where(found, distances, 0).sum(axis=1), found.sum(axis=1)
    return np.where(counts, totals / np.maximum(counts, 1), otherwise)
