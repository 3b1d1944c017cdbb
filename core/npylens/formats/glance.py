"""Thins a great many pictures or shards down to those of the first rows, for a first look."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from npylens.base import file_names as names
from npylens.base.errors import NpylensError
from npylens.storage.files import File
from npylens.storage.member import member_of

MANY_FILES = 4000
"""Fewer are all checked in about the time that a first look would take."""
FIRST_ROWS = 200
# More than the rows, since a folder may hold a mask beside each picture.
_FIRST_FILES = 2 * FIRST_ROWS
# The later folders share these. A few files of each show what the folders mean.
_LATER_FILES, _FEWEST_FILES = 200, 2
_SAMPLED_RUNS = 50
_MOST_TABLES, _TABLE_BYTES = 8, 1 << 17
# A name may hold spaces, unless they part the cells.
_CELLS = re.compile(r'[^,;|"/\\\t\r\n]+'), re.compile(r'[^,;|"/\\\s]+')


class Glance:
    """An opening that has one is exact only as long as nothing has been `cut`."""

    def __init__(self, sources: Iterable[str]) -> None:
        self.cut, self.many, self.rows = False, MANY_FILES, FIRST_ROWS
        self._tables: dict[str, Callable[[str], File]] = {}
        self._heads: dict[str, bytes] = {}
        self._meet(map(os.path.abspath, sources), File.at)

    def thinned(self, paths: Sequence[str], file_at: Callable[[str], File]) -> Sequence[str]:
        """All of them, unless many hold rows. Then the first, by name and by any table."""
        # In runs, since a listing may alternate between pictures and their label files.
        step = len(paths) // _SAMPLED_RUNS + 1
        sample = (path for at in range(0, len(paths), step) for path in paths[at : at + 4])
        if len(paths) >= self.many and not any(map(_holds_rows, sample)):
            return paths
        lists: dict[tuple[str, bool], list[str]] = defaultdict(list)
        for path in paths:
            folder, _, name = path.rpartition(os.sep)
            lists[folder, _holds_rows(name)].append(name)
        others = (os.path.join(key[0], name) for key in lists if not key[1] for name in lists[key])
        self._meet(others, file_at)
        if sum(len(own) for key, own in lists.items() if key[1]) < self.many:
            return paths
        named, share = self._first_cells(), max(_FEWEST_FILES, _LATER_FILES // len(lists))
        taken: Counter[object] = Counter()
        kept: list[str] = []
        for folder, of_rows in sorted(lists, key=lambda key: names.natural_key(key[0])):
            own = lists[folder, of_rows]
            # Each split and each set, such as train/masks, has first rows of its own.
            part = names.telling_words(folder), of_rows
            chosen = names.naturally_first(own, max(share, _FIRST_FILES - taken[part]))
            taken[part] += len(chosen)
            if named:
                chosen += [n for n in own if n in named or n.rpartition(".")[0] in named]
            kept += (f"{folder}{os.sep}{name}" for name in dict.fromkeys(chosen))
        # With a folder for each sample, a first look would take as long as the whole.
        if 2 * len(kept) > len(paths):
            return paths
        self.cut = True
        return kept

    def shortened(self, file: File) -> File:
        """Only the lines of a table whose files were kept. Any other file as it is."""
        head = self._heads.get(file.path) if self.cut else None
        return member_of(file, file.path, len(head), file) if head else file

    def _meet(self, paths: Iterable[str], file_at: Callable[[str], File]) -> None:
        for path in paths:
            if len(self._tables) == _MOST_TABLES:
                return
            if names.is_table_name(path):
                self._tables.setdefault(path, file_at)

    def _first_cells(self) -> set[str]:
        """Whatever could be an id in the first lines of the tables. Their reader decides later."""
        cells: set[str] = set()
        for path, file_at in self._tables.items():
            with suppress(NpylensError):
                file = file_at(path)
                # A pipe has no size, and would keep this waiting.
                lines = file.read(0, _TABLE_BYTES).splitlines(keepends=True) if file.size else []
                head = b"".join(lines[: min(FIRST_ROWS + 1, len(lines) - 1)])
                if len(lines) > FIRST_ROWS + 1:
                    self._heads[path] = head
                text = head.decode(errors="replace")
                cells.update(*(cell.findall(text) for cell in _CELLS))
        return cells


def _holds_rows(name: str) -> bool:
    return name.lower().endswith(names.SAMPLE_SUFFIXES)
