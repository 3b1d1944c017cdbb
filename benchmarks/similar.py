"""How well, and how fast, look-alikes and wrong labels are found in Fashion-MNIST."""

import gzip
import io
import os
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

import npylens
from harness import alternate, finish, peak_resident, report, scratch
from npylens.health.similarity.rankings import SUSPECT_CUT

FASHION = Path(os.environ.get("NPYLENS_FASHION", "/usr/share/datasets/fashion-mnist"))
MOST_ROWS = int(os.environ.get("NPYLENS_BENCH_ROWS", "600000"))
IMPORTS = "import npylens.cli, npylens.app.similar, faiss, sklearn.linear_model, scipy.fft"


@cache
def fashion():
    x = gzip.decompress((FASHION / "train-images-idx3-ubyte.gz").read_bytes())
    y = gzip.decompress((FASHION / "train-labels-idx1-ubyte.gz").read_bytes())
    return np.frombuffer(x[16:], np.uint8).reshape(-1, 28, 28), np.frombuffer(y[8:], np.uint8)


def empty_cache(folder):
    os.environ["XDG_CACHE_HOME"] = str(folder / f"cache-{time.monotonic_ns()}")


def checked(columns, **options):
    """The number of rows of each finding, and the scores."""
    with scratch() as folder:
        empty_cache(folder)
        path = folder / "scores.npz"
        found = npylens.check(npylens.open(columns), similar=True, scores=path, **options)
        with np.load(path) as scores:
            return {each["kind"]: each["count"] for each in found["findings"]}, dict(scores)


def clean():
    from sklearn.neighbors import NearestNeighbors

    x, y = fashion()
    counts, scores = checked({"x": x, "y": y}, map=True)
    for kind in "near_duplicate", "suspect_label", "outlier":
        report(f"Rows of Fashion-MNIST reported as {kind}", counts.get(kind, 0) / 600, "%", 3)
    votes = y[NearestNeighbors(n_neighbors=10).fit(scores["map"]).kneighbors()[1]]
    winners = (votes[:, :, None] == np.arange(10)).sum(axis=1).argmax(axis=1)
    detail = f"{(votes == y[:, None]).mean():.1%} of the single neighbours share it"
    missed = 100 * (winners != y).mean()
    report("Points whose ten neighbours on the map miss their class", missed, "%", 25, detail)


def strangers(x, random):
    """A hundred of each kind, so that they have each other for neighbours."""
    from sklearn.datasets import load_digits

    written = (load_digits().images[:100] * 255 / 16).astype(np.uint8)
    made = {
        "digits": [np.pad(Image.fromarray(each).resize((20, 20)), 4) for each in written],
        "noise": random.integers(0, 256, (100, 28, 28)),
        "inverted pictures": 255 - x[:100],
        "blank pictures": np.ones((28, 28)) * random.integers(0, 256, (100, 1, 1)),
    }
    return {name: np.asarray(pictures, np.uint8) for name, pictures in made.items()}


def planted():
    x, y = fashion()
    random = np.random.default_rng(0)
    wrong, y = random.choice(len(y), 1200, replace=False), y.copy()
    y[wrong] = (y[wrong] + random.integers(1, 10, 1200)) % 10
    strange = strangers(x, random)
    x, y = np.concatenate([x, *strange.values()]), np.append(y, random.integers(0, 10, 400))
    _, scores = checked({"x": x, "y": y})
    remoteness = scores["outlier"]
    passed = remoteness[60_000:] > np.quantile(remoteness[:60_000], 0.99)
    for name, share in zip(strange, passed.reshape(4, -1).mean(axis=1), strict=True):
        report(f"Planted {name} not ranked above 99% of the clothes", 100 - 100 * share, "%", 10)
    first = np.argsort(-scores["suspect_label"][:60_000])
    reported = (scores["suspect_label"][:60_000] >= SUSPECT_CUT).sum()
    detail = f"the default cut takes {reported}, {np.isin(first[:reported], wrong).sum()} planted"
    missed = 1200 - np.isin(first[:1200], wrong).sum()
    report("Of 1,200 planted labels, not in the first 1,200", missed, "", 270, detail)


def recompressed(picture):
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "JPEG", quality=30)
    return np.asarray(Image.open(file))


def rescaled(picture):
    half = Image.fromarray(picture).resize((14, 14), Image.Resampling.BILINEAR)
    return np.asarray(half.resize((28, 28), Image.Resampling.BILINEAR))


