"""Runs the checks that are asked for, and no others."""

from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.threads import Work
from npylens.base.wording import counted, listed
from npylens.data.column import Indices
from npylens.data.dataset import Dataset
from npylens.health.duplicates import duplicate_findings
from npylens.health.finding import DROPPABLE, KINDS, Finding
from npylens.health.labels import label_findings
from npylens.health.leaks import Match, leak_findings, matches_of
from npylens.health.scan import FLAT, Request, scan
from npylens.health.subjects import Part, Table, tables_of
from npylens.health.values import value_findings


def check(data: Dataset, work: Work, against: Dataset | None = None) -> list[Finding]:
    """Every finding, gravest first. Families of columns are checked apart."""
    tables = tables_of(data)
    findings = list(_findings(tables, set(KINDS), work, against))
    for table in tables:
        for part in table.parts:
            if part.role.kind == "class":
                findings += label_findings(part, part in table.labels, work.progress)
    if len(data.families()) > 1:
        findings += _unequal_length(data)
        # Rows can be dropped or moved only in all columns alike.
        findings = [found if found.saved_bytes else replace(found, fix=None) for found in findings]
    return sorted(findings, key=lambda finding: list(KINDS).index(finding.kind))


def rows_to_drop(
    data: Dataset, kinds: Collection[str], work: Work, against: Dataset | None = None
) -> Indices:
    """The rows of the findings of `kinds`, ascending, except the first of each duplicate."""
    if unknown := [repr(kind) for kind in kinds if kind not in DROPPABLE]:
        raise NpylensError(
            f"Cannot drop {listed(unknown)}. The kinds that name rows to drop are: "
            f"{', '.join(DROPPABLE)}."
        )
    if "leak" in kinds and against is None:
        raise NpylensError(
            "Dropping leaks needs the other dataset. Name it with " + Remedy("against") + "."
        )
    dropped = np.zeros(len(data), bool)
    for finding in _findings(tables_of(data), set(kinds), work, against):
        if finding.kind in kinds and finding.fix:
            rows = finding.rows
            dropped[rows[rows != finding.groups] if finding.kind == "duplicate" else rows] = True
    return np.flatnonzero(dropped)


def _findings(
    tables: list[Table], kinds: set[str], work: Work, against: Dataset | None
) -> Iterator[Finding]:
    """All findings of `kinds` that need the pass over the values, and maybe others."""
    matches = matches_of(tables, tables_of(against)) if against and "leak" in kinds else []
    for table in tables:
        yield from _check_table(table, kinds, [m for m in matches if m.table is table], work)


def _check_table(
    table: Table, kinds: set[str], matches: list[Match], work: Work
) -> Iterator[Finding]:
    grouped = bool(table.inputs and kinds & {"duplicate", "label_conflict"})
    hashed = grouped or any(match.mine == table.inputs for match in matches)
    digests = np.zeros(table.length if hashed else 0, np.uint64)
    masks_only = bool(table.inputs) and all(part.role.kind == "mask" for part in table.inputs)
    eligible = np.full(table.length, not masks_only)
    requests = []
    for part in table.parts:
        is_input = part in table.inputs
        profiled = _needs_profile(part, kinds) or (masks_only and is_input)
        if profiled or (hashed and is_input):
            requests.append(Request(part, hashed and is_input, profiled))
    for part, profile in scan(requests, digests, work):
        yield from value_findings(part, table, profile)
        if masks_only and part in table.inputs:
            # Empty masks are normal, so they are no copies of each other.
            eligible |= profile.marks != FLAT
        del profile
    if grouped:
        yield from duplicate_findings(table, digests, eligible, kinds, work)
    for match in matches:
        known = digests if match.mine == table.inputs else None
        yield from leak_findings(match, known, eligible, work)


def _needs_profile(part: Part, kinds: set[str]) -> bool:
    if "non_finite" in kinds and part.column.dtype.kind in "fcO":
        return True
    return part.role.kind != "class" and bool(kinds & {"constant", "out_of_range", "zero_tail"})


def _unequal_length(data: Dataset) -> Iterator[Finding]:
    """An archive of x_train, y_train, x_test and y_test leaves no column without a partner."""
    groups = data.groups()
    alone = [names[0] for names in groups.values() if len(names) == 1]
    if alone and len(groups) > 1:
        name = min(alone, key=lambda name: len(data[name]))
        lengths = [f"{listed(names, 4)}: {counted(rows, 'row')}" for rows, names in groups.items()]
        message = (
            f"The columns differ in length ({listed(lengths)}), so their rows cannot be paired. "
            "Each length was checked on its own."
        )
        yield Finding("unequal_length", name, len(data[name]), message)
