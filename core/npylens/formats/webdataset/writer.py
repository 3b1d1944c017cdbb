"""Writes WebDataset shards, with members such as KEY.x.png, KEY.y.cls and KEY.z.npy."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Literal

import msgspec
import numpy as np

from npylens.base.chunking import CHUNK_BYTES, chunks
from npylens.base.progress import Progress
from npylens.data.column import Array, Column, bytes_of
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry
from npylens.data.tensors import with_fields_as_columns
from npylens.formats.manifest import ColumnFacts, OutputFile
from npylens.formats.picture.decoding import JPEG_START
from npylens.formats.picture.storing import StoredPictures, choice_notes, stored_pictures
from npylens.formats.sharding import few_rows_notes, shard_ranges
from npylens.formats.webdataset.naming import member_names
from npylens.formats.writing import Output, Piece, Target, column_facts
from npylens.storage.tar_headers import BLOCK, file_header

Feature = Literal["int64", "text", "raw", "picture"]
Member = tuple[bytes, bytes, bytes | memoryview]
"""The last part of its name, and its bytes in two pieces."""

_END = bytes(2 * BLOCK)
_SAMPLED_ROWS = 32


class WebDatasetWriter:
    companion_names: Sequence[str] = ()

    def __init__(self, data: Dataset, output: Output) -> None:
        data = with_fields_as_columns(data)
        self.shards = output.shards
        self.notes = few_rows_notes(data, output.shards)
        pictures: dict[str, StoredPictures] = {}
        if output.pictures != "raw":
            pictures = stored_pictures(data, output.pictures or "keep")
            self.notes += choice_notes(data, output.pictures) if output.pictures else []
        self._columns: dict[str, Column] = {
            name: pictures.get(name, e.column) for name, e in data.entries.items()
        }
        self._features = {n: _feature(e, n in pictures) for n, e in data.entries.items()}
        self._stems = member_names(data.entries)
        read_back = {
            name: replace(data.entry(name), column=files.as_read_back())
            for name, files in pictures.items()
        }
        self.data = replace(data, entries={**data.entries, **read_back})

    def _present(self, split: str) -> list[str]:
        return [name for name, entry in self.data.entries.items() if split not in entry.absent]

    def _row_bytes(self, split: str) -> int:
        """Exact for arrays of one shape. Pictures count as they are before compression."""
        return sum(map(self._member_bytes, self._present(split)))

    def _member_bytes(self, name: str) -> int:
        column = self._columns[name]
        size = column.usual_bytes if isinstance(column, StoredPictures) else column.row_bytes
        if self._features[name] == "raw":
            size += len(_npy_header(column.value_dtype, column.largest_shape))
        return BLOCK + size + -size % BLOCK

    def _chunk_rows(self, split: str) -> int:
        wanted = [self._columns[name].chunk_rows for name in self._present(split)]
        return max(1, min(*wanted, CHUNK_BYTES // self._row_bytes(split)))

    @property
    def worker_bytes(self) -> int:
        def needed(split: str) -> int:
            reading = sum(self._columns[name].working_bytes for name in self._present(split))
            return self._chunk_rows(split) * (reading + 3 * self._row_bytes(split))

        return max(map(needed, self.data.splits))

    def facts(self) -> dict[str, ColumnFacts]:
        return {
            name: msgspec.structs.replace(column_facts(entry), feature=self._features[name])
            for name, entry in self.data.entries.items()
        }

    def targets(self) -> list[Target]:
        targets, shrinkage = [], self.shrinkage() or 1
        for split, rows in self.data.splits.items():
            size = self._row_bytes(split)
            for number, part in enumerate(shard_ranges(rows, size * shrinkage, self.shards)):
                name = f"{split}-{number:06}.tar"
                piece = Piece(name, 0, part, len(part) * size + len(_END), split=split)
                targets.append(Target(name, split, len(part), (piece,)))
        return targets

    def shrinkage(self) -> float | None:
        """Judged by the first rows."""
        kinds = set(self._features.values())
        if kinds <= {"raw", "int64"} and not any(c.varying for c in self._columns.values()):
            return None
        split, rows = next(iter(self.data.splits.items()))
        rows = rows[: min(_SAMPLED_ROWS, self._chunk_rows(split))]
        kept = [c for c in self._columns.values() if isinstance(c, StoredPictures)]
        # The first files say less about the size of those that are kept than their mean does.
        if not rows or all(c.choice == "keep" and c.source.encoded for c in kept):
            return 1
        written = len(self._samples(split, slice(rows.start, rows.stop)))
        return written / (len(rows) * self._row_bytes(split))

    def encode(self, piece: Piece, progress: Progress) -> Iterator[bytes]:
        size = self._row_bytes(piece.split)
        for rows in chunks(piece.rows, self._chunk_rows(piece.split)):
            yield self._samples(piece.split, rows)
            progress.advance((rows.stop - rows.start) * size)
        yield _END
        progress.advance(len(_END))

    def _samples(self, split: str, rows: slice) -> bytes:
        names = self._present(split)
        stems = [self._stems[name].encode() for name in names]
        columns = [_members(self._columns[n].read(rows), self._features[n]) for n in names]
        pieces: list[bytes | memoryview] = []
        for row, sample in enumerate(zip(*columns, strict=True), rows.start):
            for stem, (kind, head, body) in zip(stems, sample, strict=True):
                size = len(head) + len(body)
                header = file_header(b"%09d.%b.%b" % (row, stem, kind), size)
                pieces += header, head, body, _END[: -size % BLOCK]
        return b"".join(pieces)

    def companions(self, files: Sequence[OutputFile]) -> Mapping[str, bytes]:
        return {}


def _feature(entry: Entry, as_picture: bool) -> Feature:
    column = entry.column
    if as_picture:
        return "picture"
    if column.row_shape or column.dtype.kind not in "iuU":
        return "raw"
    return "text" if column.dtype.kind == "U" else "int64"


def _members(chunk: Array, feature: Feature) -> list[Member]:
    if feature == "picture":
        return [(b"jpg" if file.startswith(JPEG_START) else b"png", b"", file) for file in chunk]
    if feature == "int64":
        return [(b"cls", b"", b"%d" % number) for number in chunk.tolist()]
    if feature == "text":
        return [(b"txt", b"", text.encode(errors="surrogatepass")) for text in chunk.tolist()]
    if chunk.dtype.hasobject:
        return [(b"npy", _npy_header(row.dtype, row.shape), bytes_of(row)) for row in chunk]
    header, memory = _npy_header(chunk.dtype, chunk.shape[1:]), bytes_of(chunk)
    size = len(memory) // len(chunk)
    return [(b"npy", header, memory[n * size : (n + 1) * size]) for n in range(len(chunk))]


@lru_cache(maxsize=256)
def _npy_header(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    header = io.BytesIO()
    fields = {"descr": dtype.str, "fortran_order": False, "shape": tuple(map(int, shape))}
    np.lib.format.write_array_header_1_0(header, fields)
    return header.getvalue()
