"""Single rows of a study as tiles, whatever their split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np

from npylens.app.display.page import Tiling, render_page
from npylens.app.display.pictures import Look
from npylens.app.display.value_text import captions
from npylens.app.review.cells import Cell
from npylens.app.review.study import Study
from npylens.app.work.document import Document
from npylens.base.progress import Progress
from npylens.data.column import Array
from npylens.data.edit_table import among

_MOST_CELLS = 12


@dataclass(frozen=True, eq=False)
class Tile:
    name: str
    caption: str
    picture: Array | None = None
    """RGBA in device pixels."""
    lines: Array | None = None
    cells: Sequence[Cell] = ()


def read_tiles(
    study: Study,
    cases: Mapping[int, Sequence[int]],
    look: Look,
    side: int,
    density: float,
    progress: Progress,
) -> dict[int, list[Tile]]:
    """The tiles of each case's rows, under its key."""
    tiling = Tiling(1, 1, side, side, side, side, density)
    found = {}
    for key, rows in cases.items():
        tiles = [_tile(study, row, look, tiling, progress) for row in rows]
        if study.sheet:
            cells = study.sheet.cells(rows, _MOST_CELLS)
            tiles = [replace(tile, cells=own) for tile, own in zip(tiles, cells, strict=True)]
        found[key] = tiles
        progress.check()
    return found


def as_edited(tile: Tile, row: int, study: Study, document: Document) -> Tile:
    """A tile shows the source. This adds what the user has done to its row."""
    rows = np.array([row])
    if study.edited(document, rows, relabelled=False)[0]:
        return replace(tile, caption=" · ".join(filter(None, ["left out", tile.caption])))
    for text, given in study.new_classes(document):
        # An edit from before the study is in the caption already.
        if among(rows, given)[0] and text != study.judged_class(row):
            return replace(tile, caption=f"{tile.caption} → {text}")
    return tile


def _tile(study: Study, row: int, look: Look, tiling: Tiling, progress: Progress) -> Tile:
    region = study.region_of(row)
    scene, own = region.scene, np.array([row - region.rows.start])
    named = region is study.test_set or len(study.regions) > 1
    name = f"{region.scope if named else ''} #{own[0]:,}".strip()
    entry = scene.dataset.entry(scene.main)
    found = entry.storage.medium.file_a_row and entry.column.locate(int(own[0]))
    file = f" {PurePath(found[0]).name}" if found else ""
    if not study.sheet:
        page = render_page(scene, look, tiling, own, progress)
        caption = page.captions[0]
        if (varying := entry.column.varying) and entry.role.pictorial:
            # Of two copies, the larger is mostly the one to keep.
            sizes = zip(varying.shapes.read(own)[0].tolist(), varying.row_shape, strict=True)
            name += " " + "×".join(str(size) for size, fixed in sizes if fixed is None)
        return Tile(name + file, caption, page.atlas, page.lines[0] if page.lines else None)
    name += file
    if (doubts := study.survey.doubts) and region is not study.test_set:
        label = doubts.labels.name
        return Tile(name, captions(label, study.data.entry(label), np.array([row]), progress)[0])
    if leading := scene.leading_class:
        return Tile(name, captions(leading, scene.dataset.entry(leading), own, progress)[0])
    return Tile(name, "")
