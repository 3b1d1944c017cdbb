"""npz archives, stored and compressed."""

import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

import npylens
from core.inputs import cut, flip, notes, only, opened, refusal, shapes
from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.storage import cache, inflate, unpacking
from npylens.storage.files import browsing
from support import assert_same, pictures


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_members_open_beside_a_pickled_one(save):
    latents = np.arange(300).reshape(50, 6)
    save("a.npz", meta={"version": 1}, imgs=pictures(50, 8, 8), latents=latents, test=np.ones(7))
    data = opened("a.npz")
    assert data.groups() == {50: ["imgs", "latents"], 7: ["test"]} and "meta" in notes(data)
    assert_same(opened("a.npz::latents::1")["latents"][:], latents[:, 1])
    assert refusal("pickled", "a.npz::meta").remedy == "trust_pickle"
    assert only("a.npz::meta_version", trust_pickle=True).tolist() == [1]


def test_archives_as_shards_and_as_splits():
    for name in ("0", "1", "train", "test"):
        np.savez(f"{name}.npz", x=np.ones((2, 3)), y=np.ones(2))
    assert shapes(opened("0.npz", "1.npz")) == {"x": (4, 3), "y": (4,)}
    assert list(opened("train.npz", "test.npz")) == ["train_x", "train_y", "test_x", "test_y"]
    assert list(opened("a=0.npz")) == ["a_x", "a_y"]
    np.savez("2.npz", x=np.ones((2, 3)))
    refusal(r"has y, unlike .*2\.npz", "[0-2].npz")


def test_zip64_directories(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(zipfile, "ZIP64_LIMIT", 10)
        np.savez("a.npz", first=np.ones(9), x=pictures(9, 4, 4))
    assert b"PK\6\6" in Path("a.npz").read_bytes()
    assert_same(only("a.npz::x"), pictures(9, 4, 4))


def test_paging_back_inflates_little_and_keeps_few_checkpoints(monkeypatch):
    values = np.repeat(pictures(4000, 50), 100, axis=1)
    np.savez_compressed("a.npz", x=values)
    inflate._places.reset()
    monkeypatch.setattr(inflate, "_FEW_CHECKPOINTS", 20)
    column = opened("a.npz")["x"]
    assert_same(column[-5:], values[-5:])
    assert sum(len(trail.places) for trail in inflate._places._trails.values()) <= 20
    inflated, step = [], inflate.Inflated._next
    monkeypatch.setattr(
        inflate.Inflated, "_next", lambda *args: inflated.append(step(*args)) or inflated[-1]
    )
    assert_same(column[3500:3510], values[3500:3510])
    assert sum(map(len, inflated)) < values.nbytes / 8


def test_a_second_thread_that_starts_far_ahead_keeps_the_checkpoints_few(monkeypatch):
    values = np.repeat(pictures(4000, 50), 100, axis=1)
    np.savez_compressed("a.npz", x=values)
    column = opened("a.npz")["x"]
    inflate._places.reset()
    monkeypatch.setattr(inflate, "_FEW_CHECKPOINTS", 4)
    for rows in slice(0, 100), slice(3000, 4000):
        assert_same(column[rows], values[rows])
    (trail,) = inflate._places._trails.values()
    assert len(trail.places) <= 4


def test_browsing_fills_in_the_few_checkpoints_of_a_pass(monkeypatch):
    values = np.repeat(pictures(4000, 50), 100, axis=1)
    np.savez_compressed("a.npz", x=values)
    inflate._places.reset()
    monkeypatch.setattr(inflate, "_FEW_CHECKPOINTS", 4)
    column = opened("a.npz")["x"]
    column[:]
    (trail,) = inflate._places._trails.values()
    assert len(trail.places) <= 4
    row = trail.places[1].position // values[0].nbytes - 20
    with browsing():
        column[row : row + 5]
        skipped = trail.skipped_bytes
        assert_same(column[row - 10 : row - 5], values[row - 10 : row - 5])
    assert trail.skipped_bytes - skipped < skipped / 3


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_flipped_bit_is_found_whatever_the_order_of_chunks(save):
    save("a.npz", x=pictures(100, 10_000))
    flip("a.npz", 700_000)
    column = opened("a.npz")["x"]
    with pytest.raises(NpylensError, match=r"x in .*a\.npz is damaged"):
        for rows in reversed(list(chunks(range(100), 7))):
            column.read(rows)


def test_archives_that_cannot_be_read():
    np.savez("a.npz", x=np.ones(99))
    cut("a.npz", 200)
    refusal("cut off", "a.npz")
    np.savez("b.npz")
    refusal("holds no arrays", "b.npz")
    with zipfile.ZipFile("c.npz", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("x.npy", b"")
    refusal("Unzip", "c.npz")


@pytest.mark.parametrize("room", [True, False])
def test_a_shuffled_compressed_member_is_unpacked_once_if_the_cache_has_room(monkeypatch, room):
    values = np.repeat(pictures(2000, 10), 100, axis=1)
    np.savez_compressed("a.npz", x=values)
    monkeypatch.setattr(unpacking, "_LEAST_SKIPPED_BYTES", 0)
    monkeypatch.setattr(cache, "MOST_BYTES", 10**9 if room else 10**6)
    monkeypatch.setattr(cache, "_folder", lambda: os.makedirs("kept", exist_ok=True) or "kept")
    column = opened("a.npz")["x"]
    assert_same(column[:], values)
    assert not list(Path().glob("kept/*"))
    for rows in np.random.default_rng(0).integers(0, 2000, (40, 8)):
        assert_same(column[rows], values[rows])
    assert len(list(Path().glob("kept/*"))) == room
    shutil.rmtree("kept")
    assert_same(column[:], values)


@pytest.mark.parametrize("steps", [[npylens.Shuffle()], [npylens.RowRange(0, 10)]])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("level", [None, 0])
def test_a_conversion_finds_a_flipped_bit_whatever_rows_it_reads(steps, order, level):
    np.save("x.npy", np.asarray(pictures(3000, 700), order=order))
    method = zipfile.ZIP_STORED if level is None else zipfile.ZIP_DEFLATED
    with zipfile.ZipFile("a.npz", "w", method, compresslevel=level) as archive:
        archive.write("x.npy")
    npylens.convert("a.npz", "sound", steps=steps)
    flip("a.npz", 1_000_000)
    with pytest.raises(npylens.NpylensError, match="checksum is wrong"):
        npylens.convert("a.npz", "out", steps=steps)
    assert not Path("out").exists()
