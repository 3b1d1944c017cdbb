"""The names of the converting commands, which their dialogs and jobs share."""

from npylens.drafts.presets import Action

TITLES: dict[Action, str] = {
    "merge": "Merge",
    "normalise": "Normalise",
    "export": "Export TFRecords",
    "convert": "Convert",
}
