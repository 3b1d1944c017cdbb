"""A feature of picture files, as a column of their pixels."""

import io
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from npylens.data.column import Array, Encoded
from npylens.formats.found import Found
from npylens.formats.open_options import OpenOptions
from npylens.formats.picture.decoding import (
    Form,
    Unreadable,
    form_of,
    opened,
    require_whole,
)
from npylens.formats.picture.jpeg import decode_into
from npylens.formats.picture.sets import common_form, for_each_picture, varying_sizes
from npylens.formats.tfrecord.example import BYTES, Feature, Key
from npylens.formats.tfrecord.feature_columns import RECORDS, FeatureColumn, require_count
from npylens.formats.tfrecord.records import Batch, Records

_PICTURE_RECORDS = replace(RECORDS, resizes=True)


def form_in(file: bytes) -> Form:
    with opened(io.BytesIO(file)) as image:
        return form_of(image)


def size_of(file: bytes) -> tuple[int, int]:
    """A broken picture is named when it is read."""
    try:
        return form_in(file).size
    except Unreadable:
        return 0, 0


@dataclass(frozen=True)
class _Pictures:
    form: Form
    smooth: bool
    frames: int
    """In each record."""
    own_sizes: bool

    def __call__(self, batch: Batch, feature: Feature, out: Array) -> None:
        require_count(batch, feature, (BYTES,), self.frames)
        files = feature.strings(batch.buffer)

        def fill(number: int) -> None:
            place = number if self.frames == 1 else divmod(number, self.frames)
            file, form = files[number], self.form
            if self.own_sizes:
                form = form.with_size(form_in(file).size)
                out[place] = np.empty(form.shape, form.dtype)
            decode_into(out[place], file, form, self.smooth or self.own_sizes)

        for_each_picture(len(files), self.form, fill)

    def files(self, batch: Batch, feature: Feature, out: Array) -> None:
        """Those that can stand for their rows."""
        require_count(batch, feature, (BYTES,), 1)
        for row, file in enumerate(feature.strings(batch.buffer)):
            require_whole(file)
            form = form_in(file)
            target = self.form.with_size(form.size) if self.own_sizes else self.form
            out[row] = file if form.can_stand_for(target) else None


def picture_feature(
    records: Records,
    key: Key | None,
    name: str,
    forms: Counter[Form],
    sizes: Array | None,
    options: OpenOptions,
    masks: bool,
    frames: int = 1,
) -> Found:
    """`sizes` has each record's height and width, if the rows are to keep them."""
    form = common_form(forms, options, masks)
    varying = None if sizes is None or options.resize else varying_sizes(form, sizes)
    decoder = _Pictures(form, not masks, frames, own_sizes=varying is not None)
    if varying:
        column = FeatureColumn(records, key, decoder, (), np.dtype(object), varying)
    else:
        shape = form.shape if frames == 1 else (frames, *form.shape)
        column = FeatureColumn(records, key, decoder, shape, np.dtype(form.dtype))
    if frames == 1:
        files = FeatureColumn(records, key, decoder.files, (), np.dtype(object))
        column.encoded = Encoded(files, records.usual_bytes, 4 * records.usual_bytes)
    layout = form.layout if frames == 1 else f"t{form.layout}"
    role = f"{'mask' if masks else 'image'}:{layout}"
    return Found(column, _PICTURE_RECORDS, "", 0, name, role=role)
