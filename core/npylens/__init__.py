"""Inspect and convert machine-learning datasets that are too big for RAM."""

from typing import TYPE_CHECKING

from npylens.api import apply, check, convert, open, show, stats, to_numpy, to_tf, to_torch, verify
from npylens.base.errors import NpylensError, NpylensWarning
from npylens.base.version import VERSION
from npylens.data.column import Column
from npylens.data.dataset import Dataset

if TYPE_CHECKING:
    from npylens.steps.axes import FlipChannels, PickChannel, Reshape, Transpose
    from npylens.steps.cast import Cast
    from npylens.steps.combine import Combine
    from npylens.steps.crop import Crop
    from npylens.steps.edits import Edits
    from npylens.steps.encode import Encode, OneHot
    from npylens.steps.fitted import Fitted
    from npylens.steps.groups import Group, GroupByFile
    from npylens.steps.pad import Pad
    from npylens.steps.relabel import Relabel
    from npylens.steps.rename import Rename
    from npylens.steps.rows import Drop, Keep, LeaveOut, RowRange, Select
    from npylens.steps.sample import Sample
    from npylens.steps.scale import Divide, Normalise
    from npylens.steps.split import Balance, Fold, Shuffle, Split
    from npylens.steps.where import Where
    from npylens.steps.windows import Window

__version__ = VERSION
__all__ = [
    "Balance",
    "Cast",
    "Column",
    "Combine",
    "Crop",
    "Dataset",
    "Divide",
    "Drop",
    "Edits",
    "Encode",
    "Fitted",
    "FlipChannels",
    "Fold",
    "Group",
    "GroupByFile",
    "Keep",
    "LeaveOut",
    "Normalise",
    "NpylensError",
    "NpylensWarning",
    "OneHot",
    "Pad",
    "PickChannel",
    "Relabel",
    "Rename",
    "Reshape",
    "RowRange",
    "Sample",
    "Select",
    "Shuffle",
    "Split",
    "Transpose",
    "Where",
    "Window",
    "apply",
    "check",
    "convert",
    "open",
    "show",
    "stats",
    "to_numpy",
    "to_tf",
    "to_torch",
    "verify",
]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Steps are imported on first use, so that opening a file does not wait for them."""
        if name not in __all__:
            raise AttributeError(f"module 'npylens' has no attribute {name!r}")
        from npylens.steps import STEPS

        return next(step for step in STEPS if step.__name__ == name)

    def __dir__() -> list[str]:
        return sorted([*__all__, *(name for name in globals() if name.startswith("__"))])
