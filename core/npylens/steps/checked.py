"""Columns whose function may refuse a value, and that then name its source row."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from npylens.base.errors import BadValue
from npylens.data.column import Array, Column, Rows, Varying, row_numbers
from npylens.data.dataset import Dataset
from npylens.data.derived import Mapped
from npylens.data.varying import EachRow

Function = Callable[[Array], Array]


class Unfit(Exception):
    """Raised by the function of a Checked column: `unfit` marks the values it cannot take."""

    def __init__(self, values: Array, unfit: Array, reason: str) -> None:
        first = int(np.argmax(unfit.reshape(-1)))
        self.place = first // (unfit.size // len(unfit))
        self.value, self.reason = values.reshape(-1)[first : first + 1].tolist()[0], reason


class _Origin:
    def __init__(self, data: Dataset, name: str) -> None:
        entry = data.entry(name)
        self.name, self.column, self.source_rows = name, entry.column, data.source_rows
        # The splits of a joined column lie in different places.
        self.path = "" if len(entry.flat_names) > 1 else entry.storage.path

    def refusal(self, unfit: Unfit, row: int) -> BadValue:
        path = self.path or (self.column.locate(row) or ["its split"])[0]
        where = f"Row {self.source_rows[row]} of {self.name} ({path})"
        return BadValue(f"{where} holds {unfit.value!r}, " + unfit.reason)


class Checked(Mapped):
    def __init__(
        self,
        data: Dataset,
        name: str,
        function: Function,
        sample_shape: Sequence[int],
        dtype: np.dtype[Any],
    ) -> None:
        super().__init__(data[name], function, sample_shape, dtype)
        self.origin = _Origin(data, name)

    def read(self, rows: Rows) -> Array:
        try:
            return super().read(rows)
        except Unfit as unfit:
            raise self.origin.refusal(unfit, int(row_numbers(rows)[unfit.place])) from None


class CheckedRows(EachRow):
    def __init__(self, data: Dataset, name: str, function: Function, varying: Varying) -> None:
        super().__init__(data[name], function, varying)
        self.origin = _Origin(data, name)

    def mapped(self, values: Array, row: int) -> Array:
        try:
            return super().mapped(values, row)
        except Unfit as unfit:
            raise self.origin.refusal(unfit, row) from None


def with_values(data: Dataset, name: str, function: Function, dtype: np.dtype[Any]) -> Column:
    """A column of the same shapes, whether or not they vary."""
    if varying := data[name].varying:
        return CheckedRows(data, name, function, replace(varying, dtype=dtype))
    return Checked(data, name, function, data[name].sample_shape, dtype)
