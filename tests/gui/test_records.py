"""Other people's TFRecords, as real TensorFlow writes them."""

import numpy as np
import tensorflow as tf

from gui.clicks import click, dialog, press_button, tile_colour
from npylens_gui.views.tabs import FIT, OVERVIEW, TABLE
from support import assert_same, pictures


def write_records(path, rows):
    def feature(value):
        if isinstance(value, bytes):
            return tf.train.Feature(bytes_list=tf.train.BytesList(value=[value]))
        return tf.train.Feature(int64_list=tf.train.Int64List(value=value))

    with tf.io.TFRecordWriter(path, "GZIP") as writer:
        for row in rows:
            features = tf.train.Features(feature={key: feature(row[key]) for key in row})
            writer.write(tf.train.Example(features=features).SerializeToString())


def test_png_features_show_as_pictures_beside_lists_of_any_length(window, open_paths, settle):
    x = np.broadcast_to(pictures(5, 1, 1, 3), (5, 8, 8, 3))
    rows = [
        {"image": tf.io.encode_png(x[n]).numpy(), "label": [n % 2], "words": list(range(n + 1))}
        for n in range(5)
    ]
    write_records("a.tfrecord", rows)
    open_paths("a.tfrecord")
    assert tile_colour(window, 3) == x[3, 0, 0].tolist()
    grid = window.tabs.show_tab(TABLE).grid
    settle()
    assert grid.page.index(2, grid.page.cells.headings.index("words")).data() == "[0, 1, 2]"
    for tab in (OVERVIEW, FIT):
        window.tabs.show_tab(tab)
        settle()
    assert not dialog()


def test_raw_bytes_are_offered_their_shape(window, open_paths, settle, qtbot):
    x = pictures(6, 20, 20, 3)
    write_records("a.tfrecord", [{"pixels": row.tobytes(), "label": [1]} for row in x])
    workspace = open_paths("a.tfrecord")
    press_button(window, "Set type and shape…")
    qtbot.waitUntil(dialog().confirm.isEnabled)
    click(dialog().confirm)
    settle()
    assert_same(workspace.dataset["pixels"][:], x)
