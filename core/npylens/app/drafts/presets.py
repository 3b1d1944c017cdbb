"""The one-click conversions of what is open, and which of them to suggest."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from npylens.base.wording import counted, listed, size_text
from npylens.conversion.recipe import Recipe
from npylens.data.dataset import Dataset
from npylens.data.estimate import USABLE_SHARE, loading_costs
from npylens.formats.manifest import is_single_file
from npylens.formats.open_options import OpenOptions
from npylens.formats.writers import ONE_CLICK_EXPORT
from npylens.formats.writing import Output
from npylens.opening.source import Source
from npylens.steps.rows import LeaveOut, Select
from npylens.steps.scale import Method, Normalise
from npylens.steps.step import Step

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
    marks: Mapping[str, Collection[int]] = field(default_factory=dict)
    """The rows to leave out, by split."""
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
        return list(dict.fromkeys([*(self.shown if self.joins else ()), *self.whole.entries]))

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

    @property
    def leaving_out(self) -> list[LeaveOut]:
        """The marked rows, as steps."""
        entry = self.whole.entry(self.drawn)
        own = entry.source_split if entry.joined_name else ""
        splits = [split for split in self.marks if (split if self.joins else split == own)]
        return [
            LeaveOut(tuple(sorted(self.marks[split])), split if self.joins else None)
            for split in splits
            if self.marks[split]
        ]

    @property
    def marked_count(self) -> int:
        return sum(len(step.rows) for step in self.leaving_out)

    def recipe(self, output: Output, steps: Sequence[Step] = (), pick: bool = False) -> Recipe:
        """With `pick`, columns of other families are left behind rather than refused."""
        picked: list[Step] = [Select(tuple(self.shown))] if pick and self.several_families else []
        picked += self.listed.steps if self.listed else ()
        return Recipe(self.sources, output, (*picked, *self.leaving_out, *steps), self.options)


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
    alone = subject.recipe(output, steps)
    only = Select((getattr(scaling, "column", subject.main),))
    return Recipe(alone.sources, output, (only, *alone.steps), alone.options)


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
