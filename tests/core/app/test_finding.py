import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import npylens
from npylens.app.display import query as querying
from npylens.app.display import summary
from npylens.app.display.colour import mask_colour
from npylens.app.display.confusion import confusion_of
from npylens.app.display.digits import evened, rounded
from npylens.app.display.filters import (
    Holding,
    InBar,
    OfClass,
    Predicted,
    empty_mask,
    holding_class,
    parse_filter,
)
from npylens.app.display.mask_shares import count_pixels
from npylens.app.display.query import Query, find_rows, steps_for
from npylens.app.display.scene import Scene
from npylens.app.display.traces import read_traces
from npylens.app.display.value_text import brief, shortened
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.data.column import InMemory
from support import cli, pictures

SIGNS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def scene_of(options=None, **arrays):
    arrays = {name: np.asarray(array) for name, array in arrays.items()}
    return Scene.of(npylens.open(arrays, **(options or {})), None, Progress())


def found(scene, *filters, sort=None, descending=False):
    return find_rows(scene, Query(filters, sort, descending), None, Progress()).tolist()


def where(marks):
    return np.flatnonzero(marks).tolist()


def exported(scene, *filters):
    """The steps of Export these, and the values of `n` that they keep."""
    steps = steps_for(scene, Query(filters), np.array(found(scene, *filters)), Progress())
    return steps, npylens.apply(scene.dataset, steps)["n"][:].tolist()


@given(st.lists(st.sampled_from([0.0, 0.1, 2.0, -1.0, np.nan]), min_size=1), st.booleans())
def test_filter_and_sort_agree_with_python(values, descending):
    scene = scene_of(y=np.array(values, np.float32))
    real = [row for row, value in enumerate(values) if value == value]
    missing = sorted(set(range(len(values))) - set(real))
    ordered = sorted(real, key=values.__getitem__, reverse=descending)
    ends = parse_filter(scene, "y", ">=", "0"), parse_filter(scene, "y", "<=", "0.1")
    assert found(scene, sort="y", descending=descending) == ordered + missing
    assert found(scene, *ends, sort="y", descending=descending) == [
        row for row in ordered if 0 <= values[row] <= 0.1
    ]
    assert found(scene, parse_filter(scene, "y", "==", "nan")) == missing


@pytest.mark.parametrize("sign", SIGNS)
def test_filters_combine_and_export_as_the_same_comparisons(sign, monkeypatch):
    monkeypatch.setattr(querying, "_BLOCK_ROWS", 64)
    a, b = np.random.default_rng(0).integers(0, 5, (2, 200))
    scene, compare = scene_of(a=a, b=b, n=np.arange(200)), getattr(operator, SIGNS[sign])
    filters = parse_filter(scene, "a", sign, "b"), parse_filter(scene, "b", sign, "2")
    expected = where(compare(a, b) & compare(b, 2))
    assert found(scene, *filters) == expected
    steps = [npylens.Where(f"a{sign}b"), npylens.Where(f"b{sign}2")]
    assert exported(scene, *filters) == (steps, expected)


def test_a_value_may_lie_outside_the_dtype_but_must_be_a_number():
    scene = scene_of(y=np.array([0, 255, 7], np.uint8))
    ends = parse_filter(scene, "y", ">", "−3"), parse_filter(scene, "y", "<", "9" * 400)
    assert find_rows(scene, Query(ends), np.array([2, 1]), Progress()).tolist() == [2, 1]
    with pytest.raises(NpylensError, match="no number"):
        parse_filter(scene, "y", "==", "1,5")


@pytest.mark.parametrize("names", [("<=50K", "n", 'it\'s "x"'), ("2", "0", "1.5"), ("a", "a", "b")])
def test_a_class_is_found_and_exported_whatever_its_name(names):
    y = np.arange(40) % 4
    scene = scene_of({"classes": {"y": names}}, y=y, n=np.arange(40))
    for value in range(4):
        assert exported(scene, OfClass.of(scene, "y", value))[1] == where(y == value)
        assert exported(scene, OfClass.of(scene, "y", value, False))[1] == where(y != value)


def test_any_heading_of_a_wide_array_and_dates_filter_sort_and_export():
    x = np.random.default_rng(0).normal(size=(30, 2, 400))
    day = np.datetime64("2024-01-01") + np.arange(30)
    scene = scene_of(x=x, day=day, n=np.arange(30))
    assert found(scene, sort="x[:, 1, 399]") == np.argsort(x[:, 1, 399]).tolist()
    assert exported(scene, parse_filter(scene, "x[:, 0, 7]", ">", "0"))[1] == where(x[:, 0, 7] > 0)
    assert found(scene, parse_filter(scene, "x", ">", "3")) == where((x > 3).any(axis=(1, 2)))
    assert found(scene, parse_filter(scene, "day", ">", "2024-01-28")) == [28, 29]


