"""Buttons for the open option that answers a note or an error."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QPushButton, QWidget

from npylens.app.visits import Visit
from npylens_gui.controls import button
from npylens_gui.dialogs.form import FormDialog
from npylens_gui.dialogs.images import ImagesDialog
from npylens_gui.dialogs.raw import RawDialog
from npylens_gui.dialogs.row_axis import RowAxisDialog
from npylens_gui.dialogs.table_options import TableDialog
from npylens_gui.problems import naming_controls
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
_TABLE_OPTIONS = dict.fromkeys(TableDialog.controls, "Table options…")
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
        inside = {key: f"{way} ▸ {name}" for key, name in ImagesDialog.controls.items()}
        names = inside if remedy == "folders" else inside | names
    return names


class TrustDialog(FormDialog):
    def __init__(self, parent: QWidget, visit: Visit) -> None:
        purpose = (
            f"{visit.title} holds a pickle. Unpacking a pickle runs whatever code its author put "
            "in it, with your permissions. Go on only if you made the file, or trust who did. "
            "Your answer is not remembered."
        )
        super().__init__(parent, "Trust this file?", purpose, "I trust this file")
        self.confirm.setAutoDefault(False)
        self.cancel.setDefault(True)
        self.cancel.setFocus()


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
        dialog = TrustDialog(parent.window(), visit)
        dialog.accepted.connect(switch_on)
        dialog.open()

    def ask_raw() -> None:
        path = details[0] if details else visit.sources[0].path
        RawDialog(parent.window(), workspace, visit, path, row_bytes).open()

    def ask_images() -> None:
        ImagesDialog(parent.window(), workspace, visit).open()

    def ask_table() -> None:
        TableDialog(parent.window(), workspace, visit).open()

    def ask_axis() -> None:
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
        buttons.append(button(_DIALOGS[remedy], asks.get(remedy, ask_images)))
    return buttons
