import numpy as np
import pytest

from npylens.health import Fix
from support import pictures

RANDOM = np.random.default_rng


def test_non_finite_rows_are_not_also_blank_or_far(rows_found):
    x = RANDOM(0).random((50, 8, 8), np.float32)
    x[3, 1, 1], x[9], x[20, 0, 0], x[30] = np.nan, np.nan, -np.inf, np.inf
    assert rows_found(x=x) == {"non_finite": [3, 9, 20, 30]}


@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 3, 1, 2)])
def test_a_picture_of_one_colour_is_blank(rows_found, axes):
    x = pictures(40, 20, 20, 3)
    x[3], x[5], x[7], x[9] = 0, 1, (255, 0, 0), (0, 9, 0)
    x[9, 0, 1, 2] = 200
    assert rows_found(x=x.transpose(axes)) == {"constant": [3, 5, 7]}


def test_a_channel_is_dead_only_if_no_row_differs(found):
    x = pictures(9000, 32, 32, 3)
    x[..., 1] = 7
    assert "1 channel" in found(x=x)["dead_channel"].message
    x[-1, -1, -1, 1] = 8
    assert found(x=x) == {}


def test_dead_table_columns_are_named(found):
    x = RANDOM(0).random((100, 18))
    x[:, [2, 11]] = 0.5
    assert "from 0: 2, 11)" in found(x=x)["dead_channel"].message


@pytest.mark.parametrize("scale", [255, 1 / 255])
def test_a_shard_on_another_scale(rows_found, scale):
    x = RANDOM(0).random((300, 8, 8), np.float32)
    x[100:200] *= scale
    assert rows_found(x=x) == {"out_of_range": list(range(100, 200))}


@pytest.mark.parametrize("shape", [(5000,), (5000, 3), (5000, 40)])
@pytest.mark.parametrize("law", ["normal", "lognormal", "exponential"])
def test_a_long_tail_is_no_alarm(rows_found, law, shape):
    assert rows_found(x=getattr(RANDOM(0), law)(size=shape)) == {}


def test_masks_are_on_another_scale_only_as_1_against_255(rows_found):
    x, masks = pictures(30, 8, 8), (pictures(30, 8, 8, seed=1) > 128).astype(np.uint8)
    masks[4] *= 255
    assert rows_found(x=x, mask=masks) == {"out_of_range": [4]}
    masks[5] *= 2
    assert rows_found(x=x, mask=masks) == {}


def test_zeros_at_the_end(found):
    x = pictures(100, 8, 8)
    x[[5, 99]] = 0
    assert "zero_tail" not in found(x=x)
    x[90:] = 0
    assert found(x=x)["zero_tail"].rows.tolist() == list(range(90, 100))
    x[::2] = 0
    assert "zero_tail" not in found(x=x)


def test_waste_is_what_a_conversion_saves(found):
    grey = pictures(40, 8, 8, 1)
    x = grey.repeat(3, axis=3).astype(np.float64)
    narrow, one = found(x=x).values()
    assert narrow.saved_bytes == x.nbytes - x.astype(np.uint8).nbytes
    assert narrow.fix == Fix("narrow", narrow.fix.label, column="x", dtype="uint8")
    assert (one.saved_bytes, one.fix.action) == (x.nbytes - x[..., 0].nbytes, "grey")
    for spoiler in (0.5, 256, -1):
        x[-1, -1, -1, -1] = spoiler
        assert found(x=x) == {}


def test_the_lines_of_a_single_picture_are_not_rows(found):
    x = pictures(40, 40, 3).astype(np.float32)
    x[30:] = 0
    assert found({"x": "image:hwc:single"}, x=x) == {}
    x[2, 2] = np.nan
    assert found({"x": "image:hwc:single"}, x=x)["non_finite"].fix is None


def test_imbalance_names_the_rows_of_rare_classes(found):
    y = RANDOM(0).choice(3, 1000, p=[0.5, 0.45, 0.05])
    (finding,) = found(y=y).values()
    assert finding.rows.tolist() == np.flatnonzero(y == 2).tolist()
    assert (finding.fix.action, finding.fix.column) == ("balance", "y")


@pytest.mark.parametrize(("rows", "classes"), [(12, 2), (40, 3), (200, 10), (20_000, 500)])
def test_random_labels_are_no_alarm(rows_found, rows, classes):
    for seed in range(10):
        assert rows_found(y=RANDOM(seed).integers(0, classes, rows)) == {}


@pytest.mark.parametrize("y", [np.arange(30) // 3, np.arange(900) // 100 % 3, np.arange(40) < 20])
def test_sorted_labels(found, y):
    assert {kind: f.fix.action for kind, f in found(y=y).items()} == {"sorted_labels": "shuffle"}


@pytest.mark.parametrize(
    ("classes", "said"),
    [([1, 2, 3], "start at 1."), ([0.0, 1.0, 3.0], "skip 2."), ([0, 10**12], "skip 1, 2, 3, 4, 5")],
)
def test_class_numbers(found, classes, said):
    assert said in found(y=classes * 50)["label_numbering"].message


def test_codes_that_are_no_positions_are_left_alone(found):
    assert found(y=[-1, 1] * 50) == found(y=[2019, 2021] * 50) == found(y=["a", "A"] * 50) == {}


@pytest.mark.parametrize("dtype", ["U9", "S9"])
def test_stray_spellings_are_not_also_rare_classes(rows_found, dtype):
    y = np.array(["cat", "hot dog"] * 100, dtype)
    y[[4, 10, 11]] = "Cat", "cat ", "hotdog"
    assert rows_found(y=y) == {"label_spelling": [4, 10, 11]}


def test_a_missing_label_is_not_a_class(rows_found):
    y = np.arange(3000.0) % 3
    hot = np.eye(3)[y.astype(int)]
    y[7], hot[2500] = np.nan, 0
    assert rows_found(y=y) == {"non_finite": [7]}
    assert rows_found(y=hot) == {"not_one_hot": [2500]}


def test_a_feature_may_be_lopsided(rows_found):
    a, b = RANDOM(0).random((2, 500))
    assert rows_found(a=a, b=b, floor=1 + (np.arange(500) > 480), label=np.arange(500) % 2) == {}
