"""Finds the endings or beginnings that tell several files of one sample apart in one folder."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from npylens.opening.folders.name_pairs import cuts, folder_and_stem, spread

_MOST_MARKS = 24
_SAMPLED_FOLDERS = 16
_SAMPLED_NAMES = 800


@dataclass(frozen=True)
class Marks:
    texts: tuple[str, ...]
    """Longest first, and backwards if `in_front`."""
    in_front: bool
    with_extension: bool

    def of(self, path: str) -> str:
        """A file's mark without its separators. Empty if it has none."""
        stem, extension = _spelled(path, self.in_front, self.with_extension)
        for text in self.texts:
            ending = text.removesuffix(extension)
            cut = len(stem) - len(ending)
            if (stem + extension).endswith(text) and _can_cut(stem, cut):
                if self.in_front:
                    ending = ending[::-1]
                written = os.path.basename(path).rpartition(".")[0]
                start = 0 if self.in_front else cut
                # With its own capitals, unless folding has changed its length.
                ending = written[start:][: len(ending)] if len(written) == len(stem) else ending
                return (ending + extension).strip("-_. ").replace(".", "_")
        return ""


def _can_cut(stem: str, cut: int) -> bool:
    before, after = stem[:cut][-1:], stem[cut : cut + 1]
    return not (before.isdigit() and after.isdigit()) and not (before.isalpha() and after.isalpha())


def _spelled(path: str, backwards: bool, with_extension: bool) -> tuple[str, str]:
    stem = folder_and_stem(path)[1]
    extension = os.path.splitext(path)[1].casefold() if with_extension else ""
    return stem[::-1] if backwards else stem, extension


def marks_among(paths: Sequence[str], in_front: bool) -> Marks | None:
    """Such as `_mask` and nothing, for `7.png` and `7_mask.png`. The names alone prove nothing."""
    by_folder: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        by_folder[path.rpartition(os.sep)[0]].append(path)
    folders = spread([files for files in by_folder.values() if len(files) > 1], _SAMPLED_FOLDERS)
    runs = [_run(files, in_front, _SAMPLED_NAMES // len(folders)) for files in folders]
    twins = sum(len(run) - len(set(map(folder_and_stem, run))) for run in runs)
    with_extension = 10 * twins > sum(map(len, runs))
    counts: Counter[str] = Counter()
    most_heads = 0
    for run in runs:
        pieces = _cut([_spelled(path, in_front, with_extension) for path in run])
        counts.update(ending for _, ending in pieces)
        most_heads = max(most_heads, len({head for head, _ in pieces}))
    ranked = counts.most_common()
    if len(ranked) < 2 or 10 * ranked[1][1] < ranked[0][1]:
        return None
    texts = [text for text, count in ranked if 2 * count > ranked[1][1]]
    if len(texts) > _MOST_MARKS:
        return None
    # With nothing else to tell the files of a folder apart, their numbers are ids.
    if most_heads == 1 and sum(text[:1].isdigit() for text in texts) > 1:
        return None
    return Marks(tuple(sorted(texts, key=len, reverse=True)), in_front, with_extension)


def _run(paths: list[str], backwards: bool, count: int) -> list[str]:
    """Neighbours in sorted order, so that the files of a sample come together."""
    if len(paths) <= count:
        return paths
    if backwards:
        return sorted(paths, key=lambda path: path.rpartition(".")[0][::-1])[:count]
    return sorted(paths)[:count]


def _cut(names: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """The longest beginning that each name shares with another, and what follows it."""
    heads = [[stem[:cut] for cut in reversed(cuts(stem))] for stem, _ in names]
    uses = Counter(head for own in heads for head in own)
    shared = (next((head for head in own if uses[head] > 1), "") for own in heads)
    return [
        (head, stem[len(head) :] + extension)
        for (stem, extension), head in zip(names, shared, strict=True)
    ]
