"""The code that feeds picture folders to Keras."""

from pathlib import Path
from pprint import pformat

from npylens.formats.manifest import ColumnFacts, Manifest
from npylens.formats.portable_names import portable_name
from npylens.formats.writing import batch_variables, pair_in

_COLOUR_MODES = {1: "grayscale", 2: "rgba", 3: "rgb", 4: "rgba"}
_KERAS_SIZE = 256, 256


def loading_lines(folder: Path, manifest: Manifest) -> list[str]:
    trees = {
        split: tree
        for tree in manifest.trees
        for split in manifest.splits
        if tree.folder in (split, portable_name(split))
    }
    labelled = next((tree for tree in trees.values() if tree.label), None)
    if pair_in(manifest.columns)[1] not in (None, labelled and labelled.label):
        return _through_npylens(folder, manifest)
    index = next(iter(trees.values())).index
    facts = next(manifest.columns[f.column or ""] for f in manifest.files if f.name == index)
    numbers = labelled.numbers if labelled else ()
    renumbered = numbers != tuple(range(len(numbers)))
    lines = ["import keras", *(["import tensorflow as tf"] if renumbered else []), ""]
    lines += _option_lines(facts)
    if labelled:
        lines.append(f"class_names = {pformat(list(labelled.subfolders), compact=True)}")
    if renumbered:
        lines.append("# Keras counts the folders from 0. These are the numbers of their classes.")
        lines.append(f"numbers = tf.constant({pformat(list(numbers), compact=True)}, tf.int64)")
    for place, (split, variable, _) in enumerate(batch_variables(manifest)):
        if not trees[split].rows:
            continue
        labels = "class_names=class_names" if trees[split].label else "labels=None"
        lines += [
            f"{variable} = keras.utils.image_dataset_from_directory(",
            f"    {str(folder / trees[split].folder)!r}, {labels}, shuffle={place == 0}, **options",
            ")",
        ]
        if renumbered and trees[split].label:
            lines[-1] += ".map(lambda x, y: (x, tf.gather(numbers, y)))"
    return lines


def _option_lines(facts: ColumnFacts) -> list[str]:
    size, mode = facts.shape[:2], _COLOUR_MODES[(*facts.shape, 1)[2] or 3]
    lines = []
    if None in size:
        size = _KERAS_SIZE
        lines.append("# The pictures differ in size, and Keras stretches each to image_size.")
    return [*lines, f"options = dict(image_size={size}, color_mode={mode!r}, batch_size=32)"]


def _through_npylens(folder: Path, manifest: Manifest) -> list[str]:
    lines = [
        "import npylens",
        "",
        "# Keras reads only classes from folders, so this needs npylens.",
    ]
    lines.append(f"data = npylens.open({str(folder)!r})")
    for split, variable, arguments in batch_variables(manifest):
        part = f"data.split({split!r})" if len(manifest.splits) > 1 else "data"
        lines.append(f"{variable} = npylens.to_tf({part}{arguments})")
    return lines
