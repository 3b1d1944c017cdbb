"""Hugging Face's datasets writes what is read here, and reads what is written."""

import io
import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import npylens
from core.archive_files import pack
from core.inputs import opened, save_picture
from core.parquet_files import hub_dataset, picture_file, write_table
from npylens.formats.parquet import pictures as picture_columns
from support import assert_same, cli, pictures, refusal, saved

X, Y, NAMES = pictures(12, 9, 8, 3), np.arange(12) % 3, ["zebra", "ant", "mole"]
FILES = list(map(picture_file, X))


def part(rows):
    return hub_dataset(FILES[rows], Y[rows], NAMES)


def loaded(folder):
    import datasets

    return datasets.load_dataset(os.path.abspath(folder), cache_dir=f"{folder}-cache")


def assert_splits(data, splits):
    assert list(data.members) == list(splits)
    for split, rows in splits.items():
        own = data.split(split)
        assert list(own) == ["image", "label"] and own.entry("label").class_names == tuple(NAMES)
        assert [entry.role.kind for entry in own.entries.values()] == ["image", "class"]
        assert_same(own["image"][:], X[rows])
        assert_same(own["label"][:], Y[rows])
    assert not data.notes


@pytest.mark.parametrize("digests", [False, True])
def test_a_download_from_the_hub_is_one_dataset(digests):
    names = "train-00000-of-00002", "train-00001-of-00002", "validation-00000-of-00001"
    for n, name in enumerate([*names, "unsupervised-00000-of-00001"]):
        digest = f"-{['f3a9c1e07b5d2468', '0b1c2d3e4f5a6b7c'][n % 2]}" if digests else ""
        write_table(f"in/data/{name}{digest}.parquet", part(slice(3 * n, 3 * n + 3)).data.table)
    Path("in/README.md").write_text("A card")
    splits = {"train": slice(6), "val": slice(6, 9), "unsupervised": slice(9, 12)}
    assert_splits(opened("in"), splits)
    assert_splits(opened(pack("in.tar.gz", "in")), splits)
    next(Path("in/data").glob("train-00001*")).unlink()
    assert_same(opened("in").split("train")["label"][:], Y[:3])
    assert "1 of the 2 shards" in opened("in").notes[0].text


def test_a_folder_from_save_to_disk():
    import datasets

    splits = {"train": slice(7), "extra": slice(7, 9), "test": slice(9, 12)}
    whole = datasets.DatasetDict({split: part(rows) for split, rows in splits.items()})
    whole.save_to_disk("in", num_shards={"train": 2})
    assert_splits(opened("in"), splits)
    assert_splits(opened(pack("in.zip", "in")), splits)
    datasets.load_from_disk("in")["train"].map(lambda row: {"label": 0})
    assert_same(opened("in/train")["label"][:], Y[:7])
    assert_same(opened("in").split("train")["label"][:], Y[:7])


def test_its_other_features():
    import datasets as hub

    features = hub.Features(
        grid=hub.Array3D((9, 8, 3), "uint8"),
        tags=hub.List(hub.ClassLabel(names=NAMES)),
        about={"kind": hub.ClassLabel(names=NAMES)},
    )
    rows = {"grid": X[:2], "tags": [[2], [0, 1]], "about": [{"kind": 1}, {"kind": 2}]}
    hub.Dataset.from_dict(rows, features).to_parquet("a.parquet")
    data = opened("a.parquet")
    assert_same(data["grid"][:], X[:2])
    assert [row.tolist() for row in data["tags"][:]] == rows["tags"]
    assert data.entry("about_kind").class_names == tuple(NAMES)


def test_shards_that_list_other_classes_are_refused():
    part(slice(3)).to_parquet("in/0.parquet")
    hub_dataset(FILES[:3], Y[:3], NAMES[::-1]).to_parquet("in/1.parquet")
    assert "list different classes in label" in refusal("info", "in")


def test_photos_keep_their_sizes_and_their_bytes():
    files = [picture_file(pictures(8 + n, 20 - n, 3), "JPEG") for n in range(5)]
    files.append(picture_file(pictures(9, 9), "JPEG"))
    images = [Image.open(io.BytesIO(file)).convert("RGB") for file in files]
    hub_dataset(files, Y[:6], NAMES).to_parquet("a.parquet")
    assert opened("a.parquet")["image"].row_shape == (None, None, 3)
    assert opened("a.parquet", resize=(4, 5), grey=True)["image"].shape == (6, 4, 5)
    cli("convert", "a.parquet", "--to", "parquet", "-o", "out")
    written = loaded("out")["train"]
    assert [cell["bytes"] for cell in written.data["image"].to_pylist()] == files
    for ours, theirs, image in zip(opened("out")["image"][:], written, images, strict=True):
        assert_same(ours, image)
        assert_same(np.asarray(theirs["image"]), image)


