"""A table with many columns costs no more for each than one with few."""

import threading
from unittest.mock import Mock

import numpy as np

from npylens.health import leaks

COLUMNS = 300


def test_many_columns_are_paired_in_order_and_checked_without_threads(rows_found, monkeypatch):
    mine, theirs = np.random.default_rng(0).normal(size=(2, COLUMNS, 30))
    theirs[:, 4], mine[:, 9] = mine[:, 20], mine[:, 2]
    comparable, started = Mock(wraps=leaks._comparable), []
    start = threading.Thread.start
    monkeypatch.setattr(leaks, "_comparable", comparable)
    monkeypatch.setattr(threading.Thread, "start", lambda self: started.append(start(self)))
    found = rows_found(
        **{f"a{n}": values for n, values in enumerate(mine)},
        against={f"b{n}": values for n, values in enumerate(theirs)},
    )
    assert (found["duplicate"], found["leak"]) == ([2, 9], [20])
    assert comparable.call_count < 5 * COLUMNS and len(started) < 10
