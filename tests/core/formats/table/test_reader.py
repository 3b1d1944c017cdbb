"""Tables as spreadsheets and scripts save them."""

import csv
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.inputs import notes, only, opened, refusal
from npylens import NpylensError
from npylens.formats.table import body
from npylens.formats.table import decoding as table_text
from npylens.storage import cache
from support import assert_same

CLEAN = "id,label,score\n007,chat,0.5\n010,bête,1.25\n011,NA,-3\n"
VALUES = {"id": ["007", "010", "011"], "label": ["chat", "bête", "NA"], "score": [0.5, 1.25, -3]}


def table(text, name="a.csv", encoding="utf-8", **options):
    Path(name).write_bytes(text.encode(encoding))
    data = opened(name, **options)
    data.require_paired()
    return {column: data[column][:].tolist() for column in data}


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.strip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace(".", ",") + ";;\n",
        CLEAN.replace("0.5", '"0,5"').replace("1.25", '"1,25"'),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Export of Monday\n\n" + CLEAN,
        "Export,,\nMonday,2024,\n,,\n" + CLEAN,
        "# made by a script\n# " + CLEAN,
        "Sample,,Result\n" + CLEAN,
        CLEAN.replace("score\n", "score\n,,(points)\n"),
        CLEAN.replace(",chat,", ', "chat" ,'),
    ],
)
def test_layouts_give_the_same_table(text):
    assert table(text) == VALUES


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_encodings_give_the_same_table(encoding):
    assert table(CLEAN, encoding=encoding) == VALUES


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("кошка собака", "cp1251"),
        ("猫 狗 飞机", "gbk"),
        ("γάτα σκύλος", "cp1253"),
        ("Café thé", "cp1252"),
        ("naïve cat", "cp1252"),
        ("°C K", "utf-8"),
        ("猫 犬", "utf-8"),
    ],
)
def test_short_repeated_labels_keep_their_letters(words, encoding):
    labels = words.split() * 25
    text = "id,label\n" + "".join(f"{number},{word}\n" for number, word in enumerate(labels))
    assert table(text, encoding=encoding)["label"] == labels
    assert ("If letters look wrong" in str(opened("a.csv").notes)) == (encoding != "utf-8")


def test_a_letter_far_down_decides_the_encoding():
    assert table("label\n" + "cat\n" * 80_000 + "bête\n", encoding="cp1252")["label"][-1] == "bête"


def test_a_letter_past_the_sample_is_read_as_utf_8_or_refused(monkeypatch):
    monkeypatch.setattr(table_text, "_SAMPLE_BYTES", 1000)
    text = "label\n" + "cat\n" * 3000 + "bête\n"
    assert table(text)["label"][-1] == "bête"
    with pytest.raises(NpylensError, match="not utf-8"):
        table(text, encoding="cp1252")


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "cat\nbig dog\n", {"a": ["cat", "big dog"]}),
        ("a.txt", "tench, a fish\nhen\ncow\n", {"a": ["tench, a fish", "hen", "cow"]}),
        ("a.txt", "3\n1\n", {"a": [3, 1]}),
        ("a.txt", "x.jpg 3\ny.jpg 1\n", {"a_0": ["x.jpg", "y.jpg"], "a_1": [3, 1]}),
        ("a.txt", "# p q\n1 2.5\n3  4\n", {"p": [1, 3], "q": [2.5, 4]}),
        ("a.csv", "cat\ndog\ncat\n", {"a": ["cat", "dog", "cat"]}),
        ("a.csv", "species\ncat\ndog\n", {"species": ["cat", "dog"]}),
        ("a.csv", "x.png,cat\ny.png,dog\n", {"a_0": ["x.png", "y.png"], "a_1": ["cat", "dog"]}),
        ("a.csv", ",label\n0,a\n1,b\n", {"index": [0, 1], "label": ["a", "b"]}),
        ("a.csv", "score\n0,5\n1,25\n", {"score": [0.5, 1.25]}),
        ("a.csv", 'n,m\n"1,234.5",1 000\n2,3\n', {"n": [1234.5, 2], "m": ["1 000", "3"]}),
        ("a.csv", "n;m\n1.234;0,5\n2;3\n", {"n": [1234, 2], "m": [0.5, 3]}),
        ("a.csv", "n,n\n1,2\n", {"n": [1], "n_1": [2]}),
        ("a.csv", f"n\n{2**63 - 1}\n", {"n": [2**63 - 1]}),
        ("a.csv", f"n\n{2**64 + 1}\n", {"n": [str(2**64 + 1)]}),
        ("a.csv", "3,4\n0,1\n", {"a_0": [3, 0], "a_1": [4, 1]}),
        ("a.csv", "0\n0.5\n0.0\n", {"a_0": [0.5, 0]}),
        ("a.csv", '"p","q"\n"7",5,"x"\n', {"index": [7], "p": [5], "q": ["x"]}),
        ("a.csv", "label\nr1,cat\nr2,dog\n", {"index": ["r1", "r2"], "label": ["cat", "dog"]}),
        ("a.csv", "name,2020\nab,1.5\n", {"name": ["ab"], "a_2020": [1.5]}),
        ("a.csv", "file,label\nfile,night\n", {"file": ["file"], "label": ["night"]}),
        ("a.csv", "x.png,\ny.png,cat\n", {"a_0": ["x.png", "y.png"], "a_1": ["", "cat"]}),
        ("a.txt", "#f00\n#0f0\n#00f\n", {"a": ["#f00", "#0f0", "#00f"]}),
        ("a.txt", "y\nn\nn\n", {"a": ["y", "n", "n"]}),
        ("a.txt", '"So" he\n"open\nclose"\n', {"a": ['"So" he', '"open', 'close"']}),
        ("a.tsv", 's\tn\n"Hi\t1\na "b"\t0\n', {"s": ['"Hi', 'a "b"'], "n": [1, 0]}),
        ("a.csv", "label\nNA\nNone\n", {"label": ["NA", "None"]}),
    ],
)
def test_headers_and_types(name, text, expected):
    assert table(text, name) == expected


