"""Which files are one array, and when their rows can be paired."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from core.inputs import cut, notes, only, opened, refusal, save, save_shards, shapes
from npylens.base.errors import Cancelled
from npylens.base.progress import Progress
from npylens.formats.open_options import OpenOptions
from npylens.opening import open_sources
from npylens.opening.source import Source
from support import assert_same, pictures

IMAGES = pictures(34, 5, 5)


def test_shards_join_in_natural_order_however_they_are_given():
    save_shards(np.split(IMAGES, range(3, 34, 3)), "parts/batch_{}.npy")
    for name in (".DS_Store", "._batch_0.npy", "batch_3.npy.partial", "load.py", "README.txt"):
        Path("parts", name).write_text("no data")
    given = sorted(Path("parts").iterdir())
    for sources in (["parts"], ["parts/"], ["parts/*"], ["parts/batch_*.npy"], given):
        assert_same(opened(*sources)["batch"][:], IMAGES)
    assert_same(only(*(f"{path}::0" for path in Path("parts").glob("b*.npy"))), IMAGES[..., 0])
    data = opened("parts")
    assert data["batch"].locate(31) == (os.path.abspath("parts/batch_10.npy"), 1)
    assert data.entry("batch").storage.shards == len(data.files) == 12


def test_many_shards_open_under_a_small_limit_of_open_files():
    pytest.importorskip("resource", reason="needs Unix limits")
    save_shards(np.arange(300).reshape(300, 1))
    code = (
        "import resource, npylens; resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128));"
        "assert npylens.open('parts')['parts'][:].tolist() == list(range(300))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_names_that_differ_in_words_are_different_arrays():
    for name in ("X_train", "X_test", "xval", "y_train", "y_test", "yval", "trainX", "testX"):
        save(f"in/{name}.npy", np.ones((2, 3)))
    assert len(opened("in").entries) == len(opened("a=in").entries) == 8
    assert list(opened("in::x_train::0")) == ["X_train"]
    refusal("Its parts are: testX", "in::z")


def test_subfolders_give_their_names_where_needed():
    for split in ("train", "test"):
        save_shards(np.ones((2, 3)), f"in/{split}/x_{{}}.npy")
    save_shards(np.ones((3, 2)), "runs/run{}/x.npy")
    assert shapes(opened("in")) == {"test_x": (6,), "train_x": (6,)}
    assert shapes(opened("runs/*/x.npy")) == {"x": (6,)}


@pytest.mark.parametrize("count", [3, 5, 60])
def test_files_named_by_hashes_are_shards(count):
    ids = sorted(hashlib.md5(bytes([n])).hexdigest() for n in range(count))
    for number, name in enumerate(ids):
        save(f"in/{name}_img.npy", np.full((2, 3), number))
        save(f"in/{name}_mask.npy", np.full((2, 3), number))
        save(f"flat/{name}.npy", np.full((2, 3), number))
    data = opened("in")
    data.require_paired()
    assert_same(data["img"][:], data["mask"][:])
    assert sorted(only("flat")[::2, 0]) == list(range(count)) and "joined" in notes(data)
    os.remove(f"in/{ids[1]}_mask.npy")
    refusal(f"mask has no shard {ids[1]}", "in")


def test_a_few_words_are_columns_unless_they_are_given_one_name():
    for name in ("age", "height", "weight"):
        save(f"in/{name}.npy", np.ones(4))
    assert list(opened("in")) == ["age", "height", "weight"]
    assert shapes(opened("x=in")) == {"x": (12,)}


@pytest.mark.parametrize(
    ("numbers", "missing"),
    [([0, 1, 2, 4], ("3",)), ([0, 100, 200, 400], ("300",)), ([1, 2], ()), ([7, 90001], ())],
)
def test_gaps_in_the_numbering(numbers, missing):
    for number in numbers:
        save(f"in/{number}.npy", np.ones(2))
    assert tuple(item for note in opened("in").notes for item in note.details) == missing


def test_sharded_columns_must_line_up():
    save_shards(np.ones((20, 2, 3)), "in/x_{}.npy")
    save_shards(np.ones((20, 2)), "in/y_{}.npy")
    opened("in").require_paired()
    save("in/y_3.npy", np.ones(1))
    save("in/y_4.npy", np.ones(3))
    refusal("shard 3 has 2 rows in x and 1 in y", "in")
    os.remove("in/x_13.npy")
    os.remove("in/y_14.npy")
    refusal("x has no shard 13, y has no shard 14", "x=in/x_*", "y=in/y_*")
    opened("in").select(["x"]).require_paired()


def test_odd_and_broken_shards_are_named():
    save_shards([np.zeros((2, 251 if n == 7 else 263)) for n in range(12)])
    assert len(refusal(r"rows of 263, except 7\.npy \(251\)", "parts").details) == 1
    Path("parts/7.npy").write_bytes(b"")
    refusal(r"7\.npy is empty", "parts")
    save("parts/7.npy", np.array([]))
    assert len(only("parts")) == 22
    for number in range(8, 12):
        cut(f"parts/{number}.npy", 1)
    refusal(r"8\.npy is cut off", "parts")
    assert len(only("parts", salvage=True)) == 18


@pytest.mark.parametrize(
    ("one", "other", "joined"),
    [("u1", "i1", "i2"), ("f2", "i4", "f8"), ("U3", "U8", "U8"), ("?", "u8", "u8")]
    + [(a, b, None) for a, b in (("u8", "i8"), ("i8", "f4"), ("U2", "i2"), ("S2", "U2"))],
)
def test_dtypes_join_only_without_loss(one, other, joined):
    save_shards([np.ones(1, one), np.ones(1, other)])
    if joined:
        assert_same(only("parts"), np.ones(2, joined))
    else:
        refusal("without changing values", "parts")


def test_stacking_is_suggested_and_leaves_a_lone_label_file_alone():
    save_shards(pictures(12, 9, 9, 3))
    save("y.npy", np.arange(12))
    assert [note.remedy for note in opened("parts").notes] == ["stack"]
    assert shapes(opened("parts", "y.npy", stack=True)) == {"parts": (12, 9, 9, 3), "y": (12,)}


def test_a_table_in_a_folder_counts_only_if_it_fits():
    save("in/x.npy", np.ones((3, 2)))
    Path("in/labels.csv").write_text("label\na\nb\na\n")
    Path("in/log.csv").write_text("epoch,loss\n1,0.5\n")
    data = opened("in")
    assert list(data) == ["x", "label"] and "log.csv" in notes(data)


def test_an_empty_folder_is_refused():
    os.mkdir("in")
    refusal("holds no arrays", "in")


def test_opening_can_be_cancelled():
    save_shards(np.ones((600, 1)))
    progress = Progress(lambda status: status.done and progress.cancel())
    with pytest.raises(Cancelled):
        open_sources([Source("parts")], OpenOptions(), progress)
    assert progress.status().done < 600


def test_stacked_arrays_join_a_table_by_id_and_never_by_order():
    ids = ["c0ffee12ab", "0badf00d77", "deadbeef01"]
    for number, name in enumerate(ids):
        save(f"in/{name}.npy", IMAGES[number])
    Path("a.csv").write_text("id,n\n" + "".join(f"{name},{n}\n" for n, name in enumerate(ids)))
    data = opened("x=in", "a.csv", stack=True)
    data.require_paired()
    assert_same(data["x"][:], IMAGES[data["n"][:]])
    save("y.npy", np.arange(3))
    assert refusal("order of a folder", "x=in", "y.npy", stack=True).remedy == "id"


def test_shards_line_up_even_if_only_one_column_names_its_split():
    save_shards(np.ones((5, 2, 3)), "in/train_x_{}.npy")
    save_shards(np.ones((5, 2)), "in/labels_{}.npy")
    os.remove("in/train_x_1.npy")
    os.remove("in/labels_2.npy")
    refusal("do not line up", "in")


def test_labels_in_a_folder_that_are_a_row_short_are_not_left_out():
    save("in/x.npy", np.ones((4, 2)))
    Path("in/labels.txt").write_text("a\nb\na\n")
    refusal("differ in length", "in")


def test_gaps_in_an_inner_number_and_repeated_numbers():
    for name in ("0_0", "0_1", "0_2", "1_0", "1_2", "01_2"):
        save(f"in/{name}.npy", np.ones(2))
    said = notes(opened("in"))
    assert "lacks 1_1" in said and "repeats, at 1_2.npy" in said


@pytest.mark.parametrize("pair", ["trainset testset", "Xtr Xte", "trainimages trainlabels"])
def test_words_that_are_run_together_still_keep_files_apart(pair):
    for name in pair.split():
        save(f"in/{name}.npy", np.ones((2, 3)))
    assert len(opened("x=in").entries) == 2
