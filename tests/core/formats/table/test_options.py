"""The options that correct how a table is read, and the guesses that offer them."""

import json
from pathlib import Path

import numpy as np
import pytest

import npylens
from core.inputs import notes, only, opened, refusal, save_picture
from support import assert_same, cli, contents, pictures

TREES = ["oak", "elm", "oak elm", "ash", "elm oak", "ash elm"] * 5
MULTI_HOT = [[int(name in cell) for name in ("ash", "elm", "oak")] for cell in TREES]


def write(text, name="a.csv"):
    Path(name).write_text(text, "utf-8")


def write_cells(cells, name="a.csv"):
    write("id,tags\n" + "".join(f'p{n},"{cell}"\n' for n, cell in enumerate(cells)), name)


def columns(*sources, **options):
    data = opened(*sources, **options)
    return {name: data[name][:].tolist() for name in data}


@pytest.mark.parametrize("mark", [" ", "|", "; ", ","])
def test_lists_of_labels_are_offered_and_become_multi_hot(mark):
    write_cells(cell.replace(" ", mark) for cell in TREES)
    assert "--cells tags=labels" in notes(opened("a.csv"))
    data = opened("a.csv", cells={"tags": "labels"})
    assert data["tags"][:].tolist() == MULTI_HOT and data["tags"].dtype == np.uint8
    assert data.entry("tags").class_names == ("ash", "elm", "oak") and not data.notes


@pytest.mark.parametrize(
    ("cells", "labels", "expected"),
    [
        (["10 9", "", "09"], ("09", "9", "10"), [[0, 1, 1], [0, 0, 0], [1, 0, 0]]),
        (["['a b', 'c']", "[]", "['c']"], ("a b", "c"), [[1, 1], [0, 0], [0, 1]]),
        (["['a b']", "['c']", "['c']"], ("a b", "c"), [[1, 0], [0, 1], [0, 1]]),
        (["Film noir|War", "Film noir"], ("Film noir", "War"), [[1, 1], [1, 0]]),
    ],
)
def test_spellings_of_labels(cells, labels, expected):
    write_cells(cells)
    data = opened("a.csv::tags", cells={"tags": "labels"})
    assert (data.entry("tags").class_names, data["tags"][:].tolist()) == (labels, expected)


def test_shards_and_splits_share_their_labels():
    for name, cells in {"train_0": ["b c"], "train_1": ["c"], "test_0": ["a"]}.items():
        write_cells(cells, f"{name}.csv")
    sources = "y_train=train_*.csv::tags", "y_test=test_0.csv::tags"
    for key in "y", "tags":
        read = columns(*sources, cells={key: "labels"})
        assert read == {"y_train": [[0, 1, 1], [0, 0, 1]], "y_test": [[1, 0, 0]]}


def test_labels_follow_the_pictures_that_they_are_joined_to():
    write_cells(TREES[:4])
    for number in range(4):
        save_picture(f"d/p{number}.png", np.full((8, 8), number, np.uint8))
    data = opened("x=d", "a.csv", cells={"tags": "labels"})
    assert data["tags"][:].tolist() == [MULTI_HOT[n] for n in data["x"][:][:, 0, 0]]
    assert data.entry("tags").class_names == ("ash", "elm", "oak")


def test_a_column_is_known_by_its_heading_or_by_the_name_that_it_is_given():
    write("a.png,1 203\nb.png,7\n")
    assert only("a.csv::1", cells={"1": "number"}).tolist() == [1203, 7]
    assert columns("a.csv", cells={"a_1": "number"})["a_1"] == [1203, 7]
    data = opened("y=a.csv::1", cells={"y": "number"})
    assert data["y"][:].tolist() == [1203, 7] and "as text" not in notes(data)
    write("1 2\n3\n1\n", "b.txt")
    assert only("b.txt", separator="none", cells={"b": "labels"})[0].tolist() == [1, 1, 0]


