"""Scores how much closer a row is to its best match than to its other neighbours.

Distance alone would not do: a plain picture, such as a plane in the sky, is near many others.
"""

from dataclasses import dataclass

import numpy as np

from npylens.base.progress import Progress
from npylens.data.column import Array, Indices, row_numbers
from npylens.health.similarity.embedding import Embedding
from npylens.health.similarity.index import NEIGHBOURS, Index, mean_found
from npylens.health.similarity.passes import for_each_chunk

_LINKS = 3
_BACKGROUND = slice(8, None)
"""Far enough down the list that a few more copies of the row do not count."""
_LEAST_BACKGROUND = 0.02
_CHANCE = 2e-5
_LOOSEST_RATIO = 0.5


@dataclass(frozen=True, eq=False)
class Matches:
    """The best few matches of each row of a range, the best first."""

    scores: Array
    """1 for a copy, and 0 for a match that is no closer than the other neighbours."""
    partners: Array
    """-1 where there is none."""
    cut: float
    """The score that hardly any row reaches by chance."""

    def groups(self, cut: float, start: int) -> tuple[Indices, Indices]:
        """The rows that are linked at `cut`, and for each the first row of its group."""
        rows, places = np.nonzero((self.scores >= cut) & (self.partners >= 0))
        return linked_groups(rows, self.partners[rows, places] - start)


def linked_groups(rows: Indices, partners: Indices) -> tuple[Indices, Indices]:
    """All rows of the links, ascending, and for each the first row that it is connected with."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    members, ends = np.unique(np.append(rows, partners), return_inverse=True)
    if not len(members):
        return members, members
    links = np.ones(len(rows), bool), (ends[: len(rows)], ends[len(rows) :])
    labels = connected_components(coo_array(links, (len(members),) * 2), directed=False)[1]
    return members, members[np.unique(labels, return_index=True)[1]][labels]


def find_matches(
    embedding: Embedding, rows: range, index: Index, among_themselves: bool, progress: Progress
) -> Matches:
    links = _LINKS if among_themselves else 1
    scores = np.zeros((len(rows), links), np.float32)
    partners = np.full((len(rows), links), -1, np.int32)
    growth = np.full(len(rows), np.nan, np.float32)

    def match(chunk: slice) -> None:
        here = slice(chunk.start - rows.start, chunk.stop - rows.start)
        own = row_numbers(chunk) if among_themselves else None
        vectors = embedding.fingerprints(chunk)
        distances, found = index.nearest(vectors, NEIGHBOURS, own)
        background = np.maximum(mean_found(distances[:, _BACKGROUND], 1), _LEAST_BACKGROUND)
        with np.errstate(all="ignore"):
            growth[here] = np.log(distances[:, -1] / distances[:, NEIGHBOURS // 4 - 1])
        tries = [(distances[:, :links], found[:, :links])]
        tries += [index.nearest(each, 1, own, quick=True) for each in embedding.disguises(chunk)]
        distances, found = _best(tries, links)
        if embedding.sketched:
            found[~vectors.any(axis=1)] = -1
        scores[here] = np.where(found < 0, 0, 1 - distances / background[:, None]).clip(0)
        partners[here] = found

    phase = "Finding look-alikes" if among_themselves else "Finding near leaks"
    for_each_chunk(phase, rows, match, progress)
    return Matches(scores, partners, _cut(growth))


def _best(tries: list[tuple[Array, Indices]], count: int) -> tuple[Array, Indices]:
    """The nearest different rows among all tries."""
    distances, found = (np.hstack(side) for side in zip(*tries, strict=True))
    lines = np.arange(len(found))
    best = []
    for _ in range(count):
        places = distances.argmin(axis=1)
        distance, row = distances[lines, places], found[lines, places]
        best.append((distance, np.where(np.isfinite(distance), row, -1)))
        distances[found == row[:, None]] = np.inf
    return np.column_stack([each[0] for each in best]), np.column_stack([each[1] for each in best])


def _cut(growth: Array) -> float:
    """In d dimensions, four times the neighbours lie 4^(1/d) times as far.

    The chance of a neighbour within a share r of that distance goes with r^d, so data with few
    dimensions, such as a narrow table, needs a far stricter cut than photos do.
    """
    known = growth[np.isfinite(growth)]
    inverse_dimension = float(np.median(known)) / np.log(4) if len(known) else 0.2
    return round(float(1 - np.clip(_CHANCE**inverse_dimension, 1e-3, _LOOSEST_RATIO)), 3)
