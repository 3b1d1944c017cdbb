"""Outputs on file systems that lack flock, on macOS, and under the names that Windows forbids."""

import errno
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import npylens
from npylens.app.loading_code import loading_code
from npylens.conversion.destination import Destination
from npylens.formats import portable_names
from npylens.formats.manifest import read_manifest
from npylens.storage import durable, permissions
from support import assert_same, cli, contents, pictures, refusal, saved

X = pictures(12, 8, 8)
posix = pytest.mark.skipif(os.name == "nt", reason="needs fcntl")
DIES_WITH_THE_LOCK = """
import fcntl, os, pathlib
from npylens.conversion.destination import Destination
def flock(*_): raise OSError(37, "No locks available")
fcntl.flock = flock
with Destination(pathlib.Path("out")).locked(): os._exit(0)
"""


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


@posix
@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, 524])
def test_without_flock_one_job_writes_and_a_second_is_refused(number, monkeypatch):
    monkeypatch.setattr("fcntl.flock", failing(number))
    with Destination(Path("out")).locked():
        assert "If it has stopped, delete" in refusal("convert", *saved(x=X), "-o", "out")
    assert cli("convert", "x.npy", "-o", "out", "-q") == ("", "")
    assert list(contents("out")) == ["npylens.json", "x.npy"]
    assert_same(np.load("out/x.npy"), X)


@posix
def test_without_flock_a_killed_job_does_not_block_the_next(monkeypatch):
    subprocess.run([sys.executable, "-c", DIES_WITH_THE_LOCK], check=True)
    assert os.listdir("out") == ["npylens.lock"]
    monkeypatch.setattr("fcntl.flock", failing(errno.ENOLCK))
    cli("convert", *saved(x=X), "-o", "out")
    assert list(contents("out")) == ["npylens.json", "x.npy"]


@pytest.fixture
def macos(monkeypatch):
    """Gives a function that sets what F_FULLFSYNC does."""
    monkeypatch.setattr(durable, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr("fcntl.F_FULLFSYNC", 51, raising=False)
    import fcntl

    real = fcntl.fcntl

    def answer(sync):
        monkeypatch.setattr(
            fcntl, "fcntl", lambda file, *how: sync(file) if how == (51,) else real(file, *how)
        )

    return answer


@posix
def test_macos_syncs_every_file_and_folder_through_the_drives_cache(macos):
    synced = set()
    macos(lambda file: synced.add(os.fstat(file).st_ino))
    cli("convert", *saved(x=X), "--split", "a=0.5,b=0.5", "-o", "out")
    assert {path.stat().st_ino for path in [Path("out"), *Path("out").rglob("*")]} <= synced


@posix
def test_macos_settles_for_fsync_on_a_share_but_reports_a_bad_disk(macos, monkeypatch):
    synced = set()
    monkeypatch.setattr(os, "fsync", lambda file: synced.add(os.fstat(file).st_ino))
    macos(failing(errno.ENOTSUP))
    cli("convert", *saved(x=X), "-o", "a.npy")
    assert os.stat("a.npy").st_ino in synced
    macos(failing(errno.EIO))
    assert os.strerror(errno.EIO) in refusal("convert", "x.npy", "-o", "b.npy")


def test_windows_finds_a_read_only_folder_by_trying(monkeypatch):
    os.mkdir("closed")
    real = os.open

    def guarded(path, *how):
        inside = Path(path).parent.name == "closed"
        return failing(errno.EACCES)() if inside else real(path, *how)

    monkeypatch.setattr(os, "open", guarded)
    if os.name != "nt":
        monkeypatch.setattr(permissions, "_DELETE_ON_CLOSE", os.O_CLOEXEC)
    assert "closed is read-only" in refusal("convert", *saved(x=X), "-o", "closed/a", "--dry-run")
    cli("convert", "x.npy", "-o", "open/a", "--dry-run")
    assert os.name != "nt" or sorted(os.listdir()) == ["closed", "x.npy"]


@pytest.mark.parametrize("windows", {True, os.name == "nt"})
@pytest.mark.parametrize("to", ["npy", "images", "tfrecord", "parquet", "webdataset"])
def test_splits_columns_and_classes_may_be_named_like_devices(to, windows, monkeypatch):
    monkeypatch.setattr(portable_names, "_WINDOWS", windows)
    saved(x=X, y=np.arange(12) % 2)
    options = "--classes nul=prn,com1 --role nul=class --split con=0.5,AUX=0.5 -o out --to"
    cli("convert", "x.npy", "nul=y.npy", *options.split(), to)
    cli("verify", "out", "--values")
    data = npylens.open("out")
    assert list(data.splits) == ["con", "AUX"]
    assert data.split("con").entry("nul").class_names == ("prn", "com1")
    stems = {part.split(".")[0] for name in contents("out") for part in name.split("/")}
    as_they_are = {"con", "AUX"} if to in ("npy", "images") and not windows else set()
    assert stems & {"con", "AUX", "nul", "prn", "com1"} == as_they_are
    if to == "images":
        code = loading_code(Path("out"), read_manifest(Path("out")))
        assert repr(str(Path("out", "%63on" if windows else "con"))) in code
