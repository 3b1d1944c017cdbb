"""Turns scores into findings, by a cut, and into the arrays of a scores file."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from npylens.base.file_names import in_split_order
from npylens.base.wording import counted
from npylens.data.column import Array, Indices
from npylens.health.finding import Finding, dropping
from npylens.health.similarity.survey import AGAINST, LookAlikes, Survey

SUSPECT_CUT = 0.98
_FENCE = 3
_LEAST_REMOTENESS = 1.5
_MOST_OUTLIERS = 0.05


def outlier_cut(remoteness: Array) -> float:
    """A fence as in a box plot. Where the distances have a long tail, the last twentieth."""
    low, high, last = np.quantile(remoteness, [0.25, 0.75, 1 - _MOST_OUTLIERS])
    fence = max(high + _FENCE * (high - low), _LEAST_REMOTENESS)
    return float(max(fence, min(last, 2 * fence)))


def findings_of(survey: Survey) -> Iterator[Finding]:
    alike = survey.look_alikes
    yield from look_alike_findings(alike)
    cut = outlier_cut(survey.remoteness)
    for split, members in alike.splits.items():
        here, named = slice(members.start, members.stop), split if len(alike.splits) > 1 else ""
        if (doubts := survey.doubts) and len(rows := _reaching(doubts.scores[here], SUSPECT_CUT)):
            name = doubts.labels.name
            yield Finding(
                "suspect_label",
                name,
                len(rows),
                f"Another class seems far likelier than the one in {name} for "
                f"{_some(rows, named)}. Look at them before you change any.",
                rows,
                split=named,
                scores=doubts.scores[here][rows],
                suggested=doubts.suggested[here][rows],
            )
        if len(rows := _reaching(survey.remoteness[here], cut)):
            yield Finding(
                "outlier",
                alike.column,
                len(rows),
                f"Nothing else is like {_some(rows, named)}. Such a row may be broken, or only "
                "rare.",
                rows,
                split=named,
                scores=survey.remoteness[here][rows],
            )


def _reaching(scores: Array, cut: float) -> Indices:
    return np.flatnonzero(scores >= cut)


def _some(rows: Indices, split: str) -> str:
    return counted(len(rows), "row") + (f" of the split {split}" if split else "")


def leak_pairs(alike: LookAlikes) -> list[tuple[str, str]]:
    """As for exact leaks: each split with each later one, and with the second dataset."""
    splits = in_split_order(alike.splits)
    pairs = [*combinations(splits, 2), *((split, AGAINST) for split in splits)]
    return [pair for pair in pairs if pair in alike.between]


def look_alike_findings(alike: LookAlikes) -> Iterator[Finding]:
    several, name = len(alike.splits) > 1, alike.column
    for split, matches in alike.within.items():
        rows, firsts = matches.groups(matches.cut, alike.splits[split].start)
        if len(rows):
            yield Finding(
                "near_duplicate",
                name,
                len(rows),
                f"{_some(rows, split if several else '')} look like copies of each other, in "
                f"{counted(int((rows == firsts).sum()), 'group')}. Some may only be similar.",
                rows,
                dropping("near_duplicate", "Keep the first of each group"),
                groups=firsts,
                split=split if several else "",
                scores=matches.scores[rows, 0],
            )
    for split, other in leak_pairs(alike):
        matches = alike.between[split, other]
        if len(rows := _reaching(matches.scores[:, 0], matches.cut)):
            start = alike.splits[other].start if other else 0
            place = f"the split {other}" if other else "the other dataset"
            yield Finding(
                "near_leak",
                name,
                len(rows),
                f"There is a look-alike in {place} for {_some(rows, split if several else '')}. "
                "If they are copies, a model looks better in its test than it is.",
                rows,
                dropping("near_leak"),
                partners=matches.partners[rows, 0].astype(np.int64) - start,
                partner_column=name if other else alike.other_column,
                split=split if several else "",
                partner_split=other,
                scores=matches.scores[rows, 0],
            )


def score_arrays(survey: Survey) -> dict[str, Array]:
    """A kind that the dataset gives no means to score is all zero, with -1 for its partners."""
    alike, length = survey.look_alikes, len(survey.remoteness)
    against = any(other == AGAINST for _, other in alike.between)
    leaks = [(s, m) for (s, other), m in alike.between.items() if (other == AGAINST) == against]
    arrays: dict[str, Array] = {}
    for kind, found in ("near_duplicate", list(alike.within.items())), ("near_leak", leaks):
        scores, partners = np.zeros(length, np.float32), np.full(length, -1)
        for split, matches in found:
            here = slice(alike.splits[split].start, alike.splits[split].stop)
            better = (matches.scores[:, 0] > scores[here]) | (partners[here] < 0)
            scores[here][better] = matches.scores[better, 0]
            partners[here][better] = matches.partners[better, 0]
        arrays |= {kind: scores, f"{kind}_partner": partners}
    doubts = survey.doubts
    return arrays | {
        "suspect_label": doubts.scores if doubts else np.zeros(length, np.float32),
        "suggested": doubts.suggested if doubts else np.full(length, -1),
        "outlier": survey.remoteness,
        "neighbours": survey.neighbours,
    }
