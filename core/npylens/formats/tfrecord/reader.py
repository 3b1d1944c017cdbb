"""Opens TFRecord shards without TensorFlow: npylens's own, and other people's."""

import math
import os
from dataclasses import replace
from typing import Any

import numpy as np

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.file_names import OF_TOTAL, common_folder
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, listed
from npylens.data.column import Column, Indices
from npylens.data.entry import Medium
from npylens.data.note import Note
from npylens.formats.foreign import foreign_refusal
from npylens.formats.found import Found, Group, Opening, Probe, refused
from npylens.formats.manifest import ColumnFacts, Manifest, OutputFile
from npylens.formats.npy.header import check_size
from npylens.formats.picture.sets import common_form, holds_masks
from npylens.formats.raw.reader import parse_raw
from npylens.formats.tfrecord import READER, WRITER
from npylens.formats.tfrecord import feature_columns as decoders
from npylens.formats.tfrecord.example import BYTES, FLOAT, MIXED, Key
from npylens.formats.tfrecord.feature_columns import (
    FeatureColumn,
    Pictures,
    RawBytes,
    Remembered,
    ShownRows,
)
from npylens.formats.tfrecord.feature_survey import Facts, Survey
from npylens.formats.tfrecord.framing import HEADER_BYTES, BadRecord, frame_bytes
from npylens.formats.tfrecord.records import Batch, Records, file_of, scan, source_of
from npylens.formats.tfrecord.templates import Parser
from npylens.formats.written import described, written_with
from npylens.storage.files import File
from npylens.storage.inflate import Inflated

_RECORDS = Medium("TFRecord", streams=True)
_SALVAGE = "Copy it again, or use " + Remedy("salvage") + " to read the sound records."


def read_tfrecords(group: Group, opening: Opening) -> list[Found]:
    sources = [_source(probe) for probe in group.probes]
    paths = [probe.file.path for probe in group.probes]
    written = written_with(paths[0])
    if written and written[0].to == WRITER.name and all(path in written[1] for path in paths):
        manifest, shards = written[0], [written[1][path] for path in paths]
        records, notes = _own_records(sources, manifest, shards, opening)
        arrays = [
            described(_found(name, _own_column(records, name, facts)), manifest, name)
            for name, facts in manifest.columns.items()
        ]
    else:
        survey = Survey(opening.progress)
        records, notes = _indexed(sources, survey, opening)
        if not records.count:
            raise NpylensError(
                notes[0].text.partition(" Copy it")[0] + " Copy it again."
                if notes
                else f"{paths[0]} is empty: it holds no records. Write it again."
            )
        arrays = _foreign(records, survey, paths[0], opening)
    total = OF_TOTAL.search(os.path.basename(paths[0]))
    if total and 1 == len(paths) < int(total[2]):
        text = f"{paths[0]} is only one shard of {int(total[2]):,}."
        notes.append(Note(f"{text} For all rows, open a folder that holds every shard."))
    place = paths[0] if len(paths) == 1 else common_folder(paths)
    size = sum(probe.file.size for probe in group.probes)
    weights = [1 + found.column.row_bytes for found in arrays]
    return [
        replace(
            found,
            path=place,
            size=size * weight // sum(weights),
            notes=(*notes, *found.notes),
            shard_count=len(paths),
            shard_rows=np.diff(records.first_rows).tolist(),
        )
        for found, weight in zip(arrays, weights, strict=True)
    ]


def _source(probe: Probe) -> File | Inflated:
    file = probe.file
    # A shard without records is empty, or an empty compressed stream.
    if probe.reader is not READER and file.size > 32 and (refusal := foreign_refusal(file)):
        raise refusal
    return source_of(file)


def _indexed(
    sources: list[File | Inflated], survey: Survey | None, opening: Opening
) -> tuple[Records, list[Note]]:
    """Reads everything once, checking every checksum."""
    plain = [source.size for source in sources if isinstance(source, File)]
    opening.progress.begin("Indexing records", sum(plain) if len(plain) == len(sources) else 0)
    sizes: list[Indices] = [np.zeros(0, np.int64)]
    counts: list[int] = []
    notes, parser = [], Parser()

    def visit(batch: Batch) -> None:
        sizes.append(np.diff(batch.bounds))
        counts[-1] += len(batch)
        if survey:
            survey.add(batch)

    for source in sources:
        counts.append(0)
        if problem := scan(source, parser, visit, opening.progress):
            notes.append(opening.loss(problem, _SALVAGE))
    return Records(sources, counts, np.concatenate(sizes), checked=True), notes


