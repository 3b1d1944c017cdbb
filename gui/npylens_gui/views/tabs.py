"""The middle of the window: the tabs, and the bars that the gallery and the table share."""

from collections.abc import Callable
from functools import cached_property

from PySide6.QtCore import Signal
from PySide6.QtGui import QIcon, QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QSizePolicy, QStackedWidget, QTabBar, QWidget

from npylens_gui.controls import across, down, framed, literal, styled
from npylens_gui.icons import icon
from npylens_gui.views.find import FindBar
from npylens_gui.views.gallery import Gallery
from npylens_gui.views.notices import Notices
from npylens_gui.views.pager import Pager
from npylens_gui.views.row import RowPanel
from npylens_gui.workspace import Workspace

GALLERY, TABLE, OVERVIEW, FIT = range(4)
_BAR_MARGIN = 8


class Tabs(QFrame):
    switched = Signal()
    """Another view is in front."""
    copy_requested = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.titles: list[tuple[str, str]] = []
        self._builders: list[Callable[[], QWidget]] = []
        self._built: dict[int, QWidget] = {}
        self._browser = GALLERY
        self._drawn: tuple[object, ...] | None = None
        self._bar_room = 0
        self.bar = QTabBar(drawBase=False, expanding=False)
        self.notices, self.find_bar = Notices(workspace), FindBar(workspace, self)
        self.gallery, self.pager = Gallery(workspace), Pager(workspace.cursor)
        self._stack = QStackedWidget()
        # Otherwise a wrapped notice makes the views' wishes their minimum, and the window grows.
        self._stack.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._stack.setMinimumSize(460, 140)
        head = framed(across(self.bar, margins=(_BAR_MARGIN, 2, _BAR_MARGIN, 0)), "tabs")
        layers = QGridLayout()
        layers.addWidget(self._stack, 0, 0, 2, 1)
        layers.addWidget(self.notices.floating, 1, 0)
        layers.setRowStretch(0, 1)
        self.notices.floating.hide()
        column = down(head, self.notices, self.find_bar, layers, self.pager, spacing=0)
        column.setStretchFactor(layers, 1)
        styled(self, "canvas").setLayout(column)
        self.add("Gallery", "gallery", lambda: self.gallery)
        self.add("Table", "table", self._table)
        self.add("Overview", "overview", self._overview)
        self.add("Will it fit?", "memory", self._fit)
        self.bar.currentChanged.connect(self._switch)
        self.pager.row_entered.connect(self.setFocus)
        workspace.changed.connect(self._choose_view)
        workspace.browse_requested.connect(self._browse)
        self._switch()

    @property
    def browsing(self) -> bool:
        return self.bar.currentIndex() in (GALLERY, TABLE)

    @property
    def shows_one_picture(self) -> bool:
        scene = self._workspace.scene
        return self.bar.currentIndex() == GALLERY and bool(scene and scene.single)

    @cached_property
    def picture_panel(self) -> RowPanel:
        """Takes the gallery's place for an array that is one picture, so that it can be zoomed."""
        self._stack.addWidget(panel := RowPanel(self._workspace, alone=True))
        return panel

    def add(self, title: str, picture: str, build: Callable[[], QWidget]) -> int:
        self.titles.append((title, picture))
        self._builders.append(build)
        return self.bar.addTab(icon(picture), literal(title))

    def offer_tab(self, number: int, offered: bool) -> None:
        self.bar.setTabVisible(number, offered)
        self._fit_bar()

    def show_tab(self, number: int) -> QWidget:
        self.bar.setCurrentIndex(number)
        self.setFocus()
        return self._built[number]

    def ask_row(self) -> None:
        self._browse()
        self.pager.row.setFocus()

    def show_display_options(self) -> None:
        self.show_tab(GALLERY)
        self.find_bar.show_display_options()

    # These views are imported when first shown, so that they do not delay the first picture.
    def _table(self) -> QWidget:
        from npylens_gui.views.table import Table

        table = Table(self._workspace)
        self.copy_requested.connect(table.grid.copy)
        return table

    def _overview(self) -> QWidget:
        from npylens_gui.views.overview import Overview

        return Overview(self._workspace)

    def _fit(self) -> QWidget:
        from npylens_gui.views.fit import FitView

        return FitView(self._workspace)

    def resizeEvent(self, event: QResizeEvent) -> None:
        # The other views are wider, and the tabs must not move as the user goes through them.
        if self.browsing:
            self._bar_room = self.width() - 2 * _BAR_MARGIN
            self._fit_bar()

    def _fit_bar(self) -> None:
        """Goes without the icons rather than hide a tab."""
        self._show_icons(True)
        if self.bar.sizeHint().width() > self._bar_room:
            self._show_icons(False)

    def _show_icons(self, shown: bool) -> None:
        for number, (_, picture) in enumerate(self.titles):
            if self.bar.tabIcon(number).isNull() == shown:
                self.bar.setTabIcon(number, icon(picture) if shown else QIcon())

    def _browse(self) -> None:
        self.show_tab(self._browser)

    def _choose_view(self) -> None:
        """The user's tab stays until there is something else to draw."""
        scene = self._workspace.scene
        drawn = (self._workspace.sources[0], scene.main, scene.form) if scene else None
        if scene and drawn != self._drawn:
            self._browser = TABLE if scene.tabular else GALLERY
            same_source = self._drawn and self._drawn[0] == self._workspace.sources[0]
            if self.browsing or not (self.isVisible() or same_source):
                self.bar.setCurrentIndex(self._browser)
        self._drawn = drawn
        self._switch()

    def _switch(self) -> None:
        number = self.bar.currentIndex()
        if number not in self._built:
            self._built[number] = self._builders[number]()
            self._stack.addWidget(self._built[number])
        if self.browsing:
            self._browser = number
        self.find_bar.setVisible(self.browsing)
        self.find_bar.gallery_controls.setVisible(number == GALLERY)
        self.pager.setVisible(self.browsing and not self.shows_one_picture)
        view = self.picture_panel if self.shows_one_picture else self._built[number]
        followed = self._stack.isAncestorOf(self.window().focusWidget() or self._stack)
        self._stack.setCurrentWidget(view)
        self.setFocusProxy(view)
        if followed:
            view.setFocus()
        self.switched.emit()
