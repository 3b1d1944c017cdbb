"""Deals whole groups to splits, so that each gets about its share of the rows and of each class."""

from collections.abc import Sequence

import numpy as np

from npylens.base.chunking import chunks
from npylens.data.column import Array, Column
from npylens.data.permutation import Permutation
from npylens.data.row_index import BLOCK_ROWS, counts_of
from npylens.steps.dealing import apportioned, dealt_by_class, turns_of
from npylens.steps.step import Context

# After the deal, so many groups may still change their split.
_MOST_MOVABLE = 256
_MOST_CLASSES = 2048
# Closer than this, more moves would only make every seed give the same split.
_CLOSE_ENOUGH = 0.005
_SCALE = 1 << 26


def dealt_by_group(
    groups: Array, count: int, classes: Array | None, sizes: Sequence[int], context: Context
) -> Array:
    """Each group's split. `groups` and `classes` have a code for each row. No split stays empty."""
    order = Permutation(range(count), context.seed, "groups")
    movable = _movable(order, groups)
    if classes is None:
        classes = np.broadcast_to(np.uint8(0), len(groups))
    kinds, turns = _rarest_classes(groups, count, classes), turns_of(_group_counts(count, sizes))
    owners = dealt_by_class(order, kinds, int(classes.max()) + 1, turns, context.work.progress)
    _even_out(owners, movable, groups, classes, sizes)
    return owners


def _group_counts(count: int, sizes: Sequence[int]) -> list[int]:
    counts = apportioned(count, sizes)
    while 0 in counts:
        counts[counts.index(max(counts))] -= 1
        counts[counts.index(0)] = 1
    return counts


def _movable(order: Column, groups: Array) -> Array:
    """Some at random, and the largest, which upset the shares most."""
    if len(order) <= _MOST_MOVABLE:
        return np.asarray(order)
    rows = np.zeros(len(order), np.min_scalar_type(len(groups)))
    for block in chunks(range(len(groups)), BLOCK_ROWS):
        np.add.at(rows, groups[block], rows.dtype.type(1))
    half = _MOST_MOVABLE // 2
    bar, random = np.partition(rows, -half)[-half], order.read(slice(0, half))
    return np.concatenate([random, np.setdiff1d(np.flatnonzero(rows > bar), random)])


def _rarest_classes(groups: Array, count: int, classes: Array) -> Array:
    """For each group, the rank by rarity of the rarest class that it holds."""
    totals = counts_of(classes, int(classes.max()) + 1)
    ranks = np.argsort(np.argsort(totals, kind="stable")).astype(classes.dtype)
    rarest = np.full(count, ranks.max())
    for block in chunks(range(len(groups)), BLOCK_ROWS):
        np.minimum.at(rarest, groups[block], ranks[classes[block]])
    return rarest


def _by_class(kinds: Array, count: int, groups: Array, classes: Array) -> Array:
    """The rows of each class in the groups of each kind."""
    width = min(int(classes.max()) + 1, _MOST_CLASSES)
    table = np.zeros(count * width, np.int64)
    for block in chunks(range(len(groups)), BLOCK_ROWS):
        cells = kinds[groups[block]].astype(np.int64) * width + classes[block].astype(int) % width
        table += np.bincount(cells, minlength=len(table))
    return table.reshape(count, width)


def _even_out(
    owners: Array, movable: Array, groups: Array, classes: Array, sizes: Sequence[int]
) -> None:
    """Moves or swaps groups while that lessens the squared errors of the class counts.

    The sums are of whole numbers, so that every machine breaks a tie alike.
    """
    places = np.full(len(owners), len(movable), np.uint16)
    places[movable] = np.arange(len(movable))
    held = _by_class(owners, len(sizes), groups, classes)
    totals = held.sum(axis=0)
    # As in chi-squared, a row of a rare class weighs more.
    weights = _SCALE / np.sqrt(np.maximum(totals, 1) * float(len(groups)))
    due = np.outer(np.divide(sizes, len(groups)), totals)
    errors = np.rint((held - due) * weights).astype(np.int64)
    loads = _by_class(places, len(movable) + 1, groups, classes)[:-1]
    loads = np.rint(loads * weights).astype(np.int64)
    products, pulls = loads @ loads.T, loads @ errors.T
    squares, each = products.diagonal(), np.arange(len(movable))
    distances = squares[:, None] + squares - 2 * products
    members = counts_of(owners, len(sizes))
    enough = (_CLOSE_ENOUGH * _SCALE * min(sizes) / len(groups)) ** 2

    def move(place: int, target: int) -> None:
        source = owners[movable[place]]
        for split, sign in (source, -1), (target, 1):
            errors[split] += sign * loads[place]
            pulls[:, split] += sign * products[place]
            members[split] += sign
        owners[movable[place]] = target

    for _ in range(2 * len(movable)):
        own = owners[movable]
        # Each of these is half the change of the sum of squares.
        towards = pulls - pulls[each, own][:, None]
        moves = np.where(members[own][:, None] > 1, towards + squares[:, None], 0)
        swaps = towards[:, own] + towards[:, own].T + distances
        if min(moves.min(), swaps.min()) >= 0 or (errors * errors).sum() <= enough:
            return
        if moves.min() <= swaps.min():
            move(*divmod(int(moves.argmin()), len(sizes)))
        else:
            one, other = divmod(int(swaps.argmin()), len(movable))
            move(one, own[other])
            move(other, own[one])
