"""What version 1.1 offers and writes, which every later release must keep.

The files in tests/version1_1 were written by that version, as if in the folder ORIGIN. Never make
them again: add new ones. The cache has none, since no release reads another's.
"""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import npylens
import surface
from manual import ROOT
from npylens.app.findings_file import save_findings
from npylens.app.work.document import Document
from npylens.app.work.store import Store, work_folder
from npylens.cli import command
from npylens.conversion.run import unfinished
from npylens.opening.source import Source
from support import assert_same, cli, contents

FIXTURES = ROOT / "tests" / "version1_1"
ORIGIN = "/data/version1_1"
PROMISED = json.loads((FIXTURES / "interface.json").read_text())


@pytest.fixture(autouse=True)
def here():
    shutil.copytree(FIXTURES, ".", dirs_exist_ok=True)


def moved(text):
    """JSON whose paths lead to the copy."""

    def fix(values):
        path = values.get("path")
        if isinstance(path, str) and path.startswith(ORIGIN):
            values["path"] = os.path.abspath("." + path.removeprefix(ORIGIN))
        return values

    return json.loads(text, object_hook=fix)


def values_of(data):
    return {
        name: ([row.tolist() for row in data[name][:]], data.entry(name).class_names)
        for name in data
    }


def test_the_public_surface_is_just_what_was_released():
    """An addition needs the interface.json of a new release. This one then stays as its least."""
    assert sorted(npylens.__all__) == sorted([*PROMISED["calls"], *PROMISED["classes"]])
    assert [name for name in dir(npylens) if name[0] != "_"] == sorted(npylens.__all__)
    assert {name: surface.signature(name) for name in PROMISED["calls"]} == PROMISED["calls"]
    data = npylens.open("photos")
    for name, instance in ("Dataset", data), ("Column", data["image"]):
        assert set(PROMISED["classes"][name]) <= set(dir(instance))
    assert {name: sorted(surface.flags(name)) for name in command.commands} == PROMISED["flags"]
    assert surface.choices() == PROMISED["choices"]


@pytest.mark.parametrize("line", PROMISED["json"])
def test_the_commands_print_the_fields_that_were_released(line):
    printed = json.loads(cli(*line.split(), "--json")[0])
    assert sorted(surface.fields(printed)) == PROMISED["json"][line]


@pytest.mark.parametrize("to", ["tfrecord", "parquet", "webdataset", "images"])
def test_pictures_of_many_sizes_open_with_their_splits_and_classes(to):
    npylens.verify(f"outputs/photos-{to}")
    data = npylens.open(f"outputs/photos-{to}")
    assert list(data.splits) == ["train", "test"] and data["image"].row_shape == (None, None, 3)
    for split in data.splits:
        part, files = data.split(split), sorted(Path("photos", split).glob("*/*.png"))
        names = part.entry("label").class_names
        assert [names[label] for label in part["label"][:]] == [file.parent.name for file in files]
        for picture, file in zip(part["image"][:], files, strict=True):
            with Image.open(file) as source:
                assert_same(picture, source)


@pytest.mark.parametrize("to", ["tfrecord", "parquet", "webdataset"])
def test_varying_rows_and_text_open_and_a_split_may_lack_a_column(to):
    npylens.verify(f"outputs/tables-{to}")
    data = npylens.open(f"outputs/tables-{to}")
    assert data.splits == {"train": range(3), "test": range(3, 5)}
    assert [row.tolist() for row in data["tokens"][:]] == [[1, 2, 3], [4], [5, 6], [7, 8], [9]]
    assert data["note"][:].tolist() == ["é", "two words", "c", "d", "e"]
    assert data["train_label"][:].tolist() == [0, 1, 1] and "label" not in data.split("test")


def test_npy_shards_open_as_the_arrays_that_they_were():
    npylens.verify("outputs/arrays-npy")
    data = npylens.open("outputs/arrays-npy")
    assert list(data) == ["train_x", "train_y", "test_x", "test_y"]
    for name in data:
        assert_same(data[name][:], np.load(f"arrays/{name}.npy"))


@pytest.mark.parametrize("name", ["steps", "pictures", "table", "axis"])
def test_a_recipe_gives_the_rows_that_it_gave_then(name):
    Path("job.json").write_text(json.dumps(moved(Path(f"recipes/{name}.json").read_bytes())))
    cli("run", "job.json", "-o", "again")
    npylens.verify(f"outputs/{name}")
    assert values_of(npylens.open("again")) == values_of(npylens.open(f"outputs/{name}"))


def test_a_stopped_job_resumes_without_writing_its_pictures_again():
    assert unfinished(Path("unfinished")).recipe.output.to == "images"
    journal = Path("unfinished/npylens.unfinished")
    first, rest = journal.read_bytes().split(b"\n", 1)
    # A copy has other inodes and times than the files that the job began with.
    job = moved(first) | {"identities": []}
    for file in job["inputs"]:
        file["modified_ns"] = os.stat(file["path"]).st_mtime_ns
    journal.write_bytes(json.dumps(job).encode() + b"\n" + rest)
    os.utime("unfinished/train.partial/cat/00000.png", (1e9, 1e9))
    assert "Resuming" in cli("convert", "photos", "--to", "images", "-o", "unfinished")[1]
    assert os.stat("unfinished/train/cat/00000.png").st_mtime == 1e9
    cli("verify", "unfinished", "--values")


def test_saved_work_is_found_and_read_whole():
    shutil.copytree("work", work_folder())
    store = Store([Source(f"{ORIGIN}/arrays")], npylens.open("arrays"), Document())
    work = store.held(Document()).document
    edits = {
        (*place, row): work.edits[place].text_at(at)
        for place in work.edits
        for at, row in enumerate(work.edits[place].rows.tolist())
    }
    relabelled = {("train", "y", 0): "dög", ("train", "y", 3): "dög", ("test", "y", 2): "cat"}
    assert edits == {("train", "", 1): "", **relabelled}
    assert (work.roles, work.renames) == ({"patient": "vector"}, {("y", "emu"): "bird"})
    assert work.class_names == {"y": ("cat", "dög", "emu")}
    rejected = {tuple(place): work.rejected[place].rows.tolist() for place in work.rejected}
    assert rejected == {("train", "outlier"): [9]}
    steps = [(form.step(), form.is_fix) for form in work.draft.forms]
    assert steps == [(npylens.Drop(("duplicate",)), True), (npylens.Where("age>=14"), False)]
    assert (work.draft.output.to, work.draft.seed) == ("parquet", 7)


def test_a_file_of_edits_applies():
    data = npylens.open("arrays", classes={"y": ["cat", "dög", "emu"]})
    labels = np.concatenate([np.load("arrays/train_y.npy"), np.load("arrays/test_y.npy")])
    labels[[0, 3, 22]] = 1, 1, 0
    assert_same(npylens.apply(data, [npylens.Edits("edits.csv")])["y"][:], np.delete(labels, 1))


def test_scores_and_findings_keep_their_form_and_may_be_saved_over():
    def forms():
        with np.load("scores.npz") as scores:
            return {(name, array.dtype, array.shape) for name, array in scores.items()}

    def exact(report):
        found = (each for each in report["findings"] if "scores" not in each)
        return [(each["kind"], each["split"], each["rows"], each["fix"]) for each in found]

    before, then = forms(), json.loads(contents(".")["findings.json"])
    now = npylens.check(npylens.open("arrays"), similar=True, scores="scores.npz", map=True)
    assert before <= forms() and surface.fields(then) <= surface.fields(now)
    assert exact(then) == exact(now) != []
    save_findings([], Path("findings.json"))
