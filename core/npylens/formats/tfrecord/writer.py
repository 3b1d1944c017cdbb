"""Writes TFRecord shards, with a loader and the metadata that TensorFlow Datasets reads."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import msgspec

from npylens.base.errors import NpylensError
from npylens.base.file_names import training_split
from npylens.base.progress import Progress
from npylens.base.wording import size_text
from npylens.data.dataset import Dataset
from npylens.data.tensors import require_tensorflow_dtype, with_fields_as_columns
from npylens.formats.manifest import ColumnFacts, OutputFile
from npylens.formats.picture.storing import StoredPictures, choice_notes, stored_pictures
from npylens.formats.sharding import few_rows_notes, shard_ranges
from npylens.formats.tfrecord import tfds
from npylens.formats.tfrecord.companions import load_script
from npylens.formats.tfrecord.encoding import Buffer
from npylens.formats.tfrecord.making import RecordMaker, shape_and_value_keys
from npylens.formats.writing import Output, PictureChoice, Piece, Target, column_facts

LARGEST_RECORD = (1 << 31) - 1024
_GZIP_LEVEL, _GZIP_FORMAT = 2, 31
_SMALL_RECORD_BYTES = 512
# Fewer are written by the time another process has started.
_MANY_RECORDS = 2_000_000


class TfRecordWriter:
    def __init__(self, data: Dataset, output: Output) -> None:
        data = with_fields_as_columns(data)
        self.shards, self.gzip = output.shards, output.gzip
        for name in data:
            _require_storable(name, data)
        self.notes = few_rows_notes(data, output.shards)
        if output.pictures and output.pictures != "raw":
            self.notes += choice_notes(data, output.pictures)
        if not self.gzip:
            self.notes += tfds.notes(data)
        pictures = _pictures(data, output.pictures)
        self._makers = {
            split: RecordMaker(
                {name: e.column for name, e in data.entries.items() if split not in e.absent},
                pictures,
            )
            for split in data.splits
        }
        if (largest := max(m.largest_record for m in self._makers.values())) > LARGEST_RECORD:
            raise NpylensError(
                f"A row takes {size_text(largest)}, and TensorFlow cannot read a "
                "record of 2 GiB. Write .npy instead, or train with npylens.to_tf."
            )
        read_back = {
            n: replace(data.entry(n), column=p.as_read_back()) for n, p in pictures.items()
        }
        self.data = replace(data, entries={**data.entries, **read_back})

    @property
    def companion_names(self) -> Sequence[str]:
        return ["load.py"] if self.gzip else ["load.py", *tfds.file_names(self.facts())]

    @property
    def worker_bytes(self) -> int:
        return max(maker.worker_bytes(self.gzip) for maker in self._makers.values())

    def facts(self) -> dict[str, ColumnFacts]:
        features = {n: maker.feature(n) for maker in self._makers.values() for n in maker.columns}
        return {
            name: msgspec.structs.replace(column_facts(entry), feature=features[name])
            for name, entry in self.data.entries.items()
        }

    def targets(self) -> list[Target]:
        targets, shrinkage = [], self._shrinkage(gzip=False) or 1
        bound = self._is_interpreter_bound()
        for split, rows in self.data.splits.items():
            size = self._makers[split].record_bytes
            shards = shard_ranges(rows, size * shrinkage, self.shards)
            for number, part in enumerate(shards):
                name = f"data-{split}.tfrecord-{number:05}-of-{len(shards):05}"
                piece = Piece(name, 0, part, len(part) * size, None, split, interpreter_bound=bound)
                targets.append(Target(name, split, len(part), (piece,)))
        return targets

    def _is_interpreter_bound(self) -> bool:
        """A checksum takes a call for each record, which costs more than writing a small one."""
        small = all(maker.record_bytes < _SMALL_RECORD_BYTES for maker in self._makers.values())
        # Other sources keep caches and indexes, which each process would have to make anew.
        plain = all(entry.storage.medium.mappable for entry in self.data.entries.values())
        return small and plain and not self.gzip and len(self.data) >= _MANY_RECORDS

    def shrinkage(self) -> float | None:
        return self._shrinkage(self.gzip)

    def _shrinkage(self, gzip: bool) -> float | None:
        """Judged by the first chunk."""
        split, rows = next(iter(self.data.splits.items()))
        maker = self._makers[split]
        rows = rows[: maker.encoded_rows]
        if not rows or not (gzip or maker.needs_sample):
            return None if all(each.is_exact for each in self._makers.values()) else 1
        records = maker.records(rows, Progress())
        written = sum(map(len, _compressed(records) if gzip else records))
        return written / (len(rows) * maker.record_bytes)

    def encode(self, piece: Piece, progress: Progress) -> Iterator[Buffer]:
        records = self._makers[piece.split].records(piece.rows, progress)
        return _compressed(records) if self.gzip else records

    def companions(self, files: Sequence[OutputFile]) -> Mapping[str, bytes]:
        record_bytes = self._makers[training_split(self._makers)].record_bytes
        script = {"load.py": load_script(self.facts(), files, self.gzip, record_bytes)}
        return script if self.gzip else script | tfds.files(self.data, self.facts(), files)


def _require_storable(name: str, data: Dataset) -> None:
    require_tensorflow_dtype(name, data[name])
    for key in shape_and_value_keys(name, data[name].row_shape):
        if key != name and key in data.entries:
            raise NpylensError(
                f"{name} varies in size, and needs the feature name {key}, which a column has. "
                "Open that one under another name, as NAME=PATH."
            )


def _pictures(data: Dataset, choice: PictureChoice | None) -> dict[str, StoredPictures]:
    if choice == "raw":
        return {}
    stored = stored_pictures(data, choice or "keep")
    return {name: files for name, files in stored.items() if choice or data[name].varying}


def _compressed(buffers: Iterator[Buffer]) -> Iterator[bytes]:
    from isal import isal_zlib

    compressor = isal_zlib.compressobj(_GZIP_LEVEL, wbits=_GZIP_FORMAT)
    for buffer in buffers:
        yield compressor.compress(buffer)
    yield compressor.flush()
