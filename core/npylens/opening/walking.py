"""Finds the files below a folder, or those that match a pattern, and each of them only once."""

import fnmatch
import os
from collections import deque
from collections.abc import Iterator
from pathlib import PurePath

from npylens.base import limits
from npylens.base.errors import NpylensError, explained
from npylens.base.progress import Progress
from npylens.formats.readers import probe_folder
from npylens.opening.own_outputs import is_made_from, output_recorded_by
from npylens.storage.archive_tree import ArchiveTree

_NEVER_DATA = (".partial", ".unfinished", ".lock", ".json", ".py", ".pyc")
# Excel marks an open file with a twin whose name begins with ~$.
_HIDDEN = (".", "~$")
_IGNORED = frozenset(
    [
        *("Thumbs.db", "desktop.ini", "__MACOSX", "__pycache__"),
        *("lost+found", "System Volume Information", "$RECYCLE.BIN"),  # At the root of a drive.
        *(name + suffix for name in ("README", "LICENSE") for suffix in ("", ".md", ".txt")),
    ]
)
_BATCH = 256


def is_data_name(name: str) -> bool:
    return not (name in _IGNORED or name.startswith(_HIDDEN) or name.endswith(_NEVER_DATA))


def has_wildcards(text: str) -> bool:
    return any(mark in text for mark in "*?[")


def check_count(count: int, place: str) -> None:
    if count > limits.FILES:
        raise NpylensError(
            f"There are more than {limits.FILES:,} files at {place}, which is the limit. "
            "Open a part of them with a pattern."
        )


class Walk:
    """One listing of what lies below `root`. Paths are absolute."""

    def __init__(self, root: str, progress: Progress, tree: ArchiveTree | None = None) -> None:
        self.root, self.progress, self.tree = root, progress, tree or ArchiveTree()
        self.outputs: list[str] = []
        """Those that were passed over, because they were made from the files here."""
        self._met_outputs: set[str] = set()

    def entries(self, folder: str) -> tuple[list[str], list[str]]:
        """The files and the folders in one folder. One that a reader takes whole is a file."""
        files, folders, outputs = self._scan(folder)
        own = [path for path in outputs if path != self.root and self._is_own(path)]
        self.outputs += own
        if folder in own:
            return [], []
        return [path for path in files if path not in own] if own else files, folders

    def _is_own(self, output: str) -> bool:
        below = os.path.join(self.root, "")
        return is_made_from(output, self.root, lambda p: p.startswith(below) and os.path.exists(p))

    def _scan(self, folder: str) -> tuple[list[str], list[str], list[str]]:
        if packed := self.tree.folders.get(folder):
            self.progress.check()
            inside = _of_data(packed.folders)
            whole = {path for path in inside if probe_folder(path, self.tree)}
            deeper = [path for path in inside if path not in whole]
            return _of_data(packed.files) + sorted(whole), deeper, []
        files: list[str] = []
        folders: list[str] = []
        outputs: set[str] = set()
        with explained("list", folder), os.scandir(folder) as entries:
            for count, entry in enumerate(entries):
                if not count % _BATCH:
                    self.progress.check()
                    check_count(count, folder)
                if not is_data_name(entry.name):
                    outputs.update(filter(None, [output_recorded_by(entry.path)]))
                elif entry.is_file(follow_symlinks=False):
                    files.append(entry.path)
                elif not entry.is_symlink():
                    if entry.is_dir():
                        (files if probe_folder(entry.path) else folders).append(entry.path)
                elif os.path.isdir(entry.path):
                    (files if probe_folder(entry.path) else folders).append(entry.path)
                else:
                    # A link that leads nowhere is kept, so that the missing shard is named.
                    files.append(entry.path)
        return files, folders, sorted(outputs)

    def files_below(self, folders: list[str]) -> list[str]:
        files: list[str] = []
        descent = _Descent(folders, self.root)
        for folder in descent:
            inside, deeper = self.entries(folder)
            files += inside
            descent.add(deeper)
            check_count(len(files), self.root)
        return files

    def matches(self, steps: tuple[str, ...]) -> tuple[list[str], list[str]]:
        """The files and the folders that the steps of a pattern lead to, as in `glob`."""
        files, folders = list[str](), [self.root]
        for number, step in enumerate(steps, 1):
            found = [self._matching(folder, step) for folder in folders]
            folders = _distinct([path for _, deeper in found for path in deeper])
            if number == len(steps):
                files = list(dict.fromkeys(path for inside, _ in found for path in inside))
            check_count(len(files) + len(folders), self.root)
        listed = set(files)
        for output in sorted(self._met_outputs - {self.root}):
            below = os.path.join(output, "")
            inside = {path for path in listed if path == output or path.startswith(below)}
            if inside and is_made_from(output, self.root, (listed - inside).__contains__):
                self.outputs.append(output)
                listed -= inside
        return [path for path in files if path in listed], folders

    def _matching(self, folder: str, step: str) -> tuple[list[str], list[str]]:
        if not has_wildcards(step):
            path = os.path.normpath(os.path.join(folder, step))
            if self.tree.is_folder(path):
                return [], [path]
            self._met_outputs.add(folder)
            return [path] if self.tree.exists(path) and is_data_name(step) else [], []
        files: list[str] = []
        folders: list[str] = []
        descent = _Descent([folder])
        for place in descent:
            inside, deeper, outputs = self._scan(place)
            self._met_outputs.update(outputs)
            files += _named(inside, step)
            folders += [place] if step == "**" else _named(deeper, step)
            if step == "**":
                descent.add(deeper)
            check_count(len(files), folder)
        return files, folders


def split_pattern(pattern: str) -> tuple[str, tuple[str, ...]]:
    """The folder where a pattern begins, and its steps from there."""
    parts = PurePath(os.path.join(os.getcwd(), pattern)).parts
    given = len(parts) - len(PurePath(pattern).parts)
    first = next(n for n in range(given, len(parts)) if has_wildcards(parts[n]))
    return os.path.abspath(os.path.join(*parts[:first])), parts[first:]


def _of_data(paths: list[str]) -> list[str]:
    return [path for path in paths if is_data_name(path.rpartition(os.sep)[2])]


def _named(paths: list[str], step: str) -> list[str]:
    return [path for path in paths if fnmatch.fnmatch(os.path.basename(path), step)]


def _distinct(folders: list[str]) -> list[str]:
    """A folder goes by its own name rather than by that of a link to it."""
    by_place: dict[str, str] = {}
    for folder in sorted(folders, key=lambda path: (os.path.islink(path), len(path), path)):
        by_place.setdefault(os.path.realpath(folder), folder)
    return sorted(by_place.values())


class _Descent:
    """Gives each folder once. Links come last, and none is followed back up."""

    def __init__(self, folders: list[str], *entered: str) -> None:
        self._waiting: deque[str] = deque()
        self._seen = set(map(os.path.realpath, entered))
        self._starts = set(self._seen)
        self.add(folders)

    def add(self, folders: list[str]) -> None:
        links = set(filter(os.path.islink, folders))
        self._waiting.extendleft(sorted(set(folders) - links, reverse=True))
        self._waiting.extend(sorted(links))

    def __iter__(self) -> Iterator[str]:
        while self._waiting:
            folder = self._waiting.popleft()
            real = os.path.realpath(folder)
            above = any(start.startswith(os.path.join(real, "")) for start in self._starts)
            if real not in self._seen and not (above and os.path.islink(folder)):
                self._seen.add(real)
                self._starts = self._starts or {real}
                yield folder
