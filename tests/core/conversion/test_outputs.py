"""Resuming, replacing and verifying, with jobs stopped from inside the process."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

import npylens
from npylens.base.errors import Cancelled, ChangedOnDisk
from npylens.base.progress import Progress
from npylens.base.threads import Threads, Work
from npylens.conversion import run
from npylens.conversion.plan import make_plan
from npylens.conversion.recipe import Recipe
from npylens.formats.npy import writer as npy
from npylens.formats.writing import Output
from npylens.opening.source import Source
from npylens.steps import cast
from support import assert_same, cli, contents, needs_links, pictures, refusal, saved

SHARD = "data-train.tfrecord-0000{}-of-00008"
TFRECORD = "--to", "tfrecord", "--shards", 8


@pytest.fixture(autouse=True)
def source(monkeypatch):
    monkeypatch.setattr(npy, "PIECE_BYTES", 10_000)
    saved(x=pictures(800, 10, 10))


def recipe(path="out", steps=(), overwrite=False):
    kind = ("npy", None) if path.endswith(".npy") else ("tfrecord", 8)
    return Recipe((Source("x.npy"),), Output(path, *kind, overwrite=overwrite), steps)


def run_with(job, midway=None):
    """Calls `midway(progress)` once, with about two thirds written. Returns the bytes written."""
    statuses = []

    def listen(status):
        nonlocal midway
        if status.phase == "Writing":
            statuses.append(status)
            if midway and status.done > 0.7 * status.total:
                action, midway = midway, None
                action(progress)

    progress = Progress(listen)
    work = Work(progress, Threads(1))
    run.run_plan(make_plan(job, work), work)
    return statuses[-1].done - statuses[0].done


def stop(job):
    with pytest.raises(Cancelled):
        run_with(job, Progress.cancel)


@pytest.mark.parametrize("name", ["out", "out.npy"])
def test_a_cancelled_job_resumes_to_the_same_bytes(name):
    steps = npylens.Normalise("x", "standard"), npylens.Shuffle()
    whole = run_with(recipe(f"calm/{name}", steps))
    stop(recipe(f"stopped/{name}", steps))
    assert "unfinished" in refusal("verify", f"stopped/{name}")
    assert not Path("stopped/out.npy").exists()
    assert 0 < run_with(run.unfinished(Path("stopped", name)).recipe) < 0.7 * whole
    assert contents("stopped") == contents("calm")


def test_finished_shards_are_kept_and_damaged_ones_made_again():
    run_with(recipe("calm"))
    stop(recipe())
    kept = Path("out", SHARD.format(0)).stat()
    Path("out", SHARD.format(1)).write_bytes(b"damaged")
    Path("out", SHARD.format(2)).unlink()
    with open("out/npylens.unfinished", "ab") as journal:
        journal.write(b'\n{"name": "torn')
    assert "Resuming" in cli("convert", "x.npy", "-o", "out", *TFRECORD)[1]
    assert contents("out") == contents("calm")
    assert Path("out", SHARD.format(0)).stat().st_mtime_ns == kept.st_mtime_ns


def test_old_and_new_are_never_mixed():
    stop(recipe())
    assert "changed in its steps" in refusal(
        "convert", "x.npy", "-o", "out", *TFRECORD, "--shuffle"
    )
    saved(x=pictures(799, 10, 10, seed=1))
    assert "x.npy has changed" in refusal("convert", "x.npy", "-o", "out", *TFRECORD)
    assert "discarded" in cli("convert", "x.npy", "-o", "out", "--overwrite")[1]
    assert sorted(os.listdir("out")) == ["npylens.json", "x.npy"]
    assert_same(np.load("out/x.npy"), np.load("x.npy"))


@pytest.mark.parametrize("name", ["out", "out.npy"])
def test_overwriting_keeps_the_old_output_until_the_new_one_is_whole(name):
    run_with(recipe(f"place/{name}"))
    old = contents("place")
    stop(recipe(f"place/{name}", (npylens.Shuffle(),), overwrite=True))
    npylens.verify(f"place/{name}", values=True)
    run.discard(Path("place", name))
    assert contents("place") == old
    stop(recipe(f"place/{name}", (npylens.Shuffle(),), overwrite=True))
    run_with(run.unfinished(Path("place", name)).recipe)
    run_with(recipe(f"calm/{name}", (npylens.Shuffle(),)))
    assert contents("place") == contents("calm")


def test_overwriting_removes_only_what_npylens_wrote():
    cli("convert", "x.npy", "-o", "out", "--split", "train=0.5,val=0.5")
    Path("out/val/notes.txt").write_text("mine")
    cli("convert", "x.npy", "-o", "out", "--overwrite")
    assert list(contents("out")) == ["npylens.json", "val/notes.txt", "x.npy"]
    Path("out/load.py").write_text("mine")
    assert "did not write it" in refusal("convert", "x.npy", "-o", "out", "--overwrite", *TFRECORD)
    manifest = Path("out/npylens.json")
    manifest.write_text(manifest.read_text().replace('"x.npy"', '"../x.npy"'))
    assert "outside its own folder" in refusal("convert", "x.npy", "-o", "out", "--overwrite")


def test_discarding_leaves_nothing_behind():
    stop(recipe())
    run.discard(Path("out"))
    assert os.listdir() == ["x.npy"]


@pytest.mark.parametrize("link", [os.link, pytest.param(os.symlink, marks=needs_links)])
@pytest.mark.parametrize("name", ["a.npy", "a.npy.partial", "a.npylens.lock"])
def test_no_link_lets_an_output_replace_an_input(link, name):
    link("x.npy", name)
    assert "replace the input" in refusal("convert", "x.npy", "-o", "a.npy", "--overwrite")
    assert_same(np.load("x.npy"), pictures(800, 10, 10))


def test_an_output_cannot_be_converted_onto_itself():
    cli("convert", "x.npy", "-o", "out")
    assert "replace the input" in refusal("convert", "out", "-o", "out", "--overwrite", *TFRECORD)


def test_two_jobs_cannot_write_one_output():
    def second_job(_):
        with pytest.raises(npylens.NpylensError, match="Another job"):
            run_with(recipe())
        with pytest.raises(npylens.NpylensError, match="Another job"):
            run.discard(Path("out"))

    run_with(recipe(), second_job)
    npylens.verify("out", values=True)


@pytest.mark.parametrize("steps", [(), (npylens.Shuffle(),)])
@pytest.mark.parametrize("name", ["out", "out.npy"])
@pytest.mark.parametrize(
    "harm",
    [
        lambda _: os.remove("x.npy"),
        lambda _: os.truncate("x.npy", 1000),
        lambda _: np.save("x.npy", pictures(800, 10, 10, seed=1)),
    ],
    ids=["deleted", "cut", "saved over"],
)
def test_a_source_that_changes_during_a_job_stops_it(harm, name, steps):
    os.utime("x.npy", (1e9, 1e9))
    with pytest.raises(ChangedOnDisk, match=r"x\.npy changed on disk"):
        run_with(recipe(name, steps), harm)
    assert "unfinished" in refusal("verify", name)


def test_a_bad_value_found_while_writing_leaves_no_output(monkeypatch):
    monkeypatch.setattr(cast, "_try_reading", lambda *_: None)
    saved(x=np.where(np.arange(50_000) == 40_000, 300, 1))
    assert "Row 40000" in refusal(
        "convert", "x.npy", "--dtype", "x=uint8", "--shuffle", "-o", "out"
    )
    assert os.listdir() == ["x.npy"]


def flip(path, offset):
    content = bytearray(Path(path).read_bytes())
    content[offset] ^= 1
    Path(path).write_bytes(content)


def test_verify_names_every_kind_of_damage():
    run_with(recipe())
    assert "800 rows" in cli("verify", "out")[0]
    os.chdir("out")
    os.remove(SHARD.format(0))
    os.truncate(SHARD.format(1), 10)
    flip(SHARD.format(2), 500)
    for old, new in (3, 9), (4, 3), (9, 4):
        os.rename(SHARD.format(old), SHARD.format(new))
    Path("data-train.tfrecord-00000-of-00001").touch()
    lines = refusal("verify", ".", "--quiet").splitlines()[1:-1]
    expected = "0-of-00008 is missing", "1-of-00008 is short", "2-of-00008 has a wrong checksum"
    expected += f"holds the data of {SHARD.format(4)}", SHARD.format(3), "is not part of"
    assert all(text in line for text, line in zip(expected, lines, strict=True))


@pytest.mark.parametrize("offset", [20, 45_000, -1])
def test_verify_finds_one_flipped_bit_in_an_npy(offset):
    run_with(recipe("out.npy"))
    flip("out.npy", offset)
    assert "out.npy has a wrong checksum" in refusal("verify", "out.npy")


@pytest.mark.parametrize("name", ["out", "out.npy"])
def test_verify_can_compare_every_value_with_the_source(name):
    run_with(recipe(name, (npylens.Normalise("x", "minmax"),)))
    assert "Every value matches" in cli("verify", name, "--values")[0]
    flip("x.npy", 128 + 543 * 100)
    cli("verify", name)
    assert "differs at row 543" in refusal("verify", name, "--values")


def test_the_manifest_says_what_the_output_was_made_from():
    cli("convert", "x.npy", "--normalise", "x=standard", "-o", "out")
    manifest = json.loads(Path("out/npylens.json").read_text())
    assert (manifest["format_version"], manifest["splits"]) == (1, {"train": 800})
    assert manifest["fitted"][0]["offsets"] == pytest.approx([np.load("x.npy").mean()])
    assert manifest["inputs"][0]["modified_ns"] == os.stat("x.npy").st_mtime_ns
    assert manifest["recipe"]["steps"][0]["method"] == "standard"
