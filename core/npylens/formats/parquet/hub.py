"""Hugging Face's conventions: the features in a schema, the names of files, and the card."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from npylens.base.file_names import is_all_telling, split_of, training_split
from npylens.formats.manifest import Manifest, OutputFile
from npylens.formats.sharding import by_split
from npylens.formats.writing import batch_variables
from npylens.storage.archive_tree import ArchiveTree

METADATA_KEY = b"huggingface"
_MOST_INDEX_BYTES = 1 << 20
_SHARD = re.compile(r"(\w+)-\d{5}-of-\d{5}")


def features_in(metadata: Mapping[bytes, bytes] | None) -> Any:
    """As JSON has them. A file can be read without, so what cannot be parsed is passed over."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return json.loads((metadata or {})[METADATA_KEY])["info"]["features"]
    return {}


def feature_at(features: Any, names: Sequence[str]) -> dict[str, Any]:
    """Of the values at the end of these fields, or of the picture or sound that holds them."""
    feature = features
    for name in names:
        if isinstance(feature, dict) and not isinstance(feature.get("_type"), str):
            feature = _inside_lists(feature.get(name))
    return feature if isinstance(feature, dict) else {}


def _inside_lists(feature: Any) -> Any:
    if isinstance(feature, list) and feature:
        return _inside_lists(feature[0])
    if isinstance(feature, dict) and feature.get("_type") in ("List", "LargeList", "Sequence"):
        return _inside_lists(feature.get("feature"))
    return feature


def metadata_of(features: Mapping[str, Any]) -> dict[bytes, bytes]:
    return {METADATA_KEY: json.dumps({"info": {"features": features}}).encode()}


def split_named_by(path: str, tree: ArchiveTree) -> str:
    """Any word can name a split there, such as `unsupervised` or `test_matched`."""
    folder, name = os.path.split(path)
    if not (shard := _SHARD.match(name)):
        return ""
    split = shard[1]
    if tree.is_file(os.path.join(os.path.dirname(folder), "dataset_dict.json")):
        split = os.path.basename(folder)
    elif not any(other.startswith("train-00000-of-") for other, _ in tree.children(folder)):
        return ""
    return (split_of(split) or split) if split.isalpha() and is_all_telling(split) else split


def splits_lost_beside(path: str, tree: ArchiveTree) -> list[str]:
    """The folders of the splits that a `save_to_disk` folder lists, and has no rows of."""
    root = os.path.dirname(os.path.dirname(path))
    if tree.is_file(index := os.path.join(root, "dataset_dict.json")):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            splits = json.loads(tree.file(index).read(0, _MOST_INDEX_BYTES))["splits"]
            folders = [os.path.join(root, split) for split in splits]
            return [folder for folder in folders if not _has_shards(folder, tree)]
    return []


def _has_shards(folder: str, tree: ArchiveTree) -> bool:
    return tree.is_folder(folder) and any(_SHARD.match(name) for name, _ in tree.children(folder))


def shard_name(split: str, number: int, count: int) -> str:
    return f"{split}-{number:05}-of-{count:05}.parquet"


def hub_split(split: str) -> str:
    """Hugging Face keeps `all` for the union of the splits."""
    return f"{split}_rows" if split.lower() == "all" else split


def card(files: Sequence[OutputFile]) -> bytes:
    """A README that gives each split its files. Left to guess, the library knows only a few."""
    lines = ["---", "configs:", "- config_name: default", "  data_files:"]
    splits = by_split(files)
    # The library refuses a split without rows.
    filled = [split for split in splits if any(file.rows for file in splits[split])]
    for split in filled or [training_split(splits)]:
        lines.append(f"  - split: {json.dumps(hub_split(split))}")
        lines.append(f"    path: {json.dumps(f'{split}-?????-of-?????.parquet')}")
    return "\n".join([*lines, "---", ""]).encode()


def loading_lines(folder: Path, manifest: Manifest) -> list[str]:
    lines = [
        "import datasets",
        "",
        f"data = datasets.load_dataset({str(folder)!r}, streaming=True)",
    ]
    training = training_split(manifest.splits)
    for split, variable, _ in batch_variables(manifest):
        if not manifest.splits[split]:
            continue
        rows = f"data[{hub_split(split)!r}]"
        if absent := [name for name, facts in manifest.columns.items() if split in facts.absent]:
            rows += f".remove_columns({absent!r})"
        if split == training:
            rows += ".shuffle()"
        lines.append(f"{variable} = {rows}.with_format('numpy').batch(32)")
    return lines
