"""Writes each column as a C-ordered .npy file, in pieces that can be resumed."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.column import Column, bytes_of
from npylens.data.dataset import Dataset
from npylens.data.tensors import require_one_size
from npylens.formats.manifest import ColumnFacts, Manifest, OutputFile, is_single_file
from npylens.formats.portable_names import file_stems, split_stem
from npylens.formats.sharding import few_rows_notes, shard_ranges
from npylens.formats.writing import Output, Piece, Target, batch_variables, column_facts

PIECE_BYTES = 64 << 20
_MOST_PIECES = 20_000


@dataclass(frozen=True)
class NpyWriter:
    data: Dataset
    single_name: str | None = None
    """The file's name, when the output is one .npy and not a folder."""
    shards: int | None = None
    notes: Sequence[str] = ()
    companion_names: Sequence[str] = ()

    @property
    def worker_bytes(self) -> int:
        columns = (self.data[name] for name in self.data)
        return max(c.chunk_rows * (c.working_bytes + c.row_bytes) for c in columns)

    def facts(self) -> dict[str, ColumnFacts]:
        return {name: column_facts(entry) for name, entry in self.data.entries.items()}

    def targets(self) -> list[Target]:
        data, targets = self.data, []
        names = self._file_names()
        for split, rows in data.splits.items():
            folder = f"{split_stem(split)}/" if data.split_rows and not self.single_name else ""
            # The same rows in every column's shard, so that shards of one number belong together.
            parts = shard_ranges(rows, 0, self.shards or 1)
            for column, name in names.items():
                if split in data.entry(column).absent:
                    continue
                for number, part in enumerate(parts):
                    numbered = f"{name.removesuffix('.npy')}-{number:05}-of-{len(parts):05}.npy"
                    path = folder + (numbered if self.shards else name)
                    targets.append(self.target(path, split, column, part))
        return targets

    def target(self, name: str, split: str, column_name: str, rows: range) -> Target:
        column = self.data[column_name]
        header, size = _header(column, len(rows)), column.row_bytes
        step = max(1, PIECE_BYTES // max(size, 1), len(rows) // _MOST_PIECES)
        pieces = tuple(
            Piece(
                name,
                len(header) + (part.start - rows.start) * size,
                range(part.start, part.stop),
                (part.stop - part.start) * size,
                column_name,
            )
            for part in (chunks(rows, step) if size else ())
        )
        return Target(name, split, len(rows), pieces, column_name, header)

    def _file_names(self) -> dict[str, str]:
        columns = list(self.data.entries)
        if self.single_name:
            if len(columns) > 1 or len(self.data.splits) > 1:
                many = f"the columns {listed(columns)}" if len(columns) > 1 else "several splits"
                raise NpylensError(
                    f"{self.single_name} can hold one array, but there are {many}. Give a folder "
                    "as the output, or pick one column with " + Remedy("columns") + "."
                )
            return {columns[0]: self.single_name}
        stems = file_stems(self.data, len("-00000-of-00000.npy" if self.shards else ".npy"))
        return {column: f"{stem}.npy" for column, stem in stems.items()}

    def shrinkage(self) -> None:
        return None

    def encode(self, piece: Piece, progress: Progress) -> Iterator[memoryview]:
        assert piece.column is not None
        column = self.data[piece.column]
        for rows in chunks(piece.rows, column.chunk_rows):
            # Releasing the view frees each chunk before the next is read.
            with bytes_of(_without_padding(column.read(rows))) as view:
                yield view
                progress.advance(len(view))

    def companions(self, files: Sequence[OutputFile]) -> Mapping[str, bytes]:
        return {}


def npy_writer(data: Dataset, output: Output) -> NpyWriter:
    path = Path(output.path)
    for name, entry in data.entries.items():
        require_one_size(name, entry, "make one .npy array")
    if not is_single_file(path):
        return NpyWriter(data, None, output.shards, few_rows_notes(data, output.shards))
    if output.shards is not None:
        raise NpylensError(
            Remedy("shards") + f" writes several files, but {path} names one. Give a folder as "
            "the output, or omit it."
        )
    return NpyWriter(data, path.name)


def loading_lines(folder: Path, manifest: Manifest) -> list[str]:
    lines = ["import npylens", "", "# Read batch by batch. np.load(path, mmap_mode='r') works too."]
    if manifest.recipe["output"].get("shards"):
        lines.append(f"data = npylens.open({str(folder)!r})")
        for split, variable, arguments in batch_variables(manifest):
            part = f"data.split({split!r})" if len(manifest.splits) > 1 else "data"
            lines.append(f"{variable} = npylens.to_tf({part}{arguments})")
        return lines
    for split, variable, arguments in batch_variables(manifest):
        files = (file for file in manifest.files if file.split == split)
        paths = (f"    {file.column!r}: {str(folder / file.name)!r}," for file in files)
        lines += ["data = npylens.open({", *paths, "})"]
        lines.append(f"{variable} = npylens.to_tf(data{arguments})")
    return lines


def _without_padding(chunk: np.ndarray) -> np.ndarray:
    """Gaps between fields hold stray memory, which would differ from run to run."""
    if not chunk.dtype.names:
        return chunk
    clean = np.zeros(chunk.shape, chunk.dtype)
    for name in chunk.dtype.names:
        clean[name] = chunk[name]
    return clean


class _HeaderWritten(Exception):
    """Stops numpy before it writes the values."""


class _HeaderOnly(io.BytesIO):
    """Keeps numpy's first write, which is the header."""

    def write(self, buffer: Any) -> int:
        super().write(buffer)
        raise _HeaderWritten


def _header(column: Column, rows: int) -> bytes:
    """Exactly what `np.save` would write. numpy has no public writer for version 3 headers."""
    whole = np.broadcast_to(np.zeros((), column.dtype), (rows, *column.sample_shape))
    header = _HeaderOnly()
    with suppress(_HeaderWritten), warnings.catch_warnings(action="ignore"):
        np.lib.format.write_array(header, whole, allow_pickle=False)
    return header.getvalue()
