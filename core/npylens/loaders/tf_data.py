"""A tf.data pipeline that reads a whole batch with each call into Python."""

import itertools
from typing import Any

import numpy as np

from npylens.base.errors import NpylensError, require_extra
from npylens.data.column import Array, Rows
from npylens.data.permutation import Permutation
from npylens.loaders import Feed


def tf_batches(feed: Feed, batch_size: int, shuffle: bool, seed: int, drop_remainder: bool) -> Any:
    tf = require_extra("tensorflow", "tensorflow")
    if batch_size < 1:
        raise NpylensError(f"A batch cannot have {batch_size} rows. Choose 1 or more.")
    rows, columns = len(feed), list(feed.columns.values())
    count = rows // batch_size if drop_remainder else -(-rows // batch_size)
    types = [tf.string if c.dtype.kind in "SU" else tf.as_dtype(c.value_dtype) for c in columns]
    epochs = itertools.count()

    def read(epoch: Array, batch: Array) -> list[Array]:
        start = int(batch) * batch_size
        picked: Rows = slice(start, min(start + batch_size, rows))
        if shuffle:
            picked = Permutation(range(rows), seed, f"epoch {int(epoch)}").read(picked)
        return [_as_tensor_values(values) for values in feed.batch(picked)]

    def fetch(epoch: Any, batch: Any) -> Any:
        tensors = tf.nest.flatten(tf.numpy_function(read, [epoch, batch], types))
        for tensor, column in zip(tensors, columns, strict=True):
            tensor.set_shape((batch_size if drop_remainder else None, *column.row_shape))
        return feed.arranged(tensors)

    def one_epoch(_: Any) -> Any:
        epoch = tf.numpy_function(lambda: np.int64(next(epochs)), [], tf.int64)
        return tf.data.Dataset.range(count).map(lambda batch: (epoch, batch))

    # AutoGraph has nothing to convert here, and warns when it cannot find a function's source.
    plain = tf.autograph.experimental.do_not_convert
    batches = tf.data.Dataset.range(1).flat_map(plain(one_epoch)).map(plain(fetch), 2)
    return batches.apply(tf.data.experimental.assert_cardinality(count)).prefetch(2)


def _as_tensor_values(values: Array) -> Array:
    if values.dtype.kind == "U":
        values = np.strings.encode(values, "utf-8", "surrogatepass")
    return values.astype(object) if values.dtype.kind == "S" else values
