"""Sizes, shapes and lists as people read them."""

from collections.abc import Sequence


def size_text(count: float) -> str:
    """Decimal units with three digits: 47.0 MB, 101 GB."""
    if count < 1000:
        return f"{count:.0f} B"
    for unit in ("kB", "MB", "GB", "TB", "PB", "EB"):  # noqa: B007
        count /= 1000
        if count < 999.5:
            break
    return f"{count:.{2 if count < 9.995 else 1 if count < 99.95 else 0}f} {unit}"


def shape_text(shape: Sequence[int | None]) -> str:
    """A question mark stands for an axis that varies."""
    return "×".join("?" if length is None else f"{length:,}" for length in shape) or "scalar"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def inert(text: str) -> str:
    """For a cell: text that a spreadsheet would run as a formula is marked as text."""
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def listed(items: Sequence[object], most: int = 8) -> str:
    shown = ", ".join(str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"
