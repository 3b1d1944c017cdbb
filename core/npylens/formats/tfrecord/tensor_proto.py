"""Recognises the strings that tf.io.serialize_tensor writes."""

import math
from typing import Any, NamedTuple

import numpy as np

from npylens.data.column import Array
from npylens.formats.tfrecord.wire import Malformed, fields_of, read_varint

# TensorFlow's DataType numbers, from types.proto.
_DTYPES = {
    1: "<f4",
    2: "<f8",
    3: "<i4",
    4: "u1",
    5: "<i2",
    6: "i1",
    8: "<c8",
    9: "<i8",
    10: "?",
    17: "<u2",
    18: "<c16",
    19: "<f2",
    22: "<u4",
    23: "<u8",
}
_DTYPE, _SHAPE, _CONTENT = 0x08, 0x12, 0x22


class TensorForm(NamedTuple):
    prefix: bytes
    """All that comes before the values."""
    dtype: np.dtype[Any]
    shape: tuple[int, ...]


def tensor_form(text: Array) -> TensorForm | None:
    if len(text) < 6 or text[0] != _DTYPE or text[2] != _SHAPE or int(text[1]) not in _DTYPES:
        return None
    try:
        top = fields_of(text, np.array([0]), np.array([len(text)]))
        if top.tags.tolist() != [_DTYPE, _SHAPE, _CONTENT]:
            return None
        axes = fields_of(text, top.starts[1:2], top.ends[1:2])
        sizes = fields_of(text, axes.starts, axes.ends)
        shape = tuple(read_varint(text.data, start)[0] for start in sizes.starts.tolist())
    except Malformed:
        return None
    dtype, start = np.dtype(_DTYPES[int(text[1])]), int(top.starts[2])
    fits = len(shape) < 31 and 0 < math.prod(shape) * dtype.itemsize == len(text) - start
    return TensorForm(text[:start].tobytes(), dtype, shape) if fits else None
