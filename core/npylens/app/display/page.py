"""A page of the gallery: where its tiles lie, and one picture that holds them all."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from npylens.app.display import colour
from npylens.app.display.blocks import read_block
from npylens.app.display.curves import read_lines, to_unit_square
from npylens.app.display.pictures import Look, Pictures
from npylens.app.display.predictions import UnfitPredictions
from npylens.app.display.scene import Scene, is_series
from npylens.app.display.value_text import brief, captions
from npylens.base.chunking import chunks
from npylens.base.progress import Progress
from npylens.data.classes import Label, labels_of
from npylens.data.column import Array, Indices

GAP = 10
_PAINT_BYTES = 4 << 20
_MOST_LABELS = 4

Box = tuple[int, int, int, int]
"""Left, top, width and height."""


@dataclass(frozen=True)
class Tiling:
    """In the window's pixels; `density` device pixels make one."""

    across: int
    down: int
    width: int
    height: int
    step_x: int
    step_y: int
    density: float = 1.0

    @staticmethod
    def filling(
        space: tuple[int, int], side: int, aspect: float, count: int, caption: int, density: float
    ) -> "Tiling":
        """Tiles of about `side` pixels that fill `space`, and larger ones if all `count` fit."""
        room_x, room_y = (max(length, 64) + GAP for length in space)

        def tiling(across: int) -> Tiling:
            tallest = max(1, min((room_x // across - GAP) / aspect, room_y - GAP - caption))
            # Tiles give up a little size to let in a line that nearly fits.
            down = max(1, int(room_y / (tallest + caption + GAP) + 0.45))
            height = max(1, min(int(tallest), room_y // down - caption - GAP))
            width = max(1, int(height * aspect))
            step_x = min(room_x // across, width + 3 * GAP)
            step_y = min(room_y // down, height + caption + 2 * GAP)
            return Tiling(across, down, width, height, step_x, step_y, density)

        usual = max(1, round(room_x / (side * math.sqrt(aspect) + GAP)))
        candidates = [tiling(across) for across in range(1, usual + 2)]
        fullest = max(
            candidates[-2:], key=lambda fit: fit.size * fit.width * (fit.height + caption)
        )
        return next((fit for fit in candidates[:-1] if fit.size >= count), fullest)

    @property
    def size(self) -> int:
        return self.across * self.down

    def box(self, place: int) -> Box:
        line, column = divmod(place, self.across)
        return column * self.step_x, line * self.step_y, self.width, self.height

    def place_at(self, x: float, y: float) -> int | None:
        column, line = int(x // self.step_x), int(y // self.step_y)
        inside = 0 <= column < self.across and 0 <= line < self.down
        return line * self.across + column if inside else None


@dataclass(frozen=True, eq=False)
class Page:
    rows: Indices
    captions: list[str]
    atlas: Array | None = None
    """RGBA in device pixels, transparent between the tiles."""
    lines: list[Array] | None = None
    texts: list[str] | None = None
    classes: list[Label] | None = None
    """Of the scene's leading class column."""


def render_page(
    scene: Scene,
    look: Look,
    tiling: Tiling,
    rows: Indices,
    progress: Progress,
    key: str | None = None,
) -> Page:
    """Captions begin with the value of `key`, which is one that rows can be found by."""
    dataset, leading = scene.dataset, scene.leading_class
    page = Page(rows, _captions(scene, key, rows, progress))
    if leading:
        classes = read_block(labels_of(leading, dataset[leading]), rows, [], progress)
        page = replace(page, classes=classes.tolist())
    if scene.pictures:
        return replace(page, atlas=_atlas(scene, scene.pictures, look, rows, tiling, progress))
    if scene.form == "curves":
        lines = read_lines(dataset[scene.main], rows, max(tiling.width, 16), progress)
        return replace(page, lines=[to_unit_square(row) for row in lines])
    return replace(page, texts=captions(scene.main, dataset.entry(scene.main), rows, progress))


def _captions(scene: Scene, key: str | None, rows: Indices, progress: Progress) -> list[str]:
    dataset, predictions = scene.dataset, scene.predictions
    names = [] if scene.single else sorted(scene.labels, key=lambda name: name != key)
    labels = []
    # Predictions that do not fit the labels must not cost the pictures. Their own view says why.
    with suppress(UnfitPredictions):
        if predictions:
            labels.append(predictions.captions(rows))
            names = [name for name in names if name not in (predictions.name, predictions.truth)]
    if key and key not in dataset and scene.has_key(key):
        labels.append(list(map(brief, read_block(scene.key(key), rows, [], progress))))
        names = [name for name in names if not is_series(dataset.entry(name))]
    elif names and is_series(dataset.entry(names[0])):
        names = names[:1]  # It fills the line.
    labels += [captions(name, dataset.entry(name), rows, progress) for name in names[:_MOST_LABELS]]
    return [" · ".join(label[place] for label in labels) for place in range(len(rows))]


def _atlas(
    scene: Scene, main: Pictures, look: Look, rows: Indices, tiling: Tiling, progress: Progress
) -> Array:
    left, top, width, height = (round(x * tiling.density) for x in tiling.box(tiling.size - 1))
    atlas = np.zeros((top + height + 1, left + width + 1, 4), np.uint8)
    beside = scene.pairing(look) == "beside"
    slot = (width - 2) // 2 if beside else width
    longest = 3 * max(slot, height)
    pixels = min(math.prod(main.size), longest * longest)
    count = _PAINT_BYTES // (pixels * max(16, main.channels * main.column.value_dtype.itemsize))
    for part in chunks(range(len(rows)), 1 if scene.sizes_vary else max(1, count)):
        layers = _layers(scene, look, rows[part], longest, progress)
        for side, layer in enumerate(layers if beside else layers[:1]):
            for place, tile in enumerate(thumbnails(layer, slot, height), part.start):
                x, y, _, _ = (round(x * tiling.density) for x in tiling.box(place))
                x += side * (slot + 2) + (slot - tile.shape[1]) // 2
                y += (height - tile.shape[0]) // 2
                atlas[y : y + tile.shape[0], x : x + tile.shape[1]] = tile
    return atlas


def _layers(
    whole: Scene, look: Look, rows: Indices, longest: int, progress: Progress
) -> list[Array]:
    """RGBA of rows of one size: the pictures, and their partners if those go beside them."""
    scene = whole.of_row(int(rows[0]))
    main, partner, pairing = scene.pictures, scene.partner, scene.pairing(look)
    if not main or 0 in main.size:
        return []
    if whole.sizes_vary and pairing != "over":
        values = main.read_small(int(rows[0]), look, longest, progress)
    else:
        values = main.read(rows, look, main.area(longest), progress)
    painted = main.paint(values, look)
    if not partner or pairing == "hidden" or 0 in partner.size:
        return [painted]
    other_look = scene.partner_look(look)
    values = partner.read(rows, other_look, partner.area(longest), progress)
    other = partner.paint(values, other_look, overlay=pairing == "over")
    return [colour.blend(painted, other, look.opacity)] if pairing == "over" else [painted, other]


def thumbnails(rgba: Array, width: int, height: int) -> Array:
    """Fitted into a box in their own proportions: sharp when enlarged, averaged when reduced.

    Pillow takes several times as long for a page, and importing it would delay the first one.
    """
    pixels = np.ascontiguousarray(rgba).view(np.uint32)[..., 0]
    scale = min(width / pixels.shape[2], height / pixels.shape[1])
    for axis in (2, 1) if scale >= 1 else (1, 2):
        length = max(1, round(pixels.shape[axis] * scale))
        # A power of two, and enough that every pixel counts.
        taps = 1 << max(0, math.ceil(math.log2(pixels.shape[axis] / length)))
        places = (np.arange(length * taps) * 2 + 1) * pixels.shape[axis] // (2 * length * taps)
        picks = [pixels.take(places[tap::taps], axis) for tap in range(taps)]
        while len(picks) > 1:
            picks = list(map(_halfway, picks[::2], picks[1::2]))
        pixels = picks[0]
    return pixels[..., None].view(np.uint8)


def _halfway(first: Array, second: Array) -> Array:
    """The mean of each of the four bytes in two pixels."""
    mean: Array = first ^ second
    mean &= 0xFEFEFEFE
    mean >>= 1
    mean += first & second
    return mean
