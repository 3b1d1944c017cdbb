"""zip, tar, gzip and WebDataset against an .npy and against loops in their own libraries.

Set QT_QPA_PLATFORM=offscreen to do without a display.
"""

import gzip
import io
import os
import shutil
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image

import npylens
from harness import SIZE, alternate, emptying, finish, peak_resident, report, scratch, sync
from sources import compare, encoded, launches, noise

ROW = (96, 96, 3)
ROW_BYTES = int(np.prod(ROW))
BLOCK_ROWS = 256
ARRAY_KINDS = "stored.zip", "deflated.zip", "x.tar", "x.tar.gz", "x.npy.gz"


def smooth(rows: int, *shape: int) -> np.ndarray:
    """Compresses about as photos do, where noise would only be stored."""
    steps = noise(rows, *shape) % 7 - np.uint8(3)
    return np.cumsum(steps, axis=2, dtype=np.uint8)


def write_array(stream: IO[bytes], rows: int) -> None:
    header = {"descr": "|u1", "fortran_order": False, "shape": (rows, *ROW)}
    np.lib.format.write_array_header_1_0(stream, header)
    block = smooth(BLOCK_ROWS, *ROW)
    for start in range(0, rows, BLOCK_ROWS):
        stream.write(block[: rows - start].tobytes())


def pack_array(path: Path, rows: int) -> Path:
    """Compressed with zlib-ng where that only saves time."""
    from zlib_ng import gzip_ng

    if path.suffix == ".zip":
        method = zipfile.ZIP_STORED if "stored" in path.name else zipfile.ZIP_DEFLATED
        with (
            zipfile.ZipFile(path, "w", method, compresslevel=1) as archive,
            archive.open("data/x.npy", "w", force_zip64=True) as member,
        ):
            write_array(member, rows)
        return path
    with gzip_ng.open(path, "wb", 2) if path.suffix == ".gz" else open(path, "wb") as stream:
        if ".tar" in path.name:
            info = tarfile.TarInfo("data/x.npy")
            info.size = 128 + rows * ROW_BYTES
            stream.write(info.tobuf())
        write_array(stream, rows)
        if ".tar" in path.name:
            stream.write(bytes(1024 + -info.size % 512))
    return path


def jpegs(side: int) -> list[bytes]:
    return encoded(smooth(50, side, side, 3), "JPEG", quality=95)


def photo_name(row: int, count: int) -> str:
    return f"photos/class{row * 10 // count}/{row}.jpg"


def pack_photos(path: Path, files: list[bytes], count: int) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        for row in range(count):
            archive.writestr(photo_name(row, count), files[row % len(files)])
    return path


def link_photos(folder: Path, files: list[bytes], count: int) -> None:
    """What unpacking would give, without writing it all again."""
    for row in range(count):
        (path := folder / photo_name(row, count)).parent.mkdir(parents=True, exist_ok=True)
        if row < len(files):
            path.write_bytes(files[row])
        else:
            path.hardlink_to(folder / photo_name(row % len(files), count))


@contextmanager
def workplace() -> Iterator[Path]:
    with scratch() as folder:
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
        yield folder


def plain_npy(folder: Path) -> Path:
    with open(folder / "x.npy", "wb") as stream:
        write_array(stream, 2000)
    return folder / "x.npy"


def first_picture_of_an_array() -> None:
    size = 2.5 * SIZE
    with workplace() as folder:
        archive = pack_array(folder / "stored.zip", int(size / ROW_BYTES))
        sync(archive)
        seconds = launches(folder, {"zip": archive, "an .npy": plain_npy(folder)})
        compare(f"First picture of a {size / 1e9:g} GB zip of an array", seconds, 1.5)


def first_picture_of_photos() -> None:
    size, files = 2.5 * SIZE, jpegs(500)
    count = int(size / len(files[0]))
    with workplace() as folder:
        archive = pack_photos(folder / "photos.zip", files, count)
        sync(archive)
        link_photos(folder, files, count)
        sides = {"zip": archive, "its folder": folder / "photos", "an .npy": plain_npy(folder)}
        seconds = launches(folder, sides)
        work = f"First picture of a {size / 1e9:g} GB zip of {count:,} JPEGs"
        for other in "its folder", "an .npy":
            compare(work, {"": seconds["zip"], other: seconds[other]}, 1.5)


def save_blocks(path: Path, blocks: Iterator[bytes]) -> None:
    with open(path, "wb") as file:
        file.writelines(blocks)
    sync(path)


def array_loop(archive: Path, out: Path) -> None:
    def copy(member: IO[bytes]) -> None:
        save_blocks(out / "loop.npy", iter(partial(member.read, 8 << 20), b""))

    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as opened, opened.open("data/x.npy") as member:
            copy(member)
    elif ".tar" in archive.name:
        with tarfile.open(archive) as opened:
            copy(opened.extractfile(opened.next()))
    else:
        with gzip.open(archive) as member:
            copy(member)


def race(work: str, loop: Callable[[], object], source: object, out: Path, **options) -> None:
    """Each turn starts without a cache. npylens goes last, and leaves its output."""

    def afresh() -> None:
        shutil.rmtree(os.environ["XDG_CACHE_HOME"], ignore_errors=True)
        emptying(out)()

    ours = partial(npylens.convert, source, out, **options)
    seconds = alternate({"the library's loop": loop, "": ours}, 3, afresh)
    compare(work, dict(reversed(seconds.items())), 1.25)


