"""What one file looks like, in the few figures that tell a photo from its mask."""

import math
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.data.column import Array
from npylens.formats.found import Opening, Probe
from npylens.formats.open_options import OpenOptions

FEW_VALUES = 32
_THUMBNAIL = 16
_COUNTED_SIDE = 128
_LARGEST_ARRAY = 1 << 26


class Look(NamedTuple):
    depth: Hashable
    """What no conversion changes, such as the dtype."""
    size: tuple[int, ...]
    coloured: bool = False
    palette: bool = False
    pixels: int = 0
    """How many were looked at."""
    values: Array = np.empty(0)
    """The different values or colours among them."""
    usual: int = 0
    """The fewest values that cover nine tenths of them."""
    thumbnail: Array = np.zeros(_THUMBNAIL**2)


class Looks:
    """Decodes each file once."""

    def __init__(self, opening: Opening) -> None:
        self._opening = opening
        self._known: dict[str, Look | None] = {}

    def at(self, probe: Probe) -> Look | None:
        """None if it cannot be read. Its reader says why."""
        if probe.file.path not in self._known:
            self._opening.progress.check()
            if probe.reader.file_a_row:
                look = _picture_look(probe)
            else:
                look = _array_look(probe, self._opening.options)
            self._known[probe.file.path] = look
        return self._known[probe.file.path]


def _picture_look(probe: Probe) -> Look | None:
    from npylens.formats.picture.glimpse import glimpse

    if not (seen := glimpse(probe.file)):
        return None
    form, values = seen
    look = _with_values(Look(form.depth, form.size, form.channels > 2, bool(form.palette)), values)
    # Scans are often saved in three equal channels, which makes them no other kind.
    is_scan = len(look.values) > FEW_VALUES and (values[..., :3] == values[..., :1]).all()
    return look._replace(coloured=False) if is_scan else look


def _array_look(probe: Probe, options: OpenOptions) -> Look | None:
    if probe.reader.reads_groups:
        return None
    try:
        arrays = probe.reader.read.load()(probe, Opening(options, Progress()))
        if not arrays:
            return None
        column = arrays[0].column
        depth = tuple((a.member, a.column.dtype.kind, len(a.column.shape)) for a in arrays)
        look = Look(depth, column.shape)
        plain = column.dtype.kind in "biuf" and 0 < column.nbytes <= _LARGEST_ARRAY
        if not plain or not column.sample_shape:
            return look
        return _with_values(look, column[:].reshape(*column.shape[:2], -1)[..., :4])
    except NpylensError:
        return None


def _with_values(look: Look, values: Array) -> Look:
    """From height × width × channels."""
    down, across = (math.ceil(length / _COUNTED_SIDE) for length in values.shape[:2])
    with np.errstate(all="ignore"):
        values = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
        codes = values[::down, ::across] @ 256.0 ** np.arange(min(values.shape[2], 4))
        distinct, counts = np.unique(codes, return_counts=True)
        covered = np.sort(counts)[::-1].cumsum()
        usual = int(np.searchsorted(covered, 0.9 * codes.size)) + 1
        small = _shrunk(_shrunk(values.mean(axis=2, dtype=np.float64)).T).ravel()
    return look._replace(pixels=codes.size, values=distinct, usual=usual, thumbnail=small)


def _shrunk(plane: Array) -> Array:
    """The means of equal bands of lines. With fewer lines than bands, lines repeat."""
    starts = np.arange(_THUMBNAIL) * len(plane) // _THUMBNAIL
    lines = np.diff(starts, append=len(plane)).clip(min=1)
    means: Array = np.add.reduceat(plane, starts) / lines[:, None]
    return means
