"""A desktop entry, an icon and a file type, as freedesktop.org describes them."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from npylens_resources import ICONS

_ENTRY = "applications/npylens.desktop"
_ICON = "icons/hicolor/scalable/apps/npylens.svg"
_FILE_TYPE = "mime/packages/npylens.xml"
_FILE_TYPE_TEXT = """\
<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-npy">
    <comment>NumPy array</comment>
    <glob pattern="*.npy"/>
  </mime-type>
</mime-info>
"""


def entry_path() -> Path:
    return platformdirs.user_data_path() / _ENTRY


def add(python: Path, arguments: Sequence[str], summary: str) -> None:
    home = platformdirs.user_data_path()
    # GNOME looks for the program before it reads %% as %, so env has to start such a one.
    words = [*(["env"] if "%" in str(python) else []), _quoted(str(python)), *arguments, "%F"]
    fields = {
        "Type": "Application",
        "Name": "npylens",
        "Comment": summary,
        "TryExec": str(python),
        "Exec": " ".join(words),
        "Icon": str(home / _ICON),
        "Categories": "Science;DataVisualization;",
        "Keywords": "numpy;npy;dataset;tfrecord;",
        "MimeType": "application/x-npy;",
        "StartupWMClass": "npylens",
    }
    lines = ["[Desktop Entry]", *(f"{key}={_escaped(value)}" for key, value in fields.items()), ""]
    contents = {
        _ICON: (ICONS / "npylens.svg").read_bytes(),
        _FILE_TYPE: _FILE_TYPE_TEXT.encode(),
        _ENTRY: "\n".join(lines).encode(errors="surrogateescape"),
    }
    for name, content in contents.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(content)
    _tell_the_desktop(home)


def remove() -> None:
    home = platformdirs.user_data_path()
    if present := [home / name for name in (_ENTRY, _ICON, _FILE_TYPE) if (home / name).exists()]:
        for path in present:
            path.unlink()
        _tell_the_desktop(home)


def _quoted(word: str) -> str:
    return '"' + re.sub(r'(["`$\\])', r"\\\1", word).replace("%", "%%") + '"'


def _escaped(value: str) -> str:
    return value.translate({ord("\\"): r"\\", ord("\n"): r"\n", ord("\r"): r"\r", ord("\t"): r"\t"})


def _tell_the_desktop(home: Path) -> None:
    """A desktop that keeps these indexes also has the programs that make them."""
    indexes = {"update-mime-database": "mime", "update-desktop-database": "applications"}
    for program, folder in indexes.items():
        if found := shutil.which(program):
            subprocess.run([found, home / folder], capture_output=True)
