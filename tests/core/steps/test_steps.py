import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import npylens
from npylens import (
    Balance,
    Cast,
    Divide,
    Drop,
    Encode,
    Fitted,
    FlipChannels,
    Keep,
    LeaveOut,
    Normalise,
    NpylensError,
    OneHot,
    PickChannel,
    Reshape,
    RowRange,
    Select,
    Shuffle,
    Split,
    Transpose,
    Window,
)
from npylens.data.permutation import Permutation
from support import assert_same, pictures, saved

THIRDS = {"train": 0.6, "val": 0.2, "test": 0.2}


def after(steps, seed=0, role=None, **columns):
    return npylens.apply(npylens.open(*saved(**columns), role=role or {}), steps, seed=seed)


@given(st.integers(0, 40_000), st.integers(-5, 2**70))
def test_a_permutation_holds_every_row_once_however_it_is_read(length, seed):
    order = Permutation(range(7, 7 + length), seed, "test")
    whole = order[:]
    assert_same(np.sort(whole), np.arange(7, 7 + length))
    assert_same(order[np.arange(length)], whole)
    assert_same(order[length // 3 : length // 2], whole[length // 3 : length // 2])


def test_a_seed_gives_the_same_order_on_every_machine():
    assert after([Shuffle()], x=np.arange(10))["x"][:].tolist() == [9, 3, 7, 4, 0, 8, 2, 6, 5, 1]


def test_every_order_of_a_few_rows_is_equally_likely():
    orders = [tuple(Permutation(range(3), seed, "test")[:]) for seed in range(600)]
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == 6
    assert ((counts - 100) ** 2 / 100).sum() < 20.5  # Chi-squared, 5 degrees, p = 0.001.


def test_a_shuffle_carries_rows_across_the_whole_dataset():
    order = Permutation(range(100_000), 0, "test")[:]
    moves = np.histogram2d(np.arange(100_000), order, 10)[0]
    assert ((moves - 1000) ** 2 / 1000).sum() < 126  # 81 degrees, p = 0.001.
    assert abs(np.corrcoef(order[1:], order[:-1])[0, 1]) < 0.015


@pytest.mark.parametrize("stratify", [None, "y"])
def test_splits_are_disjoint_complete_and_aligned(stratify):
    x, y = pictures(1000, 4, 4), np.repeat([0, 1, 2], [700, 250, 50])
    data = after([Shuffle(), Split(THIRDS, stratify)], x=x, y=y, row=np.arange(1000))
    assert [len(data.split(name)) for name in THIRDS] == [600, 200, 200]
    rows = data["row"][:]
    assert_same(np.sort(rows), np.arange(1000))
    assert_same(data.source_rows[:], rows)
    assert_same(data["x"][:], x[rows])
    assert_same(pickle.loads(pickle.dumps(data))["y"][:], y[rows])
    if stratify:
        assert np.bincount(data.split("val")["y"][:]).tolist() == [140, 50, 10]


def test_a_split_is_random_but_keeps_the_order_of_its_rows():
    rows, other = (
        after([Split(THIRDS)], seed, x=np.arange(500)).split("val")["x"][:] for seed in (0, 1)
    )
    assert (np.diff(rows) > 0).all() and rows[0] < 50 and rows[-1] > 450
    assert set(rows) != set(other)


def test_balancing_touches_only_the_training_split():
    y = np.repeat(["a", "b"], [400, 100])
    plain = after([Split(THIRDS, "y")], y=y)
    balanced = after([Split(THIRDS, "y"), Balance("y")], y=y)
    assert np.unique(balanced.split("train")["y"][:], return_counts=True)[1].tolist() == [60, 60]
    assert_same(balanced.split("test").source_rows[:], plain.split("test").source_rows[:])
    assert len(set(after([Balance("y", 7)], y=y).source_rows[:])) == 14


def test_row_steps_keep_source_row_numbers():
    y = np.arange(40) % 4
    steps = [RowRange(8, -8), Keep("y", ["1", 3.0]), LeaveOut([0, 11]), Select(["y"])]
    data = after(steps, y=y, unequal=np.arange(3))
    assert data.source_rows[:].tolist() == [9, *range(13, 32, 2)]
    assert list(data) == ["y"]


def test_keep_takes_class_names_one_hot_rows_and_floats():
    saved(y=np.eye(3)[[0, 1, 2, 1]], f=np.array([0.1, 0.2, 0.1, 0.3], "f4"))
    data = npylens.open("y.npy", "f.npy", classes={"y": ("cat", "dog", "owl")})
    assert npylens.apply(data, [Keep("y", ["dog"])]).source_rows[:].tolist() == [1, 3]
    assert npylens.apply(data, [Keep("f", ["0.1"])]).source_rows[:].tolist() == [0, 2]


def test_drop_keeps_the_first_duplicate_and_removes_leaks():
    x = pictures(30, 8, 8)
    x[20] = x[4]
    np.save("test.npy", x[[9]])
    data = after([Drop(["duplicate", "leak"], ["test.npy"])], x=x)
    assert_same(data["x"][:], np.delete(x, [9, 20], axis=0))


@given(st.integers(1, 9), st.integers(1, 12), st.integers(0, 3), st.sampled_from([2, 700]))
def test_windows_match_numpy_and_stay_within_their_split(size, stride, horizon, width):
    table = np.arange(100.0 * width).reshape(100, width)
    steps = [Window(size, stride, ["y"], horizon), Split({"train": 0.7, "val": 0.3})]
    data = after(steps, x=table, y=np.arange(100))
    for name, rows in ("train", range(70)), ("val", range(70, 100)):
        starts = range(rows.start, rows.stop - size - horizon + 1, stride)
        part, expected = data.split(name), np.array([table[at : at + size] for at in starts])
        assert_same(part["x"][:], expected)
        assert_same(part["x"][[-1, 0]], expected[[-1, 0]])
        assert part["y"][:].tolist() == [at + size - 1 + horizon for at in starts]


def test_windows_are_normalised_by_the_training_rows_counted_once():
    table = np.random.default_rng(0).normal(5, 3, (200, 3)).cumsum(axis=0)
    steps = [
        Split({"train": 0.5, "val": 0.5}),
        Window(20, 7),
        Normalise("x", "standard", "float64"),
    ]
    expected = (table[100:120] - table[:100].mean(axis=0)) / table[:100].std(axis=0)
    np.testing.assert_allclose(after(steps, x=table).split("val")["x"][0], expected)


@pytest.mark.parametrize("dtype", ["uint8", "uint16"])
def test_unit_and_symmetric_are_correctly_rounded(dtype):
    top = np.iinfo(dtype).max
    x = np.arange(top + 1, dtype=dtype).reshape(-1, 4, 8)
    assert_same(after([Normalise("x", "unit")], x=x)["x"][:], (x / top).astype("f4"))
    assert_same(after([Normalise("x", "symmetric")], x=x)["x"][:], (x / top * 2 - 1).astype("f4"))
    assert_same(after([Divide("x", 3, "float64")], x=x)["x"][:], x / 3)


@pytest.mark.parametrize(
    ("shape", "role", "axes"),
    [
        ((60, 6, 6, 3), "image:hwc", (0, 1, 2)),
        ((60, 3, 6, 6), "image:chw", (0, 2, 3)),
        ((12, 3, 300, 300), "image:chw", (0, 2, 3)),
        ((60, 6, 6), "image:hw", (0, 1, 2)),
        ((60, 50), "vector", (0,)),
    ],
)
def test_standardising_is_fitted_per_channel_on_the_training_split(shape, role, axes):
    x = pictures(*shape) // np.arange(1, shape[-1] + 1).clip(max=4).astype("u1")
    data = after([Normalise("x", "standard"), Split(THIRDS)], role={"x": role}, x=x)
    train = x[data.split("train").source_rows[:]]
    expected = (x - train.mean(axes, keepdims=True)) / train.std(axes, keepdims=True)
    np.testing.assert_allclose(data["x"][:], expected[data.source_rows[:]], atol=2e-6)


def test_nan_does_not_spread_and_a_constant_column_gives_zeros():
    x = np.array([[1e9 + 1, 0.1], [np.nan, 0.1], [1e9 + 3, 0.1], [np.inf, 0.1]])
    for method, low in ("standard", -1), ("minmax", 0):
        data = after([Normalise("x", method)], x=x)
        assert_same(data["x"][:], np.array([[low, 0], [np.nan, 0], [1, 0], [np.inf, 0]], "f4"))
        assert "constant" in data.notes[-1].text


def test_unit_warns_of_data_that_is_zero_and_one_already():
    assert "0/1" in after([Normalise("x")], x=pictures(9, 8, 8) % 2).notes[-1].text


def test_fitted_numbers_and_classes_carry_over_to_a_test_set():
    train, test = np.random.default_rng(0).normal(3, 2, (2, 50, 4))
    sources = saved(x=train, y=np.array(["cat", "dog"] * 25))
    npylens.convert(sources, "out", steps=[Normalise("x", "standard"), OneHot("y")])
    data = after([Fitted("out")], x=test, y=np.array(["dog"] * 50))
    np.testing.assert_allclose(data["x"][:], (test - train.mean(0)) / train.std(0), rtol=1e-6)
    assert data["y"][0].tolist() == [0, 1]
    with pytest.raises(NpylensError, match=r"Row 0 of y .* 'owl'"):
        after([Fitted("out")], x=test, y=np.array(["owl"] * 50))["y"][:]


def test_axes_move_as_in_numpy():
    x = pictures(5, 3 * 8 * 6)
    steps = [Reshape("x", [3, -1, 6]), Transpose("x", [1, 2, 0]), FlipChannels("x")]
    expected = x.reshape(5, 3, 8, 6).transpose(0, 2, 3, 1)[..., ::-1]
    data = after(steps, x=x)
    assert_same(data["x"][:], expected)
    assert str(data.entry("x").role) == "image:hwc"
    assert_same(after([*steps, PickChannel("x", 2)], x=x)["x"][:], expected[..., 2:])


def test_classes_become_numbers_and_one_hot_rows():
    data = after([Encode("y")], y=np.array([b"dog", b"cat", b"dog"]))
    assert (data["y"][:].tolist(), data.entry("y").class_names) == ([1, 0, 1], ("cat", "dog"))
    assert_same(after([OneHot("y")], y=np.array([[3], [0]]))["y"][:], np.eye(4, dtype="f4")[[3, 0]])
    masks = pictures(4, 8, 8) % 3
    assert_same(after([OneHot("y")], y=masks)["y"][:], np.eye(3, dtype="f4")[masks])


NUMBERS = st.sampled_from(["?", "u1", "i1", "i2", "u4", "u8", "i8", "f2", "f4", "f8"])


@given(arrays.arrays(NUMBERS, 3), st.sampled_from(["bool", "uint8", "int8", "int64", "uint64"]))
def test_a_cast_to_integers_keeps_every_value_or_names_the_row(values, dtype):
    low, high = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    fits = [low <= value <= high and value == int(value) for value in values.tolist()]
    if all(fits):
        assert after([Cast("x", dtype)], x=values)["x"][:].tolist() == values.tolist()
    else:
        with pytest.raises(NpylensError, match=f"Row {fits.index(False)} of x"):
            after([Cast("x", dtype)], x=values)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([RowRange(3), Cast("x", "float16")], r"Row 7 of x .*100000\.0.*overflows float16"),
        ([Divide("x", 0.5, "float16")], "Row 7 of x .*overflows float16"),
        ([Divide("x", 0)], "Cannot divide"),
        ([Normalise("x", "unit")], "Divide.*minmax"),
        ([Normalise("y", "standard")], "Encode"),
        ([Reshape("x", [5, 4])], "12 values.*3,4"),
        ([Transpose("x", [1, 0])], "axes 0"),
        ([Keep("y", ["Cat"])], "Did you mean 'cat'"),
        ([Keep("z", ["cat"])], "no column named 'z'.*x, y"),
        ([Split({"train": 0.8, "val": 0.1})], "add up to 1"),
        ([Split({"train": 0.99, "val": 0.01})], "val would get none"),
        ([Split({"train": 0.5, "../up": 0.5})], "cannot name a split"),
        ([Split(THIRDS, "y"), Window(2)], "cannot be stratified"),
        ([Window(11)], "needs 11 rows"),
        ([Balance("y", 6)], "has 5 training rows"),
        ([RowRange(10, 20)], "none of the 10 rows"),
        ([LeaveOut([10])], "0 to 9"),
        ([Cast("x", "word")], "not a numeric dtype"),
    ],
)
def test_a_step_that_cannot_work_says_why(steps, message):
    x = np.ones((10, 12))
    x[7, 3] = 1e5
    with pytest.raises(NpylensError, match=message):
        after(steps, x=x, y=np.array(["cat", "dog"] * 5))["x"][:]


def test_later_steps_cannot_undo_a_split_or_leak_windows():
    with pytest.raises(NpylensError, match="split already"):
        npylens.apply(after([Split(THIRDS)], x=np.arange(50)), [RowRange(0, 40)])
    with pytest.raises(NpylensError, match="before windows"):
        npylens.apply(after([Window(5)], x=np.arange(50)), [Split(THIRDS)])
