"""The load.py beside TFRecord shards, and the code that calls it."""

from collections.abc import Mapping, Sequence
from importlib.resources import files as package_files
from pathlib import Path
from pprint import pformat
from string import Template

from npylens.formats.manifest import ColumnFacts, Manifest, OutputFile
from npylens.formats.sharding import by_split
from npylens.formats.writing import batch_variables

_SHUFFLE_BUFFER_BYTES = 256 << 20


def tensor_dtype(facts: ColumnFacts) -> str:
    return "string" if facts.feature == "text" else facts.dtype


def load_script(
    columns: Mapping[str, ColumnFacts], files: Sequence[OutputFile], gzip: bool, record_bytes: int
) -> bytes:
    """Users' text reaches the script only as Python literals."""
    values = {
        "columns": {name: (c.feature, tensor_dtype(c), c.shape) for name, c in columns.items()},
        "class_names": {name: list(c.class_names) for name, c in columns.items() if c.class_names},
        "absent": {name: list(c.absent) for name, c in columns.items() if c.absent},
        "shards": {
            split: [(shard.name, shard.rows, shard.size) for shard in shards]
            for split, shards in by_split(files).items()
        },
        "compression": "GZIP" if gzip else "",
        "shuffle_rows": max(2, _SHUFFLE_BUFFER_BYTES // (record_bytes + 128)),
    }
    template = Template((package_files(__package__) / "load.py.template").read_text("utf-8"))
    literals = {key: pformat(value, width=88, sort_dicts=False) for key, value in values.items()}
    return template.substitute(literals).encode()


def loading_lines(folder: Path, manifest: Manifest) -> list[str]:
    lines = ["import runpy", "", f"load = runpy.run_path({str(folder / 'load.py')!r})['load']"]
    for split, variable, arguments in batch_variables(manifest):
        lines.append(f"{variable} = load({split!r}{arguments})")
    return lines
