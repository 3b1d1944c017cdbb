"""Findings about a class column."""

import math
from collections.abc import Iterator
from itertools import islice

import numpy as np

from npylens.base.progress import Progress
from npylens.base.wording import counted, listed
from npylens.data.classes import Label, TooManyClasses, class_codes, label_text
from npylens.data.column import Array
from npylens.health.finding import Finding, Fix
from npylens.health.subjects import Part

_IMBALANCE = 3
_STANDARD_ERRORS = 5
_SORTED = 10


def label_findings(part: Part, is_target: bool, progress: Progress) -> Iterator[Finding]:
    """A class that is a feature may be as lopsided or as sorted as it likes."""
    try:
        classes, codes = class_codes(part.name, part.column, progress)
    except TooManyClasses:
        return
    counts = np.bincount(codes, minlength=len(classes))
    real = np.array([value == value and value not in (math.inf, -math.inf) for value in classes])
    if part.values > 1 and classes[0] == -1:
        real[0] = False
        yield _not_one_hot(part, codes)
    usual = _usual_spellings(classes, counts)
    if (usual != np.arange(len(classes))).any():
        yield _spelling(part, classes, usual, codes)
        codes = usual.astype(codes.dtype)[codes]
        counts = np.bincount(codes, minlength=len(classes))
    counts[~real] = 0
    present = [classes[code] for code in np.flatnonzero(counts)]
    if len(classes) == 1 and present and len(codes) > 1:
        message = (
            f"{part.name} is {label_text(present[0], part.class_names)} in all {len(codes):,} "
            "rows. A model can learn nothing from one class."
        )
        yield Finding("dead_channel", part.name, len(codes), message)
    if is_target and len(present) > 1:
        yield from _numbering(part, present)
        yield from _sorted(part, codes if real.all() else codes[real[codes]], counts)
        yield from _imbalance(part, classes, codes, counts)


def _not_one_hot(part: Part, codes: Array) -> Finding:
    rows = np.flatnonzero(codes == 0)
    message = (
        f"{part.name} is one-hot, except in {counted(len(rows), 'row')}. "
        "A row without exactly one 1 names no class."
    )
    return Finding("not_one_hot", part.name, len(rows), message, rows)


def _usual_spellings(classes: list[Label], counts: Array) -> Array:
    """For each class, the commonest class that differs from it at most in case and spaces."""
    usual = np.arange(len(classes))
    if isinstance(classes[0], str):
        commonest: dict[str, int] = {}
        for code in np.argsort(-counts, kind="stable").tolist():
            text = "".join(str(classes[code]).split())
            found = commonest.setdefault(text.casefold(), code)
            # In letter recognition, a and A are two classes.
            letters = len(text) == 1 and str(classes[found]).strip() != text
            if not letters or counts[code] * _IMBALANCE <= counts[found]:
                usual[code] = found
    return usual


def _spelling(part: Part, classes: list[Label], usual: Array, codes: Array) -> Finding:
    stray = usual != np.arange(len(classes))
    rows = np.flatnonzero(stray[codes])
    pairs = [f"{classes[code]!r} for {classes[usual[code]]!r}" for code in np.flatnonzero(stray)]
    message = (
        f"{part.name} spells a class with other case or spaces in {counted(len(rows), 'row')}: "
        f"{listed(pairs, 5)}. Each spelling would become a class of its own."
    )
    return Finding("label_spelling", part.name, len(rows), message, rows)


def _numbering(part: Part, present: list[Label]) -> Iterator[Finding]:
    numbers = [int(value) for value in present if not isinstance(value, str) and value % 1 == 0]
    # Classes that start elsewhere, such as years or -1 and 1, were never meant as positions.
    if len(numbers) < len(present) or numbers[0] not in (0, 1):
        return
    faults = ["start at 1"] if numbers[0] else []
    if skipped := numbers[-1] - numbers[0] + 1 - len(numbers):
        known = set(numbers)
        first = list(islice((n for n in range(1, numbers[-1]) if n not in known), 5))
        more = f" and {skipped - len(first):,} more" if skipped > len(first) else ""
        faults.append(f"skip {listed(first)}{more}")
    if faults:
        length = len(part.column)
        message = (
            f"The {len(numbers):,} classes in the {length:,} rows of {part.name} "
            f"{' and '.join(faults)}. A model with {len(numbers):,} outputs expects 0 to "
            f"{len(numbers) - 1}, but the highest is {numbers[-1]}."
        )
        yield Finding("label_numbering", part.name, length, message)


def _sorted(part: Part, codes: Array, counts: Array) -> Iterator[Finding]:
    changes = int(np.count_nonzero(codes[1:] != codes[:-1]))
    shuffled = len(codes) * (1 - float(((counts / len(codes)) ** 2).sum()))
    in_blocks = changes == np.count_nonzero(counts) - 1 and shuffled >= 2 * changes + 6
    if in_blocks or changes * _SORTED <= shuffled:
        length = len(part.column)
        message = (
            f"The {length:,} rows are sorted by {part.name}: the class changes "
            f"{counted(changes, 'time')}, against about {shuffled:,.0f} in random order. "
            "A shuffle buffer cannot undo that, so each batch would hold few classes."
        )
        yield Finding("sorted_labels", part.name, length, message, fix=Fix("shuffle", "Shuffle"))


def _imbalance(part: Part, classes: list[Label], codes: Array, counts: Array) -> Iterator[Finding]:
    most = int(counts.max())
    rare = (counts > 0) & (counts * _IMBALANCE <= most)
    # Equal classes differ by chance in a small dataset.
    rare &= most - counts >= _STANDARD_ERRORS * np.sqrt(most + counts)
    if not rare.any():
        return
    rows, rarest = np.flatnonzero(rare[codes]), int(np.where(rare, counts, most).argmin())
    large, small = (label_text(classes[at], part.class_names) for at in (counts.argmax(), rarest))
    message = (
        f"{part.name} is imbalanced: class {large} has {most:,} rows and class {small} has "
        f"{counts[rarest]:,}. A model can score well while it ignores the "
        f"{counted(len(rows), 'row')} of {counted(int(rare.sum()), 'rare class', 'rare classes')}."
    )
    fix = None if part.whole else Fix("balance", "Balance the classes", column=part.name)
    yield Finding("imbalance", part.name, len(rows), message, rows, fix)
