"""Writes pictures into SPLIT/CLASS/, further pictures into SPLIT.NAME.files/, the rest as .npy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from npylens.base import limits
from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, listed
from npylens.data.dataset import Dataset
from npylens.data.pairing import pair_of
from npylens.data.tensors import require_one_size, with_fields_as_columns
from npylens.data.varying import form_text
from npylens.formats import tree_index
from npylens.formats.images import LISTING
from npylens.formats.images.class_folders import ClassFolders
from npylens.formats.images.listing import csv_parts
from npylens.formats.manifest import ColumnFacts, OutputFile, Tree
from npylens.formats.npy.writer import PIECE_BYTES, NpyWriter
from npylens.formats.picture.storing import StoredPictures, choice_notes, stored_pictures
from npylens.formats.portable_names import file_stems, split_stem
from npylens.formats.tree_index import Pictures
from npylens.formats.writing import Output, Piece, Target

PIECE_ROWS = 4096
_ROWS_AT_ONCE = 256
_SAMPLED_ROWS = 16


class ImagesWriter:
    companion_names: Sequence[str] = (LISTING,)

    def __init__(self, data: Dataset, output: Output) -> None:
        if output.pictures == "raw":
            raise NpylensError(
                "Picture folders hold PNG or JPEG files, so "
                + Remedy("pictures", "raw")
                + " cannot apply. Leave it out."
            )
        data, choice = with_fields_as_columns(data), output.pictures or "keep"
        self._folder = Path(output.path)
        self._pictures = stored_pictures(data, choice)
        self._main = _main_column(data, self._pictures)
        for name in data.entries.keys() - self._pictures.keys():
            require_one_size(name, data.entry(name), "lie beside picture folders as one .npy")
        self._label = _label_column(data)
        self._classes = ClassFolders(data, self._label) if self._label else None
        # Without dots of its own, no column's name can pass for another's with an ending.
        self._stems = file_stems(data, reserved=80, dots=False)
        read_back = {
            name: replace(data.entry(name), column=files.as_read_back())
            for name, files in self._pictures.items()
        }
        self.data = replace(data, entries={**data.entries, **read_back})
        self._arrays = NpyWriter(self.data)
        self.notes = choice_notes(data, choice) + list(self._own_notes())

    def _own_notes(self) -> Iterator[str]:
        if self._classes and (odd := self._classes.respelled):
            yield (
                f"{counted(len(odd), 'class name')} cannot name a folder on every system: "
                f"{listed([repr(name[:30]) for name in odd], 3)}. The folders are spelled "
                f"otherwise, and {LISTING} has the names."
            )
        named = self._label and self.data.entry(self._label).class_names
        if named and self._classes and -1 in self._classes.numbers:
            yield (
                f"{self._label} holds -1, which usually marks a row without a label. It gets a "
                "folder in every split, which Keras counts as a class. To leave such rows out, add "
                + Remedy("where", f"{self._label}!=-1")
                + "."
            )
        if self.data[self._main].value_dtype == np.uint16:
            yield f"Keras reads only the upper 8 of the 16 bits of {self._main} from a folder."

    @property
    def worker_bytes(self) -> int:
        needs = (files.working_bytes * files.chunk_rows for files in self._pictures.values())
        return max(self._arrays.worker_bytes, *needs)

    def facts(self) -> dict[str, ColumnFacts]:
        facts = self._arrays.facts()
        return facts | {
            name: msgspec.structs.replace(facts[name], feature="picture") for name in self._pictures
        }

    def _classes_in(self, split: str, name: str) -> ClassFolders | None:
        labelled = self._label and split not in self.data.entry(self._label).absent
        return self._classes if labelled and name == self._main else None

    def _stem(self, split: str, name: str) -> str:
        return f"{split_stem(split)}.{self._stems[name]}"

    def _trees(self) -> dict[tuple[str, str], Tree]:
        trees, digits = {}, max(5, len(str(len(self.data) - 1)))
        for split, rows in self.data.splits.items():
            for name in self._pictures:
                if split in self.data.entry(name).absent:
                    continue
                stem, classes = self._stem(split, name), self._classes_in(split, name)
                folder = split_stem(split) if name == self._main else f"{stem}.files"
                tree = Tree(folder, f"{stem}.index", rows.start, len(rows), digits)
                if classes and classes.names:
                    tree = msgspec.structs.replace(
                        tree, subfolders=classes.names, label=self._label, numbers=classes.numbers
                    )
                trees[split, name] = tree
        return trees

    def targets(self) -> list[Target]:
        targets, trees = [], self._trees()
        sizes = {name: self._disk_bytes(name) for name in self._pictures}
        for split, rows in self.data.splits.items():
            for name, entry in self.data.entries.items():
                if tree := trees.get((split, name)):
                    targets.append(self._index(tree, split, name, sizes[name]))
                elif split not in entry.absent:
                    file = f"{self._stem(split, name)}.npy"
                    targets.append(self._arrays.target(file, split, name, rows))
        return targets

    def _index(self, tree: Tree, split: str, name: str, row_bytes: int) -> Target:
        step = max(1, min(PIECE_ROWS, PIECE_BYTES // max(self._pictures[name].usual_bytes, 1)))
        pieces = []
        for part in chunks(self.data.splits[split], step):
            rows, offset = (
                range(part.start, part.stop),
                tree_index.offset_of(part.start - tree.first),
            )
            pieces.append(Piece(tree.index, offset, rows, len(rows) * row_bytes, name, split, tree))
        return Target(tree.index, split, tree.rows, tuple(pieces), name, tree_index.HEADER, tree)

    def _disk_bytes(self, name: str) -> int:
        """Of a usual file, judged by the first rows unless the files are kept."""
        files, absent = self._pictures[name], self.data.entry(name).absent
        rows = max((r for split, r in self.data.splits.items() if split not in absent), key=len)
        rows = rows[: min(_SAMPLED_ROWS, files.chunk_rows)]
        sizes = [files.usual_bytes]
        if rows and not (files.choice == "keep" and files.source.encoded):
            sizes = [len(file) for file in files.read(slice(rows.start, rows.stop))]
        return tree_index.disk_bytes(np.array(sizes)) // len(sizes)

    def shrinkage(self) -> float:
        return 1

    def pictures(self, piece: Piece, progress: Progress) -> Iterator[Pictures]:
        assert piece.column is not None
        stored, first = self._pictures[piece.column], self.data.splits[piece.split].start
        classes, source = self._classes_in(piece.split, piece.column), stored.source
        for part in chunks(piece.rows, min(stored.chunk_rows, _ROWS_AT_ONCE)):
            files = stored.read(part).tolist()
            shapes = source.varying.shapes.read(part) if source.varying else source.sample_shape
            subfolders = classes.places(part) if classes else 0
            records = tree_index.records_for(files, subfolders, np.asarray(shapes)[..., :2])
            yield Pictures(range(part.start - first, part.stop - first), records, files)
            progress.advance(len(files) * (piece.size // len(piece.rows)))

    def encode(self, piece: Piece, progress: Progress) -> Iterator[bytes | memoryview]:
        if piece.column in self._pictures:
            return (some.records.tobytes() for some in self.pictures(piece, progress))
        return self._arrays.encode(piece, progress)

    def companions(self, files: Sequence[OutputFile]) -> Mapping[str, Iterator[bytes]]:
        return {LISTING: csv_parts(self.data, self._main, self._trees(), self._folder)}


def _main_column(data: Dataset, pictures: Mapping[str, StoredPictures]) -> str:
    """The one that is sorted into the folders of the splits."""
    if not pictures:
        raise _no_pictures(data)
    name = max(pictures, key=lambda n: (data.entry(n).role.kind == "image", n == pair_of(data)[0]))
    if absent := data.entry(name).absent:
        raise NpylensError(
            f"Picture folders need a picture for each row, but {listed(absent)} has no {name}. "
            "Open the other splits alone, or choose another format."
        )
    if (count := len(data) * len(pictures)) > limits.FILES:
        raise NpylensError(
            f"That would be {count:,} files, and the limit is {limits.FILES:,}. Write a part with "
            + Remedy("rows")
            + ", or choose a format with shards."
        )
    return name


def _no_pictures(data: Dataset) -> NpylensError:
    pictorial = [name for name, entry in data.entries.items() if entry.role.pictorial]
    forms = listed([f"{name} is {form_text(data[name])}" for name in pictorial or data], 5)
    text = (
        "Picture folders need pictures: uint8 rows of height × width with up to 4 channels last, "
        f"or grey uint16. But {forms}. Choose another format, or "
    )
    if not pictorial:
        return NpylensError(text + "name the pictures with " + Remedy("role") + ".")
    if data[pictorial[0]].value_dtype != np.uint8:
        cast = Remedy("dtype", "uint8", pictorial[0])
        return NpylensError(text + "add " + cast + " if its values are 0 to 255.")
    return NpylensError(text + "bring them into that form with a step.")


def _label_column(data: Dataset) -> str | None:
    classes = [name for name, entry in data.entries.items() if entry.role.kind == "class"]
    target = pair_of(data)[1]
    return target if target in classes else next(iter(classes), None)
