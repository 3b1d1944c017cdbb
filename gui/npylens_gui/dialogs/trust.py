"""Asks before a pickle is unpacked."""

from PySide6.QtWidgets import QWidget

from npylens.app.visits import Visit
from npylens_gui.dialogs.form import FormDialog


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
