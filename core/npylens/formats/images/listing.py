"""The CSV beside the picture folders: a line for each row, with its files and its single values."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.wording import inert
from npylens.data.classes import label_text, labels_of
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry
from npylens.formats.manifest import Tree
from npylens.formats.tree_index import names_of, read_records
from npylens.storage.durable import partial_path

_ROWS_AT_ONCE = 2048


def csv_parts(
    data: Dataset, main: str, trees: Mapping[tuple[str, str], Tree], folder: Path
) -> Iterator[bytes]:
    """`trees` are by split and column. Only their indexes know which files became JPEGs."""
    pictured = {name for _, name in trees}
    others = [n for n, e in data.entries.items() if n != main and (n in pictured or _fits_cell(e))]
    headings = [_unlike("file", others), _unlike("split", others), *others]
    yield _lines([[inert(heading) for heading in headings]])
    step = min([_ROWS_AT_ONCE, *(data[name].chunk_rows for name in others if name not in pictured)])

    def cells(name: str, split: str, rows: range) -> Sequence[object]:
        if split in data.entry(name).absent:
            return [""] * len(rows)
        if name in pictured:
            return _paths(trees[split, name], rows, folder)
        return _values(name, data.entry(name), slice(rows.start, rows.stop))

    for split, all_rows in data.splits.items():
        for part in chunks(all_rows, step):
            rows = range(part.start, part.stop)
            files, *values = (cells(name, split, rows) for name in [main, *others])
            yield _lines(zip(files, [split] * len(rows), *values, strict=True))


def _fits_cell(entry: Entry) -> bool:
    column = entry.column
    return column.dtype.kind in "biufSU" and (column.row_values == 1 or entry.role.kind == "class")


def _unlike(heading: str, taken: Sequence[str]) -> str:
    return _unlike(f"_{heading}", taken) if heading in taken else heading


def _paths(tree: Tree, rows: range, folder: Path) -> list[str]:
    index, own = folder / tree.index, range(rows.start - tree.first, rows.stop - tree.first)
    index = partial_path(index) if partial_path(index).exists() else index
    return [f"{tree.folder}/{name}" for name in names_of(tree, own, read_records(index, tree, own))]


def _values(name: str, entry: Entry, rows: slice) -> Sequence[object]:
    values = labels_of(name, entry.column).read(rows)
    if entry.class_names or values.dtype.kind == "U":
        return [inert(label_text(value, entry.class_names)) for value in values.tolist()]
    if values.dtype.kind == "f" and values.dtype != np.float64:
        values = values.astype(str).astype(np.float64)  # 0.1, not 0.10000000149011612
    return list(values.tolist())


def _lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(rows)
    return text.getvalue().encode(errors="backslashreplace")
