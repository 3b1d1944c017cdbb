"""TFRecord exports against a file copy and against their peers. Both sides sync their output."""

import gzip
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np

import npylens
from harness import (
    ROUNDS,
    SIZE,
    alternate,
    emptying,
    evict,
    finish,
    labelled,
    report,
    scratch,
    sync,
    synced_copy,
)

FASHION = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")


def check_export(out, sources):
    """TensorFlow reads every record, checksums included, and numpy gives the truth."""
    x, y = (np.load(sources[name], mmap_mode="r") for name in "xy")
    load, row = runpy.run_path(str(out / "load.py"))["load"], 0
    for got_x, got_y in load(batch_size=max(1, (8 << 20) // x[0].size), x="x", y="y"):
        rows = slice(row, row := row + len(got_y))
        assert np.array_equal(got_x, x[rows]) and np.array_equal(got_y, y[rows])
    assert row == len(x)


def example_loop(sources, rows, path, options=None):
    import tensorflow as tf

    x, y = (np.load(sources[name], mmap_mode="r") for name in "xy")
    with tf.io.TFRecordWriter(str(path), options) as writer:
        for image, label in zip(x[:rows], y[:rows], strict=True):
            feature = {
                "x": tf.train.Feature(bytes_list=tf.train.BytesList(value=[image.tobytes()])),
                "y": tf.train.Feature(int64_list=tf.train.Int64List(value=[label])),
            }
            example = tf.train.Example(features=tf.train.Features(feature=feature))
            writer.write(example.SerializeToString())
    sync(path)


# Its protobuf classes clash with TensorFlow's, so it runs apart and times itself.
TFRECORD_PACKAGE = """
import os, sys, time, numpy as np
from tfrecord.writer import TFRecordWriter
x, y = (np.load(path, mmap_mode="r")[: int(sys.argv[3])] for path in sys.argv[1:3])
start, writer = time.perf_counter(), TFRecordWriter(sys.argv[4])
for image, label in zip(x, y):
    writer.write({"x": (image.tobytes(), "byte"), "y": (int(label), "int")})
writer.file.flush(), os.fsync(writer.file.fileno()), writer.close()
print(time.perf_counter() - start)
"""


def export_rows(shape, most):
    import tensorflow  # noqa: F401  Imported before any clock runs.

    with scratch() as folder:
        sources, out = labelled(folder, shape), folder / "out"
        rows = len(np.load(sources["y"]))
        few, package = min(rows, 100_000), []

        def tfrecord_package():
            arguments = [*sources.values(), str(few), out / "peer"]
            command = [sys.executable, "-c", TFRECORD_PACKAGE, *arguments]
            package.append(float(subprocess.check_output(command)))

        peers = {"loop": lambda: example_loop(sources, few, out / "peer"), "own": tfrecord_package}
        loop = alternate(peers, 1, emptying(out))["loop"] * rows / few
        sides = {
            "copy": lambda: synced_copy(sources["x"], out / "copy"),
            "npylens": lambda: npylens.convert(sources, out, to="tfrecord"),
        }
        copy, ours = alternate(sides, ROUNDS, emptying(out)).values()
        check_export(out, sources)
        detail = (
            f"{ours:.2f} s; copy {copy:.2f} s; Example loop {loop:.1f} s; "
            f"tfrecord package {package[0] * rows / few:.1f} s"
        )
        report(f"TFRecords, {np.prod(shape):,}-byte rows", ours / copy, "× a copy", most, detail)


def tfrecords_large():
    export_rows((150, 150, 3), 1.25)
    export_rows((96, 96), 1.25)


def tfrecords_small():
    export_rows((28, 28), 1.5)
    export_rows((12, 12), 2)


def compare_exports(work, unit, most, baseline_sources, sources, steps, folder):
    out = folder / "out"
    sides = {
        "baseline": lambda: npylens.convert(baseline_sources, out, to="tfrecord"),
        "npylens": lambda: npylens.convert(sources, out, to="tfrecord", steps=steps),
    }
    baseline, ours = alternate(sides, 3, emptying(out)).values()
    report(work, ours / baseline, unit, most, f"{ours:.2f} s against {baseline:.2f} s")


def shuffled():
    with scratch() as folder:
        sources = labelled(folder, (96, 96))
        work, steps = "Shuffled export, 9,216-byte rows", [npylens.Shuffle()]
        compare_exports(work, "× in order", 2, sources, sources, steps, folder)
        order = npylens.apply(npylens.open(sources), steps).source_rows[:]
        assert np.array_equal(np.sort(order), np.arange(len(order)))
        for path in sources.values():
            np.save(path, np.load(path)[order])
        check_export(folder / "out", sources)


def fortran():
    for shape in (96, 96), (150, 150, 3):
        with scratch() as folder:
            sources = labelled(folder, shape)
            turned = sources | {"x": folder / "fortran.npy"}
            np.save(turned["x"], np.asfortranarray(np.load(sources["x"])))
            work = f"Export from Fortran order, {np.prod(shape):,}-byte rows"
            compare_exports(work, "× C order", 4, sources, turned, [], folder)
            check_export(folder / "out", sources)


def cold():
    with scratch() as folder:
        sources, out = labelled(folder, (150, 150, 3)), folder / "out"

        def chill():
            emptying(out)()
            evict(sources["x"])

        sides = {
            "copy": lambda: synced_copy(sources["x"], out / "copy"),
            "npylens": lambda: npylens.convert(sources, out, to="tfrecord"),
        }
        copy, ours = alternate(sides, 3, chill).values()
        check_export(out, sources)
        detail = f"{ours:.2f} s; copy {copy:.2f} s"
        report("TFRecords, 67,500-byte rows, cold cache", ours / copy, "× a copy", None, detail)


def compressed():
    """On Fashion-MNIST, repeated, since random bytes do not compress."""
    images = np.frombuffer(gzip.decompress(FASHION.read_bytes()), "u1", offset=16)
    images = images.reshape(-1, 28, 28)
    with scratch() as folder:
        sources, out = {"x": folder / "x.npy", "y": folder / "y.npy"}, folder / "out"
        rows, few = SIZE // 784, len(images)
        np.save(sources["x"], np.resize(images, (rows, 28, 28)))
        np.save(sources["y"], np.random.default_rng(0).integers(0, 10, rows))
        sides = {
            "tensorflow": lambda: example_loop(sources, few, folder / "peer", "GZIP"),
            "npylens": lambda: npylens.convert(sources, out, to="tfrecord", gzip=True),
        }
        peer, ours = alternate(sides, 3, emptying(out)).values()
        check_export(out, sources)
        peer, peer_size = peer * rows / few, (folder / "peer").stat().st_size * rows / few
        size = sum(path.stat().st_size for path in out.glob("data-*"))
        detail = f"{ours:.1f} s against {peer:.0f} s"
        report("Gzip TFRecords", ours / peer, "× TensorFlow's writer", 0.33, detail)
        report("Gzip TFRecords, size", size / peer_size, "× TensorFlow's", 1.15)


if __name__ == "__main__":
    finish(tfrecords_large, tfrecords_small, compressed, fortran, shuffled, cold)
