"""The place of an output: what is there already, who is writing it, and what may be removed."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

from npylens.base.errors import NpylensError, explained
from npylens.base.remedies import Remedy
from npylens.conversion import trees as tree_files
from npylens.conversion.journal import Journal, read_journal
from npylens.formats.manifest import (
    Tree,
    is_single_file,
    journal_path,
    manifest_path,
    read_manifest,
)
from npylens.storage import locks
from npylens.storage.durable import partial_path
from npylens.storage.files import File
from npylens.storage.permissions import can_write_in
from npylens.storage.replacing import first_held


@dataclass(frozen=True)
class Destination:
    path: Path
    """A folder, or one .npy file."""

    @property
    def folder(self) -> Path:
        return self.path.parent if is_single_file(self.path) else self.path

    @property
    def manifest(self) -> Path:
        return manifest_path(self.path)

    @property
    def lock(self) -> Path:
        return self.manifest.with_suffix(".lock")

    def nearest_folder(self) -> Path:
        """The output's folder, or the first above it that exists."""
        folders = self.folder, *self.folder.parents
        return next((place for place in folders if os.path.lexists(place)), self.folder)

    def older_files(self) -> list[str]:
        """The finished output that is here now, manifest first. Only these may be replaced."""
        names = []
        if os.path.isfile(self.manifest):
            names = [self.manifest.name, *(file.name for file in read_manifest(self.path).files)]
        if is_single_file(self.path):
            # Named by the user, so it may be replaced whoever wrote it.
            return [*names[:1], self.path.name] if os.path.lexists(self.path) else names[:1]
        return names

    def older_trees(self) -> list[Tree]:
        finished = os.path.isfile(self.manifest) and not is_single_file(self.path)
        return read_manifest(self.path).trees if finished else []

    def require_writable(self) -> None:
        nearest = self.nearest_folder()
        if not nearest.is_dir() or (is_single_file(self.path) and os.path.isdir(self.path)):
            wrong = f"{self.path} is a folder" if nearest.is_dir() else f"{nearest} is not a folder"
            raise NpylensError(f"Cannot write {self.path}: {wrong}. Choose another output.")
        if not can_write_in(nearest):
            raise NpylensError(
                f"Cannot write {self.path}: {nearest} is read-only. Choose another place, or "
                "change its permissions."
            )

    def require_no_input(self, names: Iterable[str], inputs: Sequence[File]) -> None:
        """Compares the files themselves, so that no link or other spelling gets through."""
        if not self.folder.is_dir():
            return
        paths = [self.manifest, journal_path(self.path), self.lock]
        paths += self._own_paths(names)
        touched = {_identity(p): p for path in paths for p in (path, partial_path(path))}
        touched.pop(None, None)
        sizes = set(map(_size, touched.values()))
        for file in inputs if touched else ():
            if file.on_disk.size in sizes and (clash := touched.get(_identity(file.on_disk.path))):
                raise NpylensError(
                    f"Writing {clash} would replace the input {file.path}. Inputs are never "
                    "changed: choose another output."
                )

    def require_free(self, names: Sequence[str], journal: Journal | None, overwrite: bool) -> None:
        """Refuses to touch anything that the user has not given up, or that is not npylens's."""
        if not self.folder.is_dir():
            return
        self._require_no_link(names)
        older = journal.job.replaces if journal else self.older_files()
        if not overwrite and (older or (not journal and self._holds_other_files())):
            raise NpylensError(
                f"{self.path} already exists. Choose another output, or use "
                + Remedy("overwrite")
                + ".",
                remedy="overwrite",
            )
        ours = {*older, *(journal.job.names if journal else ())}
        for name in names:
            if name not in ours and os.path.lexists(self.folder / name):
                raise self._in_the_way(name)

    def require_free_trees(self, trees: Sequence[Tree], journal: Journal | None) -> None:
        """A folder of pictures is put in place whole, so nobody else's file may lie there."""
        if not trees or not self.folder.is_dir():
            return
        ours = set(self.older_files())
        ours |= {*journal.job.names, *journal.job.replaces} if journal else set()
        earlier = self._earlier_trees(journal)
        for tree in tree_files.in_both_places(trees):
            self._require_no_link([f"{folder}/file" for folder in tree.folders])
            if os.path.isfile(self.folder / tree.folder):
                raise self._in_the_way(tree.folder)
            present = tree_files.files_below(self.folder, tree.folder)
            for name in tree_files.not_held_by(earlier, present):
                if name.removesuffix(".partial") not in ours:
                    raise self._in_the_way(name)

    def require_no_input_in_trees(self, journal: Journal | None, inputs: Sequence[File]) -> None:
        trees = self._earlier_trees(journal)
        folders = {_identity(self.folder / name) for tree in trees for name in tree.folders} - {
            None
        }
        identity_of = cache(_identity)
        for file in inputs if folders else ():
            path = file.on_disk.path
            path = os.path.realpath(path) if os.path.islink(path) else path
            if identity_of(os.path.dirname(path)) in folders:
                raise NpylensError(
                    f"Writing {self.path} would replace the input {file.path}. Inputs are never "
                    "changed: choose another output."
                )

    def require_not_held(self, names: Iterable[str], trees: Iterable[Tree]) -> None:
        """Asked before the first older file goes, so that an open one leaves all of them whole."""
        inside = (tree.folder for tree in trees if self._lies_inside(self.folder / tree.folder))
        pictures = (name for top in inside for name in tree_files.files_below(self.folder, top))
        if held := first_held(chain(self._own_paths(names), map(self.folder.joinpath, pictures))):
            raise NpylensError(
                f"Cannot replace {held}: it is open in another program, or in this one as a "
                "memory map. Close it and run the same job again; finished work is kept."
            )

    def _earlier_trees(self, journal: Journal | None) -> list[Tree]:
        if not journal:
            return self.older_trees()
        job = journal.job
        return [*self.older_trees(), *job.replaced_trees, *tree_files.in_both_places(job.trees)]

    def _in_the_way(self, name: str) -> NpylensError:
        return NpylensError(
            f"{self.folder / name} is in the way, and npylens did not write it. Move it, "
            "or choose another output."
        )

    def _require_no_link(self, names: Sequence[str]) -> None:
        folders = {(self.folder / name).parent for name in names}
        links = [folder for folder in folders if not self._lies_inside(folder)]
        links += filter(os.path.islink, [journal_path(self.path), self.lock])
        if links:
            raise NpylensError(
                f"{min(links)} leads through a link, and npylens writes nothing through one. "
                "Remove the link, or choose another output."
            )

    def _lies_inside(self, folder: Path) -> bool:
        """Whether it is the output's folder, or is reached from there without a link."""
        if not folder.is_relative_to(self.folder) or "\0" in str(folder):
            return False
        steps = folder.relative_to(self.folder).parts
        plain = os.path.join(os.path.realpath(self.folder), *steps)
        return os.path.normcase(os.path.realpath(folder)) == os.path.normcase(plain)

    def _own_paths(self, names: Iterable[str]) -> list[Path]:
        """Manifests and journals can be edited, so what they list may be anybody's file."""
        paths = [self.folder / name for name in names if "\0" not in name]
        if is_single_file(self.path):
            own = self.path, self.manifest, journal_path(self.path)
            return [path for path in paths if path in {*own, *map(partial_path, own)}]
        inside = set(filter(self._lies_inside, {path.parent for path in paths}))
        return [path for path in paths if path.parent in inside and path.name != os.pardir]

    def _holds_other_files(self) -> bool:
        if is_single_file(self.path):
            return False
        leftovers = self.lock.name, partial_path(journal_path(self.path)).name
        with explained("read", self.folder):
            return any(n not in leftovers and n[0] != "." for n in os.listdir(self.folder))

    @contextmanager
    def locked(self) -> Iterator[None]:
        with ExitStack() as held:
            with explained("write", self.path):
                self.folder.mkdir(parents=True, exist_ok=True)
                try:
                    held.enter_context(locks.locked(self.lock, tidy=True))
                except locks.Taken as taken:
                    raise NpylensError(
                        f"Another job is writing {self.path}. Wait for it, or choose another "
                        f"output.{taken.way_out}"
                    ) from None
            yield

    def remove(self, names: Iterable[str]) -> None:
        """Removes files, and the folders that this leaves empty. Never reaches through a link."""
        paths = self._own_paths(names)
        for path in paths:
            with explained("remove", path):
                path.unlink(missing_ok=True)
        for folder in {path.parent for path in paths}:
            with suppress(OSError):
                while folder != self.folder:
                    folder.rmdir()
                    folder = folder.parent

    def remove_trees(self, trees: Iterable[Tree]) -> None:
        """Removes their pictures, and the folders that this leaves empty."""
        for tree in trees if not is_single_file(self.path) else ():
            for name in [*tree.folders, tree.folder]:
                if self._lies_inside(self.folder / name):
                    tree_files.remove_pictures(self.folder / name, tree)

    def remove_linked(self, names: Iterable[str]) -> None:
        """Removes those names through which writing would change another file."""
        self.remove(name for name in names if _is_linked(self.folder / name))

    def discard_unfinished(self) -> None:
        """Removes what an unfinished job wrote, and keeps a finished output. Needs the lock."""
        journal = read_journal(self.path)
        if journal is None:
            return
        job = journal.job
        if os.path.isfile(self.manifest):
            kept = set(self.older_files())
        else:
            # Without its manifest, an older folder is already half replaced.
            kept = set(job.replaces) if is_single_file(self.path) else set()
            self.remove_trees([*job.trees, *job.replaced_trees])
        self.remove_trees(map(tree_files.staged, job.trees))
        self.remove(name + ".partial" for name in [*job.names, self.manifest.name])
        self.remove(name for name in [*job.names, *job.replaces] if name not in kept)
        self.remove([journal_path(self.path).name])


def _is_linked(path: Path) -> bool:
    try:
        status = os.lstat(path)
    except OSError:
        return False
    return not stat.S_ISREG(status.st_mode) or status.st_nlink > 1


def _identity(path: str | Path) -> tuple[int, int] | str | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    # Some network drives number no files.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def _size(path: Path) -> int | None:
    try:
        return os.stat(path).st_size
    except OSError:
        return None
