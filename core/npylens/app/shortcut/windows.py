"""A link in the Start menu, and a program for .npy files in the user's part of the registry."""

# mypy skips what follows the assert on other systems.
# ruff: noqa: E402
import sys

assert sys.platform == "win32"

import ctypes
import uuid
import winreg
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from npylens_resources import ICONS

CLASSES = r"Software\Classes"
_PROGRAM = "npylens.npy"
_OPEN_WITH = r".npy\OpenWithProgids"
_ICON = ICONS / "npylens.ico"

_CSIDL_PROGRAMS, _CSIDL_FLAG_CREATE = 0x2, 0x8000
_SHCNE_ASSOCCHANGED = 0x8000000
_CLSCTX_INPROC_SERVER = _SW_SHOWNORMAL = 1
_SHELL_LINK = uuid.UUID("00021401-0000-0000-c000-000000000046").bytes_le
_I_SHELL_LINK = uuid.UUID("000214f9-0000-0000-c000-000000000046").bytes_le
_I_PERSIST_FILE = uuid.UUID("0000010b-0000-0000-c000-000000000046").bytes_le
# The places of methods in IShellLinkW, and of Save in IPersistFile.
_METHODS = {
    "QueryInterface": 0,
    "Release": 2,
    "Save": 6,
    "SetDescription": 7,
    "SetWorkingDirectory": 9,
    "SetArguments": 11,
    "SetShowCmd": 15,
    "SetIconLocation": 17,
    "SetPath": 20,
}


def entry_path() -> Path:
    folder = ctypes.create_unicode_buffer(260)
    which = _CSIDL_PROGRAMS | _CSIDL_FLAG_CREATE
    ctypes.oledll.shell32.SHGetFolderPathW(None, which, None, 0, folder)
    return Path(folder.value, "npylens.lnk")


def add(python: Path, arguments: Sequence[str], summary: str) -> None:
    if (no_console := python.with_name("pythonw.exe")).exists():
        python = no_console
    _save_link(python, " ".join(arguments), summary)
    keys = {
        _PROGRAM: {"": "NumPy array"},
        rf"{_PROGRAM}\DefaultIcon": {"": str(_ICON)},
        # Without these two, "Open with" would offer it as Python.
        rf"{_PROGRAM}\Application": {"ApplicationName": "npylens", "ApplicationIcon": str(_ICON)},
        rf"{_PROGRAM}\shell\open": {"FriendlyAppName": "npylens", "Icon": str(_ICON)},
        rf"{_PROGRAM}\shell\open\command": {"": f'"{python}" {" ".join(arguments)} "%1"'},
        _OPEN_WITH: {_PROGRAM: ""},
    }
    for path, values in keys.items():
        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, rf"{CLASSES}\{path}") as key:
            for name, value in values.items():
                winreg.SetValueEx(key, name, 0, winreg.REG_SZ, value)
    _tell_explorer()


def remove() -> None:
    entry_path().unlink(missing_ok=True)
    user, shared = winreg.HKEY_CURRENT_USER, rf"{CLASSES}\{_OPEN_WITH}"
    # Other programs list themselves under this key too.
    with suppress(FileNotFoundError), winreg.OpenKey(user, shared, 0, winreg.KEY_WRITE) as key:
        winreg.DeleteValue(key, _PROGRAM)
    with suppress(FileNotFoundError):
        _delete_key(rf"{CLASSES}\{_PROGRAM}")
    _tell_explorer()


def _delete_key(path: str) -> None:
    with winreg.OpenKey(winreg.HKEY_CURRENT_USER, path) as key:
        below = [winreg.EnumKey(key, place) for place in range(winreg.QueryInfoKey(key)[0])]
    for name in below:
        _delete_key(rf"{path}\{name}")
    winreg.DeleteKey(winreg.HKEY_CURRENT_USER, path)


def _tell_explorer() -> None:
    ctypes.windll.shell32.SHChangeNotify(_SHCNE_ASSOCCHANGED, 0, None, None)


def _save_link(program: Path, arguments: str, summary: str) -> None:
    """Through the shell's own COM object. PowerShell could do it too, but is often locked down."""
    link, file = ctypes.c_void_p(), ctypes.c_void_p()
    ctypes.windll.ole32.CoInitialize(None)
    ctypes.oledll.ole32.CoCreateInstance(
        _SHELL_LINK, None, _CLSCTX_INPROC_SERVER, _I_SHELL_LINK, ctypes.byref(link)
    )
    try:
        _call(link, "SetPath", str(program))
        _call(link, "SetArguments", arguments)
        _call(link, "SetDescription", summary)
        _call(link, "SetWorkingDirectory", str(Path.home()))
        _call(link, "SetShowCmd", _SW_SHOWNORMAL)
        _call(link, "SetIconLocation", str(_ICON), 0)
        _call(link, "QueryInterface", _I_PERSIST_FILE, ctypes.byref(file))
        _call(file, "Save", str(entry_path()), 1)
    finally:
        for interface in filter(None, (file, link)):
            _call(interface, "Release")


def _call(interface: ctypes.c_void_p, method: str, *arguments: object) -> None:
    """Raises OSError if it fails."""
    prototype = ctypes.WINFUNCTYPE(ctypes.HRESULT, *[ctypes.c_void_p] * len(arguments))
    prototype(_METHODS[method], method)(interface, *arguments)
