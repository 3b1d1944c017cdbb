"""What version 1 offers and writes, which every later release must keep.

The files in tests/version1 were written by version 1. Never make them again: add new ones.
"""

import inspect
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import npylens
from manual import ROOT, follow
from npylens.cli import command
from support import all_batches, assert_same, cli, loader_of, pictures, saved
from surface import flags

FIXTURES = ROOT / "tests" / "version1"
PROMISED = json.loads((FIXTURES / "interface.json").read_text())


@pytest.fixture
def old():
    return Path(shutil.copytree(FIXTURES, "old"))


def parameters(name):
    offered = getattr(npylens, name)
    return [
        str(parameter.replace(annotation=parameter.empty))
        for parameter in inspect.signature(offered).parameters.values()
    ]


def test_the_library_keeps_its_names_and_arguments():
    assert {*PROMISED["calls"], *PROMISED["classes"]} <= set(npylens.__all__)
    for name, promised in PROMISED["calls"].items():
        assert [found for found in parameters(name) if found in promised] == promised, name
    data = npylens.open({"x": FIXTURES / "series.npy"})
    for name, instance in ("Dataset", data), ("Column", data["x"]):
        assert set(PROMISED["classes"][name]) <= set(dir(instance))


def test_the_commands_keep_their_flags_and_json_fields():
    for name, promised in PROMISED["flags"].items():
        assert set(promised) <= set(flags(name)), name
    for name, promised in PROMISED["json"].items():
        printed = json.loads(cli(name, FIXTURES / "series.npy", "--json")[0])
        assert set(promised) <= set(printed["columns"]["series"]), name


def test_the_manual_names_everything_that_is_public():
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    public = [*npylens.__all__, *(flag for name in command.commands for flag in flags(name))]
    assert [name for name in public if name not in manual] == []


def test_the_examples_in_the_reference_run():
    images, labels = pictures(40, 8, 8), np.arange(40) % 4
    saved(images=images, labels=labels, train_x=images, train_y=labels)
    saved(test_x=images[:5], test_y=labels[:5])
    made = follow("docs/python.md")[0]
    assert len(made["val"]) == 4 and made["boxes"].row_shape == (None, 4)
    assert made["both"].splits == {"train": range(40), "test": range(40, 45)}
    assert list(made["both"]) == ["train_x", "train_y", "test_x", "test_y"]
    visits = (f"{row // 4},{10 + row},{60 + row % 7},{row % 2}" for row in range(48))
    Path("visits.csv").write_text("\n".join(["patient,age,weight,outcome", *visits]))
    assert len(follow("docs/steps.md")[0]["val"]) == len(np.load("fold1/val/y.npy")) == 8
    follow("docs/commands.md")
    assert_same(np.load("test/x.npy"), np.load("train/x.npy")[:5])
    shutil.rmtree("records")
    recipe = (ROOT / "docs/commands.md").read_text("utf-8").split("```json")[1].split("```")[0]
    Path("recipe.json").write_text(recipe)
    assert "Wrote 40 rows" in cli("run", "recipe.json")[0]


def test_the_examples_in_the_readme_run():
    saved(X_train=pictures(40, 8, 8), y_train=np.arange(40) % 4)
    variables, printed = follow("README.md")
    assert "Wrote 40 rows" in printed
    assert all_batches(variables["batches"])[0].max() == 1


def test_a_version_1_tfrecord_export_opens_and_its_recipe_gives_the_same_rows(old):
    cli("run", old / "recipe.json", "-o", "new")
    npylens.verify(old / "records")
    opened = npylens.open(old / "records")
    for split in "train", "val":
        written = all_batches(loader_of(old / "records")(split))
        again = all_batches(loader_of("new")(split))
        for name in "x", "y", "t":
            np.testing.assert_allclose(again[name], written[name], 1e-6, strict=True)
            assert_same(opened[f"{split}_{name}"][:], written[name])
        assert opened[f"{split}_word"][:].tolist() == [word.decode() for word in again["word"]]


def test_a_version_1_npy_output_opens_and_its_recipe_gives_the_same_rows(old):
    cli("run", old / "windows.json", "-o", "new")
    npylens.verify(old / "arrays")
    rows = np.arange(0, 20, 5)[:, None] + np.arange(4)
    expected = np.load(old / "pictures.npy")[rows, 2].reshape(4, 4, 8) / np.float32(255)
    for folder in old / "arrays", "new":
        assert_same(npylens.open(folder)["x"][:], expected)
        assert_same(npylens.open(folder)["t"][:], np.load(old / "series.npy")[4::5])


def test_numbers_fitted_by_version_1_still_apply(old):
    sources = {"x": old / "pictures.npy", "y": old / "labels.npy", "t": f"{old}/series.npy::1"}
    data = npylens.open(sources, role={"x": "image:chw"})
    data = npylens.apply(data, [npylens.RowRange(0, 1), npylens.Fitted(str(old / "records"))])
    fitted = json.loads((old / "records/npylens.json").read_text("utf-8"))["fitted"][2]
    picture = np.load(old / "pictures.npy")[0].transpose(1, 2, 0)[..., ::-1]
    expected = (picture - fitted["offsets"]) / fitted["divisors"]
    np.testing.assert_allclose(data["x"][0], expected, atol=1e-6)
    assert data["y"][0].tolist() == [1, 0]
