"""The one-click conversions of what is open, and which of them to suggest."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from npylens.app.work.actions import shared_name
from npylens.app.work.document import Document
from npylens.app.work.edited import (
    YOUR_WORK,
    edits_path,
    for_a_file,
    relabel_steps,
    write_for_recipes,
)
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.wording import counted, listed, size_text
from npylens.conversion.recipe import Recipe
from npylens.data.dataset import Dataset
from npylens.data.edit_table import EditTable
from npylens.data.estimate import USABLE_SHARE, loading_costs
from npylens.formats.manifest import is_single_file
from npylens.formats.open_options import OpenOptions
from npylens.formats.writers import ONE_CLICK_EXPORT
from npylens.formats.writing import Output
from npylens.opening.source import Source
from npylens.steps.edited_values import with_edited_values
from npylens.steps.edits import Edits
from npylens.steps.relabel import Relabel
from npylens.steps.rows import Select
from npylens.steps.scale import Method, Normalise
from npylens.steps.step import Step

if TYPE_CHECKING:
    from npylens.app.drafts.draft import Form

Action = Literal["merge", "normalise", "export", "convert"]


@dataclass(frozen=True)
class Listed:
    """The rows that filters show, which are all of one split."""

    steps: tuple[Step, ...]
    """They keep just those rows."""
    count: int
    titles: tuple[str, ...]

    @property
    def sentence(self) -> str:
        rows = counted(self.count, "row")
        return f"Takes the {rows} shown, in the source's order: {listed(self.titles)}."


@dataclass(frozen=True)
class Subject:
    """What is open, as far as a conversion cares."""

    sources: tuple[Source, ...]
    options: OpenOptions
    whole: Dataset
    drawn: str
    """The column that is shown."""
    work: Document = field(default_factory=Document)
    """`whole` is without its edits, which steps apply."""
    faint: bool = False
    """Dividing `main` by its dtype's maximum would leave it almost black."""
    listed: Listed | None = None
    """Only these rows are converted."""

    @property
    def joins(self) -> bool:
        """All splits are converted together, under their joined names."""
        in_splits = self.whole.can_join and bool(self.whole.entry(self.drawn).joined_name)
        return in_splits and not self.listed

    @property
    def main(self) -> str:
        return self.whole.joined_name(self.drawn) if self.joins else self.drawn

    @cached_property
    def shown(self) -> Dataset:
        """The columns that go with `main`."""
        return self.whole.joined_splits if self.joins else self.whole.family_of(self.drawn)

    @property
    def names(self) -> list[str]:
        """Of all columns that a step can name."""
        return list(
            dict.fromkeys([*(self.shown.entries if self.joins else ()), *self.whole.entries])
        )

    @property
    def several_families(self) -> bool:
        if self.joins:
            return not all(entry.joined_name for entry in self.whole.entries.values())
        return len(self.whole.families()) > 1

    @property
    def mismatched(self) -> bool:
        """A column has no partner of its length, unlike in an archive of training and test sets."""
        groups = self.whole.groups().values()
        return not self.joins and len(groups) > 1 and min(map(len, groups)) == 1

    @cached_property
    def edits(self) -> EditTable:
        return for_a_file(self.whole, self.work.edits, self.drawn)

    @property
    def renames(self) -> dict[str, dict[str, str]]:
        """By the names that the shown columns have."""
        given = self.work.renames_by_column
        shared = {name: shared_name(self.whole, name) for name in self.shown} if given else {}
        return {name: given[own] for name, own in shared.items() if own in given}

    @property
    def changes_text(self) -> str:
        """Of what the conversions apply."""
        edits = self.edits
        if not self.joins and self.whole.members:
            own = self.whole.entry(self.drawn).source_split
            edits = EditTable({place: edits[place] for place in edits if place.split == own})
        renames = {
            (name, old): new for name, own in self.renames.items() for old, new in own.items()
        }
        return Document(edits, renames=renames).changes_text

    @property
    def fixes(self) -> list["Form"]:
        """Those chosen in Health. They are left out where just the listed rows are wanted."""
        forms = self.work.draft.forms if self.work.draft and not self.listed else ()
        return [form for form in forms if form.is_fix]

    def editing(self, kept: Collection[str] = ()) -> list[Step]:
        """The steps that apply the user's edits, to the columns that are `kept`, or to all."""
        steps: list[Step] = [Edits(str(edits_path(self.edits)))] if self.edits else []
        return steps + [
            Relabel(name, own) for name, own in self.renames.items() if not kept or name in kept
        ]

    def ready(self, recipe: Recipe) -> Recipe:
        """Writes the file that its edits are read from, and drops new names that no class needs."""
        if self.edits:
            write_for_recipes(self.edits)
        if not (renames := self.renames):
            return recipe
        data = with_edited_values(self.whole, self.work.edits, YOUR_WORK)
        needed = {step.column: step for step in relabel_steps(data, renames, Progress())}
        own = [Relabel(name, classes) for name, classes in renames.items()]
        steps = (needed.get(step.subject) if step in own else step for step in recipe.steps)
        return replace(recipe, steps=tuple(filter(None, steps)))

    def recipe(
        self, output: Output, steps: Sequence[Step] = (), pick: bool = False, only: str = ""
    ) -> Recipe:
        """With `pick`, columns of other families are left behind rather than refused.

        With `only`, so is every column but that.
        """
        picked = [Select(tuple(self.shown.entries))] if pick and self.several_families else []
        picked = [Select((only,))] if only else picked
        fixes = [form.step() for form in self.fixes]
        if only and any(fix.scans for fix in fixes):
            raise NpylensError(
                "Rows that Health drops must go from all arrays alike, and an .npy file holds one. "
                "Name a folder as the output."
            )
        fixes = [fix for fix in fixes if not (only and fix.changes_values and fix.subject != only)]
        filters = self.listed.steps if self.listed else ()
        steps = (*picked, *self.editing([only] if only else ()), *filters, *fixes, *steps)
        return Recipe(self.sources, output, steps, self.options)


