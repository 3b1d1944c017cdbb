"""What a notebook shows for a Dataset. Only the first rows are read."""

import numpy as np

from npylens.app.report.examples import Examples
from npylens.app.report.facts import columns_table, headline, reading
from npylens.app.report.figures import gallery, rows_table
from npylens.app.report.markup import Content, style, tag
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.wording import counted
from npylens.data.dataset import Dataset

_COLUMNS, _TILES, _TABLE_ROWS = 12, 24, 8


def dataset_html(data: Dataset) -> str:
    try:
        rows = _first_rows(Examples.of(data, Progress()))
    except NpylensError as error:
        rows = tag("p.warning", error.message)
    page = tag(
        # The further classes keep a notebook from typesetting a label's $…$ as a formula.
        "div.npylens.mathjax_ignore.tex2jax_ignore",
        style("rows"),
        tag("p", tag("b", "Dataset"), " ", tag("span.muted", headline(data))),
        columns_table(data, _COLUMNS),
        reading(data),
        (tag("p.warning", note.text) for note in data.notes if note.level != "info"),
        rows,
    )
    return str(page)


def _first_rows(examples: Examples) -> Content:
    scene = examples.scene
    rows = np.arange(min(examples.count, _TABLE_ROWS if scene.tabular else _TILES))
    if not len(rows):
        return None
    if scene.single:
        return gallery(examples, rows, 360, captions=False)
    title = f"First {counted(len(rows), 'row')}" + (examples.split and f" of {examples.split}")
    shown = rows_table(examples, rows) if scene.tabular else gallery(examples, rows, 96)
    return tag("p.muted", title), shown