def test_naming_too_many_rows_is_refused(monkeypatch):
    monkeypatch.setattr(querying, "MOST_NAMED_ROWS", 5)
    with pytest.raises(NpylensError, match="each of the 9 other rows"):
        steps_for(scene_of(n=np.arange(10)), Query(), np.array([3]), Progress())


@pytest.mark.parametrize("dtype", ["f4", "f8", "i2", "u1"])
def test_a_bar_of_the_histogram_holds_as_many_rows_as_it_counts(dtype):
    values = np.random.default_rng(0).integers(0, 257, 600) / (10 if "f" in dtype else 1)
    scene = scene_of(v=values.astype(dtype))
    made = summary.summarise(scene.subjects["v"], True, Progress())
    bars = [InBar(*made.edges[[0, -1]], len(made.counts), at) for at in range(len(made.counts))]
    assert [len(found(scene, Holding("", "v", bar))) for bar in bars] == made.counts.tolist()


def test_huge_rows_and_rows_of_varying_size_are_searched(monkeypatch):
    monkeypatch.setattr(summary, "_LARGE_ROW_BYTES", 100)
    x = np.zeros((6, 20, 20), "f4")
    x[[1, 4], 19, 3] = np.nan
    np.save("x.npy", x)
    scene = Scene.of(npylens.open("x=x.npy"), None, Progress())
    assert len(scene.subjects["x"].column) > 6
    assert found(scene, parse_filter(scene, "x", "==", "nan")) == [1, 4]
    ragged = Scene.of(npylens.open({"x": [np.arange(n) for n in (2, 9, 0, 6)]}), None, Progress())
    assert found(ragged, parse_filter(ragged, "x", ">=", "5")) == [1, 3]


@pytest.mark.parametrize("form", ["numbers", "floats", "one-hot", "one-hot first"])
def test_mask_classes_are_counted_and_found(form):
    random = np.random.default_rng(0)
    classes = random.integers(0, 3, (30, 8, 8)) * (random.random((30, 8, 8)) < 0.02)
    hot = np.eye(3, dtype="u1")[classes]
    mask = {"numbers": classes.astype("u1"), "floats": classes.astype("f4"), "one-hot": hot}
    scene = scene_of(x=pictures(30, 8, 8), mask=mask.get(form, np.moveaxis(hot, 3, 1)))
    shares = count_pixels(scene.mask, scene.subjects["mask"], True, Progress())
    assert shares.pixels == dict(enumerate(np.bincount(classes.ravel())))
    assert found(scene, holding_class(scene, 2)) == where((classes == 2).any(axis=(1, 2)))
    assert found(scene, empty_mask(scene)) == where(~classes.any(axis=(1, 2))) != []


LABELS = np.arange(60) % 3
LOGITS = np.random.default_rng(0).normal(size=(60, 3)) * 3
CHANCES = np.exp(LOGITS) / np.exp(LOGITS).sum(axis=1, keepdims=True)
BEST = LOGITS.argmax(axis=1)


@pytest.mark.parametrize("pred", [LOGITS, CHANCES, np.log(CHANCES), BEST, np.eye(3)[BEST]])
@pytest.mark.parametrize("y", [LABELS, np.eye(3)[LABELS], np.array(["a", "b", "c"])[LABELS]])
def test_predictions_of_any_form_give_the_same_confusions(y, pred):
    scene = scene_of(x=pictures(60, 8, 8), pred=pred, y=y, n=np.arange(60) + 0.5)
    confusion = confusion_of(scene.predictions, Progress())
    assert scene.leading_class == "y" and confusion.wrong == (BEST != LABELS).sum()
    for (true, said), count in confusion.counts.items():
        cell = (confusion.classes.index(true) == LABELS) & (confusion.classes.index(said) == BEST)
        assert count == cell.sum()
        assert exported(scene, Predicted.of(true, said))[1] == [row + 0.5 for row in where(cell)]
    assert found(scene, Predicted.wrongly(scene)) == where(BEST != LABELS)


