"""Finds the labels that were saved beside an array."""

import os
import re

from npylens.base.errors import NpylensError
from npylens.base.file_names import FEATURE_WORDS
from npylens.formats.npy.header import MAGIC, read_header
from npylens.formats.readers import probe
from npylens.opening.source import Source

_FEATURES = "|".join(sorted(FEATURE_WORDS | {"data", "samples"}, key=len, reverse=True))
_SPLITS = "train|test|val"
_FEATURE_WORD = re.compile(
    rf"(?:(?<![a-z])|(?<=train)|(?<=test)|(?<=val))(?:{_FEATURES})(?=$|[^a-z]|{_SPLITS})"
)
_LABEL_WORDS = ("y", "labels", "label", "targets", "target", "ys", "masks", "mask", "groundtruth")


def companion_labels(source: Source, rows: int) -> Source | None:
    """The `y_train.npy` beside `X_train.npy`, and the like, if it has `rows` rows. Reads files."""
    folder, name = os.path.split(os.path.abspath(source.path))
    stem, suffix = os.path.splitext(name.lower())
    if source.parts or not os.path.isfile(source.path):
        return None
    places = [(stem[: word.start()], stem[word.end() :]) for word in _FEATURE_WORD.finditer(stem)]
    places.append((f"{stem}_", ""))
    try:
        beside = {other.lower(): other for other in os.listdir(folder)}
    except OSError:
        return None
    for before, after in places:
        for word in _LABEL_WORDS:
            other = beside.get(f"{before}{word}{after}{suffix}")
            if other and _rows_of(path := os.path.join(folder, other)) == rows:
                # Named, so that it is never taken for a shard of the array it belongs to.
                return Source(path, os.path.splitext(other)[0])
    return None


def _rows_of(path: str) -> int | None:
    """None unless the file is a whole, plain .npy."""
    try:
        file, _, head = probe(path)
        if not head.startswith(MAGIC):
            return None
        header = read_header(head, file.read, 0, path)
    except NpylensError:
        return None
    whole = not header.dtype.hasobject and header.size + header.data_bytes == file.size
    return header.shape[0] if whole and header.shape else None
