import operator
import os

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import npylens
from core.stepping import after, notes_of
from npylens import Drop, Keep, NpylensError, Sample, Select, Where, Window
from support import assert_same, cli, saved

SIGNS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
ROWS = np.arange(6)
NAMES = {"classes": {"y": ("cat", "dog", "fox")}}


def kept(condition, options=None, **columns):
    rows = np.arange(len(next(iter(columns.values()))))
    return after([Where(condition)], options=options, row=rows, **columns)["row"][:].tolist()


@given(
    st.sampled_from(list(SIGNS)),
    st.sampled_from(["u1", "i2", "i8", "u8", "f2", "f4", "f8", "?"]),
    st.sampled_from(["b", "1", "2.5", "-1", "300", "1e9"]),
)
def test_a_comparison_agrees_with_python(sign, dtype, other):
    random = np.random.default_rng(0)
    a, b = random.integers(0, 5, 50).astype(dtype), random.integers(0, 5, 50)
    others = b.tolist() if other == "b" else [float(other)] * 50
    expected = np.flatnonzero(list(map(getattr(operator, SIGNS[sign]), a.tolist(), others)))
    if len(expected):
        assert kept(f"a {sign} {other}", a=a, b=b) == expected.tolist()
    else:
        with pytest.raises(NpylensError, match="None of the 50 rows meets"):
            kept(f"a{sign}{other}", a=a, b=b)


@pytest.mark.parametrize(
    ("condition", "values", "expected"),
    [
        ("a==9007199254740993", np.array([2**53, 2**53 + 1]), [1]),
        ("a==0.1", np.array([0.1, 0.2], "f4"), [0]),
        ("a!=nan", np.array([1, np.nan]), [0]),
        ("a==nan", np.array([1, np.nan]), [1]),
        ("a<5", np.array([1, np.nan]), [0]),
        ("a==True", np.array([False, True]), [1]),
        ("a==New York", np.array(["York", "New York"]), [1]),
        ("a==é", np.array([b"e", "é".encode()]), [1]),
        ("a=='row'", np.array(["row", "a"]), [0]),
        ('a=="<=50K"', np.array([">50K", "<=50K"]), [1]),
        ('a!=""', np.array(["", "b"]), [1]),
        ("a>=2024-06", np.array(["2024-05-31", "2024-06-01"], "M8[D]"), [1]),
        ("a==2", np.eye(3)[[2, 0, 1, 2]], [0, 3]),
    ],
)
def test_a_value_is_read_as_its_column_holds_it(condition, values, expected):
    assert kept(condition, a=values) == expected


def test_classes_compare_by_name():
    y = ROWS % 3
    assert kept("y!=dog", NAMES, y=y) == kept("y!=1", NAMES, y=y) == [0, 2, 3, 5]
    words = np.array(["cat", "cat", "fox", "dog", "dog", "fox"])
    assert kept("y!=guess", NAMES, y=y, guess=words) == [1, 3]
    both = {"classes": {"y": ("cat", "dog", "fox"), "guess": ("fox", "dog", "cat")}}
    assert kept("y==guess", both, y=y, guess=y) == [1, 4]
    assert kept("y>=2", {"classes": {"y": ("1", "2", "10")}}, y=y) == [1, 2, 4, 5]


def test_a_heading_may_hold_a_sign():
    with open("t.csv", "w") as table:
        table.write("age>65,n\n1,5\n0,6\n")
    assert npylens.apply(npylens.open("t.csv"), [Where("age>65==0")])["n"][:].tolist() == [6]


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("y=1", "not a comparison"),
        ("y>", "not a comparison"),
        ("z>1", "no column named 'z'"),
        ("y==Dog", "Did you mean 'dog'"),
        ("y>0 and y<2", "more than one comparison"),
        ("word>5", "9 comes after 10"),
        ("word==row", "Cannot compare"),
        ("wide>0", "no single value"),
        ("y==__import__('os').mkdir('ran')", "no number, class or column"),
    ],
)
def test_a_doubtful_comparison_is_refused(condition, message):
    with pytest.raises(NpylensError, match=message):
        kept(condition, NAMES, y=ROWS % 3, word=ROWS.astype(str), wide=np.ones((6, 2)))
    assert not os.path.exists("ran")


def test_filters_and_samples_act_on_each_split():
    columns = {"x_train": np.arange(100), "y_train": np.arange(100) % 2, "x_test": np.arange(30)}
    data = after([Sample(0.5), Where("y_train==1"), Where("x>=10")], **columns)
    assert [len(rows) for rows in data.splits.values()] == [22, 10]
    assert (data.split("train")["x"][:] % 2 == 1).all()
    assert data.split("test")["x"][:].min() >= 10
    assert "test has no y" in notes_of(data)


def test_a_step_can_go_by_a_column_that_is_not_written():
    x, age = np.array([1.0, 2, 3, 3, 5, 6]), np.array([np.nan, 20, 30, 40, 10, 50])
    steps = [Select(["x"]), Where("age!=10"), Keep("y", [0]), Drop(["non_finite", "duplicate"])]
    data = after(steps, x=np.outer(x, np.arange(40)), age=age, y=ROWS // 5)
    assert list(data) == ["x"]
    assert data["x"][:][:, 1].tolist() == [1, 2, 3]


def test_a_sample_is_aligned_ordered_and_part_of_every_larger_one():
    x = np.arange(1000)
    data = npylens.open(*saved(x=x, y=-x))
    small, large = (npylens.apply(data, [Sample(size)], seed=3) for size in (100, 0.25))
    rows = small["x"][:]
    assert (len(small), len(large)) == (100, 250)
    assert_same(small["y"][:], -rows)
    assert_same(np.unique(rows), rows)
    assert set(rows) < set(large["x"][:])
    assert 400 < rows.mean() < 600
    assert set(after([Sample(100)], 4, x=x)["x"][:]) != set(rows)
    assert "only 1,000 rows" in notes_of(after([Sample(2000)], x=x))


@pytest.mark.parametrize(("text", "rows"), [("1", 1), ("1.0", 40), ("25%", 10), ("1e1", 10)])
def test_the_size_of_a_sample_is_rows_or_a_share(text, rows):
    cli("convert", *saved(x=np.arange(40)), "--sample", text, "-o", "out.npy")
    assert len(np.load("out.npy")) == rows


@pytest.mark.parametrize("steps", [[Sample(0)], [Sample(1.5)], [Sample(2), Window(2)]])
def test_a_sample_that_makes_no_sense_is_refused(steps):
    with pytest.raises(NpylensError, match="sample"):
        after(steps, x=ROWS)