@pytest.mark.parametrize("pred", [LOGITS, CHANCES])
@pytest.mark.parametrize("first", [0, 1])
def test_the_loss_is_the_cross_entropy(pred, first):
    scene = scene_of(y=LABELS + first, pred=pred)
    assert scene.key("loss")[:] == pytest.approx(-np.log(CHANCES[np.arange(60), LABELS]))
    assert scene.key("confidence")[:] == pytest.approx(CHANCES.max(axis=1))


def test_one_score_is_that_of_the_second_class_and_unfit_scores_are_refused():
    predictions = scene_of(y=[-1, 1, 1], prob=[0.2, 0.9, 0.4]).predictions
    assert predictions.captions(np.arange(3)) == ["-1", "1", "1 → -1"]
    assert predictions.keys["loss"][:] == pytest.approx(-np.log([0.8, 0.9, 0.4]))
    with pytest.raises(NpylensError, match="3 scores a row, which do not fit the 5 classes"):
        confusion_of(scene_of(y=np.arange(60) % 5, pred=CHANCES).predictions, Progress())
    assert scene_of(y=LABELS, predator=BEST, problem=BEST).predictions is None


@given(st.lists(st.floats(-1e12, 1e12) | st.integers(), min_size=1, max_size=4), st.integers(1, 30))
def test_a_shortened_caption_shows_only_whole_numbers(numbers, room):
    texts = [brief(number) for number in numbers]
    short = shortened(" · ".join(texts), lambda text: len(text) <= room)
    shown = short.rstrip("…").split(" · ") if short != "…" else []
    assert len(short) <= room and shown == texts[: len(shown)]


def test_a_shortened_confusion_keeps_both_classes():
    assert shortened("Pullover → Coat · 4.25", lambda text: len(text) <= 15) == "Pullover → Coat"
    assert shortened("Pullover → Sneaker", lambda text: len(text) <= 11) == "Pull…→Snea…"
    assert brief(20191.0) == "20191"


def test_every_byte_of_a_mask_has_its_own_colour():
    assert len(set(map(mask_colour, range(256)))) == 256


@given(st.lists(st.floats(width=32), min_size=1), st.sampled_from([np.float32, np.float64]))
def test_the_cells_of_a_column_have_even_digits_and_stay_true(values, kind):
    values = np.array(values, kind)
    even, short = evened(list(map(str, values))), rounded(values.tolist())
    assert np.array_equal(np.array(even, kind), values, equal_nan=True)
    numbers = [text for text in even if text not in ("nan", "inf", "-inf")]
    assert len({len(text.partition(".")[2]) for text in numbers}) <= 1
    assert np.array(short, float) == pytest.approx(values, rel=1, abs=0, nan_ok=True)
    assert (np.array(short, float) == 0).tolist() == (values == 0).tolist()


@given(st.data())
def test_a_trace_keeps_the_extremes_and_gaps_of_every_stretch(data):
    values = np.array(
        data.draw(st.lists(st.sampled_from([1, -2, 7.5, np.nan, np.inf]), min_size=1))
    )
    start = data.draw(st.integers(0, len(values) - 1))
    rows = range(start, data.draw(st.integers(start + 1, len(values))))
    column = type("Small", (InMemory,), {"chunk_rows": data.draw(st.integers(1, 9))})(values)
    (trace,) = read_traces([column], rows, data.draw(st.integers(1, 9)), Progress())
    assert trace.rows.start <= rows.start and trace.rows.stop >= rows.stop
    for place, first in enumerate(trace.rows):
        stretch = values[first : min(first + trace.rows.step, trace.rows.stop)]
        finite = stretch[np.isfinite(stretch)].tolist()
        ends = [min(finite, default=np.nan), max(finite, default=np.nan)]
        assert np.array_equal([trace.lows[place], trace.highs[place]], ends, equal_nan=True)
        assert trace.gaps[place] == len(stretch) - len(finite)


def test_a_dry_run_counts_the_classes_that_each_split_then_gets():
    np.save("y.npy", np.arange(100) % 7 // 5)
    job = "convert", "y=y.npy", "--split", "train=0.7,val=0.3", "-o", "out"
    plan = " ".join(cli(*job, "--dry-run")[0].split())
    cli(*job)
    for split in ("train", "val"):
        zeros, ones = np.bincount(npylens.open("out").split(split)["y"][:])
        assert f"y in {split} 0: {zeros}, 1: {ones}" in plan


def test_a_check_that_finds_nothing_says_what_it_looked_for():
    np.save("x.npy", pictures(20, 8, 8))
    done, skipped = cli("check", "x.npy")[0].split("Did not look for")
    assert done.startswith("Nothing found.") and "exact duplicates" in done and "leaks" in skipped
