"""What to open: a SOURCE string."""

import glob
import os
import re
from dataclasses import dataclass, replace

NUMBER_RANGE = re.compile(r"\{([0-9]{1,12})\.\.([0-9]{1,12})\}(?=[^/\\*?[]*$)")
"""As in `train-{000000..000146}.tar`, which is how sets of shards are published."""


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
        # The last is taken anyway, so it is not searched for.
        matching = (s for s in candidates[:-1] if s.is_pattern and any(glob.iglob(s.path)))
        return next(existing, None) or next(matching, candidates[-1])

    def __str__(self) -> str:
        return (f"{self.name}=" if self.name else "") + "::".join((self.path, *self.parts))

    @property
    def is_pattern(self) -> bool:
        marked = any(mark in self.path for mark in "*?[") or bool(NUMBER_RANGE.search(self.path))
        return marked and not os.path.lexists(self.path)

    def anchored(self, folder: str = "") -> "Source":
        """With a path that no longer depends on the working folder."""
        folder = os.path.abspath(folder)
        plain = replace(self, path=_joined(folder, self.path))
        if plain.is_pattern and any(mark in self.path for mark in "*?["):
            pattern = os.path.join(glob.escape(folder), self.path)
            return replace(self, path=_with_own_slashes(pattern))
        return plain


def _joined(folder: str, path: str) -> str:
    """Without a slash at its end, unless it is a root: `D:` is that drive's working folder."""
    drive, rest = os.path.splitdrive(_with_own_slashes(os.path.join(folder, path)))
    if not rest.startswith(os.sep):
        return os.path.abspath(drive + rest)
    return drive + (rest.removesuffix(os.sep) or os.sep)


def _with_own_slashes(path: str) -> str:
    """Windows takes both, and lists files with one."""
    return path.replace("/", os.sep)
