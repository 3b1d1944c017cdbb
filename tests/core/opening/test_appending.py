"""The same NAME twice."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import npylens
from core.stepping import notes_of, sharded
from support import assert_same, cli, pictures, refusal, saved

A, B = pictures(5, 8, 8), pictures(3, 8, 8, seed=1)


def save_pictures(**folders):
    """A name's underscores are its folders."""
    for name, arrays in folders.items():
        os.makedirs(folder := name.replace("_", "/"))
        for letter, array in zip("pqrst", arrays, strict=False):
            Image.fromarray(array).save(f"{folder}/{letter}.png")


def test_rows_follow_in_the_order_given():
    saved(x_train=A, x_test=B, y=np.arange(15))
    sources = "x=x_test.npy", "y.npy", "x=x_train.npy", f"x={sharded('more', [A[:2], A])}"
    cli("convert", *sources, "-o", "out", "--save-recipe", "job.json")
    assert_same(np.load("out/x.npy"), np.concatenate([B, A, A[:2], A]))
    npylens.verify("out", values=True)
    assert "would replace the input" in refusal(
        "convert", *sources, "--columns=x", "--overwrite", "-o", "x_train.npy"
    )


def test_archives_and_tables_are_appended_column_by_column():
    np.savez("a.npz", x=A, y=np.arange(5, dtype="u1"))
    np.savez("b.npz", y=-np.arange(3), x=B)
    data = npylens.open("d=a.npz", "d=b.npz")
    assert_same(data["d_x"][:], np.concatenate([A, B]))
    assert data["d_y"][:].tolist() == [0, 1, 2, 3, 4, 0, -1, -2]
    assert "read as int64" in notes_of(data)
    Path("a.csv").write_text("n,tags\n1,red blue\n2,red\n")
    Path("b.csv").write_text("tags,n\namber red,2.5\n")
    data = npylens.open("t=a.csv", "t=b.csv", cells={"tags": "labels"})
    assert data["t_n"][:].tolist() == [1, 2, 2.5]
    assert data["t_tags"][:].tolist() == [[0, 1, 1], [0, 0, 1], [1, 0, 1]]


def test_class_folders_share_one_list_of_classes():
    save_pictures(a_dog=A[:2], a_fox=A[2:], b_cat=B[:1], b_dog=B[1:])
    data = npylens.open("x=a", "x=b")
    assert_same(data["x"][:], np.concatenate([A, B]))
    assert data.entry("label").class_names == ("cat", "dog", "fox")
    assert data["label"][:].tolist() == [1, 1, 2, 2, 2, 0, 1, 1]


def test_pictures_keep_their_own_masks_though_file_names_repeat():
    big = pictures(2, 10, 12, 3)
    save_pictures(a=A, b=big, maska=A % 2, maskb=big[..., 0] % 2)
    data = npylens.open("x=a", "x=b", "mask=maska", "mask=maskb")
    assert data["x"].row_shape == (None, None, 3)
    assert len(data) == 7
    for picture, mask in zip(data["x"][:], data["mask"][:], strict=True):
        assert_same(picture[..., 0] % 2, mask)


def test_arrays_of_two_sizes_are_appended_once_resized():
    sources = [f"x={name}" for name in saved(a=A, b=pictures(2, 16, 16))]
    assert "or use --resize" in refusal("info", *sources)
    column = npylens.open(*sources, resize=(8, 8))["x"]
    assert column.shape == (7, 8, 8)
    assert_same(column[:5], A)


def test_each_source_is_a_file_to_group_by():
    sources = [f"x={name}" for name in saved(a=np.arange(4), b=np.arange(4, 7))]
    data = npylens.apply(npylens.open(*sources), [npylens.GroupByFile(), npylens.Window(3)])
    assert data["x"][:][:, 0].tolist() == [0, 1, 4]


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ("x=a.npy x=b.npy y=yb.npy y=ya.npy", "would be paired wrongly"),
        ("x=a.npy x=b.npy y=ya.npy", "differ in length"),
        ("x=a.npy x=ya.npy", "one shape of row"),
        ("y=ya.npy y=words.npy", "No dtype holds both"),
        ("x=a.npy x=pair.npz", "it gives x_p"),
        ("x=pa x=pb all.npy", "the order of a folder is no guide"),
    ],
)
def test_sources_that_do_not_fit_are_refused(sources, message):
    saved(a=A, b=B, ya=np.arange(5), yb=np.arange(3), words=np.array(["a"]), all=np.arange(8))
    np.savez("pair.npz", p=A, q=A)
    save_pictures(pa=A, pb=B)
    assert message in refusal("convert", *sources.split(), "-o", "out")
