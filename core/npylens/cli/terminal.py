"""Progress on standard error, and tables on standard output."""

import json
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import click

from npylens.app import bars
from npylens.app.bars import printable as printable
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy, worded

quiet_option = click.option(
    "-q",
    "--quiet",
    is_flag=True,
    expose_value=False,
    callback=lambda context, _, quiet: context.meta.update(quiet=quiet),
    help="Print only results, notes and errors.",
)


def _is_quiet() -> bool:
    context = click.get_current_context(silent=True)
    return bool(context and context.meta.get("quiet"))


def shown_progress() -> AbstractContextManager[Progress]:
    return bars.shown_progress(quiet=_is_quiet())


def say_unless_quiet(text: str, to_stderr: bool = False) -> None:
    if not _is_quiet():
        say(text, to_stderr)


def say(text: str = "", to_stderr: bool = False) -> None:
    """All text is printed through this. Of the control characters, only line breaks get through."""
    lines = worded(text, Remedy.as_flag).split("\n")
    click.echo("\n".join(map(printable, lines)), err=to_stderr)


def print_table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    if lines := [indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]:
        say("\n".join(lines))


def print_notes(notes: Sequence[str], to_stderr: bool = False) -> None:
    for note in notes:
        say(f"Note: {printable(worded(note, Remedy.as_flag))}", to_stderr)


def print_json(document: Any) -> None:
    click.echo(json.dumps(document, indent=2).replace("\x7f", "\\u007f"))
