"""The file system, with the archives that have been entered as folders of it."""

import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from npylens.base.errors import explained
from npylens.storage.files import File


class Folder(NamedTuple):
    files: list[str]
    folders: list[str]


class ArchiveTree:
    """By path. An archive's own path is that of its top folder."""

    def __init__(self) -> None:
        self.files: dict[str, File] = {}
        self.folders: dict[str, Folder] = {}

    def add(self, archive: str, files: Iterable[File], folders: Iterable[str]) -> None:
        """`folders` need name only those that might be empty."""
        self.folders[archive] = Folder([], [])
        for path in folders:
            self._folder(path)
        for file in files:
            self.files[file.path] = file
            self._folder(file.path.rpartition(os.sep)[0]).files.append(file.path)

    def _folder(self, path: str) -> Folder:
        if path not in self.folders:
            self.folders[path] = Folder([], [])
            self._folder(path.rpartition(os.sep)[0]).folders.append(path)
        return self.folders[path]

    def sole_folder(self, path: str) -> str:
        """Goes down for as long as a packed folder holds nothing but one other."""
        while (packed := self.folders.get(path)) and not packed.files and len(packed.folders) == 1:
            (path,) = packed.folders
        return path

    def is_folder(self, path: str) -> bool:
        return path in self.folders or os.path.isdir(path)

    def is_file(self, path: str) -> bool:
        return path in self.files or os.path.isfile(path)

    def file(self, path: str) -> File:
        return self.files.get(path) or File.at(path)

    def children(self, folder: str) -> Iterator[tuple[str, bool]]:
        """The name of each, and whether it is a folder."""
        if packed := self.folders.get(folder):
            yield from ((os.path.basename(path), False) for path in packed.files)
            yield from ((os.path.basename(path), True) for path in packed.folders)
        else:
            with explained("list", folder), os.scandir(folder) as entries:
                yield from ((entry.name, entry.is_dir()) for entry in entries)

    def exists(self, path: str) -> bool:
        return path in self.files or path in self.folders or os.path.lexists(path)
