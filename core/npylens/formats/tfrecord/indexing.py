"""Finds where each record begins."""

from collections.abc import Callable

import numpy as np

from npylens.base.remedies import Remedy
from npylens.data.column import Indices
from npylens.data.note import Note
from npylens.formats.found import Opening
from npylens.formats.tfrecord.records import Batch, Records, scan
from npylens.formats.tfrecord.templates import Parser
from npylens.storage.files import File
from npylens.storage.inflate import Inflated

SALVAGE = "Copy it again, or use " + Remedy("salvage") + " to read the sound records."


def indexed(
    sources: list[File | Inflated], look: Callable[[Batch], None], opening: Opening
) -> tuple[Records, list[Note]]:
    """Reads everything once, checking every checksum."""
    plain = [source.size for source in sources if isinstance(source, File)]
    opening.progress.begin("Indexing records", sum(plain) if len(plain) == len(sources) else 0)
    sizes: list[Indices] = [np.zeros(0, np.int64)]
    counts: list[int] = []
    notes, parser = [], Parser()

    def visit(batch: Batch) -> None:
        sizes.append(np.diff(batch.bounds))
        counts[-1] += len(batch)
        look(batch)

    for source in sources:
        counts.append(0)
        if problem := scan(source, parser, visit, opening.progress):
            notes.append(opening.loss(problem, SALVAGE))
    return Records(sources, counts, np.concatenate(sizes), checked=True), notes
