"""--fitted gives new data what an earlier output's values went through, once."""

import numpy as np
import pytest

from support import cli, pictures, refusal, saved

TRAIN, TEST = pictures(100, 8, 8), pictures(20, 8, 8, seed=1)
SCALED = (TEST - TRAIN.mean()) / TRAIN.std()
TABLE = np.random.default_rng(0).normal(size=(200, 2)) * [1, 100] + [5, -300]


@pytest.fixture
def first():
    saved(train=TRAIN, test=TEST)
    cli("convert", "x=train.npy", "--normalise", "x=standard", "-o", "first")


@pytest.mark.parametrize("to", ["npy", "tfrecord"])
def test_it_follows_a_chain_of_outputs(first, to):
    cli("convert", "first", "--reshape", "x=8,8,1", "--to", to, "-o", "second")
    cli("convert", "second", "--dtype", "x=float64", "-o", "third")
    cli("convert", "x=test.npy", "--fitted", "third", "-o", "out.npy")
    got = np.load("out.npy")
    assert (got.shape, got.dtype) == ((20, 8, 8, 1), np.float64)
    np.testing.assert_allclose(got[..., 0], SCALED, atol=1e-5)


def test_it_never_scales_twice(first):
    cli("convert", "x=test.npy", "--fitted", "first", "-o", "once")
    cli("convert", "once", "--fitted", "first", "-o", "again")
    np.testing.assert_allclose(np.load("again/x.npy"), SCALED, atol=1e-5)


def test_data_that_was_scaled_otherwise_is_refused(first):
    cli("convert", "x=test.npy", "--normalise", "x=unit", "-o", "unit")
    assert "scaled already" in refusal("convert", "unit", "--fitted", "first", "-o", "out")


def fit_on_table():
    np.savetxt("a.csv", TABLE, delimiter=",", header="age,income", comments="")
    cli("convert", "x=a.csv::0:2", "--normalise", "x=standard", "-o", "first")


def test_it_follows_headings_in_any_order_and_case():
    fit_on_table()
    np.savetxt("b.csv", TABLE[:, ::-1], delimiter=",", header="Income,AGE", comments="")
    said = cli("convert", "x=b.csv::0:2", "--fitted", "first", "-o", "out.npy")[1]
    expected = (TABLE - TABLE.mean(0)) / TABLE.std(0)
    np.testing.assert_allclose(np.load("out.npy"), expected, atol=1e-5)
    assert "age, income" in said


def test_a_missing_heading_is_named():
    fit_on_table()
    np.savetxt("b.csv", TABLE, delimiter=",", header="age,weight", comments="")
    assert "without income" in refusal("convert", "x=b.csv::0:2", "--fitted", "first", "-o", "out")
