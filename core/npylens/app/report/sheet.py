"""The contact sheet: one picture, with a line of rows for each class."""

import io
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
_TABLE_ROWS, _TABLE_COLUMNS, _TABLE_LINE, _ROW_NUMBERS = 24, 12, 28, 130
_TEXT, _MUTED, _TILE = "#1c2027", "#646c7a", "#eef0f4"


def sheet_png(data: Dataset, title: str, progress: Progress) -> bytes:
    examples = Examples.of(data, progress)
    sheet, remark = _table(examples) if examples.scene.tabular else _tiles(examples)
    draw, room = ImageDraw.Draw(sheet), _WIDTH - 2 * _MARGIN
    split = examples.split and f"showing {examples.split}"
    write(draw, (_MARGIN, 26), title, 26, _TEXT, room)
    write(
        draw,
        (_MARGIN, 66),
        " · ".join(filter(None, [headline(data), split, remark])),
        16,
        _MUTED,
        room,
    )
    file, info = io.BytesIO(), PngInfo()
    info.add_text("Software", "npylens")
    sheet.save(file, "png", pnginfo=info)
    return file.getvalue()


def _table(examples: Examples) -> tuple[Image.Image, str]:
    lines = examples.cells(spread(examples.count, _TABLE_ROWS), _TABLE_COLUMNS)
    sheet = Image.new("RGB", (_WIDTH, _HEAD + len(lines) * _TABLE_LINE + _MARGIN), "white")
    draw = ImageDraw.Draw(sheet)
    step = (_WIDTH - 2 * _MARGIN - _ROW_NUMBERS) // max(1, len(lines[0]) - 1)
    for number, (row, *cells) in enumerate(lines):
        top = _HEAD + number * _TABLE_LINE
        if number % 2 == 0:
            draw.rectangle((_MARGIN, top, _WIDTH - _MARGIN, top + _TABLE_LINE), _TILE)
        write(draw, (_MARGIN + _GAP, top + 6), row, 14, _MUTED, _ROW_NUMBERS - _GAP)
        for place, text in enumerate(cells):
            at = _MARGIN + _ROW_NUMBERS + place * step, top + 6
            write(draw, at, text, 14, _TEXT if number else _MUTED, step - _GAP)
    return sheet, ""


def _tiles(examples: Examples) -> tuple[Image.Image, str]:
    """With room for the heading, and what it should say of the choice."""
    width, height = examples.box(_SINGLE_SIDE if examples.scene.single else _SIDE)
    step_x, step_y = width + _GAP, height + _CAPTION + _GAP
    lines, remark = _lines(examples, step_x)
    left = _MARGIN + (_NAMES if any(count for _, count, _ in lines) else 0)
    size = max(_WIDTH, left + step_x + _MARGIN), _HEAD + len(lines) * step_y + _MARGIN // 2
    sheet = Image.new("RGB", size, "white")
    draw, progress = ImageDraw.Draw(sheet), examples.progress
    progress.begin("Drawing", len(lines), "lines")
    for number, (name, count, rows) in enumerate(lines):
        top = _HEAD + number * step_y
        middle = top + height // 2
        write(draw, (_MARGIN, middle - 22), name, 18, _TEXT, _NAMES - _GAP)
        write(draw, (_MARGIN, middle + 4), count, 14, _MUTED, _NAMES - _GAP)
        for place, tile in enumerate(examples.tiles(rows, (width, height))):
            x = left + place * step_x
            sheet.paste(_face(tile, width, height), (x, top))
            parts = () if examples.scene.single else (f"#{tile.row}", tile.caption)
            caption = " · ".join(filter(None, parts))
            write(draw, (x, top + height + 4), caption, 12, _MUTED, width)
        progress.advance(1)
    return sheet, remark


def _lines(examples: Examples, step: int) -> tuple[list[tuple[str, str, Indices]], str]:
    """Each line's heading, subheading and rows, and what to say of the choice."""
    room = _WIDTH - 2 * _MARGIN + _GAP
    across = max(1, (room - _NAMES) // step)
    shelves, classes = examples.shelves(_CLASSES, across * _FEWEST_LINES)
    if not shelves:
        across = max(1, room // step)
        rows = spread(examples.count, across * _LINES)
        return [("", "", rows[part]) for part in chunks(range(len(rows)), across)], ""
    lines = []
    for shelf in shelves:
        rows = shelf.rows[spread(len(shelf.rows), across * -(-_FEWEST_LINES // len(shelves)))]
        first, *rest = (rows[part] for part in chunks(range(len(rows)), across))
        lines += [(shelf.name, counted(shelf.count, "row"), first), *(("", "", r) for r in rest)]
    remark = f"the {len(shelves)} largest of {classes:,} classes"
    return lines, remark if classes > len(shelves) else ""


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
    return face
