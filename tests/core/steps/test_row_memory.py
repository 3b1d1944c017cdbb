"""Row steps hold a small number for each row that reaches them, and nothing for the others."""

import shutil
import tracemalloc

import numpy as np
import pytest

import npylens
from npylens import Balance, Keep, LeaveOut, RowRange, Shuffle, Split
from support import cli, saved

HALVES = {"train": 0.5, "val": 0.5}


def peak_bytes(rows, steps):
    data = npylens.open(*saved(**{f"y{rows}": (np.arange(rows) % 10).astype("u1")}))
    tracemalloc.start()
    try:
        npylens.apply(data, steps(f"y{rows}"))
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "steps",
    [
        lambda y: [Keep(y, range(9))],
        lambda y: [LeaveOut([5, 7])],
        lambda y: [Split(HALVES, stratify=y)],
        lambda y: [Balance(y)],
        lambda y: [Keep(y, range(9)), Split(HALVES, stratify=y), Balance(y), Shuffle()],
    ],
    ids=["keep", "leave out", "stratify", "balance", "all"],
)
def test_a_row_costs_at_most_16_bytes(steps):
    few, many = 1_000_000, 3_000_000
    assert peak_bytes(many, steps) - peak_bytes(few, steps) <= 16 * (many - few)


@pytest.fixture
def billions():
    np.lib.format.open_memmap("x.npy", "w+", "u2", (4 * 10**9,))
    return "x.npy"


def test_a_small_job_on_billions_of_rows_is_small(billions):
    cli("convert", billions, "--rows", "0:1000", "--split", "train=0.8,val=0.2", "-o", "out")
    assert np.load("out/val/x.npy").shape == (200,)
    kept = npylens.apply(npylens.open(billions), [RowRange(-50), Keep("x", [0])])
    assert len(kept) == 50


def test_billions_of_rows_can_be_described_and_planned(billions, monkeypatch):
    roomy = shutil.disk_usage(".")._replace(free=10**12)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: roomy)
    assert "4,000,000,000" in cli("info", billions)[0]
    plan = cli("convert", billions, "--rows", "1:", "--shuffle", "-o", "out", "--dry-run")[0]
    assert "3,999,999,999" in plan
