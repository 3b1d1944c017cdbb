"""A damaged file reads or gets the product's own error. With checksums, it never reads wrongly."""

import itertools
import json
import pickle
import random
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import npylens
from core.inputs import opened, save, save_picture, write_records
from core.parquet_files import picture_file, write_table
from npylens.base.errors import NpylensError
from npylens.conversion.recipe import load_recipe
from support import assert_same, cli, contents, pictures, refusal, saved

VALUES = pictures(30, 4).astype(np.int64) ** 3
ROWS = [{"x": row} for row in VALUES]
CHECKED = {
    "a.npz": lambda path: np.savez(path, x=VALUES),
    "compressed.npz": lambda path: np.savez_compressed(path, x=VALUES),
    "a.tfrecord": lambda path: write_records(path, ROWS),
    "gzip.tfrecord": lambda path: write_records(path, ROWS, "GZIP"),
    "zlib.tfrecord": lambda path: write_records(path, ROWS, "ZLIB"),
}
UNCHECKED = {
    "a.npy": lambda path: save(path, VALUES[:3]),
    "fields.npy": lambda path: save(path, np.zeros((2, 2), [("a", ">f4", 2), ("b", "S2")]).T),
    "a.csv": lambda path: Path(path).write_text('id;x\n01;1,5\n"é";2\n', "utf-8"),
    "a.parquet": lambda path: write_table(path, {"x": VALUES[:3], "t": ["a", None, "é"]}),
    "a.arrow": lambda path: write_table(path, {"x": [picture_file(pictures(4, 4, 3))] * 2}),
    "a.png": lambda path: save_picture(path, pictures(4, 4, 3)),
    "a.tif": lambda path: save_picture(path, pictures(4, 4, 3)),
    "a.jpg": lambda path: save_picture(path, pictures(4, 4, 3)),
    "a.bmp": lambda path: save_picture(path, pictures(4, 4, 3)),
    "a.webp": lambda path: save_picture(path, pictures(4, 4, 3)),
}
PLACES = st.integers(-200, 200) | st.integers(0, 5000)
EDITS = st.lists(st.tuples(PLACES, st.integers(0, 2), st.binary(max_size=2)), max_size=3)
numbers = itertools.count()


def damaged(data, edits, keep):
    data = bytearray(data)
    for place, length, replacement in edits:
        place %= len(data)
        data[place : place + (len(replacement) if length else 1)] = replacement
    return bytes(data[: len(data) - keep % len(data)])


@pytest.mark.parametrize("name", CHECKED | UNCHECKED)
def test_the_undamaged_files_are_read(name):
    (CHECKED | UNCHECKED)[name](name)
    data = opened(name)
    data.require_paired()
    values = [data[column][:] for column in data]
    assert len(values[0])
    if name in CHECKED:
        assert_same(*values, VALUES)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CHECKED | UNCHECKED)
@settings(max_examples=100)
@given(edits=EDITS, keep=st.just(0) | st.integers(0, 2000))
def test_damaged_files(name, edits, keep):
    if not Path(name).exists():
        (CHECKED | UNCHECKED)[name](name)
    path = Path(f"{next(numbers)}{name}")
    path.write_bytes(damaged(Path(name).read_bytes(), edits, keep))
    with suppress(NpylensError):
        data = opened(path)
        for column in data:
            values = data[column][:1000]
            if name in CHECKED:
                assert_same(values, VALUES[: len(values)])


@settings(max_examples=150)
@given(edits=EDITS, copies=st.sampled_from([1, 30]))
def test_damaged_examples_with_sound_checksums(edits, copies):
    if not Path("sound").exists():
        write_records("sound", [{"n": [1, -2], "v": [0.5], "t": [b"ab", b"c"]}])
        assert list(opened("sound")) == ["n", "t", "v"]
    record = Path("sound").read_bytes()[12:-4]
    path = str(next(numbers))
    write_records(path, [record, damaged(record, edits, 0)] * copies)
    with suppress(NpylensError):
        data = opened(path)
        assert {len(data[name][:]) for name in data} == {2 * copies}