def test_doubtful_numbers_are_explained():
    assert table("a;b;c\n1,234;1;1\n2,345;;2\n3;NA;x2\n")["a"] == ["1,234", "2,345", "3"]
    data = opened("a.csv")
    assert_same(data["b"][:], [1, np.nan, np.nan])
    assert all(cause in notes(data) for cause in ("1,234 could be", "2 of its rows", "line 4"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('y\n1\n""\n0\n', "Empty rows .* line 3"),
        ('id,tags\na,"1,2"\n', "decimal commas"),
        ("animal,food\ncat,fish\n", "first row .* column names"),
    ],
)
def test_a_guess_is_said(text, said):
    table(text)
    assert re.search(said, notes(opened("a.csv")))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "012,a,b,1\n", "Line 5 .* 4 cells"),
        (CLEAN + "012,do", "Line 5 .*cut off"),
        (CLEAN + '012,"dog,1\n013,cat,2\n', "Line 5 .*quote"),
        (CLEAN + CLEAN, "Line 5 .*repeats the header"),
        (CLEAN + '012,"dog,1\n013,"cat,2\n', "Line 5 .*quote"),
        (CLEAN + "Total,,-1.25\n", "Line 5 .*totals"),
        ("\n\n", "empty"),
    ],
)
def test_faults_name_their_line(text, cause):
    Path("a.csv").write_text(text, "utf-8")
    refusal(cause, "a.csv")


def test_columns_are_picked_by_name_position_or_range():
    table("Label,p,q\na,1,2.5\nb,3,4\n")
    assert only("a.csv::label").tolist() == only("a.csv::0").tolist() == ["a", "b"]
    assert_same(only("a.csv::1:3"), [[1, 2.5], [3, 4]])
    refusal("do not make one array", "a.csv::0:2")


@given(
    st.lists(
        st.tuples(
            st.integers(-(2**63) + 1, 2**63 - 1),
            st.floats(allow_nan=False),
            st.text('ab ,;"\né€', max_size=6).map(lambda text: f"w{text}w"),
        ),
        min_size=1,
        max_size=20,
    )
)
def test_what_the_csv_module_writes_comes_back(monkeypatch, rows):
    monkeypatch.setattr(body, "_FEWEST_CHARACTERS", 10)
    monkeypatch.setattr(body, "_CHARACTERS_A_COLUMN", 1)
    with open("a.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("n", "x", "text"), *rows])
    data = opened("a.csv")
    assert list(zip(*(data[name][:].tolist() for name in data), strict=True)) == rows


def test_the_cache_is_bounded_follows_its_source_and_can_be_deleted(monkeypatch):
    monkeypatch.setattr(cache, "_folder", lambda: os.makedirs("kept", exist_ok=True) or "kept")
    monkeypatch.setattr(cache, "MOST_ENTRIES", 2)
    for number in range(6):
        assert table(f"n\n{number}\n") == {"n": [number]}
    assert len(os.listdir("kept")) <= 2
    column = opened("a.csv")["n"]
    for entry in Path("kept").iterdir():
        entry.write_bytes(b"damaged entry")
    assert column[0] == 5
    shutil.rmtree("kept")
    assert column[0] == 5


def test_a_quoted_list_does_not_turn_decimals_into_thousands():
    assert table('w,tags\n1.234,"2,5"\n2.500,"1,3"\n')["w"] == ["1.234", "2.500"]
    assert "could be a decimal" in notes(opened("a.csv"))


def test_removed_thousands_marks_are_named():
    assert table("id,n\na,16'100\nb,3\n")["n"] == [16100, 3]
    assert "16'100 is 16100" in notes(opened("a.csv"))


def test_a_first_row_of_missing_values_is_data_if_others_are_missing_too():
    assert_same(table("a,b\n-,-\n1,2\n-,4\n")["b"], [np.nan, 2, 4])


def test_shards_of_whole_numbers_join_shards_of_decimals_if_nothing_is_rounded():
    Path("1.csv").write_text("v\n0.5\n1.5\n")
    Path("0.csv").write_text("v\n1\n2\n")
    assert_same(only("*.csv"), [1, 2, 0.5, 1.5])
    Path("0.csv").write_text(f"v\n1\n{2**53 + 1}\n")
    refusal("without changing values", "*.csv")
