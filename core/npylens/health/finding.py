"""What a check reports, and its JSON form."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

import numpy as np

from npylens.data.column import Array, Indices

FORMAT_VERSION = 1

KINDS = {
    "unequal_length": "Columns of unequal length",
    "non_finite": "NaN or infinity",
    "fill_value": "Fill values",
    "stray_values": "Stray values in masks",
    "leak": "Rows in both datasets",
    "label_conflict": "Conflicting labels",
    "duplicate": "Duplicates",
    "near_leak": "Leaked look-alikes",
    "near_duplicate": "Look-alikes",
    "suspect_label": "Doubtful labels",
    "outlier": "Outliers",
    "zero_tail": "Zeros at the end",
    "constant": "Blank rows",
    "out_of_range": "Rows on another scale",
    "not_one_hot": "Rows that are not one-hot",
    "dead_channel": "Values that never change",
    "label_spelling": "Stray spellings",
    "label_numbering": "Gaps in the class numbers",
    "sorted_labels": "Sorted by class",
    "imbalance": "Imbalanced classes",
    "wide_dtype": "Bytes stored as floats",
    "grey_as_colour": "Grey stored as colour",
}
"""Each kind's title, gravest first."""

DROPPABLE = (
    "non_finite",
    "constant",
    "duplicate",
    "label_conflict",
    "leak",
    "out_of_range",
    "zero_tail",
    "near_duplicate",
    "near_leak",
)
LEAKS = ("leak", "near_leak")


@dataclass(frozen=True)
class Fix:
    """A step that answers a finding. "grey" keeps one of three identical channels."""

    action: Literal["drop", "shuffle", "balance", "narrow", "grey"]
    label: str
    """For its button."""
    kind: str = ""
    """The kind of finding whose rows "drop" leaves out."""
    column: str = ""
    dtype: str = ""


def dropping(kind: str, label: str = "Drop these rows") -> Fix:
    return Fix("drop", label, kind=kind)


@dataclass(frozen=True, eq=False)
class Finding:
    kind: str
    column: str
    """One column, the first if the finding spans several. A field is `column::field`."""
    count: int
    """How many rows it touches."""
    message: str
    rows: Indices = field(default_factory=lambda: np.zeros(0, np.int64))
    """Ascending. Empty when the finding is about the whole column."""
    fix: Fix | None = None
    groups: Indices | None = None
    """For duplicates and conflicts: for each of `rows`, the first row that is identical to it."""
    partners: Indices | None = None
    """For a leak: for each of `rows`, the first identical row of the other dataset."""
    partner_column: str = ""
    saved_bytes: int = 0
    """What a lossless conversion would save."""
    split: str = ""
    """The split that `rows` count in, if the dataset has several."""
    partner_split: str = ""
    """For a leak between splits, the one that `partners` count in."""
    scores: Array | None = None
    """For a ranking: for each of `rows`, higher for more suspect."""
    suggested: Array | None = None
    """For doubtful labels: for each of `rows`, the likelier one."""

    @property
    def title(self) -> str:
        return KINDS[self.kind]

    def ranking(self) -> Indices:
        """Places in `rows`, the most suspect first. A group stays together."""
        assert self.scores is not None
        if self.groups is None:
            return np.argsort(-self.scores, kind="stable")
        firsts, group = np.unique(self.groups, return_inverse=True)
        best = np.zeros(len(firsts))
        np.maximum.at(best, group, self.scores)
        return np.lexsort((group, -best[group]))

    def side_by_side(self) -> Indices:
        """The rows in the order to show them: identical ones next to each other."""
        if self.scores is not None:
            return self.rows[self.ranking()]
        if self.groups is None:
            return self.rows
        return self.rows[np.argsort(self.groups, kind="stable")]


def findings_json(findings: Sequence[Finding], most_rows: int | None = 1000) -> dict[str, Any]:
    """Lists the first `most_rows` rows of each finding, or all of them for None."""
    return {
        "format_version": FORMAT_VERSION,
        "findings": [_as_json(finding, slice(most_rows)) for finding in findings],
    }


def _as_json(finding: Finding, first: slice) -> dict[str, Any]:
    listed = first if finding.scores is None else finding.ranking()[first]
    entry: dict[str, Any] = {
        "kind": finding.kind,
        "column": finding.column,
        "count": finding.count,
        "message": finding.message,
        "rows": finding.rows[listed].tolist(),
        "fix": finding.fix and {key: text for key, text in asdict(finding.fix).items() if text},
    }
    if finding.groups is not None:
        entry["groups"] = finding.groups[listed].tolist()
    if finding.partners is not None:
        entry["partners"] = finding.partners[listed].tolist()
        entry["partner_column"] = finding.partner_column
    if finding.scores is not None:
        entry["scores"] = finding.scores[listed].astype(float).round(4).tolist()
    if finding.suggested is not None:
        entry["suggested"] = finding.suggested[listed].tolist()
    if finding.saved_bytes:
        entry["saved_bytes"] = finding.saved_bytes
    if finding.split:
        entry["split"] = finding.split
    if finding.partner_split:
        entry["partner_split"] = finding.partner_split
    return entry
