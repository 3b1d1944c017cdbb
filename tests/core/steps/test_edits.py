"""--edits against plain numpy and dicts."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import npylens
from npylens import Edits, NpylensError
from npylens.data.edit_table import EditTable, Patch, Place
from npylens.data.patched import Skipping
from npylens.steps.edits_file import edits_csv, read_edits
from npylens.storage.files import File
from support import assert_same, cli, pictures, refusal, saved

X, Y = pictures(12, 4, 4), np.arange(12, dtype="u1") % 3
NAMES = "--classes", "y=cat,dog,émeu"
CLEAN = "row,column,value\n0,y,2\n4,y,cat\n5,,\n7,y,émeu\n"
TEXTS = st.dictionaries(st.integers(0, 30), st.sampled_from(["", "a", "b", "c"]))


def written(text, encoding="utf-8"):
    Path("e.csv").write_bytes(text.encode(encoding))
    return "e.csv"


def as_dict(patch):
    return {row: patch.text_at(place) for place, row in enumerate(patch.rows.tolist())}


@given(TEXTS, TEXTS)
def test_patches_update_and_differ_as_dicts_do(old, new):
    first, second = Patch.of(old), Patch.of(new)
    merged, way = first.updated(second), first.way_to(second)
    assert list(as_dict(merged).items()) == sorted((old | new).items())
    assert as_dict(first.updated(way)) == new
    assert way.rows.tolist() == [row for row in sorted(old | new) if old.get(row) != new.get(row)]


@given(st.sets(st.integers(0, 39)))
def test_skipping_lists_the_other_rows(skipped):
    column = Skipping(range(100, 140), np.array(sorted(skipped), np.int64))
    assert column[:].tolist() == [100 + row for row in range(40) if row not in skipped]


@given(st.lists(st.text("=+-@' ,\"a1é\n", max_size=5), min_size=1, max_size=6))
def test_any_text_survives_the_file_and_is_no_formula(texts):
    table = EditTable({Place("=a", "@y"): Patch.of(dict(enumerate(texts)))})
    Path("e.csv").write_bytes(edits_csv(table))
    read_edits.cache_clear()
    assert as_dict(read_edits(File.at("e.csv"))[Place("=a", "@y")]) == dict(enumerate(texts))
    with open("e.csv", encoding="utf-8-sig", newline="") as file:
        cells = [cell for line in csv.reader(file) for cell in line]
    assert all(c[1:].isdigit() for c in cells if c.lstrip().startswith(("=", "+", "-", "@")))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN, "utf-16"),
        (CLEAN.replace(",", ";").replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t").upper(), "utf-8"),
        ("My fixes, checked\n\n" + CLEAN.replace("\n", "\n,,\n\n"), "utf-8"),
        (CLEAN.replace(",", " , ") + CLEAN, "utf-8"),
        ('Value,why,Row,"Column"\n2,"odd, really",0.0,y\ncat,,4,y\n,,5\n2,,7,y', "utf-8"),
    ],
)
def test_a_file_as_people_save_it(text, encoding):
    cli("convert", *saved(x=X, y=Y), *NAMES, "--edits", written(text, encoding), "-o", "out")
    expected = Y.copy()
    expected[[0, 4, 7]] = 2, 0, 2
    assert_same(np.load("out/y.npy"), np.delete(expected, 5))
    assert_same(np.load("out/x.npy"), np.delete(X, 5, 0))
    cli("verify", "out", "--values")


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("12,y,1", "numbered 0 to 11"),
        ("12,,", "numbered 0 to 11"),
        ("-1,y,1", "Line 2"),
        ("1.5,y,1", "not a row number"),
        ("true,y,1", "not a row number"),
        ("1,z,1", "column 'z'"),
        ("1,y,dgo", "Did you mean 'dog'"),
        ("1,y,3", "class '3'"),
        ("1,y,", "class ''"),
        ("1,,dog", "has no column"),
        ("1,y,0\n1,y,1", "Line 3"),
        ("1,y,0\n1,Y,1", "two values"),
        ("1,x,0", "one value a row"),
        ("1,y,0,5", "more cells"),
        ('1,y,"cat', "quotes"),
    ],
)
def test_a_wrong_edit_is_named(lines, cause):
    file = written(f"row,column,value\n{lines}\n")
    message = refusal("convert", *saved(x=X, y=Y), *NAMES, "--edits", file, "-o", "out")
    assert cause in message and "e.csv" in message and not Path("out").exists()


def test_a_file_that_is_no_edits_file():
    files = saved(x=X, y=Y)
    assert "headings" in refusal("convert", *files, "--edits", written("0,y,1\n"), "-o", "out")
    assert "not text" in refusal("convert", *files, "--edits", "x.npy", "-o", "out")


@pytest.mark.parametrize(
    ("values", "text", "expected"),
    [
        (np.eye(3, dtype="f4"), "0", np.eye(3, dtype="f4")[[0, 0, 2]]),
        (np.array(["a", "b", "c"]), "longer", np.array(["a", "longer", "c"])),
        (np.array([b"a", b"b", b"c"]), "é", np.array([b"a", "é".encode(), b"c"])),
        (np.array([[1], [2], [3]], "u1"), "-1", np.array([[1], [-1], [3]], "i2")),
        (np.array([0.5, 1.5, 2.5]), "nan", np.array([0.5, np.nan, 2.5])),
        (np.array([True, True, False]), "false", np.array([True, False, False])),
    ],
)
def test_every_kind_of_label(values, text, expected):
    edits = Edits(written(f"row,column,value\n1,y,{text}\n"))
    assert_same(npylens.apply(npylens.open(*saved(y=values)), [edits])["y"][:], expected)


def test_edits_come_before_every_other_step():
    written("row,column,value\n0,,\n1,y,2\n2,y,0\n")
    steps = "--rows", "0:6", "--relabel", "y=2:7", "--where", "y==7", "--leave-out", "5"
    cli("convert", *saved(x=X, y=Y), "--columns", "x", *steps, "--edits", "e.csv", "-o", "out")
    assert_same(np.load("out/x.npy"), X[[1]])
    later = npylens.apply(npylens.open("x.npy", "y.npy"), [npylens.RowRange(2)])
    with pytest.raises(NpylensError, match="before other steps"):
        npylens.apply(later, [Edits("e.csv")])


def test_an_edit_names_its_split():
    np.savez("a.npz", x_train=X, y_train=Y, x_test=X[:6], y_test=Y[:6])
    written("split,row,column,value\nTest,1,y,0\ntest,2,,\ntrain,11,,\n,0,y_train,1\n")
    cli("convert", "a.npz", "--edits", "e.csv", "-o", "out")
    assert np.load("out/test/y.npy").tolist() == [0, 0, 0, 1, 2]
    assert np.load("out/train/y.npy").tolist() == [1, *Y[1:11]]
    cli("convert", "a.npz", "--columns", "x_test", "--edits", "e.csv", "-o", "x.npy")
    assert_same(np.load("x.npy"), X[[0, 1, 3, 4, 5]])
    written("row,column,value\n1,,\n")
    assert "without a split" in refusal("convert", "a.npz", "--edits", "e.csv", "-o", "other")


def test_a_split_can_get_a_class_that_only_another_has():
    for path in "train/a/0", "train/b/1", "train/c/2", "test/b/3", "test/c/4", "test/c/5":
        Path("d", path).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(X[int(path[-1])]).save(f"d/{path}.png")
    written("split,row,column,value\ntest,0,label,a\ntest,1,label,1\n")
    cli("convert", "d", "--edits", "e.csv", "-o", "out")
    assert np.load("out/test/label.npy").tolist() == [0, 1, 2]


def test_a_recipe_finds_its_edits_and_verify_reads_them_again():
    written(CLEAN)
    job = "convert", *saved(x=X, y=Y), *NAMES, "--edits", "e.csv"
    cli(*job, "-o", "out", "--save-recipe", "r.json", "--dry-run")
    assert json.loads(Path("r.json").read_text())["steps"][0]["step"] == "edits"
    cli("run", "r.json")
    written(CLEAN + "9,,\n")
    assert "differs from its source" in refusal("verify", "out", "--values")
