"""What every kind of Column promises."""

import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from core.archive_files import KINDS as ARCHIVES
from core.archive_files import gzipped, npy, pack, png, write_shard
from core.array_files import write_hdf5, write_idx, write_mat, write_zarr
from core.inputs import opened, save, save_picture, save_shards, write_records
from core.parquet_files import as_lists, write_table
from npylens.base.chunking import chunks
from npylens.base.errors import ChangedOnDisk
from npylens.data.column import Concatenated, Counting, InMemory
from npylens.data.derived import Gathered, Mapped, sliced
from npylens.storage import files
from support import assert_same, pictures

ROWS = 40
IMAGES = pictures(ROWS, 32, 30, 3)
TABLE = np.random.default_rng(1).normal(size=(ROWS, 500))
WORDS = np.array([f"wörd {'x' * (row % 7)}{row}" for row in range(ROWS)])
KINDS = {}


def kind(function):
    KINDS[function.__name__] = function
    return function


def column_of(*sources, **options):
    data = opened(*sources, **options)
    return data[next(iter(data))]


def saved(values, part=""):
    save("a.npy", values)
    return column_of(f"a.npy{part}")


for name, values in {
    "npy": IMAGES,
    "fortran": np.asfortranarray(IMAGES),
    "big_endian": TABLE.astype(">f8"),
    "big_endian_fortran": np.asfortranarray(TABLE.astype(">f4")),
    "bool": IMAGES > 99,
    "complex": TABLE * 1j,
    "text": WORDS,
    "dates": np.arange(ROWS).astype("M8[D]"),
    "structured": np.array([(n, [n, -n]) for n in range(ROWS)], [("a", ">i2"), ("b", "<f4", 2)]),
}.items():
    KINDS[name] = lambda values=values: (saved(values), values)


@kind
def last_axis():
    return saved(TABLE, "::3:400:2"), TABLE[:, 3:400:2]


@kind
def field():
    values = np.zeros(ROWS, [("id", "u1"), ("row", ">f8", 500)])
    values["row"] = TABLE
    return saved(values, "::row"), TABLE


@kind
def shards():
    save_shards(np.split(IMAGES, [1, 1, 8, 9, 30]))
    return column_of("parts"), IMAGES


@kind
def shards_of_two_dtypes():
    save_shards([IMAGES[:9], IMAGES[9:].astype(">i2")])
    return column_of("parts"), IMAGES.astype("i2")


@kind
def stacked():
    save_shards(map(np.asfortranarray, IMAGES))
    return column_of("parts", stack=True), IMAGES


@kind
def appended():
    with open("a.npy", "wb") as file:
        for part in np.split(IMAGES, 4):
            np.save(file, part)
    return column_of("a.npy"), IMAGES


@kind
def cut_fortran():
    save("a.npy", np.asfortranarray(np.concatenate([TABLE, TABLE])))
    os.truncate("a.npy", os.path.getsize("a.npy") - 8 * ROWS)
    return column_of("a.npy", salvage=True), TABLE


@kind
def raw():
    TABLE.astype(">f8").tofile("a.bin")
    return column_of("a.bin", raw=">f8:500"), TABLE


@kind
def npz():
    np.savez("a.npz", before=np.arange(3), x=TABLE)
    return column_of("a.npz::x"), TABLE


@kind
def compressed_npz():
    np.savez_compressed("a.npz", x=IMAGES)
    return column_of("a.npz"), IMAGES


@kind
def compressed_fortran_npz():
    np.savez_compressed("a.npz", x=np.asfortranarray(TABLE[:, :9]))
    return column_of("a.npz"), TABLE[:, :9]


@kind
def csv_numbers():
    np.savetxt("a.csv", TABLE[:, :5], delimiter=",")
    return column_of("a.csv::1:"), TABLE[:, 1:5]


@kind
def csv_text():
    Path("a.csv").write_text("\n".join(["label", *WORDS]), "utf-8")
    return column_of("a.csv"), WORDS


@kind
def pickled():
    save("a.npy", np.array({"x": IMAGES}))
    return column_of("a.npy::x", trust_pickle=True), IMAGES


@kind
def tiffs():
    for row, image in enumerate(IMAGES):
        save_picture(f"in/{row}.tif", image, compression="tiff_lzw" if row % 5 == 0 else None)
    return column_of("in"), IMAGES


