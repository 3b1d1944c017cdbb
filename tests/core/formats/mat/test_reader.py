import struct
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.io import loadmat

from core.array_files import try_damage, write_mat
from core.inputs import cut, flip, notes, only, opened, refusal, shapes
from npylens.base.remedies import Remedy
from npylens.data.column import objects
from npylens.formats import members
from support import assert_same, cli, pictures

IMAGES = pictures(50, 12, 12, 3)
LAST = np.moveaxis(IMAGES, 0, 3)
LABELS = (np.arange(50) % 3 + 1).astype("u1")
TABLE = np.random.default_rng(0).normal(size=(50, 7))
NAMES = list("abcde")
versions = pytest.mark.parametrize("version", ["5", "7", "7.3"])


@versions
def test_rows_last_are_moved_first_and_that_can_be_undone(version):
    write_mat("a.mat", {"X": LAST, "y": LABELS[:, None]}, version)
    data = opened("a.mat")
    assert_same(data["X"][:], IMAGES)
    assert_same(data["y"][:], LABELS)
    assert "12×12×3×50" in notes(data) and "--row-axis X=0" in notes(data)
    assert [guess.correction for guess in data.guesses] == [Remedy("row_axis", 0, "X")]
    assert_same(only("a.mat::X::1"), IMAGES[..., 1])
    assert_same(only("a.mat::X", row_axis={"X": 0}), LAST)
    assert_same(only("x=a.mat::X", row_axis={"x": 2}), np.moveaxis(LAST, 2, 0))


@pytest.mark.parametrize(
    ("stored", "rows"),
    [
        ({"X": (50, 7), "y": (1, 50)}, {"X": (50, 7), "y": (50,)}),
        ({"X": (70, 50), "y": (50, 1)}, {"X": (50, 70), "y": (50,)}),
        ({"X": (70, 50), "Y": (10, 50)}, {"X": (50, 70), "Y": (50, 10)}),
        ({"fea": (7, 50), "gnd": (1, 50)}, {"fea": (50, 7), "gnd": (50,)}),
        ({"X": (12, 12, 3, 12), "y": (12, 1)}, {"X": (12, 12, 12, 3), "y": (12,)}),
        ({"X": (28, 28, 20)}, {"X": (20, 28, 28)}),
        ({"X": (20, 28, 28)}, {"X": (20, 28, 28)}),
        ({"X": (20, 3, 28, 28)}, {"X": (20, 3, 28, 28)}),
        ({"X": (9, 8, 3)}, {"X": (9, 8, 3)}),
        ({"train": (20, 70), "test": (10, 70)}, {"train": (20, 70), "test": (10, 70)}),
    ],
)
def test_which_axis_is_taken_for_the_rows(stored, rows):
    data = opened(write_mat("a.mat", {name: pictures(*shape) for name, shape in stored.items()}))
    assert shapes(data) == rows
    assert any(guess.correction and guess.correction.option == "row_axis" for guess in data.guesses)


@pytest.mark.parametrize("version", ["4", "5", "7", "7.3"])
def test_types(version):
    variables = {"a": TABLE, "b": TABLE.astype("f4"), "c": (TABLE * 99).astype("i2")}
    variables |= {"z": TABLE * 1j} | ({"t": TABLE > 0} if version != "4" else {})
    data = opened(write_mat("a.mat", variables, version))
    for name, values in variables.items():
        assert_same(data[name][:], values)


def test_big_endian_with_values_stored_narrower_than_their_class():
    def element(kind, data):
        return struct.pack(">II", kind, len(data)) + data + bytes(-len(data) % 8)

    parts = element(6, struct.pack(">II", 6, 0)) + element(5, struct.pack(">2i", 3, 2))
    parts += element(1, b"x") + element(3, np.arange(6, dtype=">i2").tobytes())
    Path("a.mat").write_bytes(b"MATLAB 5.0 MAT-file".ljust(124) + b"\1\0MI" + element(14, parts))
    assert_same(only("a.mat"), loadmat("a.mat")["x"])


@versions
def test_structs_cells_and_class_names(version):
    signals = [TABLE[: 3 + row % 4, :2] for row in range(50)]
    train = {"x": TABLE, "y": LABELS[:, None], "signals": objects(signals)}
    test = {"x": TABLE[:9], "y": LABELS[:9, None], "signals": objects(signals[:9])}
    extras = {"classes": objects(["ant", "bée", "cow"]), "about": "Some text", "rate": 0.5}
    data = opened(write_mat("a.mat", {"train": train, "test": test} | extras, version))
    assert {name: len(rows) for name, rows in data.splits.items()} == {"train": 50, "test": 9}
    assert_same(data["x"][:50], TABLE)
    assert_same(data["signals"][6], signals[6])
    assert data.entry("y").class_names[1:] == ("ant", "bée", "cow")
    assert "about" in notes(data) and only("a.mat::about").tolist() == ["Some text"]
    assert_same(only("a.mat::test/x"), TABLE[:9])


def test_files_named_for_splits_and_shards():
    for split, rows in ("train", slice(0, 47)), ("test", slice(47, 50)):
        write_mat(f"d/{split}_32x32.mat", {"X": LAST[..., rows], "y": LABELS[rows, None]}, "7")
    cli("convert", "d", "-o", "out")
    assert_same(np.load("out/test/X.npy"), IMAGES[47:])
    for number, part in enumerate(np.split(LAST, [20, 47], axis=3)):
        write_mat(f"e/batch_{number}.mat", {"X": part})
    assert_same(only("e"), IMAGES)
    for row in range(3):
        write_mat(f"f/{row}.mat", {"x": LAST[:, :, 0, :20], "y": row})
    assert shapes(opened("f", stack=True)) == {"x": (3, 12, 12, 20), "y": (3,)}


def test_what_cannot_be_read_is_named_and_the_rest_opens():
    data = opened(write_mat("a.mat", {"x": TABLE, "s": sparse.eye(3, format="csc")}))
    assert list(data) == ["x"] and "s in" in notes(data) and "sparse" in notes(data)


@versions
def test_what_must_be_read_whole_is_refused_if_it_cannot_fit(version, monkeypatch):
    write_mat("a.mat", {"x": TABLE, "z": TABLE * 1j}, version)
    monkeypatch.setattr(members, "_SMALL_BYTES", 10_000)
    monkeypatch.setattr(members, "free_memory", lambda: 10_000)
    refusal("z in .*must be read whole, which takes", "a.mat::z")
    assert_same(only("a.mat::x"), TABLE)


def test_damage_is_named():
    cut(write_mat("a.mat", {"x": TABLE, "y": LABELS}), 9)
    refusal("a.mat is cut off.*1 whole variable.*--salvage", "a.mat")
    assert_same(only("a.mat", salvage=True), TABLE)
    flip(write_mat("b.mat", {"x": TABLE}, "7"), 1500)
    refusal("b.mat is damaged", "b.mat")
    cut(write_mat("c.mat", {"x": TABLE}, "7.3"), 9)
    refusal("c.mat is cut off", "c.mat")


@pytest.mark.parametrize("version", ["4", "5", "7", "7.3"])
def test_damaged_files(version):
    arrays = {"x": TABLE[:5, :3], "y": LABELS[:5]}
    extras = {"z": TABLE[:5, :1] * 1j} if version in ("4", "7.3") else {"s": {"t": objects(NAMES)}}
    path = write_mat(f"{version}.mat", arrays | extras, version)
    try_damage(path, path, arrays, version == "7", 70)
