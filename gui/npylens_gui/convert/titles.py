"""The names of the converting commands, which their dialogs and jobs share."""

from npylens.app.drafts.presets import Action

TITLES: dict[Action, str] = {
    "merge": "Merge",
    "normalise": "Normalise",
    "export": "Export TFRecords",
    "convert": "Convert",
}


def button_text(action: Action) -> str:
    """Only Convert always asks for more."""
    return f"{TITLES[action]}…" if action == "convert" else TITLES[action]
