"""Tables of plain numbers take a shorter way, which must give what the long one does."""

from pathlib import Path

import numpy as np
import pytest

from core.inputs import notes, only, opened, refusal
from npylens.formats.table import building, plain
from support import assert_same, pictures


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(plain, "_BLOCK", 200)
    monkeypatch.setattr(plain, "_JOINED_BYTES", 100)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("separator", ",\t ")
@pytest.mark.parametrize("form", ["%d", "%.18e"])
def test_what_savetxt_writes_is_read_in_one_pass(monkeypatch, form, separator, newline):
    monkeypatch.delattr(building, "_any")
    values = pictures(50, 3) - (100 if form == "%d" else np.pi) * np.ones(3, np.int64)
    with open("a.txt", "wb") as file:
        np.savetxt(file, values, form, separator, newline, header=separator.join("pqr"))
    assert_same(only("a.txt::0:3"), values)


@pytest.mark.parametrize(
    ("cell", "first", "last"),
    [
        ("255", 1, 255),
        ("256", 1, 256),
        ("-1", 1, -1),
        ("0.5", 1.0, 0.5),
        ("1e3", 1.0, 1000.0),
        ("007", "1", "007"),
        ("0x1f", "1", "0x1f"),
        ("true", "1", "true"),
        (str(2**53 + 1), 1, 2**53 + 1),
        (str(2**64), "1", str(2**64)),
    ],
)
def test_a_cell_far_down_decides_its_column(cell, first, last):
    Path("a.csv").write_text("p,q\n" + "1,2\n" * 3000 + f"{cell},2\n1,2")
    values = only("a.csv::p").tolist()
    assert repr((values[0], values[-2], len(values))) == repr((first, last, 3002))


@pytest.mark.parametrize("seed", range(5))
def test_columns_may_outgrow_bytes_and_whole_numbers_at_any_row(monkeypatch, seed):
    monkeypatch.delattr(building, "_any")
    random = np.random.default_rng(seed)
    cells = random.integers(0, 256, (300, 6)).astype(object)
    for value in 10**15 - 1, -3, 256, 0.25, 1e-3:
        cells[random.integers(300), random.integers(6)] = value
    np.savetxt("a.csv", cells, "%s", ",", header="p,q,r,s,t,u", comments="")
    data = opened("a.csv")
    for name, column in zip(data, cells.T, strict=True):
        assert_same(data[name][:], np.array(column.tolist()))


def test_faults_far_down_are_still_named():
    rows = "p,q\n" + "1,2\n" * 3000
    Path("a.csv").write_text(rows + "1,2,3\n1,2\n")
    refusal("Line 3,002 .* 3 cells", "a.csv")
    Path("a.csv").write_text(rows + "1,\n1,2\n")
    assert "no value in 1 of its rows" in notes(opened("a.csv"))


def test_letters_above_or_among_numbers_decide_the_encoding():
    rows = "1,2\n" * 80_000
    Path("a.csv").write_bytes(f"высота дерева,ширина кроны\n{rows}".encode("cp1251"))
    assert list(opened("a.csv")) == ["высота дерева", "ширина кроны"]
    Path("a.csv").write_bytes(f"p,q\n{rows}нет данных за этот день,2\n1,2\n".encode("cp1251"))
    assert "name its encoding" in notes(opened("a.csv"))
    assert only("a.csv::p", encoding="cp1251")[-2] == "нет данных за этот день"
