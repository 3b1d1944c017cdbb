"""Named columns, with what is known about them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from npylens.base.errors import NpylensError
from npylens.base.file_names import training_split
from npylens.base.lazy import Lazy
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, listed
from npylens.data.column import Column, Concatenated, Counting
from npylens.data.derived import Gathered, sliced
from npylens.data.entry import Entry
from npylens.data.note import Guess, Note
from npylens.data.splits import Members, end_to_end, joined_entries, members_of
from npylens.storage.files import File


@dataclass(frozen=True, repr=False)
class Dataset:
    """Named columns. `data["x"]` is a column, and `len(data)` the number of rows.

    A source with several splits lists the columns that it holds, by their flat names such as
    `X_test`. Once `joined`, it lists `X`. Both kinds of name can be looked up in either form.
    """

    entries: Mapping[str, Entry]
    files: Sequence[File] = ()
    """Every input. No output may replace one."""
    notes: tuple[Note, ...] = ()
    split_rows: Mapping[str, range] = field(default_factory=dict)
    """Splits lie one after another. Empty until the dataset is split."""
    origins: Column | None = None
    """Each row's number in its split of the source; None while no row has moved."""
    steps: tuple[Any, ...] = ()
    """The steps that made this dataset, with their fitted numbers filled in."""
    guesses: tuple[Guess, ...] = ()
    indexed_rows: int = 0
    """The most rows that one of the steps had to keep a number for."""
    lineage: tuple[Any, ...] = field(default=(), init=False, compare=False)
    """The public calls that made it, if known. `replace` leaves it behind, so it is never stale."""
    undivided_rows: Column | None = None
    """Until windows are cut: each row's place before a split that parted it from its neighbours."""

    def __getitem__(self, name: str) -> Column:
        return self.entry(name).column

    def __contains__(self, name: object) -> bool:
        return name in self.entries or name in self._other_names

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __len__(self) -> int:
        if self.members:
            return len(self.joined())
        groups = self._groups
        if len(groups) > 1:
            counts = [f"{listed(names)}: {counted(rows, 'row')}" for rows, names in groups.items()]
            self.require_one_source_split()
            raise NpylensError(
                f"The columns differ in length ({'; '.join(counts)}), so their rows cannot be "
                "paired. Check that they belong together, or pick some with "
                + Remedy("columns")
                + "."
            )
        return next(iter(groups), 0)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        columns = (
            f"{name}: {(len(entry.column), *entry.column.row_shape)} {entry.column.value_dtype}"
            for name, entry in self.entries.items()
        )
        return f"<Dataset {', '.join(columns)}>"

    def _repr_html_(self) -> str:
        # Notebooks look for this method, and drawing lies in a layer above.
        return str(Lazy("npylens.app.report.notebook", "dataset_html").load()(self))

    def with_lineage(self, *lineage: Any) -> "Dataset":
        known = copy(self)
        object.__setattr__(known, "lineage", lineage)
        return known

    def entry(self, name: str) -> Entry:
        if name in self.entries:
            return self.entries[name]
        if name not in self._other_names:
            raise NpylensError(
                f"There is no column named {name!r}. The columns are: "
                f"{listed(list(self.entries), 20)}. To name one yourself, open it as NAME=PATH."
            )
        if self.members:
            return self._joined_members([name]).entries[name]
        joined = self._other_names[name]
        return self.split(self.entries[joined].flat_names[name]).entry(joined)

    @cached_property
    def _other_names(self) -> dict[str, str]:
        """The names that work but are not listed, each with its joined name."""
        if self.members:
            return {name: name for names in self.members.values() for name in names}
        return {flat: name for name, entry in self.entries.items() for flat in entry.flat_names}

    def joined_name(self, name: str) -> str:
        """What `joined` calls a column."""
        if name not in self.entries:
            return self._other_names.get(name, name)
        return (self.members and self.entries[name].joined_name) or name

    def split_named_by(self, name: str) -> str:
        """The split of a flat name. Empty for any other name."""
        joined = self.joined_name(name)
        if joined == name:
            return ""
        if self.members:
            return self.entries[name].source_split
        return self.entries[joined].flat_names[name]

    @cached_property
    def members(self) -> Members:
        """The source's splits with their columns. Empty if it has just one, or once joined."""
        return members_of(self.entries)

    def joined(self) -> "Dataset":
        """With each column running through all splits."""
        if not self.members:
            return self
        if loose := [name for name, entry in self.entries.items() if not entry.joined_name]:
            sizes = [f"{name}: {counted(len(self[name]), 'row')}" for name in loose]
            raise NpylensError(
                f"Some columns fit none of the splits {listed(list(self.members))} "
                f"({listed(sizes)}). Leave them out with "
                + Remedy("columns", tuple(self._other_names))
                + "."
            )
        return self.joined_splits

    @cached_property
    def joined_splits(self) -> "Dataset":
        """As `joined`, but without the columns that fit no split."""
        return self._joined_members(self._other_names)

    @cached_property
    def can_join(self) -> bool:
        """Whether it has several splits, of columns that are alike."""
        try:
            return bool(self.members and self.joined_splits)
        except NpylensError:
            return False

    def _joined_members(self, wanted: Collection[str]) -> "Dataset":
        members = {
            split: {name: flat for name, flat in names.items() if name in wanted}
            for split, names in self.members.items()
        }
        sizes = {split: len(rows) for split, rows in self.splits.items()}
        return replace(
            self,
            entries=joined_entries(self.entries, members, sizes),
            notes=tuple(self._with_joined_names(note) for note in self.notes),
            split_rows=self.splits,
            origins=Concatenated([Counting(range(size)) for size in sizes.values()]),
        )

    def _with_joined_names(self, note: Note) -> Note:
        return replace(note, columns=tuple(map(self.joined_name, note.columns)))

    def present(self, name: str) -> Column:
        """A column's rows in the splits that have it."""
        entry = self.entry(name)
        if not entry.absent:
            return entry.column
        having = (rows for split, rows in self.splits.items() if split not in entry.absent)
        return Concatenated([sliced(entry.column, rows) for rows in having])

    def training_rows(self, name: str) -> Column:
        """A column's rows in the training split, or in the first that has it."""
        entry = self.entry(name)
        split = training_split(split for split in self.splits if split not in entry.absent)
        return sliced(entry.column, self.splits[split])

    def groups(self) -> dict[int, list[str]]:
        """Column names by their number of rows."""
        return {rows: list(names) for rows, names in self._groups.items()}

    @cached_property
    def _groups(self) -> dict[int, list[str]]:
        groups: dict[int, list[str]] = {}
        for name, entry in self.entries.items():
            groups.setdefault(len(entry.column), []).append(name)
        return groups

    def families(self) -> list[list[str]]:
        """The columns that belong together. A test and a validation set can be of one length."""
        return [list(names) for names in self._families]

    @cached_property
    def _families(self) -> list[list[str]]:
        families: dict[tuple[int, str], list[str]] = {}
        for rows, names in self._groups.items():
            splits = [self.entries[name].source_split for name in names]
            apart = len(set(splits) - {""}) > 1
            for name, split in zip(names, splits, strict=True):
                families.setdefault((rows, split if apart else ""), []).append(name)
        return list(families.values())

    def family_of(self, name: str) -> "Dataset":
        names = next(names for names in self._families if name in names)
        if names[0] not in self._family_datasets:
            self._family_datasets[names[0]] = self._listed(names)
        return self._family_datasets[names[0]]

    @cached_property
    def _family_datasets(self) -> "dict[str, Dataset]":
        """By their first column. Kept, since a table of many columns takes long to go through."""
        return {}

    @cached_property
    def stored_bytes(self) -> tuple[int, int]:
        """Of all values, and of one row."""
        columns = [entry.column for entry in self.entries.values()]
        return sum(each.nbytes for each in columns), sum(each.row_bytes for each in columns)

    def source_splits(self) -> dict[str, list[str]]:
        """Column names by the split that they were saved as."""
        splits: dict[str, list[str]] = {}
        for name, entry in self.entries.items():
            if entry.source_split:
                splits.setdefault(entry.source_split, []).append(name)
        return splits

    def source_split(self, split: str) -> "Dataset":
        """The columns that were saved as one split, with `val_x` and `x_val` as `x`."""
        saved = self.source_splits()
        data = self.select(saved[_known_split(split, saved)])
        names = [name.removeprefix(f"{split}_").removesuffix(f"_{split}") for name in data]
        names = names if len(set(names)) == len(names) else list(data.entries)
        return replace(data, entries=dict(zip(names, data.entries.values(), strict=True)))

    @property
    def splits(self) -> Mapping[str, range]:
        """The rows of each split. A dataset that was not split is all `train`."""
        if self.members:
            members = self.members.items()
            return end_to_end({s: len(self._listed(list(flat.values()))) for s, flat in members})
        return self.split_rows or {"train": range(len(self))}

    @property
    def source_rows(self) -> Column:
        return Counting(range(len(self))) if self.origins is None else self.origins

    def split(self, name: str) -> "Dataset":
        """The rows of one split, in the columns that it has."""
        part = (self.joined_splits if self.members else self)._split(name)
        return part.with_lineage(*self.lineage, name) if self.lineage else part

    def _split(self, name: str) -> "Dataset":
        rows = self.splits[_known_split(name, self.splits)]
        entries = {
            key: replace(
                entry,
                column=sliced(entry.column, rows),
                flat_names={flat: s for flat, s in entry.flat_names.items() if s == name},
                absent=(),
            )
            for key, entry in self.entries.items()
            if name not in entry.absent
        }
        origins = sliced(self.source_rows, rows)
        return replace(self, entries=entries, origins=origins, split_rows={name: range(len(rows))})

    def take(self, indices: Column, split_rows: Mapping[str, range] | None = None) -> "Dataset":
        """The rows at `indices`, of every column alike."""
        entries = {
            name: replace(entry, column=Gathered(entry.column, indices))
            for name, entry in self.entries.items()
        }
        origins = indices if self.origins is None else Gathered(self.origins, indices)
        return replace(self, entries=entries, origins=origins, split_rows=split_rows or {})

    def select(self, names: Sequence[str]) -> "Dataset":
        """A joined name stands for its column in every split."""
        if all(name in self.entries for name in names) or not self.members:
            return self._listed([n if n in self.entries else self.joined_name(n) for n in names])
        flat = [each for name in names for each in self.flat_names(name)]
        chosen = self._listed(flat)
        if chosen.members:
            return chosen
        entries = {e.joined_name or name: e for name, e in chosen.entries.items()}
        notes = tuple(self._with_joined_names(note) for note in chosen.notes)
        return replace(chosen, entries=entries, notes=notes)

    def flat_names(self, name: str) -> list[str]:
        """Those that a joined name stands for. Any other name stands for itself."""
        if name in self.entries or name not in self:
            return [name]
        return [names[name] for names in self.members.values() if name in names]

    def _listed(self, names: Sequence[str]) -> "Dataset":
        entries = {name: self.entry(name) for name in names}
        notes = tuple(note for note in self.notes if entries.keys() >= set(note.columns))
        return replace(self, entries=entries, notes=notes)

    def with_entry(self, name: str, **changes: Any) -> "Dataset":
        return replace(self, entries={**self.entries, name: replace(self.entry(name), **changes)})

    def noting(self, text: str) -> "Dataset":
        return replace(self, notes=(*self.notes, Note(text)))

    def require_unchanged(self, progress: Progress) -> None:
        for file in self.files:
            file.check_unchanged()
            progress.check()

    def require_undamaged(self) -> None:
        for note in self.notes:
            if note.level == "damaged":
                raise note.refusal()

    def require_one_source_split(self) -> None:
        splits = self.source_splits()
        if len(splits) > 1 and not self.members:
            rows = [f"{split}: {counted(len(self[n[0]]), 'row')}" for split, n in splits.items()]
            first = tuple(next(iter(splits.values())))
            raise NpylensError(
                f"The columns are of different splits ({'; '.join(rows)}), so their rows cannot be "
                f"paired. Take one at a time, as with " + Remedy("columns", first) + "."
            )

    def require_paired(self) -> None:
        """Raises unless row n of every column belongs to the same sample."""
        for note in self.notes:
            if note.level != "info":
                raise note.refusal()
        len(self)


def _known_split(name: str, splits: Mapping[str, object]) -> str:
    if name not in splits:
        raise NpylensError(
            f"There is no split named {name!r}. The splits are: {listed(list(splits))}."
        )
    return name
