"""Real rows before and after the steps, read through the very dataset that would be written."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableWidgetItem, QWidget

from npylens.app.display.page import Tiling, render_page
from npylens.app.display.pictures import Look
from npylens.app.display.scene import Scene
from npylens.app.drafts.preview import Side, before_and_after, source_names, written_name
from npylens.base.progress import Progress
from npylens.base.wording import listed
from npylens.conversion.plan import Plan
from npylens_gui.controls import across, down, fixed_table, label, tip
from npylens_gui.jobs.phrases import problem_text
from npylens_gui.views.strip import Drawn, Strip
from npylens_gui.workers import Newest
from npylens_gui.workspace import Workspace

_TILE, _CAPTION, _GAP = 64, 22, 10
_MOST_TILES = 16
_MOST_ARRAYS = 40
_MOST_PARTS = 4
_PAGE_BYTES = 128 << 20
_RESIZE_MS = 150


class Comparison(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._reads = workspace, Newest(workspace.workers)
        self._plan: Plan | None = None
        self.before, self.after = (Strip(name, _TILE + _CAPTION) for name in ("Before", "After"))
        self.table = fixed_table("Arrays before and after", 5, 6)
        self.table.setHorizontalHeaderLabels(["Array", "Before", "First row", "After", "First row"])
        self.table.setSelectionMode(self.table.SelectionMode.NoSelection)
        self.table.verticalHeader().hide()
        self.table.setMinimumHeight(50)
        header = self.table.horizontalHeader()
        header.setDefaultAlignment(label().alignment())
        header.setMaximumSectionSize(240)
        for column in (0, 1, 3):
            header.setSectionResizeMode(column, QHeaderView.ResizeMode.ResizeToContents)
        before = across(label("BEFORE", "heading"), label("source rows", "small"), None)
        after = across(label("AFTER", "heading"), label("the first rows written", "small"), None)
        self.setLayout(down(before, self.before, 6, after, self.after, 6, self.table, spacing=4))
        self._pause = QTimer(self, singleShot=True, interval=_RESIZE_MS)
        self._pause.timeout.connect(self._read)

    def show_plan(self, plan: Plan | None) -> None:
        if plan is self._plan and plan:
            return
        self._plan = plan
        self._read()

    def stop(self) -> None:
        self._pause.stop()
        self._reads.cancel()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._plan and event.size().width() != event.oldSize().width():
            self._pause.start()

    def _read(self) -> None:
        self.stop()
        if not (self._plan and (scene := self._workspace.scene)):
            self._show_nothing("Shown once the steps can be applied.")
            return
        room = self.width(), self.devicePixelRatioF()
        work = partial(_compare, self._plan, scene.main, self._workspace.look, *room)
        self._reads.request(work, self._show, lambda e: self._show_nothing(problem_text(e)[0]))

    def _show_nothing(self, message: str) -> None:
        self.after.display(None, message)
        self.table.setRowCount(0)

    def _show(self, result: tuple[Drawn, Drawn, list[tuple[str, ...]]]) -> None:
        before, after, lines = result
        self.before.display(before)
        self.after.display(after)
        self.table.setRowCount(len(lines))
        for row, line in enumerate(lines):
            for column, text in enumerate(line):
                cell = QTableWidgetItem(text)
                cell.setToolTip(tip(text))
                if column > 2 and text != line[column - 2]:
                    cell.setForeground(self.palette().link())
                self.table.setItem(row, column, cell)


def _compare(
    plan: Plan, main: str, look: Look, width: int, density: float, progress: Progress
) -> tuple[Drawn, Drawn, list[tuple[str, ...]]]:
    heaviest = max(plan.data[name].row_bytes for name in plan.data)
    sides = before_and_after(plan, max(1, min(_MOST_TILES, _PAGE_BYTES // max(heaviest, 1))))
    old = main if main in sides[0].data.entries else plan.source.joined_name(main)
    scenes = [
        Scene.of(sides[0].data, old, progress),
        Scene.of(sides[1].data, written_name(plan, main), progress),
    ]
    # Levels that were set for the source would hide what the steps do to the values.
    look = Look(colour_map=look.colour_map, pairing=look.pairing)
    tile = min(int(_TILE * max(1.6, *(scene.aspect(look) for scene in scenes))), width)
    count = max(1, (width + _GAP) // (tile + _GAP))
    tiling = Tiling(count, 1, tile, _TILE, (width + _GAP) // count, _TILE + _CAPTION, density)
    pages = (
        render_page(scene, look, tiling, side.rows[: 1 if scene.single else count], progress)
        for scene, side in zip(scenes, sides, strict=True)
    )
    before, after = (Drawn(s, tiling, page) for s, page in zip(scenes, pages, strict=True))
    names = list(plan.data.entries)[:_MOST_ARRAYS]
    lines = [_line(name, source_names(plan, name), *sides, progress) for name in names]
    return before, after, lines


def _line(
    name: str, olds: list[str], before: Side, after: Side, progress: Progress
) -> tuple[str, ...]:
    if len(olds) > 1:
        firsts = [_cells(before, old, progress)[1] for old in olds[:_MOST_PARTS]]
        was = listed(olds, _MOST_PARTS), listed(firsts + olds[_MOST_PARTS:], _MOST_PARTS)
    else:
        was = _cells(before, olds[0], progress) if olds else ("", "")
    title = f"{olds[0]} → {name}" if len(olds) == 1 and olds != [name] else name
    return title, *was, *_cells(after, name, progress)


def _cells(side: Side, name: str, progress: Progress) -> tuple[str, str]:
    return side.describe(name, progress) if name in side.data else ("", "")
