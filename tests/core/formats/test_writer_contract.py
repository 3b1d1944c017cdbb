"""What every writer in the table promises."""

import json
import os
import pickle
from pathlib import Path

import numpy as np
import pytest

import npylens
from core.archive_files import pack
from core.inputs import save_picture
from npylens.app.loading_code import loading_code
from npylens.base.errors import Cancelled
from npylens.base.progress import Progress
from npylens.base.threads import Threads, Work
from npylens.conversion import run
from npylens.conversion.plan import make_plan
from npylens.conversion.recipe import Recipe
from npylens.formats.manifest import read_manifest
from npylens.formats.open_options import OpenOptions
from npylens.formats.writers import WRITERS
from npylens.formats.writing import Output
from npylens.opening.source import Source
from support import assert_same, cli, contents, pictures, refusal, saved

ROWS = 60
X, Y = pictures(ROWS, 9, 8, 3), (np.arange(ROWS) % 3).astype(np.uint8)
NAMES = ("zebra", "ant", "mole")
HOSTILE = ["../../up", "=1+1", "CON", "con", "a/b\\c", "", " ", ".", "'); 1/0 #", "x\ny", "é" * 200]
HALVES = (npylens.Split({"train": 0.5, "val": 0.5}),)
KINDS = {name: {"to": name} for name in WRITERS}
KINDS |= {
    f"{name} in shards": {"to": name, "shards": 4}
    for name, written in WRITERS.items()
    if "shards" in written.options
}


@pytest.fixture(params=KINDS)
def kind(request, monkeypatch):
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", os.environ["XDG_CACHE_HOME"])
    return KINDS[request.param]


def recipe(kind, path="out", steps=HALVES, overwrite=False):
    sources = tuple(map(Source, ["x.npy", "y.npy"]))
    output = Output(path, **kind, overwrite=overwrite)
    return Recipe(sources, output, steps, OpenOptions(classes={"y": NAMES}))


def write(job, workers=1, stop_at=2):
    """Stops once that share is written. Returns the share that was there at the start."""
    shares = []

    def listen(status):
        if status.phase == "Writing":
            shares.append(status.done / status.total)
            if shares[-1] > stop_at:
                progress.cancel()

    progress = Progress(listen)
    work = Work(progress, Threads(workers))
    run.run_plan(make_plan(job, work), work)
    assert shares[-1] == 1
    return shares[0]


def stop(job):
    with pytest.raises(Cancelled):
        write(job, stop_at=0.95)


def rows_of(folder):
    """The files that hold rows, largest first."""
    names = [name for name in contents(folder) if "train" in name]
    return sorted((Path(folder, name) for name in names), key=lambda p: -p.stat().st_size)


def loaded(folder):
    """The variables that an output's loading code leaves."""
    variables = {}
    exec(loading_code(Path(folder).absolute(), read_manifest(Path(folder))), variables)
    return variables


def pairs_in(batches):
    """Each row as (the bytes of x, y), from batches that are tuples or dicts."""
    pairs = []
    for batch in batches:
        x, y = (batch["x"], batch["y"]) if isinstance(batch, dict) else batch
        pairs += zip((np.asarray(row, np.uint8).tobytes() for row in x), map(int, y), strict=True)
    return sorted(pairs)


def test_a_stopped_job_resumes_to_the_same_bytes_with_any_number_of_workers(kind):
    saved(x=X, y=Y)
    steps = (*HALVES, npylens.Shuffle())
    write(recipe(kind, "calm", steps), workers=3)
    stop(recipe(kind, "out", steps))
    assert "unfinished" in refusal("verify", "out")
    assert "unfinished" in refusal("info", "out")
    assert write(run.unfinished(Path("out")).recipe) > 0.3
    assert contents("out") == contents("calm")


def test_work_that_was_damaged_in_between_is_done_again(kind):
    saved(x=X, y=Y)
    write(recipe(kind, "calm"))
    stop(recipe(kind))
    rows_of("out")[0].write_bytes(b"damaged")
    rows_of("out")[-1].unlink()
    write(recipe(kind))
    assert contents("out") == contents("calm")


def test_a_discarded_job_leaves_nothing(kind):
    saved(x=X, y=Y)
    stop(recipe(kind))
    run.discard(Path("out"))
    assert sorted(os.listdir()) == ["x.npy", "y.npy"]