def copies():
    x, _ = fashion()
    random = np.random.default_rng(0)
    steps = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]
    changes = {
        "recompressed at quality 30": recompressed,
        "halved and enlarged": rescaled,
        "dimmed to 60%": lambda picture: picture * 0.6,
        "noised by 15 levels": lambda picture: picture + random.normal(0, 15, picture.shape),
        "shifted a pixel": lambda picture: np.roll(picture, random.choice(steps), (0, 1)),
        "mirrored": np.fliplr,
    }
    originals = random.choice(len(x), (len(changes), 300), replace=False)
    made = [
        [f(x[row]) for row in rows] for f, rows in zip(changes.values(), originals, strict=True)
    ]
    made = np.concatenate(made).clip(0, 255).astype(np.uint8)
    _, scores = checked({"x": made}, against=npylens.open({"x": x}))
    traced = scores["near_leak_partner"].reshape(originals.shape) == originals
    middles = np.median(scores["near_leak"].reshape(originals.shape), axis=1)
    for name, share, middle in zip(changes, traced.mean(axis=1), middles, strict=True):
        report(f"Copies {name}, not traced", 100 - 100 * share, "%", 10, f"score {middle:.2f}")


def scaling():
    """Blends of two pictures of a class, so that more rows are not just more copies."""
    x, y = fashion()
    random, by_class = np.random.default_rng(0), np.argsort(y, kind="stable").reshape(10, -1)
    imports, seconds = peak_resident([sys.executable, "-c", IMPORTS]), []
    for rows in MOST_ROWS // 10, MOST_ROWS:
        with scratch() as folder:
            empty_cache(folder)
            labels = random.integers(0, 10, rows)
            one, other = (by_class[labels, random.integers(0, 6000, rows)] for _ in range(2))
            np.save(folder / "x.npy", x[one] // 2 + x[other] // 2)
            np.save(folder / "y.npy", labels)
            sources = str(folder / "x.npy"), str(folder / "y.npy")
            start = time.perf_counter()
            peak = peak_resident([sys.executable, "-m", "npylens", "check", *sources, "--similar"])
            seconds.append(time.perf_counter() - start)
        most, detail = 200 + 400 * rows / 1e6, f"{seconds[-1]:.0f} s"
        report(
            f"Memory above the imports, {rows:,} rows", (peak - imports) / 1e6, " MB", most, detail
        )
    report("Time for ten times the rows", seconds[1] / seconds[0], "×", 15)


def panning():
    from PySide6.QtWidgets import QApplication

    from npylens.app.review.scatter import Colouring, Scatter
    from npylens_gui.review.canvas import Canvas

    _ = QApplication.instance() or QApplication([])
    places = np.random.default_rng(0).uniform(-1, 1, (60_000, 2)).astype(np.float32)
    colouring = Colouring(np.full(60_000, 0xFF4C7DFF, np.uint32), np.arange(60_000), [])
    canvas = Canvas()
    canvas.resize(1280, 720)
    canvas.show_scatter(Scatter(places, colouring))

    def frame():
        canvas.show_view(canvas.view.moved(2, 1))
        canvas.grab()

    report("A frame of a pan of 60,000 points", 1000 * alternate({"": frame}, 40)[""], " ms", 33)


def finding():
    """From the key until the gallery has painted the rows that it found."""
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest

    from npylens_gui.app import launch
    from window import run_until

    with scratch() as folder:
        empty_cache(folder)
        np.save(folder / "x.npy", fashion()[0])
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = str(folder)
        window = launch([str(folder / "x.npy")])
        workspace, gallery = window.workspace, window.tabs.gallery
        workspace.settings.path = folder / "settings.json"
        window.resize(1280, 720)
        window.activateWindow()
        run_until(lambda: gallery.page and window.isActiveWindow())
        seconds = []
        for _ in range(31):
            workspace.cursor.go_to_row(workspace.cursor.listed[9] if seconds else 0)
            run_until(lambda: workspace.workers.idle)
            row, before, start = workspace.cursor.row, gallery.page, time.perf_counter()
            QTest.keyClick(window.focusWidget(), Qt.Key.Key_M)
            run_until(lambda before=before: gallery.page not in (None, before))
            gallery.repaint()
            seconds.append(time.perf_counter() - start)
            assert workspace.cursor.listed[0] == row
        workspace.close()
        window.close()
    detail = f"the slowest of 30 took {1000 * max(seconds[1:]):.0f} ms"
    report(
        "Find similar among 60,000, key to paint", 1000 * np.median(seconds[1:]), " ms", 100, detail
    )


if __name__ == "__main__":
    finish(clean, planted, copies, scaling, finding, panning)
