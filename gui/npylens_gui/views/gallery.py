"""A page of tiles. A worker paints it at the screen's own size, with its captions."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QRect, Qt, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QHelpEvent,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QMenu, QToolTip, QWidget

from npylens.app.display.page import Page, Tiling, render_page
from npylens.app.display.scene import Scene
from npylens.base.progress import Progress
from npylens.data.column import Indices
from npylens.data.edit_table import among
from npylens_gui.controls import ENTER_KEYS, Notches, action, tip
from npylens_gui.problems import explanation_text
from npylens_gui.theme import Colours, colours, theme
from npylens_gui.views import tile_marks, tiles
from npylens_gui.views.feed import PageFeed
from npylens_gui.views.sweep import Sweep
from npylens_gui.workspace import Workspace

TILE_SIDES = 32, 44, 60, 80, 100, 128, 170, 230, 320
_MARGIN = 14
_PAGE_KEYS = Qt.Key.Key_PageUp, Qt.Key.Key_PageDown


def tile_side(workspace: Workspace) -> int:
    if not (opened := workspace.opened):
        return TILE_SIDES[0]
    small = opened.scene.pictures and max(opened.scene.pictures.size) <= 64
    # A caption with two classes needs the width.
    usual = 128 if not small else 100 if opened.scene.predictions else 80
    return opened.visit.tile_side or usual


@dataclass(frozen=True, eq=False)
class _Sheet:
    page: Page
    image: QImage


def _painted(
    read: Callable[[Indices, Progress], Page],
    painter: tiles.TilePainter,
    tiling: Tiling,
    shades: Colours,
    rows: Indices,
    progress: Progress,
) -> _Sheet:
    """On a worker."""
    page = read(rows, progress)
    return _Sheet(replace(page, atlas=None), painter.sheet(tiling, page, shades))


class Gallery(QWidget):
    activated = Signal()
    """The current row was double-clicked or entered."""
    menu_wanted = Signal(object)
    """The context menu, just before it is shown."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(accessibleName="Gallery", focusPolicy=Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._workspace, self._cursor = workspace, workspace.cursor
        self.tiling: Tiling | None = None
        self._sheet: _Sheet | None = None
        self.rows: Indices = np.zeros(0, np.int64)
        self.message = ""
        self._origin = QPoint()
        self._rects: list[QRect] = []
        self._stripes: list[QRect] = []
        self._wheel = Notches()
        self._drawn: object = None
        self._feed: PageFeed[_Sheet] = PageFeed(workspace, self._show_page)
        workspace.changed.connect(self._start_over)
        workspace.look_changed.connect(self._lay_out)
        workspace.marks.changed.connect(self.update)
        workspace.selection.changed.connect(self.update)
        self._sweep = Sweep(self, workspace.selection)
        workspace.census.counted.connect(self.update)
        self._cursor.moved.connect(self._follow)
        self._cursor.query_changed.connect(self._lay_out)
        theme().changed.connect(self._follow)

    @property
    def page(self) -> Page | None:
        return self._sheet.page if self._sheet else None

    def scale_tiles(self, steps: int) -> None:
        place = int(np.searchsorted(TILE_SIDES, tile_side(self._workspace))) + steps
        self._workspace.set_tile_side(TILE_SIDES[max(0, min(place, len(TILE_SIDES) - 1))])

    def tile_rect(self, place: int) -> QRect:
        return self._rects[place]

    def _start_over(self) -> None:
        self._feed.clear()
        self.tiling = None
        self._show_page()
        self._lay_out()

    def _lay_out(self) -> None:
        scene = self._workspace.scene
        if not (scene and self.isVisible()) or scene.single:
            return
        side, count = tile_side(self._workspace), self._cursor.count
        aspect = scene.aspect(self._workspace.look)
        space = self.width() - 2 * _MARGIN, self.height() - _MARGIN - 4
        width, density = side * aspect**0.5, self.devicePixelRatioF()
        # Tiles can come out narrower than asked, and their captions then need a second line.
        for _ in range(2):
            self._painter = tiles.TilePainter(self.font(), scene, width)
            caption = self._painter.caption_height
            self.tiling = tiling = Tiling.filling(space, side, aspect, count, caption, density)
            width = min(width, tiling.width)
        used = (tiling.across - 1) * tiling.step_x + tiling.width
        self._origin = QPoint((self.width() - used) // 2, _MARGIN)
        self._rects = [QRect(*tiling.box(at)).translated(self._origin) for at in range(tiling.size)]
        self._stripes = [QRect(r.x(), r.bottom() + 1, r.width(), 3) for r in self._rects]
        self._cursor.set_page_size(tiling.size)

    def _follow(self) -> None:
        scene, look, tiling = self._workspace.scene, self._workspace.look, self.tiling
        if scene and tiling and self.isVisible() and tiling.size == self._cursor.page_size:
            rows, key = self._cursor.page_rows(self._cursor.page), self._cursor.query.key
            # While only the look changes, the same rows may stay up until they are redrawn.
            drawn = scene.main, tiling
            same = self.page and self._drawn == drawn and np.array_equal(rows, self.rows)
            self.rows, self._drawn = rows, drawn
            read = partial(render_page, scene, look, tiling, key=key)
            paint = partial(_painted, read, self._painter, tiling, colours())
            self._feed.ask((scene, look, tiling, key, colours()), paint)
            if self._feed.current or not same:
                self._show_page()

    def _show_page(self) -> None:
        current = self._feed.current
        self._sheet = current if isinstance(current, _Sheet) else None
        self.message = explanation_text(current) if isinstance(current, Exception) else ""
        if self.page and not len(self.page.rows):
            self.message = "No row matches." if self._cursor.total else "This array has no rows."
        self.update()

    def _place_at(self, point: QPoint) -> int | None:
        point -= self._origin
        place = self.tiling.place_at(point.x(), point.y()) if self.tiling else None
        return place if place is not None and place < len(self.rows) else None

    def _select_at(self, point: QPoint) -> bool:
        place = self._place_at(point)
        if place is not None:
            self._cursor.move_to(self._cursor.page * self._cursor.page_size + place)
        return place is not None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), colours().canvas)
            self._draw_tiles(painter)

    def _draw_tiles(self, painter: QPainter) -> None:
        workspace = self._workspace
        if not (self.tiling and workspace.scene):
            return
        if self.message:
            tiles.draw_message(painter, self.rect(), self.message)
            return
        if self._sheet:
            painter.drawImage(self._origin, self._sheet.image)
        else:
            painter.translate(self._origin)
            blank = Page(self.rows, [""] * len(self.rows))
            self._painter.draw(painter, self.tiling, blank, colours())
            painter.resetTransform()
        self._draw_marks(painter, workspace.scene)

    def _draw_marks(self, painter: QPainter, scene: Scene) -> None:
        workspace, rows, rects = self._workspace, self.rows, self._rects[: len(self.rows)]
        if self.page and self.page.classes:
            shades = workspace.census.colours(scene.leading_class)
            tile_marks.draw_stripes(painter, self._stripes[: len(rows)], self.page.classes, shades)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        selected = among(rows, workspace.selection.rows)
        left_out = among(rows, workspace.marks.left_out.rows)
        tile_marks.draw_marks(painter, rects, selected, left_out, workspace.marks.relabelled(rows))
        if (current := self._cursor.position % self._cursor.page_size) < len(rects):
            tile_marks.draw_ring(painter, rects[current], self._painter.caption_height)

    def showEvent(self, event: QShowEvent) -> None:
        self._lay_out()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()

    def event(self, event: QEvent) -> bool:
        # A held key waits for its page. Otherwise, a slow disk would show only empty tiles.
        held = isinstance(event, QKeyEvent) and event.isAutoRepeat() and event.key() in _PAGE_KEYS
        if held and event.type() == QEvent.Type.ShortcutOverride and self._feed.current is None:
            event.accept()
            return True
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self._lay_out()
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), tip(self._hint_at(event.pos())), self)
            return True
        return super().event(event)

    def _hint_at(self, point: QPoint) -> str:
        if (place := self._place_at(point)) is None or not self.page:
            return ""
        return f"Row {self.rows[place]:,}\n{self.page.captions[place]}".strip()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        selection, point = self._workspace.selection, event.position().toPoint()
        place, keys = self._place_at(point), event.modifiers()
        adding = bool(keys & Qt.KeyboardModifier.ControlModifier)
        position = self._cursor.page * self._cursor.page_size + (place or 0)
        if event.button() != Qt.MouseButton.LeftButton:
            # The menu of a selected tile is for the whole selection.
            if place is not None and self.rows[place] not in selection.rows:
                selection.clear()
            self._select_at(point)
            return
        if place is not None and keys & Qt.KeyboardModifier.ShiftModifier:
            selection.extend_to(position, adding)
        elif place is not None and adding:
            selection.toggle(position)
        elif not adding:
            selection.clear()
            selection.anchor = position if self._select_at(point) else None
        self._sweep.begin(point)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            self._sweep.reach(event.position().toPoint(), self._rects, self.rows)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._sweep.end()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.modifiers():
            self.mousePressEvent(event)
        elif self._select_at(event.position().toPoint()):
            self.activated.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches = self._wheel.completed_by(event)
        if notches and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.scale_tiles(notches)
        elif notches:
            self._cursor.turn(-1 if notches > 0 else 1)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        across, key = self.tiling.across if self.tiling else 1, Qt.Key
        steps = {key.Key_Left: -1, key.Key_Right: 1, key.Key_Up: -across, key.Key_Down: across}
        if event.key() in steps:
            position = self._cursor.position + steps[key(event.key())]
            if position >= 0 and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._workspace.selection.extend_to(position)
            elif position >= 0:
                self._workspace.selection.anchor = None
                self._cursor.move_to(position)
        elif event.key() == key.Key_Space:
            self._workspace.selection.toggle(self._cursor.position)
        elif event.key() in ENTER_KEYS:
            self.activated.emit()
        elif event.key() in (key.Key_Delete, key.Key_Backspace):
            self._workspace.marks.toggle()
        else:
            event.ignore()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        workspace, row = self._workspace, self._cursor.row
        if row is None:
            return
        rows = workspace.selection.targets
        marked = among(rows, workspace.marks.left_out.rows).all()
        which = f"row {rows[0]:,}" if len(rows) == 1 else f"{len(rows):,} rows"
        entries: list[tuple[str, Callable[[], object], str]] = [
            ("Enlarge", self.activated.emit, "fit"),
            (
                f"{'Keep' if marked else 'Leave out'} {which}",
                workspace.marks.toggle,
                "leave-out",
            ),
            ("Leave out this page", partial(workspace.marks.leave_out, self.rows), ""),
            ("Keep this page", partial(workspace.marks.leave_out, self.rows, False), ""),
        ]
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions([action(menu, text, run, picture=name) for text, run, name in entries])
        self.menu_wanted.emit(menu)
        menu.popup(event.globalPos())