def test_plain_binary_pictures_and_masks_with_a_palette():
    mask = Image.fromarray(X[0, ..., 0] % 3)
    mask.putpalette([0, 0, 0, 255, 0, 0, 0, 255, 0])
    mask.save(file := io.BytesIO(), "PNG")
    data = opened(write_table("a.parquet", {"photo": FILES[:1], "mask": [file.getvalue()]}))
    assert_same(data["photo"][:], X[:1])
    assert_same(data["mask"][0], X[0, ..., 0] % 3)


def test_a_null_or_broken_picture_is_named_and_can_be_skipped():
    files = [FILES[0], None, FILES[2], b"junk", FILES[4][:-30], FILES[5]]
    hub_dataset(files, Y[:6], NAMES).to_parquet("a.parquet")
    message = refusal("convert", "a.parquet", "-o", "out")
    assert "row 1 of" in message and "it is null" in message and "--skip-bad" in message
    cli("convert", "a.parquet", "--skip-bad", "-o", "out")
    assert_same(np.load("out/image.npy"), X[[0, 2, 5]])
    assert_same(np.load("out/label.npy"), Y[[0, 2, 5]])


@pytest.mark.parametrize("odd", [pictures(5, 5, 3), pictures(9, 8, 4)])
def test_an_odd_picture_in_a_large_file_is_never_fitted_in_silence(monkeypatch, odd):
    monkeypatch.setattr(picture_columns, "MOST_MEASURED_BYTES", 0)
    monkeypatch.setattr(picture_columns, "_SAMPLED_PICTURES", 3)
    hub_dataset([*FILES[:11], picture_file(odd)], Y, NAMES).to_parquet("a.parquet")
    assert_same(opened("a.parquet")["image"][:11], X[:11])
    for to in "npy", "parquet":
        assert "row 11 of image" in refusal("convert", "a.parquet", "--to", to, "-o", to)
    cli("convert", "a.parquet", "--skip-bad", "-o", "out")
    assert_same(np.load("out/image.npy")[:11, ..., :3], X[:11])


def test_load_dataset_reads_pictures_class_names_and_splits():
    import datasets

    boxes = np.random.default_rng(0).normal(size=(12, 2, 4)).astype(np.float32)
    sources = saved(x=X, y=Y.astype(np.uint8), boxes=boxes, words=np.array(NAMES)[Y])
    steps = [npylens.Split({"train": 0.5, "val": 0.25, "spare": 0.25})]
    npylens.convert(sources, "out", to="parquet", shards=2, steps=steps, classes={"y": NAMES})
    data, wanted = loaded("out"), npylens.apply(npylens.open(*sources), steps)
    assert sorted(data) == ["spare", "train", "val"]
    for split, rows in data.items():
        assert isinstance(rows.features["x"], datasets.Image) and rows.features["y"].names == NAMES
        for name in "x", "y", "boxes", "words":
            np.testing.assert_array_equal(np.array(rows[:][name]), wanted.split(split)[name][:])


def test_raw_pictures_and_rarer_types_are_written():
    import pyarrow.parquet as pq

    columns = {
        "x": X,
        "day": np.array([*range(11), "NaT"], "M8[D]"),
        "second": Y.astype("M8[s]"),
        "code": np.array([b"a\xff", b"b", b""])[Y],
        "half": X[:, 0, 0].astype("f2"),
        "flags": X[:, 0] > 99,
    }
    cli("convert", *saved(**columns), "--to", "parquet", "--pictures", "raw", "-o", "out")
    table = pq.read_table("out/train-00000-of-00001.parquet")
    assert table["x"].to_pylist() == X.tolist()
    assert table["day"].to_pylist() == columns["day"].tolist()
    assert json.loads(table.schema.metadata[b"huggingface"]) == {"info": {"features": {}}}
    for name, values in columns.items():
        assert_same(opened("out")[name][:], values)
    message = refusal("convert", *saved(z=Y * 1j), "--to", "parquet", "-o", "complex")
    assert "Parquet has no complex128" in message


def test_a_split_named_all_is_loaded_under_another_name():
    save_picture("in/a.png", X[0])
    _, said = cli("convert", "x=in", "--split", "all=1", "--to", "parquet", "-o", "out")
    assert "all_rows" in said
    assert_same(np.asarray(loaded("out")["all_rows"][0]["x"]), X[0])


@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
def test_plain_pngs_skip_pillow_and_keep_their_checksums(channels, monkeypatch):
    values = pictures(3, 9, 8, *channels)
    files = list(map(picture_file, values))
    monkeypatch.setattr(picture_columns, "decode_row", None)
    assert_same(opened(write_table("a.parquet", {"x": files}))["x"][:], values)
    files[1] = files[1][:60] + bytes([files[1][60] ^ 1]) + files[1][61:]
    assert "checksum" in refusal("convert", write_table("b.parquet", {"x": files}), "-o", "out")
