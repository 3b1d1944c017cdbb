"""The quick ways in which the loaders read many shards, records and JPEGs."""

import io
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import npylens
from npylens.formats.picture import jpeg
from npylens.formats.picture.form import Form, Unreadable
from support import assert_same, pictures

X = pictures(400, 5, 3)


def shuffled(data, *names, **options):
    batches = npylens.to_numpy(data, *names, shuffle=True, **options)
    return [np.concatenate(parts) for parts in zip(*batches, strict=True)]


@pytest.fixture
def shards():
    cuts = np.sort(np.random.default_rng(0).integers(0, 400, 59))
    for name, values in ("x", X), ("y", np.arange(400)):
        os.mkdir(name)
        for number, part in enumerate(np.split(values, cuts)):
            with open(f"{name}/{number}.npy", "wb") as file:
                np.lib.format.write_array(file, part, (1 + number % 2, 0))
    return npylens.open({"x": "x", "y": "y"})


@given(st.lists(st.integers(0, 399), max_size=50))
def test_any_rows_of_many_shards_are_numpys(shards, rows):
    assert_same(shards["x"][rows], X[rows])


def test_a_shard_saved_over_between_epochs_is_named(shards):
    x, y = shuffled(shards, "x", "y")
    assert_same(x, X[y])
    assert_same(np.sort(y), np.arange(400))
    np.save("x/30.npy", np.zeros((90, 5, 3), np.uint8))
    with pytest.raises(npylens.NpylensError, match=r"30\.npy changed on disk"):
        shuffled(shards, "x", "y")


@pytest.mark.parametrize("options", [{}, {"shards": 3}, {"shards": 40}, {"gzip": True}])
@pytest.mark.parametrize("dtype", ["i8", "f4"], ids=["uneven", "even"])
def test_shuffled_records_keep_their_labels(options, dtype):
    npylens.convert({"x": X, "y": np.arange(400, dtype=dtype)}, "out", to="tfrecord", **options)
    x, y = shuffled(npylens.open("out"), "x", "y")
    assert_same(np.sort(y), np.arange(400, dtype=dtype))
    assert_same(x, X[y.astype(int)])


@pytest.mark.parametrize("shards", [1, 3, 20])
def test_large_records_are_read_in_the_order_asked_for(shards):
    large = pictures(200, 100, 100)
    npylens.convert({"x": large, "y": np.arange(200)}, "out", to="tfrecord", shards=shards)
    data, rows = npylens.open("out"), [199, 0, 1, 1, 66, 67, 68, 2]
    assert_same(data["x"][rows], large[rows])
    x, y = shuffled(data, "x", "y")
    assert_same(x, large[y])


def test_a_damaged_record_stops_a_loader():
    npylens.convert({"x": X, "y": np.ones(400, "f4")}, "out", to="tfrecord")
    (shard,) = Path("out").glob("*.tfrecord-*")
    content = bytearray(shard.read_bytes())
    content[content.index(X[333].tobytes())] ^= 1
    shard.write_bytes(content)
    with pytest.raises(npylens.NpylensError, match=r"Record 333 .* checksum"):
        shuffled(npylens.open("out"), "x", "y")


def jpeg_of(values, **options):
    Image.fromarray(values).save(file := io.BytesIO(), "jpeg", **options)
    return file.getvalue()


@given(
    st.integers(1, 40),
    st.integers(1, 40),
    st.sampled_from([(), (3,)]),
    st.sampled_from([{}, {"subsampling": 0}, {"subsampling": 1}, {"keep_rgb": True}]),
    st.booleans(),
    st.sampled_from([None, (9, 7)]),
)
def test_a_jpeg_decoded_directly_has_pillows_values(
    monkeypatch, height, width, channels, options, progressive, resize
):
    monkeypatch.setattr(jpeg, "decode", None)
    file = jpeg_of(pictures(height, width, *channels), progressive=progressive, **options)
    size = resize or (height, width)
    expected = Image.open(io.BytesIO(file)).resize(size[::-1], Image.Resampling.BILINEAR)
    target = Form(*size, 3 if channels else 1, "uint8")
    jpeg.decode_into(out := np.empty(target.shape, np.uint8), file, target, True)
    assert_same(out, np.asarray(expected))


def test_a_cut_or_broken_jpeg_is_not_filled_in():
    file, target = jpeg_of(pictures(64, 64, 3)), Form(64, 64, 3, "uint8")
    for broken in file[:-900], file[:900] + b"\xff\xc4" + file[902:]:
        with pytest.raises(Unreadable):
            jpeg.decode_into(np.empty(target.shape, np.uint8), broken, target, True)
