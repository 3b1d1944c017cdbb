"""The files that `tfds.builder_from_directory` needs beside the shards."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.column import Column
from npylens.data.dataset import Dataset
from npylens.formats.manifest import ColumnFacts, OutputFile
from npylens.formats.portable_names import portable_name
from npylens.formats.sharding import by_split
from npylens.formats.tfrecord.companions import tensor_dtype
from npylens.formats.writing import pair_in

Columns = Mapping[str, ColumnFacts]
_FEATURES = "tensorflow_datasets.core.features"
_MOST_CLASSES = 1_000_000


def notes(data: Dataset) -> list[str]:
    found: list[str] = []
    for name, entry in data.entries.items():
        if entry.column.value_dtype == np.uint32:
            found.append(
                f"TensorFlow Datasets cannot read uint32, which {name} holds; load.py can. "
                "For both, add " + Remedy("dtype", "int64", name) + "."
            )
        if entry.absent:
            splits = listed(entry.absent)
            found.append(f"TensorFlow Datasets cannot read {splits} without {name}; load.py can.")
    for split in data.splits:
        if split == "all" or not re.fullmatch(r"\w+", split):
            found.append(f"TensorFlow Datasets cannot load a split named {split}; load.py can.")
    return found


def file_names(columns: Columns) -> list[str]:
    return ["dataset_info.json", "features.json", *_label_files(columns).values()]


def files(data: Dataset, columns: Columns, shards: Sequence[OutputFile]) -> dict[str, bytes]:
    splits = [
        {
            "name": split,
            "shardLengths": [str(shard.rows) for shard in own],
            "numBytes": str(sum(shard.size for shard in own)),
        }
        for split, own in by_split(shards).items()
    ]
    info: dict[str, Any] = {"name": "data", "version": "1.0.0", "fileFormat": "tfrecord"}
    info["splits"] = splits
    if None not in (pair := pair_in(columns)):
        info["supervisedKeys"] = {"tuple": {"items": [{"featureKey": name} for name in pair]}}
    features = {name: _feature(facts, data.present(name)) for name, facts in columns.items()}
    described = _named("features_dict.FeaturesDict", "featuresDict", {"features": features})
    texts = {
        "dataset_info.json": json.dumps(info, indent=2),
        "features.json": json.dumps(described, indent=2),
    }
    for name, file in _label_files(columns).items():
        texts[file] = "".join(f"{line}\n" for line in columns[name].class_names)
    return {name: text.encode() for name, text in texts.items()}


def _named(python_class: str, key: str, content: dict[str, Any]) -> dict[str, Any]:
    return {"pythonClassName": f"{_FEATURES}.{python_class}", key: content}


def _feature(facts: ColumnFacts, column: Column) -> dict[str, Any]:
    lengths = [str(-1 if length is None else length) for length in facts.shape]
    if facts.feature == "picture":
        image = {"shape": {"dimensions": [*lengths, "1"][:3]}, "dtype": facts.dtype}
        png_only = {} if facts.dtype == "uint8" else {"encodingFormat": "png"}
        return _named("image_feature.Image", "image", image | png_only)
    if _is_label(facts) and (count := _class_count(facts, column)):
        return _named("class_label_feature.ClassLabel", "classLabel", {"numClasses": str(count)})
    encoding = "bytes" if facts.feature == "raw" else "none"
    tensor = {"shape": {"dimensions": lengths}, "dtype": tensor_dtype(facts), "encoding": encoding}
    return _named("tensor_feature.Tensor", "tensor", tensor)


def _is_label(facts: ColumnFacts) -> bool:
    return facts.role == "class" and facts.feature == "int64" and facts.dtype != "bool"


def _class_count(facts: ColumnFacts, column: Column) -> int:
    """0 unless the values number classes, where -1 stands for none."""
    count = len(facts.class_names)
    for rows in chunks(range(len(column)), column.chunk_rows):
        values = column.read(rows)
        if values.min() < -1 or values.max() >= (len(facts.class_names) or _MOST_CLASSES):
            return 0
        count = max(count, int(values.max()) + 1)
    return count


def _label_files(columns: Columns) -> dict[str, str]:
    """For the columns whose name suits a file, and whose class names each suit a line."""
    folded = [name.casefold() for name in columns]
    return {
        name: f"{name}.labels.txt"
        for name, facts in columns.items()
        if _is_label(facts) and _suit_lines(facts.class_names)
        if re.fullmatch(r"\w[\w -]{0,60}", name) and folded.count(name.casefold()) == 1
        if portable_name(name) == name
    }


def _suit_lines(names: Sequence[str]) -> bool:
    plain = all(name and name == name.strip() and name.isprintable() for name in names)
    return plain and 0 < len(set(names)) == len(names)
