"""Opening text tables, as whole processes with an empty cache."""

import os
import subprocess
import sys
from functools import partial

import numpy as np

from harness import (
    alternate,
    emptying,
    finish,
    peak_resident,
    report,
    scratch,
    seconds_text,
)

NPYLENS = [sys.executable, "-m", "npylens"]
OPEN = "import sys, npylens; npylens.open(sys.argv[1])"
PYARROW = "import sys, pyarrow.csv; pyarrow.csv.read_csv(sys.argv[1])"


def running(*command):
    quiet = subprocess.DEVNULL
    return partial(subprocess.run, list(map(str, command)), check=True, stdout=quiet, stderr=quiet)


def empty_cache(folder):
    """Gives the processes a cache of their own, and returns what empties it."""
    os.environ["XDG_CACHE_HOME"] = os.environ["WIN_PD_OVERRIDE_LOCAL_APPDATA"] = str(folder / "c")
    return emptying(folder / "c")


def write_table(path, values, form="%d"):
    header = ",".join(f"pixel{n}" for n in range(values.shape[1]))
    np.savetxt(path, values, form, ",", header=header, comments="")
    return path


def against_pyarrow():
    pixels = np.random.default_rng(0).integers(0, 256, (10_000, 784))
    named = np.column_stack([np.array(["cat", "dog"], object)[pixels[:, 0] % 2], pixels])
    for title, values, form, most in (
        ("whole numbers", pixels, "%d", 2),
        ("decimals", pixels / 255, "%.6f", 2),
        ("whole numbers beside a text column", named, "%s", None),
    ):
        with scratch() as folder:
            path = write_table(folder / "a.csv", values, form)
            sides = {
                "npylens": running(sys.executable, "-c", OPEN, path),
                "npylens info": running(*NPYLENS, "info", path),
                "pyarrow": running(sys.executable, "-c", PYARROW, path),
            }
            times = alternate(sides, 11, empty_cache(folder))
        ratio = times["npylens"] / times["pyarrow"]
        report(f"Open a CSV of 10,000×784 {title}", ratio, "×", most, seconds_text(times))


def shards():
    random = np.random.default_rng(0)
    with scratch() as folder:
        for count in 100, 1000:
            (folder / str(count)).mkdir()
            for number in range(count):
                write_table(folder / f"{count}/{number}.csv", random.integers(0, 256, (100, 8)))
        sides = {name: running(*NPYLENS, "info", folder / name) for name in ("100", "1000")}
        times = alternate(sides, 3, empty_cache(folder))
    detail = f"{times['1000']:.2f} s; 100 shards {times['100']:.2f} s"
    report("Open 1,000 CSV shards, against 100", times["1000"] / times["100"], "×", 10, detail)


def columns():
    random = np.random.default_rng(0)
    with scratch() as folder:
        paths = {
            count: write_table(folder / f"{count}.csv", random.integers(0, 256, (100, count)))
            for count in (2000, 20_000)
        }
        for title, command in ("Open", "info"), ("Check", "check"):
            sides = {count: running(*NPYLENS, command, path) for count, path in paths.items()}
            times = alternate(sides, 3, empty_cache(folder))
            detail = f"{times[20_000]:.2f} s; 2,000 columns {times[2000]:.2f} s"
            ratio = times[20_000] / times[2000]
            report(f"{title} 20,000 columns, against 2,000", ratio, "×", 10, detail)


def long_cell():
    with scratch() as folder:
        texts = [f"review {number}" for number in range(8000)]
        texts[4000] = "word " * 10_000
        rows = (f"{text},{number % 2}\n" for number, text in enumerate(texts))
        (folder / "a.csv").write_text("text,label\n" + "".join(rows))
        empty_cache(folder)()
        peak = peak_resident([*NPYLENS, "check", str(folder / "a.csv")])
    report("Check 8,000 texts, one of 50,000 characters", peak / 1e6, " MB", 250)


def memory():
    rows = "".join(f'{n},{n / 7},"word {n % 9}, and more"\n' for n in range(100_000))
    with scratch() as folder:
        peaks = []
        for times in 5, 40:
            (folder / "a.csv").write_text("n,x,text\n" + rows * times)
            empty_cache(folder)()
            peaks.append(peak_resident([*NPYLENS, "info", str(folder / "a.csv")]))
    detail = f"{peaks[1] / 1e6:.0f} MB; 500,000 rows {peaks[0] / 1e6:.0f} MB"
    report("Memory to open 4 million rows, against 500,000", peaks[1] / peaks[0], "×", 1.3, detail)


if __name__ == "__main__":
    finish(against_pyarrow, shards, columns, long_cell, memory)
