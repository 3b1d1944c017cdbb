"""Works out every score of a dataset, from its embedding."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.wording import listed, shape_text
from npylens.data.column import Array, row_numbers
from npylens.data.dataset import Dataset
from npylens.health.leaks import matches_of
from npylens.health.similarity.embedding import (
    DEFAULT,
    Embedding,
    Read,
    embed,
    subject_of,
    whole_table,
)
from npylens.health.similarity.index import NEIGHBOURS, Index, mean_found
from npylens.health.similarity.matches import Matches, find_matches
from npylens.health.similarity.models import PREFIX
from npylens.health.similarity.passes import for_each_chunk
from npylens.health.similarity.suspects import Doubts, Judge, Labels
from npylens.health.subjects import Part, Table

KEPT_NEIGHBOURS = 10
AGAINST = ""
"""Stands for the second dataset, where a split is named."""


@dataclass(frozen=True, eq=False)
class LookAlikes:
    """Partners count through all splits."""

    splits: Mapping[str, range]
    within: Mapping[str, Matches]
    between: Mapping[tuple[str, str], Matches]
    """By the split of the rows, and that of their partners."""
    column: str
    other_column: str = ""


@dataclass(frozen=True, eq=False)
class Survey:
    """Rows count through all splits."""

    look_alikes: LookAlikes
    doubts: Doubts | None
    remoteness: Array
    """A row's mean distance to its neighbours, as a multiple of the usual one."""
    neighbours: Array
    traits: Read
    identity: str
    index: Index

    def similar_to(self, row: int, count: int) -> Array:
        """The row itself, its copies, and then the nearest rows."""
        import faiss

        faiss.omp_set_num_threads(1)
        rows = [row]
        alike = self.look_alikes
        for split, members in alike.splits.items():
            if row in members:
                others = [m for (s, other), m in alike.between.items() if s == split and other]
                for matches in alike.within[split], *others:
                    close = matches.scores[row - members.start] >= matches.cut
                    rows += matches.partners[row - members.start][close].tolist()
        rows += self.index.nearest(self.traits(slice(row, row + 1)), count)[1][0].tolist()
        return np.array([each for each in dict.fromkeys(rows) if each >= 0][:count], np.int64)


def one_thread_each() -> AbstractContextManager[Any]:
    """The passes have threads of their own, which those of the libraries would only fight."""
    import faiss  # noqa: F401 (only libraries that are loaded can be limited)
    import sklearn.linear_model  # noqa: F401
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas")  # type: ignore[no-any-return]


def look_alikes_of(
    data: Dataset, kinds: Collection[str], progress: Progress, against: Dataset | None
) -> LookAlikes:
    """Only what `kinds` needs, by the default embedding."""
    data = data.joined()
    with one_thread_each():
        mine, theirs = _embeddings(data, DEFAULT, (), progress, against)
        return _look_alikes(data, mine, theirs, kinds, progress)


def survey(
    data: Dataset,
    progress: Progress,
    choice: str = DEFAULT,
    against: Dataset | None = None,
    label: str = "",
    doubts: Callable[[Labels], Doubts] | None = None,
    ignored: Sequence[str] = (),
) -> Survey:
    """`doubts` stands in for the judgement of `label`. `ignored` columns are not embedded."""
    data = data.joined()
    labels = Labels.of(data, label, progress) if label else None
    given = doubts(labels) if labels and doubts else None
    mine, theirs = _embeddings(data, choice, (label, *ignored), progress, against)
    everything = range(len(mine))
    with one_thread_each():
        alike = _look_alikes(data, mine, theirs, ("near_duplicate", "near_leak"), progress)
        traits = mine.traits(progress)
        index = Index(traits, everything, mine.precise, progress)
        judge = Judge(labels, traits, index.spread, progress) if labels and not given else None
        remoteness, scores = np.zeros((2, len(mine)), np.float32)
        neighbours = np.zeros((len(mine), KEPT_NEIGHBOURS), np.int32)
        best = np.zeros(len(mine), np.int32)

        def look_around(rows: slice) -> None:
            vectors = traits(rows)
            distances, found = index.nearest(vectors, NEIGHBOURS, row_numbers(rows))
            remoteness[rows], neighbours[rows] = (
                mean_found(distances, 1),
                found[:, :KEPT_NEIGHBOURS],
            )
            if judge:
                scores[rows], best[rows] = judge.judge(rows, vectors, found)

        for_each_chunk("Finding neighbours", everything, look_around, progress)
    if labels and not given:
        given = Doubts(labels, scores, labels.classes[best])
    remoteness /= np.median(remoteness) or remoteness.mean() or 1
    return Survey(alike, given, remoteness, neighbours, traits, mine.stored.identity, index)


def _embeddings(
    data: Dataset, choice: str, ignored: Sequence[str], progress: Progress, against: Dataset | None
) -> tuple[Embedding, Embedding | None]:
    parts = subject_of(data, choice, ignored)
    if not against:
        return embed(data, parts, choice, progress), None
    against = against.joined()
    others = _counterparts(parts, against, choice)
    mine = embed(data, parts, choice, progress)
    return mine, embed(against, others, choice, progress, like=mine)


def _counterparts(parts: list[Part], against: Dataset, choice: str) -> list[Part]:
    """Pictures need not be of one size. Anything else must have the same form."""
    own = choice != DEFAULT and not choice.startswith(PREFIX)
    if not own and (parts[0].role.pictorial or choice != DEFAULT):
        others = subject_of(against, choice)
        if others[0].role.pictorial == parts[0].role.pictorial:
            return others
    else:
        table = Table(len(parts[0].column), parts, parts, [])
        matches = matches_of([table], [whole_table(against)])
        if len(matches[0].theirs) == len(parts):
            return matches[0].theirs
    described = [f"{part.name} ({shape_text(part.column.row_shape)})" for part in parts]
    raise NpylensError(
        f"Cannot look for near leaks: the other dataset, which has {listed(list(against))}, lacks "
        f"a counterpart of {listed(described)}. Choose a dataset with the same kind of rows."
    )


def _look_alikes(
    data: Dataset,
    mine: Embedding,
    theirs: Embedding | None,
    kinds: Collection[str],
    progress: Progress,
) -> LookAlikes:
    splits = {split: rows for split, rows in data.splits.items() if rows}
    targets = [(split, mine, rows) for split, rows in splits.items()]
    if theirs:
        targets.append((AGAINST, theirs, range(len(theirs))))
    within, between = {}, {}
    for target, embedding, members in targets:
        asking = [s for s in splits if ("near_duplicate" if s == target else "near_leak") in kinds]
        if not asking:
            continue
        read, blanks = embedding.fingerprints, not embedding.sketched
        index = Index(read, members, embedding.precise, progress, blanks)
        for split in asking:
            matches = find_matches(mine, splits[split], index, split == target, progress)
            if split == target:
                within[split] = matches
            else:
                between[split, target] = matches
        del index
    other_column = theirs.parts[0].name if theirs else ""
    return LookAlikes(splits, within, between, mine.parts[0].name, other_column)
