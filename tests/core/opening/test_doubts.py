"""Readings that may be wrong are never silent."""

import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import npylens


def opened(path, **options):
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        data = npylens.open(str(path), **options)
    return data, " ".join(str(each.message) for each in heard)


@pytest.mark.parametrize("years", [("2019", "2020"), ("1990", "2000", "2015")])
def test_years_are_headings(tmp_path, years):
    values = np.arange(4 * len(years)).reshape(4, -1)
    lines = [("country", *years), *((c, *map(str, v)) for c, v in zip("ABCD", values, strict=True))]
    (tmp_path / "t.csv").write_text("".join(",".join(line) + "\n" for line in lines))
    data, notes = opened(tmp_path / "t.csv")
    assert list(data) == ["country", *(f"t_{year}" for year in years)]
    assert data[f"t_{years[1]}"][:].tolist() == values[:, 1].tolist()
    assert "header='no'" in notes


def test_years_above_years_are_data(tmp_path):
    (tmp_path / "t.csv").write_text("Bach,1885,1950\nIves,1874,1954\nCage,1912,1992\n")
    data, notes = opened(tmp_path / "t.csv")
    assert (len(data), notes) == (3, "")


def test_wavelengths_above_spectra_get_a_note(tmp_path):
    (tmp_path / "t.csv").write_text("leaf,400.5,401.2,402.9,404\noak,3,1,2,5\nelm,4,5,1,0\n")
    assert "header='yes'" in opened(tmp_path / "t.csv")[1]


@pytest.mark.parametrize(("dtype", "noted"), [("float32", True), ("uint8", False)])
def test_images_of_another_dtype_in_one_split(tmp_path, dtype, noted):
    np.save(tmp_path / "X_train.npy", np.arange(5 * 784).reshape(5, 28, 28).astype("uint8"))
    np.save(tmp_path / "X_test.npy", np.ones((3, 28, 28), dtype))
    assert ("one scale" in opened(tmp_path)[1]) == noted


@pytest.mark.parametrize(("spelling", "noted"), [("Dog", True), ("dog", False)])
def test_a_class_that_training_lacks(tmp_path, spelling, noted):
    for number, folder in enumerate(["train/cat", "train/dog", "test/cat", f"test/{spelling}"]):
        (tmp_path / folder).mkdir(parents=True)
        Image.new("RGB", (8, 8), number).save(tmp_path / folder / f"{number}.png")
    assert (f"has no class {spelling}" in opened(tmp_path)[1]) == noted


def test_labels_in_one_row(tmp_path):
    np.save(tmp_path / "x.npy", np.zeros((6, 3)))
    np.save(tmp_path / "y.npy", np.arange(6)[None])
    assert "row_axis={'y': 1}" in opened(tmp_path)[1]
    data, notes = opened(tmp_path, row_axis={"y": 1})
    assert (data["y"][:].ravel().tolist(), notes) == (list(range(6)), "")


@pytest.mark.parametrize("growth", [0, 1])
def test_convert_says_that_it_joins_files_of_many_lengths(tmp_path, growth):
    (tmp_path / "in").mkdir()
    for number in range(9):
        np.save(tmp_path / "in" / f"utt{number}.npy", np.zeros((5 + growth * number, 4)))
    command = [sys.executable, "-m", "npylens", "convert", "in", "-o", "out"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert ("as shards (or --stack)" in done.stderr) == bool(growth)


@pytest.mark.parametrize("form", ["sample_submission", "SampleSubmission", "gender_submission"])
def test_a_form_for_answers_gives_the_test_set_no_labels(form):
    Path("contest").mkdir()
    Path("contest/train.csv").write_text("age,label\n31,0\n45,1\n27,1\n")
    Path("contest/test.csv").write_text("age\n52\n38\n")
    Path(f"contest/{form}.csv").write_text("id,label\n1,0\n2,0\n")
    data = npylens.open("contest")
    assert list(data.split("test")) == ["age"]
    assert any(f"left out: {form}.csv" in note.text for note in data.notes)
    assert npylens.open(f"contest/{form}.csv")["label"][:].tolist() == [0, 0]


@pytest.mark.parametrize(("version", "metadata"), [(2, ".zarray"), (3, "zarr.json")])
def test_a_zarr_array_that_lost_its_metadata_is_named(version, metadata):
    import zarr

    group = zarr.open_group("a.zarr", mode="w", zarr_format=version)
    group["x"], group["y"] = np.ones((10, 4)), np.arange(10)
    assert not npylens.open("a.zarr").notes
    Path("a.zarr/y", metadata).unlink()
    (note,) = npylens.open("a.zarr").notes
    assert f"{Path('a.zarr/y')} holds chunks, but no" in note.text


def test_parquet_times_with_a_zone_are_said_to_be_read_as_utc():
    import pyarrow as pa
    import pyarrow.parquet as pq

    noon_in_tokyo = pa.array([3 * 3_600_000], pa.timestamp("ms", "Asia/Tokyo"))
    pq.write_table(pa.table({"when": noon_in_tokyo}), "a.parquet")
    data = npylens.open("a.parquet")
    assert data["when"][0] == np.datetime64("1970-01-01T03:00")
    assert "Asia/Tokyo, which are read as UTC" in data.notes[0].text
