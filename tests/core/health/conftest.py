import numpy as np
import pytest

from npylens.base.threads import Work
from npylens.data.column import Column, InMemory
from npylens.data.dataset import Dataset
from npylens.data.entry import Entry, Storage
from npylens.data.guess import guess_role
from npylens.data.roles import parse_role
from npylens.health import check


def _dataset(roles=None, **arrays):
    entries = {}
    for name, values in arrays.items():
        column = values if isinstance(values, Column) else InMemory(np.asarray(values))
        text = (roles or {}).get(name)
        role = parse_role(text, name, column) if text else guess_role(name, column)
        entries[name] = Entry(column, role, Storage("npy", f"{name}.npy", column.nbytes))
    return Dataset(entries)


def _found(roles=None, against=None, **arrays):
    findings = check(_dataset(roles, **arrays), Work(), against and _dataset(**against))
    by_kind = {finding.kind: finding for finding in findings}
    assert len(by_kind) == len(findings)
    return by_kind


@pytest.fixture(scope="session")
def dataset():
    """Makes a dataset of named arrays."""
    return _dataset


@pytest.fixture(scope="session")
def found():
    """Checks named arrays, and gives the findings by kind."""
    return _found


@pytest.fixture(scope="session")
def rows_found():
    """Checks named arrays, and gives each kind's rows."""
    return lambda **options: {k: f.rows.tolist() for k, f in _found(**options).items()}
