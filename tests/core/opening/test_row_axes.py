import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import npylens
from core.inputs import cut, notes, only, opened, refusal, save, save_picture, save_shards, shapes
from npylens.base.remedies import Remedy
from support import assert_same, cli, pictures

LAST = pictures(12, 12, 3, 50)
FIRST = np.moveaxis(LAST, 3, 0)


@given(
    shape=st.lists(st.integers(0, 5), min_size=1, max_size=4),
    dtype=st.sampled_from(["u1", ">i2", "f8", "U3"]),
    order=st.sampled_from("CF"),
    writer=st.sampled_from([np.savez, np.savez_compressed]),
    axis=st.integers(-4, 3),
)
def test_any_axis_of_any_array_can_count_the_rows(shape, dtype, order, writer, axis):
    values = np.asarray(pictures(*shape).astype(dtype), order=order)
    writer(path := f"{len(os.listdir())}.npz", x=values)
    if not -len(shape) <= axis < len(shape):
        refusal(f"cannot lie along axis {axis}.*--row-axis", path, row_axis={"x": axis})
        return
    column, expected = opened(path, row_axis={"x": axis})["x"], np.moveaxis(values, axis, 0)
    assert_same(column[:], expected)
    assert_same(column[::-2], expected[::-2])


def test_it_goes_by_the_final_name_and_comes_before_a_part():
    save("a.npy", LAST)
    save("x.npy", LAST)
    data = opened("x=a.npy::2", "y=x.npy", row_axis={"x": 3})
    assert_same(data["x"][:], FIRST[..., 2])
    assert_same(data["y"][:], LAST)
    refusal("--row-axis a=3 needs an array of that name", "x=a.npy", row_axis={"a": 3})


def test_shards_of_different_lengths_are_turned_one_by_one():
    save_shards(np.split(LAST, [20, 45], axis=3))
    assert_same(only("parts", row_axis={"parts": -1}), FIRST)
    assert_same(only("x=parts::0", row_axis={"x": 3}), FIRST[..., 0])
    save("y.npy", LAST)
    refusal("shards.*have rows of", "parts", "y.npy", row_axis={"y": 3})


def test_a_joined_name_stands_for_every_split():
    np.savez("a.npz", X_train=LAST[..., :40], x_test=LAST[..., 40:])
    data = opened("a.npz", row_axis={"X": 3})
    assert_same(data["X"][:], FIRST)
    assert Remedy("row_axis", 0, "X") in [guess.correction for guess in data.guesses]


def test_a_table_beside_the_array_fits_its_moved_rows():
    save("d/x.npy", LAST)
    Path("d/info.csv").write_text("age\n" + "7\n" * 50)
    assert shapes(opened("d", row_axis={"x": 3})) == {"x": FIRST.shape, "age": (50,)}


def test_rows_that_look_last_stay_and_the_move_is_offered():
    save("x.npy", LAST)
    data = opened("x.npy")
    assert data["x"].shape == LAST.shape and "--row-axis x=3" in notes(data)
    assert [guess.correction for guess in data.guesses] == [Remedy("row_axis", 3, "x")]
    np.savez("a.npz", x=pictures(7, 50), y=np.arange(50))
    assert "--row-axis x=1" in notes(opened("a.npz"))
    for usual in FIRST, pictures(28, 28, 28), pictures(64, 64, 3), pictures(64, 64, 200):
        save("usual.npy", usual)
        assert not opened("usual.npy").guesses and not opened("usual.npy").notes


def test_what_has_no_other_axis_is_refused():
    save_picture("d/1.png", FIRST[0])
    refusal("not stored as one array", "x=d", row_axis={"x": 1})
    save_shards([LAST, LAST])
    refusal("--stack makes each file", "parts", row_axis={"parts": 1}, stack=True)
    save("f.npy", np.asfortranarray(FIRST))
    cut("f.npy", 5)
    refusal("it is cut off", "f.npy", row_axis={"f": 1}, salvage=True)


def test_the_command_line_recipes_and_python_agree():
    save("x.npy", LAST)
    cli("convert", "x.npy", "--row-axis", "x=3", "-o", "a.npy", "--save-recipe", "job.json")
    cli("run", "job.json", "-o", "b.npy")
    npylens.verify("b.npy", values=True)
    for values in np.load("a.npy"), np.load("b.npy"):
        assert_same(values, FIRST)
    assert_same(npylens.open("x.npy", row_axis={"x": 3})["x"][:], FIRST)


@pytest.mark.parametrize("writer", [np.savez, np.savez_compressed])
def test_a_shuffle_of_large_turned_rows(writer):
    values = pictures(8, 8, 6000)
    writer("a.npz", x=values)
    column, chance = opened("a.npz", row_axis={"x": 2})["x"], np.random.default_rng(0)
    for _ in range(10):
        rows = chance.permutation(6000)[:50]
        assert_same(column[rows], np.moveaxis(values, 2, 0)[rows])
