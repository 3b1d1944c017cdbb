"""Puts a table's columns in the order that earlier numbers were fitted in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.wording import listed
from npylens.data.dataset import Dataset
from npylens.data.derived import Mapped
from npylens.steps.step import Context, Stage, Step


@dataclass(frozen=True)
class Arrange(Step):
    """Only Fitted asks for it."""

    column: str
    headings: Sequence[str]

    recipe_name = "arrange"
    stage = Stage.VALUES
    precedes_windows = True

    @property
    def has_own_numbers(self) -> bool:
        return True

    def apply(self, data: Dataset, context: Context) -> Dataset:
        name, entry = self.column, data.entry(self.column)
        places = {_plain(heading): place for place, heading in enumerate(entry.headings)}
        missing = [heading for heading in self.headings if _plain(heading) not in places]
        here, fitted = listed(entry.headings), listed(self.headings)
        if len(missing) == len(self.headings) == len(entry.headings):
            return data.noting(f"The columns {here} of {name} are taken as {fitted}, by position.")
        if missing:
            raise NpylensError(
                f"{name} was fitted on the columns {fitted}, but {entry.storage.path} gives "
                f"{here}, without {listed(missing)}. Pick or name the same columns."
            )
        order = [places[_plain(heading)] for heading in self.headings]
        if order == list(range(len(entry.headings))):
            return data
        old = entry.column
        shape = (*old.sample_shape[:-1], len(order))
        column = Mapped(old, partial(np.take, indices=order, axis=-1), shape, old.dtype)
        data = data.noting(f"The columns of {name} are put in their fitted order: {fitted}.")
        return data.with_entry(name, column=column, headings=tuple(self.headings))

    def arguments(self) -> list[str]:
        return []


def _plain(heading: str) -> str:
    return heading.strip().casefold()
