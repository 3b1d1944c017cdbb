"""TensorFlow Datasets reads an export as a labelled dataset."""

import numpy as np
import pytest
import tensorflow_datasets as tfds

import npylens
from support import all_batches, assert_same, cli, pictures, saved

Y = np.arange(12) % 3
JOB = "convert", "x.npy", "y.npy", "--to", "tfrecord", "-o", "out"


@pytest.mark.parametrize(
    ("x", "choice", "feature"),
    [
        (pictures(12, 9, 8, 3), "raw", tfds.features.Tensor),
        (pictures(12, 9, 8, 3), "png", tfds.features.Image),
        (pictures(12, 9, 8), "png", tfds.features.Image),
        (pictures(12, 9, 8, 4), "png", tfds.features.Image),
        (pictures(12, 9, 8).astype(np.uint16) * 257, "png", tfds.features.Image),
        (np.full((12, 9, 8, 3), 128, np.uint8), "jpeg", tfds.features.Image),
    ],
)
def test_it_gives_pictures_with_their_named_classes(x, choice, feature):
    names, role = ("zebra", "ant", "möle"), {"x": "image"}
    sources = saved(x=x, y=Y.astype(np.uint8))
    npylens.convert(sources, "out", to="tfrecord", pictures=choice, classes={"y": names}, role=role)
    builder = tfds.builder_from_directory("out")
    features = builder.info.features
    assert type(features["x"]) is feature and features["y"].names == list(names)
    got_x, got_y = all_batches(builder.as_dataset("train", as_supervised=True).batch(5))
    assert_same(got_x.reshape(x.shape), x)
    assert got_y.tolist() == Y.tolist()


def test_classes_without_names_are_counted():
    saved(x=pictures(12, 9, 8), y=Y)
    cli(*JOB)
    assert tfds.builder_from_directory("out").info.features["y"].num_classes == 3


@pytest.mark.parametrize("name", ["all", "All", "2nd", "hold_out"])
def test_exactly_the_splits_that_it_cannot_load_get_a_note(name):
    saved(x=pictures(12, 9, 8), y=Y)
    printed = "".join(cli(*JOB, "--split", f"train=0.5,{name}=0.5"))
    try:
        loads = len(list(tfds.builder_from_directory("out").as_dataset(name))) == 6
    except RecursionError:  # It takes "all" for all splits, that one included.
        loads = False
    assert (f"cannot load a split named {name}" in printed) != loads
