"""The small files beside TFRecord shards that tell TensorFlow how to read them."""

import json
from collections.abc import Mapping, Sequence
from importlib.resources import files as package_files
from pathlib import Path
from pprint import pformat
from string import Template

from npylens.formats.manifest import ColumnFacts, Manifest, OutputFile
from npylens.formats.writing import batch_variables

_SHUFFLE_BUFFER_BYTES = 256 << 20
_TFDS = "tensorflow_datasets.core.features"


def _by_split(files: Sequence[OutputFile]) -> dict[str, list[OutputFile]]:
    splits: dict[str, list[OutputFile]] = {}
    for file in files:
        splits.setdefault(str(file.split), []).append(file)
    return splits


def _tensor_dtype(facts: ColumnFacts) -> str:
    return "string" if facts.feature == "text" else facts.dtype


def load_script(
    columns: Mapping[str, ColumnFacts], files: Sequence[OutputFile], gzip: bool, record_bytes: int
) -> bytes:
    """Users' text reaches the script only as Python literals."""
    values = {
        "columns": {name: (c.feature, _tensor_dtype(c), c.shape) for name, c in columns.items()},
        "class_names": {name: list(c.class_names) for name, c in columns.items() if c.class_names},
        "shards": {
            split: [(shard.name, shard.rows, shard.size) for shard in shards]
            for split, shards in _by_split(files).items()
        },
        "compression": "GZIP" if gzip else "",
        "shuffle_rows": max(2, _SHUFFLE_BUFFER_BYTES // (record_bytes + 128)),
    }
    template = Template((package_files(__package__) / "load.py.template").read_text("utf-8"))
    literals = {key: pformat(value, width=88, sort_dicts=False) for key, value in values.items()}
    return template.substitute(literals).encode()


def tfds_files(columns: Mapping[str, ColumnFacts], files: Sequence[OutputFile]) -> dict[str, bytes]:
    """What `tfds.builder_from_directory` needs."""
    splits = [
        {
            "name": split,
            "shardLengths": [str(shard.rows) for shard in shards],
            "numBytes": str(sum(shard.size for shard in shards)),
        }
        for split, shards in _by_split(files).items()
    ]
    tensors = {
        name: {
            "pythonClassName": f"{_TFDS}.tensor_feature.Tensor",
            "tensor": {
                "shape": {"dimensions": [str(length) for length in facts.shape]},
                "dtype": _tensor_dtype(facts),
                "encoding": "bytes" if facts.feature == "raw" else "none",
            },
        }
        for name, facts in columns.items()
    }
    documents = {
        "dataset_info.json": {
            "name": "data",
            "version": "1.0.0",
            "fileFormat": "tfrecord",
            "splits": splits,
        },
        "features.json": {
            "pythonClassName": f"{_TFDS}.features_dict.FeaturesDict",
            "featuresDict": {"features": tensors},
        },
    }
    return {name: json.dumps(document, indent=2).encode() for name, document in documents.items()}


def loading_lines(folder: Path, manifest: Manifest) -> list[str]:
    lines = ["import runpy", "", f"load = runpy.run_path({str(folder / 'load.py')!r})['load']"]
    for split, variable, arguments in batch_variables(manifest):
        lines.append(f"{variable} = load({split!r}{arguments})")
    return lines
