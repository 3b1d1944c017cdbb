"""TFRecords that TensorFlow wrote, and npylens's own outputs."""

import gzip
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from core.inputs import (
    cut,
    feature,
    flip,
    notes,
    only,
    opened,
    refusal,
    save,
    shapes,
    write_records,
)
from npylens.base import limits
from npylens.base.errors import ChangedOnDisk
from npylens.formats.tfrecord import feature_survey, records
from support import assert_same, cli, pictures


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(records, "BATCH_BYTES", 4000)


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_features_are_inferred(compression):
    rows = [
        {"n": n**5 - 9, "v": [n / 2, 1.0], "name": "é".encode() * (n % 4), "raw": bytes([0, n])}
        for n in range(200)
    ]
    write_records("a.data", rows, compression)
    data = opened("a.data")
    assert_same(data["n"][:], np.arange(200) ** 5 - 9)
    assert_same(data["v"][:], np.float32([row["v"] for row in rows]))
    assert_same(data["name"][:], [row["name"].decode() for row in rows])
    assert_same(data["raw"][:], np.uint8([[0, n] for n in range(200)]))
    assert_same(only("a.data::raw", raw=">u2"), np.arange(200, dtype="u2"))
    refusal("no feature .* has that size", "a.data", raw="u1:3")


@given(
    st.lists(
        st.fixed_dictionaries(
            {"a": st.lists(st.integers(-(2**63), 2**63 - 1), max_size=3)},
            optional={"b": st.lists(st.floats(width=32, allow_nan=False), min_size=1, max_size=2)},
        ),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from([1, 30]),
)
def test_varying_and_missing_features_are_shown(rows, repeats):
    rows = rows * repeats
    path = f"{len(os.listdir())}.tfrecord"
    write_records(path, rows)
    data = opened(path)
    for name in data:
        assert [np.ravel(v).tolist() for v in data[name][:]] == [r.get(name, []) for r in rows]
    assert (data["a"].dtype == object) == (len({len(row["a"]) for row in rows}) > 1)


def test_records_of_one_length_with_another_structure():
    rows = [{"a": [1, 2], "b": [3]}, {"a": [1], "b": [2, 3]}, {"a": [300], "b": [3]}] * 20
    write_records("a", rows)
    assert [list(value) for value in only("a::a")] == [row["a"] for row in rows]


def test_unpacked_numbers_and_repeated_keys():
    unpacked = b"\n\x0e\n\x0c\n\x01a\x12\x07\x1a\x05\x08\x07\x08\xac\x02"
    assert tf.train.Example.FromString(unpacked).features.feature["a"].int64_list.value == [7, 300]
    write_records("a", [unpacked, unpacked + unpacked])
    assert only("a").tolist() == [[7, 300]] * 2


def test_sequence_examples():
    def sequence(n):
        lists = {
            "fixed": tf.train.FeatureList(feature=[feature([n, step]) for step in range(3)]),
            "growing": tf.train.FeatureList(feature=[feature([0.5, 1.0])] * n),
        }
        return tf.train.SequenceExample(
            context=tf.train.Features(feature={"n": feature(n)}),
            feature_lists=tf.train.FeatureLists(feature_list=lists),
        ).SerializeToString()

    write_records("a", map(sequence, range(40)))
    data = opened("a")
    assert shapes(data) == {"fixed": (40, 3, 2), "growing": (40,), "n": (40,)}
    assert data["fixed"][7].tolist() == [[7, 0], [7, 1], [7, 2]]
    assert data["growing"][2].tolist() == [[0.5, 1], [0.5, 1]]


def test_records_that_are_not_examples():
    write_records("a", [b"one line", b"another"])
    write_records("b", [b"\0\1", b"\2"])
    assert (only("a").tolist(), only("b").tolist()) == (["one line", "another"], [b"\0\1", b"\2"])


@pytest.mark.parametrize("dtype", ["u1", "f2", "f8", "i4", "u8", "?"])
def test_serialized_tensors(dtype):
    values = pictures(4, 3, 200).astype(dtype)
    write_records("a", [{"x": tf.io.serialize_tensor(row).numpy()} for row in values])
    assert_same(only("a"), values)


def test_pictures_of_several_sizes_keep_them_or_are_resized():
    write_records("a", [{"x": tf.io.encode_jpeg(pictures(n, 9, 3)).numpy()} for n in (8, 8, 20)])
    assert [row.shape for row in opened("a")["x"][:]] == [(8, 9, 3), (8, 9, 3), (20, 9, 3)]
    assert only("a", skip_bad=True).shape == (2, 8, 9, 3)
    assert refusal("differ in size", "a").remedy == "resize"
    assert only("a", resize=(4, 4), grey=True).shape == (3, 4, 4)


def test_damage_names_the_file_and_the_record():
    write_records("a", [{"n": n} for n in range(100)])
    size = os.path.getsize("a") // 100
    flip("a", 60 * size + 20)
    refusal("Record 60 of .*a is damaged.*--salvage", "a")
    assert only("a", salvage=True).tolist() == list(range(60))
    os.truncate("a", 30 * size + 5)
    refusal("cut off, at record 30", "a")
    flip("a", 10 * size + 3)
    refusal("Record 10 .*its length", "a")


def test_gzip_members_trailers_and_missing_ends():
    write_records("a", [{"n": n} for n in range(100)])
    plain = Path("a").read_bytes()
    Path("b").write_bytes(gzip.compress(plain[:777]) + gzip.compress(plain[777:]))
    assert only("b").tolist() == list(range(100))
    shutil.copy("b", "c")
    flip("b", -6)
    refusal("checksum", "b")
    cut("c", 4)
    refusal("cut off", "c")


def test_a_record_past_the_limit(monkeypatch):
    write_records("a", [bytes(9000)])
    monkeypatch.setattr(limits, "RECORD_BYTES", 5000)
    refusal("the limit is", "a")


def test_a_missing_shard_is_reported():
    for number in (0, 1):
        write_records(f"in/train.tfrecord-0000{number}-of-00003", [{"n": number}])
    assert "lacks 2" in notes(opened("in")) and only("in").tolist() == [0, 1]


COLUMNS = {
    "x": pictures(20, 3, 8, 8),
    "y": np.arange(20, dtype="i2") % 2,
    "big": np.arange(20, dtype="u8") + 2**63,
    "v": np.ones((20, 4), "f4"),
    "flag": np.arange(20) > 4,
}
TEXTS = {"word": np.array([["é" * n, "b"] for n in range(20)]), "tag": np.array([b"\xffa"] * 20)}


def export(columns, *options):
    for name, values in columns.items():
        save(f"{name}.npy", values)
    roles = ["--role", "x=mask:thw", "--classes", "y=cat,dog"]
    cli("convert", *(f"{name}.npy" for name in columns), *roles, *options)


@pytest.mark.parametrize("columns", [COLUMNS, COLUMNS | TEXTS], ids=["fixed", "text"])
@pytest.mark.parametrize("options", ["npy", "tfrecord --shards 3", "tfrecord --shards 3 --gzip"])
def test_own_outputs_come_back_as_they_were(columns, options):
    export(columns, "-o", "out", "--to", *options.split())
    data = opened("out")
    assert list(data) == list(columns) and not data.notes
    for name, values in columns.items():
        assert_same(data[name][:], values)
    assert data.entry("y").class_names == ("cat", "dog")
    single = "out/x.npy" if options == "npy" else "out/data-train.tfrecord-00001-of-00003"
    assert str(opened(single).entry("x").role) == "mask:thw"


@pytest.mark.parametrize("to", ["npy", "tfrecord"])
def test_splits_stay_apart(to):
    export(COLUMNS, "-o", "out", "--to", to, "--split", "train=0.5,test=0.5")
    assert list(opened("out")) == [f"{s}_{name}" for s in ("train", "test") for name in COLUMNS]
    assert only("out::test_x").shape == (10, 3, 8, 8)


def test_damaged_and_unfinished_outputs():
    export(COLUMNS, "-o", "out", "--to", "tfrecord", "--shards", "2")
    first, second = sorted(Path("out").glob("data-*"))
    flip(second, -9)
    refusal("Record 9 of .*00001-of-00002 is damaged", "out")
    cut(first, first.stat().st_size // 10)
    refusal("has 9 records, but was written with 10", first)
    os.remove(first)
    refusal("00000-of-00002", "out")
    os.rename("out/npylens.json", "out/npylens.unfinished")
    refusal("unfinished", "out")
    refusal("unfinished", second)


def test_raw_features_of_two_sizes_each_get_their_shape():
    images, targets = pictures(30, 4, 5), np.arange(90.0).reshape(30, 3)
    rows = zip(images, targets, strict=True)
    write_records("a", [{"x": x.tobytes(), "y": y.tobytes()} for x, y in rows])
    data = opened("a", raw="uint8:4,5; float64:3")
    assert_same(data["x"][:], images)
    assert_same(data["y"][:], targets)


@pytest.mark.parametrize("most", [10, 1000])
def test_labels_are_the_same_whether_or_not_they_are_kept_from_the_scan(monkeypatch, most):
    monkeypatch.setattr(feature_survey, "_MOST_SCALARS", most)
    labels = np.arange(400) * 37 % 300
    write_records("a", [{"x": bytes(40), "y": label} for label in labels.tolist()])
    column = opened("a")["y"]
    assert_same(column[::-1], labels[::-1])
    assert_same(pickle.loads(pickle.dumps(column))[:], labels)
    cut("a", 1)
    with pytest.raises(ChangedOnDisk):
        column[0]


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_a_shard_may_be_empty_but_not_broken(compression):
    for number, rows in enumerate([[], [{"n": 1}], [{"n": 2}]]):
        write_records(f"in/part{number}", rows, compression)
    assert only("in").tolist() == [1, 2]
    Path("in/part2").write_bytes(bytes(40))
    refusal("Record 0 of .*part2 is damaged", "in")


def test_two_sets_of_shards_must_line_up():
    for name in ("x-0", "x-2", "y-0", "y-1"):
        write_records(f"in/{name}.tfrecord", [{name[0]: 1}] * 2)
    refusal("x has no shard 1", "in")


def test_frames_of_a_video_and_a_broken_first_picture():
    videos = pictures(2, 3, 8, 8, 3)
    frames = [[tf.io.encode_png(frame).numpy() for frame in video] for video in videos]
    write_records("a", [{"x": video} for video in frames])
    assert_same(only("a"), videos)
    write_records("b", [{"x": frame} for frame in [b"", *frames[0]]])
    assert_same(opened("b")["x"][1:], videos[0])
    refusal("x of record 0 of", "b")
