"""The table of steps, their JSON form, and the one function that applies them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from npylens.dataset import Dataset
from npylens.errors import NpylensError
from npylens.files import File
from npylens.formats.manifest import manifest_path, read_manifest
from npylens.steps.axes import FlipChannels, PickChannel, Reshape, Transpose
from npylens.steps.base import Context, Step
from npylens.steps.cast import Cast
from npylens.steps.encode import Encode, OneHot, matched_by_name
from npylens.steps.rows import Drop, Keep, LeaveOut, RowRange, Select
from npylens.steps.scale import Divide, Normalise
from npylens.steps.split import Balance, Shuffle, Split
from npylens.steps.window import Window
from npylens.wording import listed


@dataclass(frozen=True)
class Fitted(Step):
    """Repeats the value steps of an earlier output, with the numbers and classes fitted there."""

    output: str

    def apply(self, data: Dataset, context: Context) -> Dataset:
        """Only notes the manifest as an input: `apply_steps` puts its steps in this one's place."""
        return replace(data, files=[*data.files, File.at(manifest_path(Path(self.output)))])

    def steps(self, data: Dataset) -> list[Step]:
        where, manifest = manifest_path(Path(self.output)), read_manifest(Path(self.output))
        steps = [step_from_json(step, where) for step in manifest.fitted]
        named = {name: facts.class_names for name, facts in manifest.columns.items()}
        named = {name: names for name, names in named.items() if names and name in data}
        if not steps and not named:
            raise NpylensError(
                f"{self.output} was made without changing values. Leave out --fitted."
            )
        if missing := sorted({step.column for step in steps} - set(data)):  # type: ignore[attr-defined]
            raise NpylensError(
                f"{self.output} was fitted on {listed(missing)}, but the columns here are "
                f"{listed(list(data))}. Open them under the same names, as in {missing[0]}=PATH."
            )
        for name, class_names in named.items():
            steps = matched_by_name(steps, name, class_names, data.entry(name))
        return steps

    def arguments(self) -> list[str]:
        return [f"--fitted={self.output}"]


COLUMNS, ROWS, SPLIT, BALANCE, BEFORE_WINDOW, WINDOW, VALUES, ORDER = range(8)

# A step's name in a recipe, and its stage. The command line applies them in this order.
STEPS: dict[type[Step], tuple[str, int]] = {
    Select: ("select", COLUMNS),
    RowRange: ("rows", ROWS),
    Keep: ("keep", ROWS),
    LeaveOut: ("leave_out", ROWS),
    Drop: ("drop", ROWS),
    Split: ("split", SPLIT),
    Balance: ("balance", BALANCE),
    Window: ("window", WINDOW),
    Fitted: ("fitted", VALUES),
    Reshape: ("reshape", VALUES),
    Transpose: ("transpose", VALUES),
    FlipChannels: ("flip_channels", VALUES),
    PickChannel: ("channel", VALUES),
    Divide: ("divide", VALUES),
    Normalise: ("normalise", VALUES),
    Encode: ("encode", VALUES),
    OneHot: ("one_hot", VALUES),
    Cast: ("dtype", VALUES),
    Shuffle: ("shuffle", ORDER),
}


def in_table_order(steps: Iterable[Step]) -> tuple[Step, ...]:
    return tuple(sorted(steps, key=lambda step: list(STEPS).index(type(step))))


def changes_values(step: Step) -> bool:
    return STEPS[type(step)][1] == VALUES


def apply_steps(data: Dataset, steps: Sequence[Step], context: Context) -> Dataset:
    """Applies steps stage by stage, and within a stage in the order given."""
    expanded: list[Step] = []
    for step in steps:
        if type(step) not in STEPS:
            raise TypeError(f"{step!r} is not a step, such as npylens.Shuffle().")
        expanded += [step, *step.steps(data)] if isinstance(step, Fitted) else [step]
    windowed = any(isinstance(step, Window) for step in expanded)
    context = replace(context, windowed=windowed)

    def stage(step: Step) -> int:
        # Fitted on the table's rows, each of which then counts once however many windows hold it.
        early = windowed and isinstance(step, Divide | Normalise | Encode)
        return BEFORE_WINDOW if early else STEPS[type(step)][1]

    for step in sorted(expanded, key=stage):
        if stage(step) != COLUMNS:
            data.require_paired()
        if isinstance(step, Keep | LeaveOut | Drop | Split | Balance):
            data.require_one_source_split()
        _require_in_time(step, stage(step), data)
        fitted = step.fit(data, context)
        data = replace(fitted.apply(data, context), steps=(*data.steps, fitted))
    if windowed and any(isinstance(step, Keep | LeaveOut | Drop) for step in expanded):
        data = data.noting("Windows run across the rows that were left out.")
    return data


def _require_in_time(step: Step, stage: int, data: Dataset) -> None:
    """A dataset that has been through steps before may be past the point for this one."""
    name = STEPS[type(step)][0]
    if stage in (ROWS, SPLIT) and len(data.split_rows) > 1:
        raise NpylensError(
            f"The {name} step must come before the data is split, and this data is split already. "
            "Give all steps in one list with one split, or pick a split first."
        )
    if stage in (SPLIT, WINDOW) and any(isinstance(earlier, Window) for earlier in data.steps):
        raise NpylensError(
            f"The {name} step must come before windows are cut, or overlapping windows would share "
            "rows. Give all steps in one list, with one window."
        )


def fitted_json(data: Dataset) -> list[dict[str, Any]]:
    """The steps that changed values, as a manifest keeps them."""
    kept = (step for step in data.steps if changes_values(step) and not isinstance(step, Fitted))
    return [step_to_json(step) for step in kept]


def with_fitted(
    steps: Sequence[Step], fitted: Sequence[Mapping[str, Any]], where: Path
) -> list[Step]:
    """`steps`, with those that change values replaced by what they were once fitted to."""
    others = [step for step in steps if not changes_values(step)]
    return others + [step_from_json(step, where) for step in fitted]


def step_to_json(step: Step) -> dict[str, Any]:
    values = msgspec.json.decode(msgspec.json.encode(step, enc_hook=_plain))
    given = {key: value for key, value in values.items() if value is not None}
    return {"step": STEPS[type(step)][0], **given}


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    if isinstance(value, np.dtype | type):
        return np.dtype(value).name
    return str(value)


def step_from_json(document: Mapping[str, Any], where: Path) -> Step:
    values = dict(document)
    name = values.pop("step", None)
    kind: Any = next((kind for kind, (known, _) in STEPS.items() if known == name), None)
    if kind is None:
        raise NpylensError(
            f"{where} has a step {name!r} that this npylens does not know. "
            f"The steps are: {listed([name for name, _ in STEPS.values()], 30)}."
        )
    return from_json(values, kind, f"the {name} step of {where}")  # type: ignore[no-any-return]


def from_json(values: Mapping[str, Any], kind: Any, what: str) -> Any:
    """A dataclass from its JSON fields. A misspelt field is refused, not ignored."""
    known = [field.name for field in fields(kind)]
    if unknown := sorted(set(values) - set(known)):
        raise NpylensError(
            f"{unknown[0]!r} has no meaning in {what}. Its fields: {listed(known, 20)}."
        )
    try:
        made = msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        raise NpylensError(f"There is a mistake in {what}: {error}. Correct it.") from error
    lists = {name: tuple(value) for name, value in vars(made).items() if isinstance(value, list)}
    return replace(made, **lists)
