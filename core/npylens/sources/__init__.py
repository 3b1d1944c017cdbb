"""Opens whatever the user names as a Dataset."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from npylens.dataset import Dataset, Entry, Note
from npylens.errors import NpylensError
from npylens.guess import guess_role
from npylens.progress import Progress
from npylens.roles import Role, parse_role
from npylens.sources.by_name import join_by_name
from npylens.sources.companions import companion_labels
from npylens.sources.found import Found, Opening
from npylens.sources.gathering import Gathering
from npylens.sources.raw import raw_suggestions
from npylens.sources.shards import unpaired_shards
from npylens.sources.spec import OpenOptions, Source
from npylens.wording import listed

__all__ = ["OpenOptions", "Source", "companion_labels", "open_sources", "raw_suggestions"]

# Of the notes of one kind on a column, such as one for each of many cut-off shards.
_MOST_NOTES = 3


def open_sources(sources: Sequence[Source], options: OpenOptions, progress: Progress) -> Dataset:
    """Damage that still leaves something to show is a note, not an error."""
    if not sources:
        raise NpylensError("There is nothing to open. Name a file, a folder or a pattern.")
    opening = Opening(options, progress)
    gathering = Gathering(opening)
    arrays = _uniquely_named(gathering.arrays_of(sources))
    arrays = join_by_name(arrays, opening)
    names = [found.name for found in arrays]
    for flag, given in (("--role", options.role), ("--classes", options.classes)):
        if unknown := [name for name in given if name not in names]:
            raise NpylensError(
                f"{flag} names {listed(unknown)}, but there is no such column. "
                f"The columns are: {listed(names, 20)}."
            )
    entries = {}
    for found in arrays:
        progress.check()
        class_names = tuple(options.classes.get(found.name, found.class_names))
        entries[found.name] = Entry(found.column, _role(found, options), found.storage, class_names)
    notes = (*_column_notes(arrays), *dict.fromkeys(opening.notes), *unpaired_shards(arrays))
    return Dataset(entries, list(gathering.files.values()), notes)


def _uniquely_named(arrays: list[Found]) -> list[Found]:
    uses = Counter(found.name for found in arrays)
    # Labels made from folder names give way to those that the user has named.
    arrays = [
        replace(found, name=found.member if "_" in found.member else "folder")
        if found.format == "folder names" and uses[found.name] > 1
        else found
        for found in arrays
    ]
    seen: dict[str, Found] = {}
    for found in arrays:
        if found.name in seen:
            raise NpylensError(
                f"Two columns would be named {found.name}: from {seen[found.name].path} and from "
                f"{found.path}. Give each its own name, as NAME=PATH."
            )
        seen[found.name] = found
    return arrays


def _role(found: Found, options: OpenOptions) -> Role:
    if text := options.role.get(found.name):
        return parse_role(text, found.name, found.column)
    if found.role:
        with suppress(NpylensError):
            return parse_role(found.role, found.name, found.column)
    return guess_role(found.name, found.column)


def _column_notes(arrays: list[Found]) -> Iterator[Note]:
    """A note of one column goes when that column does; one of several always stays."""
    owners: dict[Note, list[str]] = {}
    for found in arrays:
        for note in (*_shortened(found.notes), *_field_notes(found)):
            owners.setdefault(note, []).append(found.name)
    for note, names in owners.items():
        yield replace(note, columns=(names[0],)) if len(set(names)) == 1 else note


def _field_notes(found: Found) -> Iterator[Note]:
    if fields := found.column.dtype.names:
        example = Source(found.path, parts=(*filter(None, [found.member]), fields[0]))
        yield Note(f"{found.name} has the fields {listed(fields)}. To open one, write {example}")


def _shortened(notes: Sequence[Note]) -> Iterator[Note]:
    alike: dict[tuple[str, str], list[Note]] = {}
    for note in dict.fromkeys(notes):
        alike.setdefault((note.level, note.remedy), []).append(note)
    for same in alike.values():
        if len(same) <= 2 * _MOST_NOTES:
            yield from same
            continue
        yield from same[: _MOST_NOTES - 1]
        last, rest = same[_MOST_NOTES - 1], same[_MOST_NOTES:]
        text = f"{last.text} There are {len(rest):,} more notes like this."
        yield replace(last, text=text, details=tuple(note.text for note in same))
