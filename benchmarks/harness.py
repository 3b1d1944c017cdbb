"""What every benchmark shares: scratch space, alternating timing, peak memory and the verdict."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil

SIZE = int(float(os.environ.get("NPYLENS_BENCH_GB", "2")) * 1e9)
ROUNDS = 5
MISSED: list[str] = []
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")


@contextmanager
def scratch() -> Iterator[Path]:
    """A folder on the disk under test: NPYLENS_BENCH_DIR, or the temporary folder."""
    with tempfile.TemporaryDirectory(dir=os.environ.get("NPYLENS_BENCH_DIR")) as folder:
        yield Path(folder)


def write_random(path: Path, shape: tuple[int, ...], dtype: str = "uint8") -> Path:
    """An .npy of non-constant values, written in flat memory."""
    random = np.random.default_rng(0)
    step = max(1, (32 << 20) // (int(np.prod(shape[1:])) * np.dtype(dtype).itemsize))
    block_shape = (min(step, shape[0]), *shape[1:])
    block = random.integers(0, 256, block_shape, dtype=np.uint8).astype(dtype)
    with open(path, "wb") as file:
        header = {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
        for start in range(0, shape[0], step):
            # Stamped with the block's number, so that no two rows are alike.
            block.reshape(len(block), -1)[:, :2] = divmod(start // step % 65536, 256)
            block[: shape[0] - start].tofile(file)
        file.flush()
        os.fsync(file.fileno())
    return path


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


def evict(path: Path) -> None:
    """Drops a file from the page cache, or says that this system cannot."""
    if not hasattr(os, "posix_fadvise"):
        print("This system cannot drop a file from its cache, so the next figure is a warm one.")
        return
    with open(path, "rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def alternate(
    sides: dict[str, Callable[[], object]], rounds: int = 3, between: Callable[[], object] = int
) -> dict[str, float]:
    """Median seconds of each side, taking turns. `between` runs untimed before each turn."""
    seconds: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(rounds):
        for name, side in sides.items():
            between()
            start = time.perf_counter()
            side()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(times) for name, times in seconds.items()}


def seconds_text(times):
    ours = times.pop("npylens")
    return "; ".join([f"{ours:.2f} s", *(f"{name} {took:.2f} s" for name, took in times.items())])


def peak_resident(command: list[str]) -> int:
    """The most bytes that a command held, sampled every 2 ms. The command must succeed."""
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT)
        peak = 0
        while process.poll() is None:
            try:
                peak = max(peak, process.memory_info().rss)
            except psutil.Error:
                break
            time.sleep(0.002)
        if process.wait():
            output.seek(0)
            raise RuntimeError(output.read().decode(errors="replace")[-2000:])
    return peak


def report(
    work: str, figure: float, unit: str, most: float | None = None, detail: str = ""
) -> None:
    """Prints a table row. A figure above `most` makes `finish` fail."""
    held = most is None or figure <= most
    target = "" if most is None else f"at most {most:g}{unit}" + ("" if held else ": MISSED")
    shown = f"{figure:.3g}" if figure < 100 else f"{figure:,.0f}"
    print(f"| {work} | {shown}{unit} | {target} | {detail} |", flush=True)
    if not held:
        MISSED.append(work)


def finish(*benchmarks: Callable[[], None]) -> None:
    """Runs the benchmarks named on the command line, or all of them."""
    for benchmark in benchmarks:
        if not sys.argv[1:] or benchmark.__name__ in sys.argv[1:]:
            benchmark()
    sys.exit(1 if MISSED else 0)
