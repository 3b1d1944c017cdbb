"""Rows of varying size, from opening to training."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import npylens
from support import assert_same, cli, loader_of, pictures, refusal

SIZES = [(20, 30), (31, 18), (24, 24), (40, 33), (17, 45), (26, 21)]


def sequences(shapes, dtype="f4", folder="seq"):
    Path(folder).mkdir()
    rng = np.random.default_rng(0)
    rows = [rng.uniform(1, 100, shape).astype(dtype) for shape in shapes]
    for number, row in enumerate(rows):
        np.save(f"{folder}/{number}.npy", row)
    return rows


def photos(folder="photos"):
    """JPEGs in two classes, one of them grey. Returns the paths, in the order of the rows."""
    paths = []
    for number, size in enumerate(SIZES):
        paths.append(Path(folder, "ab"[number // 3], f"{number}.jpg"))
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        image = Image.fromarray(pictures(*size, 3, seed=number))
        (image.convert("L") if number == 1 else image).save(paths[-1])
    return paths


def pixels(path):
    return np.asarray(Image.open(path).convert("RGB"))


def padded(rows):
    longest = np.max([row.shape for row in rows], axis=0)
    return np.stack([np.pad(row, [(0, n) for n in longest - row.shape]) for row in rows])


def test_info_and_stats_describe_them():
    rows = sequences([(n, 4) for n in (5, 9, 2)])
    column = json.loads(cli("info", "x=seq", "--stack", "--json")[0])["columns"]["x"]
    assert (column["shape"], column["row_shape"], column["dtype"]) == ([3], [None, 4], "float32")
    assert column["bytes"] == sum(row.nbytes for row in rows)
    figures = json.loads(cli("stats", "x=seq", "--stack", "--json")[0])["columns"]["x"]
    values = np.concatenate(rows).astype("f8")
    assert [each["mean"] for each in figures["channels"]] == pytest.approx(values.mean(axis=0))
    assert figures["std"] == pytest.approx(values.std())


def test_npy_needs_padding_which_cuts_with_a_note():
    rows = sequences([(n, 4) for n in (5, 9, 2)])
    assert "--pad x=9,4" in refusal("convert", "x=seq", "--stack", "-o", "a.npy")
    assert "cuts" not in cli("convert", "x=seq", "--stack", "--pad", "x=9,4", "-o", "a.npy")[1]
    assert_same(np.load("a.npy"), padded(rows))
    assert "cuts 1 row" in cli("convert", "x=seq", "--stack", "--pad", "x=6", "-o", "b.npy")[1]
    assert_same(np.load("b.npy"), padded(rows)[:, :6])


@pytest.mark.parametrize("dtype", ["f4", "u4", "?", "c8"])
@pytest.mark.parametrize(
    "shapes", [[(5, 4), (9, 4), (0, 4), (2, 4)], [(3, 5, 2), (4, 1, 2), (2, 2, 2), (3, 3, 2)]]
)
def test_an_export_holds_them_as_they_are(shapes, dtype):
    rows = sequences(shapes, dtype)
    np.save("y.npy", np.array(["a", "bb", "a", "c"]))
    cli("convert", "x=seq", "y.npy", "--stack", "--to", "tfrecord", "--shards", 2, "-o", "out")
    cli("verify", "out", "--values")
    load, reopened = loader_of("out"), npylens.open("out")["x"]
    for row, loaded, read in zip(rows, load(batch_size=None, x="x"), reopened[:], strict=True):
        assert_same(loaded.numpy(), row)
        assert_same(read, row)
    (first, labels), (last, _) = load(batch_size=3, x="x", y="y").as_numpy_iterator()
    assert_same(first, padded(rows[:3]))
    assert_same(last, padded(rows[3:]))
    assert labels.tolist() == [b"a", b"bb", b"a"]


@pytest.mark.parametrize("shapes", [[(5, 4), (9, 4)], [(3, 5), (4, 1)]])
def test_tensorflow_datasets_reads_them(shapes):
    import tensorflow_datasets as tfds

    rows = sequences(shapes)
    npylens.convert("x=seq", "out", stack=True, to="tfrecord", role={"x": "vector"})
    for row, got in zip(rows, tfds.builder_from_directory("out").as_dataset("train"), strict=True):
        assert_same(got["x"].numpy(), row)


def test_the_loaders_pad_each_batch_to_its_longest_row():
    from torch.utils.data import DataLoader

    rows = sequences([(n, 4) for n in (5, 9, 2, 3)])
    data = npylens.open("x=seq", stack=True)
    for batches in (
        npylens.to_tf(data, "x", batch_size=2),
        DataLoader(npylens.to_torch(data, "x"), 2),
    ):
        for start, batch in zip((0, 2), batches, strict=True):
            assert_same(batch.numpy(), padded(rows[start : start + 2]))


def test_steps_act_on_each_row():
    rows = sequences([(n, 3) for n in (5, 9, 2, 3)])
    steps = [npylens.Normalise("x", "standard"), npylens.Shuffle()]
    data = npylens.apply(npylens.open("x=seq", stack=True), steps)
    values = np.concatenate(rows).astype("f8")
    for source_row, row in zip(data.source_rows[:], data["x"][:], strict=True):
        expected = (rows[source_row] - values.mean(axis=0)) / values.std(axis=0)
        np.testing.assert_allclose(row, expected, atol=1e-5)


def test_health_finds_their_faults():
    rows = sequences([(n, 4) for n in (5, 9, 7, 6, 5, 8)])
    rows[1][3, 2] = np.nan
    for number, row in {1: rows[1], 2: rows[2] * 0, 4: rows[0]}.items():
        np.save(f"seq/{number}.npy", row)
    findings = json.loads(cli("check", "x=seq", "--stack", "--json")[0])["findings"]
    rows_of = {finding["kind"]: finding["rows"] for finding in findings}
    assert rows_of == {"non_finite": [1], "duplicate": [0, 4], "constant": [2]}


def test_photos_go_into_records_as_their_own_bytes():
    import tensorflow as tf
    import tensorflow_datasets as tfds

    paths = photos()
    cli("convert", "image=photos", "--to", "tfrecord", "-o", "out")
    cli("verify", "out", "--values")
    records = tf.data.TFRecordDataset(list(map(str, Path("out").glob("*.tfrecord-*"))))
    loaded = loader_of("out")(batch_size=None, x="image", y="label")
    reopened = npylens.open("out")["image"][:]
    for path, record, (image, label), read in zip(paths, records, loaded, reopened, strict=True):
        features = tf.train.Example.FromString(record.numpy()).features.feature
        assert features["image"].bytes_list.value == [path.read_bytes()]
        assert "ab"[label] == path.parent.name
        np.testing.assert_allclose(image, pixels(path).astype(int), atol=2)
        assert_same(read, pixels(path))
    builder = tfds.builder_from_directory("out")
    assert builder.info.features["label"].names == ["a", "b"]
    pairs = builder.as_dataset("train", as_supervised=True)
    assert [image.shape for image, _ in pairs] == [(*size, 3) for size in SIZES]


def test_an_export_of_photos_converts_again():
    paths = photos()
    cli("convert", "image=photos", "--to", "tfrecord", "-o", "out")
    cli("convert", "out", "--rows", "3:", "--to", "tfrecord", "-o", "again")
    assert paths[4].read_bytes() in next(Path("again").glob("*.tfrecord-*")).read_bytes()
    cli("convert", "out", "--resize", "8,9", "-o", "small")
    small = Image.open(paths[0]).resize((9, 8), Image.Resampling.BILINEAR)
    assert_same(np.load("small/image.npy")[0], np.asarray(small))


@pytest.mark.parametrize("choice", ["png", "raw"])
def test_changed_photos_are_stored_without_loss(choice):
    paths = photos()
    options = "--flip-channels", "image", "--pictures", choice, "--to", "tfrecord"
    cli("convert", "image=photos", *options, "-o", "out")
    for path, image in zip(paths, loader_of("out")(batch_size=None, x="image"), strict=True):
        assert_same(image.numpy(), pixels(path)[..., ::-1])


@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((9, 8), "u1"), ((9, 8, 1), "u1"), ((9, 8, 2), "u1"), ((9, 8, 4), "u1"), ((9, 8), "u2")],
)
def test_arrays_can_be_stored_as_png(shape, dtype):
    images = pictures(5, *shape).astype(dtype) * (np.iinfo(dtype).max // 255)
    np.save("x.npy", images)
    role = {"x": "image:" + "hwc"[: len(shape)]}
    npylens.convert("x.npy", "out", to="tfrecord", pictures="png", role=role)
    npylens.verify("out", values=True)
    assert_same(next(iter(loader_of("out")(x="x"))).numpy(), images)
    assert_same(npylens.open("out")["x"][:], images)


def test_pictures_is_refused_where_there_are_none():
    np.save("x.npy", np.zeros((5, 3)))
    options = "--pictures", "png", "-o", "out"
    assert "needs pictures" in refusal("convert", "x.npy", "--to", "tfrecord", *options)


@settings(max_examples=25)
@given(st.lists(st.lists(st.integers(-(2**63), 2**63 - 1), max_size=5), min_size=2, max_size=9))
def test_other_peoples_lists_are_rows_that_vary(lists):
    import tensorflow as tf

    lists = [*lists, [1] * 6]
    with tf.io.TFRecordWriter("a.tfrecord") as writer:
        for numbers in lists:
            example = tf.train.Example()
            example.features.feature["n"].int64_list.value.append(len(numbers))
            if numbers:
                example.features.feature["ids"].int64_list.value.extend(numbers)
            writer.write(example.SerializeToString())
    column = npylens.open("a.tfrecord")["ids"]
    assert column.row_shape == (None,)
    assert [row.tolist() for row in column[:]] == lists
    assert column.nbytes == 8 * sum(map(len, lists))


def test_a_record_without_its_picture_is_named_and_can_be_skipped():
    import tensorflow as tf

    paths = photos()
    with tf.io.TFRecordWriter("a.tfrecord") as writer:
        for number, path in enumerate(paths):
            example = tf.train.Example()
            example.features.feature["n"].int64_list.value.append(number)
            if number != 2:
                example.features.feature["image"].bytes_list.value.append(path.read_bytes())
            writer.write(example.SerializeToString())
    assert "record 2 of" in refusal("convert", "a.tfrecord", "--to", "tfrecord", "-o", "out")
    data = npylens.open("a.tfrecord", skip_bad=True)
    assert data["n"][:].tolist() == [0, 1, 3, 4, 5]
    assert_same(data["image"][2], pixels(paths[3]))
