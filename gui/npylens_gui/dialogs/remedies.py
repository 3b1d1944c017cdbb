"""Buttons for the open option that answers a note or an error. Dialogs come on first use."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QPushButton, QWidget

from npylens.app.visits import Visit
from npylens_gui.controls import button
from npylens_gui.problems import IMAGE_CONTROLS, TABLE_CONTROLS, naming_controls
from npylens_gui.workspace import Workspace

_SWITCHES = {
    "salvage": "Use the whole rows",
    "stack": "Make each file a row",
    "skip_bad": "Skip them",
    "grey": "Make them grey",
    "upright": "Turn them upright",
}
_IMAGE_OPTIONS = {
    "id": "Join by id…",
    "resize": "Resize…",
    "grey": "Image options…",
    "skip_bad": "Image options…",
    "folders": "Image options…",
}
_TABLE_OPTIONS = dict.fromkeys(TABLE_CONTROLS, "Table options…")
_DIALOGS = _IMAGE_OPTIONS | {
    **_TABLE_OPTIONS,
    "trust_pickle": "I trust this file…",
    "raw": "Set type and shape…",
    "row_axis": "Row axis…",
}


def naming_buttons(message: str, remedy: str) -> str:
    return naming_controls(message, button_names(remedy))


def button_names(remedy: str) -> dict[str, str]:
    """By option, the way to it through the buttons of `remedy_buttons`."""
    names = {remedy: name} if (name := (_DIALOGS | _SWITCHES).get(remedy)) else {}
    if remedy in _IMAGE_OPTIONS:
        way = _IMAGE_OPTIONS[remedy].rstrip("…")
        inside = {key: f"{way} ▸ {name}" for key, name in IMAGE_CONTROLS.items()}
        names = inside if remedy == "folders" else inside | names
    return names


def remedy_buttons(
    parent: QWidget,
    workspace: Workspace,
    visit: Visit,
    remedy: str,
    details: Sequence[str] = (),
    row_bytes: int = 0,
) -> list[QPushButton]:
    """Each opens `visit` again, with the option set or after asking for it.

    `row_bytes` is the size of a row that has no shape yet, where that is known.
    """

    def switch_on() -> None:
        change: dict[str, Any] = {remedy: True}
        workspace.open_visit(replace(visit, options=replace(visit.options, **change)))

    def ask_trust() -> None:
        from npylens_gui.dialogs.trust import TrustDialog

        dialog = TrustDialog(parent.window(), visit)
        dialog.accepted.connect(switch_on)
        dialog.open()

    def ask_raw() -> None:
        from npylens_gui.dialogs.raw import RawDialog

        path = details[0] if details else visit.sources[0].path
        RawDialog(parent.window(), workspace, visit, path, row_bytes).open()

    def ask_images() -> None:
        from npylens_gui.dialogs.images import ImagesDialog

        ImagesDialog(parent.window(), workspace, visit).open()

    def ask_size() -> None:
        from npylens_gui.dialogs.picture_size import PictureSizeDialog

        PictureSizeDialog(parent.window(), workspace, resized=True).open()

    def ask_table() -> None:
        from npylens_gui.dialogs.table_options import TableDialog

        TableDialog(parent.window(), workspace, visit).open()

    def ask_axis() -> None:
        from npylens_gui.dialogs.row_axis import RowAxisDialog

        RowAxisDialog(parent.window(), workspace).open()

    def forget_axes() -> None:
        workspace.open_visit(replace(visit, options=replace(visit.options, row_axis={})))

    if remedy == "row_axis" and (workspace.failure or not workspace.opened):
        # The shapes to choose among are known only once the files are open.
        return [button("Guess the row axis", forget_axes)] if visit.options.row_axis else []
    buttons = [button(_SWITCHES[remedy], switch_on)] if remedy in _SWITCHES else []
    if remedy in _DIALOGS:
        asks = {"trust_pickle": ask_trust, "raw": ask_raw, "row_axis": ask_axis}
        asks |= dict.fromkeys(_TABLE_OPTIONS, ask_table)
        if workspace.opened and not workspace.failure:
            asks["resize"] = ask_size
        buttons.append(button(_DIALOGS[remedy], asks.get(remedy, ask_images)))
    return buttons
