"""Finds the column of a table that names files, and reads those names."""

import os
import re
from collections.abc import Mapping, Sequence

from npylens.base.chunking import chunks
from npylens.data.classes import label_text
from npylens.formats.found import Found
from npylens.opening.ids import match_ids

_SAMPLE_IDS = 2000
_ID_NAME = re.compile(r"(?i:(?<![a-z])(ids?|name)(?![a-z])|file|image|img)|[a-z]I[dD]")


def evident_id(columns: Mapping[str, Found], sets: Sequence[Sequence[str]]) -> str | None:
    """The column whose values are the names of the files in one of the `sets`.

    Numbers match by chance, so they must be called ids, and be the only such column. In a list
    without headings they must come first, and each must name another file.
    """
    numbers: dict[str, str] = {}
    for name, found in list(columns.items())[:20]:
        numeric = found.column.dtype.kind in "iuf"
        leads_a_list = found.member == "0" and any(f.member == "1" for f in columns.values())
        called_an_id = bool(_ID_NAME.search(name))
        if numeric and not called_an_id and not leads_a_list:
            continue
        ids = ids_in(found, _SAMPLE_IDS)
        least = len(ids) - 1 if numeric and not called_an_id else len(ids) / 2
        if len(set(ids)) > least and any((match_ids(ids, s) >= 0).sum() > least for s in sets):
            if not numeric:
                return name
            numbers[found.member] = name  # A column may be listed under two names.
    return min(numbers.values()) if len(numbers) == 1 else None


def ids_in(found: Found, most: int | None = None) -> list[str]:
    """Where a table lies in each of several folders, a name means the file beside it."""
    ids = texts_of(found, most or len(found.column))
    tables = [probe.file.path for probe in found.group.probes] if found.group else []
    folders = [os.path.basename(os.path.dirname(path)) for path in tables]
    have_folders = ("/" in text or "\\" in text for text in ids)
    if len(set(folders)) < 2 or len(set(ids)) == len(ids) or any(have_folders):
        return ids
    places = (found.column.locate(row) for row in range(len(ids)))
    beside = (os.path.basename(os.path.dirname(place[0])) if place else "" for place in places)
    return [f"{folder}/{text}" for folder, text in zip(beside, ids, strict=True)]


def texts_of(found: Found, most: int) -> list[str]:
    column = found.column
    parts = chunks(range(min(len(column), most)), column.chunk_rows)
    values = (value for rows in parts for value in column.read(rows).tolist())
    return [
        os.fsdecode(value) if isinstance(value, bytes) else label_text(value) for value in values
    ]