def _own_records(
    sources: list[File | Inflated], manifest: Manifest, shards: list[OutputFile], opening: Opening
) -> tuple[Records, list[Note]]:
    records, notes = _unscanned(sources, manifest, shards, opening), list[Note]()
    if records is None:
        records, notes = _indexed(sources, None, opening)
        for source, shard, rows in zip(sources, shards, np.diff(records.first_rows), strict=True):
            path = file_of(source).path
            if rows != shard.rows and not any(path in note.text for note in notes):
                text = f"{path} has {counted(rows, 'record')}, but was written with {shard.rows:,}."
                notes.append(opening.loss(text, _SALVAGE))
    return records, notes


def _unscanned(
    sources: list[File | Inflated], manifest: Manifest, shards: list[OutputFile], opening: Opening
) -> Records | None:
    """Without text, all records have one size, so an intact export opens at once."""
    pairs = list(zip(sources, shards, strict=True))
    text = any(facts.feature == "text" for facts in manifest.columns.values())
    filled = [source for source, shard in pairs if shard.rows]
    if text or opening.options.salvage or not filled:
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


def _own_column(records: Records, name: str, facts: ColumnFacts) -> Column:
    shape = tuple(length or 0 for length in facts.shape)
    try:
        dtype = np.dtype(facts.dtype)
        check_size((0, *shape), dtype)
        if dtype.hasobject or min(shape, default=0) < 0:
            raise ValueError("no array is like that")
    except (TypeError, ValueError) as error:
        raise NpylensError(
            f"The manifest beside {records.locate(0)[0]} describes {name} wrongly ({error}). "
            "Restore it, or remove it to have the features inferred."
        ) from error
    decoder: decoders.Decoder = decoders.texts if facts.feature == "text" else decoders.numbers
    if facts.feature == "raw":
        decoder = RawBytes(dtype.newbyteorder("<"))
    return FeatureColumn(records, (name, False), decoder, shape, dtype)


def _found(name: str, column: Column, *notes: Note) -> Found:
    return Found(column, _RECORDS, "", 0, name, notes)


def _foreign(records: Records, survey: Survey, path: str, opening: Opening) -> list[Found]:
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
    arrays = []
    for key, facts in features.items():
        name = key[0] if key else "record"
        if key and key[1] and (name, False) in features:
            name = f"{name}_sequence"
        if facts.kind == MIXED:
            text = f"{name} in {path} has different types in different records. Write it again."
            arrays.append(refused(name, path, NpylensError(text)))
        elif key in raw:
            dtype, shape = parse_raw(raw[key])
            arrays.append(_found(name, FeatureColumn(records, key, RawBytes(dtype), shape, dtype)))
        else:
            arrays.append(_inferred(records, key, name, facts, opening))
    return arrays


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


def _inferred(
    records: Records, key: Key | None, name: str, facts: Facts, opening: Opening
) -> Found:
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
        return _found(name, Remembered(numbers, facts.scalars) if facts.scalars else numbers)
    if fixed and facts.forms:
        return _pictures(records, key, name, facts, opening)
    if fixed and facts.characters is not None and facts.characters <= limits.TEXT_CHARACTERS:
        return _found(name, column(decoders.texts, shape, f"U{max(facts.characters, 1)}"))
    if fixed and count and facts.tensor:
        prefix, dtype, inner = facts.tensor
        return _found(name, column(RawBytes(dtype, len(prefix), count), shape + inner, dtype))
    if fixed and count and facts.string_bytes.fixed:
        size = facts.string_bytes.most
        note = Note(
            f"{name} holds {size:,} raw bytes a value. To read them as an array, give its dtype "
            "and shape with " + Remedy("raw") + ", as DTYPE:SHAPE.",
            remedy="raw",
        )
        return _found(name, column(RawBytes(np.dtype("u1"), 0, count), (*shape, size), "u1"), note)
    varying = ShownRows(facts.kind, text, facts.kind == BYTES and count == 1, step)
    note = Note(f"{name} varies in length or is not in every record; it is shown, not converted.")
    return _found(name, column(varying, (), object), note)


def _pictures(
    records: Records, key: Key | None, name: str, facts: Facts, opening: Opening
) -> Found:
    assert facts.forms
    options = replace(opening.options, skip_bad=False)
    masks = holds_masks([name], options)
    form = common_form(facts.forms, options, masks)
    frames = facts.values.most
    shape = form.shape if frames == 1 else (frames, *form.shape)
    column = FeatureColumn(
        records, key, Pictures(form, not masks, frames), shape, np.dtype(form.dtype)
    )
    layout = form.layout if frames == 1 else f"t{form.layout}"
    found = replace(_found(name, column), role=f"{'mask' if masks else 'image'}:{layout}")
    if not options.resize and len({each.size for each in facts.forms}) > 1:
        text = (
            f"The pictures of {name} differ in size, and are shown at {form.height}×{form.width}. "
            "To convert them, give all one size with " + Remedy("resize") + "."
        )
        found.notes = (Note(text, "unpaired", "resize"),)
    return found
