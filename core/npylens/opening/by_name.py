"""Lines up files that are one row each with tables and with each other, by name."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.file_names import SAMPLE_SUFFIXES, common_folder
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, listed
from npylens.data.column import Array, Indices, InMemory
from npylens.data.derived import Gathered
from npylens.data.note import Note
from npylens.formats.found import Found, Group, Opening, are_different_splits
from npylens.opening.folders.filling import with_empty_lists, with_labels_of_tables
from npylens.opening.folders.name_pairs import Names, pair_names
from npylens.opening.ids import match_ids
from npylens.opening.picking import closest
from npylens.opening.table_ids import evident_id, ids_in, texts_of


@dataclass
class _Keyed:
    """A set of files or a table, with the name of each of its rows."""

    group: Group
    keys: Sequence[str]
    place: str
    file_names: dict[str, list[str]] = field(default_factory=dict)
    """Of a table: its other columns that name files."""

    @cached_property
    def names(self) -> Names:
        return Names(self.keys)

    def count(self, items: Sequence[str]) -> str:
        return counted(len(items), _noun(self.group))


_Match = tuple[_Keyed, Indices]


def _noun(group: Group) -> str:
    if group.reader.reads_groups and group.pairs_by_name:
        return group.reader.title
    return "file" if group.has_a_file_a_row else "id"


def join_by_name(arrays: list[Found], opening: Opening) -> list[Found]:
    groups = list({id(found.group): found.group for found in arrays if found.group}.values())
    others = [group for group in groups if not group.has_a_file_a_row]
    # Arrays alone are paired as shards are.
    alone = not others and not any(group.pairs_by_name for group in groups)
    sets = [_keyed_files(group) for group in groups if group.has_a_file_a_row and not alone]
    if not sets and opening.options.id:
        raise NpylensError(
            Remedy("id")
            + " joins a table to files that are one row each: pictures, or arrays with "
            + Remedy("stack")
            + ". "
            "Open both, or leave it out."
        )
    if not sets:
        return arrays
    tables = [table for group in others if (table := _keyed_table(group, arrays, sets, opening))]
    if not tables:
        sets = [keyed for keyed in sets if keyed.group.pairs_by_name]
    if opening.options.id and not tables:
        names = [found.member or group.name for group in others for found in group.arrays or ()]
        raise NpylensError(
            Remedy("id")
            + f" names {opening.options.id}, but no table has such a column. "
            + (f"There are: {listed(names, 20)}." if names else "Open the table too."),
            "id",
            names,
        )
    rows: dict[int, Indices] = {}
    notes: dict[int, list[Note]] = {}
    # Pictures give the order of the rows, and their masks and label files follow.
    sets.sort(key=lambda keyed: (not keyed.group.reader.file_a_row, keyed.group.masks))
    teams: dict[int, int] = {}
    waiting, joined = tables + sets, set()
    while waiting:
        lead, *waiting = waiting
        partners = _partners(lead, waiting, len(sets) == 1 == len(tables), opening)
        waiting = [keyed for keyed in waiting if not any(keyed is each for each, _ in partners)]
        team = [(lead, np.arange(len(lead.keys))), *partners]
        for keyed, places in partners:
            arrays = with_empty_lists(arrays, keyed.group, places, lead.keys, opening)
        kept, problems = _whole_rows(team, opening)
        for keyed, places in team:
            rows[id(keyed.group)], notes[id(keyed.group)] = places[kept], problems
        if partners:
            teams.update(dict.fromkeys((id(keyed.group) for keyed, _ in team), id(lead)))
            _share_split([keyed.group for keyed, _ in team])
        if partners and lead.group.has_a_file_a_row:
            opening.used.add("folders")
        elif partners:
            joined |= {id(keyed.group) for keyed, _ in team}
            # Arrays without ids go with the table's rows.
            for group in others:
                if all(len(found.column) == len(lead.keys) for found in group.arrays or ()):
                    rows.setdefault(id(group), np.flatnonzero(kept))
    opening.notes += _unjoined(arrays, joined, teams)
    arrays = [_at(found, rows.get(id(found.group)), notes.get(id(found.group))) for found in arrays]
    return with_labels_of_tables(arrays, joined, opening)


def _at(found: Found, rows: Indices | None, notes: list[Note] | None) -> Found:
    if rows is None:
        return found
    found = replace(found, notes=(*found.notes, *(notes or ())))
    if found.group and found.group.has_a_file_a_row:
        found.shard_rows = ()
    if np.array_equal(rows, np.arange(len(found.column))):
        return found
    return replace(found, column=Gathered(found.column, InMemory(rows)))


def _keyed_files(group: Group) -> _Keyed:
    paths = [probe.file.path for probe in group.probes]
    for found in group.arrays or () if group.by_name else ():
        if len(found.column) != len(paths) and not (found.refusal or found.beside_rows):
            raise NpylensError(
                f"The {len(paths):,} files in {found.path} are named for one picture each, but "
                f"hold {counted(len(found.column), 'row')}. Give each one row, headed alike."
            )
    return _Keyed(group, paths, common_folder(paths))


def _keyed_table(
    group: Group, arrays: list[Found], sets: list[_Keyed], opening: Opening
) -> _Keyed | None:
    """The id column need not be among those that were picked."""
    named = {found.member or group.name: found for found in group.arrays or ()}
    named |= {found.name: found for found in arrays if found.group is group}
    # pandas writes the id 7 as 7.0 once the column has had a gap.
    usable = {
        name: found
        for name, found in named.items()
        if found.column.dtype.kind in "iufSU"
        and not found.column.sample_shape
        and len(found.column)
    }
    if opening.options.id:
        name = closest(opening.options.id, list(usable))
    else:
        name = evident_id(usable, [each.keys for each in sets]) if group.reader.tabular else None
        if name:
            text = f"Files are joined to {usable[name].path} by its column {name}."
            opening.notes.append(Note(text))
    if not name:
        return None
    table = _Keyed(group, ids_in(usable[name]), usable[name].path)
    for other, found in list(usable.items())[:20]:
        if other != name and texts_of(found, 1)[0].lower().endswith(SAMPLE_SUFFIXES):
            table.file_names[other] = ids_in(found)
    if repeated := [key for key, count in Counter(table.keys).items() if count > 1]:
        text = f"{table.place} repeats {table.count(repeated)}: {listed(repeated, 4)}."
        opening.notes.append(Note(f"{text} Each of its rows gets the file.", details=(*repeated,)))
    return table


def _partners(lead: _Keyed, others: list[_Keyed], only: bool, opening: Opening) -> list[_Match]:
    """Those whose rows have the lead's names, each with the place of each of those names."""
    split = lead.group.split
    able = [keyed for keyed in others if only or not are_different_splits(lead.group, keyed.group)]
    if lead.group.has_a_file_a_row:
        matches = [(keyed, _pair_files(lead, keyed, opening)) for keyed in able]
    else:
        matches = _named_by_table(lead, able, opening)
    matches = [(keyed, places) for keyed, places in matches if only or (places >= 0).any()]
    if not split and matches:
        # Numbered pictures of train and of test both match, but the table is of one of them.
        split = max(matches, key=lambda match: _count(match[1]))[0].group.split
    matches = [match for match in matches if match[0].group.split in ("", split) or only]
    if not lead.group.has_a_file_a_row or not split:
        return matches
    # Masks of no split go with the split whose names they have most of.
    rivals = [keyed for keyed in others if keyed.group.split not in ("", split)]
    return [
        (keyed, places)
        for keyed, places in matches
        if keyed.group.split
        or all(_count(_pair_files(rival, keyed, opening)) <= _count(places) for rival in rivals)
    ]