@kind
def pictures_joined_by_id():
    for row, image in enumerate(IMAGES):
        save_picture(f"in/{row}.png", image)
    Path("a.csv").write_text("\n".join(["id", *map(str, reversed(range(ROWS)))]))
    return column_of("in", "a.csv", id="id"), IMAGES[::-1]


@kind
def tfrecord_shards():
    values = (TABLE * 1000).astype(np.int64)
    for number, part in enumerate(np.split(values, [3, 3, 33])):
        write_records(f"in/{number}.tfrecord", [{"x": row} for row in part])
    return column_of("in"), values


@kind
def gzip_tfrecord():
    write_records("a", [{"x": row.tobytes()} for row in IMAGES], "GZIP")
    return column_of("a", raw="uint8:32,30,3"), IMAGES


@kind
def tfrecord_pictures():
    write_records("a", [{"x": png(row)} for row in IMAGES], "ZLIB")
    return column_of("a"), IMAGES


@kind
def tfrecord_text():
    write_records("a", [{"x": word.encode()} for word in WORDS])
    return column_of("a"), WORDS


@kind
def rows_last():
    save("a.npy", np.moveaxis(IMAGES, 0, 3).copy())
    return column_of("a.npy", row_axis={"a": 3}), IMAGES


@kind
def idx():
    return column_of(write_idx("a.idx", TABLE)), TABLE


@kind
def gzip_idx():
    return column_of(write_idx("a.gz", IMAGES)), IMAGES


for name, (values, settings) in {
    "hdf5": (TABLE.astype(">f8"), {}),
    "chunked_hdf5": (IMAGES, {"chunks": (1, 32, 30, 3)}),
    "gzip_hdf5": (TABLE, {"chunks": (7, 64), "compression": "gzip", "shuffle": True}),
    "lzf_hdf5": (IMAGES, {"compression": "lzf"}),
}.items():
    KINDS[name] = lambda v=values, s=settings: (column_of(write_hdf5("a.h5", {"x": v}, **s)), v)


@kind
def hdf5_text():
    return column_of(write_hdf5("a.h5", {"x": WORDS.tolist()})), WORDS


for version in "5", "7", "7.3":
    for name, (stored, values) in {
        "rows_last": (np.moveaxis(IMAGES, 0, 3), IMAGES),
        "rows_first": (TABLE, TABLE),
        "vector": (TABLE[:, :1], TABLE[:, 0]),
    }.items():
        KINDS[f"mat_{version}_{name}"] = lambda version=version, stored=stored, values=values: (
            column_of(write_mat("a.mat", {"x": stored}, version)),
            values,
        )

for name, (values, settings) in {
    "zarr_2": (IMAGES, {"zarr_format": 2, "chunks": (7, 16, 30, 3)}),
    "fortran_zarr_2": (TABLE, {"zarr_format": 2, "chunks": (7, 300), "order": "F"}),
    "sharded_zarr_3": (TABLE, {"chunks": (3, 200), "shards": (12, 400)}),
}.items():
    KINDS[name] = lambda v=values, s=settings: (column_of(write_zarr("a.zarr", v, **s)), v)


for name in ARCHIVES:
    KINDS[f"array in {name}"] = lambda name=name: (
        column_of(pack(name, {"d/x.npy": npy(IMAGES)})),
        IMAGES,
    )
    KINDS[f"pictures in {name}"] = lambda name=name: (
        column_of(pack(name, {f"{row}.png": png(IMAGES[row]) for row in range(ROWS)})),
        IMAGES,
    )


@kind
def gzip_npy():
    return column_of(gzipped("a.npy.gz", npy(TABLE))), TABLE


for name, values in {
    "png": IMAGES,
    "npy": TABLE,
    "txt": WORDS.astype("U14"),  # As wide as its longest file is in bytes.
    "id": np.arange(ROWS),
}.items():

    def webdataset(name=name, values=values):
        rows = values if values.ndim > 1 else values.tolist()
        write_shard("in/a-000000.tar", [{name: row} for row in rows[:9]])
        write_shard("in/a-000001.tar", [{name: row} for row in rows[9:]], 9)
        return column_of("in"), values

    KINDS[f"webdataset_{name}"] = webdataset


