"""Makes and opens the inputs of the source tests."""

import os
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy, worded
from npylens.data.tensors import require_one_size
from npylens.formats.open_options import OpenOptions
from npylens.opening import open_sources
from npylens.opening.source import Source


def opened(*sources, **options):
    parsed = [Source.parse(str(source)) for source in sources]
    return open_sources(parsed, OpenOptions(**options), Progress())


def only(*sources, **options):
    """All the values of the one column."""
    data = opened(*sources, **options)
    data.require_paired()
    (name,) = data
    return data[name][:]


def refusal(pattern, *sources, **options):
    """The error that stops a conversion, whether at opening or at reading."""
    with pytest.raises(NpylensError) as caught:
        data = opened(*sources, **options)
        data.require_paired()
        for name in data:
            require_one_size(name, data.entry(name), "make one array")
            data[name][:]
    message = worded(caught.value.message, Remedy.as_flag)
    assert re.search(pattern, message), message
    return caught.value


def notes(data):
    return "\n".join(worded(note.text, Remedy.as_flag) for note in data.notes)


def shapes(data):
    return {name: data[name].shape for name in data}


def save(path, values):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as file:
        np.save(file, values)


def save_shards(parts, name="parts/{}.npy"):
    for number, part in enumerate(parts):
        save(name.format(number), part)


def save_picture(path, values, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(values).save(path, **options)


def cut(path, count):
    os.truncate(path, os.path.getsize(path) - count)


def flip(path, offset):
    data = bytearray(Path(path).read_bytes())
    data[offset] ^= 1
    Path(path).write_bytes(data)


def feature(values):
    import tensorflow as tf

    values = list(values) if isinstance(values, list | np.ndarray) else [values]
    if values and isinstance(values[0], bytes):
        return tf.train.Feature(bytes_list=tf.train.BytesList(value=values))
    if values and isinstance(values[0], float | np.floating):
        return tf.train.Feature(float_list=tf.train.FloatList(value=values))
    return tf.train.Feature(int64_list=tf.train.Int64List(value=values))


def write_records(path, records, compression=""):
    """With TensorFlow's own writer. A record is bytes, or a dict of features."""
    import tensorflow as tf

    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for record in records:
            if isinstance(record, dict):
                features = tf.train.Features(feature={k: feature(v) for k, v in record.items()})
                record = tf.train.Example(features=features).SerializeToString()
            writer.write(record)
