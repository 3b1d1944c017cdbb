"""What every step has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from typing import Any, ClassVar

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.threads import Work
from npylens.data.column import Column
from npylens.data.dataset import Dataset
from npylens.formats.open_options import OpenOptions


@dataclass(frozen=True)
class Context:
    work: Work = field(default_factory=Work)
    seed: int = 0
    preview: bool = False
    """Fit on a sample. Shapes and row counts are still exact."""
    options: OpenOptions = field(default_factory=OpenOptions)
    windowed: bool = False


class Stage(IntEnum):
    """Steps apply stage by stage."""

    COLUMNS = auto()
    ROWS = auto()
    SPLIT = auto()
    BALANCE = auto()
    BEFORE_WINDOW = auto()
    WINDOW = auto()
    VALUES = auto()
    ORDER = auto()


class Step(ABC):
    """A frozen dataclass that turns one Dataset into another, lazily.

    Other code asks for the facts below, and never for a step's class.
    """

    recipe_name: ClassVar[str]
    stage: ClassVar[Stage]
    repeatable: ClassVar[bool] = True
    leaves_gaps: ClassVar[bool] = False
    """It drops rows from between others."""
    indexes_rows: ClassVar[bool] = False
    """It holds a number for each row."""
    scans: ClassVar[bool] = False
    """Applying it is a pass over all the data, even for a preview."""
    adds_inputs: ClassVar[bool] = False
    """It reads files besides the sources."""
    is_random: ClassVar[bool] = False
    scales: ClassVar[bool] = False
    precedes_windows: ClassVar[bool] = False
    """It is fitted on the uncut rows, each of which then counts once."""

    @property
    def changes_values(self) -> bool:
        return self.stage == Stage.VALUES

    @property
    def needs_pass(self) -> bool:
        """Fitting it is a pass over the data, for which a preview takes a sample."""
        return False

    @property
    def has_own_numbers(self) -> bool:
        """It holds fitted numbers, which no option can express."""
        return False

    @property
    def kept_columns(self) -> Sequence[str]:
        """Empty if it keeps them all."""
        return ()

    @property
    def subject(self) -> str:
        """The column that it changes or goes by, if there is one."""
        return str(getattr(self, "column", ""))

    def renamed(self, new_name: Callable[[str], str]) -> "Step":
        """With other names for the columns that it speaks of."""
        step: Any = self
        return replace(step, column=new_name(self.subject)) if self.subject else self

    def anchored(self, folder: str) -> "Step":
        """With its relative paths resolved from `folder`."""
        return self

    def expanded(self, data: Dataset) -> list["Step"]:
        """Itself, and the steps that it stands for."""
        return [self]

    def covers(self, other: "Step") -> bool:
        """Whether `other` would add nothing to a recipe that has this step."""
        return self == other

    def merged(self, other: "Step") -> "Step":
        """One step for two of a kind that is not repeatable."""
        return self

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


def require_numbers(name: str, column: Column, action: str) -> None:
    if column.value_dtype.kind not in "biuf":
        raise NpylensError(
            f"Cannot {action} {name}: it holds {column.value_dtype}, not real numbers. Name "
            "another column, pick a field with ::NAME, or turn classes into numbers with "
            + Remedy("encode")
            + "."
        )
