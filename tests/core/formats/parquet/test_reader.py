"""Parquet and Arrow files, as pyarrow writes them."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import npylens
from core.array_files import try_damage
from core.inputs import only, opened, save_picture
from core.parquet_files import as_lists, write_table
from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.formats import members
from npylens.formats.parquet import batched, cursors, parquet_table, reader, survey
from support import assert_same, cli, pictures, refusal

X = pictures(50, 3, 4).astype(np.float32)
Y = np.arange(50) % 3
each_format = pytest.mark.parametrize("name", ["a.parquet", "a.feather", "a.arrow"])


def notes_of(data):
    return " ".join(note.text for note in data.notes)


@each_format
def test_every_type_gives_what_was_written(name):
    numbers = pictures(50).astype(np.int64) - 100
    kinds = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"]
    kinds += ["M8[D]", "M8[ms]", "M8[ns]", "m8[us]"]
    expected = {kind: numbers.astype(kind) for kind in kinds}
    words = np.array([f"wörd{'😀' * (row % 4)}" for row in range(50)])
    columns = {kind: pa.array(values) for kind, values in expected.items()}
    for key, (array, values) in {
        "text": (pa.array(words), words),
        "large": (pa.array(words.tolist(), pa.large_string()), words),
        "view": (pa.array(words.tolist(), pa.string_view()), words),
        "category": (pa.array(words).dictionary_encode(), words),
        "lists": (as_lists(X), X),
        "fixed": (as_lists(X, fixed=True), X),
        "long": (pa.array(X[:, 0].tolist(), pa.large_list(pa.float32())), X[:, 0]),
        "flags": (as_lists(X > 99), X > 99),
        "tensor": (pa.FixedShapeTensorArray.from_numpy_ndarray(X), X),
        "pairs": (as_lists(words.repeat(2).reshape(50, 2)), words.repeat(2).reshape(50, 2)),
        "bytes": (pa.array([row.tobytes() for row in X]), X.reshape(50, -1).view("u1")),
    }.items():
        columns[key], expected[key] = array, values
    data = opened(write_table(name, columns, 7))
    assert list(data) == list(expected) and not data.notes
    for key, values in expected.items():
        for rows in slice(None), slice(9, 13), [49, 3, 3, 20]:
            assert_same(data[key][rows], values[rows])


@each_format
def test_structs_become_columns_and_lists_may_vary(name):
    boxes = [[[row, 1.0, 2.0, 3.0]] * (row % 3) for row in range(9)]
    things = [[{"box": box, "kind": 7} for box in row] for row in boxes]
    columns = {"map": pa.array([[("k", 1)]] * 9, pa.map_(pa.string(), pa.int8()))}
    columns |= {"things": things, "about": [{"id": n, "of": {"x.y": -n}} for n in range(9)]}
    data = opened(write_table(name, columns, 4))
    assert list(data) == ["things_box", "things_kind", "about_id", "about_of_x.y"]
    assert "Left out: map in" in notes_of(data) and data["things_box"].row_shape == (None, 4)
    for got, row in zip(data["things_box"][:], boxes, strict=True):
        assert_same(got, np.reshape(row, (-1, 4)))
    assert [row.tolist() for row in data["things_kind"][[2, 0]]] == [[7, 7], []]
    assert_same(only(f"{name}::about/of/x.y"), -np.arange(9))


@each_format
def test_no_null_passes_for_a_value(name):
    columns = {
        "whole": [1, None, 3],
        "flag": [True, None, False],
        "real": pa.array([1, None, 3], pa.float32()),
        "time": pa.array([1, None, 3], pa.timestamp("us")),
        "inner": [[1, 2], [None, 4], [5, 6]],
        "parent": [{"a": 1}, None, {"a": 3}],
        "text": ["a", None, "c"],
        "lists": [[1, 2], None, [3, 4]],
        "huge": [2**60 + 1, None, 3],
        "nothing": [None] * 3,
    }
    data = opened(write_table(name, columns))
    expected = {
        "whole": [1, np.nan, 3],
        "flag": [1, np.nan, 0],
        "real": np.array([1, np.nan, 3], "f4"),
        "time": np.array([1, "NaT", 3], "M8[us]"),
        "inner": [[1, 2], [np.nan, 4], [5, 6]],
        "parent_a": [1, np.nan, 3],
        "text": ["a", "", "c"],
    }
    assert list(data) == [*expected, "lists"] and len(data.notes) == len(columns)
    for key, values in expected.items():
        assert_same(data[key][:], values)
    assert [row.tolist() for row in data["lists"][:]] == [[1, 2], [], [3, 4]]
    assert "has 1 null, read as NaN, so it is float64 and not int64" in notes_of(data)
    assert "too large to stand beside NaN" in refusal("info", f"{name}::huge")


def test_nulls_are_found_without_statistics_and_in_one_shard_of_several():
    write_table("in/0.parquet", {"y": [1, 2]}, write_statistics=False)
    write_table("in/1.parquet", {"y": [None, 4]}, write_statistics=False)
    assert_same(only("in"), [1, 2, np.nan, 4])


def test_what_cannot_be_an_array_is_named_and_the_rest_opens():
    columns = {"ragged": [[[1], [2, 3]]] * 2, "tags": [["a"], []], "price": [Decimal("1.25")] * 2}
    data = opened(write_table("a.parquet", columns))
    assert_same(data["price"][:], [1.25, 1.25])
    for words in "inside one row differ", "lists of text or times", "nearest float64":
        assert words in notes_of(data)


def test_a_part_names_a_column_or_a_range_of_them():
    table = pa.table([Y, Y + 1, Y + 2, Y + 3, as_lists(X)], ["a.b", "c", "c", "", "a"])
    assert list(opened(write_table("t.parquet", table))) == ["a.b", "c_1", "c_2", "column_3", "a"]
    assert_same(only("t.parquet::a"), X)
    assert_same(only("t.parquet::a::1"), X[..., 1])
    assert_same(only("t.parquet::1:3"), np.stack([Y + 1, Y + 2], axis=1))


def test_shards_must_agree_but_their_lists_need_not():
    write_table("in/0.parquet", {"x": [[1, 2]], "y": ["a"]})
    write_table("in/1.parquet", {"y": ["abc"], "x": [[3]]})
    write_table("in/2.parquet", pa.table({"x": [[3]], "y": ["abc"]}).slice(0, 0))
    data = opened("in")
    assert [row.tolist() for row in data["x"][:]] == [[1, 2], [3]]
    assert_same(data["y"][:], ["a", "abc"])
    assert data["y"].locate(1) == (os.path.abspath("in/1.parquet"), 0)
    write_table("in/3.parquet", {"x": [[3]]})
    assert "3.parquet differ in y" in refusal("info", "in")
    Path("in/3.parquet").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "3.parquet is a Git LFS pointer" in refusal("info", "in")


def test_a_table_labels_pictures_by_id():
    images = pictures(4, 8, 8, 3)
    for row, image in enumerate(images):
        save_picture(f"in/p{row}.png", image)
    write_table("labels.parquet", {"id": ["p2", "p0", "p3", "p1"], "y": [2, 0, 3, 1]})
    data = opened("x=in", "labels.parquet", id="id")
    assert_same(data["x"][:], images[data["y"][:]])


@pytest.fixture
def decoded(monkeypatch):
    """A file of one row group, read in small batches, and the rows that each step decodes."""
    monkeypatch.setattr(parquet_table, "_BATCH_BYTES", 8000)
    monkeypatch.setattr(survey, "MOST_MEASURED_VALUES", 100)
    monkeypatch.setattr(batched, "_LEAST_WASTED_BYTES", 0)
    counts, reach = [], cursors.Cursor.reach

    def counting(cursor, row):
        counts.append(reach(cursor, row))
        return counts[-1]

    monkeypatch.setattr(cursors.Cursor, "reach", counting)
    return counts


def test_one_large_group_is_read_only_as_far_as_needed_and_only_once(decoded):
    values = pictures(3000, 100)
    column = opened(write_table("a.parquet", {"x": values}), role={"x": "vector"})["x"]
    assert_same(column[:25], values[:25])
    assert sum(decoded) < 100
    assert_same(np.concatenate([column[n : n + 7] for n in range(0, 3000, 7)]), values)
    assert sum(decoded) < 3100


@pytest.mark.parametrize("tail_first", [False, True])
def test_a_group_read_in_two_pieces_leaves_no_cursor(decoded, monkeypatch, tail_first):
    values = pictures(3000, 100)
    column = opened(write_table("a.parquet", {"x": values}), role={"x": "vector"})["x"]
    monkeypatch.setattr(batched.Batched, "chunk_rows", 100)
    cursors.cursors.reset()
    with ThreadPoolExecutor(1) as other:
        assert_same(other.submit(column.read, slice(1500, 2000)).result(), values[1500:2000])
        for rows in [slice(0, 1500), slice(2000, 3000)][:: -1 if tail_first else 1]:
            assert_same(column[rows], values[rows])
    assert not cursors.cursors._columns


def test_a_thread_that_jumps_ahead_leaves_the_cursor_of_another(decoded):
    values = pictures(3000, 100)
    column = opened(write_table("a.parquet", {"x": values}), role={"x": "vector"})["x"]
    cursors.cursors.reset()
    with ThreadPoolExecutor(1) as other:
        other.submit(column.read, slice(1000, 1100)).result()
        column[:1000]
        assert_same(column[2000:2100], values[2000:2100])
        decoded.clear()
        assert_same(other.submit(column.read, slice(1100, 1200)).result(), values[1100:1200])
    assert sum(decoded) < 130


@pytest.mark.parametrize("kind", ["lists", "text", "varying"])
def test_a_shuffle_decodes_a_group_only_a_few_times(decoded, kind):
    rows = {
        "lists": pictures(1000, 50).tolist(),
        "text": [f"é{row}" * 20 for row in range(1000)],
        "varying": [[row] * (row % 90) for row in range(1000)],
    }[kind]
    column = opened(write_table("a.parquet", {"x": rows}))["x"]
    for some in np.split(np.random.default_rng(0).permutation(1000), 100):
        assert [row.tolist() for row in column[some]] == [rows[row] for row in some]
    assert sum(decoded) < 6 * 1000


def test_lists_that_only_seem_alike_are_never_misread(decoded):
    write_table("a.parquet", {"x": [[1] * 9] * 900 + [[2] * 8, [3] * 10]})
    assert "begin as 9, but differ" in refusal("convert", "a.parquet", "-o", "out")
    write_table("b.parquet", {"x": [[1] * 9] * 900 + [[2] * 8]})
    assert opened("b.parquet")["x"].row_shape == (None,)


def test_a_long_survey_is_remembered(decoded, monkeypatch):
    monkeypatch.setattr(survey, "_LEAST_REMEMBERED_BYTES", 0)
    write_table("a.parquet", {"x": [[1] * (row % 5) for row in range(99)]})
    first = opened("a.parquet")["x"].varying.shapes[:]
    decoded.clear()
    assert_same(opened("a.parquet")["x"].varying.shapes[:], first)
    assert not decoded


def test_limits(monkeypatch):
    write_table("a.parquet", {"x": ["a" * (limits.TEXT_CHARACTERS + 1)], "y": [1], "z": [2]})
    assert "longer than the limit" in refusal("info", "a.parquet::x")
    monkeypatch.setattr(limits, "COLUMNS", 2)
    assert "more than 2 columns" in refusal("info", "a.parquet")


def test_a_large_arrow_batch_is_announced_or_refused(monkeypatch):
    write_table("a.arrow", {"x": X})
    monkeypatch.setattr(reader, "_NOTED_WHOLE_BYTES", 1000)
    assert "is read whole" in notes_of(opened("a.arrow"))
    monkeypatch.setattr(members, "_SMALL_BYTES", 0)
    monkeypatch.setattr(members, "free_memory", lambda: 1000)
    assert "must be read whole" in refusal("info", "a.arrow")


@each_format
def test_a_cut_off_file_is_named(name):
    write_table(name, {"x": X}, 10)
    os.truncate(name, os.path.getsize(name) // 2)
    assert f"{name} is cut off" in refusal("convert", name, "-o", "out")
    if name == "a.arrow":
        assert_same(only(name, salvage=True), X[:20])


def test_a_wrong_page_checksum_is_named():
    write_table("a.parquet", {"x": X}, write_page_checksum=True, compression="none")
    sound = Path("a.parquet").read_bytes()
    Path("a.parquet").write_bytes(sound.replace(X[0, 0, :2].tobytes(), bytes(8)))
    with pytest.raises(NpylensError, match=r"x in .*a\.parquet is damaged.*checksum"):
        only("a.parquet")


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.parquet", {}),
        ("plain.parquet", {"compression": "none", "use_dictionary": False}),
        ("checked.parquet", {"write_page_checksum": True}),
        ("a.feather", {"compression": "lz4"}),
        ("a.arrow", {}),
    ],
)
def test_damaged_files(name, settings):
    expected = {"x": X[:8], "y": Y[:8], "t": Y[:8].astype("U1")}
    try_damage(write_table(name, expected, 4, **settings), name, expected, False, 150)


def test_statistics_and_steps_work_and_pandas_is_not_imported():
    write_table("a.parquet", {"x": X, "y": Y, "t": Y.astype(str)})
    cli("convert", "a.parquet", "--divide", "x=255", "--keep", "y=1", "-o", "out")
    assert_same(np.load("out/x.npy"), X[Y == 1] / 255)
    assert_same(npylens.open("a.parquet")["y"][:], Y)
    code = (
        "import npylens, sys; npylens.convert('a.parquet', 'b', to='parquet');"
        "assert not {'pandas', 'pyarrow.compute'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
