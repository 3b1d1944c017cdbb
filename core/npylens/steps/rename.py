"""Gives columns the names that they are written under."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from npylens.base.errors import NpylensError
from npylens.data.dataset import Dataset
from npylens.steps.spelling import quoted_pairs
from npylens.steps.step import Context, Stage, Step


@dataclass(frozen=True)
class Rename(Step):
    """Renames columns, as {old: new}. All change at once, so two can swap their names."""

    names: Mapping[str, str]

    recipe_name = "rename"
    stage = Stage.NAMES
    repeatable = False

    @property
    def made_from(self) -> Mapping[str, Sequence[str]]:
        return {new: (old,) for old, new in self.names.items()}

    def renamed(self, new_name: Callable[[str], str]) -> Step:
        names: dict[str, str] = {}
        for old, new in self.names.items():
            if names.setdefault(new_name(old), new) != new:
                raise NpylensError(
                    f"{old} is a split of the column {new_name(old)}, which can have only one "
                    "name. Give it one."
                )
        return Rename(names)

    def apply(self, data: Dataset, context: Context) -> Dataset:
        for old, new in self.names.items():
            data.entry(old)
            require_name(new)
        entries, olds = {}, dict[str, str]()
        for old, entry in data.entries.items():
            new = self.names.get(old, old)
            if olds.setdefault(new, old) != old:
                raise NpylensError(
                    f"{olds[new]} and {old} would both be named {new}. Choose another name, or "
                    "rename both."
                )
            entries[new] = entry if new == old else replace(entry, flat_names={})
        notes = tuple(
            replace(note, columns=tuple(self.names.get(name, name) for name in note.columns))
            for note in data.notes
        )
        return replace(data, entries=entries, notes=notes)

    def arguments(self) -> list[str]:
        return [f"--rename={quoted_pairs({old: new}, '=')}" for old, new in self.names.items()]


def require_name(name: str) -> None:
    if not isinstance(name, str) or not name.strip() or not name.isprintable():
        raise NpylensError(f"{name!r} cannot name a column. Use printable text, such as image.")
