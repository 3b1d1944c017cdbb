"""The table of steps, and the one function that applies them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.data.dataset import Dataset
from npylens.steps.arrange import Arrange
from npylens.steps.documents import step_among, step_to_json
from npylens.steps.edits import Edits
from npylens.steps.fitted import VALUE_STEPS, Fitted
from npylens.steps.groups import Group, GroupByFile
from npylens.steps.relabel import Relabel, RelabelAgain
from npylens.steps.rename import Rename
from npylens.steps.rows import Drop, Keep, LeaveOut, RowRange, Select
from npylens.steps.sample import Sample
from npylens.steps.selecting import selected, without
from npylens.steps.split import Balance, Fold, Shuffle, Split
from npylens.steps.step import Context, Stage, Step, ready_to_index
from npylens.steps.where import Where
from npylens.steps.windows import Window

# The command line applies them in this order.
STEPS: tuple[type[Step], ...] = (
    Select,
    Edits,
    Relabel,
    RowRange,
    Keep,
    Where,
    LeaveOut,
    Drop,
    Sample,
    Group,
    GroupByFile,
    Split,
    Fold,
    Balance,
    Window,
    Fitted,
    *VALUE_STEPS,
    Shuffle,
    Rename,
)
_WITH_DERIVED: tuple[type[Step], ...] = (*STEPS, Arrange, RelabelAgain)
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
    reason = "no step samples, splits, balances or shuffles"
    return [Remedy("seed", seed) + f" changes nothing here: {reason}."]


def apply_steps(data: Dataset, steps: Sequence[Step], context: Context) -> Dataset:
    """Applies steps stage by stage, and within a stage in the order given."""
    require_steps(steps)
    for step in steps:
        data, context = step.on_source(data, context)
    later = [step for step in steps if step.stage != Stage.COLUMNS]
    for step in steps:
        if step.stage == Stage.COLUMNS:
            data, carried = selected(step, later, data)
            context = replace(context, carried=carried)
    if not later:
        return data
    data.require_paired()
    data = data.joined()
    later = _with_joined_names(later, data)
    # What Fitted has left to do depends on the classes as they are relabelled.
    for step in later:
        if step.stage == Stage.LABELS:
            data = _applied(step, data, context)
    later = _expanded([step for step in later if step.stage != Stage.LABELS], data)
    windowed = any(step.stage == Stage.WINDOW for step in later)
    targets = tuple(name for step in later for name in step.uncut_columns)
    context, notes = replace(context, windowed=windowed, targets=targets), _notes(later, data)

    def stage(step: Step) -> Stage:
        return Stage.BEFORE_WINDOW if windowed and step.precedes_windows else step.stage

    for step in sorted(later, key=stage):
        _require_in_time(step, data)
        if stage(step) >= Stage.VALUES:
            data = without(data, context.carried)
            context = replace(context, carried=frozenset())
        data = ready_to_index(data, len(data)) if step.indexes_rows else data
        for each in step.for_each_column(data):
            data = _applied(each, data, context)
    for note in notes:
        data = data.noting(note)
    return without(data, context.carried)


def _notes(steps: Sequence[Step], before: Dataset) -> list[str]:
    """On what steps do to one another, also if some were applied earlier."""
    stages, earlier = {step.stage for step in steps}, {step.stage for step in before.steps}
    notes = []
    if Stage.WINDOW in stages and any(step.leaves_gaps for step in (*before.steps, *steps)):
        notes.append("Windows run across the rows that were left out.")
    if Stage.WINDOW in stages and earlier & {Stage.SPLIT, Stage.BALANCE, Stage.ORDER}:
        notes.append(
            "These rows were split, balanced or shuffled before, so a window may hold rows that "
            "were no neighbours. Give all steps in one list."
        )
    if Stage.GROUPS in stages and not stages & {Stage.SPLIT, Stage.WINDOW}:
        notes.append("Groups change nothing here: no step splits, folds or cuts windows.")
    return notes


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
    expanded: list[Step] = []
    for step in steps:
        for each in step.expanded(data):
            rivals = (other for other in steps if other.scales and other.subject == each.subject)
            if each is not step and each.scales and any(rivals):
                raise NpylensError(
                    Remedy("fitted") + f" scales {each.subject} already, so it would be scaled "
                    "twice. Leave out one of the two."
                )
            # A vector that Fitted combines, and that the user combines too, is made once.
            if not (each.made_from and any(each.made_from == e.made_from for e in expanded)):
                expanded.append(each)
    return expanded


def _require_in_time(step: Step, data: Dataset) -> None:
    """A dataset that has been through steps before may be past the point for this one."""
    name = step.recipe_name
    stages = {earlier.stage for earlier in data.steps}
    divided = Stage.SPLIT in stages and len(data.split_rows) > 1
    if step.stage in (Stage.ROWS, Stage.SPLIT) and divided:
        raise NpylensError(
            f"The {name} step must come before the data is split, and this data is split already. "
            "Give all steps in one list with one split or fold, or pick a split first."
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
