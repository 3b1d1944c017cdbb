"""Progress on standard error, and tables on standard output."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click
from tqdm import tqdm

from npylens.base.progress import Progress, Status
from npylens.base.remedies import Remedy, worded

_QUIET_SECONDS = 0.3


class _Bars:
    """One bar for each phase. A quick phase shows none, except for the writing itself."""

    def __init__(self) -> None:
        self._bar: Any = None
        self._phase, self._began = "", 0.0

    def show(self, status: Status) -> None:
        if status.phase != self._phase:
            self.close()
            self._phase, self._began = status.phase, time.monotonic()
        done = min(status.done, status.total or status.done)
        if self._bar is not None:
            self._bar.total = status.total or None
            self._bar.update(done - self._bar.n)
        elif status.phase == "Writing" or time.monotonic() - self._began > _QUIET_SECONDS:
            self._bar = tqdm(
                desc=printable(status.phase),
                total=status.total or None,
                initial=done,
                unit=status.unit if status.unit == "B" else f" {status.unit}",
                unit_scale=True,
                mininterval=0.1 if sys.stderr.isatty() else 2,
            )

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar, self._phase = None, ""


@contextmanager
def shown_progress() -> Iterator[Progress]:
    bars = _Bars()
    try:
        yield Progress(bars.show)
    finally:
        bars.close()


def printable(text: str) -> str:
    """Keeps a label's control characters from acting on the terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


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
