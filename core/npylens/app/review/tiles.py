"""Single rows of a study as tiles, whatever their split."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from npylens.app.display.page import Tiling, render_page
from npylens.app.display.pictures import Look
from npylens.app.display.value_text import captions
from npylens.app.review.study import Study
from npylens.base.progress import Progress
from npylens.data.column import Array

_MOST_CELLS = 7


@dataclass(frozen=True, eq=False)
class Tile:
    name: str
    caption: str
    picture: Array | None = None
    """RGBA in device pixels."""
    lines: Array | None = None
    text: str = ""


def read_tiles(
    study: Study, rows: Iterable[int], look: Look, side: int, density: float, progress: Progress
) -> dict[int, Tile]:
    tiling = Tiling(1, 1, side, side, side, side, density)
    tiles = {}
    for row in dict.fromkeys(rows):
        region = study.region_of(row)
        scene, own = region.scene, np.array([row - region.rows.start])
        named = region is study.test_set or len(study.regions) > 1
        name = f"{region.scope if named else ''} #{own[0]:,}".strip()
        page = render_page(scene, look, tiling, own, progress)
        if scene.tabular:
            entries = list(scene.dataset.entries.items())[:_MOST_CELLS]
            cells = [f"{key}: {captions(key, entry, own, progress)[0]}" for key, entry in entries]
            leading = scene.leading_class
            caption = (
                captions(leading, scene.dataset.entry(leading), own, progress) if leading else [""]
            )
            tiles[row] = Tile(name, caption[0], text="\n".join(cells))
        else:
            lines = page.lines[0] if page.lines else None
            tiles[row] = Tile(name, page.captions[0], page.atlas, lines)
        progress.check()
    return tiles
