"""Helper processes write what threads write, and none outlives its job."""

import os
import subprocess
import sys
from functools import partial

import numpy as np
import psutil
import pytest

import npylens
from helper_tasks import endless, fail_on_one, process_of
from manual import ROOT
from npylens.base.errors import Cancelled
from npylens.base.processes import Processes
from npylens.base.progress import Progress
from npylens.formats.tfrecord import writer
from support import contents, pictures, saved


def processes_of(function):
    progress = Progress()
    found = dict(Processes(2).run(function, range(6), progress))
    assert sorted(found) == list(range(6)) and progress.status().done == 60
    return set(found.values())


def helpers():
    return [child for child in psutil.Process().children() if "-P" in child.cmdline()]


def test_tasks_are_shared_with_a_helper_that_ends_with_them():
    processes = processes_of(process_of)
    assert os.getpid() in processes and len(processes) == 2
    assert not helpers()


def test_what_cannot_travel_or_is_large_stays_here():
    assert processes_of(lambda task, progress: process_of(task, progress)) == {os.getpid()}
    assert processes_of(partial(process_of, load=np.zeros(20 << 20, "u1"))) == {os.getpid()}


def test_a_helper_that_cannot_start_or_dies_leaves_its_task_to_this_process(monkeypatch):
    assert processes_of(partial(process_of, only_in=os.getpid())) == {os.getpid()}
    monkeypatch.setattr(sys, "executable", "no such python")
    assert processes_of(process_of) == {os.getpid()}


def test_an_error_keeps_its_kind_and_words():
    with pytest.raises(npylens.NpylensError, match="Task 1 is bad"):
        list(Processes(2).run(fail_on_one, range(2), Progress()))
    assert not helpers()


def test_cancelling_ends_a_busy_helper():
    progress = Progress(lambda status: status.done and progress.cancel())
    with pytest.raises(Cancelled):
        list(Processes(2).run(partial(endless, os.getpid()), range(2), progress))
    assert not helpers()


ABANDONING = """
import os, psutil
from functools import partial
from helper_tasks import endless
from npylens.base.processes import Processes
from npylens.base.progress import Progress

def die(status):
    if status.done:
        print(*(child.pid for child in psutil.Process().children(recursive=True)), flush=True)
        os._exit(0)

list(Processes(2).run(partial(endless, os.getpid()), range(2), Progress(die)))
"""


def test_a_helper_does_not_outlive_a_killed_job():
    def is_running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    printed = subprocess.check_output([sys.executable, "-c", ABANDONING], cwd=ROOT / "tests")
    assert printed.split()
    while any(is_running(int(pid)) for pid in printed.split()):
        pass  # The test's time limit ends this, should one stay.


def test_small_records_are_the_same_bytes_from_processes(monkeypatch):
    sources = saved(x=pictures(5000, 6, 6), y=np.arange(5000) % 7)
    steps = [npylens.Normalise("x", "standard"), npylens.Shuffle()]
    export = partial(npylens.convert, sources, steps=steps, to="tfrecord", shards=4, workers=2)
    started, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(a) or start(*a, **k))
    export("threads")
    assert not started
    monkeypatch.setattr(writer, "_MANY_RECORDS", 5000)
    export("processes")
    assert len(started) == 1
    assert contents("processes") == contents("threads")
