"""Finds the masks whose edges JPEG, or a smooth resize, has filled with values of no class."""

from collections.abc import Iterator

import numpy as np

from npylens.base.file_names import speaks_of_labels
from npylens.base.wording import counted, listed
from npylens.data.column import Array
from npylens.data.masks import Strays, colour_text, is_jpeg, strays_in
from npylens.health.finding import Finding
from npylens.health.subjects import Part


def may_have_strays(part: Part) -> bool:
    """With many strays, an array of masks is taken for images, and only its name is left."""
    role = part.role
    mask = role.kind == "mask" or (role.kind == "image" and speaks_of_labels(part.plain_name))
    plain = not role.single and not role.shape and "t" not in role.layout
    return mask and plain and part.column.value_dtype.kind in "iuf"


def have_strays(part: Part, masks: Array, first_row: int) -> Array:
    found = [_strays(part, mask, row) is not None for row, mask in enumerate(masks, first_row)]
    return np.array(found, bool)


def _strays(part: Part, mask: Array, row: int) -> Strays | None:
    if not mask.size:
        return None
    if mask.ndim == 3:
        mask = np.moveaxis(mask, part.role.layout.index("c"), -1)
        if (mask == mask[..., :1]).all():
            mask = mask[..., 0]
        elif mask.dtype != np.uint8 or mask.shape[2] > 4:
            return None
    if mask.dtype.kind == "f" and (mask != np.rint(mask)).any():
        return None
    return strays_in(mask, part.role.kind == "mask" and is_jpeg(part.column.locate(row)))


def stray_findings(part: Part, rows: Array) -> Iterator[Finding]:
    """`rows` are those that `have_strays`."""
    if not len(rows):
        return
    first = int(rows[0])
    mask = part.within(part.source.read(slice(first, first + 1)))[0]
    strays = _strays(part, mask, first)
    assert strays
    coloured = mask.dtype == np.uint8 and strays.values.dtype == np.uint32
    channels = part.role.channel_grid(part.column)[1]

    def shown(codes: Array) -> str:
        values = codes.tolist()
        return listed([colour_text(v, channels) if coloured else f"{v:g}" for v in values], 6)

    message = (
        f"{part.name} has stray values in {counted(len(rows), 'row')}, as a mask has once it is "
        f"saved as JPEG or resized smoothly. In the first, {strays.share:.1%} of the pixels "
        f"are {shown(strays.values)}, beside the classes {shown(strays.classes)}. A loss takes "
        "each for a class of its own. Save masks as PNG, and resize them by nearest."
    )
    yield Finding("stray_values", part.name, len(rows), message, rows)
