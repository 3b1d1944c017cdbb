"""One row in full: its picture, its labels and where it came from."""

import io
import math
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from npylens.app.display import colour
from npylens.app.display.blocks import read_flat
from npylens.app.display.cells import parts_of
from npylens.app.display.curves import line_axis, read_lines
from npylens.app.display.pictures import Look
from npylens.app.display.predictions import UnfitPredictions
from npylens.app.display.scene import Scene, is_series
from npylens.app.display.value_text import brief, class_texts, exact
from npylens.base.errors import NpylensError, explained
from npylens.base.progress import Progress
from npylens.base.wording import shape_text
from npylens.data.column import Array, Indices
from npylens.data.entry import Entry
from npylens.data.varying import shaped_like
from npylens.storage.durable import write_atomically

LONGEST_SHOWN = 1536
LONGEST_SAVED = 8192
_MOST_VALUES = 512
_MOST_DESCRIBED = 256
_MOST_POINTS = 20_000

Area = tuple[range, range]
"""The lines and the columns of a picture that were read."""


@dataclass(frozen=True, eq=False)
class Layer:
    """A picture, or a part of one, with the exact values behind it."""

    rgba: Array
    area: Area
    size: tuple[int, int]
    """The height and width of the whole picture."""
    values: dict[str, Array]

    def describe(self, y: int, x: int) -> str:
        """The values at the nearest pixel that was read, or nothing outside the area."""
        lines, columns = self.area
        if not (lines.start <= y < lines.stop and columns.start <= x < columns.stop):
            return ""
        line, column = (y - lines.start) // lines.step, (x - columns.start) // columns.step
        texts = [
            ", ".join(map(exact, values[line, column][:32])) for values in self.values.values()
        ]
        if len(texts) > 1:
            texts = [f"{name} {text}" for name, text in zip(self.values, texts, strict=True)]
        return f"y {lines[line]:,}  x {columns[column]:,}:  {'  ·  '.join(texts)}"


@dataclass(frozen=True, eq=False)
class Series:
    name: str
    lines: Array
    length: int


@dataclass(frozen=True, eq=False)
class Row:
    number: int
    layers: list[Layer]
    origin: str
    figures: list[tuple[str, str]]
    """The picture's lowest, highest and mean value."""
    labels: list[tuple[str, str]] = field(default_factory=list)
    series: list[Series] = field(default_factory=list)
    values: list[tuple[str, str]] = field(default_factory=list)
    """The first numbers of each series, exactly."""


def read_row(scene: Scene, look: Look, number: int, progress: Progress) -> Row:
    rows = np.array([number], np.int64)
    layers = read_layers(scene, look, number, progress)
    place = scene.dataset[scene.main].locate(0 if scene.single else number)
    origin = os.path.basename(place[0]) if place else ""
    file_a_row = scene.dataset.entry(scene.main).storage.medium.file_a_row
    if place and not scene.single and not file_a_row:
        origin += f", row {place[1]:,}"
    if varying := scene.dataset[scene.main].varying:
        origin += f" · {shape_text(varying.shapes[number].tolist())}"
    row = Row(number, layers, origin, _figures(layers[0]) if layers else [])
    shared = f"{scene.main}." if len(scene.dataset.entries) == 1 else ""
    described = scene.labels if layers else [scene.main, *scene.labels]
    for name in [] if scene.single else described[:_MOST_DESCRIBED]:
        entry = scene.dataset.entry(name)
        if scene.predictions and name == scene.predictions.name:
            with suppress(UnfitPredictions):
                row.labels.append((scene.predictions.class_key, scene.predictions.verdict(number)))
                if not scene.predictions.scored:
                    continue
        _describe(row, name, entry, shared, rows, progress)
    return row


