"""`npylens shortcut`, judged by the programs that read what it writes."""

import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

from npylens.app import shortcut
from npylens_resources import ICONS
from support import cli, contents, pictures, refusal, saved

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs a desktop of Linux")
windows = pytest.mark.skipif(sys.platform != "win32", reason="needs the registry")


def printed(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


@linux
@pytest.mark.parametrize("folder", ["plain", 'a "b" $HOME `c` \\d é', "100%f"])
def test_linux_opens_an_npy_with_the_python_that_made_the_entry(folder, monkeypatch):
    python = Path(folder, "python").absolute()
    python.parent.mkdir()
    python.write_text("#!/bin/sh\nprintf '%s\\n' \"$@\"\n")
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    entry = Path(os.environ["XDG_DATA_HOME"], "applications", "npylens.desktop")
    assert str(entry) in cli("shortcut")[0]
    icon = entry.read_text().split("Icon=")[1].splitlines()[0]
    assert Path(icon).read_bytes() == (ICONS / "npylens.svg").read_bytes()
    assert printed("desktop-file-validate", entry) == ""
    array = os.path.abspath(*saved(**{"it's $x": pictures(2, 2)}))
    assert printed("gio", "launch", entry, array) == f"-P\n-m\nnpylens_gui\n{array}\n"
    printed("update-mime-database", "-v")
    kind = printed("gio", "info", "-a", "standard::content-type", array).split()[-1]
    assert "npylens.desktop" in printed("gio", "mime", kind)


@linux
def test_linux_removes_its_own_files_and_no_others():
    home = Path(os.environ["XDG_DATA_HOME"])
    assert "There is no shortcut" in cli("shortcut", "--remove")[0] and not home.exists()
    cli("shortcut")
    cli("shortcut")
    (home / "applications/other.desktop").write_text("[Desktop Entry]\n")
    assert "Removed" in cli("shortcut", "--remove")[0]
    left = contents(home)
    assert "applications/other.desktop" in left
    assert [name for name in left if "npy" in name or b"npy" in left[name]] == []


@windows
def test_windows_gets_a_link_and_open_with_beside_other_programs(monkeypatch, request):
    import winreg

    user, classes = winreg.HKEY_CURRENT_USER, rf"Software\npylens-test-{uuid.uuid4()}"
    assert shortcut.desktop.entry_path().parent.is_relative_to(os.environ["APPDATA"])
    link = Path("npylens.lnk").absolute()
    monkeypatch.setattr(shortcut.desktop, "entry_path", lambda: link)
    monkeypatch.setattr(shortcut.desktop, "CLASSES", classes)
    offered = winreg.CreateKey(user, rf"{classes}\.npy\OpenWithProgids")
    request.addfinalizer(lambda: shortcut.desktop._delete_key(classes))
    winreg.SetValueEx(offered, "other", 0, winreg.REG_SZ, "")

    def programs():
        return {winreg.EnumValue(offered, k)[0] for k in range(winreg.QueryInfoKey(offered)[1])}

    cli("shortcut")
    python = Path(sys.executable).with_name("pythonw.exe")
    command = rf"{classes}\npylens.npy\shell\open\command"
    assert winreg.QueryValue(user, command) == f'"{python}" -P -m npylens_gui "%1"'
    assert programs() == {"other", "npylens.npy"} and not winreg.QueryValue(
        user, rf"{classes}\.npy"
    )
    assert b"pythonw.exe" in link.read_bytes()
    for text in "-P -m npylens_gui", str(ICONS / "npylens.ico"):
        assert text.encode("utf-16-le") in link.read_bytes()
    assert "Removed" in cli("shortcut", "--remove")[0]
    assert programs() == {"other"} and not link.exists()
    with pytest.raises(FileNotFoundError):
        winreg.OpenKey(user, rf"{classes}\npylens.npy")
    assert "There is no shortcut" in cli("shortcut", "--remove")[0]


def test_the_icon_for_windows_has_the_sizes_that_explorer_shows():
    with Image.open(ICONS / "npylens.ico") as icon:
        assert {(16, 16), (32, 32), (48, 48), (256, 256)} <= icon.info["sizes"]


def test_macos_is_told_what_to_do_instead(monkeypatch):
    monkeypatch.setattr(shortcut, "sys", SimpleNamespace(platform="darwin"))
    assert "On macOS, start npylens-gui" in refusal("shortcut")
