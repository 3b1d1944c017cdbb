"""Merging, normalising, statistics and a training epoch, against baselines and peers."""

import os
import subprocess
import time

import numpy as np

import npylens
from harness import (
    ROUNDS,
    SIZE,
    alternate,
    emptying,
    finish,
    labelled,
    report,
    scratch,
    seconds_text,
    sync,
    synced_copy,
    write_random,
)
from npylens.base.threads import Work
from npylens.data.statistics import measure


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
            seconds_text(times | peers),
        )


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
            seconds_text(times | peers),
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
        report(f"Exact statistics, {dtype}", ratio, "× Dask", most, seconds_text(times | peer))


def statistics():
    statistics_of("uint8", 0.3)
    statistics_of("float32", 0.5)


def epoch_of(shape):
    import tensorflow as tf

    with scratch() as folder:
        sources = labelled(folder, shape, SIZE if np.prod(shape) > 1000 else SIZE // 4)
        x, y = np.load(sources["x"]), np.load(sources["y"])

        def consume(batches, rows=None):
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
        report(work, ratio, "× from_tensor_slices", 1, seconds_text(times | peer))


def epoch():
    epoch_of((28, 28))
    epoch_of((96, 96))


if __name__ == "__main__":
    finish(merge, normalise, statistics, epoch)
