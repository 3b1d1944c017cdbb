"""Pairs the files of two sets whose paths differ by a folder, an ending or an extension."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate, product
from typing import TypeVar

import numpy as np

from npylens.data.column import Indices

Item = TypeVar("Item")
_SAMPLE = 200
# The share of a set's names that an ending or a word must have, to be the set's own.
_NEARLY_ALL = 0.8
_TOKEN = re.compile(r"\d+|[^\W\d_]+|.", re.DOTALL)
_WORD = re.compile(r"[^\W\d_]+")
_PIECE = re.compile(r"[1-9]\d*|0(?!\d)|[^\W\d_]+")


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """At most `count`, evenly from the first to the last."""
    if len(items) <= count:
        return list(items)
    return [items[number * (len(items) - 1) // (count - 1)] for number in range(count)]


def folder_and_stem(path: str) -> tuple[str, str]:
    folder, _, name = path.rpartition(os.sep)
    return folder, (name.rpartition(".")[0] or name).casefold()


def cuts(stem: str) -> list[int]:
    """Where an ending can begin: never inside a word or a number."""
    return [0, *accumulate(map(len, _TOKEN.findall(stem)))]


class Names:
    """The paths of one set, with the spellings that have been worked out for them."""

    def __init__(self, paths: Sequence[str]) -> None:
        self.parts = list(map(folder_and_stem, paths))
        self.steps = {folder: folder.split(os.sep) for folder, _ in self.parts}
        self.sample = spread(self.parts, _SAMPLE)

    def __len__(self) -> int:
        return len(self.parts)

    @cached_property
    def endings(self) -> list[str]:
        """Shortest first, beginning with none."""
        # The whole name can go where each sample has a folder of its own.
        first = 0 if len(self.steps) > 1 else 1
        counts = Counter(stem[cut:] for _, stem in self.sample for cut in cuts(stem)[first:])
        return sorted(self._usual(counts) | {""}, key=len)

    @cached_property
    def words(self) -> set[str]:
        counts = Counter(word for _, stem in self.sample for word in set(_WORD.findall(stem)))
        return self._usual(counts)

    def _usual(self, counts: Counter[str]) -> set[str]:
        return {text for text, count in counts.items() if count >= _NEARLY_ALL * len(self.sample)}

    @cached_property
    def all_steps(self) -> set[str]:
        return {step for steps in self.steps.values() for step in steps}

    @cached_property
    def shared_steps(self) -> set[str]:
        return set.intersection(*map(set, self.steps.values()))

    def folders_beside(self, other: "Names") -> dict[str, str]:
        """Each folder without the steps that name this set, such as `masks`."""
        own = (self.shared_steps - other.all_steps) | (self.shared_steps & other.shared_steps)
        return {
            folder: "/".join(step for step in steps if step not in own)
            for folder, steps in self.steps.items()
        }


class _Spelling:
    """One way to write the names of a set. An ending of None drops all words that they share."""

    def __init__(self, names: Names, folders: dict[str, str], ending: str | None) -> None:
        self.names, self.folders, self.ending = names, folders, ending

    def of(self, parts: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
        folders, ending = self.folders, self.ending
        if ending is not None:
            return [(folders[folder], stem.removesuffix(ending)) for folder, stem in parts]
        words = self.names.words
        return [
            (folders[folder], " ".join(p for p in _PIECE.findall(stem) if p not in words))
            for folder, stem in parts
        ]

    @cached_property
    def keys(self) -> list[tuple[str, str]]:
        return self.of(self.names.parts)

    @cached_property
    def places(self) -> dict[tuple[str, str], int]:
        """Of the names that only one file has."""
        places = {key: place for place, key in enumerate(self.keys)}
        if len(places) == len(self.keys):
            return places
        return {key: places[key] for key, count in Counter(self.keys).items() if count == 1}


def pair_names(ours: Names, theirs: Names, loosely: bool = False) -> Indices:
    """For each of ours, the place of its partner or -1. All -1 unless most of the fewer have one.

    `loosely` pairs `img_7` with `mask_007`, and so also `cat_7` with `dog_7`.
    """
    best, most = None, 0.0
    for one, other in _spellings(ours, theirs, loosely):
        fewer, more = (one, other) if len(ours) <= len(theirs) else (other, one)
        keys = fewer.of(fewer.names.sample)
        share = sum(key in more.places for key in keys) / len(keys)
        if share > max(most, 0.5):
            best, most = (one, other), share
        if most == 1:
            break
    if not best:
        return np.full(len(ours), -1)
    one, other = best
    found = [other.places.get(key, -1) if key in one.places else -1 for key in one.keys]
    return np.array(found, np.int64)


def _spellings(ours: Names, theirs: Names, loosely: bool) -> Iterator[tuple[_Spelling, _Spelling]]:
    our_folders, their_folders = ours.folders_beside(theirs), theirs.folders_beside(ours)
    # Folders that agree in part tell cat/1.png from dog/1.png. Others say nothing.
    if set(our_folders.values()).isdisjoint(their_folders.values()):
        our_folders, their_folders = dict.fromkeys(ours.steps, ""), dict.fromkeys(theirs.steps, "")
    if loosely:
        yield _Spelling(ours, our_folders, None), _Spelling(theirs, their_folders, None)
        return
    ones = [_Spelling(ours, our_folders, ending) for ending in ours.endings]
    others = [_Spelling(theirs, their_folders, ending) for ending in theirs.endings]
    yield from (pair for pair in product(ones, others) if not _cuts_an_id(*pair))


def _cuts_an_id(one: _Spelling, other: _Spelling) -> bool:
    """All of a lone name is shared, so `a_1` and `a_2` could both be cut down to `a`."""
    lone = min(len(one.names), len(other.names)) == 1
    return lone and all(re.match(r"[\W_]*\d", each.ending or "") for each in (one, other))
