"""Sources against a plain .npy and against their peers: shards, npz and pictures.

Set QT_QPA_PLATFORM=offscreen to do without a display.
"""

import csv
import hashlib
import io
import os
import shutil
import statistics
import sys
import time
import zipfile
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from PIL import Image
from zlib_ng import zlib_ng

import npylens
from harness import ROUNDS, alternate, finish, peak_resident, report, scratch
from window import OURS, first_picture

SPRITES, PAGE = (737_280, 64, 64), 100
PAGING = f"""
import sys, npylens
column = npylens.open(sys.argv[1])["imgs"]
for start in [*range(0, len(column), 5000), *range(len(column) - {PAGE}, 0, -5000)]:
    column[start : start + {PAGE}]
"""
# Of a great many files, the first page is that of a first look.
FIRST_PAGE = """
import sys
from npylens_gui.app import launch
window = launch(sys.argv[1:])
from PySide6.QtCore import QEventLoop
view = lambda: (window.first_look_page if window.workspace.first_look else window.tabs).gallery
while not (view().page and window.windowHandle().isExposed()):
    QEventLoop().processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
view().repaint()
"""


def noise(*shape: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)


def compare(work: str, seconds: dict[str, float], most: float | None) -> None:
    """The first side is npylens's, and the second the one it is held to."""
    (_, ours), (other, theirs) = seconds.items()
    report(work, ours / theirs, f"× {other}", most, f"{ours:.3f} s against {theirs:.3f} s")


def launches(folder: Path, sides: dict[str, Path]) -> dict[str, float]:
    """Each starts without settings, saved work or a cache."""
    for kind in "CONFIG", "DATA", "CACHE":
        os.environ[f"XDG_{kind}_HOME"] = str(folder / "own" / kind)
    seconds: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(ROUNDS):
        for name, path in sides.items():
            shutil.rmtree(folder / "own", ignore_errors=True)
            seconds[name].append(first_picture(FIRST_PAGE, [str(path)])[0])
    return {name: statistics.median(times) for name, times in seconds.items()}


def shards() -> None:
    with scratch() as folder:
        images, parts = noise(18_001, 4, 28, 28), folder / "parts"
        parts.mkdir()
        for number, part in enumerate(images):
            np.save(parts / f"{number}.npy", part)
        np.save(folder / "one.npy", np.concatenate(images))
        sides = {"shards": parts, "one file": folder / "one.npy"}
        compare("18,001 shards, launch to first picture", launches(folder, sides), 2)
        checked = first_picture(OURS, [str(parts)])[0]
        report("18,001 shards, launch until all are checked", checked, " s")
        opening = alternate({"": partial(npylens.open, parts)}, 5)[""]
        report("18,001 shards, the open alone", opening, " s")


def write_sprites(folder: Path) -> None:
    """A white square on black in each row, compressed, beside a pickled member."""
    block = np.zeros((4096, *SPRITES[1:]), np.uint8)
    for row, (top, left, side) in enumerate(noise(len(block), 3) % 32):
        block[row, top : top + side, left : left + side] = 1
    header = {"descr": "|u1", "fortran_order": False, "shape": SPRITES}
    with (
        mock.patch.object(zipfile, "zlib", zlib_ng),  # Only quicker to make.
        zipfile.ZipFile(folder / "sprites.npz", "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        with archive.open("metadata.npy", "w") as member:
            np.save(member, {"version": 1})
        with archive.open("imgs.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array_header_1_0(member, header)
            for _ in range(SPRITES[0] // len(block)):
                member.write(block)
        with archive.open("latents_classes.npy", "w") as member:
            np.save(member, noise(SPRITES[0], 6).astype(np.int64) % 3)
    np.lib.format.open_memmap(folder / "imgs.npy", "w+", np.uint8, SPRITES)[: len(block)] = block


def sprites() -> None:
    with scratch() as folder:
        write_sprites(folder)
        archive = folder / "sprites.npz"
        sides = {"npz": archive, "an .npy": folder / "imgs.npy"}
        compare("dSprites, launch to first picture", launches(folder, sides), 1.2)
        resident = first_picture(FIRST_PAGE, [str(archive)])[1]
        report("dSprites, the window", resident / 1e6, " MB", 300)
        peak = peak_resident([sys.executable, "-c", PAGING, str(archive)])
        report("dSprites, paging to the end and back", peak / 1e6, " MB", 300)
        column = npylens.open(archive)["imgs"]
        jump = alternate({"": lambda: column[-PAGE:]}, 1)[""]
        report("dSprites, the first jump to the last page", jump, " s")
        for way, step in ("back", -PAGE), ("forward", PAGE):
            turns = []
            for start in range(500_000, 500_000 + 200 * step, step):
                began = time.perf_counter()
                column[start : start + PAGE]
                turns.append(1000 * (time.perf_counter() - began))
            detail = f"median {statistics.median(turns):.1f} ms"
            report(f"dSprites, slowest of 200 pages {way}", max(turns), " ms", 50, detail)


def encoded(images: np.ndarray, kind: str, **options: object) -> list[bytes]:
    files = []
    for image in images:
        Image.fromarray(image).save(stream := io.BytesIO(), kind, **options)
        files.append(stream.getvalue())
    return files


def write_with_ids(folder: Path, count: int, files: list[bytes], suffix: str) -> list[str]:
    """One flat folder, beside a table of its ids in another order. Gives the sources."""
    (folder / "train").mkdir(parents=True)
    ids = [hashlib.sha1(b"%d" % row).hexdigest() for row in range(count)]
    for row, name in enumerate(ids):
        (folder / "train" / f"{name}{suffix}").write_bytes(files[row % len(files)])
    lines = (f"{name},{row % 2}\n" for row, name in enumerate(ids))
    (folder / "labels.csv").write_text("id,label\n" + "".join(lines))
    return [f"image={folder / 'train'}", f"{folder / 'labels.csv'}::label"]


def pillow_loop(folder: Path) -> None:
    with open(folder / "labels.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    images = np.empty((len(rows), 96, 96, 3), np.uint8)
    for place, row in enumerate(rows):
        with Image.open(folder / "train" / f"{row['id']}.tif") as image:
            images[place] = np.asarray(image)
    with open(folder / "loop.npy", "wb") as file:
        np.save(file, images)
        os.fsync(file.fileno())


def pictures() -> None:
    peaks = []
    for count, compression in (2000, "raw"), (20_000, "raw"), (20_000, "tiff_lzw"):
        with scratch() as folder:
            os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
            files = encoded(noise(100, 96, 96, 3), "TIFF", compression=compression)
            sources, out = write_with_ids(folder, count, files, ".tif"), folder / "out"
            command = [sys.executable, "-m", "npylens", "convert", *sources, "--id", "id"]
            peaks.append(peak_resident([*command, "-o", str(out)]))
            if count == 20_000:
                ours = partial(npylens.convert, sources, out, id="id", overwrite=True)
                seconds = alternate({"": ours, "a Pillow loop": partial(pillow_loop, folder)})
                packed = np.load(out / "image.npy", mmap_mode="r")
                assert np.array_equal(packed, np.load(folder / "loop.npy", mmap_mode="r"))
                compare(f"Pack 20,000 .tif files ({compression})", seconds, 1)
    detail = f"{peaks[0] / 1e6:.0f} MB for 2,000"
    report("Pack 20,000 .tif files, memory", max(peaks) / 1e6, " MB", 200, detail)


if __name__ == "__main__":
    finish(shards, sprites, pictures)
