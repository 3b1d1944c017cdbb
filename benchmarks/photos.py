"""JPEGs of mixed sizes into TFRecords as their own bytes, against `tar`. Both sides sync."""

import io
import os
import subprocess
import warnings

import numpy as np
from PIL import Image

import npylens
from harness import ROUNDS, SIZE, alternate, emptying, evict, finish, report, scratch, sync

CLASSES, DISTINCT = 10, 200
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
    photos = [photo(random, side) for _ in range(DISTINCT)]
    count = SIZE * DISTINCT // sum(map(len, photos)) // CLASSES
    paths = []
    for label in range(CLASSES):
        (folder / f"n{label:02}").mkdir(parents=True)
        for number in range(count):
            paths.append(folder / f"n{label:02}" / f"n{label:02}_{number}.jpg")
            paths[-1].write_bytes(photos[random.integers(DISTINCT)])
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


def export_photos(side, most, cold=False):
    with scratch() as folder:
        paths, out = write_photos(folder / "photos", side), folder / "out"

        def tar():
            subprocess.run(["tar", "-cf", out / "photos.tar", "-C", folder, "photos"], check=True)
            sync(out / "photos.tar")

        def between():
            emptying(out)()
            for path in paths if cold else ():
                evict(path)

        def export():
            npylens.convert(folder / "photos", out, to="tfrecord")

        theirs, ours = alternate({"tar": tar, "npylens": export}, ROUNDS, between).values()
        check_export(out, paths)
        work = f"{len(paths):,} JPEGs of {SIZE / len(paths) / 1000:,.0f} kB to TFRecords"
        detail = f"{ours:.2f} s; tar {theirs:.2f} s"
        report(f"{work}, {'cold' if cold else 'cached'}", ours / theirs, "× tar", most, detail)


def web_photos():
    """As in ImageNet, whose files have about 110 kB."""
    export_photos(480, 1.25)


def web_photos_cold():
    export_photos(480, 1.25, cold=True)


def camera_photos():
    export_photos(1500, 1.25)


if __name__ == "__main__":
    finish(web_photos, web_photos_cold, camera_photos)
