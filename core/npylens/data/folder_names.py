"""The joined names of picture folders, whose own names agree less than those of arrays do."""

import re
from collections import Counter
from collections.abc import Mapping

from npylens.base.file_names import SPLIT_WORDS, speaks_of_labels, split_of, without_split
from npylens.data.entry import Entry

_FUSED = re.compile("|".join(sorted(SPLIT_WORDS, key=len, reverse=True)), re.IGNORECASE)


def set_name(folder: str, split: str) -> str:
    """`masks` for `train_masks`, and `annot` for `trainannot`."""
    rest = without_split(folder, split) if split else folder
    word = _FUSED.match(folder)
    if rest == folder and word and split_of(word[0]) == split:
        rest = folder[word.end() :]
    return rest or "image"


def names_of_picture_folders(entries: Mapping[str, Entry]) -> dict[str, str]:
    """By flat name. Other columns are left to the usual rule."""
    of_splits = {name: entry for name, entry in entries.items() if entry.source_split}
    pictures = {name: e.source_split for name, e in of_splits.items() if e.storage.medium.resizes}
    joined = _names_of_sets(pictures)
    joined |= _names_of_lone_sets(pictures, joined, entries)
    labels = {n: e.source_split for n, e in of_splits.items() if e.storage.medium.from_names}
    others = {without_split(n, e.source_split) for n, e in of_splits.items() if n not in labels}
    if pictures and _one_each(labels) and "label" not in others:
        joined |= dict.fromkeys(labels, "label")
    return joined


def _names_of_lone_sets(
    splits: Mapping[str, str], joined: Mapping[str, str], entries: Mapping[str, Entry]
) -> dict[str, str]:
    """Test pictures without masks need no folder `images`, but are the same column."""

    def kind(name: str) -> object:
        entry = entries[name]
        return entry.role.kind, entry.column.value_dtype, entry.column.row_shape[2:]

    rests = {name: joined.get(name, set_name(name, split)) for name, split in splits.items()}
    sets = Counter(splits.values())
    beside = [name for name, split in splits.items() if sets[split] > 1]
    names = {}
    for name, split in splits.items():
        if sets[split] == 1 and rests[name] not in (rests[other] for other in beside):
            alike = {rests[other] for other in beside if kind(other) == kind(name)}
            if len(alike) == 1:
                names[name] = alike.pop()
    return names


def _one_each(splits: Mapping[str, str]) -> bool:
    return len(set(splits.values())) == len(splits)


def _names_of_sets(splits: Mapping[str, str]) -> dict[str, str]:
    rests = {name: set_name(name, split) for name, split in splits.items()}
    different = set(rests.values())
    if _one_each(splits) and len(splits) > 1:
        # `train_data` and `test1` hold the same column, as do `train2017` and `val2017`.
        agree = len(different) == 1 and different.isdisjoint(splits.values())
        if not agree or min(different).isdecimal():
            one_kind = len(set(map(speaks_of_labels, different))) == 1
            return dict.fromkeys(splits, "image") if one_kind else {}
    if len(different) == len(rests):
        # So do `train485/low` and `eval15/low`.
        ends = {name: rest.rpartition("_")[2] for name, rest in rests.items()}
        apart = len({(splits[name], end) for name, end in ends.items()}) == len(ends)
        if apart and min(Counter(ends.values()).values(), default=0) > 1:
            return ends
    return {name: rest for name, rest in rests.items() if not split_of(name)}
