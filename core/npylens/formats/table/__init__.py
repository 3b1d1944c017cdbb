"""Text tables: CSV, TSV and lists."""

import re

from npylens.base.file_names import is_table_name, speaks_of_labels
from npylens.base.lazy import Lazy
from npylens.formats.foreign import foreign_format
from npylens.formats.found import Reader
from npylens.storage.files import File

_CONTROL = re.compile(rb"[\0-\x08\x0e-\x19\x1c-\x1f]")
_WIDE_TEXT = re.compile(rb"\xff\xfe|\xfe\xff|\0?(?:[\t-~]\0){4,}(?s:.*)\n\0")
_BINARY_SUFFIXES = (".npy", ".npz", ".bin", ".raw", ".tfrecord", ".tfrecords", ".tfrec")
# A contest's form for answers, whose made-up labels would pass for those of its test set.
_ANSWER_FORM = re.compile(
    r"(sample|example|gender)[\W_]?submission|submission[\W_]?(sample|example|format)"
)


def _is_text(file: File, head: bytes) -> bool:
    if foreign_format(head) or file.path.lower().endswith(_BINARY_SUFFIXES):
        return False
    return bool(_WIDE_TEXT.match(head)) or not _CONTROL.search(head) or is_table_name(file.name)


def _is_data(name: str) -> bool:
    if _ANSWER_FORM.search(name.lower()):
        return False
    return speaks_of_labels(name) or name.lower().endswith((".csv", ".tsv"))


READER = Reader(
    "table",
    ("*.csv", "*.tsv", "*.txt"),
    _is_text,
    Lazy(f"{__name__}.reader", "read_table"),
    wanted=lambda name, _: _is_data(name),
    holds_arrays=False,
    tabular=True,
)
