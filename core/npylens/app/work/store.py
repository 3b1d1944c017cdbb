"""Keeps documents in the user's data folder, so that neither a kill nor a second window loses one.

A dataset has a folder, named after its sources. In it, each state of those files has a document.
"""

import hashlib
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from pathlib import Path

import platformdirs

from npylens.app.work.document import Change, Document
from npylens.app.work.document_file import document_bytes, document_in, sources_in
from npylens.base.errors import NpylensError, explained
from npylens.data.dataset import Dataset
from npylens.opening.source import Source
from npylens.storage import locks
from npylens.storage.durable import write_atomically

_LOCK_SECONDS = 10
_PROBED_COLUMNS, _PROBED_ROWS = 4, 16


def work_folder() -> Path:
    return platformdirs.user_data_path("npylens", False) / "work"


@contextmanager
def locked_folder(folder: Path, seconds: float) -> Iterator[None]:
    try:
        with locks.locked(folder / "lock", seconds):
            yield
    except locks.Taken as taken:
        raise NpylensError(
            f"Another window does not let go of {folder}. Close that window.{taken.way_out}"
        ) from None


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]


def _state_of(data: Dataset) -> str:
    """Differs when a file has changed, or when a row number means another row."""
    # Paths sort far quicker than tuples, which are then nearly in order.
    files = sorted({file.on_disk for file in data.files}, key=attrgetter("path"))
    facts: list[object] = [
        *sorted((f.path, f.size, f.modified_ns, f.identity and f.identity.inode) for f in files),
        *sorted((name, len(data[name])) for name in data.entries),
    ]
    for name in islice(sorted(data.entries), _PROBED_COLUMNS):
        rows = range(0, len(data[name]), len(data[name]) // _PROBED_ROWS + 1)
        facts += [(found[0], int(found[1])) for found in map(data[name].locate, rows) if found]
    # As `ascii(facts)`, which for many files would hold up the window.
    return digest(f"[{', '.join([ascii(fact) for fact in facts])}]".encode())


@dataclass(frozen=True)
class Held:
    """Work on the same sources, from before they changed."""

    path: Path
    document: Document

    def put_aside(self) -> None:
        """It is not offered again, but stays on disk."""
        with explained("rename", self.path), suppress(FileNotFoundError):
            self.path.replace(self.path.with_suffix(".earlier"))


class Store:
    """The document of one state of one dataset. Any thread may call it."""

    def __init__(self, sources: Sequence[Source], data: Dataset, given: Document) -> None:
        """`given` is what the work starts from, until there is a file."""
        self._sources = sorted(map(str, sources))
        self.path = (
            work_folder() / digest(ascii(self._sources).encode()) / f"{_state_of(data)}.json"
        )
        self.unsaved: deque[Change] = deque()
        """Append to it. `sync` takes them in order."""
        self._turn = threading.Lock()
        self._known: tuple[str, Document] = "", given

    def sync(self) -> Document:
        """Adds the unsaved changes to what is on disk now, which may have another window's too."""
        with self._turn:
            if self.unsaved:
                self._save()
            return self._read()

    def held(self, own: Document) -> Held | None:
        """The newest document for another state of the files that has changes which `own` lacks."""
        with explained("read", self.path.parent):
            others = [path for path in self.path.parent.glob("*.json") if path != self.path]
            for path in sorted(others, key=lambda path: -path.stat().st_mtime_ns):
                document = document_in(path.read_bytes(), path)
                more = own.way_to(document.over(own))
                if more.edits or more.renames:
                    return Held(path, document)
        return None

    def later_sources(self) -> list[str]:
        """The further sources with which these were edited more recently, if there are any."""
        with suppress(OSError, NpylensError):
            saved = self.path.stat().st_mtime_ns if self.path.exists() else 0
            times = {path: path.stat().st_mtime_ns for path in work_folder().glob("*/*.json")}
            for path in sorted(times, key=times.__getitem__, reverse=True):
                theirs = set(sources_in(path)) if times[path] > saved else set()
                if (
                    theirs > set(self._sources)
                    and document_in(path.read_bytes(), path).changes_text
                ):
                    return sorted(theirs - set(self._sources))
        return []

    def _save(self) -> None:
        with explained("write", self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with locked_folder(self.path.parent, _LOCK_SECONDS):
                document, changes = self._read(), self.unsaved.copy()
                for change in changes:
                    document = document.changed(change)
                write_atomically(self.path, content := document_bytes(document, self._sources))
        self._known = digest(content), document
        for _ in changes:
            self.unsaved.popleft()

    def _read(self) -> Document:
        with explained("read", self.path), suppress(FileNotFoundError):
            content = self.path.read_bytes()
            if (stamp := digest(content)) != self._known[0]:
                self._known = stamp, document_in(content, self.path)
        return self._known[1]
