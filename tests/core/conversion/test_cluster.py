"""A real Dask cluster of worker processes on loopback."""

import os
import socket
import sys
from contextlib import contextmanager

import numpy as np
import psutil
import pytest
from distributed import Client, LocalCluster

import npylens
from core.archive_files import KINDS, pack, png
from core.archive_files import npy as npy_bytes
from npylens.base.errors import Cancelled
from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.conversion import cluster as npylens_cluster
from npylens.conversion.plan import make_plan
from npylens.conversion.recipe import Recipe
from npylens.conversion.run import run_plan
from npylens.formats.npy import writer as npy
from npylens.formats.writers import WRITERS
from npylens.formats.writing import Output
from npylens.opening.source import Source
from npylens.storage.files import File
from support import assert_same, cli, contents, pictures, refusal, saved

STEPS = (
    npylens.Split({"train": 0.8, "val": 0.2}),
    npylens.Normalise("x", "standard"),
    npylens.Shuffle(),
)


@pytest.fixture(scope="module")
def client():
    place = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 100}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **place) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(autouse=True)
def source(monkeypatch):
    monkeypatch.setattr(npy, "PIECE_BYTES", 1 << 20)
    saved(x=pictures(2000, 20, 20, 3), y=np.arange(2000))


def convert(path, scheduler=None, midway=None):
    def listen(status):
        nonlocal midway
        if midway and status.phase == "Writing" and status.done > status.total / 4:
            action, midway = midway, None
            action(progress)

    progress = Progress(listen)
    recipe = Recipe((Source("x.npy"), Source("y.npy")), Output(path, "tfrecord", 12), STEPS)
    with npylens_cluster.workers_for(None, scheduler) as workers:
        work = Work(progress, workers)
        run_plan(make_plan(recipe, work), work)
    assert midway is None


def test_npy_output_is_that_of_a_local_run(client):
    job = "convert", "x.npy", "y.npy", "--normalise", "x=standard", "--shuffle", "-o"
    cli(*job, "local")
    before = client.run(lambda dask_worker: dask_worker.state.executed_count)
    cli(*job, "remote", "--scheduler", client.scheduler.address)
    after = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(after.values()) - sum(before.values()) > 10
    assert contents("remote") == contents("local")


@pytest.mark.parametrize("to", WRITERS)
def test_every_format_is_written_as_in_a_local_run(client, to):
    saved(x=pictures(40, 9, 8, 3), y=np.arange(40) % 3)
    job = "convert", "x.npy", "y.npy", "--split", "train=0.5,val=0.5", "--shuffle", "--to", to
    cli(*job, "-o", "local")
    cli(*job, "-o", "remote", "--scheduler", client.scheduler.address)
    assert contents("remote") == contents("local")


def test_health_findings_are_dropped_as_in_a_local_run(client):
    saved(x=pictures(1000, 20, 20, 3).repeat(2, axis=0))
    cli(
        "convert",
        "x.npy",
        "--drop",
        "duplicate",
        "-o",
        "a.npy",
        "--scheduler",
        client.scheduler.address,
    )
    assert_same(np.load("a.npy"), np.load("x.npy")[::2])


def test_a_cancelled_job_resumes(client):
    convert("local")
    with pytest.raises(Cancelled):
        convert("remote", client.scheduler.address, Progress.cancel)
    assert "unfinished" in refusal("verify", "remote")
    convert("remote", client.scheduler.address)
    assert contents("remote") == contents("local")


def test_a_killed_worker_changes_nothing(client):
    convert("local")
    victim = psutil.Process(min(client.run(os.getpid).values()))
    convert("remote", client.scheduler.address, lambda _: victim.kill())
    assert contents("remote") == contents("local")
    client.wait_for_workers(2)


@contextmanager
def on_one_worker(client, change, undo):
    worker = [min(client.nthreads())]
    client.run(change, workers=worker)
    try:
        yield worker[0]
    finally:
        client.run(undo, workers=worker)


def test_another_version_is_reported_before_the_work_starts(client):
    version = npylens.__version__
    with on_one_worker(
        client,
        lambda: setattr(npylens, "__version__", "0.1"),
        lambda: setattr(npylens, "__version__", version),
    ) as worker:
        message = refusal("convert", "x.npy", "-o", "out", "--scheduler", client.scheduler.address)
    assert f"{worker} has npylens 0.1" in message
    assert sorted(os.listdir()) == ["x.npy", "y.npy"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a path that differs by process")
def test_files_that_workers_cannot_see_are_reported(client, tmp_path):
    workers = npylens_cluster.Cluster(client, "test")
    workers.require_access([File.at("x.npy")], tmp_path)
    with pytest.raises(npylens.NpylensError, match=r"cannot see /proc/self/cwd/x\.npy"):
        workers.require_access([File.at("/proc/self/cwd/x.npy")], tmp_path)
    with pytest.raises(npylens.NpylensError, match="cannot write in /proc/self/cwd"):
        workers.require_access([], "/proc/self/cwd")


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(npylens_cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        assert f"scheduler at {address}" in refusal(
            "convert", "x.npy", "-o", "o", "--scheduler", address
        )


@pytest.mark.parametrize("kind", KINDS)
def test_workers_read_archives_and_shards_in_place(client, kind):
    images = pictures(30, 9, 8, 3)
    members = {f"photos/{row}.png": png(image) for row, image in enumerate(images)}
    pack(kind, members | {"array": npy_bytes(images)})
    remote = {"scheduler": client.scheduler.address, "overwrite": True}
    for inside in "photos", "array":
        npylens.convert({"x": f"{kind}/{inside}"}, "shards", to="webdataset", shards=3, **remote)
        npylens.convert("shards", "out", **remote)
        assert_same(np.load("out/x.npy"), images)
