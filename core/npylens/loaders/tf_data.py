"""A tf.data pipeline that reads a run of batches with each call into Python."""

from typing import Any

import numpy as np

from npylens.base.errors import require_extra
from npylens.base.threads import DEFAULT_THREADS
from npylens.data.column import Array
from npylens.loaders.epochs import Epochs


def tf_batches(epochs: Epochs) -> Any:
    tf = require_extra("tensorflow", "tensorflow")
    feed, starts = epochs.feed, epochs.run_starts
    feed.require_tensors()
    columns = list(feed.columns.values())
    types = [tf.string if c.dtype.kind in "SU" else tf.as_dtype(c.value_dtype) for c in columns]
    # AutoGraph has nothing to convert here, and warns when it cannot find a function's source.
    plain = tf.autograph.experimental.do_not_convert

    def one_epoch(_: Any) -> Any:
        epoch = tf.numpy_function(lambda: np.int64(epochs.order.next_epoch()), [], tf.int64)
        runs = tf.data.Dataset.range(0, starts.stop, starts.step)
        return runs.map(plain(lambda start: (epoch, start)))

    def read(epoch: Array, start: Array) -> list[Array]:
        run = epochs.read_run(int(epoch), int(start), aligned=True)
        return [_as_tensor_values(values) for values in run]

    def fetch(epoch: Any, start: Any) -> Any:
        tensors = tf.nest.flatten(tf.numpy_function(read, [epoch, start], types))
        whole = epochs.drop_remainder and epochs.run_rows == epochs.batch_size
        for tensor, column in zip(tensors, columns, strict=True):
            tensor.set_shape((epochs.batch_size if whole else None, *column.row_shape))
        return feed.arranged(tensors)

    def transform(*batch: Any) -> Any:
        assert feed.transform
        return feed.transform(batch if isinstance(feed.form, tuple) else batch[0])

    batches = tf.data.Dataset.range(1).flat_map(plain(one_epoch)).map(plain(fetch), DEFAULT_THREADS)
    if epochs.run_rows > epochs.batch_size:
        batches = batches.rebatch(epochs.batch_size, epochs.drop_remainder)
    if feed.transform:
        batches = batches.map(transform, DEFAULT_THREADS)
    return batches.apply(tf.data.experimental.assert_cardinality(epochs.batch_count)).prefetch(2)


def _as_tensor_values(values: Array) -> Array:
    if values.dtype.kind == "U":
        values = np.strings.encode(values, "utf-8", "surrogatepass")
    return values.astype(object) if values.dtype.kind == "S" else values
