"""Inspect and convert machine-learning datasets that are too big for RAM."""

from npylens.api import apply, convert, open, to_numpy, to_tf, to_torch, verify
from npylens.base.errors import NpylensError, NpylensWarning
from npylens.base.version import VERSION
from npylens.data.column import Column
from npylens.data.dataset import Dataset
from npylens.steps.axes import FlipChannels, PickChannel, Reshape, Transpose
from npylens.steps.cast import Cast
from npylens.steps.encode import Encode, OneHot
from npylens.steps.fitted import Fitted
from npylens.steps.pad import Pad
from npylens.steps.rows import Drop, Keep, LeaveOut, RowRange, Select
from npylens.steps.scale import Divide, Normalise
from npylens.steps.split import Balance, Shuffle, Split
from npylens.steps.windows import Window

__version__ = VERSION
__all__ = [
    "Balance",
    "Cast",
    "Column",
    "Dataset",
    "Divide",
    "Drop",
    "Encode",
    "Fitted",
    "FlipChannels",
    "Keep",
    "LeaveOut",
    "Normalise",
    "NpylensError",
    "NpylensWarning",
    "OneHot",
    "Pad",
    "PickChannel",
    "Reshape",
    "RowRange",
    "Select",
    "Shuffle",
    "Split",
    "Transpose",
    "Window",
    "apply",
    "convert",
    "open",
    "to_numpy",
    "to_tf",
    "to_torch",
    "verify",
]
