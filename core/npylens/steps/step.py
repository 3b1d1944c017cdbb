"""What every step has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from typing import Any, ClassVar

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.threads import Work
from npylens.base.wording import size_text
from npylens.data.column import Column
from npylens.data.dataset import Dataset
from npylens.data.edit_table import EditTable
from npylens.data.estimate import free_memory
from npylens.formats.open_options import OpenOptions

INDEX_BYTES_PER_ROW = 16
"""The most that filtering, splitting and balancing hold for each row that reaches them."""
_SURELY_FREE = 100 << 20


@dataclass(frozen=True)
class Context:
    work: Work = field(default_factory=Work)
    seed: int = 0
    preview: bool = False
    """Fit on a sample. Shapes and row counts are still exact."""
    options: OpenOptions = field(default_factory=OpenOptions)
    windowed: bool = False
    targets: Sequence[str] = ()
    """The columns that the windows leave uncut."""
    carried: frozenset[str] = frozenset()
    """Columns that are not selected, and stay only until the steps that go by them are done."""
    edits: EditTable = field(default_factory=EditTable)


class Stage(IntEnum):
    """Steps apply stage by stage."""

    COLUMNS = auto()
    EDITS = auto()
    LABELS = auto()
    ROWS = auto()
    SAMPLE = auto()
    GROUPS = auto()
    SPLIT = auto()
    BALANCE = auto()
    BEFORE_WINDOW = auto()
    WINDOW = auto()
    VALUES = auto()
    ORDER = auto()
    NAMES = auto()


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
    relabels: ClassVar[bool] = False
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
    def uncut_columns(self) -> Sequence[str]:
        """Those that it does not cut into windows."""
        return ()

    @property
    def made_from(self) -> Mapping[str, Sequence[str]]:
        """Each column that it makes, with those that it takes for that."""
        return {}

    def consulted(self, data: Dataset) -> Sequence[str]:
        """The columns by which it picks or divides rows. They need not be selected."""
        return ()

    @property
    def subject(self) -> str:
        """The column that it changes or goes by, if there is one."""
        return str(getattr(self, "column", None) or "")

    def renamed(self, new_name: Callable[[str], str]) -> "Step":
        """With other names for the columns that it speaks of."""
        step: Any = self
        return replace(step, column=new_name(self.subject)) if self.subject else self

    def anchored(self, folder: str) -> "Step":
        """With its relative paths resolved from `folder`."""
        return self

    def on_source(self, data: Dataset, context: Context) -> tuple[Dataset, Context]:
        """What it does before columns are selected and splits are joined."""
        return data, context

    def expanded(self, data: Dataset) -> list["Step"]:
        """Itself, and the steps that it stands for."""
        return [self]

    def for_each_column(self, data: Dataset) -> list["Step"]:
        """As `expanded`, but asked when its turn has come, of the columns as they are then."""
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


def ready_to_index(data: Dataset, rows: int) -> Dataset:
    """Refuses to keep a number for each of so many rows if they may not fit in memory."""
    data.require_one_source_split()
    needed = INDEX_BYTES_PER_ROW * rows
    if needed > _SURELY_FREE and needed > (free := free_memory()):
        raise NpylensError(
            f"Filtering, splitting or balancing {rows:,} rows may take {size_text(needed)} of "
            f"memory, and {size_text(free)} is free. Take a part with " + Remedy("rows") + "."
        )
    return replace(data, indexed_rows=max(data.indexed_rows, rows))


def require_numbers(name: str, column: Column, action: str) -> None:
    if column.value_dtype.kind not in "biuf":
        raise NpylensError(
            f"Cannot {action} {name}: it holds {column.value_dtype}, not real numbers. Name "
            "another column, pick a field with ::NAME, or turn classes into numbers with "
            + Remedy("encode")
            + "."
        )
