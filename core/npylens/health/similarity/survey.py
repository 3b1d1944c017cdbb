"""Works out every score of a dataset, from its embedding."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.likeness import DEFAULT_EMBEDDING, LOOK_ALIKES, MODEL_PREFIX
from npylens.base.progress import Progress
from npylens.base.wording import listed, shape_text
from npylens.data.column import Array, row_numbers
from npylens.data.dataset import Dataset
from npylens.health.leaks import matches_of
from npylens.health.similarity.embedding import (
    Embedding,
    Read,
    embed,
    subject_of,
    whole_table,
)
from npylens.health.similarity.index import NEIGHBOURS, Index
from npylens.health.similarity.matches import Matches, find_matches
from npylens.health.similarity.outliers import remoteness_of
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
    """A row's distance from the ordinary rows, as a multiple of the usual one."""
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
    data: Dataset,
    kinds: Collection[str],
    progress: Progress,
    against: Dataset | None,
    choice: str | None = None,
    cut: float | None = None,
) -> LookAlikes:
    """Only what `kinds` needs."""
    _require_cut(cut)
    data = data.joined()
    mine, theirs = _embeddings(data, choice or DEFAULT_EMBEDDING, (), progress, against)
    with one_thread_each():
        return _look_alikes(data, mine, theirs, kinds, cut, progress)


def _require_cut(cut: float | None) -> None:
    if cut is not None and not 0 < cut <= 1:
        raise NpylensError(
            f"Cannot cut look-alikes at {cut:g}: a copy scores 1, and an unrelated row 0. Choose "
            "a number above 0 and up to 1, such as 0.8."
        )


def survey(
    data: Dataset,
    progress: Progress,
    choice: str = DEFAULT_EMBEDDING,
    against: Dataset | None = None,
    label: str = "",
    doubts: Callable[[Labels], Doubts] | None = None,
    ignored: Sequence[str] = (),
    cut: float | None = None,
) -> Survey:
    """`doubts` stands in for the judgement of `label`. `ignored` columns are not embedded."""
    _require_cut(cut)
    data = data.joined()
    labels = Labels.of(data, label, progress) if label else None
    given = doubts(labels) if labels and doubts else None
    mine, theirs = _embeddings(data, choice, (label, *ignored), progress, against)
    everything = range(len(mine))
    progress.begin("Indexing")
    with one_thread_each():
        alike = _look_alikes(data, mine, theirs, LOOK_ALIKES, cut, progress)
        traits = mine.traits(progress)
        remoteness = remoteness_of(mine, traits, labels.codes if labels else None, progress)
        index = Index(traits, everything, mine.precise, progress)
        judge = Judge(labels, traits, index.spread, progress) if labels and not given else None
        scores = np.zeros(len(mine), np.float32)
        neighbours = np.zeros((len(mine), KEPT_NEIGHBOURS), np.int32)
        best = np.zeros(len(mine), np.int32)

        def look_around(rows: slice) -> None:
            vectors = traits(rows)
            found = index.nearest(vectors, NEIGHBOURS, row_numbers(rows))[1]
            neighbours[rows] = found[:, :KEPT_NEIGHBOURS]
            if judge:
                scores[rows], best[rows] = judge.judge(rows, vectors, found)

        for_each_chunk("Finding neighbours", everything, look_around, progress)
    if labels and not given:
        given = Doubts(labels, scores, labels.classes[best])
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
    own = choice != DEFAULT_EMBEDDING and not choice.startswith(MODEL_PREFIX)
    if not own and (parts[0].role.pictorial or choice != DEFAULT_EMBEDDING):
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
    cut: float | None,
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
            matches = replace(matches, cut=cut or matches.cut)
            if split == target:
                within[split] = matches
            else:
                between[split, target] = matches
        del index
    other_column = theirs.parts[0].name if theirs else ""
    return LookAlikes(splits, within, between, mine.parts[0].name, other_column)
