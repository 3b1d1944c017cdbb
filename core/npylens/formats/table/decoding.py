"""Turns the bytes of a table into text."""

import io
from collections.abc import Iterator

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.file_names import is_table_name
from npylens.base.remedies import Remedy
from npylens.storage.files import File
from npylens.storage.stream import stream_of

_UNICODE = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# With 1250, 1255 or 1256 on offer, short labels in the far more common 1252 are taken for those.
_WINDOWS = ["cp1251", "cp1252", "cp1253", "cp1254", "cp1258", "cp932", "gb18030", "cp949"]
_SAMPLE_BYTES = 32 << 20


class NotText(NpylensError):
    def __init__(self, file: File, holds: str) -> None:
        message = (
            f"{file.path} has no .npy header, and as a table it holds {holds}. Name its encoding "
            "with " + Remedy("encoding") + ", or if it is a dump of values, give its DTYPE:SHAPE "
            "with " + Remedy("raw") + "."
        )
        super().__init__(message, "encoding" if is_table_name(file.name) else "raw", [file.path])


def encoding_of(file: File) -> str:
    import chardet

    start = file.read(0, _SAMPLE_BYTES)
    found = chardet.detect(start, max_bytes=_SAMPLE_BYTES, include_encodings=_UNICODE + _WINDOWS)
    return "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])


def texts_of(file: File, encoding: str, characters: int) -> Iterator[str]:
    """Whole lines, about so many characters at a time. They hold no zero and no carriage return."""
    try:
        stream = io.TextIOWrapper(stream_of(file, 1 << 16), encoding, newline=None)
    except (LookupError, ValueError):
        way_out = "Give " + Remedy("encoding") + " a name such as utf-8, cp1250 or shift_jis."
        raise NpylensError(
            f"Cannot read {file.path}: {encoding!r} is no encoding. " + way_out
        ) from None
    try:
        while text := stream.read(characters):
            begun = len(text) - text.rfind("\n") - 1
            text += stream.readline(limits.LINE_CHARACTERS)
            if "\0" in text:
                raise NotText(file, "zero bytes")
            if begun + len(text) - characters > limits.LINE_CHARACTERS:
                raise NotText(file, f"a line past {limits.LINE_CHARACTERS:,} characters")
            # Joined files leave a byte-order mark inside, and DOS an end-of-file mark.
            text = text.removeprefix("\ufeff").replace("\n\ufeff", "\n").removesuffix("\x1a")
            yield text if text.endswith("\n") else text + "\n"
    except UnicodeError as error:
        raise NotText(file, f"bytes that are not {encoding}") from error