def field(number, payload):
    return bytes([number << 3 | 2, len(payload)]) + payload


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize("level", range(5))
@pytest.mark.parametrize(
    "unknown",
    [b"\x78\x96\x01", field(9, b"abc"), b"\x4d1234", b"\x4912345678", b"\x4b\x0a\x01z\x53\x54\x4c"],
    ids=["varint", "bytes", "fixed32", "fixed64", "group"],
)
def test_unknown_fields_of_an_example_are_skipped(unknown, level, rows):
    import tensorflow as tf

    def example(row):
        extra = [unknown * (1 + row % 9) if place == level else b"" for place in range(5)]
        feature = extra[1] + field(3, field(1, bytes([row, 5])) + extra[0])
        entry = field(1, b"x") + extra[2] + field(2, feature)
        return field(1, extra[3] + field(1, entry)) + extra[4]

    records = [example(row) for row in range(rows)]
    if level != 2:  # Some builds of protobuf drop a map's entry that has unknown fields.
        assert (
            tf.train.Example.FromString(records[0]).features.feature["x"].int64_list.value[1] == 5
        )
    write_records("a.tfrecord", records)
    assert opened("a.tfrecord")["x"][:].tolist() == [[row, 5] for row in range(rows)]


def test_another_message_is_not_taken_for_an_empty_example():
    write_records("a.tfrecord", [field(9, b"abc")] * 3)
    data = opened("a.tfrecord")
    assert [len(data[name]) for name in data] == [3]


def test_damaged_pickles():
    sound, chance = pickle.dumps({"x": VALUES}), random.Random(0)
    Path("sound.pkl").write_bytes(sound)
    assert_same(opened("sound.pkl", trust_pickle=True)["x"][:], VALUES)
    for number in range(4):
        edits = [(chance.randrange(140), 1, chance.randbytes(1))] if number else []
        Path(f"{number}.pkl").write_bytes(damaged(sound, edits, 0 if number else 500))
        with suppress(NpylensError):
            data = opened(f"{number}.pkl", trust_pickle=True)
            assert all(len(data[name][:]) for name in data)


ODD_VALUES = [None, True, -1, 0, 2**70, 1.5, "", "x", "\0", "..", [], [0], [-1], {}, {"a": 1}]


def spoiled(text, chance):
    """JSON with damaged bytes, or else sound JSON with one wrong value."""
    if chance.random() < 0.3:
        edits = [(chance.randrange(len(text)), 1, chance.randbytes(1))]
        return damaged(text, edits, chance.choice([0, 0, chance.randrange(len(text))]))
    document, places = json.loads(text), []

    def visit(node):
        keys = node if isinstance(node, dict) else range(len(node)) if type(node) is list else ()
        for key in keys:
            places.append((node, key))
            visit(node[key])

    visit(document)
    node, key = chance.choice(places)
    node[key] = chance.choice(ODD_VALUES)
    return json.dumps(document).encode()


def job(to):
    steps = [
        "--split",
        "train=0.8,val=0.2",
        "--normalise",
        "x=standard",
        "--one-hot",
        "y",
        "--shuffle",
    ]
    return [*saved(x=VALUES, y=np.arange(30) % 3), *steps, "--to", to]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("to", ["npy", "tfrecord", "parquet"])
def test_damaged_manifests(to, tries=80):
    cli("convert", *job(to), "-o", "out")
    manifest, chance = Path("out/npylens.json"), random.Random(to)
    sound, data = manifest.read_bytes(), opened("out")
    right = [data[name][:].tobytes() for name in data]
    npylens.verify("out", values=True)
    for _ in range(tries):
        manifest.write_bytes(spoiled(sound, chance))
        with suppress(NpylensError):
            npylens.verify("out", values=True)
        with suppress(NpylensError):
            data = opened("out")
            assert all(data[name][:].tobytes() in right for name in data), manifest.read_text()


@pytest.mark.filterwarnings("ignore")
def test_damaged_recipes(tries=100):
    cli("convert", *job("npy"), "-o", "first", "--save-recipe", "job.json")
    sound, chance = Path("job.json").read_bytes(), random.Random(0)
    cli("run", "job.json", "-o", "out")
    assert contents("out") == contents("first")
    for _ in range(tries):
        shutil.rmtree("out", ignore_errors=True)
        Path("job.json").write_bytes(spoiled(sound, chance))
        with suppress(AssertionError):  # A refusal. Any other error comes through.
            cli("run", "job.json", "-o", "out")


def test_a_deeply_nested_recipe_or_journal_is_refused():
    deep = '{"format_version": 1, "options": {"a": ' + "[" * 100_000 + "]" * 100_000 + "}}"
    Path("job.json").write_text(deep)
    with pytest.raises(NpylensError, match="not a valid recipe"):
        load_recipe(Path("job.json"))
    Path("out").mkdir()
    Path("out/npylens.unfinished").write_text(deep)
    assert "is damaged" in refusal("convert", *saved(x=VALUES), "-o", "out")
