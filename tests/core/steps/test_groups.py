"""Splits by group, folds, and windows that stay within a group."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

import npylens
from core.stepping import after, notes_of, sharded
from npylens import (
    Fold,
    Group,
    GroupByFile,
    NpylensError,
    Sample,
    Select,
    Shuffle,
    Split,
    Where,
    Window,
)
from support import assert_same, cli, saved


def patients(count, seed, classes=3):
    """Of 1 to 20 visits each, in no order, and mostly of one class."""
    random = np.random.default_rng(seed)
    patient = random.permutation(np.repeat(np.arange(count), random.integers(1, 21, count)))
    usual = np.minimum(random.geometric(0.55, count) - 1, classes - 1)[patient]
    odd = random.integers(0, classes, len(patient))
    y = np.where(random.random(len(patient)) < 0.1, odd, usual)
    return {"row": np.arange(len(patient)), "patient": patient, "y": y}


def val_rows(columns, folds, first=(), stratify=None):
    data, found = npylens.open(*saved(**columns)), []
    for fold in range(1, folds + 1):
        divided = npylens.apply(data, [*first, Fold(fold, folds, stratify)], seed=1)
        train, val = (divided.split(name)["row"][:] for name in ("train", "val"))
        assert_same(train, np.setdiff1d(columns["row"], val))
        found.append(val)
    assert_same(np.sort(np.concatenate(found)), columns["row"])
    return found


def by_class(y, folds):
    return np.array([np.bincount(y[rows], minlength=y.max() + 1) for rows in folds])


@pytest.mark.parametrize("folds", [2, 5, 7])
def test_folds_have_the_sizes_and_class_counts_of_scikit_learn(folds):
    columns = patients(30, folds)
    row, y = columns["row"], columns["y"]
    theirs = [val for _, val in KFold(folds).split(row)]
    assert list(map(len, val_rows(columns, folds))) == list(map(len, theirs))
    theirs = [val for _, val in StratifiedKFold(folds).split(row, y)]
    ours = val_rows(columns, folds, stratify="y")
    assert_same(np.sort(by_class(y, ours), axis=0), np.sort(by_class(y, theirs), axis=0))


@pytest.mark.parametrize("count", [12, 60, 700])
@pytest.mark.parametrize("seed", range(3))
def test_folds_of_whole_groups_are_as_even_as_those_of_scikit_learn(count, seed):
    columns = patients(count, seed)
    row, patient, y = columns.values()
    slack = 0.005 * len(row) / 4
    ours = val_rows(columns, 4, [Group("patient")])
    theirs = [val for _, val in GroupKFold(4).split(row, y, patient)]
    assert sum(len(set(patient[rows])) for rows in ours) == count
    assert np.std(list(map(len, ours))) <= np.std(list(map(len, theirs))) + slack + 1

    ours = val_rows(columns, 4, [Group("patient")], "y")
    theirs = [val for _, val in StratifiedGroupKFold(4).split(row, y, patient)]
    assert sum(len(set(patient[rows])) for rows in ours) == count
    misses = [(by_class(y, f) / np.bincount(y)).std(axis=0).mean() for f in (ours, theirs)]
    assert misses[0] <= 1.1 * misses[1] + 0.003


@pytest.mark.parametrize("form", [np.asarray, "p{}".format, lambda n: np.nan if n < 3 else n / 2])
def test_a_split_keeps_groups_whole_and_follows_the_seed(form):
    columns = patients(50, 0)
    ids = np.array([form(n) for n in columns["patient"].tolist()])
    steps = [Select(["row"]), Group("id"), Split({"train": 0.7, "val": 0.2, "test": 0.1}, "y")]
    vals = set()
    for seed in range(4):
        data = after(steps, seed, id=ids, **columns)
        rows = [data.split(name)["row"][:] for name in data.splits]
        assert list(data) == ["row"]
        assert sum(len(np.unique(ids[some])) for some in rows) == len(np.unique(ids))
        np.testing.assert_allclose([len(r) / len(ids) for r in rows], [0.7, 0.2, 0.1], atol=0.02)
        vals.add(tuple(rows[1]))
    assert len(vals) == 4


def test_groups_are_dealt_alike_on_every_machine():
    data = after([Group("id"), Fold(1, 3)], id=np.repeat(np.arange(9), np.arange(1, 10)))
    assert np.unique(data.split("val")["id"][:]).tolist() == [1, 4, 7]


def test_ids_that_come_back_over_many_blocks_stay_together():
    ids = np.random.default_rng(0).integers(0, 200_000, 400_000)
    data = after([Group("id"), Fold(1, 4)], id=ids)
    train, val = (data.split(name)["id"][:] for name in data.splits)
    assert not np.isin(val, train).any()
    assert abs(len(val) - 100_000) < 500


def test_coarse_groups_leave_no_split_empty():
    ids = np.repeat([0, 1, 2], [96, 2, 2])
    data = after([Group("id"), Split({"train": 0.8, "val": 0.1, "test": 0.1})], id=ids)
    assert list(map(len, data.splits.values())) == [96, 2, 2]
    assert "val has 2 rows instead of 10" in notes_of(data)
    with pytest.raises(NpylensError, match="3 groups, too few to divide into 4"):
        after([Group("id"), Fold(1, 4)], id=ids)


def test_only_the_training_split_is_folded():
    ids = np.arange(40) // 4
    data = after([Group("id"), Fold(2, 5)], id_train=ids, id_test=ids[:6] + 9)
    assert {name: len(rows) for name, rows in data.splits.items()} == {
        "train": 32,
        "val": 8,
        "test": 6,
    }
    assert "train and test share 1 group of id" in notes_of(data)
    with pytest.raises(NpylensError, match="has a split val already"):
        after([Fold(1, 2)], id_train=ids, id_val=ids)


@pytest.mark.parametrize("earlier", [[], [Shuffle()], [Where("row>=7")]])
def test_files_stay_whole_wherever_their_rows_have_moved(earlier):
    files = np.repeat(np.arange(12), np.arange(12) % 5 * 3 + 1)
    folder = sharded("x", [files[files == n] for n in range(12)])
    data = npylens.apply(npylens.open(*saved(row=np.arange(len(files))), f"x={folder}"), earlier)
    data = npylens.apply(data, [GroupByFile(), Fold(1, 3)])
    train, val = (set(data.split(name)["x"][:]) for name in data.splits)
    assert len(val) > 1
    assert not train & val


def test_groups_that_share_a_file_count_as_one():
    folder = sharded("id", [[0, 1], [1, 2], [3, 3], [4, 5], [5, 4], [4, 4]])
    steps = [[Group("id"), GroupByFile(), Fold(fold, 3)] for fold in (1, 2, 3)]
    vals = [npylens.apply(npylens.open(f"id={folder}"), s).split("val")["id"][:] for s in steps]
    assert sorted(np.unique(val).tolist() for val in vals) == [[0, 1, 2], [3], [4, 5]]


def windows_of(runs, size, stride=1, horizon=0):
    long = [run for run in runs if len(run) >= size + horizon]
    return np.concatenate([sliding_window_view(r, size + horizon)[::stride] for r in long])


@given(st.lists(st.integers(1, 12), max_size=6), *[st.integers(1, 4)] * 2, st.integers(0, 2))
def test_windows_stay_within_a_run_of_one_group(lengths, size, stride, horizon):
    lengths = [*lengths, 6]
    ids, x = np.repeat(np.arange(len(lengths)) % 2, lengths), np.arange(sum(lengths))
    data = after([Group("id"), Window(size, stride, ["y"], horizon)], x=x, y=-x, id=ids)
    expected = windows_of(np.split(x, np.cumsum(lengths)), size, stride, horizon)
    assert_same(data["x"][:], expected[:, :size])
    assert_same(data["y"][:], -expected[:, -1])
    assert ("gave none" in notes_of(data)) == (min(lengths) < size + horizon)


def test_windows_do_not_join_what_a_split_has_parted():
    x = np.arange(60)
    folded = after([Fold(2, 3), Window(4)], x=x)
    assert_same(folded.split("train")["x"][:], windows_of([x[:20], x[40:]], 4))
    assert_same(folded.split("val")["x"][:], windows_of([x[20:40]], 4))
    ids = x // 10 % 2
    data = after(
        [Group("id"), Split({"train": 0.5, "val": 0.5}, "y"), Window(4)], x=x, id=ids, y=ids
    )
    assert_same(np.sort(data["x"][:], axis=0), windows_of(np.split(x, 6), 4))
    assert len(np.unique(data.split("val")["id"][:])) == 1


def test_windows_that_cross_files_are_noted_or_prevented():
    runs = np.split(np.arange(24.0), [8, 12])
    source = f"x={sharded('runs', runs)}"
    assert "add --group-by-file" in cli("convert", source, "--window", 3, "-o", "a.npy")[1]
    assert len(np.load("a.npy")) == 22
    said = cli("convert", source, "--window", 3, "--group-by-file", "-o", "b.npy")[1]
    assert "Note" not in said
    assert_same(np.load("b.npy"), windows_of(runs, 3))
    data = npylens.open(source, *saved(id=np.arange(24) // 12))
    assert not notes_of(npylens.apply(data, [Window(4, 4)]))
    assert "one file into the next" in notes_of(npylens.apply(data, [Group("id"), Window(2)]))
    assert "no neighbours" in notes_of(npylens.apply(npylens.apply(data, [Shuffle()]), [Window(2)]))


def test_windows_across_appended_arrays_are_noted():
    data = npylens.open({"x": np.arange(5)}, {"x": np.arange(5)})
    assert "into the next" in notes_of(npylens.apply(data, [Window(2)]))


def test_rows_of_mixed_groups_give_no_window():
    with pytest.raises(NpylensError, match="no more than 1 that belong together"):
        after([Group("id"), Window(2)], id=np.arange(10) % 2)


@pytest.mark.parametrize(
    "steps",
    [
        [Where("id>=y")],
        [Sample(0.9)],
        [Fold(2, 5, "y")],
        [Group("id"), Fold(2, 5, "y")],
        [Group("row"), Fold(2, 5, "y")],
        [Group("id"), Fold(2, 5), Window(2)],
        [GroupByFile(), Window(2)],
    ],
)
def test_row_steps_hold_at_most_16_bytes_a_row(steps):
    rows = np.arange(1_500_000)
    data = npylens.open(*saved(row=rows, id=rows // 10, y=(rows % 3).astype("u1")))
    tracemalloc.start()
    npylens.apply(data, steps)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16 * len(rows)
