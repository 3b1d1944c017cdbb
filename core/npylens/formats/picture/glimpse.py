"""A quick and rough look at a picture, for guessing what kind it is."""

import io
import math

import numpy as np

from npylens.data.column import Array
from npylens.formats.picture.decoding import JPEG_START, decode, opened
from npylens.formats.picture.form import Form, Unreadable
from npylens.formats.picture.templates import template_of
from npylens.storage.files import File
from npylens.storage.member import DamagedMember

_SIDE = 512


def glimpse(file: File) -> tuple[Form, Array] | None:
    """Its form, and its first page at a moderate size with up to four channels last."""
    try:
        form = template_of(file).form
        data = file.read(0, file.size)
        if data.startswith(JPEG_START):
            with opened(io.BytesIO(data)) as image:
                image.draft(None, (_SIDE // 2, _SIDE // 2))
                values = np.asarray(image)
        else:
            values = decode(data, None)
    except (Unreadable, DamagedMember):
        return None
    values = np.atleast_3d(values[0] if form.pages > 1 else values)
    step = math.ceil(max(values.shape[:2]) / _SIDE)
    return form, values[::step, ::step, :4]
