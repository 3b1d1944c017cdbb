import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from npylens.base.threads import Threads, Work
from npylens.data import statistics as stats
from npylens.data.column import InMemory
from support import cli, pictures, refusal, saved


@given(
    st.sampled_from(["?", "u1", "i1", "u2", "i8", "f2", "f4", "f8"]),
    st.tuples(
        st.integers(1, 30), st.sampled_from([1, 2, 3, 4, 5, 17, 40]), st.sampled_from([1, 7])
    ),
)
def test_figures_match_numpy_overall_and_per_channel(dtype, grid):
    values = (pictures(23, *grid) // (128 if dtype == "?" else 1)).astype(dtype)
    if values.dtype.kind == "f":
        values[3, 0], values[5, 0, 0, 0] = np.nan, -np.inf
    column = InMemory(values)
    moments = stats.measure(column, grid, Work())
    for channel in None, grid[1] - 1:
        part = (values if channel is None else values[:, :, channel]).astype("f8")
        finite, figures = part[np.isfinite(part)], moments.figures(channel)
        assert (figures.min, figures.max) == (finite.min(), finite.max())
        assert (figures.mean, figures.std) == pytest.approx((finite.mean(), finite.std()), 1e-12)
        assert (figures.nan, figures.inf) == (np.isnan(part).sum(), np.isinf(part).sum())


@given(st.sampled_from(["?", "u1", "i1", "u2", "i8", "f2", "f4", "f8"]), st.integers(0, 1000))
def test_each_bin_counts_the_values_between_its_edges(dtype, seed):
    random = np.random.default_rng(seed)
    values = random.gamma(1, 10 ** random.uniform(0, 3), (300, 3)).round(2)
    values = (
        values > 1 if dtype == "?" else values.astype("i8" if "f" not in dtype else "f8")
    ).astype(dtype)
    column = InMemory(values)
    counts, edges = stats.histogram(column, stats.measure(column, (1, 3, 1), Work()), Work())
    assert counts.sum() == values.size
    # Rounding may put a value that lies on an edge on either side of it, and no other.
    ordered, slack = np.sort(values.astype("f8"), axis=None), 1e-9 * (edges[1] - edges[0])
    below = np.append(0, counts.cumsum())
    assert (np.searchsorted(ordered, edges - slack) <= below).all()
    assert (below <= np.searchsorted(ordered, edges + slack, side="right")).all()


def test_missing_dates_are_counted_and_never_become_numbers_silently():
    files = saved(t=np.array(["2020-01-01", "NaT", "2020-01-03"], "M8[ns]"))
    assert json.loads(cli("stats", *files, "--json")[0])["columns"]["t"]["nan"] == 1
    assert "NaT" in refusal("convert", *files, "--dtype", "t=int64", "-o", "out.npy")


def test_the_result_does_not_depend_on_the_number_of_workers(monkeypatch):
    monkeypatch.setattr(stats, "_TASK_BYTES", 1)
    column = InMemory(np.random.default_rng(0).normal(1e6, 1, (300_000, 5)))
    one, many = (stats.measure(column, (1, 5, 1), Work(workers=Threads(n))) for n in (1, 4))
    assert one.figures() == many.figures()
    assert one.figures().std == pytest.approx(column.values.std(), 1e-9)


def test_the_command_reports_wide_integers_fields_classes_and_nothing():
    table = np.array([(1.5, "a"), (2.5, "b")], [("size", "f4"), ("name", "U1")])
    files = saved(big=np.array([2**64 - 1, 2**63], "u8"), table=table, y=np.array(["b", "b"]))
    columns = json.loads(cli("stats", *files, *saved(none=np.zeros((0, 3))), "--json")[0])[
        "columns"
    ]
    assert (columns["big"]["min"], columns["big"]["max"]) == (2**63, 2**64 - 1)
    assert columns["table::size"]["mean"] == 2
    assert columns["y"]["classes"] == {"b": 2}
    assert columns["none"]["mean"] is None
