"""The jobs, from their files to a Keras model that learns, as the manual gives them."""

import gzip
import os
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import npylens
from manual import follow
from support import all_batches, assert_same, pictures, saved

# Keras says this of every tf.data.Dataset.
pytestmark = pytest.mark.filterwarnings("ignore:`shuffle=True` was passed")


@pytest.fixture
def random():
    import keras

    keras.utils.set_random_seed(0)
    return np.random.default_rng(0)


def trained(job):
    variables, printed = follow(f"docs/how-to/{job}.md")
    losses = variables["history"].history["loss"]
    assert losses[-1] < 0.95 * losses[0]
    return variables, printed


def test_slides(random):
    Path("tiles").mkdir()
    labels = {random.bytes(8).hex(): int(row % 3 == 0) for row in range(240)}
    for row, (name, label) in enumerate(labels.items()):
        tile = pictures(96, 96, 3, seed=row) // 2
        tile[32:64, 32:64] += 120 * label
        Image.fromarray(tile).save(f"tiles/{name}.tif")
    Path("labels.csv").write_text("id,label\n" + "".join(f"{n},{v}\n" for n, v in labels.items()))

    trained("slides")

    train, val = (
        {name: np.load(f"slides/{split}/{name}.npy") for name in ("id", "label", "image")}
        for split in ("train", "val")
    )
    assert np.bincount(train["label"]).tolist() == [64, 64]
    assert np.bincount(val["label"]).tolist() == [32, 16]
    assert not set(train["id"]) & set(val["id"])
    for name, label, image in zip(*train.values(), strict=True):
        assert label == labels[name]
        assert_same(image, Image.open(f"tiles/{name}.tif").convert("L"))


def test_regression(random):
    brightness = random.integers(1, 9, 300, np.uint8)
    images = pictures(300, 150, 150, 3) // brightness[:, None, None, None]
    targets = (1 + np.arange(51) / 51) / brightness[:, None] / 4
    targets[:, 0] = np.arange(300) / 300
    saved(images=images, targets=targets)

    variables, _ = trained("regression")

    x, y = all_batches(variables["train"])
    rows = np.round(y[:, 0] * 300).astype(int)
    assert len(set(rows)) == 270
    assert_same(x, images[rows])
    assert_same(y, targets[rows])


def test_windows(random):
    table = random.normal(5, 1, (50_000, 18))
    table[:, 0] += 3 * np.sin(np.arange(50_000) / 3000)
    table[:, 17] = np.sin(np.arange(50_000) / 3000)
    saved(table=table)

    variables, printed = trained("windows")

    assert "405×96×10×10×17 float64" in printed
    x, y = all_batches(variables["val"])
    features = table[:, :17]
    scaled = (features - features[:40_000].mean(axis=0)) / features[:40_000].std(axis=0)
    np.testing.assert_allclose(x[2], scaled[40_200:49_800].reshape(96, 10, 10, 17), atol=1e-6)
    assert_same(y, table[49_599::100, 17])


def test_masks(random):
    features = pictures(320, 32, 32, 3)
    truth = np.where(features[..., :1] > 200, 255, 0).astype(np.uint8)
    saved(features=features, groundtruth=truth)
    sprites, latents = pictures(50, 64, 64) % 2, random.integers(0, 3, (50, 6))
    np.savez_compressed("sprites.npz", imgs=sprites, latents_classes=latents, metadata={"a": 1})

    variables, _ = trained("masks")

    assert_same(variables["data"]["y"][:], (truth > 0).astype(np.float32))
    assert_same(np.load("sprites/x.npy"), sprites)
    assert sorted(all_batches(variables["batches"])[1]) == sorted(latents[:, 1])


def test_download(random):
    Path("fashion-mnist").mkdir()
    truth = {}
    for split, rows in ("train", 1000), ("t10k", 200):
        labels = random.integers(0, 10, rows, np.uint8)
        images = pictures(rows, 28, 28, seed=rows) // 2
        images[np.arange(rows), 2 * labels] = 255
        truth[split] = images, labels
        for name, array in ("images-idx3", images), ("labels-idx1", labels):
            header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
            content = gzip.compress(header + array.tobytes())
            Path(f"fashion-mnist/{split}-{name}-ubyte.gz").write_bytes(content)

    variables, _ = trained("download")

    assert variables["accuracy"] > 0.9
    for got, wanted in zip(all_batches(variables["test"]), truth["t10k"], strict=True):
        assert_same(got, wanted)
    assert len(all_batches(variables["val"])[1]) == 100
    assert len(os.listdir("fashion-pictures/test/Sandal")) == np.sum(truth["t10k"][1] == 5)
    assert variables["folders"].class_names[0] == "Bag"


def test_shards(random):
    labels = random.integers(0, 10, 600)
    images = pictures(600, 28, 28) // 2
    images[np.arange(600), labels] = 255
    saved(labels=labels)
    Path("parts").mkdir()
    cuts = np.sort(random.choice(np.arange(1, 600), 149, replace=False))
    for number, part in enumerate(np.split(images, cuts)):
        np.save(f"parts/{number}.npy", part)

    trained("shards")

    assert_same(np.load("merged.npy"), images)


def test_cleaning():
    Path("fashion").mkdir()
    np.save("fashion/x_train.npy", pictures(6, 8, 8))
    np.save("fashion/y_train.npy", np.arange(6) % 3)
    Path("fashion.edits.csv").write_text("row,column,value\n0,y_train,2\n4,,\n")
    follow("docs/how-to/cleaning.md")
    assert npylens.open("clean")["y_train"][:].tolist() == [2, 1, 2, 0, 2]
