"""Reads the shards that npylens wrote, with the shapes and dtypes that their manifest gives."""

import io
from typing import Any

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.data.column import Array, Column, Encoded, Rows, objects, row_count, row_numbers
from npylens.formats.manifest import ColumnFacts
from npylens.formats.picture.decoding import decode, form_of, opened, require_whole
from npylens.formats.picture.form import Form, Unreadable
from npylens.formats.picture.sets import for_each_picture
from npylens.formats.webdataset.columns import (
    Arrays,
    FromParts,
    Integers,
    Texts,
    arrays,
    damaged,
    varying_as,
)
from npylens.formats.webdataset.samples import Parts

KINDS = {"int64": ("cls",), "text": ("txt",), "raw": ("npy",), "picture": ("png", "jpg")}
"""The last part of the members' names, for each feature."""


class _Pictures(FromParts):
    def read(self, rows: Rows) -> Array:
        out = np.empty((row_count(rows), *self.sample_shape), self.dtype)
        files, numbers = self.parts.read(rows), row_numbers(rows)
        shapes = self.varying.shapes.read(rows).tolist() if self.varying else None

        def fill(place: int) -> None:
            shape = shapes[place] if shapes else self.sample_shape
            try:
                picture = decode(files[place], self._form(shape)).reshape(shape)
            except Unreadable as reason:
                raise damaged(self.parts, int(numbers[place]), reason) from reason
            out[place] = picture.copy() if shapes else picture

        if len(out):
            for_each_picture(len(out), self._form(shapes[0] if shapes else out.shape[1:]), fill)
        return out

    def _form(self, shape: Any) -> Form:
        return Form(shape[0], shape[1], shape[2] if len(shape) > 2 else 1, self.value_dtype.name)


class _WholeFiles(FromParts):
    def read(self, rows: Rows) -> Array:
        files = self.parts.read(rows)
        for row, file in zip(row_numbers(rows).tolist(), files, strict=True):
            try:
                require_whole(file)
            except Unreadable as reason:
                raise damaged(self.parts, row, reason) from reason
        return objects(list(files))


def own_column(parts: Parts, facts: ColumnFacts, progress: Progress) -> Column:
    try:
        dtype = np.dtype(facts.dtype)
    except (TypeError, ValueError, SyntaxError):
        raise _unlike_manifest(parts) from None
    if facts.feature == "int64" and dtype.kind in "iu":
        return Integers(parts, (), dtype)
    if facts.feature == "text" and dtype.kind == "U" and dtype.itemsize:
        return Texts(parts, (), dtype)
    if facts.feature == "picture" and len(facts.shape) in (2, 3) and dtype.kind == "u":
        return _pictures(parts, facts, dtype, progress)
    if facts.feature != "raw" or any(length and length < 0 for length in facts.shape):
        raise _unlike_manifest(parts)
    if len(parts):
        return arrays(parts, facts.shape, progress)
    no_shapes = np.zeros((0, len(facts.shape)), np.int64)
    varying = varying_as(facts.shape, no_shapes, dtype) if None in facts.shape else None
    return Arrays(parts, tuple(length or 0 for length in facts.shape), dtype, varying)


def _pictures(parts: Parts, facts: ColumnFacts, dtype: np.dtype[Any], progress: Progress) -> Column:
    varies, channels = None in facts.shape, facts.shape[2:]
    if channels not in ((), (1,), (2,), (3,), (4,)):
        raise _unlike_manifest(parts)
    shapes = np.zeros((len(parts) if varies else min(len(parts), 1), len(facts.shape)), np.int64)
    for rows in chunks(range(len(shapes)), parts.chunk_rows):
        progress.check()
        for row, head in enumerate(parts.heads(rows, 4096), rows.start):
            form = _form_at(parts, row, head)
            fits = form.dtype == dtype.name and form.channels <= max((1, *channels))
            if not fits or not (varies or form.size == facts.shape[:2]):
                raise _unlike_manifest(parts)
            shapes[row] = (*form.size, *channels)
    varying = varying_as(facts.shape, shapes, dtype) if varies else None
    column = _Pictures(parts, tuple(length or 0 for length in facts.shape), dtype, varying)
    files = _WholeFiles(parts, (), np.dtype(object))
    column.encoded = Encoded(files, parts.usual_bytes, parts.most_bytes)
    return column


def _form_at(parts: Parts, row: int, head: memoryview) -> Form:
    try:
        return _form_in(head)
    except Unreadable:  # A camera's header can be longer than `head`.
        try:
            return _form_in(parts[row])
        except Unreadable as reason:
            raise damaged(parts, row, reason) from reason


def _form_in(file: bytes | memoryview) -> Form:
    with opened(io.BytesIO(file)) as image:
        return form_of(image)


def _unlike_manifest(parts: Parts) -> NpylensError:
    return NpylensError(
        f"The .{parts.ending} files in {parts.paths[0]} are not what the manifest beside it says. "
        "Convert again, or move the manifest away."
    )
