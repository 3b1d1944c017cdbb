"""Runs the checks that are asked for, and no others."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.likeness import LOOK_ALIKES
from npylens.base.remedies import Remedy
from npylens.base.threads import Work
from npylens.base.wording import counted, listed
from npylens.data.column import Array, Indices
from npylens.data.dataset import Dataset
from npylens.health.duplicates import duplicate_findings
from npylens.health.fill_values import fill_findings, may_have_fills
from npylens.health.finding import DROPPABLE, KINDS, LEAKS, Finding
from npylens.health.labels import label_findings
from npylens.health.leaks import comparable, leak_findings, matches_of, split_matches
from npylens.health.scan import FLAT, STRAYS, Request, scan
from npylens.health.split_fixes import with_fixes_for_all_splits
from npylens.health.strays import stray_findings
from npylens.health.subjects import Part, Table, tables_of
from npylens.health.values import value_findings


def check(
    data: Dataset,
    work: Work,
    against: Dataset | None = None,
    ranked: Sequence[Finding] | None = None,
) -> list[Finding]:
    """Every finding, gravest first. Splits, and other families of columns, are checked apart.

    `ranked` are the findings by similarity. With those, the other dataset may have pictures of
    another size, which cannot be identical.
    """
    tables = tables_of(data)
    if against and ranked is not None and not comparable(tables, tables_of(against)):
        against = None
    findings = [*_findings(tables, set(KINDS), work, against), *(ranked or ())]
    for table in tables:
        targets = set(table.labels)
        for part in table.parts:
            if part.role.kind == "class":
                of_labels = label_findings(part, part in targets, work.progress)
                findings += [replace(found, split=table.split) for found in of_labels]
    if _joins(data):
        findings = with_fixes_for_all_splits(findings, tables)
    elif len(data.families()) > 1:
        findings += _unequal_length(data)
        # Rows can be dropped or moved only in all columns alike.
        findings = [found if found.saved_bytes else replace(found, fix=None) for found in findings]
    return sorted(findings, key=lambda finding: list(KINDS).index(finding.kind))


def _joins(data: Dataset) -> bool:
    """Whether it has several splits that convert as one."""
    try:
        return len(data.joined().split_rows) > 1
    except NpylensError:
        return False


def rows_to_drop(
    data: Dataset,
    kinds: Collection[str],
    work: Work,
    against: Dataset | None = None,
    embedding: str | None = None,
    cut: float | None = None,
) -> Indices:
    """The rows of the findings of `kinds`, ascending, except the first of each duplicate.

    They count through all splits. Leaks are dropped from the training split alone.
    `embedding` and `cut` say which rows are look-alikes.
    """
    if unknown := [repr(kind) for kind in kinds if kind not in DROPPABLE]:
        raise NpylensError(
            f"Cannot drop {listed(unknown)}. The kinds that name rows to drop are: "
            f"{', '.join(DROPPABLE)}."
        )
    data = data.joined()
    if set(LEAKS) & set(kinds) and against is None and len(data.splits) == 1:
        raise NpylensError(
            "Dropping leaks needs the other dataset. Name it with " + Remedy("against") + "."
        )
    dropped = np.zeros(len(data), bool)
    tables = tables_of(data)
    findings = list(_findings(tables, set(kinds), work, against))
    if set(LOOK_ALIKES) & set(kinds):
        from npylens.health.similarity.rankings import look_alike_findings
        from npylens.health.similarity.survey import look_alikes_of

        other = against if "near_leak" in kinds else None
        alike = look_alikes_of(data, kinds, work.progress, other, embedding, cut)
        findings += look_alike_findings(alike)
    for finding in with_fixes_for_all_splits(findings, tables):
        if finding.kind in kinds and finding.fix:
            rows = finding.rows
            if finding.kind in ("duplicate", "near_duplicate"):
                rows = rows[rows != finding.groups]
            dropped[rows + (data.splits[finding.split].start if finding.split else 0)] = True
    return np.flatnonzero(dropped)


def _findings(
    tables: list[Table], kinds: set[str], work: Work, against: Dataset | None
) -> Iterator[Finding]:
    """All findings of `kinds` that need the pass over the values, and maybe others."""
    matches = split_matches(tables) if "leak" in kinds else []
    if against and "leak" in kinds:
        matches += matches_of(tables, tables_of(against))
    sides = [side for match in matches for side in (match.mine, match.theirs)]
    hashes: list[tuple[list[Part], Array]] = []
    eligible: dict[Table, Array] = {}
    for table in tables:
        findings, digests, eligible[table] = _check_table(table, kinds, table.inputs in sides, work)
        yield from (replace(found, split=table.split) for found in findings)
        if table.inputs in sides:
            hashes.append((table.inputs, digests))

    def known(side: list[Part]) -> Array | None:
        return next((digests for parts, digests in hashes if parts == side), None)

    for match in matches:
        leaks = leak_findings(
            match, known(match.mine), known(match.theirs), eligible[match.table], work
        )
        yield from (replace(found, split=match.table.split) for found in leaks)


def _check_table(
    table: Table, kinds: set[str], compared: bool, work: Work
) -> tuple[list[Finding], Array, Array]:
    """With the hashes of its inputs, and for each row whether repeating it matters."""
    findings: list[Finding] = []
    grouped = bool(table.inputs and kinds & {"duplicate", "label_conflict"})
    hashed = grouped or compared
    digests = np.zeros(table.length if hashed else 0, np.uint64)
    masks_only = bool(table.inputs) and all(part.role.kind == "mask" for part in table.inputs)
    eligible = np.full(table.length, not masks_only)
    requests = []
    for part in table.parts:
        is_input = table.is_input(part)
        profiled = _needs_profile(part, kinds) or (masks_only and is_input)
        if profiled or (hashed and is_input):
            requests.append(Request(part, hashed and is_input, profiled))
    for part, profile in scan(requests, digests, work):
        findings += value_findings(part, table, profile)
        if "stray_values" in kinds:
            findings += stray_findings(part, np.flatnonzero(profile.marks == STRAYS))
        if "fill_value" in kinds:
            findings += fill_findings(part, profile.suspects, work.progress)
        if masks_only and table.is_input(part):
            # Empty masks are normal, so they are no copies of each other.
            eligible |= profile.marks != FLAT
        del profile
    if grouped:
        findings += duplicate_findings(table, digests, eligible, kinds, work)
    return findings, digests, eligible


def _needs_profile(part: Part, kinds: set[str]) -> bool:
    if "non_finite" in kinds and part.column.value_dtype.kind in "fcOmM":
        return True
    if "fill_value" in kinds and may_have_fills(part):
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
