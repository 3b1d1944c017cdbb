"""The table of steps, and the one function that applies them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from npylens.base.errors import NpylensError
from npylens.data.dataset import Dataset
from npylens.steps.documents import step_among, step_to_json
from npylens.steps.fitted import VALUE_STEPS, Fitted
from npylens.steps.rows import Drop, Keep, LeaveOut, RowRange, Select
from npylens.steps.split import Balance, Shuffle, Split
from npylens.steps.step import Context, Stage, Step
from npylens.steps.windows import Window

# The command line applies them in this order.
STEPS: tuple[type[Step], ...] = (
    Select,
    RowRange,
    Keep,
    LeaveOut,
    Drop,
    Split,
    Balance,
    Window,
    Fitted,
    *VALUE_STEPS,
    Shuffle,
)


def in_table_order(steps: Iterable[Step]) -> tuple[Step, ...]:
    return tuple(sorted(steps, key=lambda step: STEPS.index(type(step))))


def require_steps(steps: Sequence[object]) -> None:
    for step in steps:
        if type(step) not in STEPS:
            raise TypeError(f"{step!r} is not a step, such as npylens.Shuffle().")


def apply_steps(data: Dataset, steps: Sequence[Step], context: Context) -> Dataset:
    """Applies steps stage by stage, and within a stage in the order given."""
    require_steps(steps)
    expanded = [each for step in steps for each in step.expanded(data)]
    windowed = any(step.stage == Stage.WINDOW for step in expanded)
    context = replace(context, windowed=windowed)

    def stage(step: Step) -> Stage:
        return Stage.BEFORE_WINDOW if windowed and step.precedes_windows else step.stage

    for step in sorted(expanded, key=stage):
        if step.stage != Stage.COLUMNS:
            data.require_paired()
        if step.indexes_rows:
            data.require_one_source_split()
        _require_in_time(step, data)
        fitted = step.fit(data, context)
        data = replace(fitted.apply(data, context), steps=(*data.steps, fitted))
    if windowed and any(step.leaves_gaps for step in expanded):
        data = data.noting("Windows run across the rows that were left out.")
    return data


def _require_in_time(step: Step, data: Dataset) -> None:
    """A dataset that has been through steps before may be past the point for this one."""
    name = step.recipe_name
    if step.stage in (Stage.ROWS, Stage.SPLIT) and len(data.split_rows) > 1:
        raise NpylensError(
            f"The {name} step must come before the data is split, and this data is split already. "
            "Give all steps in one list with one split, or pick a split first."
        )
    cut = any(earlier.stage == Stage.WINDOW for earlier in data.steps)
    if step.stage in (Stage.SPLIT, Stage.WINDOW) and cut:
        raise NpylensError(
            f"The {name} step must come before windows are cut, or overlapping windows would share "
            "rows. Give all steps in one list, with one window."
        )


def fitted_json(data: Dataset) -> list[dict[str, Any]]:
    """The steps that changed values, as a manifest keeps them."""
    kept = (step for step in data.steps if step.changes_values and not step.adds_inputs)
    return [step_to_json(step) for step in kept]


def with_fitted(
    steps: Sequence[Step], fitted: Sequence[Mapping[str, Any]], where: Path
) -> list[Step]:
    """`steps`, with those that change values replaced by what they were once fitted to."""
    others = [step for step in steps if not step.changes_values]
    return others + [step_from_json(step, where) for step in fitted]


def step_from_json(document: Mapping[str, Any], where: Path) -> Step:
    return step_among(STEPS, document, where)
