"""Keeps a small result that took a pass over a file in the cache."""

from collections.abc import Callable
from typing import TypeVar

import msgspec

from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.storage.cache import Contents, Derived, Slot, finish_entry
from npylens.storage.files import File

Result = TypeVar("Result")


def remembered(
    file: File,
    work: Callable[[File, Progress], Result],
    model: type[Result],
    purpose: str,
    progress: Progress,
) -> Result:
    """A cache that cannot be written costs only time."""
    begun, results = False, []

    def build(_: File, entry: str, progress: Progress) -> None:
        nonlocal begun
        begun = True
        results.append(work(file, progress))
        with open(entry, "wb") as stream:
            size = stream.write(msgspec.msgpack.encode(results[0]))
            finish_entry(stream, Contents([Slot("", size=size)]))

    kept = Derived(file, build, purpose)
    try:
        data = bytearray(kept.load(progress).slots[0].size)
        if not results:
            kept.read_pieces([(0, memoryview(data))])
            return msgspec.msgpack.decode(data, type=model)
    except NpylensError:
        if begun and not results:
            raise
    return results[0] if results else work(file, progress)