def _count(places: Indices) -> int:
    return int((places >= 0).sum())


def _pair_files(ours: _Keyed, theirs: _Keyed, opening: Opening) -> Indices:
    places = pair_names(ours.names, theirs.names)
    if _count(places) < min(len(ours.keys), len(theirs.keys)):
        places = max(places, match_ids(ours.keys, theirs.keys), key=_count)
    # Only their files, or the user, can say that img_7 and mask_7 are one sample.
    vouched = ours.group.related or theirs.group.related or opening.options.folders == "sets"
    if vouched and not _count(places):
        return pair_names(ours.names, theirs.names, loosely=True)
    return places


def _named_by_table(table: _Keyed, others: list[_Keyed], opening: Opening) -> list[_Match]:
    """A set goes by the ids, by another column of file names, or with a set that does."""
    matches: list[_Match] = []
    used: set[str] = set()
    for keyed in others:
        columns = {"": table.keys} | (table.file_names if keyed.group.has_a_file_a_row else {})
        places = {name: match_ids(ids, keyed.keys) for name, ids in columns.items()}
        fits = {
            name: (_count(found), _agreement(columns[name], found, keyed), name not in used)
            for name, found in places.items()
        }
        best = max(fits, key=fits.__getitem__)
        if _count(places[best]):
            used.add(best)
            if best:
                text = f"The files in {keyed.place} are joined by the column {best}."
                opening.notes.append(Note(text))
        matches.append((keyed, places[best]))
    named = [match for match in matches if match[0].group.has_a_file_a_row and _count(match[1])]
    if not named:
        return matches
    guide, rows = max(named, key=lambda match: _count(match[1]))
    for number, (keyed, found) in enumerate(matches):
        apart = are_different_splits(guide.group, keyed.group)
        if keyed.group.has_a_file_a_row and not apart and _count(found) < _count(rows):
            through = np.where(rows < 0, -1, _pair_files(guide, keyed, opening)[rows])
            matches[number] = keyed, max(found, through, key=_count)
    return matches


