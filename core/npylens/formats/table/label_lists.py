"""Cells that hold several labels."""

import re
from collections.abc import Iterable

_QUOTED = r"""(?:'[^']*'|"[^"]*")"""
_QUOTED_LIST = re.compile(rf"[\[{{(]\s*(?:{_QUOTED}[,\s]*)+[\]}})]")


def label_separator(cells: Iterable[str]) -> str | None:
    """None stands for spaces, which may lie within labels that something else separates."""
    marks = {mark for cell in cells for mark in "|;," if mark in cell}
    return min(marks, key="|;,".index, default=None)


def labels_in(cell: str, separator: str | None) -> list[str]:
    if _QUOTED_LIST.fullmatch(cell):
        labels = [label[1:-1].strip() for label in re.findall(_QUOTED, cell)]
    elif cell[:1] + cell[-1:] in ("[]", "{}"):
        labels = [label.strip() for label in cell[1:-1].split(separator)]
    else:
        labels = [label.strip() for label in cell.split(separator)]
    return [label for label in labels if label]
