"""The code that feeds the shards to training with the webdataset library."""

from pathlib import Path

from npylens.formats.manifest import ColumnFacts, Manifest
from npylens.formats.webdataset.naming import member_names
from npylens.formats.webdataset.own import KINDS
from npylens.formats.writing import batch_variables, pair_in

_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
_DECODERS = {"int64": "int", "text": "bytes.decode", "raw": "lambda file: np.load(BytesIO(file))"}


def loading_lines(folder: Path, manifest: Manifest) -> list[str]:
    columns, stems = manifest.columns, member_names(manifest.columns)
    lines = ["from io import BytesIO", "", "import numpy as np", "import webdataset as wds"]
    if any(facts.feature == "picture" for facts in columns.values()):
        lines.append("from PIL import Image")
    pair = [name for name in pair_in(columns) if name] or list(columns)
    for split, variable, _ in batch_variables(manifest):
        present = [name for name in columns if split not in columns[name].absent]
        names = [name for name in pair if name in present] or present
        shards = [_address(folder / file.name) for file in manifest.files if file.split == split]
        training = variable == "batches"
        keys = [
            ";".join(f"{stems[name]}.{kind}" for kind in KINDS[columns[name].feature or "raw"])
            for name in names
        ]
        lines += ["", "shards = [", *(f"    {shard!r}," for shard in shards), "]"]
        lines += [f"{variable} = (", f"    wds.WebDataset(shards, shardshuffle={100 * training})"]
        if training:
            lines.append("    .shuffle(1000)")
        lines.append(f"    .to_tuple({', '.join(map(repr, keys))})")
        lines += ["    .map_tuple(", *(f"        {_decoder(columns[n])}," for n in names), "    )"]
        if any(None in columns[name].shape for name in names):
            lines.append("    # The rows differ in size, so a batch is a list of them.")
            lines.append("    .batched(32, collation_fn=None)")
        else:
            lines.append("    .batched(32)")
        lines.append(")")
    return lines


def _address(shard: Path) -> str:
    """webdataset would take the letter of a drive for the scheme of a URL."""
    return f"file:{shard}" if shard.drive.endswith(":") else str(shard)


def _decoder(facts: ColumnFacts) -> str:
    if facts.feature != "picture":
        return _DECODERS[facts.feature or "raw"]
    image, channels = "Image.open(BytesIO(file))", facts.shape[2:]
    if facts.dtype == "uint8":
        image += f".convert({_MODES[channels[0] or 1 if channels else 1]!r})"
    return f"lambda file: np.array({image})" + ("[..., None]" if channels == (1,) else "")
