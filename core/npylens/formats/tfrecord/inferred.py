"""Gives other people's TFRecord features the likeliest dtypes and shapes."""

import math
from typing import Any

import numpy as np

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, listed, shape_text
from npylens.data.column import Array, Varying
from npylens.data.note import Note
from npylens.formats.found import Found, Opening, refused
from npylens.formats.picture.sets import common_form, holds_masks, skips_odd_sizes
from npylens.formats.raw.reader import parse_raw
from npylens.formats.tfrecord import feature_columns as decoders
from npylens.formats.tfrecord.example import BYTES, FLOAT, INT64, MIXED, Key
from npylens.formats.tfrecord.feature_columns import (
    FeatureColumn,
    RawBytes,
    Remembered,
    ShownRows,
    found_feature,
)
from npylens.formats.tfrecord.feature_survey import Facts, Survey
from npylens.formats.tfrecord.picture_feature import picture_feature
from npylens.formats.tfrecord.records import Records

_MOST_NAMED = 3


def foreign_features(
    records: Records, survey: Survey, path: str, opening: Opening
) -> tuple[list[Found], Array]:
    """With the records to keep."""
    features: dict[Key | None, Facts] = dict(sorted((survey.features or {}).items()))
    if not features:
        text = f"Not every record of {path} is a tf.train.Example, so each is shown whole."
        opening.notes.append(Note(text))
        features = {None: survey.whole}
    raw = {
        key: text
        for text in filter(None, (opening.options.raw or "").split(";"))
        for key in _raw_features(features, records.count, path, text)
    }
    if raw:
        opening.used.add("raw")
    arrays, kept = [], np.ones(records.count, bool)
    for key, facts in features.items():
        name = key[0] if key else "record"
        if key and key[1] and (name, False) in features:
            name = f"{name}_sequence"
        if facts.kind == MIXED:
            text = f"{name} in {path} has different types in different records. Write it again."
            arrays.append(refused(name, path, NpylensError(text)))
        elif key in raw:
            dtype, shape = parse_raw(raw[key])
            arrays.append(
                found_feature(name, FeatureColumn(records, key, RawBytes(dtype), shape, dtype))
            )
        elif _holds_pictures(facts, records.count):
            found, having = _pictures(records, key, name, facts, opening)
            arrays.append(found)
            kept &= having
        else:
            arrays.append(_inferred(records, key, name, facts))
    return arrays, kept


def _raw_features(
    features: dict[Key | None, Facts], rows: int, path: str, raw: str
) -> list[Key | None]:
    """Those that `raw` describes: one string a record, of just that size."""
    dtype, shape = parse_raw(raw)
    size = math.prod(shape) * dtype.itemsize
    strings = {
        key: facts
        for key, facts in features.items()
        if facts.kind == BYTES and facts.rows == rows and facts.string_bytes.fixed
        if facts.values.least == facts.values.most == 1
    }
    fitting = [key for key, facts in strings.items() if facts.string_bytes.most == size]
    if not fitting:
        sizes = [f"{k[0] if k else 'record'}: {f.string_bytes.most:,}" for k, f in strings.items()]
        raise NpylensError(
            Remedy("raw", raw) + f" makes rows of {counted(size, 'byte')}, but no feature "
            f"of {path} has that size ({listed(sizes) or 'none has a fixed one'}). Correct "
            + Remedy("raw")
            + ".",
            "raw",
        )
    return [key for key in fitting if strings[key].characters is None] or fitting


