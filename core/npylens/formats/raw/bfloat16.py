"""bfloat16, for which numpy has no dtype: it saves each value as two opaque bytes."""

from dataclasses import replace

import numpy as np

from npylens.base.remedies import Remedy
from npylens.data.column import Array
from npylens.data.derived import Mapped
from npylens.data.note import Note
from npylens.formats.found import Found, Opening

NAME = "bfloat16"
OPAQUE = np.dtype("V2")


def with_bfloat16(found: Found, opening: Opening) -> Found:
    """Reads such values as float32 if the user says what they are, and otherwise offers that."""
    column = found.column
    if column.dtype != OPAQUE:
        return found
    from npylens.formats.raw.reader import parse_raw

    texts = (opening.options.raw or "").split(";")
    shapes = [parse_raw(text)[1] for text in texts if NAME in text.lower()]
    if () in shapes or column.sample_shape in shapes:
        opening.used.add("raw")
        widened = Mapped(column, _widened, column.sample_shape, np.dtype(np.float32))
        return replace(found, column=widened, medium=replace(found.medium, mappable=False))
    text = (
        f"Each value of {found.name} is two opaque bytes, which is how numpy saves bfloat16. To "
        "read them so, as float32, use " + Remedy("raw", NAME) + "."
    )
    return replace(found, notes=(*found.notes, Note(text, remedy=NAME)))


def _widened(values: Array) -> Array:
    """A bfloat16 is the upper half of a float32."""
    return (values.view("<u2").astype(np.uint32) << 16).view(np.float32)
