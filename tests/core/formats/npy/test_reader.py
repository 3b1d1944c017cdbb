"""Single .npy files: odd, damaged, pickled, or not what their name says."""

import gzip
import os
import pickle
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest

from core.inputs import cut, notes, only, opened, refusal, save, shapes
from npylens.formats.raw.reader import raw_suggestions
from npylens.opening.labels_beside import companion_labels
from npylens.opening.source import Source
from support import assert_same, pictures


def with_header(text, data=b""):
    Path("a.npy").write_bytes(
        b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text.encode() + data
    )


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_header_version(version):
    name = "größe€" if version == (3, 0) else "größe"
    table = np.zeros(5, [(name, "<f4")] + [(f"f{n}", "u1") for n in range(700)])
    table[name] = np.arange(5)
    with open("a.npy", "wb") as file:
        np.lib.format.write_array(file, table, version)
    assert_same(only("a.npy"), table)
    assert_same(opened(f"a.npy::{name}")[name][:], table[name])


def test_python_2_header():
    with_header("{'descr': '|u1', 'fortran_order': False, 'shape': (2L, 2L), }\n", b"\1\2\3\4")
    assert only("a.npy").tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("descr", "shape", "cause"),
    [
        ("'<f4'", "(-1, 2)", "shape"),
        ("'<f4'", "(1.5,)", "shape"),
        ("'<f4'", "(1, 100000, 100000)", "limit"),
        ("'<f4'", f"({10**30}, 0)", "limit"),
        ("'wrong'", "(1,)", "dtype"),
        ("'<f4'", "(" * 5000, "damaged"),
    ],
    ids=range(6),
)
def test_impossible_headers(descr, shape, cause):
    with_header(f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}")
    refusal(f"header of .*a.npy.*{cause}", "a.npy")


def test_a_giant_header_is_refused():
    Path("a.npy").write_bytes(b"\x93NUMPY\2\0\xff\xff\xff\xff")
    refusal("limit", "a.npy")


@pytest.mark.parametrize("shape", [(), (0,), (0, 3), (3, 0)])
def test_arrays_with_next_to_nothing(shape):
    save("a.npy", np.ones(shape))
    assert_same(only("a.npy"), np.ones(shape or (1,)))


def test_a_cut_off_file_shows_its_whole_rows_and_converts_only_with_salvage():
    save("a.npy", pictures(100, 10, 10))
    cut("a.npy", 6250)
    assert_same(opened("a.npy")["a"][:], pictures(100, 10, 10)[:37])
    assert refusal("100 rows.*37 whole.*--salvage", "a.npy").remedy == "salvage"
    assert_same(only("a.npy", salvage=True), pictures(100, 10, 10)[:37])


def test_a_loop_that_saved_two_arrays_gives_two_columns():
    with open("a.npy", "wb") as file:
        for part in range(3):
            np.save(file, pictures(2, 4, 4, seed=part))
            np.save(file, [part, part])
    assert shapes(opened("a.npy")) == {"a_0": (6, 4, 4), "a_1": (6,)}
    assert only("a.npy::1").tolist() == [0, 0, 1, 1, 2, 2]
    cut("a.npy", 100)
    refusal("5 whole arrays", "a.npy")


def test_bytes_after_the_array_are_noted():
    save("a.npy", np.arange(3))
    with open("a.npy", "ab") as file:
        file.write(bytes(16))
    assert "16 B after" in notes(opened("a.npy"))


def test_a_headerless_dump():
    values = np.arange(180.0).reshape(10, 18)
    values.tofile("a.npy")
    assert refusal("no .npy header", "a.npy").remedy == "raw"
    for spelling in ("float64:18", "Float64: (18,)", "<f8:18"):
        assert_same(only("a.npy", raw=spelling), values)
    refusal("not a whole number.*these fit", "a.npy", raw="float64:17")
    assert only("a.npy", raw="float64:17", salvage=True).shape == (10, 17)
    for wrong in ("object:3", "f8:0", "f8:a", "f9", "u1:99999,99999,9"):
        refusal("does not describe a row", "a.npy", raw=wrong)
    assert "uint8:28,28" in raw_suggestions(784 * 11) and "float64" not in raw_suggestions(7)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS"),
        (b"\n<!DOCTYPE html><html>Quota exceeded</html>", "web page"),
        (b"MATLAB 5.0 MAT-file, Platform", "MATLAB"),
        (b"\x89HDF\r\n\x1a\n\0\0", "HDF5"),
        (gzip.compress(b"some text of a certain length"), "gzip"),
        *(
            (pickle.dumps({"x": np.ones(2)}, version), "plain Python pickle")
            for version in (0, 2, 5)
        ),
    ],
    ids=range(9),
)
def test_other_formats_under_the_wrong_name(content, cause):
    Path("a.npy").write_bytes(content)
    refusal(f"a.npy.*{cause}", "a.npy")


def test_a_pytorch_file_is_named():
    with zipfile.ZipFile("a.npy", "w") as archive:
        archive.writestr("archive/data.pkl", b"")
    refusal("PyTorch", "a.npy")


