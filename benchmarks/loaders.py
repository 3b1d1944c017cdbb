"""A shuffled epoch through to_tf, against what one would otherwise use for each kind of source."""

import os
import runpy
from contextlib import contextmanager

import numpy as np
from PIL import Image

import npylens
from harness import alternate, finish, report, scratch, seconds_text

ROWS, SHARDS, BATCH, OPEN_FILES = 60_000, 2000, 256, 256
# An epoch takes under a second, in which a shared core can change its speed by a third.
ROUNDS = 11
UNCLOSED = []


def arrays(rows=ROWS, shape=(28, 28)):
    random = np.random.default_rng(0)
    return random.integers(0, 256, (rows, *shape), dtype=np.uint8), random.integers(0, 10, rows)


def consume(batches, rows):
    """Up to the last batch. Closing an iterator waits for a timer of TensorFlow's tuner."""
    UNCLOSED.append(iterator := iter(batches))
    assert sum(len(next(iterator)[1]) for _ in range(len(batches))) == rows


def epoch_of(data, x="x", y="y", batch_size=BATCH):
    batches = npylens.to_tf(data, x, y, batch_size=batch_size, shuffle=True)
    return lambda: consume(batches, len(data))


def compare(work, ours, name, theirs, most):
    ours(), theirs()  # TensorFlow traces and tunes in a first epoch.
    times = alternate({name: theirs, "npylens": ours}, ROUNDS, UNCLOSED.clear)
    UNCLOSED.clear()
    report(work, times["npylens"] / times[name], f"× {name}", most, seconds_text(times))


@contextmanager
def few_open_files():
    """As macOS allows by default. Windows has no such limit."""
    if os.name == "nt":
        yield
        return
    import resource

    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)


def shards():
    columns, each = dict(zip("xy", arrays(), strict=True)), ROWS // SHARDS
    with scratch() as folder, few_open_files():
        paths = {name: [f"{folder / name / str(n)}.npy" for n in range(SHARDS)] for name in columns}
        for name, values in columns.items():
            (folder / name).mkdir()
            for path, part in zip(paths[name], np.split(values, SHARDS), strict=True):
                np.save(path, part)
        header = os.path.getsize(paths["y"][0]) - each * columns["y"].itemsize

        def row_by_row():
            order = np.random.default_rng(0).permutation(ROWS)
            for start in range(0, ROWS, BATCH):
                rows = order[start : start + BATCH].tolist()
                for name, values in columns.items():
                    size, parts = values[0].nbytes, []
                    for row in rows:
                        with open(paths[name][row // each], "rb", buffering=0) as file:
                            file.seek(header + row % each * size)
                            parts.append(file.read(size))
                    np.frombuffer(b"".join(parts), values.dtype)

        ours = epoch_of(npylens.open({name: folder / name for name in columns}))
        work = f"Shuffled epoch, {SHARDS:,} shards a column, {OPEN_FILES} open files"
        compare(work, ours, "open, read and close", row_by_row, 1.25)


def one_file():
    import tensorflow as tf

    x, y = arrays()
    with scratch() as folder:
        np.save(folder / "x.npy", x)
        np.save(folder / "y.npy", y)
        held = tf.constant(x), tf.constant(y)
        numbers = tf.data.Dataset.range(ROWS).shuffle(ROWS).batch(BATCH)
        in_ram = numbers.map(lambda rows: tuple(tf.gather(each, rows) for each in held)).prefetch(2)
        ours = epoch_of(npylens.open(folder / "x.npy", folder / "y.npy"))
        compare("Shuffled epoch, one file", ours, "tf.gather", lambda: consume(in_ram, ROWS), 1.1)


def write_jpegs(folder, count, side):
    """Smooth shapes with some grain, which compress about as photographs do."""
    random = np.random.default_rng(0)
    for number in range(count):
        coarse = Image.fromarray(random.integers(0, 256, (8, 8, 3), dtype=np.uint8))
        smooth = np.asarray(coarse.resize((side, side), Image.Resampling.BICUBIC))
        grain = random.integers(-10, 10, (side, side, 1), dtype=np.int16)
        (place := folder / f"class{number % 10}").mkdir(parents=True, exist_ok=True)
        picture = Image.fromarray((smooth + grain).clip(0, 255).astype(np.uint8))
        picture.save(place / f"{number}.jpg", quality=90)


def antialiased(paths, size):
    """The filter that Pillow and npylens resize with, on all cores."""
    import tensorflow as tf

    def load(path, label):
        picture = tf.io.decode_jpeg(tf.io.read_file(path), 3)
        return tf.image.resize(picture, size, antialias=True), label

    rows = tf.data.Dataset.from_tensor_slices((paths, list(range(len(paths)))))
    return rows.shuffle(len(paths)).map(load, os.cpu_count()).batch(32).prefetch(2)


def jpegs_of(count, side, wanted):
    import keras

    with scratch() as folder:
        write_jpegs(folder, count, side)
        size = wanted, wanted
        theirs = keras.utils.image_dataset_from_directory(folder, image_size=size, verbose=False)
        data = npylens.open({"image": folder}, resize=None if side == wanted else size)
        work = f"Shuffled epoch, {count:,} JPEGs of {side}×{side}"
        work += "" if side == wanted else f" resized to {wanted}×{wanted}"
        ours = epoch_of(data, "image", "label", 32)
        # Keras resizes without antialiasing, which is less work, and gives other values.
        most = 1 if side == wanted else None
        compare(work, ours, "image_dataset_from_directory", lambda: consume(theirs, count), most)
        if side != wanted:
            smooth = antialiased(theirs.file_paths, size)
            compare(work, ours, "tf.data with antialiasing", lambda: consume(smooth, count), 1.25)


def jpegs():
    jpegs_of(10_000, 32, 32)
    jpegs_of(1500, 224, 224)
    jpegs_of(600, 400, 224)


def records_of(what, source, folder, names=("x", "y"), batch_size=BATCH, **options):
    npylens.convert(source, folder, to="tfrecord", quiet=True, **options)
    load, data = runpy.run_path(str(folder / "load.py"))["load"], npylens.open(folder)
    theirs = load("train", batch_size, True, *names)
    ours = epoch_of(data, *names, batch_size)
    compare(f"Shuffled epoch, {what}", ours, "load.py", lambda: consume(theirs, len(data)), 1.25)


def records():
    with scratch() as folder:
        small, large = npylens.open(*arrays()), npylens.open(*arrays(10_000, (96, 96, 3)))
        records_of("TFRecords of 784-byte rows", small, folder / "small")
        records_of("the same with gzip", small, folder / "gzip", gzip=True)
        records_of("TFRecords of 27,648-byte rows", large, folder / "large")
        write_jpegs(folder / "jpegs", 1500, 224)
        names = "image", "label"
        records_of(
            "TFRecords of JPEGs",
            {"image": folder / "jpegs"},
            folder / "kept",
            names,
            32,
            pictures="keep",
        )


if __name__ == "__main__":
    finish(shards, one_file, jpegs, records)
