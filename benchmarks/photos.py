"""The first page of a great many JPEGs, and JPEGs into TFRecords as their own bytes.

Set QT_QPA_PLATFORM=offscreen to do without a display.
"""

import io
import os
import subprocess
import warnings
from functools import partial

import numpy as np
from PIL import Image

import npylens
from harness import ROUNDS, SIZE, alternate, emptying, evict, finish, report, scratch, sync
from sources import compare, encoded, launches, noise, write_with_ids
from window import OURS, first_picture

CLASSES, MANY = 10, 100_000
warnings.filterwarnings("ignore", "The pictures .* differ in size")


def photo(random, side):
    """Smooth shapes with grain, which JPEG shrinks about as much as a photo."""
    height, width = random.integers(side * 2 // 3, side * 4 // 3, 2).tolist()
    coarse = Image.fromarray(random.integers(0, 200, (12, 16, 3), np.uint8))
    grain = random.integers(0, 56, (height, width, 1), np.uint8)
    image = Image.fromarray(np.asarray(coarse.resize((width, height))) + grain)
    image.save(file := io.BytesIO(), "JPEG", quality=92)
    return file.getvalue()


def write_photos(folder, side):
    """Their paths, in the order of the rows."""
    random = np.random.default_rng(0)
    photos = [photo(random, side) for _ in range(100_000 // side)]
    count = SIZE * len(photos) // sum(map(len, photos)) // CLASSES
    paths = []
    for label in range(CLASSES):
        (folder / f"n{label:02}").mkdir(parents=True)
        for number in range(count):
            paths.append(folder / f"n{label:02}" / f"n{label:02}_{number}.jpg")
            paths[-1].write_bytes(photos[random.integers(len(photos))])
    os.sync()
    return paths


def check_export(out, paths):
    """TensorFlow finds each file's bytes, and its class."""
    import tensorflow as tf

    records = tf.data.TFRecordDataset(sorted(map(str, out.glob("*.tfrecord-*"))))
    for record, path in zip(records.as_numpy_iterator(), paths, strict=True):
        features = tf.train.Example.FromString(record).features.feature
        assert features["photos"].bytes_list.value == [path.read_bytes()]
        assert features["label"].int64_list.value == [int(path.parent.name[1:])]


def export_photos(side, *caches):
    with scratch() as folder:
        paths, out = write_photos(folder / "photos", side), folder / "out"

        def tar():
            subprocess.run(["tar", "-cf", out / "photos.tar", "-C", folder, "photos"], check=True)
            sync(out / "photos.tar")

        def between(cache):
            emptying(out)()
            for path in paths if cache == "cold" else ():
                evict(path)

        def export():
            npylens.convert(folder / "photos", out, to="tfrecord")

        work = f"{len(paths):,} JPEGs of {SIZE / len(paths) / 1000:,.0f} kB to TFRecords"
        for cache in caches:
            sides, rounds = {"tar": tar, "npylens": export}, 3 if cache == "cold" else ROUNDS
            theirs, ours = alternate(sides, rounds, partial(between, cache)).values()
            detail = f"{ours:.2f} s; tar {theirs:.2f} s"
            report(f"{work}, {cache}", ours / theirs, "× tar", 1.25, detail)
        check_export(out, paths)


def web_photos():
    """As in ImageNet, whose files have about 110 kB."""
    export_photos(480, "cached", "cold")


def camera_photos():
    export_photos(1500, "cached")


def first_page():
    """Until the first look is painted, and once until every file is checked."""
    with scratch() as folder:
        images = noise(100, 96, 96, 3)
        write_with_ids(folder / "flat", MANY, encoded(images, "JPEG", quality=20), ".jpg")
        for label in range(CLASSES):
            (folder / "classes" / f"n{label:02}").mkdir(parents=True)
        for row, path in enumerate((folder / "flat" / "train").iterdir()):
            os.link(path, folder / "classes" / f"n{row % CLASSES:02}" / f"image_{row}.jpg")
        np.save(folder / "x.npy", np.tile(images, (20, 1, 1, 1)))
        os.sync()
        layouts = {"beside a table of ids": folder / "flat", "in class folders": folder / "classes"}
        seconds = launches(folder, {**layouts, "an .npy": folder / "x.npy"})
        for layout, path in layouts.items():
            work = f"{MANY:,} JPEGs {layout}"
            compare(f"{work}, first page", {"": seconds[layout], "an .npy": seconds["an .npy"]}, 3)
            report(f"{work}, all checked", first_picture(OURS, [str(path)])[0], " s")


if __name__ == "__main__":
    finish(first_page, web_photos, camera_photos)
