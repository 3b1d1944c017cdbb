"""Writes a report or a contact sheet, by the ending of its name."""

import os
from pathlib import Path

from npylens.app.report import document, sheet
from npylens.base.errors import NpylensError, explained
from npylens.base.threads import Work
from npylens.base.wording import listed
from npylens.data.dataset import Dataset
from npylens.storage.durable import write_atomically


def require_report_path(path: Path) -> None:
    """Only another report is replaced, so that a slip of the hand cannot cost data."""
    if path.suffix.lower() not in (".html", ".htm", ".png"):
        raise NpylensError(
            f"{path} is neither kind of report. End its name in .html for a full report, or in "
            ".png for a contact sheet."
        )
    if not os.path.lexists(path):
        return
    start = b""
    if path.is_file():
        with explained("read", path), open(path, "rb") as file:
            start = file.read(100)
    if not start.startswith(document.SIGNATURE.encode()) and sheet.SIGNATURE not in start:
        raise NpylensError(
            f"{path} exists and is not a report, so it is left alone. Choose another name."
        )


def save_report(data: Dataset, path: Path, work: Work, quick: bool = False) -> None:
    require_report_path(path)
    data.require_unchanged(work.progress)
    if path.exists() and any(path.samefile(file.on_disk.path) for file in data.files):
        raise NpylensError(f"{path} is one of the inputs. Save the report outside their folder.")
    if path.suffix.lower() == ".png":
        content = sheet.sheet_png(data, _title(data), work.progress)
    else:
        content = document.report_html(data, _title(data), work, quick).encode()
    work.progress.check()
    write_atomically(path, content)


def _title(data: Dataset) -> str:
    """The sources without their folders, or the one folder that holds several."""
    paths = list(dict.fromkeys(e.storage.path for e in data.entries.values() if e.storage.size))
    folders = {os.path.dirname(path) for path in paths}
    if len(paths) > 2 and len(folders) == 1:
        return os.path.basename(folders.pop()) or "Dataset"
    return listed(list(dict.fromkeys(map(os.path.basename, paths))), 3) or "Dataset"