def _inferred(records: Records, key: Key | None, name: str, facts: Facts) -> Found:
    def column(decoder: decoders.Decoder, shape: tuple[int, ...], dtype: Any) -> FeatureColumn:
        return FeatureColumn(records, key, decoder, shape, np.dtype(dtype))

    count, sequence = facts.values.most, bool(key and key[1])
    step = facts.list_values.most if sequence and facts.list_values.fixed else 1
    shape: tuple[int, ...] = (count // step, step) if step > 1 else (count,)
    shape = () if count == 1 and not sequence else shape
    fixed = facts.values.fixed and facts.rows == records.count
    text = facts.characters is not None
    if fixed and facts.kind != BYTES:
        numbers = column(decoders.numbers, shape, "f4" if facts.kind == FLOAT else "i8")
        return found_feature(name, Remembered(numbers, facts.scalars) if facts.scalars else numbers)
    if facts.kind in (FLOAT, INT64):
        return _varying_numbers(records, key, name, facts, step)
    if fixed and facts.characters is not None and facts.characters <= limits.TEXT_CHARACTERS:
        return found_feature(name, column(decoders.texts, shape, f"U{max(facts.characters, 1)}"))
    if fixed and count and facts.tensor:
        prefix, dtype, inner = facts.tensor
        return found_feature(
            name, column(RawBytes(dtype, len(prefix), count), shape + inner, dtype)
        )
    if fixed and count and facts.string_bytes.fixed:
        size = facts.string_bytes.most
        note = Note(
            f"{name} holds {size:,} raw bytes a value. To read them as an array, give its dtype "
            "and shape with " + Remedy("raw") + ", as DTYPE:SHAPE.",
            remedy="raw",
        )
        return found_feature(
            name, column(RawBytes(np.dtype("u1"), 0, count), (*shape, size), "u1"), note
        )
    varying = ShownRows(facts.kind, text, facts.kind == BYTES and count == 1, step)
    note = Note(f"{name} varies in length or is not in every record; it is shown, not converted.")
    return found_feature(name, column(varying, (), object), note)


def _varying_numbers(
    records: Records, key: Key | None, name: str, facts: Facts, step: int
) -> Found:
    counts = facts.counts(records.count)
    shapes = counts[:, None] if step == 1 else np.c_[counts // step, np.full(len(counts), step)]
    varying = Varying.of(shapes, np.dtype("f4" if facts.kind == FLOAT else "i8"))
    decoder = ShownRows(facts.kind, False, False, step)
    found = found_feature(name, FeatureColumn(records, key, decoder, (), np.dtype(object), varying))
    if empty := int((counts == 0).sum()):
        found.notes = (Note(f"{name} is missing or empty in {counted(empty, 'record')}."),)
    return found


def _pictures(
    records: Records, key: Key | None, name: str, facts: Facts, opening: Opening
) -> tuple[Found, Array]:
    """With the records to keep."""
    assert facts.forms
    options, frames = opening.options, facts.values.most
    text: str
    having = facts.counts(records.count) == frames
    mixed = len({each.size for each in facts.forms}) > 1
    sizes = None
    if frames == 1 and mixed:
        sizes = np.zeros((records.count, 2), np.int64)
        sizes[having] = np.reshape(facts.sizes, (-1, 2))
    masks = holds_masks([name], options)
    if sizes is not None and skips_odd_sizes(facts.forms, options):
        having &= (sizes == common_form(facts.forms, options, masks).size).all(axis=1)
        sizes = None
    found = picture_feature(records, key, name, facts.forms, sizes, options, masks, frames)
    if not having.all() and not options.skip_bad:
        text = (
            f"{name} has no picture in {_records_text(records, ~having)}. To leave such records "
            "out, use " + Remedy("skip_bad") + "."
        )
        column = FeatureColumn(records, key, ShownRows(BYTES, False, True, 1), (), np.dtype(object))
        return found_feature(name, column, Note(text, "unpaired")), np.ones_like(having)
    if not having.all():
        text = f"Left out {_records_text(records, ~having)}: {name} is missing or of an odd size."
        opening.notes.append(Note(text))
    if frames > 1 and mixed and not options.resize:
        size = shape_text(common_form(facts.forms, options, masks).size)
        text = (
            f"The pictures of {name} differ in size, and are shown at {size}. "
            "To convert them, give all one size with " + Remedy("resize") + "."
        )
        found.notes = (Note(text, "unpaired", "resize"),)
    return found, having


def _records_text(records: Records, marked: Array) -> str:
    rows = np.flatnonzero(marked)
    places = map(records.locate, rows[:_MOST_NAMED].tolist())
    named = ", ".join(f"record {number:,} of {path}" for path, number in places)
    return f"{named} and {len(rows) - _MOST_NAMED:,} more" if len(rows) > _MOST_NAMED else named


def _holds_pictures(facts: Facts, rows: int) -> bool:
    """One a record, though a few may lack it, or the same number in each."""
    alike = facts.values.fixed and facts.rows == rows
    return bool(facts.forms) and (alike or facts.values.most == 1)
