"""TFRecord shards, read and written without TensorFlow."""

import re

from npylens.base.lazy import Lazy
from npylens.formats.found import Reader
from npylens.formats.writing import OutputFormat
from npylens.storage.files import File


def _begins_with_record(file: File, head: bytes) -> bool:
    from npylens.formats.tfrecord.framing import begins_with_record

    return begins_with_record(file, head)


READER = Reader(
    "TFRecord",
    ("*.tfrec*", "*.record*"),
    _begins_with_record,
    Lazy(f"{__name__}.reader", "read_tfrecords"),
    reads_groups=True,
    claimed=re.compile(r"[._]tfrec(ords?)?(\.gz|-\d.*\d|-\d.*\.gz)?$", re.IGNORECASE),
    blank_shards=True,
)
WRITER = OutputFormat(
    "tfrecord",
    "TFRecords",
    "Shards that TensorFlow and Keras stream, with their load.py.",
    "TFRecord shard",
    READER,
    Lazy(f"{__name__}.writer", "TfRecordWriter"),
    Lazy(f"{__name__}.companions", "loading_lines"),
    needs="only TensorFlow",
    options=frozenset(["shards", "gzip", "pictures"]),
    ending="tfrecords",
    has_load_script=True,
    shard_pattern="data-*.tfrecord-*-of-?????",
)
