"""Guesses which axis of each variable counts the rows. MATLAB's users put it first or last."""

from collections.abc import Sequence
from dataclasses import replace

from npylens.base.file_names import speaks_of_labels, split_of
from npylens.formats.found import Found
from npylens.formats.row_axis import along
from npylens.storage.files import File

_MOST_CHANNELS = 4
# Comparing each variable with every other would take long in a huge workspace.
_MOST_COMPARED = 200


def with_rows_first(arrays: list[Found], file: File, stack: bool) -> list[Found]:
    """With `stack`, each variable is one sample, and only its vectors lose an axis."""
    readable = [found for found in arrays if not found.refusal][:_MOST_COMPARED]
    turned = []
    for found in arrays:
        shape = found.column.shape
        if found.matrix and len(shape) > 1 and (_is_vector(shape) or not stack):
            others = [other for other in readable if _may_share_rows(found, other)]
            found = along(replace(found, scalar=shape == (1, 1)), _row_axis(shape, others), file)
        turned.append(found)
    return turned


def _is_vector(shape: tuple[int, ...]) -> bool:
    return len(shape) == 2 and 1 in shape


def _may_share_rows(found: Found, other: Found) -> bool:
    return other is not found and split_of(other.address) in ("", split_of(found.address))


def _row_axis(shape: tuple[int, ...], others: Sequence[Found]) -> int:
    last = len(shape) - 1
    if _is_vector(shape):
        return last if shape[0] == 1 and shape[1] != 1 else 0
    labels = {_longer_end(other) for other in others if speaks_of_labels(other.address)}
    if (shape[0] in labels) != (shape[last] in labels):
        return 0 if shape[0] in labels else last
    if last > 1 and (axis := _beside_pictures(shape)) is not None:
        return axis
    ends = {length for other in others for length in _ends(other)}
    if shape[last] > shape[0] and shape[last] in ends:
        return last
    return 0


def _ends(found: Found) -> tuple[int, int]:
    shape = found.column.shape
    return shape[0], shape[-1 if found.matrix else 0]


def _longer_end(found: Found) -> int:
    """Of labels, which may be one-hot. Masks have no say, since their sides may be the longer."""
    return max(_ends(found)) if len(found.column.shape) <= 2 else -1


def _beside_pictures(shape: tuple[int, ...]) -> int | None:
    """The axis that is left over if the others make a picture."""
    last = len(shape) - 1
    if shape[last] <= _MOST_CHANNELS:
        return 0
    if last == 3 and shape[2] <= _MOST_CHANNELS:
        return last
    if shape[last] == shape[last - 1]:
        return 0
    return last if shape[0] == shape[1] else None
