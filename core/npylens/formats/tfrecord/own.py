"""Opens the shards of an export as its manifest describes them."""

import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.wording import counted
from npylens.data.column import Array, Column, Varying
from npylens.data.note import Note
from npylens.data.varying import with_channels
from npylens.formats.found import Found, Opening
from npylens.formats.manifest import ColumnFacts, Manifest, OutputFile
from npylens.formats.npy.header import check_size
from npylens.formats.open_options import OpenOptions
from npylens.formats.picture.decoding import Form
from npylens.formats.tfrecord import feature_columns as decoders
from npylens.formats.tfrecord.example import BYTES, INT64, Feature
from npylens.formats.tfrecord.feature_columns import (
    FeatureColumn,
    RawBytes,
    feature_in,
    found_feature,
    require_count,
)
from npylens.formats.tfrecord.framing import HEADER_BYTES, BadRecord, frame_bytes
from npylens.formats.tfrecord.indexing import SALVAGE, indexed
from npylens.formats.tfrecord.making import shape_and_value_keys
from npylens.formats.tfrecord.picture_feature import picture_feature, size_of
from npylens.formats.tfrecord.records import Batch, Records, file_of
from npylens.formats.tfrecord.wire import Malformed
from npylens.formats.written import described
from npylens.storage.files import File
from npylens.storage.inflate import Inflated

Columns = Mapping[str, ColumnFacts]


def own_features(
    sources: list[File | Inflated], manifest: Manifest, shards: list[OutputFile], opening: Opening
) -> tuple[Records, list[Found], list[Note]]:
    splits, path = {shard.split for shard in shards}, file_of(sources[0]).path
    columns = {name: c for name, c in manifest.columns.items() if splits.isdisjoint(c.absent)}
    for name, facts in columns.items():
        _require_sound(name, facts, path)
    shapes: dict[str, list[Array]] = {name: [] for name in columns if None in columns[name].shape}

    def look(batch: Batch) -> None:
        for name, found in shapes.items():
            try:
                found.append(_shapes_in(batch, name, columns[name]))
            except Malformed:
                raise _described_wrongly(name, path, "its records are otherwise") from None

    records, notes = _own_records(sources, columns, shards, look, opening)
    arrays = []
    for name, facts in columns.items():
        own = np.concatenate(shapes[name]) if shapes.get(name) else None
        if facts.feature == "picture":
            found = _pictures(records, name, facts, own, opening.options)
        else:
            found = found_feature(name, _column(records, name, facts, own))
        arrays.append(described(found, manifest, name))
    return records, arrays, notes


def _own_records(
    sources: list[File | Inflated],
    columns: Columns,
    shards: list[OutputFile],
    look: Callable[[Batch], None],
    opening: Opening,
) -> tuple[Records, list[Note]]:
    records, notes = _unscanned(sources, columns, shards, opening), list[Note]()
    if records is None:
        records, notes = indexed(sources, look, opening)
        for source, shard, rows in zip(sources, shards, np.diff(records.first_rows), strict=True):
            path = file_of(source).path
            if rows != shard.rows and not any(path in note.text for note in notes):
                text = f"{path} has {counted(rows, 'record')}, but was written with {shard.rows:,}."
                notes.append(opening.loss(text, SALVAGE))
    return records, notes


def _unscanned(
    sources: list[File | Inflated], columns: Columns, shards: list[OutputFile], opening: Opening
) -> Records | None:
    """Where all records have one size, an intact export opens at once."""
    pairs = list(zip(sources, shards, strict=True))
    uneven = any(c.feature in ("text", "picture") or None in c.shape for c in columns.values())
    filled = [source for source, shard in pairs if shard.rows]
    if uneven or opening.options.salvage or not filled:
        return None
    try:
        size = frame_bytes(filled[0].read(0, HEADER_BYTES))
    except (BadRecord, NpylensError):
        return None
    sized: list[File | Inflated] = []
    for source, shard in pairs:
        plain = isinstance(source, File)
        if file_of(source).size != shard.size or (plain and shard.size != shard.rows * size):
            return None
        sized.append(source if plain else replace(source, size=shard.rows * size))
    return Records(sized, [shard.rows for shard in shards], size)


