"""Identical rows within a dataset, and their labels."""

from collections.abc import Collection, Iterator

import numpy as np

from npylens.base.threads import Work
from npylens.base.wording import counted, listed
from npylens.data.column import Array, Indices
from npylens.health.finding import Finding, dropping
from npylens.health.identity import first_identical, repeated, same_rows
from npylens.health.subjects import Table


def duplicate_findings(
    table: Table, digests: Array, eligible: Array, kinds: Collection[str], work: Work
) -> Iterator[Finding]:
    """`eligible` tells for each row whether repeating it matters."""
    rows = repeated(digests)
    rows = rows[eligible[rows]]
    firsts = first_identical([part.column for part in table.inputs], rows, digests, work)
    rows, firsts = _whole_groups(rows, firsts, rows != firsts, table.length)
    if not len(rows):
        return
    names = [part.name for part in table.inputs]
    groups = int(np.count_nonzero(rows == firsts))
    message = (
        f"{len(rows):,} rows are duplicates in {listed(names, 4)}: {counted(groups, 'group')} of "
        f"identical rows, with {counted(len(rows) - groups, 'extra copy', 'extra copies')}. "
        "Copies weigh more in training, and can land on both sides of a split."
    )
    fix = dropping("duplicate", "Keep the first of each")
    yield Finding("duplicate", names[0], len(rows), message, rows, fix, groups=firsts)
    if "label_conflict" in kinds:
        yield from _conflicts(table, rows, firsts, work)


def _conflicts(table: Table, rows: Indices, firsts: Indices, work: Work) -> Iterator[Finding]:
    differs, names = np.zeros(len(rows), bool), []
    for part in table.labels:
        if not (same := same_rows([part.column], rows, firsts, work)).all():
            differs |= ~same
            names.append(part.name)
    if not names:
        return
    rows, firsts = _whole_groups(rows, firsts, differs, table.length)
    message = (
        f"{len(rows):,} rows, in {counted(int(np.count_nonzero(rows == firsts)), 'group')}, are "
        f"identical in {listed([part.name for part in table.inputs], 4)} but differ in "
        f"{listed(names, 4)}. No model can get them all right, so a label is probably wrong."
    )
    fix = dropping("label_conflict")
    yield Finding("label_conflict", names[0], len(rows), message, rows, fix, groups=firsts)


def _whole_groups(
    rows: Indices, firsts: Indices, picked: Array, length: int
) -> tuple[Indices, Indices]:
    """Keeps the groups that have a picked row."""
    wanted = np.zeros(length, bool)
    wanted[firsts[picked]] = True
    kept = wanted[firsts]
    return (rows, firsts) if kept.all() else (rows[kept], firsts[kept])
