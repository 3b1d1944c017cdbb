"""The same NAME twice: the second source's rows follow those of the first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.column import Array, Column, Concatenated
from npylens.data.derived import Mapped
from npylens.data.dtypes import common_dtype
from npylens.data.note import Note
from npylens.data.varying import as_varying, form_text, with_channels
from npylens.formats.found import Found, Opening
from npylens.opening.source import Source


def in_rounds(sources: Sequence[Source]) -> list[list[Source]]:
    """The first source of each name, then the second of each, and so on.

    A round is opened on its own, so that pictures are paired only with the masks of their round.
    """
    rounds: list[list[Source]] = [[]]
    seen: Counter[str] = Counter()
    for source in sources:
        if seen[source.name] == len(rounds):
            rounds.append([])
        rounds[seen[source.name]].append(source)
        seen[source.name] += bool(source.name)
    return rounds


def appended(rounds: Sequence[list[Found]], opening: Opening) -> list[Found]:
    if len(rounds) == 1:
        return rounds[0]
    parts = {found.name: [found] for found in rounds[0]}
    for found in (found for later in rounds[1:] for found in later):
        if found.name not in parts:
            raise NpylensError(
                f"{found.path} cannot be appended: it gives {found.name}, and the sources before "
                f"it give {listed(list(parts))}. Pick the same arrays of each, as NAME=PATH::PART."
            )
        parts[found.name].append(found)
    opening.notes += _unpaired(list(parts.values()))
    return [_joined(own, opening) if len(own) > 1 else own[0] for own in parts.values()]


def _unpaired(columns: Sequence[list[Found]]) -> Iterator[Note]:
    """Columns of one length whose rows would still not belong together."""
    by_lengths: dict[tuple[tuple[int, ...], str], list[Found]] = {}
    for parts in columns:
        by_lengths.setdefault((tuple(len(p.column) for p in parts), _split(parts[0])), parts)
    for ((ours, split), one), ((theirs, other_split), other) in combinations(by_lengths.items(), 2):
        if sum(ours) != sum(theirs) or split != other_split:
            continue
        a, b = one[0].name, other[0].name
        if len(ours) == len(theirs):
            text = (
                f"The sources of {a} have {listed(ours)} rows, but those of {b} {listed(theirs)}, "
                "so their rows would be paired wrongly. Give them in the same order."
            )
            yield Note(text, "unpaired", columns=(a, b))
        elif any(_is_unordered(part) for part in (*one, *other)):
            text = (
                f"Nothing says which row of {a} belongs to which of {b}: the order of a folder is "
                "no guide. Give each folder a table of file names, and name that column with "
            )
            yield Note(text + Remedy("id") + ".", "unpaired", columns=(a, b))


def _split(found: Found) -> str:
    return found.split or (found.group.split if found.group and not found.group.given_name else "")


def _is_unordered(found: Found) -> bool:
    return bool(found.group and found.group.has_a_file_a_row and not found.group.ordered)


def _joined(parts: list[Found], opening: Opening) -> Found:
    first, notes = parts[0], [note for part in parts for note in part.notes]
    class_names, columns = _numbered_alike(parts)
    column = _end_to_end(columns, parts, opening)
    dtypes = sorted({str(part.column.value_dtype) for part in parts})
    if len(dtypes) > 1 and column.value_dtype.kind not in "SU":
        text = f"The sources of {first.name} are {listed(dtypes)}; they are read as"
        notes.append(Note(f"{text} {column.value_dtype}."))
    one_history = all(part.history == first.history for part in parts)
    if not one_history:
        text = f"The sources of {first.name} have not been through the same steps, so their values"
        notes.append(Note(text + " may be scaled or numbered differently."))
    return replace(
        first,
        column=column,
        medium=replace(first.medium, mappable=False),
        size=sum(part.size for part in parts),
        notes=tuple(notes),
        role=max(parts, key=lambda part: len(part.column.row_shape)).role,
        class_names=class_names,
        shard_rows=(),
        shard_count=sum(part.shard_count for part in parts),
        promised_rows=0,
        checks=tuple(check for part in parts for check in part.checks),
        history=first.history if one_history else (),
    )


def _numbered_alike(parts: list[Found]) -> tuple[tuple[str, ...], list[Column]]:
    """A class keeps the number that it has first. One that comes later gets the next."""
    names = tuple(dict.fromkeys(name for part in parts for name in part.class_names))
    numbers, columns = {name: number for number, name in enumerate(names)}, []
    for part in parts:
        column = part.column
        if part.class_names != names[: len(part.class_names)]:
            if column.dtype.kind not in "iu" or column.row_values > 1:
                raise NpylensError(
                    f"{part.path} cannot be appended to {part.name}: its classes are "
                    f"{listed(part.class_names)}, not {listed(parts[0].class_names)}. Convert it "
                    "first, with " + Remedy("fitted") + "."
                )
            table = np.array([numbers[name] for name in part.class_names], np.int64)
            column = Mapped(column, partial(_renumbered, table), column.sample_shape, table.dtype)
        columns.append(column)
    return names, columns


def _renumbered(table: Array, values: Array) -> Array:
    """A value that names no class, such as -1, stays."""
    known = (values >= 0) & (values < len(table))
    return np.where(known, table.take(values.astype(np.int64), mode="clip"), values)


def _end_to_end(columns: list[Column], parts: list[Found], opening: Opening) -> Column:
    files = all(part.medium.resizes for part in parts)
    options = opening.options
    if (options.resize or options.grey) and not files and any(p.medium.resizes for p in parts):
        raise _unlike(parts, "Convert the picture files to an array first.")
    if files and {part.role.partition(":")[2] for part in parts} == {"hw", "hwc"}:
        columns = [c if len(c.row_shape) > 2 else with_channels(c, 3) for c in columns]
    # np.array([]) is float64 with no row shape, whatever it was meant to hold.
    columns = [column for column in columns if len(column)] or columns[:1]
    dtype = common_dtype(columns, look=all(part.medium.headings for part in parts))
    if dtype is None:
        raise _unlike(parts, "No dtype holds both exactly: save them with one.")
    if len({tuple(map(str.casefold, part.headings)) for part in parts if part.headings}) > 1:
        raise _unlike(parts, "Pick the same columns of each table.")
    shapes = {column.row_shape for column in columns}
    if len(shapes) == 1 and not any(column.varying for column in columns):
        return Concatenated(columns, dtype)
    ranks = {len(shape) for shape in shapes}
    pictures = len(ranks) == 1 and min(ranks) > 1 and len({s[2:] for s in shapes}) == 1
    may_vary = any(column.varying for column in columns) and not files
    may_vary = may_vary or (files and pictures) or (bool(options.resize) and min(ranks) > 1)
    if len(ranks) > 1 or dtype.kind not in "biufc" or not may_vary:
        way_out = "Save them with one shape of row"
        raise _unlike(parts, way_out + (", or use " + Remedy("resize") if pictures else "") + ".")
    return Concatenated([as_varying(column, dtype) for column in columns])


def _unlike(parts: list[Found], way_out: str) -> NpylensError:
    forms = [
        f"{part.path} is {form_text(part.column)}"
        + (f" of {listed(part.headings)}" if part.headings else "")
        for part in parts
    ]
    return NpylensError(
        f"The sources of {parts[0].name} cannot be appended to one another: {listed(forms, 4)}. "
        + way_out,
        details=forms,
    )
