"""Each format of arrays serves the rest of the program as an .npy does."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster

import npylens
from core.array_files import write_hdf5, write_idx, write_mat, write_zarr
from core.parquet_files import picture_file, write_table
from npylens.base.errors import Cancelled
from npylens.base.progress import Progress
from npylens.base.threads import Threads, Work
from npylens.conversion.plan import make_plan
from npylens.conversion.recipe import Recipe
from npylens.conversion.run import run_plan
from npylens.formats.writing import Output
from npylens.opening.source import Source
from support import assert_same, cli, contents, pictures, refusal, saved

X, Y = pictures(120, 12, 12, 3), (np.arange(120) % 4).astype(np.uint8)
X[77] = X[5]
ROWS_LAST = {"x": np.moveaxis(X, 0, 3), "y": Y[:, None]}
FORMATS = {
    "idx": lambda: [write_idx("in/x.gz", X), write_idx("in/y.idx", Y)],
    "hdf5": lambda: write_hdf5("in/a.h5", {"x": X, "y": Y}, compression="gzip"),
    "mat": lambda: write_mat("in/a.mat", ROWS_LAST, "7"),
    "mat 7.3": lambda: write_mat("in/a.mat", ROWS_LAST, "7.3"),
    "zarr": lambda: [write_zarr("in/x.zarr", X, chunks=(7, 6, 12, 3)), write_zarr("in/y.zarr", Y)],
    "parquet": lambda: write_table("in/a.parquet", {"x": list(map(picture_file, X)), "y": Y}, 50),
    "arrow": lambda: write_table("in/a.arrow", {"x": X, "y": Y}, 50),
}
STEPS = ["--split", "train=0.8,val=0.2", "--normalise", "x=standard", "--shuffle"]


@pytest.fixture(params=FORMATS, autouse=True)
def source(request):
    FORMATS[request.param]()


@pytest.fixture(scope="module")
def scheduler():
    place = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 100}
    with (
        LocalCluster(n_workers=1, threads_per_worker=2, **place) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client.scheduler.address


def rows_in(folder):
    return {name: data for name, data in contents(folder).items() if name.endswith(".npy")}


def test_statistics_health_and_loaders():
    for command, key in ("stats", "columns"), ("check", "findings"):
        ours, plain = (cli(command, *each, "--json")[0] for each in (["in"], saved(x=X, y=Y)))
        assert json.loads(ours)[key] == json.loads(plain)[key] != []
    data, plain = npylens.open("in"), npylens.open("x.npy", "y.npy")
    loaders = (npylens.to_numpy(each, "x", "y", shuffle=True) for each in (data, plain))
    for ours, theirs in zip(*loaders, strict=True):
        assert_same(ours[0], theirs[0])
        assert_same(ours[1], theirs[1])


def test_steps_on_a_cluster(scheduler):
    cli("convert", "in", *STEPS, "-o", "remote", "--scheduler", scheduler)
    cli("convert", *saved(x=X, y=Y), *STEPS, "-o", "plain")
    assert rows_in("remote") == rows_in("plain") and len(rows_in("plain")) == 4


def test_a_stopped_export_resumes_unless_its_source_changed():
    def stop(path):
        progress = Progress(lambda s: s.phase == "Writing" and s.done > s.total / 2 and cancel())
        cancel, work = progress.cancel, Work(progress, Threads(1))
        with pytest.raises(Cancelled):
            run_plan(make_plan(Recipe((Source("in"),), Output(path, "tfrecord", 6)), work), work)

    again = "convert", "in", "--to", "tfrecord", "--shards", 6, "-o"
    stop("out")
    stop("other")
    assert "esum" in cli(*again, "out")[1]
    assert_same(npylens.open("out")["x"][:], X)
    largest = max((path for path in Path("in").rglob("*") if path.is_file()), key=os.path.getsize)
    os.utime(largest, ns=(0, 0))
    assert "changed" in refusal(*again, "other")
