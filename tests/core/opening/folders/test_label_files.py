"""A `.txt` or `.csv` for each picture."""

from pathlib import Path

import numpy as np
import pytest

from core.inputs import notes, opened, refusal, save_picture
from support import assert_same, cli

NAMES = ["b10", "ab", "b9", "c_1"]
ORDER = [1, 2, 0, 3]


def put(texts, picture="d/{}.png", text="d/{}.txt"):
    for number, (name, content) in enumerate(zip(NAMES, texts, strict=True)):
        save_picture(picture.format(name), np.full((8, 8), number, np.uint8))
        Path(text.format(name)).parent.mkdir(parents=True, exist_ok=True)
        Path(text.format(name)).write_text(content, "utf-8", newline="")


def labels(*sources, **options):
    data = opened(*sources, **options)
    data.require_paired()
    pictures, own = (data[name] for name in data)
    assert pictures[:][:, 0, 0].tolist() == ORDER
    return own


@pytest.mark.parametrize("text", ["d/{}.txt", "d/{}.png.txt", "d/{}_gt.txt", "d/wahr/{}.txt"])
@pytest.mark.parametrize(
    ("texts", "values"),
    [
        (["3\n", "1", "4", "-1"], [3, 1, 4, -1]),
        (["1 2.5", "3 4", "5 6", "7 8e1"], [[1, 2.5], [3, 4], [5, 6], [7, 80]]),
        (["a cat, asleep", "é\nand more", "7", ""], ["a cat, asleep", "é\nand more", "7", ""]),
        (["007", "1", "2", "3"], ["007", "1", "2", "3"]),
    ],
)
def test_values_and_captions(text, texts, values):
    put(texts, text=text)
    assert_same(labels("d")[:], np.array(values)[ORDER])


def test_boxes_vary_in_number_and_may_be_none():
    boxes = [np.arange(5.0 * count).reshape(count, 5) / 4 for count in (2, 0, 1, 3)]
    texts = ["".join(" ".join(map(str, box)) + "\n" for box in some) for some in boxes]
    put(texts, "images/{}.jpg", "labels/{}.txt")
    Path("labels/classes.txt").write_text("cat\ndog\n")
    column = labels("x=images", "y=labels")
    assert column.row_shape == (None, 5)
    for got, number in zip(column[:], ORDER, strict=True):
        assert_same(got, boxes[number])
    assert "classes.txt" in notes(opened("x=images", "y=labels"))
    refusal("Open one of them", "labels")


def test_each_split_has_its_own_files():
    put(["0 1\n2 3", "4 5", "6 7", "8 9"], "d/images/train/{}.png", "d/labels/train/{}.txt")
    put(["1 1"] * 4, "d/images/val/{}.png", "d/labels/val/{}.txt")
    data = opened("d").joined()
    assert list(data) == ["image", "labels"]
    assert data.split("train")["labels"][0].tolist() == [[4, 5]]
    assert data.split("val")["labels"][0].tolist() == [[1, 1]]
    cli("convert", "d", "--to", "tfrecord", "-o", "out")


def test_a_table_of_one_row_keeps_its_columns():
    put([f"kind,age\nk{n},{n}\n" for n in range(4)], text="d/{}.csv")
    data = opened("d")
    data.require_paired()
    assert data["age"][:].tolist() == data["d"][:][:, 0, 0].tolist() == ORDER


def test_a_table_of_points_is_one_row():
    put([f"x,y\n{n},1\n2,3\n" for n in range(4)], text="d/{}.csv")
    assert labels("d")[:].tolist() == [[[n, 1], [2, 3]] for n in ORDER]


def test_a_missing_or_unreadable_file_is_named_and_shifts_nothing():
    put(["0", "1", "2", "3"])
    Path("d/ab.txt").unlink()
    refusal("ab.png", "d")
    Path("d/b9.txt").write_bytes(b"\xff")
    data = opened("d", skip_bad=True)
    assert data["txt"][:].tolist() == data["d"][:][:, 0, 0].tolist() == [0, 3]
    assert opened("d", skip_bad=True, encoding="latin-1")["txt"][0] == "ÿ"


def test_label_files_follow_a_table_of_ids():
    put([f"{n},{n + 50}\n" for n in range(4)], text="d/{}.csv")
    Path("ids.csv").write_text("id\nc_1\nb9\nb10\nab\n")
    data = opened("d", "ids.csv", id="id")
    assert data["csv_0"][:].tolist() == data["d"][:][:, 0, 0].tolist() == [3, 2, 0, 1]
