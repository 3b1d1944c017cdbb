"""A damaged file reads or gets the product's own error. With checksums, it never reads wrongly."""

import itertools
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.inputs import opened, save, save_picture, write_records
from npylens.base.errors import NpylensError
from support import assert_same, pictures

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
    "a.png": lambda path: save_picture(path, pictures(4, 4, 3)),
    "a.tif": lambda path: save_picture(path, pictures(4, 4, 3)),
}
EDITS = st.lists(
    st.tuples(st.integers(-200, 200), st.integers(0, 2), st.binary(max_size=2)), max_size=3
)
numbers = itertools.count()


def damaged(data, edits, keep):
    data = bytearray(data)
    for place, length, replacement in edits:
        place %= len(data)
        data[place : place + (len(replacement) if length else 1)] = replacement
    return bytes(data[: len(data) - keep % len(data)])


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
    record = Path("sound").read_bytes()[12:-4]
    path = str(next(numbers))
    write_records(path, [record, damaged(record, edits, 0)] * copies)
    with suppress(NpylensError):
        data = opened(path)
        assert {len(data[name][:]) for name in data} == {2 * copies}
