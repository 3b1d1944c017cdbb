"""Moves the axis that counts the rows to the front, in one file or in each of several shards."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import shape_text
from npylens.data.derived import Mapped
from npylens.data.turned import transposed
from npylens.formats.found import Found, Opening, Probe
from npylens.formats.shards import join
from npylens.storage.files import File


def along(found: Found, axis: int, file: File) -> Found:
    """One file's array with that axis first. Raises ValueError, with the reason as a clause."""
    stored = found.as_stored[0] if found.as_stored else found
    column, count = stored.column, len(stored.column.shape)
    if not -count <= axis < count:
        raise ValueError(f"it is {shape_text(column.shape)}, with the axes 0 to {count - 1}")
    axis %= count
    if axis or stored.matrix:
        axes = (axis, *(other for other in range(count) if other != axis))
        column = transposed(column, axes, file, stored.address or stored.member)
    if stored.matrix and column.sample_shape == (1,):
        column = Mapped(column, np.ravel, (), column.dtype)
    turned = replace(stored, column=column, row_axis=axis, as_stored=(stored,))
    if not axis:
        return turned
    # What a header or a manifest says of the rows is about other ones.
    medium = replace(stored.medium, mappable=False)
    return replace(turned, medium=medium, role="", headings=(), promised_rows=0)


def joined_along(shards: Sequence[Found], axis: int, probes: Sequence[Probe]) -> Found:
    files = {probe.file.path: probe.file for probe in probes}
    turned = []
    for shard in shards:
        try:
            # The arrays of a folder format have their own files, and need none from here.
            turned.append(along(shard, axis, files.get(shard.path, probes[0].file)))
        except ValueError as reason:
            label = f"{shard.address} in {shard.path}" if shard.address else shard.path
            raise NpylensError(
                f"The rows of {label} cannot lie along axis {axis}: {reason}. Correct "
                + Remedy("row_axis")
                + ", or leave it out."
            ) from reason
    if len(turned) == 1:
        return turned[0]
    return replace(join(turned, stack=False), as_stored=[each.as_stored[0] for each in turned])


def join_shards(shards: Sequence[Found], probes: Sequence[Probe], opening: Opening) -> Found:
    """Keeps all the shards at hand only if their rows may yet be moved to another axis."""
    shards = [replace(shard, beside_rows=False) if shard.beside_rows else shard for shard in shards]
    guessed = Counter(shard.row_axis for shard in shards if shard.row_axis is not None)
    options = opening.options
    if options.stack or not (guessed or options.row_axis):
        joined = join(shards, options.stack)
        return replace(joined, as_stored=() if options.stack else shards[:1], row_axis=None)
    stored = [shard.as_stored[0] if shard.as_stored else shard for shard in shards]
    try:
        if guessed:
            # A short last shard can look otherwise than the rest.
            return joined_along(stored, guessed.most_common(1)[0][0], probes)
        return replace(join(shards, stack=False), as_stored=stored)
    except NpylensError as error:
        return replace(shards[0], refusal=error, as_stored=stored)
