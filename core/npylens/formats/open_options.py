"""The choices that say how sources are read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

ResizeMode = Literal["stretch", "fit", "fill"]
CELL_KINDS = ["text", "number", "numbers", "labels"]
SEPARATORS = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "space": " ",
    "bar": "|",
    "colon": ":",
    "none": "\x1f",  # No text holds it, so each line stays whole.
}


@dataclass(frozen=True)
class OpenOptions:
    role: Mapping[str, str] = field(default_factory=dict)
    """Corrections of the guessed role, by column: {"x": "image:chw"}."""
    classes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The names of classes 0, 1, 2 and so on, by column."""
    stack: bool = False
    """Each file is one row."""
    id: str | None = None
    """The table column that names each row's image file."""
    grey: bool = False
    resize: tuple[int, int] | None = None
    """Height and width."""
    skip_bad: bool = False
    """Leave out unmatched ids, unreadable pictures and odd sizes, with their labels."""
    salvage: bool = False
    """Use the whole rows of a cut-off file."""
    raw: str | None = None
    """DTYPE:SHAPE of a row, for a file without a header or a TFRecord feature of raw bytes.

    Features of different sizes take one each, with semicolons between.
    """
    trust_pickle: bool = False
    """Never saved in a recipe or in the settings, and never taken from one."""
    folders: Literal["classes", "sets"] | None = None
    """How subfolders are read. None lets their files decide."""
    cells: Mapping[str, str] = field(default_factory=dict)
    """How table columns are read: as text, number, numbers or labels."""
    encoding: str | None = None
    """Of text tables."""
    upright: bool = False
    """Apply the EXIF rotation of pictures."""
    row_axis: Mapping[str, int] = field(default_factory=dict)
    """The axis that counts the rows, by column."""
    separator: str | None = None
    """Of text tables, by its name in SEPARATORS."""
    header: Literal["yes", "no"] | None = None
    """Whether the first row of a text table names its columns."""
    resize_mode: ResizeMode = "stretch"
    """For pictures of other proportions: `fit` pads them with zeros, and `fill` crops them."""
