"""TensorFlow's own records to .npy, against tf.data. Both sides sync their output."""

import os
from functools import partial
from pathlib import Path

import numpy as np

import npylens
from harness import ROUNDS, alternate, emptying, finish, report, scratch, seconds_text


def write_examples(folder: Path, images: np.ndarray) -> list[str]:
    import tensorflow as tf

    folder.mkdir()
    paths = [str(folder / f"train-{shard:05}-of-00004") for shard in range(4)]
    for path, part in zip(paths, np.split(images, 4), strict=True):
        with tf.io.TFRecordWriter(path) as writer:
            for row, image in enumerate(part):
                example = tf.train.Example()
                example.features.feature["x"].bytes_list.value.append(image.tobytes())
                example.features.feature["y"].int64_list.value.append(row * 7 % 1000)
                writer.write(example.SerializeToString())
    return paths


def read_and_save(paths: list[str], output: Path) -> None:
    """Parses and decodes whole batches in parallel, and saves the pictures."""
    import tensorflow as tf

    features = {"x": tf.io.FixedLenFeature((), tf.string), "y": tf.io.FixedLenFeature((), tf.int64)}

    def parse(records):
        parsed = tf.io.parse_example(records, features)
        return tf.io.decode_raw(parsed["x"], tf.uint8), parsed["y"]

    batches = tf.data.TFRecordDataset(paths).batch(256).map(parse, tf.data.AUTOTUNE)
    with open(output, "wb") as file:
        for images, _ in batches.prefetch(tf.data.AUTOTUNE).as_numpy_iterator():
            file.write(images)
        file.flush()
        os.fsync(file.fileno())


def to_npy() -> None:
    for rows, side in (400_000, 28), (60_000, 96):
        with scratch() as folder:
            images = np.random.default_rng(0).integers(0, 256, (rows, side, side), np.uint8)
            paths, out = write_examples(folder / "in", images), folder / "out"
            ours = partial(npylens.convert, folder / "in", out, raw=f"uint8:{side},{side}")
            sides = {"tf.data": partial(read_and_save, paths, out / "x.bin"), "npylens": ours}
            times = alternate(sides, ROUNDS, emptying(out))
            assert np.array_equal(np.load(out / "x.npy", mmap_mode="r"), images)
            work = f"{rows:,} TensorFlow records of {side}×{side} to .npy"
            ratio = times["npylens"] / times["tf.data"]
            report(work, ratio, "× tf.data reading and saving", 0.8, seconds_text(times))


if __name__ == "__main__":
    finish(to_npy)
