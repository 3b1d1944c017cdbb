import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from npylens.base.errors import NpylensError
from npylens.health import identity, scan
from support import pictures

RANDOM = np.random.default_rng


def test_duplicates_ignore_labels_and_identifiers(found):
    x, y = pictures(200, 8, 8), np.arange(200) % 4
    x[[50, 199]], x[21] = x[2], x[4]
    names = [f"{row}.png" for row in range(200)]
    findings = found(x=x, y=y, number=np.arange(200), picture=names)
    assert list(findings) == ["label_conflict", "duplicate"]
    assert findings["duplicate"].rows.tolist() == [2, 4, 21, 50, 199]
    assert findings["duplicate"].side_by_side().tolist() == [2, 50, 199, 4, 21]
    assert findings["label_conflict"].rows.tolist() == [2, 4, 21, 50, 199]
    y[199] = y[2]
    assert found(x=x, y=y, id=RANDOM(0).permutation(200))["label_conflict"].rows.tolist() == [4, 21]


@pytest.mark.parametrize("target", [RANDOM(0).random((60, 51)), RANDOM(0).random(60)])
def test_regression_targets_can_conflict(rows_found, target):
    x = pictures(60, 8, 8)
    x[9] = x[1]
    assert rows_found(x=x, t=target) == {"duplicate": [1, 9], "label_conflict": [1, 9]}


def test_empty_and_repeated_masks_are_normal(rows_found):
    masks = (pictures(60, 8, 8, seed=1) > 128).astype(np.uint8)
    masks[10:40], masks[-5:], masks[3] = 0, 0, masks[2]
    assert rows_found(x=pictures(60, 8, 8), mask=masks) == {}
    assert rows_found(mask=masks) == {"duplicate": [2, 3]}


@pytest.mark.parametrize(
    "labels",
    [
        np.arange(300) % 3,
        np.eye(3)[np.arange(300) % 3],
        np.array(["cat", "dog"] * 150),
        RANDOM(0).random(300).round(1),
        RANDOM(0).integers(0, 2, (300, 5)),
    ],
)
def test_labels_alone_are_no_duplicates(rows_found, labels):
    assert rows_found(labels=labels) == {}
    assert rows_found(id=np.arange(300), labels=labels) == {}


@pytest.mark.parametrize("structured", [False, True])
def test_a_table_repeats_only_in_all_its_features(rows_found, structured):
    a, b = RANDOM(0).random((2, 100))
    kind, label = np.arange(100) % 2, np.arange(100) % 3
    a[[10, 20, 31]], b[[10, 31]] = a[4], b[4]
    b[[12, 14]], a[14] = b[2], a[2]
    columns = {"id": np.arange(100), "a": a, "b": b, "kind": kind, "label": label}
    if structured:
        dtype = np.dtype([("flag", "u1"), *((k, v.dtype) for k, v in columns.items())], align=True)
        table = pictures(100, dtype.itemsize).view(dtype).ravel()
        for name, values in {"flag": kind, **columns}.items():
            table[name] = values
        columns = {"table": table}
    assert rows_found(**columns) == {"duplicate": [2, 4, 10, 14]}


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "g", "c8", ">f4"])
def test_the_sign_of_zero_and_of_nan_does_not_count(rows_found, dtype):
    x = RANDOM(0).random((30, 6)).astype(dtype)
    x[7], x[9], x[11] = x[1], x[2], x[1]
    x[1, 0], x[7, 0], x[2, 3], x[9, 3] = 0.0, -0.0, np.nan, -np.nan
    assert rows_found(x=x) == {"non_finite": [2, 9], "duplicate": [1, 2, 7, 9]}


def test_texts_repeat_and_can_be_blank(rows_found):
    text = np.array([f"sentence {row}" for row in range(100)])
    text[8], text[30] = text[3], " "
    expected = {"label_conflict": [3, 8], "duplicate": [3, 8], "constant": [30]}
    assert rows_found(text=text, sentiment=np.arange(100) % 2) == expected


def test_rows_of_varying_length(rows_found):
    x = np.empty(20, object)
    x[:] = [np.arange(row, dtype=float) for row in range(20)]
    x[12], x[5], x[6] = x[3].copy(), np.array([1, np.inf]), x[4].reshape(2, 2)
    x[15], x[16], x[17] = "a", ["a", 1], ["a", 1]
    assert rows_found(x=x) == {"non_finite": [5], "duplicate": [3, 12, 16, 17]}


