"""The user's work as one value, and the changes that lead from one such value to another."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from npylens.base.wording import counted
from npylens.data.edit_table import EditTable

if TYPE_CHECKING:
    from npylens.app.drafts.draft import Draft

Key = TypeVar("Key")
Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Change:
    """Holds only what differs, so it also applies to a document that others have changed.

    None stands for what is removed.
    """

    edits: EditTable
    roles: Mapping[str, str | None]
    class_names: Mapping[str, tuple[str, ...] | None]
    renames: Mapping[tuple[str, str], str | None]
    draft: "Draft | None"
    sets_draft: bool
    rejected: EditTable

    def __bool__(self) -> bool:
        choices = self.roles, self.class_names, self.renames
        return any((self.edits, *choices, self.sets_draft, self.rejected))


@dataclass(frozen=True, eq=False)
class Document:
    edits: EditTable = field(default_factory=EditTable)
    roles: Mapping[str, str] = field(default_factory=dict)
    class_names: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    renames: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """Classes' new names, by their column and their text in the source."""
    draft: "Draft | None" = None
    rejected: EditTable = field(default_factory=EditTable)
    """The rows that the user keeps against a ranking, whose kind stands in place of the column."""

    @property
    def renames_by_column(self) -> dict[str, dict[str, str]]:
        columns: dict[str, dict[str, str]] = {}
        for (column, old), new in self.renames.items():
            columns.setdefault(column, {})[old] = new
        return columns

    @property
    def step_count(self) -> int:
        return len(self.draft.forms) if self.draft else 0

    @property
    def changes_text(self) -> str:
        """Such as "120 left out, 14 relabelled". Empty if the data is as in the source."""
        counts = {"left out": self.edits.left_out_count, "relabelled": self.edits.relabelled_count}
        parts = [f"{count:,} {what}" for what, count in counts.items() if count]
        if self.renames:
            parts.append(f"{counted(len(self.renames), 'class', 'classes')} renamed")
        return ", ".join(parts)

    def looks_like(self, other: "Document") -> bool:
        """Whether both show the same. It is quick, and may miss that they do."""
        own, others = ((each.roles, each.class_names, each.renames) for each in (self, other))
        return self.edits is other.edits and own == others

    def way_to(self, goal: "Document") -> Change:
        return Change(
            self.edits.way_to(goal.edits),
            _way(self.roles, goal.roles),
            _way(self.class_names, goal.class_names),
            _way(self.renames, goal.renames),
            goal.draft,
            self.draft != goal.draft,
            self.rejected.way_to(goal.rejected),
        )

    def changed(self, change: Change) -> "Document":
        return Document(
            self.edits.updated(change.edits) if change.edits else self.edits,
            _updated(self.roles, change.roles),
            _updated(self.class_names, change.class_names),
            _updated(self.renames, change.renames),
            change.draft if change.sets_draft else self.draft,
            self.rejected.updated(change.rejected) if change.rejected else self.rejected,
        )

    def over(self, earlier: "Document") -> "Document":
        """Both together. Where they differ, this one counts."""
        return earlier.changed(Document().way_to(self))


def _way(old: Mapping[Key, Value], new: Mapping[Key, Value]) -> dict[Key, Value | None]:
    return {key: new.get(key) for key in {**old, **new} if old.get(key) != new.get(key)}


def _updated(old: Mapping[Key, Value], way: Mapping[Key, Value | None]) -> dict[Key, Value]:
    return {key: value for key, value in {**old, **way}.items() if value is not None}
