"""The report's charts: how many rows each class has, and how the values are spread."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from npylens.app.display.summary import Subject, Summary, subjects_of, summarise
from npylens.app.display.value_text import figure
from npylens.app.report.examples import splits_of
from npylens.app.report.facts import more
from npylens.app.report.figures import bar, bar_chart, histogram_chart
from npylens.app.report.markup import Content, Html, table, tag
from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.base.wording import counted
from npylens.data.classes import TooManyClasses, count_classes, label_text
from npylens.data.column import Array
from npylens.data.dataset import Dataset
from npylens.data.derived import Mapped
from npylens.data.statistics import Figures, Grid, histogram, measure, sampled

_MOST_CLASS_COLUMNS, _MOST_CLASSES, _MOST_CHARTS, _MOST_CHANNELS = 8, 40, 48, 32
_EXTREME_CLASSES, _MOST_BARS = 5, 500


def class_tables(data: Dataset, progress: Progress) -> Content:
    splits = splits_of(data) or {"Rows": data}
    entries = (pair for part in splits.values() for pair in part.entries.items())
    names = list(dict.fromkeys(name for name, entry in entries if entry.role.kind == "class"))
    tables = []
    for name in names[:_MOST_CLASS_COLUMNS]:
        try:
            counts = {
                s: _counts(part, name, progress) for s, part in splits.items() if name in part
            }
        except TooManyClasses as error:
            tables.append(tag("p.muted", error.message))
        else:
            tables.append(_class_table(name, counts))
    return [*tables, more(len(names) - len(tables), "class column")] if tables else None


def _counts(data: Dataset, name: str, progress: Progress) -> Counter[str]:
    """By the classes' texts, since each split may number them its own way."""
    entry, counts = data.entry(name), Counter[str]()
    for value, count in count_classes(name, entry.column, progress).items():
        stray = entry.column.row_values > 1 and value == -1
        counts["not one-hot" if stray else label_text(value, entry.class_names)] += count
    return counts


def _class_table(name: str, splits: dict[str, Counter[str]]) -> Html:
    totals = sum(splits.values(), Counter[str]())
    many = len(totals) > _MOST_CLASSES
    largest, rows = dict(totals.most_common(_EXTREME_CLASSES if many else None)), totals.total()
    smallest = dict(totals.most_common()[-_EXTREME_CLASSES:]) if many else {}
    longest = max(largest.values(), default=1)
    lines = [
        [
            tag("bdi", label),
            *(f"{counts[label]:,}" for counts in splits.values()),
            f"{total / rows:.1%}",
            bar(total / longest),
        ]
        for label, total in (largest | smallest if many else totals).items()
    ]
    return tag(
        "div.card",
        tag("h3", name, " ", tag("span.muted", counted(len(totals), "class", "classes"))),
        _all_classes(totals) if many else None,
        table(["Class", *splits, "Share", ""], lines, range(1, len(splits) + 2)),
    )


def _all_classes(totals: Counter[str]) -> Content:
    """In their own order. Where there are too many for a bar each, neighbours share one."""
    labels, counts = list(totals), np.array(list(totals.values()))
    bars = np.array([part.mean() for part in np.array_split(counts, min(len(counts), _MOST_BARS))])
    return (
        bar_chart(bars, labels[0], labels[-1]),
        tag("p.muted", f"The {_EXTREME_CLASSES} largest classes, and the smallest:"),
    )


def value_charts(data: Dataset, exact: bool, progress: Progress) -> Content:
    subjects = {
        title: subject
        for title, subject in subjects_of(data).items()
        if subject.role.kind != "class" and subject.column.nbytes
    }
    cards: list[Html] = []
    for measured, (title, subject) in enumerate(subjects.items()):
        if len(cards) >= _MOST_CHARTS:
            return tag("div.charts", cards), more(len(subjects) - measured, "column")
        summary = summarise(subject, exact, progress)
        apart = not subject.role.pictorial and not subject.column.varying
        if apart and 1 < subject.grid[1] <= _MOST_CHANNELS:
            headings = data.entry(title).headings if title in data.entries else ()
            cards += _column_cards(title, headings, subject, summary, progress)
        else:
            chart = histogram_chart(summary.counts, summary.edges)
            body = chart, _figures(summary.overall), _channels(subject, summary)
            cards.append(
                tag(
                    "div.card.wide" if subject.role.pictorial else "div.card",
                    _title(title, summary.share),
                    body,
                )
            )
    return tag("div.charts", cards) if cards else None


def _column_cards(
    title: str, headings: tuple[str, ...], subject: Subject, summary: Summary, progress: Progress
) -> Iterator[Html]:
    """A table's columns are different quantities. Their charts do not each get a whole pass."""
    sample, grid, work = sampled(subject.column), subject.grid, Work(progress)
    share = len(sample) / len(subject.column)
    for at, figures in enumerate(summary.channels.values()):
        values = Mapped(sample, partial(_channel, grid, at), [grid[0] * grid[2]], sample.dtype)
        moments = measure(values, (grid[0] * grid[2], 1, 1), work)
        name = headings[at] if len(headings) == grid[1] else f"{title}[…, {at}]"
        heading = _title(name, share, "chart " if summary.exact else "")
        chart = histogram_chart(*histogram(values, moments, work, bins=48))
        yield tag("div.card", heading, chart, _figures(figures))


def _channel(grid: Grid, at: int, rows: Array) -> Array:
    return rows.reshape(len(rows), *grid)[:, :, at].reshape(len(rows), math.prod(grid) // grid[1])


def _title(title: str, share: float, what: str = "") -> Html:
    remark = f"{what}from {100 * share:.2g}% of the rows" if share < 0.995 else ""
    return tag("h3", title, " ", tag("span.muted", remark))


def _numbers(figures: Figures) -> dict[str, str]:
    numbers = {"min": figures.min, "max": figures.max, "mean": figures.mean, "std": figures.std}
    return {name: figure(number) for name, number in numbers.items()}


def _figures(figures: Figures) -> Html:
    faults = {"NaN": figures.nan, "infinite": figures.inf}
    return tag(
        "dl",
        (tag("div", tag("dt", name), tag("dd", text)) for name, text in _numbers(figures).items()),
        (tag("div.bad", tag("dt", k), tag("dd", f"{n:,}")) for k, n in faults.items() if n),
    )


def _channels(subject: Subject, summary: Summary) -> Html | None:
    if not subject.role.pictorial or not 1 < len(summary.channels) <= _MOST_CHANNELS:
        return None
    lines = ([name, *_numbers(figures).values()] for name, figures in summary.channels.items())
    return table(["Channel", *_numbers(summary.overall)], lines, range(1, 5))
