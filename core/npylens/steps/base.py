"""What every step has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from npylens.column import Array, Column, Mapped, Rows, row_numbers
from npylens.dataset import Dataset
from npylens.errors import BadValue, NpylensError
from npylens.parallel import Work
from npylens.sources.names import split_of
from npylens.sources.spec import OpenOptions


@dataclass(frozen=True)
class Context:
    work: Work = field(default_factory=Work)
    seed: int = 0
    preview: bool = False
    """Fit on a sample. Shapes and row counts are still exact."""
    options: OpenOptions = field(default_factory=OpenOptions)
    windowed: bool = False


class Step(ABC):
    """A frozen dataclass that turns one Dataset into another, lazily."""

    def fit(self, data: Dataset, context: Context) -> "Step":
        """This step with the numbers that it needs from the data filled in."""
        return self

    @abstractmethod
    def apply(self, data: Dataset, context: Context) -> Dataset: ...

    @abstractmethod
    def arguments(self) -> list[str]:
        """The options of `npylens convert` that ask for this step."""


def joined(values: Iterable[object]) -> str:
    return ",".join(map(str, values))


def training_split(names: Iterable[str]) -> str:
    """The one named for training, or else the first that is not named for testing."""
    ranks = {"train": 0, "": 1}
    return min(names, key=lambda name: (name != "train", ranks.get(split_of(name), 2)))


def require_numbers(name: str, column: Column, action: str) -> None:
    if column.dtype.kind not in "biuf":
        raise NpylensError(
            f"Cannot {action} {name}: it holds {column.dtype}, not real numbers. Name another "
            "column, pick a field with ::NAME, or turn classes into numbers with --encode."
        )


class Unfit(Exception):
    """Raised by the function of a Checked column: `unfit` marks the values it cannot take."""

    def __init__(self, values: Array, unfit: Array, reason: str) -> None:
        first = int(np.argmax(unfit.reshape(-1)))
        self.place = first // (unfit.size // len(unfit))
        self.value, self.reason = values.reshape(-1)[first : first + 1].tolist()[0], reason


class Checked(Mapped):
    """A mapped column that names the source row of a value that its function refuses."""

    def __init__(
        self,
        data: Dataset,
        name: str,
        function: Callable[[Array], Array],
        sample_shape: Sequence[int],
        dtype: np.dtype[np.generic],
    ) -> None:
        super().__init__(data[name], function, sample_shape, dtype)
        self.name, self.source_rows = name, data.source_rows
        self.path = data.entry(name).storage.path

    def read(self, rows: Rows) -> Array:
        try:
            return super().read(rows)
        except Unfit as unfit:
            row = self.source_rows[row_numbers(rows)[unfit.place]]
            raise BadValue(
                f"Row {row} of {self.name} ({self.path}) holds {unfit.value!r}, {unfit.reason}"
            ) from None