def test_an_older_output_stays_until_the_new_one_is_whole(kind):
    saved(x=X, y=Y)
    write(recipe(kind))
    old, steps = contents("out"), (npylens.Shuffle(),)
    stop(recipe(kind, steps=steps, overwrite=True))
    npylens.verify("out", values=True)
    run.discard(Path("out"))
    assert contents("out") == old
    write(recipe(kind, steps=steps, overwrite=True))
    write(recipe(kind, "calm", steps))
    assert contents("out") == contents("calm")
    cli("convert", "x.npy", "-o", "out", "--overwrite")
    assert sorted(os.listdir("out")) == ["npylens.json", "x.npy"]


def test_an_output_is_never_converted_onto_itself(kind):
    saved(x=X, y=Y)
    write(recipe(kind))
    with pytest.raises(npylens.NpylensError, match="replace the input"):
        npylens.convert("out", "out", overwrite=True, **kind)
    npylens.verify("out")


def test_the_writer_travels_as_paths(kind):
    saved(x=X, y=Y)
    plan = make_plan(recipe(kind), Work())
    pickled, piece = pickle.dumps(plan.writer), plan.targets[0].pieces[0]
    assert X[3].tobytes() not in pickled
    here, there = (w.encode(piece, Progress()) for w in (plan.writer, pickle.loads(pickled)))
    assert b"".join(map(bytes, here)) == b"".join(map(bytes, there))


def test_verify_finds_a_changed_file_and_a_changed_value(kind):
    saved(x=X, y=Y)
    write(recipe(kind, steps=()))
    assert "Every value matches" in cli("verify", "out", "--values")[0]
    changed = X.copy()
    changed[43, 0, 0, 0] ^= 1
    saved(x=changed)
    assert "differs at row 43" in refusal("verify", "out", "--values")
    write(recipe(kind, "halves"))
    for path in rows_of("halves")[0], rows_of("halves")[-1]:
        content = path.read_bytes()
        path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
        assert f"{path.name} has a wrong checksum" in refusal("verify", "halves")
        path.unlink()
        assert f"{path.name} is missing" in refusal("verify", "halves")
        path.write_bytes(content)


@pytest.mark.parametrize("shape", [(8, 8), (9, 8, 1), (9, 8, 3)])
def test_it_reopens_with_its_roles_class_names_and_splits(kind, shape):
    rng = np.random.default_rng(0)
    columns = {
        "x": pictures(64, *shape),
        "y": (np.arange(64) % 3).astype(np.int16),
        "regions": pictures(64, 9, 8) % 4,
        "target": rng.normal(size=(64, 5)).astype(np.float32),
        "weight": np.where(np.arange(64) == 5, np.nan, rng.normal(size=64)),
        "flag": np.arange(64) % 2 == 0,
        "count": np.arange(64, dtype=np.uint64) + 2**63,
        "words": np.array([f"wörd {row:03}" for row in range(64)]),
    }
    options = {"classes": {"y": NAMES}, "role": {"regions": "mask", "flag": "vector"}}
    sources = dict(zip(columns, saved(**columns), strict=True))
    npylens.convert(sources, "out", steps=HALVES, **options, **kind)
    npylens.verify("out", values=True)
    wanted = npylens.apply(npylens.open(sources, **options), HALVES)
    data = npylens.open("out")
    assert data.splits == wanted.splits and not data.notes
    for split in data.splits:
        assert list(data.split(split)) == list(columns)
        for name, entry in wanted.split(split).entries.items():
            got = data.split(split).entry(name)
            assert_same(got.column[:], entry.column[:])
            assert (got.role, got.class_names) == (entry.role, entry.class_names)


def test_only_what_version_1_wrote_has_its_manifest_format(kind):
    saved(x=X, y=Y)
    write(recipe(kind))
    known = kind["to"] == "tfrecord" or kind == {"to": "npy"}
    assert json.loads(Path("out/npylens.json").read_text())["format_version"] == 2 - known


@pytest.mark.parametrize("rows", [0, 1, 3])
def test_few_rows_are_written_too(kind, rows):
    npylens.convert(saved(x=X[:rows], y=Y[:rows]), "out", **kind)
    npylens.verify("out", values=True)
    assert_same(npylens.open("out")["x"][:], X[:rows])


