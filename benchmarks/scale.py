"""Memory that stays flat, time that grows in a line, and plans and checks that stay quick."""

import shutil
import subprocess
import sys
import threading
import time

import numpy as np

import npylens
from harness import alternate, evict, finish, peak_resident, report, scratch, write_random
from npylens.base.errors import Cancelled
from npylens.base.threads import Work
from npylens.conversion.plan import make_plan
from npylens.conversion.recipe import Recipe
from npylens.conversion.recipe_text import command_arguments
from npylens.conversion.run import discard, run_plan
from npylens.formats.writing import Output
from npylens.opening.source import Source

ROW = 150, 150, 3
SPLIT = npylens.Split({"train": 0.8, "val": 0.2})


def rows_in(gigabytes):
    return int(gigabytes * 1e9) // 67_500


def job(source, out, to="npy", steps=(), gzip=False):
    return Recipe((Source(str(source), "x"),), Output(str(out), to, gzip=gzip), steps)


def command(recipe):
    return [sys.executable, "-m", "npylens", *command_arguments(recipe)]


def measured(recipe):
    """Peak bytes and seconds of the command line. The peak must be within the plan's estimate."""
    estimate = make_plan(recipe, Work(), preview=True).peak_memory
    start = time.perf_counter()
    peak = peak_resident(command(recipe))
    seconds = time.perf_counter() - start
    npylens.verify(recipe.output.path)
    shutil.rmtree(recipe.output.path)
    return peak, seconds, estimate


def conversions():
    for gigabytes in 0.5, 5:
        with scratch() as folder:
            parts, out = folder / "parts", folder / "out"
            parts.mkdir()
            for number in range(20):
                write_random(parts / f"{number}.npy", (rows_in(gigabytes / 20), *ROW))
            for name, recipe in {
                "Merge": job(parts, out),
                "Normalise": job(parts, out, steps=(npylens.Normalise("x", "standard"),)),
                "Export": job(parts, out, "tfrecord"),
            }.items():
                peak, _, estimate = measured(recipe)
                work = f"{name}, {gigabytes} GB: peak memory"
                report(
                    work, peak / 1e6, " MB", min(200, round(estimate / 1e6)), "the plan's estimate"
                )


def estimates():
    with scratch() as folder:
        out = folder / "out"
        small = write_random(folder / "small.npy", (5_000_000, 8, 8))
        table = write_random(folder / "table.npy", (500_000, 17), "float64")
        huge = write_random(folder / "huge.npy", (8, 8000, 8000))
        np.save(
            folder / "f.npy",
            np.asfortranarray(np.load(write_random(folder / "c.npy", (4000, *ROW)))),
        )
        for name, recipe in {
            "split, shuffle and gzip": job(
                small, out, "tfrecord", (SPLIT, npylens.Shuffle()), True
            ),
            "windows": job(table, out, "tfrecord", (npylens.Window(9600, 500),)),
            "64 MB rows": job(huge, out, "tfrecord", (npylens.Normalise("x", "standard"),)),
            "Fortran order": job(folder / "f.npy", out, "tfrecord"),
        }.items():
            peak, _, estimate = measured(recipe)
            report(
                f"Peak memory, {name}", peak / estimate, "× the estimate", 1, f"{peak / 1e6:.0f} MB"
            )


def growth():
    """Both sizes are read from a cold cache, as data too big for RAM is."""
    results = {}
    for gigabytes in 2, 20:
        with scratch() as folder:
            source = write_random(folder / "x.npy", (rows_in(gigabytes), *ROW))
            evict(source)
            recipe = job(source, folder / "out", "tfrecord")
            results[gigabytes] = measured(recipe)
            if gigabytes == 20 and sys.platform == "linux":
                capped = ["sh", "-c", 'ulimit -d 400000; exec "$@"', "sh", *command(recipe)]
                peak = peak_resident(capped)
                npylens.verify(folder / "out")
                report("Export of 20 GB under a 400 MB cap: peak memory", peak / 1e6, " MB", 200)
    (small_peak, small_time, _), (peak, seconds, _) = results.values()
    detail = f"{seconds:.1f} s against {small_time:.1f} s"
    report("Export of 20 GB: time", seconds / small_time, "× that of 2 GB", 12.5, detail)
    report(
        "Export of 20 GB: memory", peak / small_peak, "× that of 2 GB", 1.1, f"{peak / 1e6:.0f} MB"
    )


def planning():
    with scratch() as folder:
        np.lib.format.open_memmap(folder / "x.npy", "w+", "u1", (rows_in(10_000), *ROW))
        steps = SPLIT, npylens.Normalise("x", "standard"), npylens.Shuffle()
        recipe = job(folder / "x.npy", folder / "out", "tfrecord", steps)
        seconds = alternate({"": lambda: make_plan(recipe, Work(), preview=True)})[""]
        report("Planning 10 TB, split, standardised and shuffled", seconds, " s", 1)


def verifying():
    with scratch() as folder:
        out = folder / "out"
        npylens.convert(write_random(folder / "x.npy", (rows_in(2), *ROW)), out, to="tfrecord")

        def read():
            buffer = bytearray(1 << 20)
            for path in out.iterdir():
                with open(path, "rb", buffering=0) as file:
                    while file.readinto(buffer):
                        pass

        read()
        plain, ours = alternate({"read": read, "verify": lambda: npylens.verify(out)}, 5).values()
        report(
            "Verify 2 GB",
            ours / plain,
            "× a plain read",
            1.5,
            f"{ours:.2f} s against {plain:.2f} s",
        )


def cancelling():
    with scratch() as folder:
        source, slowest = write_random(folder / "x.npy", (rows_in(2), *ROW)), 0.0
        for to, steps in ("npy", (npylens.Normalise("x"),)), ("tfrecord", (npylens.Shuffle(),)):
            for delay in 0.05, 0.1, 0.2, 0.3:
                work = Work()
                plan = make_plan(job(source, folder / "out", to, steps), work)
                start = time.perf_counter()
                threading.Timer(delay, work.progress.cancel).start()
                try:
                    run_plan(plan, work)
                except Cancelled:
                    slowest = max(slowest, time.perf_counter() - start - delay)
                else:
                    raise AssertionError("the job ended before it could be cancelled")
                discard(folder / "out")
        report("Slowest of 8 cancels", slowest, " s", 0.5)


EPOCH = """
import sys, psutil, npylens
private, process = 0, psutil.Process()
for batch in npylens.to_tf(npylens.open("x=" + sys.argv[1]), "x", batch_size=256, shuffle=True):
    memory = process.memory_info()
    private = max(private, getattr(memory, "private", memory.rss - getattr(memory, "shared", 0)))
print(private)
"""


def loader_memory():
    peaks = []
    for gigabytes in 0.5, 5:
        with scratch() as folder:
            source = write_random(folder / "x.npy", (int(gigabytes * 1e9) // 9216, 96, 96))
            script = [sys.executable, "-c", EPOCH, source]
            peaks.append(int(subprocess.check_output(script, stderr=subprocess.DEVNULL)))
    detail = f"{peaks[1] / 1e6:.0f} MB, TensorFlow included"
    report("Private memory of to_tf, 5 GB", peaks[1] / peaks[0], "× that of 0.5 GB", 1.1, detail)


if __name__ == "__main__":
    finish(conversions, estimates, growth, planning, verifying, cancelling, loader_memory)
