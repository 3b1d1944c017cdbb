"""From a figure of the Overview to the filter that finds its rows."""

import math

import numpy as np

from npylens.app.display.filters import SHOWN_SIGNS, Against, Holding, InBar
from npylens.app.display.summary import Summary
from npylens.app.display.value_text import figure
from npylens.base.wording import counted


def figure_filter(
    subject: str, summary: Summary, name: str, channel: int | None = None
) -> Holding | None:
    """`name` is that of a field of Figures. None for a mean, and for what no row holds."""
    title, figures = subject, summary.overall
    if channel is not None:
        part, figures = list(summary.channels.items())[channel]
        title += f" {part}"
    value = getattr(figures, name)
    if name in ("min", "max") and value is not None:
        # Rows outside a sample may go further still.
        sign = "==" if summary.exact else "<=" if name == "min" else ">="
        relation = "" if summary.exact else SHOWN_SIGNS[sign] + " "
        title += f" holds {relation}{figure(value)}"
        return Holding(title, subject, Against(sign, value), channel)
    if name == "nan" and value:
        return Holding(f"{title} holds NaN", subject, Against("==", math.nan), channel)
    if name == "inf" and value:
        return Holding(f"{title} holds infinity", subject, np.isinf, channel)
    return None


def bar_filter(subject: str, summary: Summary, place: int) -> Holding:
    edges = summary.edges.tolist()
    test = InBar(edges[0], edges[-1], len(summary.counts), place)
    return Holding(f"{subject} holds {_span(summary, place)}", subject, test)


def bar_text(summary: Summary, place: int) -> str:
    count = counted(int(summary.counts[place]), "value")
    return f"{_span(summary, place)}: {count}{'' if summary.exact else ' in the sample'}"


def _span(summary: Summary, place: int) -> str:
    low, high = summary.edges[place : place + 2].tolist()
    if isinstance(summary.overall.min, int):
        low, high = math.ceil(low), math.floor(high)
    return figure(low) if low == high else f"{figure(low)} to {figure(high)}"