def read_layers(
    scene: Scene,
    look: Look,
    number: int,
    progress: Progress,
    area: Area | None = None,
    longest: int = LONGEST_SHOWN,
) -> list[Layer]:
    """The picture, and its partner if that goes beside it. `area` asks for a part of the first."""
    scene = scene.of_row(number)
    main, partner, pairing = scene.pictures, scene.partner, scene.pairing(look)
    if not main or 0 in main.size:
        return []
    rows, other_look = np.array([number], np.int64), scene.partner_look(look)
    shown = area or main.area(longest)
    values = {main.name: main.read(rows, look, shown, progress)[0]}
    rgba, beside = main.paint(values[main.name], look), []
    if partner and pairing == "over":
        values[partner.name] = partner.read(rows, other_look, shown, progress)[0]
        above = partner.paint(values[partner.name], other_look, overlay=True)
        rgba = colour.blend(rgba, above, look.opacity)
    elif partner and pairing == "beside" and not area:
        whole = partner.area(longest)
        other = partner.read(rows, other_look, whole, progress)[0]
        beside = [
            Layer(partner.paint(other, other_look), whole, partner.size, {partner.name: other})
        ]
    return [Layer(rgba, shown, main.size, values), *beside]


def visible_area(
    size: tuple[int, int], top: float, left: float, bottom: float, right: float
) -> Area:
    """The pixels to read so that a zoomed view is sharp."""
    spans = [
        range(max(0, math.floor(start)), min(length, math.ceil(stop)))
        for start, stop, length in ((top, bottom, size[0]), (left, right, size[1]))
    ]
    step = max(1, math.ceil(max(map(len, spans)) / LONGEST_SHOWN))
    return range(spans[0].start, spans[0].stop, step), range(spans[1].start, spans[1].stop, step)


def save_png(scene: Scene, look: Look, number: int, path: str, progress: Progress) -> None:
    """Saves a row as it is shown, at its own size up to LONGEST_SAVED pixels a side."""
    layers = read_layers(scene, look, number, progress, longest=LONGEST_SAVED)
    write_png(scene, [layer.rgba for layer in layers], path, progress)


def write_png(scene: Scene, pictures: list[Array], path: str, progress: Progress) -> None:
    """RGBA pictures side by side, anywhere but over a file of the scene."""
    from PIL import Image

    heights, widths = zip(*(rgba.shape[:2] for rgba in pictures), strict=True)
    whole, encoded = Image.new("RGBA", (sum(widths), max(heights))), io.BytesIO()
    for place, rgba in enumerate(pictures):
        whole.paste(Image.fromarray(rgba), (sum(widths[:place]), 0))
    whole.save(encoded, "PNG")
    with explained("save", path):
        if os.path.exists(path) and any(
            os.path.exists(file.path) and os.path.samefile(file.path, path)
            for file in scene.dataset.files
        ):
            raise NpylensError(f"{path} is part of the open dataset. Choose another name.")
        write_atomically(Path(path), encoded.getvalue())


def _figures(layer: Layer) -> list[tuple[str, str]]:
    """Of the picture as it was read, so none for a thinned one, where they would not be exact."""
    values = next(iter(layer.values.values()))
    if layer.area[0].step > 1 or values.dtype.kind == "c":
        return []
    finite = values[np.isfinite(values)] if values.dtype.kind == "f" else values
    figures = []
    if finite.size:
        with np.errstate(over="ignore", invalid="ignore"):
            mean = finite.mean(dtype=np.float64)
        figures = [
            ("min", brief(finite.min())),
            ("max", brief(finite.max())),
            ("mean", brief(mean)),
        ]
    if finite.size < values.size:
        counts = ("NaN", np.isnan(values).sum()), ("inf", np.isinf(values).sum())
        figures += [(name, f"{count:,}") for name, count in counts if count]
    return figures


def _describe(
    row: Row, name: str, entry: Entry, shared: str, rows: Indices, progress: Progress
) -> None:
    if entry.role.kind == "class":
        text = class_texts(name, entry, rows, progress)[0]
        if entry.class_names and math.prod(entry.column.sample_shape) == 1:
            text += f"  ({exact(entry.column.read(rows).flat[0])})"
        row.labels.append((name, text))
        return
    column = shaped_like(entry.column, row.number)
    if is_series(entry) and column.row_values:
        lines = read_lines(entry.column, rows, _MOST_POINTS, progress)[0]
        row.series.append(Series(name, lines, column.sample_shape[line_axis(entry.column)]))
    for part in parts_of(name, column):
        if count := min(part.width, _MOST_VALUES):
            values = read_flat(part.column, rows, range(count), progress)[0]
            target = row.labels if part.width == 1 and part.title == name else row.values
            title = part.title.removeprefix(shared)
            target.extend(
                (f"{title}[{part.place(at)}]" if part.width > 1 else title, exact(value))
                for at, value in enumerate(values)
            )
