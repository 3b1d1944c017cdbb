"""Loads the TFRecord shards in this folder. Written by npylens; needs only TensorFlow.

    from load import load
    batches = load("train", batch_size=32, shuffle=True)

Run it as a script to see the first batch.
"""

from pathlib import Path

import tensorflow as tf

FOLDER = Path(__file__).resolve().parent

# name: (how it is stored, dtype, shape of a row)
COLUMNS = {'x': ('raw', 'float32', (2, 4, 3)),
 'y': ('float', 'float32', (2,)),
 'word': ('text', 'string', ()),
 't': ('raw', 'float16', ())}

CLASS_NAMES = {'y': ['cat', 'émü']}

# split: [(file, rows, bytes), ...]
SHARDS = {'train': [('data-train.tfrecord-00000-of-00002', 4, 716),
           ('data-train.tfrecord-00001-of-00002', 4, 716)],
 'val': [('data-val.tfrecord-00000-of-00002', 1, 180),
         ('data-val.tfrecord-00001-of-00002', 2, 358)]}

COMPRESSION = ''

# About 256 MB of records wait in memory to be shuffled.
SHUFFLE_ROWS = 782610


def load(split="train", batch_size=32, shuffle=False, x=None, y=None):
    """A tf.data.Dataset of known length, with the original shapes and dtypes.

    Batches are dicts of all columns, or (x, y) pairs when both columns are named, or the one
    column that is named. With batch_size=None it gives single rows.
    """
    if split not in SHARDS:
        raise ValueError(f"There is no split {split!r}. The splits are {list(SHARDS)}.")
    named = [name for name in (x, y) if name is not None]
    for name in named:
        if name not in COLUMNS:
            raise ValueError(f"There is no column {name!r}. The columns are {list(COLUMNS)}.")
    paths = [_whole_shard(name, size) for name, _, size in SHARDS[split]]
    rows = sum(count for _, count, _ in SHARDS[split])

    if shuffle:
        shards = tf.data.Dataset.from_tensor_slices(paths).shuffle(len(paths))
        records = shards.interleave(_records, cycle_length=min(len(paths), 64))
        records = records.shuffle(max(1, min(rows, SHUFFLE_ROWS)))
    else:
        records = _records(paths)

    def parse(batch):
        specs = {name: _spec(*COLUMNS[name]) for name in named or COLUMNS}
        stored = tf.io.parse_example(batch, specs)
        values = {name: _restore(stored[name], *COLUMNS[name]) for name in specs}
        if len(named) == 2:
            return values[x], values[y]
        return values[named[0]] if named else values

    batches = records.batch(batch_size or 32).map(parse, num_parallel_calls=2)
    if batch_size is None:
        batches = batches.unbatch()
    length = -(-rows // (batch_size or 1))
    return batches.apply(tf.data.experimental.assert_cardinality(length)).prefetch(2)


def _whole_shard(name, size):
    """TensorFlow does not notice a file that is cut between two records."""
    path = FOLDER / name
    if not path.is_file():
        raise FileNotFoundError(f"The shard {path} is missing. Copy or export it again.")
    if path.stat().st_size != size:
        raise OSError(
            f"The shard {path} has {path.stat().st_size:,} bytes instead of {size:,}. "
            "Copy or export it again."
        )
    return str(path)


def _records(paths):
    return tf.data.TFRecordDataset(paths, COMPRESSION, buffer_size=1 << 20)


def _spec(stored, dtype, shape):
    if stored == "raw":
        return tf.io.FixedLenFeature((), tf.string)
    types = {"int64": tf.int64, "float": tf.float32, "text": tf.string}
    return tf.io.FixedLenFeature(shape, types[stored])


def _restore(values, stored, dtype, shape):
    if stored != "raw":
        return tf.cast(values, dtype) if stored == "int64" else values
    # decode_raw has no uint32 or uint64.
    signed = {"uint32": "int32", "uint64": "int64"}.get(dtype)
    decoded = tf.io.decode_raw(values, signed or dtype)
    if signed:
        decoded = tf.bitcast(decoded, dtype)
    return tf.reshape(decoded, (tf.shape(values)[0], *shape))


if __name__ == "__main__":
    for split_name in SHARDS:
        data = load(split_name)
        print(f"{split_name}: {len(data):,} batches. The first holds:")
        for first in data.take(1):
            for column, tensor in first.items():
                start = tf.reshape(tensor, [-1])[:6].numpy().tolist()
                print(f"  {column}: {tuple(tensor.shape)} {tensor.dtype.name}, starting {start}")
