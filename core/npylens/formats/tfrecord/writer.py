"""Writes TFRecord shards, with a loader and the metadata that TensorFlow Datasets reads."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from npylens.base.chunking import CHUNK_BYTES, chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import size_text
from npylens.data.dataset import Dataset
from npylens.data.tensors import require_tensorflow_dtype, with_fields_as_columns
from npylens.formats.manifest import ColumnFacts, OutputFile
from npylens.formats.tfrecord.companions import load_script, tfds_files
from npylens.formats.tfrecord.encoding import RecordEncoder, RecordLayout
from npylens.formats.writing import Output, Piece, Target, dtype_name

SHARD_BYTES = 200_000_000
MOST_SHARDS = 99_999
LARGEST_RECORD = (1 << 31) - 1024
_GZIP_LEVEL, _GZIP_FORMAT = 2, 31
# The Python objects that the encoder keeps for each row of a chunk.
_ROW_OVERHEAD = 512


class TfRecordWriter:
    def __init__(self, data: Dataset, output: Output) -> None:
        self.data = data = with_fields_as_columns(data)
        self.shards, self.gzip = output.shards, output.gzip
        self.columns = {name: data[name] for name in data}
        for name, column in self.columns.items():
            require_tensorflow_dtype(name, column)
        self.layout = RecordLayout(self.columns)
        if self.layout.record_bytes > LARGEST_RECORD:
            raise NpylensError(
                f"A row takes {size_text(self.layout.record_bytes)}, and TensorFlow cannot read a "
                "record of 2 GiB. Write .npy instead, or train with npylens.to_tf."
            )
        self._row_memory = sum(column.working_bytes for column in self.columns.values())
        # The widest column knows what suits its file; the others make the chunk a little shorter.
        widest = max(self.columns.values(), key=lambda column: column.working_bytes)
        share = (widest.working_bytes + 1) / (self._row_memory + 2 * 32 * len(self.columns))
        self.chunk_rows = max(1, int(widest.chunk_rows * share))
        # Some files are best read in large chunks, but records are built within a core's cache.
        self._encoded_rows = min(self.chunk_rows, 2 * CHUNK_BYTES // self.layout.record_bytes or 1)

    @property
    def companion_names(self) -> Sequence[str]:
        return ["load.py"] if self.gzip else ["load.py", "dataset_info.json", "features.json"]

    @property
    def notes(self) -> Sequence[str]:
        return [
            f"TensorFlow Datasets cannot read uint32, which {name} holds; load.py can. "
            f"For both, add " + Remedy("dtype", "int64", name) + "."
            for name, column in self.columns.items()
            if column.dtype == np.uint32 and not self.gzip
        ]

    @property
    def worker_bytes(self) -> int:
        copies = 1 + 4 * bool(self.layout.texts) + 2 * self.gzip
        per_record = copies * self.layout.record_bytes + _ROW_OVERHEAD
        return self.chunk_rows * self._row_memory + self._encoded_rows * per_record

    def facts(self) -> dict[str, ColumnFacts]:
        return {
            name: ColumnFacts(
                entry.column.sample_shape,
                dtype_name(entry.column),
                str(entry.role),
                entry.class_names,
                self.layout.features[name],
            )
            for name, entry in self.data.entries.items()
        }

    def targets(self) -> list[Target]:
        if self.shards is not None and not 1 <= self.shards <= MOST_SHARDS:
            raise NpylensError(
                f"Cannot write {self.shards} shards. Choose from 1 to {MOST_SHARDS:,}."
            )
        size, targets = self.layout.record_bytes, []
        typical = size * (self._shrinkage(gzip=False) or 1)
        for split, rows in self.data.splits.items():
            wanted = self.shards or min(round(len(rows) * typical / SHARD_BYTES), MOST_SHARDS)
            count = max(1, min(wanted, len(rows)))
            bounds = [rows.start + len(rows) * shard // count for shard in range(count + 1)]
            pattern = f"data-{split}.tfrecord-%05d-of-{count:05}"
            for shard, (start, stop) in enumerate(pairwise(bounds)):
                piece = Piece(pattern % shard, 0, range(start, stop), (stop - start) * size)
                targets.append(Target(piece.name, split, stop - start, (piece,)))
        return targets

    def shrinkage(self) -> float | None:
        return self._shrinkage(self.gzip)

    def _shrinkage(self, gzip: bool) -> float | None:
        """Judged by the first chunk."""
        rows = range(min(len(self.data), self._encoded_rows))
        if not rows or not (gzip or self.layout.texts):
            return None
        records = self._records(rows, Progress())
        written = sum(map(len, _compressed(records) if gzip else records))
        return written / (len(rows) * self.layout.record_bytes)

    def encode(self, piece: Piece, progress: Progress) -> Iterator[bytes | memoryview]:
        records = self._records(piece.rows, progress)
        return _compressed(records) if self.gzip else records

    def _records(self, rows: range, progress: Progress) -> Iterator[memoryview]:
        encoder = RecordEncoder(self.layout, min(self._encoded_rows, len(rows)))
        for part in chunks(rows, self.chunk_rows):
            chunk = {name: column.read(part) for name, column in self.columns.items()}
            for some in chunks(range(part.stop - part.start), self._encoded_rows):
                yield encoder.encode({name: values[some] for name, values in chunk.items()})
                progress.advance((some.stop - some.start) * self.layout.record_bytes)
            del chunk  # Freed before the next is read.

    def companions(self, files: Sequence[OutputFile]) -> Mapping[str, bytes]:
        script = {"load.py": load_script(self.facts(), files, self.gzip, self.layout.record_bytes)}
        return script if self.gzip else script | tfds_files(self.facts(), files)


def _compressed(buffers: Iterator[memoryview]) -> Iterator[bytes]:
    from isal import isal_zlib

    compressor = isal_zlib.compressobj(_GZIP_LEVEL, wbits=_GZIP_FORMAT)
    for buffer in buffers:
        yield compressor.compress(buffer)
    yield compressor.flush()
