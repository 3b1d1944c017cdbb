"""How many rows of each class a plan puts into each split."""

from dataclasses import dataclass

from npylens.base.progress import Progress
from npylens.base.wording import listed
from npylens.data.classes import TooManyClasses, count_classes, label_text
from npylens.data.dataset import Dataset
from npylens.data.derived import sliced
from npylens.data.pairing import is_target

_MOST_LISTED = 20
# A plan is for a quick look, and shuffled labels are read one by one.
_MOST_ROWS = 5_000_000


@dataclass(frozen=True)
class ClassCounts:
    column: str
    classes: list[str]
    splits: dict[str, list[int]]
    """A count for each of the classes."""

    def lines(self) -> list[tuple[str, str]]:
        """As those of `Plan.summary`."""
        lines = []
        for split, counts in self.splits.items():
            texts = [f"{name}: {count:,}" for name, count in zip(self.classes, counts, strict=True)]
            heading = f"{self.column} in {split}" if len(self.splits) > 1 else f"{self.column} has"
            lines.append((heading, listed(texts, _MOST_LISTED)))
        return lines


def class_counts_of(data: Dataset, progress: Progress) -> ClassCounts | None:
    """Of the likeliest labels, if there are any."""
    names = [name for name, entry in data.entries.items() if entry.role.kind == "class"]
    if not names or len(data) > _MOST_ROWS:
        return None
    name = max(names, key=is_target)
    entry = data.entry(name)
    try:
        tallies = {
            split: count_classes(name, sliced(entry.column, rows), progress)
            for split, rows in data.splits.items()
            if split not in entry.absent
        }
    except TooManyClasses:
        return None
    values = sorted({v for tally in tallies.values() for v in tally}, key=lambda v: (v != v, v))
    counts = {split: [tally.get(value, 0) for value in values] for split, tally in tallies.items()}
    return ClassCounts(name, [label_text(value, entry.class_names) for value in values], counts)
