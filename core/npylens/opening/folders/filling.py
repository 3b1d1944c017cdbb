"""Labels that a layout implies without holding them as it holds the others."""

import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from npylens.base.file_names import without_split
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, listed
from npylens.data.column import Concatenated, Indices, InMemory
from npylens.data.note import Guess, Note
from npylens.data.varying import as_varying
from npylens.formats.found import Found, Group, Opening
from npylens.formats.picture import LABEL_LINES
from npylens.opening.table_ids import texts_of


def with_empty_lists(
    arrays: list[Found], group: Group, places: Indices, pictures: Sequence[str], opening: Opening
) -> list[Found]:
    """Where each picture has a file of any number of boxes, one without boxes needs no file.

    The `places` of those pictures change to that of an added row.
    """
    lacking = np.flatnonzero(places < 0).tolist()
    found = next((found for found in arrays if found.group is group), None)
    if not found or group.reader is not LABEL_LINES or opening.options.skip_bad:
        return arrays
    column, shape = found.column, found.column.row_shape
    of_boxes = len(shape) == 2 and shape[0] is None and shape[1]
    # A file that no picture takes shows that names have gone wrong.
    all_taken = len(set(places.tolist()) - {-1}) == len(column)
    if not of_boxes or not all_taken or not 0 < len(lacking) < len(column):
        return arrays
    places[lacking] = len(column)
    dtype = column.value_dtype
    empty = as_varying(InMemory(np.empty((1, 0, shape[1] or 0), dtype)), dtype)
    paths = [pictures[row] for row in lacking]
    note = Note(
        f"{found.path} has no file for {counted(len(paths), 'picture')}, which is read as an empty "
        f"list: {listed(list(map(os.path.basename, paths)), 3)}. To leave those out, use "
        + Remedy("skip_bad")
        + ".",
        details=tuple(paths),
    )
    longer = Concatenated([column, empty], column.dtype)
    filled = replace(found, column=longer, notes=(*found.notes, note))
    return [filled if each is found else each for each in arrays]


def with_labels_of_tables(arrays: list[Found], joined: set[int], opening: Opening) -> list[Found]:
    """A split without class folders gets its label from a table that names those of another.

    `joined` has the `id` of each group that was joined by a table.
    """
    by_split = {f.group.split: f for f in arrays if f.medium.from_names and f.group}
    model = next((found for split, found in by_split.items() if split), None)
    tables: dict[str, list[Found]] = {}
    for found in arrays if model else ():
        group = found.group
        if group and id(group) in joined and group.reader.tabular and group.split not in by_split:
            tables.setdefault(group.split, []).append(found)
    for split, columns in tables.items():
        assert model
        # The name label can stand for only one column, so that one gives way to its numbers.
        called_so = [found for found in columns if without_split(found.name, split) == "label"]
        naming = (found for found in called_so or columns if _names_classes(found, model))
        if split and (source := next(naming, None)):
            arrays = [found for found in arrays if not (called_so and found is source)]
            arrays.append(_numbered(source, model, f"{split}_label"))
            opening.guesses.append(Guess(f"the classes of {split} from {source.name}"))
    return arrays


def _names_classes(found: Found, model: Found) -> bool:
    """Most of its rows do. Numbers could match by chance."""
    column, known = found.column, set(model.class_names)
    if column.dtype.kind not in "SU" or column.sample_shape:
        return False
    texts = texts_of(found, len(column))
    return all(texts) and 2 * sum(text in known for text in texts) > len(texts)


def _numbered(found: Found, model: Found, name: str) -> Found:
    """Classes from names are given the same numbers in all splits later."""
    classes, numbers = np.unique(texts_of(found, len(found.column)), return_inverse=True)
    labels = Found(InMemory(numbers.astype(np.int64)), model.medium, found.path, 0, "label")
    return replace(
        labels, name=name, role="class", class_names=tuple(classes.tolist()), group=found.group
    )