@given(st.lists(st.integers(0, 11), min_size=1, max_size=40), st.sampled_from([1, 3, 2**63]))
def test_bytes_decide_however_bad_the_hash(found, picks, hashes):
    pool, true_hash = pictures(12, 6, 6), identity.digests_of
    other = [9, 4, 4, 0]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scan, "digests_of", lambda chunk: true_hash(chunk) % hashes)
        patch.setattr(identity, "_TASK_ROWS", 7)
        findings = found(x=pool[picks], against={"test": pool[other]})
    copies = [(row, picks.index(pick)) for row, pick in enumerate(picks) if picks.count(pick) > 1]
    leaks = [(row, other.index(pick)) for row, pick in enumerate(picks) if pick in other]
    duplicate, leak = findings.get("duplicate"), findings.get("leak")
    assert (list(zip(duplicate.rows, duplicate.groups, strict=True)) if duplicate else []) == copies
    assert (list(zip(leak.rows, leak.partners, strict=True)) if leak else []) == leaks


@pytest.mark.parametrize("shape", [(8, 8), (8, 8, 1), (64,)])
@pytest.mark.parametrize("dtype", ["u1", "i8", "f4"])
def test_leaks_are_matched_by_shape_and_value(found, shape, dtype):
    train, test = pictures(50, 8, 8), pictures(20, 8, 8, seed=1).astype(dtype)
    test[[3, 7, 9]] = train[[40, 6, 11]]
    test[9, 0, 0] += {"u1": 1, "i8": 256, "f4": 0.5}[dtype]
    against = {"x": np.arange(20) % 2, "other": test.reshape(20, *shape)}
    leak = found(x=train, y=np.arange(50) % 2, against=against)["leak"]
    assert (leak.rows.tolist(), leak.partners.tolist()) == ([6, 40], [7, 3])
    assert (leak.column, leak.partner_column) == ("x", "other")


def test_a_float32_copy_leaks_both_ways(rows_found):
    wide, narrow = RANDOM(0).random((30, 5)), RANDOM(1).random((20, 5), np.float32)
    narrow[4] = wide[17]
    assert rows_found(x=wide, against={"x": narrow}) == {"leak": [17]}
    assert rows_found(x=narrow, against={"x": wide}) == {"leak": [4]}


def test_table_columns_are_matched_in_any_order_or_under_other_names(rows_found):
    a, b, c, d = RANDOM(0).random((4, 50))
    c[5], d[5], c[6] = a[20], b[20], a[21]
    mine = {"a": a, "b": b, "label": np.arange(50) % 2}
    assert rows_found(**mine, against={"b": d, "a": c}) == {"leak": [20]}
    assert rows_found(**mine, against={"first": c, "second": d}) == {"leak": [20]}


def test_datasets_that_cannot_be_compared_are_refused(found):
    with pytest.raises(NpylensError, match=r"x \(8×8 uint8\) has no counterpart.*9×9"):
        found(x=pictures(9, 8, 8), against={"x": pictures(9, 9, 9)})
    with pytest.raises(NpylensError, match="repeat by chance"):
        found(y=np.arange(90) % 3, against={"y": np.arange(90) % 3})


def test_tables_that_share_only_some_columns_are_refused(found):
    age, hours, a, b, c = RANDOM(0).random((5, 90)).round(1)
    with pytest.raises(NpylensError, match="no counterpart"):
        found(age=age, hours=hours, a=a, against={"age": age, "hours": hours, "b": b, "c": c})


def test_a_table_of_categories_can_repeat(rows_found):
    values = RANDOM(0).integers(0, 9, (12, 60))
    values[:, 41] = values[:, 5]
    features = {f"feature{number}": column for number, column in enumerate(values)}
    assert rows_found(**features, label=np.arange(60) % 2) == {"duplicate": [5, 41]}


@pytest.mark.parametrize("width", [15, 512, 513])
def test_rows_two_bits_apart_hash_apart(width):
    bits = np.r_[:60, 8 * width - 60 : 8 * width]
    flips = np.zeros((len(bits), 8 * width), bool)
    flips[np.arange(len(bits)), bits] = True
    flips = np.packbits(flips, axis=1)
    first, second = np.triu_indices(len(bits), 1)
    rows = flips[first] | flips[second]
    assert len(np.unique(identity.digests_of(rows))) == len(rows)
