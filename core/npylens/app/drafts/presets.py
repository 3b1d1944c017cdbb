"""The one-click conversions of what is open, and which of them to suggest."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from npylens.base.wording import counted, size_text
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
class Subject:
    """What is open, as far as a conversion cares."""

    sources: tuple[Source, ...]
    options: OpenOptions
    whole: Dataset
    main: str
    """The column that is shown."""
    left_out: Collection[int] = field(default_factory=frozenset)
    faint: bool = False
    """Dividing `main` by its dtype's maximum would leave it almost black."""

    @property
    def shown(self) -> Dataset:
        """The columns that go with `main`."""
        return self.whole.family_of(self.main)

    @property
    def several_families(self) -> bool:
        return len(self.whole.families()) > 1

    @property
    def mismatched(self) -> bool:
        """A column has no partner of its length, unlike in an archive of training and test sets."""
        groups = self.whole.groups().values()
        return len(groups) > 1 and min(map(len, groups)) == 1

    def recipe(self, output: Output, steps: Sequence[Step] = (), pick: bool = False) -> Recipe:
        """With `pick`, columns of other families are left behind rather than refused."""
        picked = [Select(tuple(self.shown))] if pick and self.several_families else []
        marked = [LeaveOut(tuple(sorted(self.left_out)))] if self.left_out else []
        return Recipe(self.sources, output, (*picked, *marked, *steps), self.options)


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
) -> Recipe:
    """An empty output path is left for `naming.placed`. An .npy path takes just one column."""
    if action == "export":
        return subject.recipe(replace(output, to=ONE_CLICK_EXPORT.name), (), pick)
    steps: list[Step] = []
    if action == "normalise":
        steps = [scaling or Normalise(subject.main, usual_method(subject, subject.main))]
    if not is_single_file(Path(output.path)) or len(subject.whole.entries) == 1:
        return subject.recipe(output, steps, pick)
    alone = subject.recipe(output, steps)
    only = Select((getattr(scaling, "column", subject.main),))
    return Recipe(alone.sources, output, (only, *alone.steps), alone.options)


def has_known_range(data: Dataset, name: str) -> bool:
    return data[name].dtype in (np.uint8, np.uint16)


def usual_method(subject: Subject, name: str) -> Method:
    if not subject.whole.entry(name).role.pictorial:
        return "standard"
    faint = subject.faint and name == subject.main
    return "unit" if has_known_range(subject.whole, name) and not faint else "minmax"


def suggest(subject: Subject, free_memory: int) -> Suggestion:
    """Reads nothing."""
    if subject.mismatched:
        return Suggestion(
            "convert", "The arrays differ in length. Pick those that belong together."
        )
    data, entry = subject.shown, subject.whole.entry(subject.main)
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