def test_pixels_in_one_cell_become_pictures():
    images = pictures(5, 6, 6)
    write_cells(" ".join(map(str, image.ravel())) for image in images)
    assert "--cells tags=numbers" in notes(opened("a.csv"))
    steps = "--reshape", "x=6,6", "--dtype", "x=uint8"
    cli("convert", "x=a.csv::tags", "--cells", "x=numbers", *steps, "-o", "x.npy")
    assert_same(np.load("x.npy"), images)


def test_lists_of_numbers_may_differ_in_length():
    write_cells(["[0.5, -1e3]", "", "7"])
    column = opened("a.csv", cells={"tags": "numbers"})["tags"]
    assert [row.tolist() for row in column[:]] == [[0.5, -1000], [], [7]]


def test_whole_numbers_with_plain_spaces_may_be_lists():
    write("id,n\n1,1 203\n2,7\n3,12 345\n")
    assert only("a.csv::n").tolist() == ["1 203", "7", "12 345"]
    assert "--cells n=number" in notes(opened("a.csv"))
    assert only("a.csv::n", cells={"n": "number"}).tolist() == [1203, 7, 12345]
    write("id;n\n1;1\u00a0203\n2;7\n")
    assert only("a.csv::n").tolist() == [1203, 7]


def test_lists_with_commas_do_not_turn_decimals_into_thousands():
    write("score\ttags\n1.234\t1,5\n2.500\t3,7\n3.125\t2,9\n", "a.tsv")
    assert only("a.tsv::score")[0] != 1234
    read = columns("a.tsv", cells={"tags": "text"})
    assert read == {"score": [1.234, 2.5, 3.125], "tags": ["1,5", "3,7", "2,9"]}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cells": {"tags": "number"}}, "one number: line 2 has '1 2'"),
        ({"cells": {"tags": "numbers"}}, "list of numbers: line 3 has 'x'"),
        ({"cells": {"tag": "text"}}, "--cells tag=text needs a column"),
        ({"cells": {"tags": "list"}}, "cannot be 'list'"),
        ({"separator": ","}, "cannot be ','.*comma"),
        ({"header": False}, "cannot be False.*yes"),
        ({"encoding": "klingon"}, "'klingon' is no encoding"),
        ({"encoding": "hex"}, "'hex' is no encoding"),
        ({"encoding": "utf-32"}, "not utf-32"),
    ],
)
def test_a_choice_that_cannot_hold_is_refused(options, cause):
    write_cells(["1 2", "3 x"])
    refusal(cause, "a.csv", **options)


def test_a_cell_past_the_limit_is_named_and_can_be_read_as_numbers():
    write("id,runs\na," + "123456 7 " * 20_000 + "\nb,1 2\n")
    error = refusal("179,999 characters at line 2.*--cells runs=numbers", "a.csv")
    assert "quote" not in error.message.split("a.csv")[-1]
    assert only("a.csv::runs", cells={"runs": "numbers"})[0].tolist() == [123456, 7] * 20_000


def test_a_named_encoding_is_used():
    Path("a.csv").write_bytes(("id,town\n" + "1,Łódź\n2,Kraków\n" * 20).encode("cp1250"))
    data = opened("a.csv", encoding="cp1250")
    assert data["town"][:2].tolist() == ["Łódź", "Kraków"] and not data.notes


def test_each_guess_is_shown_and_can_be_corrected():
    write("cat,a:1\ndog,b:2\n")
    printed, _ = cli("info", "a.csv")
    assert "comma-separated (or --separator); with a header (or --header no)" in printed
    assert columns("a.csv", header="no") == {"a_0": ["cat", "dog"], "a_1": ["a:1", "b:2"]}
    assert columns("a.csv", separator="colon") == {"a_0": ["cat,a", "dog,b"], "a_1": [1, 2]}
    shown = json.loads(cli("info", "a.csv", "--separator", "none", "--header", "no", "--json")[0])
    assert shown["read_as"] == ["one cell a line", "no header", "utf-8"]
    write("5,7\n1,2\n")
    assert columns("a.csv", header="yes") == {"a_5": [1], "a_7": [2]}


