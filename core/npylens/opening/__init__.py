"""Opens whatever the user names as a Dataset."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

from npylens.base.errors import NpylensError
from npylens.base.file_names import split_of
from npylens.base.garbage import collection_paused
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, listed
from npylens.data.dataset import Dataset
from npylens.data.derived import sliced
from npylens.data.entry import Entry
from npylens.data.guess import guess_role
from npylens.data.note import Note
from npylens.data.roles import Role, parse_role
from npylens.data.splits import with_joined_names
from npylens.formats.found import Found, Opening
from npylens.formats.glance import Glance
from npylens.formats.open_options import OpenOptions
from npylens.formats.raw.bfloat16 import with_bfloat16
from npylens.formats.shards import unpaired_shards
from npylens.opening.appending import appended, in_rounds
from npylens.opening.arrays import ArraySource, require_paths
from npylens.opening.by_name import join_by_name
from npylens.opening.folder_classes import numbered_alike
from npylens.opening.gathering import Gathering
from npylens.opening.picture_options import require_valid_size, with_picture_options
from npylens.opening.row_axes import with_row_axes_shown
from npylens.opening.source import Source
from npylens.opening.source_splits import for_each_split, with_splits
from npylens.opening.table_cells import with_cells
from npylens.opening.unused import unused_options
from npylens.storage.files import File

# Of the notes of one kind on a column, such as one for each of many cut-off shards.
_MOST_NOTES = 3


def open_sources(
    sources: Sequence[Source], options: OpenOptions, progress: Progress, lenient: bool = False
) -> Dataset:
    """Damage that still leaves something to show is a note, not an error.

    `lenient` is for options that were given for other sources, and so need not apply to these.
    """
    stored = open_as_stored(sources, options, progress, lenient)
    return with_picture_options(stored, options, lenient)


def open_as_stored(
    sources: Sequence[Source],
    options: OpenOptions,
    progress: Progress,
    lenient: bool = False,
    glance: Glance | None = None,
) -> Dataset:
    """Arrays are not yet resized or made grey."""
    require_valid_size(options)
    if not sources:
        raise NpylensError("There is nothing to open. Name a file, a folder or a pattern.")
    opening = Opening(options, progress, glance=glance)
    with collection_paused():
        rounds, files = _read_rounds(sources, opening)
    arrays = appended(rounds, opening)
    spelled_out = for_each_split(options, _placed(arrays))
    if _changes_decoding(arrays, options, spelled_out):
        return open_as_stored(sources, spelled_out, progress, lenient, glance)
    options = spelled_out
    arrays = numbered_alike(arrays, options)
    _require_known_columns(options, [found.name for found in arrays])
    entries = {}
    for found in arrays:
        progress.check()
        class_names = tuple(options.classes.get(found.name, found.class_names))
        entries[found.name] = _entry(found, _role(found, options), class_names)
    notes = [*_column_notes(arrays), *dict.fromkeys(opening.notes)]
    notes += (note for each in rounds for note in unpaired_shards(each))
    if not lenient:
        notes += unused_options(opening, arrays, entries)
    guesses = tuple(dict.fromkeys(opening.guesses))
    data = Dataset(entries, files, tuple(notes), guesses=guesses)
    return with_row_axes_shown(with_splits(data, options), options)


def _gathered(sources: Sequence[Source], gathering: Gathering) -> list[Found]:
    require_paths(sources)
    arrays = gathering.arrays_of([s for s in sources if not isinstance(s, ArraySource)])
    for place, source in enumerate(sources):
        if isinstance(source, ArraySource):
            arrays.insert(place, source.found())
            gathering.files.update((file.path, file) for file in source.files)
    return arrays


def _read_rounds(
    sources: Sequence[Source], opening: Opening
) -> tuple[list[list[Found]], list[File]]:
    """There is one round, unless a NAME is given twice."""
    gathered, files = [], {}
    for some in in_rounds(sources):
        gathering = Gathering(opening)
        gathered.append(_uniquely_named(_gathered(some, gathering)))
        files.update(gathering.files)
    # Lists of labels get one order in all rounds.
    read, rounds = iter(with_cells(list(chain(*gathered)), opening)), []
    for count in map(len, gathered):
        arrays = join_by_name(list(islice(read, count)), opening)
        arrays = [with_bfloat16(found, opening) for found in arrays]
        rounds.append(_cut_alike(arrays, opening) if opening.options.salvage else arrays)
    return rounds, list(files.values())


def _entry(found: Found, role: Role, class_names: tuple[str, ...]) -> Entry:
    entry = Entry(found.column, role, found.storage, class_names, _split(found), found.checks)
    return replace(entry, headings=found.headings, history=found.history)


def _placed(arrays: list[Found]) -> Mapping[str, Entry]:
    """Enough of each column to tell its joined name, before any value is read."""
    if len({_split(found) for found in arrays} - {""}) < 2:
        return {}
    return with_joined_names({found.name: _entry(found, Role("other"), ()) for found in arrays})


def _changes_decoding(arrays: list[Found], given: OpenOptions, spelled_out: OpenOptions) -> bool:
    """Picture files are decoded otherwise as masks, which their reader had not been told."""
    added = spelled_out.role.keys() - given.role.keys()
    return any(found.medium.resizes and found.name in added for found in arrays)


def _require_known_columns(options: OpenOptions, names: list[str]) -> None:
    for option, given in (("role", options.role), ("classes", options.classes)):
        if unknown := [name for name in given if name not in names]:
            raise NpylensError(
                Remedy(option) + f" names {listed(unknown)}, but there is no such column. "
                f"The columns are: {listed(names, 20)}."
            )


def _uniquely_named(arrays: list[Found]) -> list[Found]:
    uses = Counter(found.name for found in arrays)
    # Labels made from folder names give way to those that the user has named.
    clashing = [found for found in arrays if found.medium.from_names and uses[found.name] > 1]
    unnamed = [found for found in clashing if "_" not in found.member]
    for found in clashing:
        if "_" in found.member:
            found.name = found.member
        else:
            found.name = f"{found.group.name}_label" if found.group and unnamed[1:] else "folder"
    seen: dict[str, Found] = {}
    for found in arrays:
        if found.name in seen:
            raise NpylensError(
                f"Two columns would be named {found.name}: from {seen[found.name].path} and from "
                f"{found.path}. Give each its own name, as NAME=PATH."
            )
        seen[found.name] = found
    return arrays


def _cut_alike(arrays: list[Found], opening: Opening) -> list[Found]:
    """Labels that were as long as a cut-off file end where it does."""
    ends: dict[int, Found] = {}
    for found in sorted(arrays, key=lambda found: -len(found.column)):
        if found.promised_rows:
            ends[found.promised_rows] = found
    kept = []
    for found in arrays:
        cut = ends.get(found.promised_rows or len(found.column))
        if cut and cut is not found and _split(found) in ("", _split(cut) or _split(found)):
            rows = len(cut.column)
            text = f"Only the first {counted(rows, 'row')} of {found.name} are used, to match"
            opening.notes.append(Note(f"{text} the cut-off {cut.name}."))
            found = replace(found, column=sliced(found.column, range(rows)))
        kept.append(found)
    return kept


def _role(found: Found, options: OpenOptions) -> Role:
    if text := options.role.get(found.name):
        return parse_role(text, found.name, found.column)
    if found.role:
        with suppress(NpylensError):
            return parse_role(found.role, found.name, found.column)
    return guess_role(found.name, found.column)


def _split(found: Found) -> str:
    """A table's headings, such as `train_loss`, say nothing of its rows."""
    if found.split:
        return found.split
    group = found.group
    of_files = group.split if group else ""
    if group and group.given_name:
        of_files = split_of(group.given_name)
    if found.medium.headings or (group and group.prefixed):
        return of_files
    return split_of(found.name) or of_files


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
        text = last.text + f" There are {len(rest):,} more notes like this."
        yield replace(last, text=text, details=tuple(note.text for note in same))
