"""What the formats share that hold arrays in nested groups: names, limits and class lists."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.wording import size_text
from npylens.data.column import InMemory
from npylens.data.entry import Medium
from npylens.data.estimate import free_memory
from npylens.formats.found import Found, refused
from npylens.formats.npy.header import check_size

MOST_AXES = 31
CLASS_LIST = re.compile(
    r"classes|categories|(class|label|category|target).?(names?|list|map|text)|id2label"
    r"|(^|_)names$",
    re.IGNORECASE,
)
"""The name of an array or attribute that may list the names of classes."""
_MODEL = re.compile(r"model|weights|checkpoint|ckpt", re.IGNORECASE)
# A block of this size fits anywhere, so the system need not be asked.
_SMALL_BYTES = 256 << 20


class TooLarge(ValueError):
    """Sound, but more than the free memory holds. Its text is the reason, as a clause."""


def is_no_model(name: str, _options: object) -> bool:
    return not _MODEL.search(name)


def check_array(shape: tuple[int, ...], dtype: np.dtype[Any], block: tuple[int, ...] = ()) -> None:
    """Raises ValueError, with the reason as a clause, for an array past the limits."""
    if len(shape) > MOST_AXES:
        raise ValueError(f"it has more axes than the limit of {MOST_AXES}")
    if not dtype.itemsize:
        raise ValueError(f"an array cannot be of dtype {dtype}")
    check_size(shape, dtype)
    if math.prod(shape) * dtype.itemsize >= 2**63:
        raise ValueError("it claims more bytes than a file can hold")
    check_fits(2 * math.prod(block) * dtype.itemsize, "each of its chunks")


def check_fits(size: int, what: str) -> None:
    if size > _SMALL_BYTES and size > (free := free_memory()):
        raise TooLarge(
            f"{what} must be read whole, which takes {size_text(size)} of memory, and "
            f"{size_text(free)} are free"
        )


def check_count(count: int, path: str) -> None:
    if count > limits.COLUMNS:
        raise NpylensError(
            f"{path} has more than {limits.COLUMNS:,} groups and arrays, which is the limit. "
            "Save the samples as the rows of a few arrays."
        )


def unreadable(address: str, path: str, reason: object, way_out: str) -> Found:
    label = f"{address} in {path}" if address else path
    error = NpylensError(f"{label} cannot be read: {reason}. {way_out}")
    return replace(refused("", path, error), address=address)


def flat_names(arrays: list[Found]) -> list[Found]:
    """`train/x` becomes the member `train_x`, unless another has that name."""
    uses = Counter(found.address.replace("/", "_") for found in arrays)
    for found in arrays:
        flat = found.address.replace("/", "_")
        found.member = flat if uses[flat] == 1 else found.address
    return arrays


def class_lists(address: str, attributes: Mapping[str, Any], path: str) -> Iterator[Found]:
    """The attributes of a group or an array that list the names of classes."""
    for key, value in attributes.items():
        if CLASS_LIST.search(key) and (names := names_in(value)):
            column, inside = InMemory(np.array(names)), f"{address}/{key}".lstrip("/")
            yield Found(column, Medium("attribute"), path, 0, address=inside, beside_rows=True)


def names_in(value: Any) -> tuple[str, ...]:
    """From a list of names, or a mapping between names and numbers either way round."""
    if isinstance(value, Mapping):
        if all(isinstance(number, int) for number in value.values()):
            numbered = {number: name for name, number in value.items()}
        elif all(str(number).isdecimal() for number in value):
            numbered = {int(number): name for number, name in value.items()}
        else:
            return ()
        count = max(numbered, default=-1) + 1
        if count > len(numbered) + 1000:
            return ()
        value = [numbered.get(number, str(number)) for number in range(count)]
    if isinstance(value, np.ndarray):
        value = value.ravel().tolist()
    if not isinstance(value, list) or not all(isinstance(name, str | bytes) for name in value):
        return ()
    return tuple(n if isinstance(n, str) else n.decode("utf-8", "backslashreplace") for n in value)
