""".npy to picture folders and to .npy shards, against a chunked loop. Both sides sync."""

import csv
import gzip
import os
import sys

import numpy as np
from PIL import Image

import npylens
from export import FASHION
from harness import (
    ROUNDS,
    SIZE,
    alternate,
    emptying,
    finish,
    labelled,
    peak_resident,
    report,
    scratch,
    seconds_text,
)

SHARDS = 16
CHUNK_BYTES = 16 << 20


def clothes(folder, rows, side):
    """Fashion-MNIST, as it is or enlarged and in colour, since random bytes do not compress."""
    images = np.frombuffer(gzip.decompress(FASHION.read_bytes()), "u1", offset=16)
    images = images.reshape(-1, 28, 28)
    if side != 28:
        coloured = np.stack([images[:500], images[500:1000], images[1000:1500]], axis=-1)
        images = np.stack([Image.fromarray(image).resize((side, side)) for image in coloured])
    np.save(folder / "x.npy", np.resize(images, (rows, *images.shape[1:])))
    np.save(folder / "y.npy", np.arange(rows) % 10)
    return {"x": folder / "x.npy", "y": folder / "y.npy"}


def pillow_loop(sources, out):
    """At npylens's level of compression, which is faster than Pillow's own, and with one sync."""
    x, y = (np.load(sources[name], mmap_mode="r") for name in "xy")
    for label in np.unique(y):
        os.makedirs(f"{out}/train/{label}")
    step = CHUNK_BYTES // x[0].nbytes
    with open(out / "labels.csv", "w", newline="") as listing:
        lines = csv.writer(listing)
        for start in range(0, len(x), step):
            chunk = zip(
                np.array(x[start : start + step]), y[start : start + step].tolist(), strict=True
            )
            for row, (image, label) in enumerate(chunk, start):
                name = f"train/{label}/{row:07}.png"
                Image.fromarray(image).save(f"{out}/{name}", compress_level=1)
                lines.writerow([name, label])
    os.sync()


def check_pictures(out, sources):
    x, y = (np.load(sources[name], mmap_mode="r") for name in "xy")
    with open(out / "labels.csv", newline="") as listing:
        names = [line["file"] for line in csv.DictReader(listing)]
    assert len(names) == len(x)
    for row in range(0, len(x), 97):
        assert np.array_equal(Image.open(out / names[row]), x[row])
        assert names[row].split("/")[1] == str(y[row])


def pictures_of(rows, side):
    with scratch() as folder:
        sources, out = clothes(folder, rows, side), folder / "out"
        sides = {
            "Pillow loop": lambda: pillow_loop(sources, out),
            "npylens": lambda: npylens.convert(sources, out, to="images"),
        }
        times = alternate(sides, 3, emptying(out))
        check_pictures(out, sources)
        ratio, work = times["npylens"] / times["Pillow loop"], f"{rows:,} pictures of {side}×{side}"
        report(f".npy to {work}", ratio, "× a Pillow loop", 1.25, seconds_text(times))


def images():
    pictures_of(SIZE // 66_666, 28)
    pictures_of(SIZE // 2_000_000, 224)


def numpy_loop(sources, out):
    for name, path in sources.items():
        array = np.load(path, mmap_mode="r")
        step = CHUNK_BYTES // array[:1].nbytes
        for number, shard in enumerate(np.array_split(array, SHARDS)):
            with open(out / f"{name}-{number:05}.npy", "wb") as file:
                header = np.lib.format.header_data_from_array_1_0(shard)
                np.lib.format.write_array_header_1_0(file, header)
                for start in range(0, len(shard), step):
                    shard[start : start + step].tofile(file)
                file.flush()
                os.fsync(file.fileno())


def shards():
    with scratch() as folder:
        sources, out = labelled(folder, (96, 96)), folder / "out"
        sides = {
            "numpy loop": lambda: numpy_loop(sources, out),
            "npylens": lambda: npylens.convert(sources, out, shards=SHARDS),
        }
        times = alternate(sides, ROUNDS, emptying(out))
        x, row = np.load(sources["x"], mmap_mode="r"), 0
        for shard in map(np.load, sorted(out.glob("x-*.npy"))):
            assert np.array_equal(shard, x[row : (row := row + len(shard))])
        assert row == len(x)
        ratio = times["npylens"] / times["numpy loop"]
        report(f".npy to {SHARDS} shards", ratio, "× a numpy loop", 1.25, seconds_text(times))


def memory_growth(work, make, *options):
    peaks = []
    for tenths in 1, 10:
        with scratch() as folder:
            paths = map(str, make(folder, tenths).values())
            job = "convert", *paths, *options, "-o", str(folder / "out")
            peaks.append(peak_resident([sys.executable, "-m", "npylens", *job]))
    detail = f"{peaks[0] / 1e6:.0f} MB, then {peaks[1] / 1e6:.0f} MB"
    report(f"Memory at ten times the data, {work}", peaks[1] / peaks[0], "×", 1.1, detail)


def memory():
    def small_pictures(folder, tenths):
        return clothes(folder, tenths * SIZE // 200_000, 28)

    def arrays(folder, tenths):
        return labelled(folder, (96, 96), tenths * SIZE // 10)

    memory_growth(".npy to pictures", small_pictures, "--to", "images")
    memory_growth(".npy to shards", arrays, "--shards", str(SHARDS))


if __name__ == "__main__":
    finish(images, shards, memory)
