"""Progress on standard error, and tables on standard output."""

import json
from collections.abc import Sequence
from typing import Any

import click

from npylens.app.bars import printable, shown_progress
from npylens.base.remedies import Remedy, worded

__all__ = ["print_json", "print_notes", "print_table", "printable", "say", "shown_progress"]


def say(text: str = "", to_stderr: bool = False) -> None:
    """All text is printed through this. Of the control characters, only line breaks get through."""
    lines = worded(text, Remedy.as_flag).split("\n")
    click.echo("\n".join(map(printable, lines)), err=to_stderr)


def print_table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say(indent + "  ".join(map(str.ljust, row, widths)).rstrip())


def print_notes(notes: Sequence[str], to_stderr: bool = False) -> None:
    for note in notes:
        say(f"Note: {printable(worded(note, Remedy.as_flag))}", to_stderr)


def print_json(document: Any) -> None:
    click.echo(json.dumps(document, indent=2).replace("\x7f", "\\u007f"))
