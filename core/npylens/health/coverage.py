"""What a check looked for, and what it could not, so that "nothing found" can be judged."""

from npylens.base.wording import listed
from npylens.data.dataset import Dataset
from npylens.health.fill_values import may_have_fills
from npylens.health.subjects import tables_of


def coverage_text(data: Dataset, against: bool) -> str:
    """`against`: it was compared with a second dataset."""
    tables = tables_of(data)
    parts = [part for table in tables for part in table.parts]
    values = [part for part in parts if part.role.kind != "class"]
    numbers = [
        part for part in values if part.values > 1 and part.column.value_dtype.kind in "biuf"
    ]
    compared = [table for table in tables if table.inputs]
    in_splits = len({table.split for table in compared} - {""}) > 1
    made = {
        "NaN and infinity": any(part.column.value_dtype.kind in "fcOmM" for part in parts),
        "fill values": any(map(may_have_fills, parts)),
        "blank pictures": any(part.role.kind == "image" and not part.role.single for part in parts),
        "rows on another scale": any(not part.role.single for part in numbers),
        "stray values in masks": any(part.role.kind == "mask" for part in parts),
        "exact duplicates": compared,
        "identical rows with different labels": any(table.labels for table in compared),
        "faults in the classes' spelling, numbering, order and balance": len(values) < len(parts),
        "rows shared between the splits": in_splits,
        "rows shared with the test set": against and compared,
    }
    skipped = {
        "duplicates, since these rows can repeat by chance": not compared,
        "faults in labels, since no column holds classes": len(values) == len(parts),
        "leaks, which needs a test set": not (in_splits or against),
    }
    sentences = []
    if names := [name for name, applies in made.items() if applies]:
        sentences.append(f"Looked for {listed(names, len(names))}.")
    if names := [name for name, applies in skipped.items() if applies]:
        sentences.append(f"Did not look for {'; '.join(names)}.")
    return " ".join(sentences)
