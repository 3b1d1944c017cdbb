"""The contact sheet: one picture, with a line of rows for each class."""

import io
import textwrap
from itertools import cycle

from PIL import Image, ImageDraw
from PIL.PngImagePlugin import PngInfo

from npylens.app.display.colour import CLASS_COLOURS
from npylens.app.report.examples import Examples, Tile, spread
from npylens.app.report.facts import headline
from npylens.app.report.figures import strokes
from npylens.app.report.lettering import write
from npylens.base.chunking import chunks
from npylens.base.progress import Progress
from npylens.base.wording import counted
from npylens.data.column import Indices
from npylens.data.dataset import Dataset

SIGNATURE = b"tEXtSoftware\0npylens"
_WIDTH, _MARGIN, _HEAD, _NAMES, _GAP, _CAPTION = 1600, 32, 110, 190, 10, 22
_SIDE, _SINGLE_SIDE = 112, 1000
_CLASSES, _LINES, _FEWEST_LINES = 40, 8, 4
_TEXT, _MUTED, _TILE = "#1c2027", "#646c7a", "#eef0f4"


def sheet_png(data: Dataset, title: str, progress: Progress) -> bytes:
    examples = Examples.of(data, progress)
    width, height = examples.box(_SINGLE_SIDE if examples.scene.single else _SIDE)
    step_x, step_y = width + _GAP, height + _CAPTION + _GAP
    lines, remark = _lines(examples, step_x)
    left = _MARGIN + (_NAMES if any(count for _, count, _ in lines) else 0)
    size = max(_WIDTH, left + step_x + _MARGIN), _HEAD + len(lines) * step_y + _MARGIN // 2
    sheet = Image.new("RGB", size, "white")
    draw, room = ImageDraw.Draw(sheet), _WIDTH - 2 * _MARGIN
    write(draw, (_MARGIN, 26), title, 26, _TEXT, room)
    write(draw, (_MARGIN, 66), headline(data) + remark, 16, _MUTED, room)
    progress.begin("Drawing", len(lines), "lines")
    for number, (name, count, rows) in enumerate(lines):
        top = _HEAD + number * step_y
        middle = top + height // 2
        write(draw, (_MARGIN, middle - 22), name, 18, _TEXT, _NAMES - _GAP)
        write(draw, (_MARGIN, middle + 4), count, 14, _MUTED, _NAMES - _GAP)
        for place, tile in enumerate(examples.tiles(rows, (width, height))):
            x = left + place * step_x
            sheet.paste(_face(tile, width, height), (x, top))
            caption = f"{tile.row:,}  {tile.caption}" if not examples.scene.single else ""
            write(draw, (x, top + height + 4), caption, 12, _MUTED, width)
        progress.advance(1)
    file, info = io.BytesIO(), PngInfo()
    info.add_text("Software", "npylens")
    sheet.save(file, "png", pnginfo=info)
    return file.getvalue()


def _lines(examples: Examples, step: int) -> tuple[list[tuple[str, str, Indices]], str]:
    """Each line's heading, subheading and rows, and what to say of the choice."""
    remark = examples.split and f" · showing {examples.split}"
    room = _WIDTH - 2 * _MARGIN + _GAP
    across = max(1, (room - _NAMES) // step)
    shelves, classes = examples.shelves(_CLASSES, across * _FEWEST_LINES)
    if not shelves:
        across = max(1, room // step)
        rows = spread(examples.count, across * _LINES)
        return [("", "", rows[part]) for part in chunks(range(len(rows)), across)], remark
    lines = []
    for shelf in shelves:
        rows = shelf.rows[spread(len(shelf.rows), across * -(-_FEWEST_LINES // len(shelves)))]
        first, *rest = (rows[part] for part in chunks(range(len(rows)), across))
        lines += [(shelf.name, counted(shelf.count, "row"), first), *(("", "", r) for r in rest)]
    if classes > len(shelves):
        remark += f" · the {len(shelves)} largest of {classes:,} classes"
    return lines, remark


def _face(tile: Tile, width: int, height: int) -> Image.Image:
    if tile.lines is not None:
        # Drawn large and then reduced, since Pillow's lines are jagged.
        large = Image.new("RGB", (3 * width, 3 * height), _TILE)
        for line, colour in zip(tile.lines, cycle(CLASS_COLOURS)):
            for points in strokes(line, *large.size):
                ImageDraw.Draw(large).line(points, f"#{colour}", 4)
        return large.reduce(3)
    face = Image.new("RGB", (width, height), _TILE)
    if tile.picture:
        face.paste(tile.picture, mask=tile.picture)
    for number, line in enumerate(textwrap.wrap(tile.text, width // 8)[: height // 17]):
        write(ImageDraw.Draw(face), (6, 3 + 16 * number), line, 12, _TEXT, width - 12)
    return face
