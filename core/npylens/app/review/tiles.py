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
from npylens.base.progress import Progress
from npylens.data.column import Array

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


def _tile(study: Study, row: int, look: Look, tiling: Tiling, progress: Progress) -> Tile:
    region = study.region_of(row)
    scene, own = region.scene, np.array([row - region.rows.start])
    named = region is study.test_set or len(study.regions) > 1
    name = f"{region.scope if named else ''} #{own[0]:,}".strip()
    entry = scene.dataset.entry(scene.main)
    if entry.storage.medium.file_a_row and (found := entry.column.locate(int(own[0]))):
        name += f" {PurePath(found[0]).name}"
    if not study.sheet:
        page = render_page(scene, look, tiling, own, progress)
        return Tile(name, page.captions[0], page.atlas, page.lines[0] if page.lines else None)
    if leading := scene.leading_class:
        return Tile(name, captions(leading, scene.dataset.entry(leading), own, progress)[0])
    return Tile(name, "")