def test_content_counts_and_not_the_name():
    save("lr=0.1 [a]::b.csv", np.arange(3))
    assert only("lr=0.1 [a]::b.csv").tolist() == [0, 1, 2]
    refusal("Cannot open.*missing.npy", "missing.npy")
    refusal("No file matches", "missing*.npy")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting():
    os.mkfifo("a.npy")
    refusal("pipe", "a.npy")


def test_parts_of_the_last_axis():
    values = pictures(4, 3, 5)
    save("a.npy", values)
    assert_same(only("a.npy::-1"), values[..., -1])
    assert_same(only("a.npy:::2::0"), values[..., 0])
    for part in ("5", "-6", "0:6", "2:2", "name", "0::0::0"):
        refusal("has no part", f"a.npy::{part}")


def test_names_and_options():
    save("a.npy", pictures(4, 3, 8, 8))
    save("other/a.npy", np.arange(4))
    refusal("Two columns would be named a", "a.npy", "other/a.npy")
    refusal("--role names b", "a.npy", role={"b": "image"})
    data = opened("a.npy", "y=other/a.npy", role={"a": "mask:thw"}, classes={"y": ("p", "q")})
    assert (str(data.entry("a").role), data.entry("y").class_names) == ("mask:thw", ("p", "q"))
    assert [file.path for file in data.files] == [
        os.path.abspath(p) for p in ("a.npy", "other/a.npy")
    ]


@pytest.mark.parametrize(
    ("features", "labels"),
    [
        ("X_train", "y_train"),
        ("xtest", "Ytest"),
        ("trainX", "trainY"),
        ("train_images", "train_labels"),
        ("features", "groundtruth"),
        ("digits", "digits_labels"),
    ],
)
def test_companion_labels(features, labels):
    for name in (features, labels, "y_val"):
        save(f"{name}.npy", np.arange(5))
    assert Path(companion_labels(Source(f"{features}.npy"), 5).path).stem == labels
    assert companion_labels(Source(f"{features}.npy"), 6) is None
    assert companion_labels(Source(f"{labels}.npy"), 5) is None


class Touches:
    def __reduce__(self):
        return Path.touch, (Path("ran").absolute(),)


def test_nothing_is_unpickled_without_trust_even_when_cached():
    save("a.npy", np.array({"x": np.arange(3), "other": Touches()}))
    assert refusal("pickled.*--trust-pickle", "a.npy").remedy == "trust_pickle"
    assert not Path("ran").exists()
    data = opened("a.npy", trust_pickle=True)
    assert Path("ran").exists() and data["x"][:].tolist() == [0, 1, 2] and "other" in notes(data)
    refusal("pickled", "a.npy")


def test_pickled_pairs_records_and_ragged_rows():
    images = pictures(6, 8, 8)
    pairs = np.empty((6, 2), object)
    for row, image in enumerate(images):
        pairs[row, 0], pairs[row, 1] = image, image > 9
    content = {
        "pairs": pairs,
        "rows": [{"name": "a" * n, "size": n} for n in (1, 2)],
        "both": (images, list(range(6))),
        "ragged": [np.ones(2), np.ones(3)],
    }
    Path("a.pkl").write_bytes(pickle.dumps(content))
    data = opened("a.pkl", trust_pickle=True)
    assert_same(data["pairs_0"][:], images)
    assert_same(data["pairs_1"][:], images > 9)
    assert_same(data["both_1"][:], np.arange(6))
    assert data["rows_name"][:].tolist() == ["a", "aa"]
    assert [row.tolist() for row in data["ragged"][:]] == [[1, 1], [1, 1, 1]]
    cut("a.pkl", 30)
    refusal("could not be unpickled", "a.pkl", trust_pickle=True)


def test_a_loop_that_saved_images_and_masks_of_one_shape_keeps_them_apart():
    with open("a.npy", "wb") as file:
        for dtype in ("u2", "u1") * 2:
            np.save(file, np.ones((2, 3), dtype))
    data = opened("a.npy")
    assert [(data[name].shape, data[name].dtype) for name in data] == [
        ((4, 3), "u2"),
        ((4, 3), "u1"),
    ]


def test_a_dump_that_looks_like_text_is_read_as_it_is_told():
    values = pictures(9, 4) // 4 + 64
    values.tofile("a.dat")
    assert_same(only("a.dat", raw="uint8:4"), values)


def test_pickled_nested_lists_are_one_array():
    Path("a.pkl").write_bytes(pickle.dumps(pictures(20, 8, 8).tolist()))
    assert_same(only("a.pkl", trust_pickle=True), pictures(20, 8, 8).astype("i8"))


def test_a_structured_array_says_how_to_open_a_field():
    save("a.npy", np.zeros(3, [("image", "u1", (8, 8)), ("label", "i2")]))
    assert only(notes(opened("a.npy")).partition("write ")[2]).shape == (3, 8, 8)


def test_salvage_ends_the_labels_with_the_cut_off_array():
    images = pictures(100, 4, 4)
    for name, array in {"x": images, "y": np.arange(100), "other": np.arange(99)}.items():
        np.save(f"{name}.npy", array)
    os.truncate("x.npy", 128 + 63 * 16 + 5)
    data = opened("x.npy", "y.npy", "other.npy", salvage=True)
    assert_same(data["x"][:], images[:63])
    assert_same(data["y"][:], np.arange(63))
    assert len(data["other"]) == 99
    assert "first 63 rows of y" in str(data.notes)
