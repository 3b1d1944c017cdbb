"""Matches ids to file names, as people write them: with or without folder, extension and zeros."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TypeVar

import numpy as np

from npylens.base.file_names import SAMPLE_SUFFIXES, sample_name, split_of
from npylens.data.column import Indices

Item = TypeVar("Item")
_DEEPEST = 3


def _bare(text: str) -> str:
    return text.rpartition(".")[0] if text.lower().endswith(SAMPLE_SUFFIXES) else text


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", _bare(text)).casefold()


def _unpadded(text: str) -> str:
    """A spreadsheet turns the id 007 into 7."""
    bare = _bare(text)
    return bare.lstrip("0") if bare.isdecimal() else bare


def _sample(text: str) -> str:
    return sample_name(_folded(text)) or text


_SPELLINGS: tuple[Callable[[str], str], ...] = (str, _bare, _folded, _unpadded, _sample)


def match_ids(ids: Sequence[str], names: Sequence[str]) -> Indices:
    """For each id, the position of the one name that it means, or -1."""
    ids, names = ([text.replace("\\", "/") for text in texts] for texts in (ids, names))
    found = _by_tails(ids, names)
    # test/1.png is not train/1.png, though the folders of a table are often out of date.
    for row, place in enumerate(found.tolist() if any("/" in text for text in ids) else ()):
        splits = {_split(ids[row].rpartition("/")[0]), _split(names[place].rpartition("/")[0])}
        if "train" in splits and "test" in splits:
            found[row] = -1
    return found


@lru_cache(maxsize=1024)
def _split(folder: str) -> str:
    return split_of(folder.rpartition("/")[2])


def _by_tails(ids: Sequence[str], names: Sequence[str]) -> Indices:
    deepest = min(max((text.count("/") for text in ids[:1000]), default=0) + 1, _DEEPEST)
    best = np.full(len(ids), -1)
    for depth in range(deepest, 0, -1):
        found = _match(*(_tails(texts, depth) for texts in (ids, names)))
        # Once the folders agree for most, cat/1.png must not fall back on dog/1.png.
        if (found >= 0).sum() > min(len(ids), len(names)) / 2:
            return found
        best = max(best, found, key=lambda each: (each >= 0).sum())
    return best


def _tails(texts: Sequence[str], depth: int) -> list[str]:
    if depth == 1:
        return [text.rpartition("/")[2] for text in texts]
    return ["/".join(text.split("/")[-depth:]) for text in texts]


def _match(ids: Sequence[str], names: Sequence[str]) -> Indices:
    """Tries ever looser spellings on what is left, taking only matches that are one to one."""
    found: dict[str, int] = {}
    waiting, free = list(dict.fromkeys(ids)), list(range(len(names)))
    for spelling in _SPELLINGS:
        places = _by_lone_key([spelling(names[place]) for place in free], free)
        wanted = _by_lone_key(list(map(spelling, waiting)), waiting)
        if new := {text: places[key] for key, text in wanted.items() if key in places}:
            found |= new
            taken = set(new.values())
            waiting = [text for text in waiting if text not in new]
            free = [place for place in free if place not in taken]
        if not (waiting and free):
            break
    return np.array([found.get(text, -1) for text in ids], np.int64)


def _by_lone_key(keys: list[str], items: list[Item]) -> dict[str, Item]:
    """Without the keys that several items have."""
    by_key = dict(zip(keys, items, strict=True))
    if len(by_key) == len(keys):
        return by_key
    return {key: by_key[key] for key, count in Counter(keys).items() if count == 1}
