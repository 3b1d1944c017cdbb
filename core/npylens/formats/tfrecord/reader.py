"""Opens TFRecord shards without TensorFlow: npylens's own, and other people's."""

import os
from dataclasses import replace

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.file_names import OF_TOTAL, common_folder
from npylens.data.column import InMemory
from npylens.data.derived import Gathered
from npylens.data.note import Note
from npylens.formats.foreign import foreign_refusal
from npylens.formats.found import Found, Group, Opening, Probe
from npylens.formats.tfrecord import READER, WRITER
from npylens.formats.tfrecord.feature_survey import Survey
from npylens.formats.tfrecord.indexing import indexed
from npylens.formats.tfrecord.inferred import foreign_features
from npylens.formats.tfrecord.own import own_features
from npylens.formats.tfrecord.records import source_of
from npylens.formats.written import written_with
from npylens.storage.files import File
from npylens.storage.inflate import Inflated


def read_tfrecords(group: Group, opening: Opening) -> list[Found]:
    sources = [_source(probe) for probe in group.probes]
    paths = [probe.file.path for probe in group.probes]
    written = written_with(paths[0], opening.archives)
    if written and written[0].to == WRITER.name and all(path in written[1] for path in paths):
        manifest, shards = written[0], [written[1][path] for path in paths]
        records, arrays, notes = own_features(sources, manifest, shards, opening)
        shard_rows = np.diff(records.first_rows)
    else:
        survey = Survey(opening.progress)
        records, notes = indexed(sources, survey.add, opening)
        if not records.count:
            raise NpylensError(
                notes[0].text.partition(" Copy it")[0] + " Copy it again."
                if notes
                else f"{paths[0]} is empty: it holds no records. Write it again."
            )
        arrays, kept = foreign_features(records, survey, paths[0], opening)
        shard_rows = np.diff(records.first_rows)
        if not kept.all():
            rows = np.flatnonzero(kept)
            arrays = [replace(f, column=Gathered(f.column, InMemory(rows))) for f in arrays]
            shard_rows = np.diff(np.searchsorted(rows, records.first_rows))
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
            shard_rows=shard_rows.tolist(),
        )
        for found, weight in zip(arrays, weights, strict=True)
    ]


def _source(probe: Probe) -> File | Inflated:
    file = probe.file
    # A shard without records is empty, or an empty compressed stream.
    if probe.reader is not READER and file.size > 32 and (refusal := foreign_refusal(file)):
        raise refusal
    return source_of(file)
