"""The map as a picture: which row each pixel shows, and in which colour."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from npylens.app.display import colour
from npylens.app.review.study import Study
from npylens.app.work.document import Document
from npylens.data.column import Array, Indices
from npylens.health.finding import KINDS
from npylens.health.similarity.rankings import score_arrays

_GREY = 0xFF9AA0AA
_MOST_POINTS = 200_000
_MOST_ZOOM = 500
_REACH = 8

Point = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Colouring:
    colours: Array
    """ARGB for each row."""
    order: Indices
    """Later rows are drawn over earlier ones."""
    legend: list[tuple[str, str]]
    """Texts with their colours."""


def colourings_of(study: Study, document: Document) -> dict[str, Colouring]:
    """By their titles. The classes are as edited, with the left-out rows in grey."""
    survey, length = study.survey, len(study.survey.remoteness)
    mixed = np.random.default_rng(0).permutation(length)
    found = {}
    if survey.doubts:
        labels = survey.doubts.labels
        used = np.unique(labels.codes[labels.codes >= 0])
        texts = [study.class_text(label) for label in labels.classes[used].tolist()]
        codes = np.where(labels.codes < 0, -1, np.searchsorted(used, labels.codes))
        for text, rows in study.new_classes(document):
            texts += [] if text in texts else [text]
            codes[rows] = texts.index(text)
        codes[study.edited(document, np.arange(length), relabelled=False)] = -1
        found["Class"] = _by_category(codes, texts, mixed)
    if len(study.regions) > 1:
        codes = np.zeros(length, np.int32)
        for code, region in enumerate(study.regions.values()):
            codes[region.rows.start : region.rows.stop] = code
        found["Split"] = _by_category(codes, list(study.regions), mixed)
    scores = score_arrays(survey)
    return found | {KINDS[kind]: _by_score(scores[kind]) for kind in reversed(list(study.rankings))}


def _by_category(codes: Array, texts: Sequence[str], order: Indices) -> Colouring:
    shades = colour.CLASS_COLOURS
    palette = np.array([0xFF000000 | int(shade, 16) for shade in shades], np.uint32)
    colours = np.where(codes < 0, _GREY, palette[codes % len(shades)]).astype(np.uint32)
    legend = [(text, "#" + shade) for text, shade in zip(texts, shades, strict=False)]
    if len(texts) > len(shades):
        legend = [(f"{len(texts):,} classes share {len(shades)} colours", "")]
    return Colouring(colours, order, legend)


def _by_score(scores: Array) -> Colouring:
    low, high = float(np.median(scores)), float(scores.max())
    shares = ((scores - low) / (high - low or 1)).clip(0, 1)
    stops = np.array([(0xA8, 0xB4, 0xC8), (0xF2, 0xC2, 0x30), (0xE0, 0x20, 0x40)])
    colours = np.full(len(scores), 0xFF000000, np.uint32)
    for channel, shift in enumerate((16, 8, 0)):
        colours |= np.interp(shares, (0, 0.5, 1), stops[:, channel]).astype(np.uint32) << shift
    values = f"{low:.2f} or less", f"{(low + high) / 2:.2f}", f"{high:.2f}"
    legend = [
        (text, "#" + bytes(stop.tolist()).hex()) for text, stop in zip(values, stops, strict=True)
    ]
    return Colouring(colours, np.argsort(scores, kind="stable"), legend)


@dataclass(frozen=True)
class View:
    """`centre` is on a map that spans −1 to 1, whose points at a `zoom` of 1 fill the size."""

    size: tuple[int, int]
    centre: Point = (0, 0)
    zoom: float = 1
    reach: Point = (1, 1)
    """How far the points go from the middle, across and down."""

    @staticmethod
    def around(places: Array) -> "View":
        across, down = np.abs(places).max(axis=0).tolist()
        return View((1, 1), reach=(across, down))

    @property
    def scale(self) -> float:
        fitting = min(
            max(side, 1) / max(far, 0.4) for side, far in zip(self.size, self.reach, strict=True)
        )
        return 0.47 * fitting * self.zoom

    def pixels(self, places: Array) -> Array:
        shift = np.array(self.size) / 2 - np.array(self.centre) * self.scale
        return np.asarray(places * np.float32(self.scale) + shift.astype(np.float32), np.int32)

    def moved(self, right: float, down: float) -> "View":
        x, y = self.centre
        return replace(self, centre=(x - right / self.scale, y - down / self.scale))

    def zoomed(self, factor: float, at: Point) -> "View":
        right, down = at[0] - self.size[0] / 2, at[1] - self.size[1] / 2
        closer = replace(
            self.moved(-right, -down), zoom=min(max(self.zoom * factor, 0.5), _MOST_ZOOM)
        )
        return closer.moved(right, down)


def normalised(places: Array) -> Array:
    low, high = places.min(axis=0), places.max(axis=0)
    return np.asarray((places - (low + high) / 2) / ((high - low).max() / 2 or 1), np.float32)


class Scatter:
    def __init__(self, places: Array, colouring: Colouring) -> None:
        self._rows = colouring.order.astype(np.int32)
        self._places = places[self._rows]
        self._colours = np.append(colouring.colours, np.uint32(0))

    def owners(self, view: View) -> Array:
        """The row that each pixel shows, or -1. Of very many in view, the topmost are drawn."""
        width, height = view.size
        radius = int(np.clip(view.scale / np.sqrt(len(self._rows)) * 0.4, 0, 5))
        x, y = view.pixels(self._places).T
        seen = np.flatnonzero((x >= 0) & (x < width) & (y >= 0) & (y < height))[-_MOST_POINTS:]
        pad = radius + 1
        span = np.arange(-radius, radius + 2)
        down, right = np.nonzero(np.hypot(*np.meshgrid(span - 0.5, span - 0.5)) <= radius + 1)
        stride = width + 2 * pad
        dot = ((down + 1) * stride + right + 1).astype(np.int32)
        owners = np.full((height + 2 * pad, stride), -1, np.int32)
        owners.ravel()[(y[seen] * stride + x[seen])[:, None] + dot] = self._rows[seen, None]
        return owners[pad:-pad, pad:-pad]

    def picture(self, owners: Array) -> Array:
        return np.asarray(self._colours.take(owners))

    def inside(self, view: View, outline: Sequence[Point]) -> Indices:
        """The rows within a lasso, drawn or not."""
        from PIL import Image, ImageDraw

        mask = Image.new("1", view.size)
        ImageDraw.Draw(mask).polygon(list(outline), fill=1)
        x, y = view.pixels(self._places).T
        seen = np.flatnonzero((x >= 0) & (x < view.size[0]) & (y >= 0) & (y < view.size[1]))
        return np.sort(self._rows[seen[np.asarray(mask)[y[seen], x[seen]]]]).astype(np.int64)


def row_near(owners: Array, x: int, y: int) -> int | None:
    top, left = max(y - _REACH, 0), max(x - _REACH, 0)
    around = owners[top : max(y + _REACH + 1, 0), left : max(x + _REACH + 1, 0)]
    down, right = np.nonzero(around >= 0)
    if not len(down):
        return None
    nearest = np.hypot(down + top - y, right + left - x).argmin()
    return int(around[down[nearest], right[nearest]])
