"""Gives a window the two tabs, which are imported when first shown, and Find similar."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from npylens_gui.controls import action
from npylens_gui.review.studying import Studying
from npylens_gui.window import Window


def add_similarity(window: Window) -> QAction:
    """Gives the action of Find similar."""
    workspace = window.workspace
    studying = Studying(workspace)

    def similar_tab() -> QWidget:
        from npylens_gui.review.similar_tab import SimilarTab

        tab = SimilarTab(studying)
        studying.row_in_review = lambda: tab.current_row
        return tab

    def map_tab() -> QWidget:
        from npylens_gui.review.map_tab import MapTab

        return MapTab(studying)

    def find() -> None:
        if (case := studying.row_in_review()) is not None:
            studying.find_similar_to_point(case)
        elif workspace.opened and (row := workspace.cursor.row) is not None:
            if not studying.study:
                window.tabs.show_tab(number)
            studying.find_similar(workspace.opened.scope, row)

    def enable() -> None:
        command.setEnabled(bool(workspace.scene and not workspace.scene.single))

    number = window.add_tab("Similar", "similar", similar_tab)
    window.add_tab("Map", "map", map_tab)
    command = action(window, "Find similar", find, "M", "similar")
    window.menu("Fi&nd").addSeparator()
    window.menu("Fi&nd").addAction(command)
    workspace.changed.connect(enable)
    enable()
    return command
