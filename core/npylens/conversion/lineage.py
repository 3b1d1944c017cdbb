"""How a Dataset came about in Python, so that converting it can be recorded and resumed."""

from __future__ import annotations

import sys
import uuid
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import xxhash

from npylens.base.chunking import chunks
from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.data.column import Column, bytes_of
from npylens.data.dataset import Dataset
from npylens.data.held import HeldMap
from npylens.formats.open_options import OpenOptions
from npylens.opening import open_sources
from npylens.opening.arrays import ArraySource, stand_in
from npylens.opening.source import Source

if TYPE_CHECKING:
    from npylens.conversion.recipe import Recipe
    from npylens.formats.writing import Output
    from npylens.steps.step import Step


@dataclass(frozen=True)
class Opened:
    sources: tuple[Source, ...]
    options: OpenOptions
    data: Dataset


@dataclass(frozen=True)
class Applied:
    steps: tuple[Step, ...]
    seed: int


def opened(sources: Sequence[Source], options: OpenOptions, progress: Progress) -> Dataset:
    data = open_sources(sources, options, progress)
    data.require_undamaged()
    # The working folder, and the caller's own dicts, may be others by the time it is converted.
    anchored = tuple(s if isinstance(s, ArraySource) else s.anchored() for s in sources)
    return data.with_lineage(Opened(anchored, deepcopy(options), data))


def applied(data: Dataset, steps: Sequence[Step], seed: int, work: Work) -> Dataset:
    from npylens.steps import apply_steps
    from npylens.steps.step import Context

    options = data.lineage[0].options if data.lineage else OpenOptions()
    result = apply_steps(data, steps, Context(work, seed, options=options))
    if not data.lineage or not steps:
        return result
    anchored = tuple(deepcopy(step).anchored("") for step in steps)
    return result.with_lineage(*data.lineage, Applied(anchored, seed))


def recipe_for(data: Dataset, output: Output, progress: Progress) -> tuple[Recipe, Dataset]:
    """With the dataset that its sources give.

    Files and one list of steps make an ordinary recipe. For anything else it holds a digest, by
    which an unfinished job is known again.
    """
    from npylens.conversion.recipe import Recipe

    if not data.lineage:
        return Recipe((stand_in(uuid.uuid4().hex),), output), data
    first, *changes = data.lineage
    of_files = not any(isinstance(source, ArraySource) for source in first.sources)
    match changes:
        case [] if of_files:
            return Recipe(first.sources, output, (), first.options), first.data
        case [Applied(steps, seed)] if of_files:
            return Recipe(first.sources, output, steps, first.options, seed), first.data
    # numpy would otherwise print only the ends of a long array in a step.
    with np.printoptions(threshold=sys.maxsize, floatmode="unique"):
        digest = xxhash.xxh3_128(ascii((first.options, changes)).encode())
    for source in first.sources:
        digest.update(ascii(str(source)).encode())
        if isinstance(source, ArraySource):
            digest.update(_digest_of(source.name, source.column, progress))
    return Recipe((stand_in(digest.hexdigest()),), output), first.data


def _digest_of(name: str, column: Column, progress: Progress) -> bytes:
    """An array may have been changed in place since the job began, so its values are read."""
    if isinstance(column, HeldMap) and not column.writable:
        return ascii(column.place).encode()
    digest = xxhash.xxh3_128(ascii((column.shape, column.value_dtype)).encode())
    progress.begin(f"Checksumming {name}", len(column), "rows")
    for rows in chunks(range(len(column)), column.chunk_rows):
        chunk = column.read(rows)
        for values in chunk if chunk.dtype.hasobject else [chunk]:
            plain = column.varying or not chunk.dtype.hasobject
            digest.update(ascii(values.shape if plain else values).encode())
            if plain and values.size:
                digest.update(bytes_of(values))
        progress.advance(len(chunk))
    return digest.digest()
