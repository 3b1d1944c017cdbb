"""Writes Parquet shards that Hugging Face's datasets loads with its features."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from npylens.base.chunking import CHUNK_BYTES, chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.wording import size_text
from npylens.data.dataset import Dataset
from npylens.data.tensors import with_fields_as_columns
from npylens.formats.manifest import ColumnFacts, OutputFile
from npylens.formats.parquet import hub
from npylens.formats.parquet.fields import Field, field_for
from npylens.formats.picture.storing import choice_notes, stored_pictures
from npylens.formats.sharding import few_rows_notes, shard_ranges
from npylens.formats.writing import Output, Piece, Target, column_facts

# A reader decodes a group from its start, so small ones make for quick pages and shuffles.
_GROUP_BYTES = 4 * CHUNK_BYTES
# Arrow counts the values of a row in 32 bits, and Parquet the bytes of a page.
LARGEST_ROW = 500_000_000
_SAMPLED_BYTES = CHUNK_BYTES // 2
# pyarrow widens small numbers, and holds two levels for each value.
_BYTES_A_VALUE = 12
_CARD = "README.md"


class ParquetWriter:
    companion_names: Sequence[str] = (_CARD,)

    def __init__(self, data: Dataset, output: Output) -> None:
        data, choice = with_fields_as_columns(data), output.pictures
        self.shards, self.notes = output.shards, few_rows_notes(data, output.shards)
        pictures = {}
        if choice != "raw":
            pictures = stored_pictures(data, choice or "keep")
            self.notes += choice_notes(data, choice) if choice else []
        self._fields = [field_for(n, entry, pictures.get(n)) for n, entry in data.entries.items()]
        for name in data:
            column = data[name]
            values = column.varying.most_values if column.varying else column.row_values
            if (size := values * column.value_dtype.itemsize) > LARGEST_ROW:
                raise NpylensError(
                    f"A row of {name} takes {size_text(size)}, and the limit for Parquet is "
                    f"{size_text(LARGEST_ROW)}. Write .npy instead."
                )
        self.notes += [
            f"Hugging Face keeps the name {split} for itself, and loads that split as {name}."
            for split in data.splits
            if (name := hub.hub_split(split)) != split
        ]
        read_back = {
            name: replace(data.entry(name), column=files.as_read_back())
            for name, files in pictures.items()
        }
        self.data = replace(data, entries={**data.entries, **read_back})
        self._row_bytes = max(1, sum(field.row_bytes for field in self._fields))
        self._group_rows = max(1, _GROUP_BYTES // self._row_bytes)

    @property
    def worker_bytes(self) -> int:
        def needed(field: Field) -> int:
            column = field.column
            reading = min(column.chunk_rows, self._group_rows) * column.working_bytes
            each = 3 * field.row_bytes + _BYTES_A_VALUE * column.row_values
            return reading + self._group_rows * each

        return sum(map(needed, self._fields))

    def facts(self) -> dict[str, ColumnFacts]:
        facts = {name: column_facts(entry) for name, entry in self.data.entries.items()}
        for name in (field.name for field in self._fields if field.is_picture):
            facts[name] = msgspec.structs.replace(facts[name], feature="picture")
        return facts

    def targets(self) -> list[Target]:
        targets, row_bytes = [], self._row_bytes * self.shrinkage()
        for split, rows in self.data.splits.items():
            shards = shard_ranges(rows, row_bytes, self.shards)
            for number, part in enumerate(shards):
                name = hub.shard_name(split, number, len(shards))
                piece = Piece(name, 0, part, len(part) * self._row_bytes, split=split)
                targets.append(Target(name, split, len(part), (piece,)))
        return targets

    def shrinkage(self) -> float:
        """Judged by the first rows, less what a file without rows takes."""
        split, rows = next(iter(self.data.splits.items()))
        rows = rows[: max(1, _SAMPLED_BYTES // self._row_bytes)]
        if not rows:
            return 1
        sizes = [sum(map(len, self._file(split, some, Progress()))) for some in (rows, rows[:0])]
        return (sizes[0] - sizes[1]) / (len(rows) * self._row_bytes)

    def encode(self, piece: Piece, progress: Progress) -> Iterator[bytes]:
        return self._file(piece.split, piece.rows, progress)

    def _file(self, split: str, rows: range, progress: Progress) -> Iterator[bytes]:
        fields, sink = self._fields, _Sink()
        features = {field.name: field.feature for field in fields if field.feature}
        schema = pa.schema([(f.name, f.type) for f in fields], hub.metadata_of(features))
        values = [field.path for field in fields if not field.is_picture]
        with pq.ParquetWriter(
            sink,
            schema,
            compression=dict.fromkeys(values, "snappy"),
            use_dictionary=[field.path for field in fields if field.repeats_values],
            write_statistics=values,
            write_page_checksum=True,
        ) as writer:
            for group in chunks(rows, self._group_rows):
                arrays = [self._arrays(field, split, group, progress) for field in fields]
                writer.write_table(pa.Table.from_arrays(arrays, schema=schema), self._group_rows)
                yield from sink.taken()
                progress.advance((group.stop - group.start) * self._row_bytes)
        yield from sink.taken()

    def _arrays(self, field: Field, split: str, rows: slice, progress: Progress) -> Any:
        """Hugging Face wants the same columns in every split, so one that is absent is null."""
        if split in self.data.entry(field.name).absent:
            return pa.nulls(rows.stop - rows.start, field.type)
        arrays = []
        for some in chunks(range(rows.start, rows.stop), field.column.chunk_rows):
            progress.check()
            arrays.append(field.array(some))
        return pa.chunked_array(arrays, field.type)

    def companions(self, files: Sequence[OutputFile]) -> Mapping[str, bytes]:
        return {_CARD: hub.card(files)}


class _Sink(io.RawIOBase):
    """Holds what the library writes until it is taken."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._pieces.append(bytes(data))
        return len(self._pieces[-1])

    def taken(self) -> list[bytes]:
        pieces, self._pieces = self._pieces, []
        return pieces
