"""Applies the option `row_axis`, and says where rows were taken to lie."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from npylens.base.errors import NpylensError
from npylens.base.file_names import split_of, without_split
from npylens.base.remedies import Remedy
from npylens.base.wording import listed, shape_text
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry
from npylens.data.note import Guess, Note
from npylens.formats.found import Found, Opening
from npylens.formats.open_options import OpenOptions
from npylens.formats.row_axis import joined_along

_SMALLEST_SIDE = 8


def along_given_axes(arrays: list[Found], given_name: str, opening: Opening) -> list[Found]:
    """For the arrays of one source, before any part of their last axis is picked."""
    if not opening.options.row_axis:
        return arrays
    alone = sum(bool(found.as_stored or not found.refusal) for found in arrays) == 1
    turned = []
    for found in arrays:
        name = (
            given_name if given_name and alone else "_".join(filter(None, [given_name, found.name]))
        )
        keys = _keys_for(name, found, opening.options.row_axis)
        if keys and (found.as_stored or not found.refusal):
            opening.used.update(("row_axis", key) for key in keys)
            found = _turned(found, keys[0], opening.options.row_axis[keys[0]])
        turned.append(found)
    return turned


def _keys_for(name: str, found: Found, given: Mapping[str, int]) -> list[str]:
    """Its own name comes before the one that it shares with other splits."""
    keys = [name] if name in given else []
    if split := split_of(name) or (found.group.split if found.group else ""):
        joined = without_split(name, split).casefold()
        spellings = [joined] if joined else ["image", "data"]
        keys += [key for key in given if key.casefold() in spellings]
    return keys


def _turned(found: Found, key: str, axis: int) -> Found:
    group = found.group
    assert group
    if not axis and not found.as_stored:
        return found
    if found.stacked:
        raise NpylensError(
            Remedy("stack")
            + f" makes each file of {found.path} one row, so "
            + Remedy("row_axis", axis, key)
            + " cannot apply. Leave one of them out."
        )
    turned = joined_along(found.as_stored or [found], axis, group.probes)
    notes = tuple(dict.fromkeys(group.notes + turned.notes))
    turned = replace(turned, name=found.name, member=found.member, group=group, notes=notes)
    # Names that were matched to the labels say nothing of another axis.
    same_rows = turned.row_axis == found.row_axis
    return replace(turned, class_names=found.class_names) if same_rows else turned


def by_option_name(data: Dataset, options: OpenOptions) -> Iterator[tuple[str, str, Entry]]:
    """Each entry after its name in `row_axis` and its flat name, from the first split on."""
    in_splits = [flat for names in data.members.values() for flat in names.values()]
    for flat in dict.fromkeys([*in_splits, *data.entries]):
        entry = data.entries[flat]
        yield flat if flat in options.row_axis else entry.joined_name or flat, flat, entry


def with_row_axes_shown(data: Dataset, options: OpenOptions) -> Dataset:
    moved: dict[str, int] = {}
    doubted: dict[str, int] = {}
    notes = []
    lengths = {len(e.column) for e in data.entries.values() if len(e.column.shape) == 1}
    row_counts = {len(e.column) for e in data.entries.values()}
    for name, flat_name, entry in by_option_name(data, options):
        storage = entry.storage
        shape, last = storage.stored_shape, len(storage.stored_shape) - 1
        given = name in options.row_axis
        if not given and _is_row_of_labels(entry, row_counts):
            text = (
                f"{flat_name} is {shape_text(entry.column.shape)}. To make each value a row, use "
            )
            notes.append(Note(text + Remedy("row_axis", 1, name) + ".", columns=(flat_name,)))
        if last < 1 or (last == 1 and 1 in shape and not given):
            continue
        if storage.row_axis:
            if name not in moved and not given:
                text = (
                    f"{flat_name} is stored as {shape_text(shape)}, and its last axis is taken to "
                    "count the rows. To keep it as it is stored, use "
                )
                notes.append(Note(text + Remedy("row_axis", 0, name) + ".", columns=(flat_name,)))
            moved[name] = storage.row_axis
        elif not given and _looks_rows_last(entry, lengths):
            if name not in doubted:
                text = (
                    f"{flat_name} is {shape_text(shape)}, which looks as if its last axis counts "
                    "the rows. If so, use "
                )
                remedy = Remedy("row_axis", last, name)
                notes.append(Note(text + remedy + ".", columns=(flat_name,)))
            doubted[name] = last
        elif storage.row_axis is not None:
            doubted.setdefault(name, last)
    guesses = []
    for axis in sorted(set(moved.values())):
        others = {name: 0 for name in moved if moved[name] == axis}
        guesses.append(_guess(axis, others))
    if doubted:
        guesses.append(_guess(0, doubted))
    if not guesses and not notes:
        return data
    return replace(data, notes=(*data.notes, *notes), guesses=(*data.guesses, *guesses))


def _is_row_of_labels(entry: Entry, row_counts: set[int]) -> bool:
    """It is 1×N, beside a column of N rows."""
    shape = entry.column.shape
    return len(shape) == 2 and shape[0] == 1 and shape[1] > 1 and shape[1] in row_counts


def _looks_rows_last(entry: Entry, label_lengths: set[int]) -> bool:
    shape = entry.storage.stored_shape
    if (
        entry.role.single
        or entry.column.shape[1:] != shape[1:]
        or len(entry.column) in label_lengths
    ):
        return False
    if label_lengths:
        return shape[-1] in label_lengths and shape[-1] > 2 * _SMALLEST_SIDE
    square = len(shape) > 2 and shape[0] == shape[1] >= _SMALLEST_SIDE
    if len(shape) == 4:
        return square and shape[2] in (1, 3) and shape[3] > 4
    return square and len(shape) == 3 and shape[2] > 8 * shape[0]


def _guess(axis: int, others: Mapping[str, int]) -> Guess:
    """`others` has the other likely axis of each column."""
    correction = Remedy("row_axis")
    if len(others) == 1:
        ((name, other),) = others.items()
        correction = Remedy("row_axis", other, name)
    return Guess(f"rows of {listed(list(others), 3)} along axis {axis}", correction)
