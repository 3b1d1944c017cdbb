"""The cases of one kind of finding, the most suspect first, for a cut that the user moves."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from npylens.base.file_names import training_split
from npylens.data.column import Array, Indices
from npylens.health.similarity.matches import linked_groups
from npylens.health.similarity.rankings import SUSPECT_CUT, leak_pairs, outlier_cut
from npylens.health.similarity.survey import LookAlikes, Survey

_LOWEST_LIKENESS = 0.2
_LOWEST_DOUBT = 0.5
_LOWEST_REMOTENESS = 1.2
_WITNESSES = 3


@dataclass(frozen=True, eq=False)
class Ranking:
    kind: str
    rows: Indices
    """The one that a fix changes."""
    scores: Array
    partners: Indices | None
    usual_count: int
    """How many cases the default cut takes."""

    def shown_with(self, place: int, survey: Survey) -> list[int]:
        """Its partner, the neighbours that speak for the suggested class, or the nearest row."""
        if self.partners is not None:
            return [int(self.partners[place])]
        near = survey.neighbours[self.rows[place]]
        near = near[near >= 0]
        if self.kind != "suspect_label" or not (doubts := survey.doubts):
            return list(near[:1].tolist())
        codes = doubts.labels.codes[near]
        agree = (codes >= 0) & (doubts.labels.classes[codes] == doubts.suggested[self.rows[place]])
        return list(near[agree][:_WITNESSES].tolist())

    def taken(self, places: Indices, left_out: Callable[[Indices], Array]) -> Indices:
        """The rows that accepting these cases changes. `left_out` marks those that are gone.

        Of each group of look-alikes, the first that is still there stays.
        """
        rows = self.rows[places]
        if self.partners is None:
            return np.unique(rows[~left_out(rows)])
        if self.kind == "near_leak":
            return np.unique(rows[~left_out(rows) & ~left_out(self.partners[places])])
        members, groups = linked_groups(rows, self.partners[places])
        there = ~left_out(members)
        return np.delete(members[there], np.unique(groups[there], return_index=True)[1])


def rankings_of(survey: Survey) -> dict[str, Ranking]:
    """Only the kinds that the dataset gives the means for."""
    alike = survey.look_alikes
    rankings = [_duplicates(alike)]
    if alike.between:
        rankings.append(_leaks(alike, len(survey.remoteness)))
    if survey.doubts:
        rankings.append(_single("suspect_label", survey.doubts.scores, _LOWEST_DOUBT, SUSPECT_CUT))
    remoteness = survey.remoteness
    rankings.append(_single("outlier", remoteness, _LOWEST_REMOTENESS, outlier_cut(remoteness)))
    return {ranking.kind: ranking for ranking in rankings}


def _single(kind: str, scores: Array, lowest: float, cut: float) -> Ranking:
    rows = np.flatnonzero(scores > lowest)
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    return Ranking(kind, rows, scores[rows], None, int((scores >= cut).sum()))


def _paired(kind: str, parts: list[tuple[Array, Array, Array, float]]) -> Ranking:
    """Each part has rows, partners, scores and its own default cut. Cases above it come first."""
    rows, partners, scores = map(np.concatenate, zip(*(part[:3] for part in parts), strict=True))
    usual = np.concatenate([part[2] >= part[3] for part in parts])
    order = np.lexsort((-scores, ~usual))
    rows, partners = rows[order].astype(np.int64), partners[order].astype(np.int64)
    return Ranking(kind, rows, scores[order], partners, int(usual.sum()))


def _duplicates(alike: LookAlikes) -> Ranking:
    """The closest links that hold each group together, so that a case stands for one spare row."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    parts = []
    for split, matches in alike.within.items():
        start, length = alike.splits[split].start, len(matches.scores)
        rows, places = np.nonzero(matches.scores > _LOWEST_LIKENESS)
        ends = rows.astype(np.int32), matches.partners[rows, places] - start
        costs = 2 - matches.scores[rows, places].astype(np.float64)
        tree = minimum_spanning_tree(coo_array((costs, ends), (length, length))).tocoo()
        later, earlier = np.maximum(tree.row, tree.col), np.minimum(tree.row, tree.col)
        parts.append((later + start, earlier + start, (2 - tree.data).astype("f4"), matches.cut))
    return _paired("near_duplicate", parts)


def _leaks(alike: LookAlikes, length: int) -> Ranking:
    """Those of the training split, which is the one that may lose rows."""
    training = training_split(alike.splits)
    parts = []
    for other in (other for split, other in leak_pairs(alike) if split == training):
        matches = alike.between[training, other]
        scores = matches.scores[:, 0]
        rows = np.flatnonzero(scores > _LOWEST_LIKENESS)
        partners = matches.partners[rows, 0] + (0 if other else length)
        parts.append((rows + alike.splits[training].start, partners, scores[rows], matches.cut))
    return _paired("near_leak", parts)