def test_python_the_command_line_and_a_recipe_agree():
    Path("a.csv").write_bytes("ż:a b\nł:b\n".encode("cp1250"))
    flags = "--encoding=cp1250", "--separator=colon", "--header=no", "--cells=a_1=labels"
    cli("convert", "a.csv", *flags, "-o", "first", "--save-recipe", "job.json")
    cli("run", "job.json", "-o", "second")
    assert contents("first") == contents("second")
    assert np.load("first/a_0.npy").tolist() == ["ż", "ł"]
    data = npylens.open(
        "a.csv", encoding="cp1250", separator="colon", header="no", cells={"a_1": "labels"}
    )
    assert data["a_1"][:].tolist() == np.load("first/a_1.npy").tolist() == [[1, 1], [0, 1]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 cat\n2 dog\n3 cat\n", {"a_0": [1, 2, 3], "a_1": ["cat", "dog", "cat"]}),
        (
            "a.png 0\nb.png 1\nb (1).png 2\n",
            {"a_0": ["a.png", "b.png", "b (1).png"], "a_1": [0, 1, 2]},
        ),
        (
            "u1 so it is\nu2 no\nu3 if so\n",
            {"a_0": ["u1", "u2", "u3"], "a_1": ["so it is", "no", "if so"]},
        ),
        (
            "2\nRound Shiny \n01.jpg -1  1\n02.jpg  1  1\n",
            {"index": ["01.jpg", "02.jpg"], "Round": [-1, 1], "Shiny": [1, 1]},
        ),
        ("big dog\nsmall cat\nbig cat\n", {"a": ["big dog", "small cat", "big cat"]}),
    ],
)
def test_lists_separated_by_spaces(text, expected):
    write(text, "a.txt")
    assert columns("a.txt") == expected


def test_a_short_row_between_tabs_does_not_make_spaces_the_separator():
    write("a.png\tbig dog\t1\nb.png\tcat\n" + "c.png\tsmall grey cat\t2\n" * 2, "a.txt")
    assert columns("a.txt")["a_1"] == ["big dog", "cat", "small grey cat", "small grey cat"]


def test_a_short_last_line_of_a_list_is_cut_off_and_no_sentence():
    write("file p q\na.png 1 2\nb.png 3", "a.txt")
    refusal("Line 3 .* cut off", "a.txt")


def test_one_column_of_decimal_commas_may_mark_its_thousands():
    write("price\n1.234,5\n7,25\n")
    assert columns("a.csv") == {"price": [1234.5, 7.25]}


def test_a_leading_zero_among_decimals_is_named():
    write("id,x\n01,1.5\n02,07.25\n")
    said = notes(opened("a.csv"))
    assert "line 3 has '07.25'" in said and "--cells x=number" in said and "id" not in said.split()
    assert columns("a.csv", cells={"x": "number"}) == {"id": ["01", "02"], "x": [1.5, 7.25]}


def test_a_list_is_joined_to_its_pictures_though_one_name_has_a_space():
    names = [*(f"q{number}.png" for number in range(12)), "q1 - Copy.png"]
    for number, name in enumerate(names):
        save_picture(f"d/{name}", np.full((8, 8), number, np.uint8))
    write("".join(f"{name} {number % 4}\n" for number, name in enumerate(names)), "a.txt")
    data = opened("x=d", "a.txt")
    assert data["a_1"][:].tolist() == (data["x"][:][:, 0, 0] % 4).tolist()


@pytest.mark.parametrize(
    "text", ['"x","y"\n"1.5","2.5"\n"0.5","NaN"\n', "x;y;\n1.5;2.5;\n0.5;nan;\n;;\n"]
)
def test_a_spreadsheet_for_each_picture_holds_numbers(text):
    for number in range(3):
        save_picture(f"d/p{number}.png", np.zeros((8, 8), np.uint8))
        write(text, f"d/p{number}.csv")
    data = opened("d")
    values = np.hstack([data[name][0].ravel() for name in data if data[name].dtype.kind == "f"])
    np.testing.assert_array_equal(values, [1.5, 2.5, 0.5, np.nan])
