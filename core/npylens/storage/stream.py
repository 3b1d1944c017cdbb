"""An input as a Python file object, for the libraries that want one."""

import io
from typing import Any

from npylens.storage.files import File


class _Unbuffered(io.RawIOBase):
    def __init__(self, file: File) -> None:
        self._file, self._position = file, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._file.size)[whence]
        if position < 0:
            raise OSError("A position before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        target = memoryview(buffer).cast("B")[: max(0, self._file.size - self._position)]
        if len(target):
            self._file.read_pieces([(self._position, target)])
        self._position += len(target)
        return len(target)


def stream_of(file: File, buffer_bytes: int = 8192) -> io.BufferedReader:
    return io.BufferedReader(_Unbuffered(file), buffer_bytes)