for ending in "parquet", "feather", "arrow":
    for name, (cells, values) in {
        "lists": (TABLE, TABLE),
        "text": (WORDS, WORDS),
        "pictures": (list(map(png, IMAGES)), IMAGES),
    }.items():
        KINDS[f"{ending}_{name}"] = lambda ending=ending, cells=cells, values=values: (
            column_of(write_table(f"a.{ending}", {"x": cells}, 7)),
            values,
        )


@kind
def parquet_shards():
    for number, part in enumerate(np.split(IMAGES, [3, 3, 33])):
        write_table(f"in/{number}.parquet", {"x": as_lists(part, fixed=True)})
    return column_of("in"), IMAGES


@kind
def mapped():
    return Mapped(saved(TABLE), np.negative, (500,), TABLE.dtype), -TABLE


@kind
def gathered():
    order = np.random.default_rng(0).integers(0, ROWS, ROWS)
    return Gathered(saved(IMAGES), InMemory(order)), IMAGES[order]


@kind
def counted_backwards():
    return Gathered(saved(IMAGES), Counting(range(ROWS - 1, -1, -1))), IMAGES[::-1]


@kind
def sliced_and_concatenated():
    column = saved(IMAGES)
    parts = [sliced(column, range(7, ROWS)), sliced(column, range(7))]
    return Concatenated(parts), np.roll(IMAGES, -7, axis=0)


@pytest.fixture(params=KINDS)
def case(request):
    return KINDS[request.param]()


PICKS = [slice(0, ROWS), slice(5, 6), slice(9, 9), slice(ROWS, ROWS), slice(7, 33)] + [
    np.array(rows, np.int64) for rows in ([], [39], [5, 2, 5, 39, 0], range(ROWS - 1, -1, -1))
]


def test_reads_give_what_numpy_gives(case, monkeypatch):
    column, expected = case
    assert column.shape == expected.shape and column.dtype.isnative
    assert column.chunk_rows >= 1 and column.working_bytes >= column.row_bytes
    for rows in PICKS:
        got = column.read(rows)
        assert_same(got, expected[rows])
        assert got.flags.c_contiguous and got.flags.writeable
        got[...] = np.zeros((), got.dtype)
        spaced = np.zeros((2 * len(got), *column.sample_shape), column.dtype)
        column.read_into(rows, spaced[::2])
        assert_same(spaced[::2], expected[rows])
        with files.mapped():
            assert_same(column.read(rows), expected[rows])
    monkeypatch.setattr(files, "_HAS_PREADV", False)
    assert_same(np.concatenate([column.read(rows) for rows in chunks(range(ROWS), 7)]), expected)
    if flat := column.unfolded():
        assert_same(flat[:], expected.reshape(-1, *expected.shape[2:]))


def test_threads_can_read_at_once(case):
    column, expected = case
    picks = [np.random.default_rng(seed).integers(0, ROWS, 9) for seed in range(12)] + PICKS
    with ThreadPoolExecutor(4) as pool:
        for rows, got in zip(picks, pool.map(column.read, picks), strict=True):
            assert_same(got, expected[rows])


def test_pickles_as_paths_and_notices_changed_files(case):
    column, expected = case
    column[:]
    pickled = pickle.dumps(column)
    assert len(pickled) < 12_000 and np.ascontiguousarray(expected[3:5]).tobytes() not in pickled
    assert_same(pickle.loads(pickled)[:], expected)
    path, row = column.locate(ROWS - 1)
    assert os.path.isabs(path) and 0 <= row < ROWS
    files.release_files()
    on_disk = next(p for p in (Path(path), *Path(path).parents) if p.is_file())
    on_disk.write_bytes(b"saved over")
    with pytest.raises(ChangedOnDisk, match="reload"):
        column[:]


def test_every_kind_reads_in_a_fresh_process(tmp_path, monkeypatch):
    cases = {}
    for name, make in KINDS.items():
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        cases[name] = make()
    code = (
        "import pickle, sys; columns = pickle.load(sys.stdin.buffer);"
        "pickle.dump([column[:] for column in columns], sys.stdout.buffer);"
        "assert not {'tensorflow', 'google.protobuf'} & set(sys.modules)"
    )
    columns = pickle.dumps([column for column, _ in cases.values()])
    done = subprocess.run([sys.executable, "-c", code], input=columns, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    for got, (_, expected) in zip(pickle.loads(done.stdout), cases.values(), strict=True):
        assert_same(got, expected)
