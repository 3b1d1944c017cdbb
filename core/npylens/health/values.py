"""Findings about the values of one column, judged from its profile."""

from collections.abc import Iterator

import numpy as np

from npylens.base.wording import counted, listed, size_text
from npylens.data.column import Array
from npylens.health.finding import Finding, Fix, dropping
from npylens.health.scan import FEWEST_INTEGERS, FLAT, NON_FINITE, Profile, Traits, is_long_row
from npylens.health.subjects import Part, Table

_GAP, _FAR = 8, 30
_CHANCE = 1e-6


def value_findings(part: Part, table: Table, profile: Profile) -> Iterator[Finding]:
    yield from _non_finite(part, profile)
    if not part.role.single and part.role.kind != "class":
        if _can_be_blank(part, table):
            yield from _blank(part, profile)
        if profile.traits:
            yield from _out_of_range(part, profile)
            yield from _zero_tail(part, table, profile)
    if profile.traits and part.role.kind != "class":
        yield from _dead(part, profile.traits)
        yield from _waste(part, profile.traits)


def _non_finite(part: Part, profile: Profile) -> Iterator[Finding]:
    if len(rows := np.flatnonzero(profile.marks == NON_FINITE)):
        message = (
            f"{part.name} has NaN or infinity in {counted(len(rows), 'row')}. "
            "One such value turns the loss, and then every weight, into NaN."
        )
        if part.column.dtype.kind in "mM":
            message = (
                f"{part.name} has a missing time (NaT) in {counted(len(rows), 'row')}. "
                "As a number, it would be the lowest that int64 has."
            )
        fix = None if part.role.single else dropping("non_finite")
        yield Finding("non_finite", part.name, len(rows), message, rows, fix)


def _can_be_blank(part: Part, table: Table) -> bool:
    if part.role.kind == "image":
        return part.values > 1
    if part.role.kind == "mask" or not table.is_input(part):
        return False
    if part.column.dtype.kind in "SU":
        return table.inputs == [part]
    return bool(part.column.varying) or is_long_row(part.values, part.column.dtype)


def _blank(part: Part, profile: Profile) -> Iterator[Finding]:
    if len(rows := np.flatnonzero(profile.marks == FLAT)):
        content = "one value throughout" if profile.traits else "no text"
        message = (
            f"{part.name} has {counted(len(rows), 'blank row')}, with {content}. "
            "A blank row teaches nothing, and often stands for a file that failed to load."
        )
        yield Finding("constant", part.name, len(rows), message, rows, dropping("constant"))


def _out_of_range(part: Part, profile: Profile) -> Iterator[Finding]:
    """Wants an empty gap as well as distance, so that a long tail is no alarm."""
    extents = profile.extents
    sizes = extents[extents > 0]
    sizes.sort()
    if len(sizes) < 3:
        return
    usual = float(sizes[(len(sizes) - 1) // 2])
    gaps = np.flatnonzero(sizes[1:] / _GAP >= sizes[:-1])
    below, above = sizes[gaps].astype(np.float64), sizes[gaps + 1].astype(np.float64)
    far = extents >= above[above >= usual * _FAR].min(initial=np.inf)
    # A few numbers can all be near zero by chance.
    if part.role.pictorial or part.values >= FEWEST_INTEGERS:
        small = extents <= below[below <= usual / _FAR].max(initial=0)
        far |= small & (extents > 0) & ((profile.marks != FLAT) | (part.role.kind == "mask"))
    # A mask's numbers are classes, unless it mixes the two ways to write a binary one.
    if not far.any() or (part.role.kind == "mask" and not np.isin(sizes, (1, 255)).all()):
        return
    rows = np.flatnonzero(far)
    message = (
        f"{part.name} has {counted(len(rows), 'row')} far outside the range of the others: "
        f"values reach {_span(extents[rows])} in size, where a usual row reaches {usual:.4g}. "
        "Rows on another scale, such as 0…255 among 0…1, distort normalisation and the loss."
    )
    yield Finding("out_of_range", part.name, len(rows), message, rows, dropping("out_of_range"))


def _span(sizes: Array) -> str:
    return " to ".join(dict.fromkeys(f"{size:.4g}" for size in (sizes.min(), sizes.max())))


def _zero_tail(part: Part, table: Table, profile: Profile) -> Iterator[Finding]:
    varied = part.column.value_dtype.kind in "fc" or (part.values > 1 and table.is_input(part))
    if part.role.kind == "mask" or not (varied or part.role.kind == "image"):
        return
    zero = (profile.marks == FLAT) & (profile.extents == 0)
    run = int(zero[::-1].argmin())
    start = len(zero) - run
    if run < 2 or float(zero[:start].mean()) ** run > _CHANCE:
        return
    message = (
        f"{part.name} ends in {counted(run, 'row')} of zeros. "
        "A writer that was interrupted leaves these, so data may be missing."
    )
    rows = np.arange(start, len(zero), dtype=np.int64)
    yield Finding("zero_tail", part.name, run, message, rows, dropping("zero_tail"))


def _dead(part: Part, traits: Traits) -> Iterator[Finding]:
    length, dead = len(part.column), np.flatnonzero(traits.dead).tolist()
    if not dead or length < 2 or part.role.kind == "mask":
        return
    if len(traits.dead) == 1:
        what = f"{part.name} is {traits.first[0]} in all {length:,} rows"
    else:
        noun = "channel" if part.role.pictorial else "column"
        what = (
            f"{part.name} has {counted(len(dead), noun)} with the same value in all {length:,} "
            f"rows (counting from 0: {listed(dead)})"
        )
    message = f"{what}. That tells a model nothing, and its standard deviation is zero."
    yield Finding("dead_channel", part.name, length, message)


def _waste(part: Part, traits: Traits) -> Iterator[Finding]:
    column, name, length = part.column, part.name, len(part.column)
    if traits.fits_byte and part.values > 1:
        saved = column.nbytes - column.nbytes // column.value_dtype.itemsize
        message = (
            f"{name} is {column.value_dtype}, but its {counted(length, 'row')} hold only whole "
            f"numbers from 0 to 255. As uint8 it would lose nothing and save {size_text(saved)}."
        )
        fix = None if part.whole else Fix("narrow", "Store as uint8", column=name, dtype="uint8")
        yield Finding("wide_dtype", name, length, message, fix=fix, saved_bytes=saved)
    if traits.grey and not traits.dead.all():
        saved = column.nbytes // 3 * 2
        message = (
            f"The three channels of {name} are identical in its {counted(length, 'row')}. "
            f"One channel would lose nothing and save {size_text(saved)}."
        )
        fix = None if part.whole else Fix("grey", "Keep one channel", column=name)
        yield Finding("grey_as_colour", name, length, message, fix=fix, saved_bytes=saved)