def test_a_split_may_lack_a_column(kind):
    npylens.convert(saved(x_train=X[:40], y_train=Y[:40], x_test=X[40:]), "out", **kind)
    npylens.verify("out", values=True)
    data = npylens.open("out")
    assert (list(data.split("train")), list(data.split("test"))) == (["x", "y"], ["x"])
    assert_same(data.split("test")["x"][:], X[40:])
    variables = loaded("out")
    assert len(pairs_in(variables["batches"])) == 40 and list(variables["test_batches"])


def test_rows_that_vary_are_written_or_refused_by_name(kind):
    photos = [pictures(8 + row % 3, 8 + row % 5, 3, seed=row) for row in range(12)]
    signals = [np.full((1 + row % 4, 2), row, np.float32) for row in range(12)]
    os.mkdir("signals")
    for row in range(12):
        save_picture(f"photos/{row}.png", photos[row])
        np.save(f"signals/{row}.npy", signals[row])
    jobs = {
        "photo": (photos, {"photo": "photos"}, {}),
        "signal": (signals, {"photo": "photos", "signal": "signals"}, {"stack": True}),
    }
    for name, (rows, sources, options) in jobs.items():
        options |= {"resize": (8, 8)} if options else {}
        try:
            npylens.convert(sources, name, **options, **kind)
        except npylens.NpylensError as error:
            assert f"rows of {name}" in error.message and not os.path.exists(name)
            continue
        npylens.verify(name, values=True)
        for got, wanted in zip(npylens.open(name)[name][:], rows, strict=True):
            assert_same(got, wanted)
        assert list(loaded(name)["batches"])


@pytest.mark.parametrize("as_text", [False, True])
def test_hostile_names_and_labels_stay_harmless(kind, as_text):
    numbers = np.arange(ROWS) % len(HOSTILE)
    labels = np.array(HOSTILE)[numbers] if as_text else numbers
    saved(x=X, y=labels)
    x, y = "../x'); 1/0 #", '=y "a.b"\\'
    options = {"role": {y: "class"}, "classes": {} if as_text else {y: tuple(HOSTILE)}}
    npylens.convert({x: "x.npy", y: "y.npy"}, "a/b/it's out", **options, **kind)
    names = list(contents("a/b/it's out"))
    assert len(contents(".")) == len(names) + 2 == len({name.lower() for name in names}) + 2
    for part in {part for name in names for part in name.split("/")}:
        assert part[0] != "." and part[-1] not in ". " and part.lower() != "con"
        assert not set(part) & set('<>:"\\|?*\n') and len(part.encode()) < 256
    npylens.verify("a/b/it's out", values=True)
    data = npylens.open("a/b/it's out")
    assert_same(data[y][:], labels)
    assert data.entry(y).class_names == (() if as_text else tuple(HOSTILE))
    assert list(loaded("a/b/it's out")["batches"])


def test_the_loading_code_feeds_every_row_with_its_label(kind):
    saved(x=X, y=Y)
    write(recipe(kind))
    wanted = npylens.apply(npylens.open("x.npy", "y.npy"), HALVES)
    variables = loaded("out")
    for split, variable in ("train", "batches"), ("val", "val_batches"):
        part = wanted.split(split)
        assert pairs_in(variables[variable]) == pairs_in([(part["x"][:], part["y"][:])])


def test_npy_shards_hold_the_same_rows_of_each_column():
    cli("convert", *saved(x=X, y=Y), "--shards", 7, "-o", "out")
    shards = {name: list(map(np.load, sorted(Path("out").glob(f"{name}-*.npy")))) for name in "xy"}
    assert [len(s) for s in shards["x"]] == [len(s) for s in shards["y"]] and len(shards["x"]) == 7
    assert_same(np.concatenate(shards["x"]), X)
    assert_same(np.concatenate(shards["y"]), Y)
    assert "names one" in refusal("convert", "x.npy", "--shards", 2, "-o", "one.npy")


def test_an_output_that_was_packed_opens_as_its_folder_does(kind):
    saved(x=X, y=Y)
    write(recipe(kind))
    wanted = npylens.open("out")
    for source in pack("a.zip", "out"), pack("a.tar", contents("out")), "a.zip/out":
        data = npylens.open(source)
        assert data.splits == wanted.splits and list(data) == list(wanted) and not data.notes
        assert data.entry("y").class_names == NAMES
        assert_same(data["x"][:], wanted["x"][:])
        assert_same(data["y"][:], wanted["y"][:])
    stop(recipe(kind, "half"))
    assert "unfinished" in refusal("info", pack("half.zip", "half"))
