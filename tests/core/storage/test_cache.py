"""A damaged cache entry is made again, and never read."""

import os
import random
from pathlib import Path

import numpy as np
import pytest

import npylens
from core.inputs import flip, only, opened
from npylens.storage import cache, files
from support import assert_same, cli, refusal

VALUES = np.arange(20_000) * 7


@pytest.fixture
def entry(monkeypatch):
    monkeypatch.setattr(cache, "_folder", lambda: os.makedirs("kept", exist_ok=True) or "kept")
    np.savetxt("a.csv", VALUES, "%d", header="a", comments="")
    assert_same(only("a.csv"), VALUES)
    files.release_files()
    (path,) = Path("kept").iterdir()
    return path


def test_a_sound_entry_is_used_again(entry, monkeypatch):
    monkeypatch.setattr(cache.Derived, "_build", lambda *_: pytest.fail("built again"))
    assert_same(only("a.csv"), VALUES)


def test_a_flipped_bit_or_a_cut_anywhere_is_mended(entry):
    sound, size = entry.read_bytes(), entry.stat().st_size
    places = [*random.Random(0).sample(range(size), 6), *range(size - 1, size - 300, -23)]
    for place in places:
        for damage in flip, os.truncate:
            files.release_files()
            damage(entry, place)
            assert_same(only("a.csv"), VALUES)
            assert entry.read_bytes() == sound


@pytest.mark.parametrize("rows", [slice(None), [19_999, 3, 9000, 12_000]])
@pytest.mark.parametrize("way", [files.mapped, files.browsing])
def test_an_entry_that_is_damaged_while_open(entry, rows, way):
    column = opened("a.csv")["a"]
    flip(entry, 8 * 9000)
    with way():
        assert_same(column[rows], VALUES[rows])


def test_the_entry_of_another_file_is_not_taken(entry):
    Path("b.csv").write_text("a\n1\n")
    only("b.csv")
    files.release_files()
    (other,) = set(Path("kept").iterdir()) - {entry}
    os.replace(other, entry)
    assert_same(only("a.csv"), VALUES)


def test_neither_convert_nor_verify_takes_damaged_values(entry):
    flip(entry, 8 * 9000)
    cli("convert", "a.csv", "-o", "out.npy")
    assert_same(np.load("out.npy"), VALUES)
    files.release_files()
    flip(entry, 8 * 100)
    npylens.verify("out.npy", values=True)


def test_a_disk_that_spoils_every_entry_is_named(entry, monkeypatch):
    seal = cache.seal
    monkeypatch.setattr(cache, "seal", lambda path, key: (seal(path, key), flip(path, 800)))
    entry.unlink()
    assert "Check that disk" in refusal("convert", "a.csv", "-o", "out.npy")
