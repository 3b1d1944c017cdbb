"""Deals rows to splits, in a byte or so for each row."""

import math
from collections.abc import Sequence

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.progress import Progress
from npylens.data.column import Array, Column
from npylens.data.row_index import BLOCK_ROWS, counts_of, ranks_in_class


def apportioned(count: int, shares: Sequence[float]) -> list[int]:
    """Whole numbers that add up to `count`, by the largest remainders."""
    total = sum(shares)
    exact = [count * share / total for share in shares]
    sizes = [math.floor(size) for size in exact]
    by_remainder = sorted(range(len(sizes)), key=lambda place: sizes[place] - exact[place])
    for place in by_remainder[: count - sum(sizes)]:
        sizes[place] += 1
    return sizes


def dealt_by_class(
    order: Column, codes: Array, classes: int, turns: Array, progress: Progress
) -> Array:
    """Each row's split. Dealing class after class in turns keeps proportions and sizes."""
    progress.begin("Splitting", len(order), "rows")
    counts = counts_of(codes, classes)
    owners, firsts = np.empty_like(turns), np.cumsum(counts) - counts
    for rows, their_codes, ranks in ranks_in_class(order, codes, classes, progress):
        owners[rows] = turns[firsts[their_codes] + ranks]
    return owners


def turns_of(sizes: Sequence[int]) -> Array:
    """Whose turn it is at each place, if every split takes its own at even times from 0 to 1."""
    turns, filled = np.empty(sum(sizes), np.min_scalar_type(len(sizes))), 0
    periods = len(turns) // BLOCK_ROWS + 1
    for period in range(periods):
        start, stop = period / periods, (period + 1) / periods
        times = []
        for size in sizes:
            near = (np.arange(max(int(start * size) - 1, 0), int(stop * size) + 2) + 0.5) / size
            times.append(near[(start <= near) & (near < stop)])
        owners = np.repeat(np.arange(len(sizes)), [len(own) for own in times])
        turns[filled : filled + len(owners)] = owners[np.argsort(np.hstack(times), kind="stable")]
        filled += len(owners)
    return turns


def dealt_in_runs(order: Column, runs: Sequence[range], progress: Progress) -> Array:
    """Each row's split, where every split takes one run of `order`."""
    largest = max(range(len(runs)), key=lambda place: len(runs[place]))
    progress.begin("Splitting", len(order) - len(runs[largest]), "rows")
    owners = np.full(len(order), largest, np.min_scalar_type(len(runs)))
    for owner, run in enumerate(runs):
        for block in chunks(run, BLOCK_ROWS) if owner != largest else ():
            owners[order.read(block)] = owner
            progress.advance(block.stop - block.start)
    return owners
