"""Loads the TFRecord shards in this folder. Written by npylens; needs only TensorFlow.

    from load import load
    batches = load("train", batch_size=32, shuffle=True)

Run it as a script to see the first batch.
"""

from pathlib import Path

import tensorflow as tf

FOLDER = Path(__file__).resolve().parent

# name: (how it is stored, dtype, shape of a row, with None for an axis that varies)
COLUMNS = {'image': ('picture', 'uint8', (None, None, 3)), 'label': ('int64', 'int64', ())}

CLASS_NAMES = {'label': ['cat', 'dog']}

# name: the splits that lack it
ABSENT = {}

# split: [(file, rows, bytes), ...]
SHARDS = {'train': [('data-train.tfrecord-00000-of-00001', 4, 1026)],
 'test': [('data-test.tfrecord-00000-of-00001', 2, 507)]}

COMPRESSION = ''

# About 256 MB of records wait in memory to be shuffled.
SHUFFLE_ROWS = 699050


def load(split="train", batch_size=32, shuffle=False, x=None, y=None):
    """A tf.data.Dataset of known length, with the original shapes and dtypes.

    Batches are dicts of all columns, or (x, y) pairs when both columns are named, or the one
    column that is named. With batch_size=None it gives single rows. Rows that vary in size are
    padded with zeros to the longest of their batch.
    """
    if split not in SHARDS:
        raise ValueError(f"There is no split {split!r}. The splits are {list(SHARDS)}.")
    columns = [name for name in COLUMNS if split not in ABSENT.get(name, ())]
    named = [name for name in (x, y) if name is not None]
    for name in named:
        if name not in columns:
            raise ValueError(f"There is no column {name!r} in {split}. The columns are {columns}.")
    paths = [_whole_shard(name, size) for name, _, size in SHARDS[split]]
    rows = sum(count for _, count, _ in SHARDS[split])

    if shuffle:
        shards = tf.data.Dataset.from_tensor_slices(paths).shuffle(len(paths))
        records = shards.interleave(_records, cycle_length=min(len(paths), 64))
        records = records.shuffle(max(1, min(rows, SHUFFLE_ROWS)))
    else:
        records = _records(paths)

    wanted = named or columns
    one_by_one = [name for name in wanted if _is_decoded_alone(*COLUMNS[name])]

    def parse(batch):
        specs = {}
        for name in wanted:
            specs |= _specs(name, *COLUMNS[name])
        stored = tf.io.parse_example(batch, specs)
        for name in wanted:
            if name not in one_by_one:
                stored[name] = _restore(stored[name], *COLUMNS[name])
        return stored if one_by_one else arrange(stored)

    def decode(row):
        return arrange(row | {name: _decode(row, name, *COLUMNS[name]) for name in one_by_one})

    def arrange(values):
        if len(named) == 2:
            return values[x], values[y]
        return values[named[0]] if named else {name: values[name] for name in wanted}

    batches = records.batch(batch_size or 32).map(parse, num_parallel_calls=2)
    if one_by_one:
        decoded = batches.unbatch().map(decode, num_parallel_calls=tf.data.AUTOTUNE)
        batches = decoded.padded_batch(batch_size) if batch_size else decoded
    elif batch_size is None:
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


def _is_decoded_alone(stored, dtype, shape):
    return stored == "picture" or None in shape


def _specs(name, stored, dtype, shape):
    string = tf.io.FixedLenFeature((), tf.string)
    if stored == "raw" and shape.count(None) > 1:
        lengths = tf.io.FixedLenFeature((len(shape),), tf.int64)
        return {f"{name}/shape": lengths, f"{name}/value": string}
    if stored in ("raw", "picture"):
        return {name: string}
    types = {"int64": tf.int64, "float": tf.float32, "text": tf.string}
    return {name: tf.io.FixedLenFeature(shape, types[stored])}


def _restore(values, stored, dtype, shape):
    if stored != "raw":
        return tf.cast(values, dtype) if stored == "int64" else values
    return tf.reshape(_numbers(values, dtype), (tf.shape(values)[0], *shape))


def _decode(row, name, stored, dtype, shape):
    if stored == "picture":
        values = _picture(row[name], dtype, shape[2] if len(shape) > 2 else 1)
        values = values if len(shape) > 2 else values[..., 0]
    elif shape.count(None) > 1:
        values = tf.reshape(_numbers(row[f"{name}/value"], dtype), row[f"{name}/shape"])
    else:
        lengths = [-1 if length is None else length for length in shape]
        values = tf.reshape(_numbers(row[name], dtype), lengths)
    return tf.ensure_shape(values, shape)


def _picture(file, dtype, channels):
    if dtype == "uint8" and channels in (1, 3):
        # This reads PNG too. The default method would give other values than Pillow does.
        return tf.io.decode_jpeg(file, channels, dct_method="INTEGER_ACCURATE")
    return tf.io.decode_png(file, dtype=dtype)


def _numbers(strings, dtype):
    # decode_raw has no uint32 or uint64.
    signed = {"uint32": "int32", "uint64": "int64"}.get(dtype)
    decoded = tf.io.decode_raw(strings, signed or dtype)
    return tf.bitcast(decoded, dtype) if signed else decoded


if __name__ == "__main__":
    for split_name in SHARDS:
        data = load(split_name)
        print(f"{split_name}: {len(data):,} batches. The first holds:")
        for first in data.take(1):
            for column, tensor in first.items():
                start = tf.reshape(tensor, [-1])[:6].numpy().tolist()
                print(f"  {column}: {tuple(tensor.shape)} {tensor.dtype.name}, starting {start}")
