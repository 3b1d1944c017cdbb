"""Parquet and Arrow tables, through pyarrow, with what Hugging Face stores in them."""

import re

from npylens.base.lazy import Lazy
from npylens.formats.found import Reader
from npylens.formats.writing import OutputFormat
from npylens.storage.files import File

PARQUET_MAGIC, ARROW_MAGIC, NEXT_MESSAGE = b"PAR1", b"ARROW1", b"\xff\xff\xff\xff"
_START = re.compile(rb"PAR[1E][\x15\0-\x08\x19]|ARROW1\0")
# An Arrow stream has no signature, only the start of a first message.
_STREAM_START = re.compile(NEXT_MESSAGE + rb"...\0[\x04-\x20]\0\0\0", re.DOTALL)
# Hugging Face's library leaves these beside a dataset, as the results of map and filter.
_RESULT = re.compile(r"cache-[0-9a-f]{8,}.*\.arrow")


def _knows(file: File, head: bytes) -> bool:
    if _START.match(head) or (head.startswith(PARQUET_MAGIC) and file.path.endswith(".parquet")):
        return True
    return bool(_STREAM_START.match(head)) and not file.path.endswith((".bin", ".raw"))


READER = Reader(
    "Parquet or Arrow",
    ("*.parquet", "*.arrow", "*.feather"),
    _knows,
    Lazy(f"{__name__}.reader", "read_tables"),
    reads_groups=True,
    wanted=lambda name, _: not _RESULT.fullmatch(name) and not name.endswith("_metadata"),
    claimed=re.compile(r"\.parquet$|-of-\d+\.arrow$"),
    holds_arrays=False,
    tabular=True,
    holds_metadata=True,
    partitioned=True,
)
WRITER = OutputFormat(
    "parquet",
    "Parquet",
    "Shards that Hugging Face's datasets loads, with their pictures and class names.",
    "Parquet shard",
    READER,
    Lazy(f"{__name__}.writer", "ParquetWriter"),
    Lazy(f"{__name__}.hub", "loading_lines"),
    needs="datasets and Pillow",
    options=frozenset(["shards", "pictures"]),
    ending="parquet",
    shard_pattern="*-?????-of-?????.parquet",
)
