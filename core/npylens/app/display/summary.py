"""The figures of the Overview, from a sample or from every row."""

from dataclasses import dataclass

from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.data.classes import Label, count_classes, label_text
from npylens.data.column import Array, Column
from npylens.data.dataset import Dataset
from npylens.data.roles import Role
from npylens.data.statistics import Figures, Grid, histogram, measurable, measure, sampled

MOST_CHANNELS = 1024
_LARGE_ROW_BYTES = 8 << 20


@dataclass(frozen=True)
class Subject:
    """Real numbers that can be measured."""

    column: Column
    grid: Grid
    role: Role
    rows: int

    def channel_name(self, channel: int) -> str:
        if self.role.kind == "image" and self.grid[1] in (3, 4):
            colours = ["blue", "green", "red"] if self.role.bgr else ["red", "green", "blue"]
            return [*colours, "alpha"][channel]
        return f"{'channel' if self.role.pictorial else 'column'} {channel}"


@dataclass(frozen=True, eq=False)
class Summary:
    exact: bool
    share: float
    """Of the rows that were read."""
    overall: Figures
    channels: dict[str, Figures]
    counts: Array
    edges: Array


def subjects_of(dataset: Dataset) -> dict[str, Subject]:
    return {
        title: Subject(*_in_smaller_rows(column, grid), entry.role, len(column))
        for name, entry in dataset.entries.items()
        for title, (column, grid) in measurable(name, entry.column, entry.role).items()
    }


def subject_in(data: Dataset, title: str) -> Subject | None:
    """Without going through the other columns, which can be very many."""
    name = title if title in data.entries else title.partition("::")[0]
    return subjects_of(data.select([name])).get(title) if name in data.entries else None


def counterparts(whole: Dataset, title: str) -> dict[str, tuple[str, Subject]]:
    """A subject's title and values in each split that has it. Empty without splits."""
    name = title if title in whole.entries else title.partition("::")[0]
    if not whole.members or name not in whole.entries:
        return {}
    found = {}
    for split, names in whole.members.items():
        if flat := names.get(whole.entry(name).joined_name):
            own = flat + title.removeprefix(name)
            if subject := subject_in(whole, own):
                found[split] = own, subject
    return found


def summarise(subject: Subject, exact: bool, progress: Progress) -> Summary:
    column = subject.column if exact else sampled(subject.column)
    work = Work(progress)
    moments = measure(column, subject.grid, work)
    count = min(subject.grid[1], MOST_CHANNELS) if subject.grid[1] > 1 else 0
    channels = {subject.channel_name(at): moments.figures(at) for at in range(count)}
    share = len(column) / max(len(subject.column), 1)
    bins = histogram(column, moments, work, bins=128)
    return Summary(column is subject.column, share, moments.figures(), channels, *bins)


def class_counts(dataset: Dataset, progress: Progress) -> dict[str, dict[Label, int]]:
    return {
        name: count_classes(name, entry.column, progress)
        for name, entry in dataset.entries.items()
        if entry.role.kind == "class"
    }


def class_counts_by_split(
    whole: Dataset, name: str, progress: Progress
) -> dict[str, dict[str, int]]:
    """By the classes' texts, since each split may number them its own way."""
    found = {}
    for split, names in whole.members.items():
        if flat := names.get(whole.entry(name).joined_name):
            entry = whole.entry(flat)
            counts = count_classes(flat, entry.column, progress)
            found[split] = {label_text(v, entry.class_names): n for v, n in counts.items()}
    return found


def _in_smaller_rows(column: Column, grid: Grid) -> tuple[Column, Grid]:
    """A pass holds a whole row at a time, so a huge picture is measured line by line."""
    while (
        column.sample_shape
        and column.row_bytes > _LARGE_ROW_BYTES
        and grid[0] % column.shape[1] == 0
    ):
        if (unfolded := column.unfolded()) is None:
            break
        column, grid = unfolded, (grid[0] // column.shape[1], grid[1], grid[2])
    return column, grid
