"""Conversions against a file copy and against their peers, on about 2 GB each.

Both sides sync their output, and interpreter start-up is left out.
"""

import gzip
import os
import runpy
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import npylens
from harness import alternate, evict, finish, report, scratch, write_random
from npylens.parallel import Work
from npylens.stats import measure

SIZE = int(float(os.environ.get("NPYLENS_BENCH_GB", "2")) * 1e9)
ROUNDS = 5
FASHION = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


def sync(path):
    with open(path, "rb+") as file:
        os.fsync(file.fileno())


def synced_copy(source, target):
    shutil.copyfile(source, target)
    sync(target)


def emptying(folder):
    def empty():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        if hasattr(os, "sync"):
            os.sync()

    return empty


def labelled(folder, shape, size=SIZE):
    rows = size // int(np.prod(shape))
    np.save(folder / "y.npy", np.random.default_rng(0).integers(0, 1000, rows))
    return {"x": write_random(folder / "x.npy", (rows, *shape)), "y": folder / "y.npy"}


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
    export_rows((12, 12), 4)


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


def merge():
    from npy_append_array import NpyAppendArray

    with scratch() as folder:
        whole = np.random.default_rng(0).integers(0, 256, (18_001 * 6, 96, 96), "u1")
        (folder / "parts").mkdir()
        paths, out = [f"parts/{number}.npy" for number in range(18_001)], folder / "out"
        for path, part in zip(paths, np.split(whole, len(paths)), strict=True):
            np.save(folder / path, part)

        def cat():
            with open(out / "cat", "wb") as file:
                subprocess.run(["cat", *paths], stdout=file, cwd=folder, check=True)
                os.fsync(file.fileno())

        def concatenate():
            np.save(out / "a.npy", np.concatenate([np.load(folder / path) for path in paths]))
            sync(out / "a.npy")

        def append():
            with NpyAppendArray(out / "a.npy") as array:
                for path in paths:
                    array.append(np.load(folder / path))
            sync(out / "a.npy")

        peers = alternate(
            {"np.concatenate": concatenate, "npy-append-array": append}, 1, emptying(out)
        )
        sides = {"cat": cat, "npylens": lambda: npylens.convert(folder / "parts", out / "a.npy")}
        times = alternate(sides, ROUNDS, emptying(out))
        assert np.array_equal(np.load(out / "a.npy", mmap_mode="r"), whole)
        report(
            "Merge 18,001 shards, 1 GB",
            times["npylens"] / times["cat"],
            "× cat",
            1.3,
            seconds(times | peers),
        )


def seconds(times):
    ours = times.pop("npylens")
    return "; ".join([f"{ours:.2f} s", *(f"{name} {took:.2f} s" for name, took in times.items())])


def normalise():
    import dask.array as da

    with scratch() as folder:
        source, out = write_random(folder / "x.npy", (SIZE // 4 // 9216, 96, 96)), folder / "out"

        def in_ram():
            np.save(folder / "result.npy", np.load(source) / np.float32(255))
            sync(folder / "result.npy")

        def with_dask():
            x = da.from_array(np.load(source, mmap_mode="r"), (1000, -1, -1), name=False)
            target = np.lib.format.open_memmap(out / "a.npy", "w+", "f4", x.shape)
            da.store(x / np.float32(255), target, lock=False)
            target.flush()

        peers = alternate({"numpy in RAM": in_ram, "Dask": with_dask}, 1, emptying(out))
        steps = [npylens.Normalise("x")]
        sides = {
            "copy": lambda: synced_copy(folder / "result.npy", out / "copy"),
            "npylens": lambda: npylens.convert(source, out / "a.npy", steps=steps),
        }
        times = alternate(sides, ROUNDS, emptying(out))
        assert np.array_equal(
            *(np.load(p, mmap_mode="r") for p in (out / "a.npy", folder / "result.npy"))
        )
        ratio = times["npylens"] / times["copy"]
        report(
            "Normalise uint8 to float32",
            ratio,
            "× a copy of the result",
            1.25,
            seconds(times | peers),
        )


def statistics_of(dtype, most):
    import dask
    import dask.array as da

    with scratch() as folder:
        rows = SIZE // (67_500 * np.dtype(dtype).itemsize)
        source, found = write_random(folder / "x.npy", (rows, 150, 150, 3), dtype), {}

        def figures(x):
            return x.min(), x.max(), x.mean(dtype="f8"), x.std(dtype="f8")

        def with_dask():
            # Wrapped, since Dask would copy a memory map whole.
            x = np.load(source, mmap_mode="r")
            blocks = [x[start : start + 100] for start in range(0, rows, 100)]
            parts = [
                da.from_delayed(dask.delayed(lambda b=b: b)(), b.shape, b.dtype) for b in blocks
            ]
            found["Dask"] = dask.compute(*figures(da.concatenate(parts)))

        def ours():
            result = measure(npylens.open(source)["x"], (22_500, 3, 1), Work()).figures()
            found["npylens"] = result.min, result.max, result.mean, result.std

        # numpy's std makes a float64 copy, so it gets a quarter of the rows.
        quarter = lambda: figures(np.array(np.load(source, mmap_mode="r")[: rows // 4]))  # noqa: E731
        peer = {"numpy in RAM": alternate({"": quarter}, 1)[""] * 4}
        times = alternate({"Dask": with_dask, "npylens": ours})
        np.testing.assert_allclose(found["npylens"], found["Dask"], 1e-9)
        ratio = times["npylens"] / times["Dask"]
        report(f"Exact statistics, {dtype}", ratio, "× Dask", most, seconds(times | peer))


def statistics():
    statistics_of("uint8", 0.3)
    statistics_of("float32", 0.5)


def epoch_of(shape):
    import tensorflow as tf

    with scratch() as folder:
        sources = labelled(folder, shape, SIZE if np.prod(shape) > 1000 else SIZE // 4)
        x, y = np.load(sources["x"]), np.load(sources["y"])

        def consume(batches, rows=len(y)):
            assert sum(int(labels.numpy().sum()) for _, labels in batches) == y[:rows].sum()

        def one_by_one():
            for row in np.random.default_rng(0).permutation(10_000):
                yield x[row], y[row]

        spec = tf.TensorSpec(shape, tf.uint8), tf.TensorSpec((), tf.int64)
        start = time.perf_counter()
        consume(
            tf.data.Dataset.from_generator(one_by_one, output_signature=spec).batch(256), 10_000
        )
        peer = {"per-row generator": (time.perf_counter() - start) * len(y) / 10_000}
        in_ram = tf.data.Dataset.from_tensor_slices((x, y)).shuffle(len(y)).batch(256)
        ours = npylens.to_tf(npylens.open(sources), "x", "y", batch_size=256, shuffle=True)
        times = alternate({"in RAM": lambda: consume(in_ram), "npylens": lambda: consume(ours)})
        work, ratio = f"Shuffled epoch, {x[0].size:,}-byte rows", times["npylens"] / times["in RAM"]
        report(work, ratio, "× from_tensor_slices", 1, seconds(times | peer))


def epoch():
    epoch_of((28, 28))
    epoch_of((96, 96))


if __name__ == "__main__":
    finish(
        tfrecords_large,
        tfrecords_small,
        merge,
        normalise,
        statistics,
        epoch,
        compressed,
        fortran,
        shuffled,
        cold,
    )
