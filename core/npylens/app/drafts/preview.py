"""Plans a recipe again and again while it is being edited, and shows what it does to real rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from npylens.app.display.value_text import captions
from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.conversion.plan import Plan, make_plan
from npylens.conversion.recipe import Recipe
from npylens.data.column import Indices
from npylens.data.dataset import Dataset
from npylens.data.varying import form_text, shaped_like
from npylens.formats.manifest import journal_path
from npylens.steps import apply_steps
from npylens.steps.rows import LeaveOut
from npylens.steps.selecting import selection_for
from npylens.steps.step import Stage, Step

_RANGE_BYTES = 32 << 20


class Previewer:
    """Remembers the rows that survive a Drop, since finding them is a pass over all the data."""

    def __init__(self) -> None:
        self._known: tuple[Dataset, list[Step], Dataset] | None = None

    def plan(self, recipe: Recipe, opened: Dataset, work: Work) -> Plan:
        early = [step for step in recipe.steps if step.stage <= Stage.ROWS]
        slow = any(step.scans for step in early)
        slow = slow and not _selects_for_others(recipe.steps, opened)
        # An unfinished job is compared with the recipe, which must then be the whole one.
        if not slow or journal_path(Path(recipe.output.path)).exists():
            return make_plan(recipe, work, opened, preview=True)
        if not (self._known and self._known[0] is opened and self._known[1] == early):
            self._known = opened, early, apply_steps(opened, early, recipe.context(work, True))
        # The empty LeaveOut stands in for the Drop in the plan's memory figure and its notes.
        rest = (LeaveOut(()), *(step for step in recipe.steps if step not in early))
        plan = make_plan(replace(recipe, steps=rest), work, self._known[2], preview=True)
        return replace(plan, recipe=recipe.anchored(), source=opened)


def _selects_for_others(steps: Sequence[Step], opened: Dataset) -> bool:
    """Then the first steps cannot be applied without the later ones."""
    selects = (step for step in steps if step.kept_columns)
    return any(selection_for(step, steps, opened) != ([*step.kept_columns], []) for step in selects)


def source_names(plan: Plan, name: str) -> list[str]:
    """The columns of the source that a written column is made from."""
    names = [name]
    for step in reversed(plan.data.steps):
        names = [part for each in names for part in step.made_from.get(each, (each,))]
    # The fields of a record are written as columns of their own, under other names.
    return [each for each in names if each in plan.source]


def written_name(plan: Plan, name: str) -> str:
    """What becomes of a column of the source."""
    wanted = plan.source.joined_name(name)
    made = (new for new in plan.data if {name, wanted} & set(source_names(plan, new)))
    return next(made, wanted)


@dataclass(frozen=True)
class Side:
    """Some rows of a dataset, before or after the steps."""

    data: Dataset
    rows: Indices

    def describe(self, name: str, progress: Progress) -> tuple[str, str]:
        """A column's shape and dtype, and the values of the first of the rows."""
        entry = self.data.entry(name)
        form, first = form_text(self.data.present(name)), self.rows[:1]
        if not len(first):
            return form, ""
        column = shaped_like(entry.column, int(first[0]))
        many = math.prod(column.sample_shape) > 3 and column.dtype.kind in "biuf"
        if many and entry.role.kind != "class" and column.row_bytes <= _RANGE_BYTES:
            values = column.read(first)
            finite = values[np.isfinite(values)]
            if finite.size:
                return form, f"{float(finite.min()):.4g} to {float(finite.max()):.4g}"
        return form, captions(name, entry, first, progress)[0]


def before_and_after(plan: Plan, count: int) -> tuple[Side, Side]:
    """The first rows that are written, and the source rows that they come from."""
    split, first = next(iter(plan.data.splits.items()))
    rows = np.arange(min(count, len(first if plan.source.members else plan.data)))
    after = plan.data.select([n for n, e in plan.data.entries.items() if split not in e.absent])
    names = list(dict.fromkeys(old for name in after for old in source_names(plan, name)))
    before = (plan.source.select(names) if names else plan.source).joined()
    return Side(before, after.source_rows.read(rows)), Side(after, rows)
