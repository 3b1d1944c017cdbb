"""What is known of a dataset without reading its values."""

from collections.abc import Sequence
from contextlib import suppress

from npylens.app.display.choices import describe_role
from npylens.app.report.markup import Content, Html, table, tag
from npylens.base.errors import NpylensError
from npylens.base.wording import counted, listed, shape_text, size_text
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry


def listed_entries(data: Dataset) -> dict[str, Entry]:
    """One for all splits of a column, and then those that fit no split."""
    if not data.can_join:
        return dict(data.entries)
    loose = {name: entry for name, entry in data.entries.items() if not entry.joined_name}
    return {**data.joined_splits.entries, **loose}


def split_sizes(data: Dataset) -> dict[str, int]:
    """Empty if the columns differ in length."""
    with suppress(NpylensError):
        return {name: len(rows) for name, rows in data.splits.items()}
    return {}


def headline(data: Dataset) -> str:
    entries, sizes = listed_entries(data), split_sizes(data)
    rows = counted(sum(sizes.values()), "row") if sizes else ""
    if len(sizes) > 1:
        rows += f" ({', '.join(f'{name} {count:,}' for name, count in sizes.items())})"
    values = size_text(sum(entry.column.nbytes for entry in data.entries.values()))
    return " · ".join(filter(None, [rows, counted(len(entries), "column"), f"{values} of values"]))


def reading(data: Dataset) -> Html | None:
    """How it was understood, and what was done to it."""
    guesses, steps = "; ".join(g.text for g in data.guesses), [s.recipe_name for s in data.steps]
    remarks = [guesses and f"Read as: {guesses}.", f"Steps: {listed(steps, 12)}." if steps else ""]
    return tag("p.muted", " ".join(remarks)) if any(remarks) else None


def columns_table(data: Dataset, most: int) -> Content:
    entries = listed_entries(data)
    lines = [_column_line(name, entry) for name, entry in list(entries.items())[:most]]
    headings = "Column", "Shape", "Type", "Holds", "Source", "In memory"
    return table(headings, lines, range(5, 6)), more(len(entries) - most, "column")


def _column_line(name: str, entry: Entry) -> Sequence[Content]:
    column, holds = entry.column, describe_role(entry.role, entry.column)
    if entry.class_names:
        holds += f": {listed(entry.class_names, 4)}"
    return (
        tag("b", name),
        shape_text((len(column), *column.row_shape)),
        str(column.value_dtype),
        holds,
        ", ".join(entry.storage.facts()),
        size_text(column.nbytes),
    )


def more(count: int, noun: str, plural: str = "") -> Html | None:
    return tag("p.muted", f"Not shown: {counted(count, noun, plural)}.") if count > 0 else None
