"""Shards that the webdataset library wrote."""

import os

import numpy as np
import pytest

from core.archive_files import npy, pack, png, write_shard
from core.array_files import try_damage
from core.inputs import cut, notes, only, opened, refusal, shapes
from support import assert_same, pictures

X, Y = pictures(12, 9, 8, 3), np.arange(12) % 3
Z = np.random.default_rng(0).normal(size=(12, 2, 3)).astype(np.float32)
SAMPLES = [{"png": X[n], "cls": int(Y[n]), "z.npy": Z[n], "txt": f"wörd {n}"} for n in range(12)]


@pytest.mark.parametrize("ending", ["tar", "tar.gz", "tgz"])
def test_shards_join_into_a_column_for_each_ending(ending):
    write_shard(f"d/a-000000.{ending}", SAMPLES[:5])
    write_shard(f"d/a-000001.{ending}", [])
    write_shard(f"d/a-000002.{ending}", SAMPLES[5:], 5)
    data = opened("d")
    assert_same(data["image"][:], X)
    assert_same(data["label"][:], Y)
    assert_same(data["z"][:], Z)
    assert data["txt"][:].tolist() == [sample["txt"] for sample in SAMPLES]
    assert (data.entry("image").role.kind, data.entry("label").role.kind) == ("image", "class")
    assert_same(only(f"d/a-*.{ending}::z"), Z)


def test_a_range_of_shards_must_be_whole():
    for number in range(4):
        write_shard(f"a-{number + 8:03}.tar", SAMPLES[3 * number :][:3], 3 * number)
    assert_same(only("a-{009..011}.tar::z"), Z[3:])
    refusal("Cannot open .*a-012.tar", "a-{009..012}.tar")
    refusal("is empty", "a-{011..009}.tar")
    refusal("more than", "a-{0..99999999999}.tar")


@pytest.mark.parametrize(
    ("name", "numbers", "lacking"),
    [
        ("a-{:06}.tar", [1, 2, 3], "lacks 0."),
        ("a-{:05}-of-00004.tar", [0, 1, 2], "lacks 3."),
        ("a-{:05}-of-00003.tar", [1, 2, 3], ""),
        ("a-{:06}.tar", [0, 1, 2], ""),
    ],
)
def test_a_first_or_last_shard_that_the_names_promise_is_missed(name, numbers, lacking):
    for number in numbers:
        write_shard("d/" + name.format(number), SAMPLES[3 * number :][:3], 3 * number)
    said = notes(opened("d"))
    assert lacking in said if lacking else not said


def test_splits():
    write_shard("d/train-000000.tar", SAMPLES[:9])
    write_shard("d/test-000000.tar", SAMPLES[9:])
    data = opened("d")
    assert data.splits == {"train": range(9), "test": range(9, 12)}
    assert_same(data.split("test")["image"][:], X[9:])


def test_rows_of_varying_size():
    photos = [pictures(8 + n, 9, 3) for n in range(4)]
    signals = [np.full((n + 1, 2), n, np.int16) for n in range(4)]
    write_shard("a.tar", [{"png": a, "npy": b} for a, b in zip(photos, signals, strict=True)])
    data = opened("a.tar")
    for name, rows in ("image", photos), ("npy", signals):
        for got, wanted in zip(data[name][:], rows, strict=True):
            assert_same(got, wanted)
    assert opened("a.tar", resize=(4, 4), grey=True)["image"].shape == (4, 4, 4)


def test_a_sample_that_lacks_a_file_never_shifts_the_labels():
    samples = [dict(sample) for sample in SAMPLES]
    del samples[2]["cls"], samples[4]["png"]
    samples[7]["png"] = b"broken"
    write_shard("a.tar", samples)
    refusal("missing from 2 samples.*--skip-bad", "a.tar")
    data, kept = opened("a.tar", skip_bad=True), np.delete(np.arange(12), [2, 4, 7])
    assert_same(data["image"][:], X[kept])
    assert_same(data["label"][:], Y[kept])
    assert_same(data["z"][:], Z[kept])


def test_kinds_that_are_not_read_are_named_and_pickles_never_run():
    write_shard("a.tar", [{"cls": 1, "pyd": {"a": 1}, "json": {"b": n}} for n in range(3)])
    data = opened("a.tar", trust_pickle=True)
    assert set(data) == {"label", "json"} and "The .pyd files" in notes(data)
    objects = npy(np.array([{}]))
    refusal("pickled objects", write_shard("b.tar", [{"cls": 1, "npy": objects}] * 3))


def test_the_guess_is_shown_and_can_be_corrected():
    members = {f"{n}.{kind}.png": png(X[n]) for n in range(12) for kind in ("left", "right")}
    data = opened(pack("a.tar", members))
    assert shapes(data) == dict.fromkeys(["left", "right"], X.shape)
    assert "WebDataset" in str(data.guesses)
    as_folder = opened("a.tar", folders="sets")
    assert "WebDataset" not in str(as_folder.guesses)
    assert sum(len(as_folder[name]) for name in as_folder) == 24


def test_a_cut_off_shard_gives_its_whole_samples_on_request():
    write_shard("a.tar", SAMPLES)
    cut("a.tar", os.path.getsize("a.tar") // 2 + 700)
    refusal("a.tar is cut off.*--salvage", "a.tar")
    data = opened("a.tar", salvage=True)
    rows = len(data["image"])
    assert 3 < rows < 8
    assert_same(data["z"][:], Z[:rows])
    assert_same(data["label"][:], Y[:rows])


def test_a_shard_that_is_a_failed_download_is_named():
    write_shard("d/a-000000.tar", SAMPLES)
    with open("d/a-000001.tar", "w") as file:
        file.write("<html>Not found</html>")
    refusal("a-000001.tar is a web page", "d")
    with open("d/a-000001.tar", "wb") as file:
        file.truncate(50_000)
    refusal("a-000001.tar is cut off, and filled up with zeros", "d")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["a.tar", "a.tgz"])
def test_seeded_damage(name):
    write_shard(name, SAMPLES[:3])
    expected = {"image": X[:3], "label": Y[:3], "z": Z[:3]}
    try_damage(name, name, expected, name == "a.tgz", 150)