@dataclass(frozen=True)
class Suggestion:
    action: Action
    sentence: str


def one_click(
    subject: Subject,
    action: Action,
    output: Output,
    scaling: Step | None = None,
    pick: bool = True,
    to: str = ONE_CLICK_EXPORT.name,
) -> Recipe:
    """An empty output path is left for `naming.placed`. An .npy path takes just one column.

    `to` is the format of an export.
    """
    if action == "export":
        output = replace(output, to=to)
        return subject.recipe(output, [scaling] if scaling else [], pick)
    steps: list[Step] = []
    if action == "normalise":
        steps = [scaling or Normalise(subject.main, usual_method(subject, subject.main))]
    if not is_single_file(Path(output.path)) or len(subject.whole.entries) == 1:
        return subject.recipe(output, steps, pick)
    return subject.recipe(output, steps, only=getattr(scaling, "column", subject.main))


def has_known_range(data: Dataset, name: str) -> bool:
    return data[name].value_dtype in (np.uint8, np.uint16)


def usual_method(subject: Subject, name: str) -> Method:
    if not subject.shown.entry(name).role.pictorial:
        return "standard"
    faint = subject.faint and name == subject.main
    return "unit" if has_known_range(subject.shown, name) and not faint else "minmax"


def suggest(subject: Subject, free_memory: int) -> Suggestion:
    """Reads nothing."""
    if subject.mismatched:
        return Suggestion(
            "convert", "The arrays differ in length. Pick those that belong together."
        )
    data, entry = subject.shown, subject.shown.entry(subject.main)
    if subject.joins:
        return Suggestion("export", f"One output holds {listed(list(data.splits))}.")
    if entry.column.varying:
        return Suggestion("export", "The rows differ in size. TFRecords hold them as they are.")
    if entry.storage.shards > 1 and not entry.storage.medium.streams:
        files = counted(entry.storage.shards, "file")
        return Suggestion("merge", f"It lies in {files}. One .npy loads faster.")
    peak = {cost.label: cost.bytes for cost in loading_costs(data, subject.main)}
    usable = free_memory * USABLE_SHARE
    if entry.storage.medium.streams:
        return Suggestion("merge", "As .npy files, numpy can read it too.")
    if peak["np.load"] > usable:
        return Suggestion("export", "Too big for RAM. TFRecords stream from disk.")
    if (as_float := peak.get('astype("float32")', 0)) > usable:
        return Suggestion("export", f"Making it float32 peaks at {size_text(as_float)}. Stream it.")
    if entry.role.kind == "image" and usual_method(subject, subject.main) == "unit":
        return Suggestion("normalise", "It fits in RAM. Scale it to 0…1 for training.")
    return Suggestion("export", "It fits in RAM. TFRecords come with a loader for Keras.")