def _require_sound(name: str, facts: ColumnFacts, path: str) -> None:
    shape = _least_shape(facts)
    try:
        dtype = np.dtype(facts.dtype)
        check_size((0, *shape), dtype)
        unlike_picture = facts.feature == "picture" and len(shape) not in (2, 3)
        if dtype.hasobject or min(shape, default=0) < 0 or unlike_picture:
            raise ValueError("no array is like that")
    except (TypeError, ValueError) as error:
        raise _described_wrongly(name, path, error) from error


def _described_wrongly(name: str, path: str, reason: object) -> NpylensError:
    return NpylensError(
        f"The manifest beside {path} describes {name} wrongly ({reason}). "
        "Restore it, or remove it to have the features inferred."
    )


def _least_shape(facts: ColumnFacts) -> tuple[int, ...]:
    return tuple(1 if length is None else length for length in facts.shape)


def _shapes_in(batch: Batch, name: str, facts: ColumnFacts) -> Array:
    """Of a column that varies. For pictures, only their heights and widths."""
    shape_key, value_key = shape_and_value_keys(name, facts.shape)
    values = feature_in(batch, (name if facts.feature == "picture" else value_key, False))
    require_count(batch, values, (BYTES,), 1)
    if facts.feature == "picture":
        return np.array([size_of(file) for file in values.strings(batch.buffer)])
    sizes, itemsize = values.ends - values.starts, np.dtype(facts.dtype).itemsize
    shapes = np.tile(_least_shape(facts), (len(batch), 1))
    if shape_key:
        lengths = feature_in(batch, (shape_key, False))
        require_count(batch, lengths, (INT64,), len(facts.shape))
        shapes = lengths.numbers(batch.buffer).reshape(shapes.shape)
    else:
        step = max(1, math.prod(_least_shape(facts)) * itemsize)
        shapes[:, facts.shape.index(None)] = sizes // step
    if (shapes < 0).any() or (shapes.prod(axis=1) * itemsize != sizes).any():
        raise Malformed
    return shapes


@dataclass(frozen=True)
class _VaryingBytes:
    name: str
    facts: ColumnFacts

    def __call__(self, batch: Batch, feature: Feature, out: Array) -> None:
        dtype, shapes = np.dtype(self.facts.dtype), _shapes_in(batch, self.name, self.facts)
        for row, (start, end) in enumerate(zip(feature.starts, feature.ends, strict=True)):
            values = batch.buffer[start:end].view(dtype.newbyteorder("<"))
            out[row] = values.astype(dtype).reshape(shapes[row])


def _column(records: Records, name: str, facts: ColumnFacts, shapes: Array | None) -> Column:
    dtype = np.dtype(facts.dtype)
    if shapes is not None:
        # One split's rows may happen to agree in an axis that varies in another's.
        varying = replace(Varying.of(shapes, dtype), row_shape=facts.shape)
        key = shape_and_value_keys(name, facts.shape)[1], False
        decode = _VaryingBytes(name, facts)
        return FeatureColumn(records, key, decode, (), np.dtype(object), varying)
    decoder: decoders.Decoder = decoders.texts if facts.feature == "text" else decoders.numbers
    if facts.feature == "raw":
        decoder = RawBytes(dtype.newbyteorder("<"))
    return FeatureColumn(records, (name, False), decoder, _least_shape(facts), dtype)


def _pictures(
    records: Records, name: str, facts: ColumnFacts, sizes: Array | None, options: OpenOptions
) -> Found:
    height, width, channels = (*_least_shape(facts), 1)[:3]
    form = Form(height, width, channels, facts.dtype)
    form = form if sizes is None else form.with_size(np.maximum(sizes[0], 1).tolist())
    masks = options.role.get(name, facts.role).startswith("mask")
    # The export holds its pictures as they were shown.
    options = replace(options, upright=False)
    found = picture_feature(records, (name, False), name, Counter([form]), sizes, options, masks)
    if facts.shape[2:] == (1,):
        column = with_channels(found.column, 1)
        return replace(found, column=column, role=f"{found.role}c")
    return found
