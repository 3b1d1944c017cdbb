"""The axes that could count the rows of each array, for the user to choose among."""

from dataclasses import dataclass

from npylens.base.wording import counted, shape_text
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry
from npylens.formats.open_options import OpenOptions
from npylens.opening.row_axes import by_option_name


@dataclass(frozen=True)
class AxisChoice:
    name: str
    """As the option `row_axis` takes it, so one choice holds for every split."""
    readings: tuple[str, ...]
    """What each axis would give."""
    current: int


def has_axis_choice(entry: Entry) -> bool:
    return len(entry.storage.stored_shape) > 1


def axis_choices(data: Dataset, options: OpenOptions, first: str = "") -> list[AxisChoice]:
    """The array of the flat name `first` leads, and then those that were guessed or chosen."""
    entries = sorted(
        by_option_name(data, options),
        key=lambda each: (each[1] != first, each[2].storage.row_axis is None),
    )
    choices: dict[str, AxisChoice] = {}
    for name, _, entry in entries:
        if has_axis_choice(entry) and name not in choices:
            choices[name] = AxisChoice(name, _readings(entry), entry.storage.row_axis or 0)
    return list(choices.values())


def _readings(entry: Entry) -> tuple[str, ...]:
    shape = entry.storage.stored_shape
    where = f" in {entry.source_split}" if entry.joined_name else ""
    if entry.storage.shards > 1:
        where = " in the first file"
    return tuple(
        f"Axis {axis}: {counted(rows, 'row')} of {shape_text(shape[:axis] + shape[axis + 1 :])}"
        + where
        for axis, rows in enumerate(shape)
    )