def arrays_to_npy() -> None:
    for kind in ARRAY_KINDS:
        rows = SIZE // (2 if kind in ("stored.zip", "x.tar") else 8) // ROW_BYTES
        with workplace() as folder:
            archive, out = pack_array(folder / kind, rows), folder / "out"
            work = f"An array of {rows * ROW_BYTES / 1e6:,.0f} MB in {kind} to .npy"
            race(work, partial(array_loop, archive, out), archive, out)
            last = np.load(out / "x.npy", mmap_mode="r")[-1]
            assert np.array_equal(last, smooth(BLOCK_ROWS, *ROW)[(rows - 1) % BLOCK_ROWS])


def photo_loop(archive: Path, out: Path) -> None:
    with zipfile.ZipFile(archive) as opened:
        images = (Image.open(io.BytesIO(opened.read(info))) for info in opened.infolist())
        save_blocks(out / "loop.bin", (image.tobytes() for image in images))


def photos_to_npy() -> None:
    count = SIZE // 100_000
    with workplace() as folder:
        archive, out = pack_photos(folder / "a.zip", jpegs(ROW[0]), count), folder / "out"
        race(f"A zip of {count:,} JPEGs to .npy", partial(photo_loop, archive, out), archive, out)
        assert np.load(out / "photos.npy", mmap_mode="r").shape == (count, *ROW)


def write_table(path: Path, blocks: int) -> Path:
    np.savetxt(text := io.BytesIO(), np.random.default_rng(0).normal(size=(5000, 20)), "%.6f", ",")
    with gzip.open(path, "wb", 1) as stream:
        for _ in range(blocks):
            stream.write(text.getvalue())
    return path


def table_loop(path: Path, out: Path) -> None:
    import pandas

    with pandas.read_csv(path, header=None, chunksize=50_000) as frames:
        save_blocks(out / "loop.bin", (frame.to_numpy().tobytes() for frame in frames))


def table_to_npy() -> None:
    blocks = SIZE // 20_000_000
    with workplace() as folder:
        table, out = write_table(folder / "x.csv.gz", blocks), folder / "out"
        work = f"A .csv.gz of {5000 * blocks:,}×20 numbers to .npy, against pandas"
        race(work, partial(table_loop, table, out), table, out)


def labelled_rows(folder: Path, rows: int) -> dict[str, Path]:
    with open(folder / "x.npy", "wb") as stream:
        write_array(stream, rows)
    np.save(folder / "y.npy", np.arange(rows) % 10)
    return {name: folder / f"{name}.npy" for name in "xy"}


def shard_loop(sources: dict[str, Path], out: Path, member: str) -> None:
    import webdataset

    x, y = (np.load(path, mmap_mode="r") for path in sources.values())
    with webdataset.ShardWriter(str(out / "loop-%06d.tar"), maxsize=2e8, verbose=0) as shards:
        for row, (image, label) in enumerate(zip(x, y.tolist(), strict=True)):
            shards.write({"__key__": f"{row:09}", member: np.asarray(image), "y.cls": label})
    for shard in out.iterdir():
        sync(shard)


def sample_loop(shards: Path, out: Path, member: str) -> None:
    import webdataset

    samples = webdataset.WebDataset(sorted(map(str, shards.iterdir())), shardshuffle=False)
    pairs = samples.decode("rgb8").to_tuple(member, "y.cls").batched(BLOCK_ROWS)
    save_blocks(out / "loop.bin", (x.tobytes() + y.tobytes() for x, y in pairs))


def webdatasets() -> None:
    for member, stored, share in ("x.npy", "raw", 8), ("x.png", "png", 48):
        rows = SIZE // share // ROW_BYTES
        with workplace() as folder:
            sources, out, shards = labelled_rows(folder, rows), folder / "out", folder / "shards"
            loop = partial(shard_loop, sources, out, member)
            work = f"{rows:,} pictures as {member} members"
            race(f"{work}, to WebDataset", loop, sources, out, to="webdataset", pictures=stored)
            shards.mkdir()
            shard_loop(sources, shards, member)
            race(f"{work}, to .npy", partial(sample_loop, shards, out, member), shards, out)
            assert np.array_equal(*(np.load(p / "x.npy", "r") for p in (out, folder)))


def peak_of(*arguments: object) -> int:
    return peak_resident([sys.executable, "-m", "npylens", "convert", *map(str, arguments)])


def report_growth(work: str, small: int, large: int) -> None:
    detail = f"{large / 1e6:.0f} MB against {small / 1e6:.0f} MB"
    report(f"{work}, memory at ten times the data", large / small, "×", 1.1, detail)


def memory() -> None:
    peaks: dict[str, list[int]] = {}
    for rows in SIZE // 20 // ROW_BYTES, SIZE // 2 // ROW_BYTES:
        with workplace() as folder:
            out, shards = folder / "out", folder / "shards"
            writing = "--to", "webdataset", "--pictures", "raw", "-o", shards
            peak = peak_of(*labelled_rows(folder, rows).values(), *writing)
            peaks.setdefault(".npy to WebDataset", []).append(peak)
            (shards / "npylens.json").unlink()
            peaks.setdefault("WebDataset to .npy", []).append(peak_of(shards, "-o", out))
            for kind in ARRAY_KINDS:
                shutil.rmtree(out)
                peak = peak_of(pack_array(folder / kind, rows), "-o", out)
                peaks.setdefault(f"{kind} to .npy", []).append(peak)
                (folder / kind).unlink()
    for work, both in peaks.items():
        report_growth(work, *both)


if __name__ == "__main__":
    finish(
        first_picture_of_an_array,
        first_picture_of_photos,
        arrays_to_npy,
        photos_to_npy,
        table_to_npy,
        webdatasets,
        memory,
    )
