"""Named columns, with what is known about them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, listed
from npylens.data.column import Column, Counting, Gathered, sliced
from npylens.data.entry import Entry
from npylens.data.note import Guess, Note
from npylens.storage.files import File


@dataclass(frozen=True, repr=False)
class Dataset:
    """Named columns. `data["x"]` is a column, and `len(data)` the number of rows."""

    entries: Mapping[str, Entry]
    files: Sequence[File] = ()
    """Every input. No output may replace one."""
    notes: tuple[Note, ...] = ()
    split_rows: Mapping[str, range] = field(default_factory=dict)
    """Splits lie one after another. Empty until the dataset is split."""
    origins: Column | None = None
    """The source row number of each row; None while no row has moved."""
    steps: tuple[Any, ...] = ()
    """The steps that made this dataset, with their fitted numbers filled in."""
    guesses: tuple[Guess, ...] = ()

    def __getitem__(self, name: str) -> Column:
        return self.entry(name).column

    def __contains__(self, name: object) -> bool:
        return name in self.entries

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __len__(self) -> int:
        groups = self.groups()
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
        columns = (f"{name}: {self[name].shape} {self[name].dtype}" for name in self)
        return f"<Dataset {', '.join(columns)}>"

    def entry(self, name: str) -> Entry:
        if name not in self.entries:
            raise NpylensError(
                f"There is no column named {name!r}. The columns are: "
                f"{listed(list(self.entries), 20)}. To name one yourself, open it as NAME=PATH."
            )
        return self.entries[name]

    def groups(self) -> dict[int, list[str]]:
        """Column names by their number of rows."""
        groups: dict[int, list[str]] = {}
        for name, entry in self.entries.items():
            groups.setdefault(len(entry.column), []).append(name)
        return groups

    def families(self) -> list[list[str]]:
        """The columns that belong together. A test and a validation set can be of one length."""
        families: dict[tuple[int, str], list[str]] = {}
        for rows, names in self.groups().items():
            splits = [self.entries[name].source_split for name in names]
            apart = len(set(splits) - {""}) > 1
            for name, split in zip(names, splits, strict=True):
                families.setdefault((rows, split if apart else ""), []).append(name)
        return list(families.values())

    def family_of(self, name: str) -> "Dataset":
        return self.select(next(names for names in self.families() if name in names))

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
        names = names if len(set(names)) == len(names) else list(data)
        return replace(data, entries=dict(zip(names, data.entries.values(), strict=True)))

    @property
    def splits(self) -> Mapping[str, range]:
        """The rows of each split. A dataset that was not split is all `train`."""
        return self.split_rows or {"train": range(len(self))}

    @property
    def source_rows(self) -> Column:
        return Counting(range(len(self))) if self.origins is None else self.origins

    def split(self, name: str) -> "Dataset":
        """The rows of one split."""
        rows = self.splits[_known_split(name, self.splits)]
        entries = {
            key: replace(entry, column=sliced(entry.column, rows))
            for key, entry in self.entries.items()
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
        entries = {name: self.entry(name) for name in names}
        notes = tuple(note for note in self.notes if set(note.columns) <= set(names))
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
        if len(splits) > 1:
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
