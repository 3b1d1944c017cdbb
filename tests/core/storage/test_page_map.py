"""Browsing through memory maps that live for one copy."""

import mmap
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from core.inputs import opened
from npylens.app.display.blocks import read_block
from npylens.base.errors import ChangedOnDisk
from npylens.base.progress import Progress
from npylens.storage import files, page_map
from support import assert_same, pictures

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks at leases and /proc")
VALUES = pictures(40, 5000)

# Has np.save run in another process after the file is mapped, and before the map is copied.
RACE = """
import subprocess, sys
import numpy as np
import npylens
from npylens.storage import files, page_map

page_map._HAS_LEASES = sys.argv[1] == "leases"
column, savers = npylens.open("a.npy")["a"], []

def save():
    code = "import numpy; numpy.save('a.npy', numpy.zeros(1))"
    saver = subprocess.Popen([sys.executable, "-c", code])
    savers.append(saver)
    waiting = f"BREAKER   WRITE {saver.pid} "
    while saver.poll() is None and waiting not in open("/proc/locks").read():
        pass

def after_saving(function):
    return lambda *arguments: (savers or save(), function(*arguments))[1]

np.copyto = after_saving(np.copyto)
files._Handle.fill = after_saving(files._Handle.fill)
try:
    with files.browsing():
        assert (column[:] == 7).all()
        savers[0].wait()
        column[:]
except npylens.NpylensError as error:
    print(error)
savers[0].wait()
"""


def page(column, rows):
    return read_block(column, np.asarray(rows), [range(column.shape[1])], Progress())


@pytest.fixture
def column():
    np.save("a.npy", VALUES)
    column = opened("a.npy")["a"]
    files.release_files()
    return column


@pytest.fixture
def maps(monkeypatch):
    """The length of each map that is made."""
    made, real = [], mmap.mmap

    def watched(descriptor, length, **keywords):
        made.append(length)
        return real(descriptor, length, **keywords)

    monkeypatch.setattr(mmap, "mmap", watched)
    return made


def is_held(path):
    handles = [file.path for file in psutil.Process().open_files()]
    return os.path.abspath(path) in Path("/proc/self/maps").read_text() + "\n".join(handles)


# Older kernels refuse the advice, as they do this number.
@pytest.mark.parametrize("advice", [page_map._MADV_POPULATE_READ, None, 999])
@pytest.mark.parametrize("rows", [range(3, 30), [39, 0, 17]])
def test_a_page_is_mapped_and_then_let_go(column, maps, rows, advice, monkeypatch):
    monkeypatch.setattr(page_map, "_MADV_POPULATE_READ", advice)
    monkeypatch.setattr(os, "preadv", lambda *_: pytest.fail("read, not mapped"))
    assert_same(page(column, rows), VALUES[rows])
    assert maps and not is_held("a.npy")


def test_a_scan_is_not_mapped(column, maps):
    with files.holding_files():
        assert_same(column[:], VALUES)
        assert not maps and is_held("a.npy")


def test_nothing_is_mapped_that_could_be_cut(column, maps, monkeypatch):
    with open("a.npy", "ab"):
        assert_same(page(column, range(40)), VALUES)
    monkeypatch.setattr(page_map, "_HAS_LEASES", False)
    assert_same(page(column, range(40)), VALUES)
    assert not maps and not is_held("a.npy")


def test_a_smaller_array_saved_over_it_is_named_and_not_held(column):
    page(column, range(40))
    np.save("a.npy", VALUES[:2])
    with pytest.raises(ChangedOnDisk, match="changed on disk") as caught:
        page(column, range(40))
    assert caught.traceback and not is_held("a.npy")


@pytest.mark.parametrize("way", ["leases", "portable"])
def test_saving_in_the_middle_of_a_copy_is_no_crash(way):
    np.save("a.npy", np.full((100, 5000), 7))
    done = subprocess.run([sys.executable, "-c", RACE, way], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "") and "changed on disk" in done.stdout


def test_resident_memory_stays_flat(maps, monkeypatch):
    monkeypatch.setattr(page_map, "_LONGEST_MAP", 1 << 20)
    np.lib.format.open_memmap("big.npy", "w+", np.uint8, (2000, 100_000))
    maps.clear()
    column = opened("big.npy")["big"]
    page(column, range(50))
    before = psutil.Process().memory_info().rss
    for first in range(0, 2000, 50):
        page(column, range(first, first + 50))
    assert psutil.Process().memory_info().rss - before < column.nbytes / 5
    assert sum(maps) > column.nbytes and max(maps) < 2 << 20
