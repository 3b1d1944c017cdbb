"""Which rows stand for a dataset, and how each of them looks as a tile."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from npylens.app.display.cells import read_cells
from npylens.app.display.page import Tiling, render_page
from npylens.app.display.pictures import Look
from npylens.app.display.scene import Scene
from npylens.base.file_names import training_split
from npylens.base.progress import Progress
from npylens.data.classes import TooManyClasses, class_codes, label_text
from npylens.data.column import Array, Indices
from npylens.data.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Tile:
    row: int
    caption: str
    picture: Image.Image | None = None
    lines: Array | None = None
    """Heights from 0 to 1."""


@dataclass(frozen=True, eq=False)
class Shelf:
    """One class, and some of its rows."""

    name: str
    count: int
    rows: Indices


def splits_of(data: Dataset) -> Mapping[str, Dataset]:
    """Empty unless it has several, of columns that are alike."""
    if not data.can_join and len(data.split_rows) < 2:
        return {}
    return {name: data.split(name) for name in data.splits}


def spread(count: int, most: int) -> Indices:
    """Places from first to last, since files are often sorted."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


@dataclass(frozen=True, eq=False)
class Examples:
    scene: Scene
    split: str
    """Empty unless there are several."""
    progress: Progress

    @staticmethod
    def of(data: Dataset, progress: Progress) -> "Examples":
        """From the training split."""
        if splits := splits_of(data):
            split = training_split(splits)
            scene = Scene.of(splits[split], None, progress).with_spread_levels(progress)
            return Examples(scene, split, progress)
        scene = Scene.of(data, None, progress).with_spread_levels(progress)
        return Examples(scene, scene.split, progress)

    @property
    def count(self) -> int:
        rows = len(self.scene.dataset[self.scene.main])
        return min(rows, 1) if self.scene.single else rows

    @cached_property
    def aspect(self) -> float:
        return self.scene.aspect(Look())

    def box(self, side: int) -> tuple[int, int]:
        """The width and height of a tile that takes about as much room as a square."""
        height = round(side / max(self.aspect, 1) ** 0.5)
        return max(1, round(height * self.aspect)), height

    def tiles(self, rows: Indices, box: tuple[int, int]) -> list[Tile]:
        if not len(rows):
            return []
        width, height = box
        tiling = Tiling(len(rows), 1, width, height, width, height)
        page = render_page(self.scene, Look(), tiling, rows, self.progress)
        tiles = []
        for place, (row, caption) in enumerate(zip(rows.tolist(), page.captions, strict=True)):
            if page.atlas is not None:
                pixels = page.atlas[:height, place * width : (place + 1) * width]
                tiles.append(Tile(row, caption, Image.fromarray(pixels)))
            elif page.lines is not None:
                tiles.append(Tile(row, caption, lines=page.lines[place]))
        return tiles

    def cells(self, rows: Indices, most: int = 16) -> list[list[str]]:
        """A table's lines, with the headings first. A column of dots stands for all past `most`."""
        cells = read_cells(self.scene.dataset, 0, rows, self.progress)
        columns = [["Row", *(f"{row:,}" for row in rows.tolist())]]
        for at, heading in enumerate(cells.captions[:most]):
            texts = cells.names.get(at) or cells.rounded.get(at) or cells.texts[at]
            columns.append([heading, *texts])
        if len(cells.texts) > most:
            columns.append(["…"] * (len(rows) + 1))
        return [list(line) for line in zip(*columns, strict=True)]

    def shelves(self, most: int, each: int) -> tuple[list[Shelf], int]:
        """The `most` largest classes in their own order, and how many classes there are."""
        name = self.scene.leading_class
        if not name:
            return [], 0
        entry = self.scene.dataset.entry(name)
        try:
            classes, codes = class_codes(name, entry.column, self.progress)
        except TooManyClasses:
            return [], 0
        counts = np.bincount(codes, minlength=len(classes))
        one_hot, shelves = entry.column.row_values > 1, []
        for code in sorted(np.argsort(-counts, kind="stable")[:most].tolist()):
            rows, label = np.flatnonzero(codes == code), classes[code]
            title = (
                "not one-hot" if one_hot and label == -1 else label_text(label, entry.class_names)
            )
            shelves.append(Shelf(title, len(rows), rows[spread(len(rows), each)]))
        return shelves, len(classes)
