"""Outputs, saved files and the cache, while another program has one of their files open."""

import errno
import os
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import npylens
from core.inputs import opened
from npylens.storage import cache, replacing
from npylens.storage.durable import write_atomically
from support import assert_same, cli, contents, pictures, refusal, saved


@pytest.fixture
def held_open(monkeypatch):
    """Really so on Windows. Elsewhere, the calls that it would refuse are made to fail."""
    monkeypatch.setattr(replacing, "OPEN_FILES_STAY", True)
    monkeypatch.setattr(replacing, "_PAUSES", (0, 0))

    def refusing(call, held):
        def refuse(*paths):
            if held in map(os.path.abspath, paths):
                raise PermissionError(errno.EACCES, "In use")
            return call(*paths)

        return refuse

    @contextmanager
    def hold(path):
        with open(path, "rb"), pytest.MonkeyPatch.context() as patch:
            for name in ("replace", "unlink") if os.name != "nt" else ():
                patch.setattr(os, name, refusing(getattr(os, name), os.path.abspath(path)))
            yield

    return hold


JOBS = {
    "one file": ("x.npy -o place/out.npy", "*.npy"),
    "manifest": ("x.npy y.npy -o place/out", "*.json"),
    "column": ("x.npy y.npy -o place/out", "y.npy"),
    "shard": ("x.npy y.npy --to tfrecord --shards 3 -o place/out", "*00002-of*"),
    "picture": ("x.npy y.npy --to images -o place/out", "*.png"),
}


@pytest.mark.parametrize("name", JOBS)
def test_an_open_file_leaves_the_older_output_whole_and_the_job_resumes(name, held_open):
    job, pattern = JOBS[name][0].split(), JOBS[name][1]
    x, again = pictures(30, 8, 8, 3), [*job, "--rows", "10:", "--overwrite"]
    saved(x=x, y=np.arange(30) % 3)
    cli("convert", *job)
    older, held = contents("place"), max(Path("place").rglob(pattern))
    with held_open(held):
        message = refusal("convert", *again)
    assert held.name in message and "open in another program" in message
    assert older.items() <= contents("place").items()
    assert "Resuming" in cli("convert", *again)[1]
    npylens.verify(job[-1], values=True)
    assert len(npylens.open(job[-1])) == 20


def test_a_file_that_is_opened_midway_lets_the_job_resume(held_open, monkeypatch):
    job = ["convert", *saved(x=pictures(30, 4), y=np.arange(30)), "-o", "out"]
    cli(*job)
    with held_open("out/y.npy"), pytest.MonkeyPatch.context() as patch:
        patch.setattr("npylens.conversion.destination.first_held", lambda _: None)
        assert "y.npy" in refusal(*job, "--rows", "10:", "--overwrite")
    assert "unfinished" in refusal("verify", "out")
    assert "Resuming" in cli(*job, "--rows", "10:", "--overwrite")[1]
    assert_same(np.load("out/y.npy"), np.arange(10, 30))


def test_a_brief_reader_is_outwaited(held_open, monkeypatch):
    Path("work.json").write_bytes(b"old")
    reader = held_open("work.json")
    reader.__enter__()
    monkeypatch.setattr(replacing.time, "sleep", lambda _: reader.__exit__(None, None, None))
    write_atomically(Path("work.json"), b"new")
    assert Path("work.json").read_bytes() == b"new"


def test_a_cache_entry_that_another_process_made_meanwhile_is_used(held_open, monkeypatch):
    Path("a.csv").write_text("a\n1\n2\n")
    opened("a.csv")
    (entry,) = Path(cache._folder()).iterdir()
    real, answers = cache._opened, iter([None])
    monkeypatch.setattr(cache, "_opened", lambda *given: next(answers, real(*given)))
    with held_open(entry):
        assert opened("a.csv")["a"][:].tolist() == [1, 2]