def _agreement(ids: Sequence[str], places: Indices, files: _Keyed) -> int:
    """How much of a file's path an id spells out, as `masks/7.png` does more than `7.jpg`."""
    row = int(np.argmax(places >= 0))
    backwards = [text.replace("\\", "/")[::-1] for text in (ids[row], files.keys[places[row]])]
    steps = zip(*(text.split("/") for text in backwards), strict=False)
    return sum(one == other for one, other in steps)


def _share_split(team: list[Group]) -> None:
    """The masks of the test pictures are of that split too."""
    split = next((group.split for group in team if group.split), "")
    for group in team:
        if group.masks or group.related:
            group.split = group.split or split


def _whole_rows(team: list[_Match], opening: Opening) -> tuple[Array, list[Note]]:
    """Which of the lead's rows everyone has, and a note on each kind of row that is left out."""
    lead = team[0][0]
    kept = np.ones(len(lead.keys), bool)
    problems: list[tuple[str, list[str]]] = []
    for keyed, places in team:
        unusable = keyed.group.unusable
        kept &= (places >= 0) & ~np.isin(places, list(unusable))
        used = np.isin(np.arange(len(keyed.keys)), places)
        lacking = [lead.keys[row] for row in np.flatnonzero(places < 0).tolist()]
        spare = [keyed.keys[row] for row in np.flatnonzero(~used).tolist()]
        bad = [f"{keyed.keys[row]}: {unusable[row]}" for row in sorted(unusable) if used[row]]
        problems += [
            (f"{lead.count(lacking)} of {lead.place} cannot be found in {keyed.place}", lacking),
            (f"{keyed.count(spare)} of {keyed.place} cannot be found in {lead.place}", spare),
            (f"{keyed.count(bad)} of {keyed.place} cannot be used", bad),
        ]
    notes = []
    for text, items in problems:
        if not items:
            continue
        short = [item.removeprefix(keyed.place + os.sep) for item in items[:4]]
        text = f"{text}: {listed(short + items[4:], 4)}."
        if not kept.any():
            raise NpylensError(
                f"{text} No row is left; check " + Remedy("id") + " and the folder.", "id", items
            )
        if opening.options.skip_bad:
            notes.append(Note(f"{text} They are left out.", details=tuple(items)))
        else:
            way_out = (
                "Mend that, or use " + Remedy("skip_bad") + " to leave them out with their labels."
            )
            notes.append(Note(f"{text} " + way_out, "damaged", "skip_bad", tuple(items)))
    return kept, notes


def _unjoined(arrays: list[Found], joined: set[int], teams: dict[int, int]) -> Iterator[Note]:
    """Columns that could be paired with a set of files only by the order of their names."""
    firsts = {id(found.group): found for found in reversed(arrays)}
    for key, found in firsts.items():
        group = found.group
        if not group or key in joined or group.ordered or not group.has_a_file_a_row:
            continue
        apart = [f for other, f in firsts.items() if teams.get(other, other) != teams.get(key, key)]
        loose = {id(f.group) for f in apart if f.group and _is_loose(found, f)}
        text = (
            f"belongs to which {_noun(group)} of {found.name}: the order of a folder is no guide. "
            "Open a table with the file names too, and name that column with " + Remedy("id") + "."
        )
        for other in arrays:
            if id(other.group) in loose:
                pair = found.name, other.name
                yield Note(
                    f"Nothing says which row of {other.name} " + text, "unpaired", "id", (), pair
                )


def _is_loose(files: Found, other: Found) -> bool:
    ours, theirs = files.group, other.group
    assert ours and theirs
    if theirs is ours or are_different_splits(ours, theirs):
        return False
    if theirs.has_a_file_a_row:
        shared = match_ids(_keyed_files(ours).keys, _keyed_files(theirs).keys) >= 0
        return len(other.column) == len(files.column) and not shared.any()
    return len(other.column) == len(files.column) or theirs.reader.tabular
