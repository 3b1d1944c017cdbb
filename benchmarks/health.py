"""A full check against the exact statistics pass: time, memory and the worst case."""

import json
import sys
from functools import partial
from pathlib import Path

import numpy as np

import npylens
from harness import alternate, finish, peak_resident, report, scratch, write_random
from npylens.base.threads import Work
from npylens.data.statistics import measure
from npylens.health import check, findings_json

SIZES = 150_000, 1_500_000
CHECK = """
import sys, npylens, npylens.health, npylens.base.threads
npylens.health.check(npylens.open(sys.argv[1]), npylens.base.threads.Work())
"""


def write_identical(path: Path, rows: int) -> Path:
    array = np.lib.format.open_memmap(path, "w+", np.uint8, (rows, 28, 28))
    array[:] = np.random.default_rng(0).integers(0, 256, (28, 28), dtype=np.uint8)
    array.flush()
    return path


def report_memory(work: str, path: Path, rows: int) -> None:
    peak = peak_resident([sys.executable, "-c", CHECK, str(path)])
    report(f"Memory to check {work}", peak / 1e6, " MB", 200 + 48 * rows / 1e6)


def images() -> None:
    for shape in (*((rows, 28, 28) for rows in SIZES), (150_000, 32, 32, 3)):
        with scratch() as folder:
            path = write_random(folder / "x.npy", shape)
            data = npylens.open(str(path))
            grid = data.entry("x").role.channel_grid(data["x"])
            seconds = alternate(
                {
                    "check": partial(check, data, Work()),
                    "statistics": partial(measure, data["x"], grid, Work()),
                },
                rounds=5,
            )
            work = f"{shape[0]:,} images of {'×'.join(map(str, shape[1:]))}"
            ratio = seconds["check"] / seconds["statistics"]
            detail = f"{seconds['check']:.2f} s against {seconds['statistics']:.2f} s"
            report(f"Check {work}, against statistics", ratio, "×", 3, detail)
            report_memory(work, path, shape[0])


def identical() -> None:
    with scratch() as folder:
        paths = {str(rows): write_identical(folder / f"{rows}.npy", rows) for rows in SIZES}
        sides = {k: partial(check, npylens.open(str(path)), Work()) for k, path in paths.items()}
        few, many = alternate(sides).values()
        detail = f"{many:.2f} s against {few:.2f} s"
        report("Check ten times as many identical rows", many / few, "×", 15, detail)
        largest = str(SIZES[-1])
        text = json.dumps(findings_json(sides[largest]()))
        report(f"Report of {SIZES[-1]:,} identical rows", len(text) / 1e3, " kB", 50)
        report_memory(f"{SIZES[-1]:,} identical rows", paths[largest], SIZES[-1])


if __name__ == "__main__":
    finish(images, identical)
