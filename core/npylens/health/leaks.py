"""Rows that also occur in another split, or in a second dataset."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.threads import Work
from npylens.base.wording import counted, listed, shape_text
from npylens.data.column import Array, Concatenated
from npylens.data.derived import Mapped
from npylens.data.varying import as_varying
from npylens.health.finding import Finding, dropping
from npylens.health.identity import first_identical, occurring
from npylens.health.scan import hash_rows
from npylens.health.subjects import Part, Table, distinctive


@dataclass(frozen=True)
class Match:
    """Inputs of `table` and their counterparts, read in one shape and dtype."""

    table: Table
    mine: list[Part]
    other: Table
    theirs: list[Part]
    between_splits: bool = False


def split_matches(tables: list[Table]) -> list[Match]:
    """Each split with each later one. Rows of different forms cannot be identical."""
    pairs = combinations([table for table in tables if table.split], 2)
    matches = (_match(table, other) for table, other in pairs if table.split != other.split)
    return [replace(match, between_splits=True) for match in matches if match]


def _match(table: Table, other: Table) -> Match | None:
    pairs = _pair(table.inputs, other)
    shared = [mine for mine, _ in pairs]
    # Two tables that share only some of their columns agree in those by chance.
    whole = len(shared) >= min(len(table.inputs), len(other.inputs))
    if not distinctive(shared) or not (whole or any(part.rich for part in shared)):
        return None
    mine, theirs = zip(*(_made_alike(*pair) for pair in pairs), strict=True)
    return Match(table, list(mine), other, list(theirs))


def comparable(tables: list[Table], others: list[Table]) -> bool:
    return any(_match(table, other) for table in tables for other in others)


def matches_of(tables: list[Table], others: list[Table]) -> list[Match]:
    """Refuses datasets that cannot be compared, since no finding would read as no leak."""
    matches = [match for table in tables for other in others if (match := _match(table, other))]
    if matches or not tables or not others:
        return matches
    inputs = [part for table in tables for part in table.inputs]
    if not inputs:
        raise NpylensError(
            f"Cannot look for leaks in {_described([p for t in tables for p in t.parts])}: such "
            "values repeat by chance. Open the images or features too, or set a role with "
            + Remedy("role")
            + "."
        )
    raise NpylensError(
        f"Cannot look for leaks: {_described(inputs)} has no counterpart with rows of that shape "
        f"in the other dataset, which has {_described([p for t in others for p in t.parts])}. "
        "Choose a dataset with rows of the same shape."
    )


def _described(parts: list[Part]) -> str:
    return listed(
        [f"{p.name} ({shape_text(p.column.row_shape)} {p.column.value_dtype})" for p in parts]
    )


def _pair(inputs: list[Part], other: Table) -> list[tuple[Part, Part]]:
    """By row shape. Among equal shapes, inputs come first, then equal names, then the order."""
    found: dict[Part, Part] = {}
    for pool in (other.inputs, other.parts):
        named = [mine for mine in inputs if pool is other.inputs or mine.values == 1]
        found |= _pair_by_name([mine for mine in named if mine not in found], _free(pool, found))
        found |= _pair_by_order([mine for mine in inputs if mine not in found], _free(pool, found))
    return [(mine, found[mine]) for mine in inputs if mine in found]


def _free(pool: list[Part], found: dict[Part, Part]) -> list[Part]:
    taken = set(found.values())
    return [part for part in pool if part not in taken and not part.role.single]


def _pair_by_name(inputs: list[Part], free: list[Part]) -> dict[Part, Part]:
    by_name: dict[str, list[Part]] = defaultdict(list)
    for part in free:
        by_name[_own_name(part)].append(part)
    found = {}
    for mine in inputs:
        twins = by_name[_own_name(mine)]
        if twins and _comparable(mine, twins[0]):
            found[mine] = twins.pop(0)
    return found


def _pair_by_order(inputs: list[Part], free: list[Part]) -> dict[Part, Part]:
    """A wide table has many parts but few forms, so one part stands for all of its form."""
    places = {part: place for place, part in enumerate(free)}
    offered, waiting = _by_form(free), _by_form(inputs)
    found = {}
    for mine in inputs:
        fitting = [alike for alike in offered.values() if alike and _comparable(mine, alike[0])]
        rivals = [alike for alike in waiting.values() if alike and _comparable(mine, alike[0])]
        # Single values all have one shape, so their order counts only if none is left over.
        if fitting and (mine.values > 1 or sum(map(len, fitting)) == sum(map(len, rivals))):
            found[mine] = min(fitting, key=lambda alike: places[alike[0]]).popleft()
            waiting[_form(mine)].popleft()
    return found


def _by_form(parts: list[Part]) -> dict[Hashable, deque[Part]]:
    forms: dict[Hashable, deque[Part]] = defaultdict(deque)
    for part in parts:
        forms[_form(part)].append(part)
    return forms


def _form(part: Part) -> Hashable:
    """All that `_comparable` looks at."""
    dtype = part.column.value_dtype
    return part.column.row_shape, dtype.kind if dtype.kind in "SU" else dtype


def _own_name(part: Part) -> str:
    return part.plain_name.rpartition("::")[2].casefold()


def _comparable(mine: Part, theirs: Part) -> bool:
    """Axes of length 1 do not count, and a flat row matches any row of its size."""
    if mine.column.varying or theirs.column.varying:
        numbers = all(part.column.value_dtype.kind in "biufc" for part in (mine, theirs))
        shapes = mine.column.row_shape, theirs.column.row_shape
        axes_fit = all(a == b or None in (a, b) for a, b in zip(*shapes, strict=False))
        return numbers and axes_fit and len(shapes[0]) == len(shapes[1])
    one, other = ([n for n in part.column.sample_shape if n != 1] for part in (mine, theirs))
    fits = one == other or (mine.values == theirs.values and 1 in (len(one), len(other)))
    kinds = {mine.column.dtype.kind, theirs.column.dtype.kind}
    related = kinds <= set("biufc") or kinds <= set("SU") or kinds == {"M"}
    return fits and (related or mine.column.dtype == theirs.column.dtype)


def _made_alike(mine: Part, theirs: Part) -> tuple[Part, Part]:
    one, other = mine.column.value_dtype, theirs.column.value_dtype
    # A float32 copy of a float64 row is still that row.
    dtype = min(one, other) if one.kind == other.kind == "f" else np.result_type(one, other)
    if mine.column.varying or theirs.column.varying:
        return _as_varying(mine, dtype), _as_varying(theirs, dtype)
    shape = mine.column.sample_shape
    return _read_as(mine, shape, dtype), _read_as(theirs, shape, dtype)


def _as_varying(part: Part, dtype: np.dtype[Any]) -> Part:
    column = as_varying(part.column, dtype)
    return part if column is part.column else Part(part.name, column, part.role)


def _read_as(part: Part, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Part:
    if (part.column.sample_shape, part.column.dtype) == (shape, dtype):
        return part
    column = Mapped(part.column, partial(_convert, shape, dtype), shape, dtype)
    return Part(part.name, column, part.role)


def _convert(shape: tuple[int, ...], dtype: np.dtype[Any], rows: Array) -> Array:
    if (rows.dtype.kind, dtype.kind) == ("S", "U"):
        rows = np.strings.decode(rows, "utf-8", "surrogateescape")
    with np.errstate(over="ignore"):
        return rows.reshape(len(rows), *shape).astype(dtype)


def leak_findings(
    match: Match, digests: Array | None, others: Array | None, eligible: Array, work: Work
) -> Iterator[Finding]:
    """`digests` and `others` are those of the two sides, if they were hashed already."""
    if digests is None:
        digests = hash_rows(match.mine, work)
    if others is None:
        others = hash_rows(match.theirs, work)
    rows = occurring(digests, np.sort(others))
    rows = rows[eligible[rows]]
    # With the other dataset's rows in front, the first of a group is a partner if any is.
    columns = [
        Concatenated([theirs.column, mine.column])
        for mine, theirs in zip(match.mine, match.theirs, strict=True)
    ]
    candidates = np.append(occurring(others, np.sort(digests[rows])), rows + len(others))
    firsts = first_identical(columns, candidates, np.append(others, digests), work)
    partners = firsts[len(firsts) - len(rows) :]
    leaked = partners < len(others)
    if count := int(leaked.sum()):
        name, other = match.mine[0].name, match.theirs[0].name
        partner_split = match.other.split if match.between_splits else ""
        place = f"the split {partner_split}" if partner_split else "the other dataset"
        message = (
            f"{listed([part.name for part in match.mine], 4)} shares {counted(count, 'row')} with "
            f"{listed([part.name for part in match.theirs], 4)} of {place}. "
            "A model that is tested on rows it trained on looks better than it is."
        )
        yield Finding(
            "leak",
            name,
            count,
            message,
            rows[leaked],
            dropping("leak"),
            partners=partners[leaked],
            partner_column=other,
            partner_split=partner_split,
        )
