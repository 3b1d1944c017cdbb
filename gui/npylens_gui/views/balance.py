"""The Overview's class balance, with the shares of each split where there are several."""

import heapq
from functools import partial

from PySide6.QtWidgets import QFrame

from npylens.app.display.colour import mask_colour
from npylens.app.display.filters import OfClass, holding_class
from npylens.app.display.summary import class_counts_by_split
from npylens.app.display.value_text import brief
from npylens.base.wording import counted
from npylens.data.classes import Label, label_text
from npylens_gui.controls import Choice, Elided, down, empty, label, scrolling, styled
from npylens_gui.views.bars import Bar, Bars
from npylens_gui.views.find import show_only
from npylens_gui.workers import Newest
from npylens_gui.workspace import Workspace

_MOST_CLASSES = 200
# Of more class columns than these, the user picks one.
_MOST_CHARTS = 4


class ClassBalance(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._counting = workspace, Newest(workspace.workers)
        self.charts: dict[str, Bars] = {}
        self.column = Choice("The classes to show")
        self._charts = down(spacing=4)
        inner = scrolling(down(self.column, self._charts, None, margins=10))
        styled(self, "card").setLayout(down(inner, margins=2))
        self.column.activated.connect(self._draw)

    def refresh(self) -> None:
        dataset, counts = self._workspace.dataset, self._workspace.census.counts
        entries = dataset.entries.values() if dataset else ()
        labelled = any(entry.role.kind == "class" for entry in entries) and counts != {}
        self.setVisible(labelled or bool(self._workspace.survey.mask_shares))
        self.column.clear()
        self.column.addItems([name for name, own in (counts or {}).items() if own])
        self.column.setVisible(self.column.count() > _MOST_CHARTS)
        self._draw()

    def _draw(self) -> None:
        self._counting.cancel()
        empty(self._charts)
        self.charts = {}
        whole, count = self._workspace.kept, self.column.count()
        self._add_mask()
        if self._workspace.census.counts is None:
            self._charts.addWidget(label("Counting classes…", "muted"))
        places = range(count) if count <= _MOST_CHARTS else [self.column.currentIndex()]
        names = [self.column.itemText(place) for place in places]
        if whole and whole.members and names:
            self._counting.request(
                lambda progress: {n: class_counts_by_split(whole, n, progress) for n in names},
                self._add_all,
                lambda _: self._add_all({name: {} for name in names}),
            )
        else:
            self._add_all({name: {} for name in names})

    def _add_mask(self) -> None:
        scene, shares = self._workspace.scene, self._workspace.survey.mask_shares
        if not (scene and scene.mask and shares and shares.pixels):
            return
        name, pixels = scene.mask.name, shares.pixels
        values = sorted(heapq.nlargest(_MOST_CLASSES, pixels, key=pixels.__getitem__))
        bars, most = [], max(pixels.values())
        for value in values:
            text = brief(label_text(value, scene.class_names(name)))
            hint = f"{text}: {counted(pixels[value], 'pixel')}" if shares.exact else ""
            shade = mask_colour(value) if value else "muted"
            bars.append(Bar(text, shares.share_text(value), pixels[value] / most, shade, hint))
        note = counted(len(pixels), "class", "classes")
        note = f"The {_MOST_CLASSES} largest of {note}" if len(pixels) > _MOST_CLASSES else note
        if self._workspace.marks.left_out:
            note += ", also in the rows that you left out"
        chart = self._add_chart(name, "SHARE OF PIXELS", note, bars)
        chart.chosen.connect(
            lambda at: show_only(self._workspace, holding_class(scene, values[at]))
        )

    def _add_chart(self, name: str, heading: str, note: str, bars: list[Bar]) -> Bars:
        self.charts[name] = chart = Bars(self.fontMetrics().height() + 13, clickable=True)
        chart.setAccessibleName(f"Classes of {name}")
        chart.show_bars(bars)
        title = Elided(f"{heading} · {name}", "heading")
        remark = label(f"{note}. Click one to see its rows.", "small", wrap=True)
        self._charts.addLayout(down(down(title, remark, margins=(5, 2, 0, 2), spacing=3), chart, 8))
        return chart

    def _add_all(self, by_split: dict[str, dict[str, dict[str, int]]]) -> None:
        for name, splits in by_split.items():
            if name in (self._workspace.census.counts or {}):
                self._add(name, splits)

    def _add(self, name: str, splits: dict[str, dict[str, int]]) -> None:
        workspace = self._workspace
        assert workspace.dataset and workspace.census.counts
        counts, class_names = (
            workspace.census.counts[name],
            workspace.dataset.entry(name).class_names,
        )
        values = {label_text(value, class_names): value for value in counts}
        own = {label_text(value, class_names): count for value, count in counts.items()}
        tallies = splits if len(splits) > 1 else {"": own}
        texts = list(dict.fromkeys(text for tally in tallies.values() for text in tally))
        note = counted(len(texts), "class", "classes")
        if len(texts) > _MOST_CLASSES:
            texts = heapq.nlargest(_MOST_CLASSES, texts, key=lambda text: own.get(text, 0))
            note = f"The {_MOST_CLASSES} largest of {note}"
        if len(tallies) > 1:
            note += f", as shares of {' · '.join(tallies)}"
        shades = {label_text(v, class_names): c for v, c in workspace.census.colours(name).items()}
        chart = self._add_chart(name, "CLASS BALANCE", note, _bars(texts, tallies, shades))
        chart.chosen.connect(partial(self._filter, name, [values.get(text) for text in texts]))

    def _filter(self, name: str, values: list[Label | None], place: int) -> None:
        if (value := values[place]) is not None and (scene := self._workspace.scene):
            show_only(self._workspace, OfClass.of(scene, name, value))


def _bars(
    texts: list[str], tallies: dict[str, dict[str, int]], shades: dict[str, str]
) -> list[Bar]:
    totals = {split: max(sum(tally.values()), 1) for split, tally in tallies.items()}
    most = max(max(tally.values(), default=0) / totals[split] for split, tally in tallies.items())
    bars = []
    for text in texts:
        counts = {split: tally.get(text, 0) for split, tally in tallies.items()}
        shares = [count / totals[split] for split, count in counts.items()]
        in_shares = " · ".join(f"{share:.1%}" for share in shares)
        in_rows = ", ".join(f"{split} {count:,}".strip() for split, count in counts.items())
        figure, hint = (in_shares, in_rows) if len(counts) > 1 else (in_rows, in_shares)
        first, *others = (share / most for share in shares)
        shade, name = shades.get(text, "accent"), brief(text)
        bars.append(Bar(name, figure, first, shade, f"{name}: {hint}", tuple(others)))
    return bars
