"""How often a model took each class for each other."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from npylens.app.display.predictions import Predictions
from npylens.app.display.value_text import ARROW, brief
from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.wording import counted
from npylens.data.classes import count_classes

_MOST_PAIRS = 1_000_000


@dataclass(frozen=True)
class Confusion:
    classes: list[str]
    counts: dict[tuple[str, str], int]
    """Rows by their true and their predicted class."""
    description: str

    @cached_property
    def totals(self) -> Counter[str]:
        """Rows by their true class."""
        totals: Counter[str] = Counter()
        for (true, _), count in self.counts.items():
            totals[true] += count
        return totals

    @cached_property
    def mistakes(self) -> list[tuple[str, str]]:
        """The commonest first."""
        pairs = (pair for pair in self.counts if pair[0] != pair[1])
        return sorted(pairs, key=self.counts.__getitem__, reverse=True)

    @cached_property
    def wrong(self) -> int:
        return sum(self.counts[pair] for pair in self.mistakes)

    @property
    def accuracy_text(self) -> str:
        """Rounded down, so that 100% means every row."""
        rows = self.totals.total()
        return f"{1000 * (rows - self.wrong) // max(rows, 1) / 10:g}%"

    def describe(self, true: str, said: str) -> str:
        count = self.counts.get((true, said), 0)
        share = f", {count / self.totals[true]:.1%} of {brief(true)}" if count else ""
        return f"{brief(true)}{ARROW}{brief(said)}: {counted(count, 'row')}{share}"

    def most_confused(self, most: int) -> list[str]:
        """All classes if they are few enough, and otherwise those of the commonest mistakes."""
        chosen: set[str] = set()
        for pair in chain(self.mistakes, zip(self.classes, self.classes, strict=True)):
            if len(chosen) == most:
                break
            if len(chosen.union(pair)) <= most:
                chosen.update(pair)
        return [name for name in self.classes if name in chosen]


def confusion_of(predictions: Predictions, progress: Progress) -> Confusion:
    labels, counts = predictions.labels, Counter[tuple[str, str]]()
    known = list(map(predictions.true_text, count_classes(predictions.truth, labels, progress)))
    progress.begin("Comparing predictions", len(labels), "rows")
    for rows in chunks(range(len(labels)), min(labels.chunk_rows, predictions.classes.chunk_rows)):
        counts.update(zip(*predictions.texts(rows), strict=True))
        if len(counts) > _MOST_PAIRS:
            raise NpylensError(
                f"{predictions.truth} and {predictions.name} make more than {_MOST_PAIRS:,} "
                "different pairs, so they do not both hold classes. Choose other columns."
            )
        progress.advance(rows.stop - rows.start)
    used = {name for pair in counts for name in pair}
    classes = list(dict.fromkeys([*(name for name in known if name in used), *sorted(used)]))
    confusion = Confusion(classes, dict(counts), predictions.description())
    _ = confusion.totals, confusion.wrong
    return confusion
