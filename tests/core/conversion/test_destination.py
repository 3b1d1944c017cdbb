"""What a job may delete, write and go on with."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import npylens
from core.inputs import notes, opened, save_picture, save_shards, shapes
from npylens.base.errors import NpylensError
from npylens.conversion import resuming, run
from support import assert_same, cli, contents, needs_links, pictures, refusal, saved

X = pictures(10, 4)
SPLIT = ["x.npy", "--split", "train=0.8,val=0.2"]


@pytest.fixture(autouse=True)
def my_notes():
    saved(x=X)
    os.makedirs("mine/deep")
    Path("mine/notes.txt").write_text("keep")
    yield
    assert contents("mine") == {"notes.txt": b"keep"} and os.path.isdir("mine/deep")


def stopped(*job):
    """Leaves a job with its rows written, and no manifest."""

    def stop(*_):
        raise NpylensError("stopped")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run._Run, "_commit", stop)
        assert "stopped" in refusal("convert", *job)


def edit_journal(path, change):
    first, _, rest = Path(path).read_text().partition("\n")
    job = json.loads(first)
    change(job)
    Path(path).write_text(f"{json.dumps(job)}\n{rest}")


STRANGERS = ["link/notes.txt", "deep/../notes.txt", "link/deep/gone", "nul\0name"]


@needs_links
@pytest.mark.parametrize("name", STRANGERS)
@pytest.mark.parametrize("field", ["files", "names", "replaces"])
def test_overwrite_deletes_nothing_through_a_link(field, name):
    if field == "files":
        cli("convert", "x.npy", "-o", "out")
        manifest = json.loads(Path("out/npylens.json").read_text())
        manifest["files"].append({"name": name, "size": 4, "blocks": []})
        Path("out/npylens.json").write_text(json.dumps(manifest))
    else:
        stopped("x.npy", "-o", "out")
        edit_journal("out/npylens.unfinished", lambda job: job[field].append(name))
    os.symlink("../mine", "out/link")
    os.symlink("../mine/deep", "out/deep")
    cli("convert", "x.npy", "--rows", "0:3", "-o", "out", "--overwrite")
    assert_same(np.load("out/x.npy"), X[:3])


@pytest.mark.parametrize("field", ["names", "replaces"])
def test_a_single_file_deletes_nothing_beside_itself(field):
    stopped("x.npy", "-o", "out.npy")
    edit_journal("out.npylens.unfinished", lambda job: job[field].append("mine/notes.txt"))
    cli("convert", "x.npy", "-o", "out.npy", "--overwrite")
    assert_same(np.load("out.npy"), X)


@needs_links
def test_nothing_is_written_into_a_linked_folder():
    cli("convert", *SPLIT, "-o", "out")
    shutil.rmtree("out/val")
    os.symlink("../mine", "out/val")
    assert "val leads through a link" in refusal("convert", *SPLIT, "-o", "out", "--overwrite")


@pytest.mark.parametrize("link", [pytest.param(os.symlink, marks=needs_links), os.link])
def test_a_resumed_job_writes_through_no_link(link):
    stopped("x.npy", "-o", "out")
    os.remove("out/x.npy")
    link(os.path.abspath("mine/notes.txt"), "out/x.npy.partial")
    cli("convert", "x.npy", "-o", "out")
    assert_same(np.load("out/x.npy"), X)


@needs_links
@pytest.mark.parametrize("name", ["npylens.lock", "npylens.unfinished"])
def test_a_linked_lock_or_journal_is_refused(name):
    stopped("x.npy", "-o", "out")
    os.replace("out/npylens.unfinished", "journal")
    shutil.copy("journal", "out/npylens.unfinished")
    Path("out", name).unlink(missing_ok=True)
    os.symlink("../journal", f"out/{name}")
    assert "through a link" in refusal("convert", "x.npy", "-o", "out")


def test_a_replaced_input_of_the_same_size_and_time_is_not_resumed():
    os.utime("x.npy", (1e9, 1e9))
    stopped("x.npy", "-o", "out")
    saved(new=X[::-1])
    os.utime("new.npy", (1e9, 1e9))
    os.replace("new.npy", "x.npy")
    assert "x.npy has changed" in refusal("convert", "x.npy", "-o", "out")
    cli("convert", "x.npy", "-o", "out", "--overwrite")
    assert_same(np.load("out/x.npy"), X[::-1])


@pytest.mark.parametrize("alike", [True, False])
def test_a_journal_of_version_1_resumes_if_its_bytes_are_still_right(alike, monkeypatch):
    def as_version_1(job):
        del job["identities"]
        job["npylens_version"] = "1.0.0"

    stopped("x.npy", "-o", "out")
    edit_journal("out/npylens.unfinished", as_version_1)
    monkeypatch.setattr(run, "VERSION", "9.0.0")
    monkeypatch.setattr(resuming, "VERSION", "9.0.0")
    if not alike:  # As if this version read other values from the source.
        time = os.stat("x.npy").st_mtime_ns
        saved(x=X[::-1])
        os.utime("x.npy", ns=(time, time))
    os.link("out/x.npy", "first")
    cli("convert", "x.npy", "-o", "out")
    assert os.path.samefile("first", "out/x.npy") == alike
    assert_same(np.load("out/x.npy"), np.load("x.npy"))


def photos():
    for number, picture in enumerate(pictures(6, 4, 4)):
        save_picture(f"d/{'ab'[number % 2]}/{number}.png", picture)


@pytest.mark.parametrize(
    "make, job",
    [
        (photos, "d -o d/out"),
        (photos, "d --to tfrecord -o d/a/out"),
        (photos, "d --split train=0.5,val=0.5 -o d/out"),
        (photos, "d --columns d -o d/all.npy"),
        (photos, "d/**/* -o d/out"),
        (lambda: save_shards([X, X], "d/{}.npy"), "d -o d/2.npy"),
        (lambda: save_shards([X, X], "d/{}.npy"), "d/*.npy -o d/all.npy"),
        (lambda: save_shards([X, X], "d/a/{}.npy"), "d/*/*.npy -o d/out"),
    ],
)
def test_an_output_inside_its_source_resumes_and_is_no_part_of_it(make, job):
    make()
    source, *_, output = job = job.split()
    before = opened(source)
    stopped(*job)
    assert "Resuming" in cli("convert", *job)[1]
    npylens.verify(output, values=True)
    after = opened(source)
    assert shapes(after) == shapes(before) and "made by npylens" in notes(after)
    assert [e.class_names for e in after.entries.values()] == [
        e.class_names for e in before.entries.values()
    ]
    if source == "d":
        os.rename("d", "moved")
        assert list(shapes(opened("moved")).values()) == list(shapes(before).values())


def test_other_outputs_in_a_folder_are_data():
    cli("convert", "x.npy", "-o", "d/a.npy")
    cli("convert", "d/a.npy", "-o", "d/b.npy")
    cli("convert", "x.npy", "-o", "e/out")
    assert list(opened("d")) == ["a", "b"] and list(opened("e")) == ["x"]


@pytest.mark.parametrize(
    "job",
    ["x.npy -o out.npy", "x.npy --to tfrecord --shards 2 -o out", " ".join(SPLIT) + " -o out"],
)
def test_every_file_is_synced_as_it_is_before_it_is_renamed(job, monkeypatch):
    synced, renamed, sync, replace = {}, [], os.fsync, os.replace

    def watched_sync(descriptor):
        sync(descriptor)
        for path in Path().rglob("*.partial"):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                synced[path.resolve()] = path.read_bytes()

    def watched_replace(old, new):
        if old == new:  # Asks Windows whether it is open elsewhere.
            return
        assert synced.pop(Path(old).resolve(), None) == Path(old).read_bytes(), old
        renamed.append(Path(os.path.relpath(new)).as_posix())
        replace(old, new)

    monkeypatch.setattr(os, "fsync", watched_sync)
    monkeypatch.setattr(os, "replace", watched_replace)
    for again in [], ["--overwrite"]:
        renamed.clear()
        cli("convert", *job.split(), "--workers", 1, *again)
        assert {name for name in contents(".") if name.startswith("out")} <= set(renamed)
        assert renamed[-1].endswith("npylens.json")
