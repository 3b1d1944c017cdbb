"""The main jobs, run in an empty folder: `export` with a plain install, then `read_back`."""

import gzip
import importlib.util
import json
import os
import runpy
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from npylens_resources import SAMPLE

HERE = Path.cwd()
FASHION = Path("/usr/share/datasets/fashion-mnist")
os.environ["QT_QPA_PLATFORM"] = "offscreen"
for name in "CONFIG_HOME", "CACHE_HOME", "DATA_HOME", "DOCUMENTS_DIR":
    (HERE / name.lower()).mkdir(exist_ok=True)
    os.environ[f"XDG_{name}"] = str(HERE / name.lower())


def npylens(*arguments):
    return subprocess.check_output([Path(sys.executable).with_name("npylens"), *arguments])


def wait_for(condition):
    from PySide6.QtTest import QTest

    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline, "the window did not get there in a minute"
        QTest.qWait(5)
        time.sleep(0.005)  # Lets the workers have the interpreter.
    return found


def outputs():
    return {manifest.parent for manifest in HERE.glob("**/npylens.json")}


def fashion(split):
    """Images and labels, read without npylens."""
    prefix = {"train": "train", "test": "t10k"}[split]
    images = gzip.decompress((FASHION / f"{prefix}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((FASHION / f"{prefix}-labels-idx1-ubyte.gz").read_bytes())
    return np.frombuffer(images[16:], "u1").reshape(-1, 28, 28), np.frombuffer(labels[8:], "u1")


def write_datasets():
    """Fashion-MNIST as four arrays, and some of it as JPEGs of mixed sizes."""
    from PIL import Image

    random = np.random.default_rng(0)
    Path("arrays").mkdir()
    for split, photos in ("train", 3000), ("test", 500):
        images, labels = fashion(split)
        np.save(f"arrays/X_{split}.npy", images)
        np.save(f"arrays/y_{split}.npy", labels)
        for row in range(photos):
            path = Path("photos", split, str(labels[row]), f"{split}{row}.jpg")
            path.parent.mkdir(parents=True, exist_ok=True)
            size = random.integers(40, 49, 2).tolist()
            Image.fromarray(images[row]).convert("RGB").resize(size).save(path)


def export_by_keys(window):
    """Ctrl+E and Enter. Returns the new output."""
    from PySide6.QtCore import Qt
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    before = outputs()
    window.activateWindow()
    wait_for(lambda: window.tabs.gallery.page and window.isActiveWindow())
    QTest.keyClick(window, Qt.Key.Key_E, Qt.KeyboardModifier.ControlModifier)
    QTest.keyClick(wait_for(QApplication.activeModalWidget), Qt.Key.Key_Return)
    wait_for(lambda: outputs() - before and window.workspace.workers.idle)
    [output] = outputs() - before
    return str(output)


def show(window, path, column):
    from npylens.opening.source import Source

    window.workspace.open([Source(path)])
    wait_for(lambda: column in (window.workspace.whole or ()) and window.tabs.gallery.page)


def export():
    from npylens_gui.app import launch

    assert HERE in SAMPLE.parents and not importlib.util.find_spec("tensorflow")
    shape = [1_500_000, 150, 150, 3]
    np.lib.format.open_memmap("huge.npy", "w+", "u1", tuple(shape))
    assert json.loads(npylens("info", "huge.npy", "--json"))["columns"]["huge"]["shape"] == shape
    npylens("convert", "huge.npy", "--rows", "0:1000", "--to", "tfrecord", "-o", "part")
    npylens("verify", "part", "--values")

    write_datasets()
    window = launch(["--sample"])
    made = {"sample": export_by_keys(window)}
    for name, column in ("arrays", "X"), ("photos", "image"):
        show(window, name, column)
        made[name] = export_by_keys(window)
        npylens("convert", name, "--to", "tfrecord", "-o", f"{name}-by-command")
    show(window, "huge.npy", "huge")
    assert window.close()
    Path("made.json").write_text(json.dumps(made))


def loader(folder):
    return runpy.run_path(str(Path(folder, "load.py")))["load"]


def accuracy(folder, x, y):
    """On the test split, of a linear model that was fitted on the training split."""
    import keras
    import tensorflow as tf

    def prepared(images, labels):
        images = images if images.shape.rank == 4 else images[..., None]
        return tf.image.resize(images, (28, 28)) / 255, labels

    load = loader(folder)
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.layers.Flatten(), keras.layers.Dense(10, "softmax")])
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    train = load("train", batch_size=64, shuffle=True, x=x, y=y).map(prepared)
    model.fit(train, epochs=3, shuffle=False, verbose=0)
    return model.evaluate(load("test", x=x, y=y).map(prepared), verbose=0)[1]


def read_back():
    made = json.loads(Path("made.json").read_text())
    [batch] = loader(made["sample"])(batch_size=1000, x="image", y="label").as_numpy_iterator()
    for values, name in zip(batch, ("images.npy", "labels.npy"), strict=True):
        np.testing.assert_array_equal(values, np.load(SAMPLE / name), strict=True)
    for folder in made["arrays"], "arrays-by-command":
        [batch] = loader(folder)("test", batch_size=10_000, x="X", y="y").as_numpy_iterator()
        np.testing.assert_equal(batch, fashion("test"))
        reached = accuracy(folder, "X", "y")
        print(f"{Path(folder).name}: accuracy {reached:.3f}")
        assert reached > 0.8
    for folder in made["photos"], "photos-by-command":
        reached = accuracy(folder, "image", "label")
        print(f"{Path(folder).name}: accuracy {reached:.3f}")
        assert reached > 0.6
    print("TensorFlow trained on what the installed wheel exported.")


{"export": export, "read_back": read_back}[sys.argv[1]]()
