"""A file that is replaced by another of the same size and time."""

import os
import pickle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from core.inputs import only, opened
from npylens.base.errors import ChangedOnDisk
from npylens.storage import files
from npylens.storage.files import File
from npylens.storage.identity import Identity

needs_change_time = pytest.mark.skipif(os.name == "nt", reason="stat gives no time of change there")


def put(path, content, how):
    """As tar, cp -p and rsync do it."""
    if how == "deleted first":
        files.release_files()
        Path(path).unlink(missing_ok=True)
    target = "new" if how == "renamed" else path
    before = os.stat(path).st_ctime_ns if os.path.exists(path) and os.name != "nt" else None
    Path(target).write_bytes(content)
    os.utime(target, (1e9, 1e9))
    while os.stat(target).st_ctime_ns == before:  # The clock may tick only every few milliseconds.
        os.utime(target, (1e9, 1e9))
    os.replace(target, path)


def npy_of(value):
    np.save("made.npy", np.full(9, value))
    return Path("made.npy").read_bytes()


@pytest.mark.parametrize(
    "how",
    [
        "renamed",
        *(pytest.param(how, marks=needs_change_time) for how in ("in place", "deleted first")),
    ],
)
@pytest.mark.parametrize("name", ["a.npy", "a.csv"])
def test_the_new_file_is_read_afresh_and_the_old_one_no_more(name, how):
    old = None
    for value in 1, 2:
        put(name, npy_of(value) if name == "a.npy" else b"a\n" + b"%d\n" % value * 9, how)
        assert only(name).tolist() == [value] * 9
        old = old or opened(name)
    with pytest.raises(ChangedOnDisk, match="was replaced"):
        old["a"][:]


def test_new_permissions_and_links_are_no_change():
    put("a", b"abc", "renamed")
    file = File.at("a")
    os.chmod("a", 0o400)
    os.link("a", "b")
    assert file.read(0, 3) == b"abc"


def test_another_machine_goes_by_size_and_time(monkeypatch):
    put("a", b"abc", "renamed")
    sent = pickle.dumps(File.at("a"))
    put("a", b"abc", "renamed")
    with pytest.raises(ChangedOnDisk):
        pickle.loads(sent).read(0, 3)
    monkeypatch.setattr(files, "MACHINE", "another")
    assert pickle.loads(sent).read(0, 3) == b"abc"
    Path("a").write_bytes(b"abcd")
    with pytest.raises(ChangedOnDisk):
        pickle.loads(sent).read(0, 3)


@needs_change_time
def test_a_disk_may_renumber_files_only_if_it_keeps_no_time_of_change():
    def status(inode, changed):
        access = {"st_mode": 1, "st_uid": 0, "st_gid": 0, "st_nlink": 1}
        return SimpleNamespace(st_ino=inode, st_ctime_ns=changed, st_mtime_ns=5, **access)

    assert Identity.of(status(1, 5)).fits(status(2, 5))
    assert not Identity.of(status(1, 9)).fits(status(2, 9))


@pytest.mark.parametrize(("then", "now", "fits"), [(1, 1, 1), (1, 0, 1), (0, 1, 1), (1, 2, 0)])
def test_windows_may_give_no_number_for_a_file_in_use(then, now, fits):
    assert Identity(then, 0, 0).fits(SimpleNamespace(st_ino=now, st_ctime_ns=5)) == fits
