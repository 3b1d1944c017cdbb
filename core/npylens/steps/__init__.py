"""The table of steps, and the one function that applies them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import size_text
from npylens.data.dataset import Dataset
from npylens.data.estimate import free_memory
from npylens.steps.arrange import Arrange
from npylens.steps.documents import step_among, step_to_json
from npylens.steps.fitted import VALUE_STEPS, Fitted
from npylens.steps.rows import Drop, Keep, LeaveOut, RowRange, Select
from npylens.steps.split import Balance, Shuffle, Split
from npylens.steps.step import Context, Stage, Step
from npylens.steps.windows import Window

INDEX_BYTES_PER_ROW = 16
"""The most that filtering, splitting and balancing hold for each row that reaches them."""
_SURELY_FREE = 100 << 20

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
_WITH_DERIVED: tuple[type[Step], ...] = (*STEPS, Arrange)
"""With those that only another step asks for."""


def in_table_order(steps: Iterable[Step]) -> tuple[Step, ...]:
    return tuple(sorted(steps, key=lambda step: STEPS.index(type(step))))


def require_steps(steps: Sequence[object]) -> None:
    for step in steps:
        if type(step) not in _WITH_DERIVED:
            raise TypeError(f"{step!r} is not a step, such as npylens.Shuffle().")


def idle_seed_notes(steps: Sequence[Step], seed: int) -> list[str]:
    if not seed or any(step.is_random for step in steps):
        return []
    return [Remedy("seed", seed) + " changes nothing here: no step splits, balances or shuffles."]


def apply_steps(data: Dataset, steps: Sequence[Step], context: Context) -> Dataset:
    """Applies steps stage by stage, and within a stage in the order given."""
    require_steps(steps)
    for step in steps:
        if step.stage == Stage.COLUMNS:
            data = _applied(step, data, context)
    steps = [step for step in steps if step.stage != Stage.COLUMNS]
    if not steps:
        return data
    data.require_paired()
    data = data.joined()
    expanded = _expanded(_with_joined_names(steps, data), data)
    windowed = any(step.stage == Stage.WINDOW for step in expanded)
    context = replace(context, windowed=windowed)

    def stage(step: Step) -> Stage:
        return Stage.BEFORE_WINDOW if windowed and step.precedes_windows else step.stage

    for step in sorted(expanded, key=stage):
        _require_in_time(step, data)
        data = _applied(step, _ready_to_index(data) if step.indexes_rows else data, context)
    if windowed and any(step.leaves_gaps for step in expanded):
        data = data.noting("Windows run across the rows that were left out.")
    return data


def _applied(step: Step, data: Dataset, context: Context) -> Dataset:
    fitted = step.fit(data, context)
    data = replace(fitted.apply(data, context), steps=(*data.steps, fitted))
    if fitted.changes_values and fitted.subject in data.entries:
        history = (*data.entry(fitted.subject).history, step_to_json(fitted))
        data = data.with_entry(fitted.subject, history=history)
    return data


def _with_joined_names(steps: Sequence[Step], data: Dataset) -> list[Step]:
    """A step for `X_train` is one for `X`, so the same step for `X_test` adds nothing."""
    renamed = []
    firsts: dict[tuple[type, str], tuple[str, Step]] = {}
    for given in steps:
        step = given.renamed(data.joined_name)
        name, first = firsts.setdefault((type(step), step.subject), (given.subject, step))
        if name == given.subject:
            renamed.append(step)
        elif step != first:
            raise NpylensError(
                f"{name} and {given.subject} are splits of one column, but their "
                f"{step.recipe_name} steps differ. Give one, for {step.subject}."
            )
    return renamed


def _expanded(steps: Sequence[Step], data: Dataset) -> list[Step]:
    expanded = []
    for step in steps:
        for each in step.expanded(data):
            rivals = (other for other in steps if other.scales and other.subject == each.subject)
            if each is not step and each.scales and any(rivals):
                raise NpylensError(
                    Remedy("fitted") + f" scales {each.subject} already, so it would be scaled "
                    "twice. Leave out one of the two."
                )
            expanded.append(each)
    return expanded


def _ready_to_index(data: Dataset) -> Dataset:
    data.require_one_source_split()
    needed = INDEX_BYTES_PER_ROW * len(data)
    if needed > _SURELY_FREE and needed > (free := free_memory()):
        raise NpylensError(
            f"Filtering, splitting or balancing {len(data):,} rows may take {size_text(needed)} of "
            f"memory, and {size_text(free)} is free. Take a part with " + Remedy("rows") + "."
        )
    return replace(data, indexed_rows=max(data.indexed_rows, len(data)))


def _require_in_time(step: Step, data: Dataset) -> None:
    """A dataset that has been through steps before may be past the point for this one."""
    name = step.recipe_name
    stages = {earlier.stage for earlier in data.steps}
    divided = Stage.SPLIT in stages and len(data.split_rows) > 1
    if step.stage in (Stage.ROWS, Stage.SPLIT) and divided:
        raise NpylensError(
            f"The {name} step must come before the data is split, and this data is split already. "
            "Give all steps in one list with one split, or pick a split first."
        )
    if step.stage in (Stage.SPLIT, Stage.WINDOW) and Stage.WINDOW in stages:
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
    return others + [step_among(_WITH_DERIVED, step, where) for step in fitted]


def step_from_json(document: Mapping[str, Any], where: Path) -> Step:
    return step_among(STEPS, document, where)
