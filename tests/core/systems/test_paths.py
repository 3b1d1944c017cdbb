"""Drives, both slashes, and what Windows does not allow in a path."""

import errno
import ntpath
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import npylens
from core.inputs import only, opened, save, save_picture, save_shards
from npylens.base import errors
from npylens.opening import source
from npylens.opening.source import Source
from support import assert_same, cli, pictures

X = pictures(12, 6, 6, 3)
WINDOWS = SimpleNamespace(name="nt", path=ntpath, sep="\\")


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("D:\\", "D:\\"),
        ("D:/", "D:\\"),
        ("D:/a/", "D:\\a"),
        ("a/b\\*.npy", "C:\\work\\a\\b\\*.npy"),
        ("\\\\server\\share\\", "\\\\server\\share\\"),
    ],
)
def test_a_source_is_remembered_as_windows_spells_it(given, meant, monkeypatch):
    monkeypatch.setattr(source, "os", WINDOWS)
    assert Source(given).anchored("C:\\work").path == meant


@pytest.fixture
def drive():
    if not (letter := os.environ.get("NPYLENS_TEST_DRIVE")):
        pytest.skip("needs an empty drive, which make test-windows gives")
    root = Path(letter + "\\")
    assert not os.listdir(root)
    yield root
    for path in root.iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()


def test_the_root_of_a_drive_is_a_source(drive):
    for row, values in enumerate(X):
        save_picture(drive / ["cat", "dog"][row // 6] / f"{row}.png", values)
    save_picture(drive / "$RECYCLE.BIN" / "S-1-5-21" / "$R0.png", X[0])
    save(drive / "System Volume Information" / "a.npy", X)
    here = os.getcwd()
    os.chdir(drive / "cat")  # What the bare letter now means.
    os.chdir(here)
    for root in str(drive), drive.as_posix():
        data = npylens.open(root)
        assert_same(data["image"][:], X)
        assert data.entry("label").class_names == ("cat", "dog")
        cli("convert", root, "-o", "out", "--overwrite", "--save-recipe", "job.json")
        cli("run", "job.json")
        npylens.verify("out", values=True)
        assert_same(np.load("out/image.npy"), X)
    save_shards([X[:5], X[5:]], f"{drive}x_{{}}.npy")
    assert_same(npylens.open(drive)["x"][:], X)
    assert_same(only(f"{drive}x_*.npy"), X)


@pytest.mark.parametrize("slash", sorted({"/", os.sep}))
@pytest.mark.parametrize("pattern", ["d/*/x_*.npy", "d/**/*.npy", "d/b/x_{0..1}.npy", "d/b/"])
def test_a_pattern_takes_either_slash(pattern, slash):
    save_shards([X[:5], X[5:]], "d/b/x_{}.npy")
    cli("convert", pattern.replace("/", slash), "-o", "out.npy")
    assert_same(np.load("out.npy"), X)
    npylens.verify("out.npy", values=True)


@pytest.mark.parametrize("slash", "/\\")
def test_ids_take_either_slash(slash):
    """Both folders have a 0.png, and their tables name it with its folder."""
    lines = ["file,size"]
    for row in reversed(range(12)):
        folder, name = "ab"[row // 6], f"{row % 6}.png"
        save_picture(f"d/{folder}/{name}", X[row])
        lines.append(f"{folder}{slash}{name},{row}")
    Path("t.csv").write_text("\n".join(lines))
    data = opened("image=d", "t.csv")
    assert_same(data["image"][:], X[data["size"][:]])


@pytest.mark.parametrize(
    ("code", "path", "way_out"),
    [
        (errno.EACCES, "C:\\a.csv", "Close it"),
        (errno.ENOENT, "C:\\" + "a\\" * 130, "has 263 characters"),
        (errno.EINVAL, "C:\\12:30.npy", "allows none"),
        (errno.EINVAL, "C:\\a.npy", "Check the path and the disk"),
    ],
)
def test_windows_errors_name_their_likely_cause(code, path, way_out, monkeypatch):
    monkeypatch.setattr(errors, "os", WINDOWS)
    assert way_out in errors.explain(OSError(code, "No"), "write", path).message
