"""What to open: SOURCE strings and the Open options."""

import glob
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Source:
    """`[NAME=]PATH[::PART]...`, taken apart."""

    path: str
    name: str = ""
    parts: tuple[str, ...] = ()

    @staticmethod
    def parse(text: str, name: str = "") -> "Source":
        """A path that exists is taken as written, whatever characters it holds."""
        readings = [(name, text)]
        prefix, equals, rest = text.partition("=")
        if not name and equals and prefix and not any(mark in prefix for mark in ("/", "\\", "::")):
            readings.append((prefix, rest))
        candidates = []
        for given, remainder in readings:
            pieces = remainder.split("::")
            for cut in range(len(pieces), 0, -1):
                path = os.path.expanduser("::".join(pieces[:cut]))
                candidates.append(Source(path, given, tuple(pieces[cut:])))
        existing = (source for source in candidates if os.path.lexists(source.path))
        matching = (s for s in candidates if s.is_pattern and any(glob.iglob(s.path)))
        return next(existing, None) or next(matching, candidates[-1])

    def __str__(self) -> str:
        return (f"{self.name}=" if self.name else "") + "::".join((self.path, *self.parts))

    @property
    def is_pattern(self) -> bool:
        return any(mark in self.path for mark in "*?[") and not os.path.lexists(self.path)

    def anchored(self, folder: str = "") -> "Source":
        """With a path that no longer depends on the working folder."""
        folder = os.path.abspath(folder)
        plain = replace(self, path=os.path.join(folder, self.path).removesuffix(os.sep) or os.sep)
        if plain.is_pattern and any(mark in self.path for mark in "*?["):
            return replace(self, path=os.path.join(glob.escape(folder), self.path))
        return plain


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
