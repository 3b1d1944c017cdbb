"""Real processes that are killed, interrupted, or denied the disk."""

import errno
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import npylens
from manual import ROOT
from npylens.formats.npy import writer as npy
from support import cli, contents, pictures, refusal, saved

needs_unix = pytest.mark.skipif(os.name == "nt", reason="needs Unix limits and permissions")
# Wine takes seconds to start a process.
MOMENTS = 3 if os.name == "nt" else 10
INTERRUPTED = ROOT / "tests" / "interrupted.py"
JOBS = {
    "one npy": "x.npy --shuffle -o place/out.npy",
    "npy splits": "x.npy y.npy --split train=0.8,val=0.2 --normalise x=standard -o place/out",
    "tfrecord": "x.npy y.npy --to tfrecord --shards 5 -o place/out",
    "gzip": "x.npy y.npy --to tfrecord --shards 3 --gzip --shuffle -o place/out",
    "images": "x.npy y.npy --to images --rows :40 --split a=0.5,b=0.5 --overwrite -o place/out",
    "overwrite": "x.npy y.npy --to tfrecord --shards 4 --shuffle --overwrite -o place/out",
}


@pytest.fixture(autouse=True)
def untouched_inputs(monkeypatch):
    monkeypatch.setattr(npy, "PIECE_BYTES", 1 << 21)
    files = saved(x=pictures(3000, 40, 40), y=np.arange(3000) % 7)
    before = [Path(file).read_bytes() for file in files]
    yield
    assert [Path(file).read_bytes() for file in files] == before


def interrupted(signal_name, moment, job):
    command = [sys.executable, INTERRUPTED, signal_name, str(moment), "convert", *job]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("name", JOBS)
def test_a_job_killed_at_any_moment_resumes_to_the_same_bytes(name):
    job = JOBS[name].split()

    def start_afresh():
        shutil.rmtree("place", ignore_errors=True)
        if "--overwrite" in job:
            cli("convert", *(word for word in job if word != "--shuffle"))

    start_afresh()
    steps = int(interrupted("SIGKILL", 0, job).stdout.split()[-1])
    expected = contents("place")
    # The very last step only removes the lock, after the job is over.
    for moment in random.Random(name).sample(range(1, steps), MOMENTS):
        start_afresh()
        assert abs(interrupted("SIGKILL", moment, job).returncode) == 9
        left = contents("place") if os.path.exists("place") else {}
        if any(file.endswith("npylens.json") for file in left):
            npylens.verify(job[-1])
        else:
            refusal("verify", job[-1])
        if "--overwrite" not in job:
            assert all(left[file] == expected[file] for file in left.keys() & expected.keys())
        cli("convert", *job)
        assert contents("place") == expected, f"killed at step {moment} of {steps}"


def test_ctrl_c_says_how_to_go_on():
    job = JOBS["npy splits"].split()
    done = interrupted("SIGINT", 30, job)
    assert done.returncode == 1 and "resume" in done.stderr and "Traceback" not in done.stderr
    assert "unfinished" in refusal("verify", "place/out")
    cli("convert", *job)
    npylens.verify("place/out", values=True)


def test_a_full_disk_keeps_the_finished_work():
    job, real_open = [*JOBS["tfrecord"].split(), "--workers", "1"], os.open

    def open_until_full(path, *arguments):
        if "00004-of-00005" in str(path):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return real_open(path, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "open", open_until_full)
        message = refusal("convert", *job)
    assert "No space left" in message and "00004-of-00005" in message and "Free some" in message
    assert "unfinished" in refusal("verify", "place/out")
    assert "Resuming" in cli("convert", *job)[1]
    npylens.verify("place/out", values=True)


def in_shell(prefix, job):
    command = ["sh", "-c", f'{prefix} "$@"', "sh", sys.executable, "-m", "npylens", "convert", *job]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


@needs_unix
def test_a_limit_on_file_size_is_named():
    assert "limits file sizes" in in_shell("ulimit -f 1000;", JOBS["one npy"].split())
    assert not os.path.exists("place/out.npy")


@needs_unix
def test_a_read_only_folder_is_refused():
    os.mkdir("place", 0o555)
    # Without its capabilities, root obeys permissions like anyone else.
    prefix = "setpriv --bounding-set=-all --inh-caps=-all" if os.geteuid() == 0 else ""
    assert "is read-only" in in_shell(prefix, JOBS["tfrecord"].split())
    assert not os.listdir("place")
