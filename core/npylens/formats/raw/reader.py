"""Opens files without a header, given the dtype and shape of a row."""

import math
import re
from typing import Any

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, listed, shape_text
from npylens.data.entry import Medium
from npylens.data.stored import Stored
from npylens.formats.foreign import HEAD_BYTES, foreign_refusal
from npylens.formats.found import Found, Opening, Probe
from npylens.formats.npy.header import check_size
from npylens.formats.raw import bfloat16
from npylens.formats.raw.headers import known_header

_USUAL_DTYPES = ("uint8", "float32", "float64", "uint16", "int16", "int32", "int64", "float16")
_USUAL_SIDES = (224, 256, 28, 32, 64, 96, 128, 150, 512, 48, 100, 299, 384, 1024)
_EXAMPLE = "such as uint8:28,28 or float64:18"


def parse_raw(text: str) -> tuple[np.dtype[Any], tuple[int, ...]]:
    """The dtype and row shape in `DTYPE:SHAPE`. Without a shape, a row is one value."""
    name, _, lengths = (part.strip() for part in text.partition(":"))
    try:
        if not re.fullmatch(r"[<>=|]?\w+", name):
            raise ValueError("that is not a dtype")
        name = name.lower() if len(name) > 4 else name
        dtype = bfloat16.OPAQUE if name == bfloat16.NAME else np.dtype(name)
        pieces = re.split(r"\s*[,x×*]\s*|\s+", lengths.strip("()[], ")) if lengths else []
        shape = tuple(map(int, pieces))
        if dtype.hasobject or not dtype.itemsize or min(shape, default=1) < 1 or len(shape) > 30:
            raise ValueError("a row must have a fixed size above zero")
        check_size((0, *shape), dtype)
    except (TypeError, ValueError) as error:
        raise NpylensError(
            f"{text!r} does not describe a row ({error}). Write DTYPE:SHAPE, {_EXAMPLE}.", "raw"
        ) from error
    return dtype, shape


def raw_suggestions(size: int, dtype: str = "") -> list[str]:
    """Values of the `raw` option whose rows fill `size` bytes exactly, pictures first."""
    dtypes = [dtype] if dtype else _USUAL_DTYPES
    sizes = {name: parse_raw(name)[0].itemsize for name in dtypes}
    pictures = [(side, side, *tail) for side in _USUAL_SIDES for tail in ((3,), ())]
    tables = [(width,) for width in range(2, 101)] if dtype else []
    return [
        f"{name}:{','.join(map(str, shape))}".rstrip(":")
        for shapes in (pictures, tables, [()])
        for name in dtypes
        for shape in shapes
        if size and size % (math.prod(shape) * sizes[name]) == 0
    ]


def read_raw(probe: Probe, opening: Opening) -> list[Found]:
    file = probe.file
    if refusal := foreign_refusal(file):
        raise refusal
    if kind := known_header(file.read(0, HEAD_BYTES)):
        raise NpylensError(
            f"{file.path} begins as {kind} does, so it is no plain dump of values. Read it with "
            "a library for that format, and save its arrays with np.save."
        )
    if not opening.options.raw:
        in_gzip = file.depth and file.path == file.on_disk.path
        subject = f"What {file.path} holds, compressed with gzip," if in_gzip else file.path
        raise NpylensError(
            f"{subject} has no .npy header, and is of no other format that npylens reads. "
            "If it is a plain dump of values (np.memmap, tofile), give the dtype and shape of a "
            f"row with " + Remedy("raw") + f", {_EXAMPLE}.",
            "raw",
            [file.path],
        )
    dtype, shape = parse_raw(opening.options.raw)
    opening.used.add("raw")
    row_bytes = math.prod(shape) * dtype.itemsize
    rows, spare = divmod(file.size, row_bytes)
    column = Stored(file, 0, (rows, *shape), dtype, file.path)
    found = Found(column, Medium("raw"), file.path, file.size, big_endian=not dtype.isnative)
    if spare:
        name = bfloat16.NAME if dtype == bfloat16.OPAQUE else str(dtype)
        text = (
            f"{file.path} ({file.size:,} bytes) is not a whole number of {shape_text(shape)} "
            f"{name} rows: after {counted(rows, 'row')}, {counted(spare, 'byte')} remain."
        )
        if not (opening.options.salvage and rows):
            fitting = raw_suggestions(file.size, name)
            hint = f" (these fit: {listed(fitting[:4])})" if fitting else ""
            raise NpylensError(
                f"{text} Correct "
                + Remedy("raw")
                + f"{hint}, or use "
                + Remedy("salvage")
                + " if the file is cut off.",
                "raw",
                [file.path],
            )
        found.notes = (opening.loss(text, ""),)
    return [found]
