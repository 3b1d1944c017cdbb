"""Rows and charts as HTML that needs no other file and no script."""

import base64
import io
from collections.abc import Iterator
from itertools import cycle

import numpy as np
from PIL import Image

from npylens.app.display.colour import CLASS_COLOURS
from npylens.app.report.examples import Examples, Tile
from npylens.app.report.markup import Content, Html, table, tag
from npylens.data.column import Array, Indices

# Sharp on a dense screen.
_DENSITY = 2
# Photographs pass this, and would make a report too large to mail.
_MOST_PNG_BYTES = 16_000
_CELL_CHARACTERS = 80


def gallery(examples: Examples, rows: Indices, side: int, captions: bool = True) -> Html:
    width, height = examples.box(side)
    figures = []
    for tile in examples.tiles(rows, (width * _DENSITY, height * _DENSITY)):
        hint = f"row {tile.row:,}" + (f": {tile.caption}" if tile.caption else "")
        caption = tag("figcaption", tag("bdi", tile.caption), " ", tag("i", f"#{tile.row}"))
        face = _face(tile, width, height, hint)
        figures.append(
            tag("figure", face, caption if captions else None, title=hint, style=f"width:{width}px")
        )
    return tag("div.tiles", figures)


def _face(tile: Tile, width: int, height: int, hint: str) -> Html:
    if tile.picture:
        # The margins are transparent, which JPEG cannot be.
        picture = tile.picture.crop(tile.picture.getbbox())
        face = tag("img", src=_data_uri(picture), alt=hint, width=-(-picture.width // _DENSITY))
    else:
        assert tile.lines is not None
        paths = (
            tag("path", d=_path(line, width, height), stroke=f"#{colour}", fill="none")
            for line, colour in zip(tile.lines, cycle(CLASS_COLOURS))
        )
        face = tag("svg", paths, viewBox=f"0 0 {width} {height}", width=width, height=height)
    return tag("div.face", face, style=f"height:{height}px")


def _data_uri(picture: Image.Image) -> str:
    opaque = picture.getchannel("A").getextrema() == (255, 255)
    picture = picture.convert("RGB") if opaque else picture
    kind, file = "png", io.BytesIO()
    picture.save(file, kind)
    if opaque and file.tell() > _MOST_PNG_BYTES:
        kind, file = "jpeg", io.BytesIO()
        picture.save(file, kind, quality=85)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def strokes(heights: Array, width: int, height: int) -> Iterator[list[tuple[float, float]]]:
    """The points of a line in its tile, in stretches without NaN."""
    points = np.stack(
        [np.linspace(3, width - 3, len(heights)), 3 + (1 - heights) * (height - 6)], 1
    )
    for stretch in np.split(points, np.flatnonzero(np.isnan(heights))):
        if known := [(x, y) for x, y in stretch.tolist() if y == y]:
            yield known


def _path(heights: Array, width: int, height: int) -> str:
    stretches = strokes(heights, width, height)
    return "".join("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in each) for each in stretches)


def rows_table(examples: Examples, rows: Indices) -> Content:
    headings, *lines = examples.cells(rows)
    body = ([tag("i", number), *map(_shortened, cells)] for number, *cells in lines)
    return tag("div.values", table(headings, body, range(0)))


def _shortened(text: str) -> str:
    return text if len(text) <= _CELL_CHARACTERS else text[:_CELL_CHARACTERS] + "…"


def bar(share: float, kind: str = "") -> Html:
    filled = tag(f"div.{kind}" if kind else "div", style=f"width:{100 * min(share, 1):.2f}%")
    return tag("div.bar", filled if share else None)


def histogram_chart(counts: Array, edges: Array) -> Content:
    if not len(counts):
        return tag("p.muted", "No finite values.")
    # Whole numbers lie in the middle of their bins.
    margin = 0.5 if (edges % 1 == 0.5).all() else 0
    return bar_chart(counts, f"{edges[0] + margin:.6g}", f"{edges[-1] - margin:.6g}")


def bar_chart(counts: Array, first: str, last: str) -> Content:
    """One bar, such as a black background, is cut off rather than let flatten all others."""
    tallest, second = np.sort(np.append(counts, 0))[[-1, -2]].tolist()
    cut = len(counts) > 16 and tallest > 4 * second > 0
    heights = np.minimum(counts / (1.5 * second if cut else tallest), 1) * 100
    heights = np.where(counts > 0, np.maximum(heights, 1.5), 0)
    outline = "".join(f"V{100 - height:.1f}h1" for height in heights.tolist())
    chart = tag(
        "svg.histogram",
        tag("path", d=f"M0,100{outline}V100z"),
        viewBox=f"0 0 {len(counts)} 100",
        preserveAspectRatio="none",
    )
    remark = f"tallest bar cut off: {tallest / counts.sum():.0%} of all" if cut else ""
    return chart, tag("div.axis", (tag("bdi", text) for text in (first, remark, last)))
