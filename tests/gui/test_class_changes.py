"""Class names, renames and new classes together: the output has what the window showed."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtTest import QTest

import npylens
from gui.clicks import click, dialog, press, use_menu
from gui.converting import use_tool
from npylens.data.classes import label_text
from npylens.formats.open_options import OpenOptions
from npylens_gui.dialogs.role_forms import ClassNamesDialog
from support import pictures, saved

pytest_plugins = ["gui.job_fixtures"]
pytestmark = pytest.mark.usefixtures("commands")

X, Y = pictures(6, 8, 8), np.arange(6) % 3
NAMED = OpenOptions(classes={"y": ("cat", "dog", "emu")})


def texts(data, name):
    return [
        label_text(value, data.entry(flat).class_names)
        for flat in data.flat_names(name)
        for value in data[flat][:].tolist()
    ]


@pytest.fixture
def confirm(window, settle, qtbot):
    """Gives the dialog's refusal, if any."""

    def confirm_it(form):
        click(form.confirm)
        settle()
        refusal = dialog().problem.text() if dialog() else ""
        if dialog():
            click(form.cancel)
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        return refusal

    return confirm_it


@pytest.fixture
def answer(window, confirm, qtbot):
    def answer_it(keys, search, new=""):
        qtbot.waitUntil(lambda: bool(window.workspace.census.counts))
        press(keys)
        QTest.keyClicks(dialog().search, search)
        if new:
            QTest.keyClicks(dialog().new, new)
        return confirm(dialog())

    return answer_it


@pytest.fixture
def name_classes(window, confirm):
    def name_them(column, change):
        form = ClassNamesDialog(window, window.workspace, column)
        form.open()
        form.names.setPlainText("\n".join(change(form.names.toPlainText().split())))
        return confirm(form)

    return name_them


@pytest.fixture
def merged(window, planned, settle):
    def merge():
        form = use_tool(window, "Merge")
        form.output.path.selectAll()
        QTest.keyClicks(form.output.path, "out")
        click(planned().confirm)
        settle()
        return npylens.open("out")

    return merge


@pytest.fixture
def folders(open_paths):
    for row, name in enumerate(("train/cat", "train/dog", "train/emu", "test/dog", "test/fox")):
        Path("set", name).mkdir(parents=True)
        Image.fromarray(X[row]).save(f"set/{name}/a.png")
    return open_paths("set")


def test_adding_a_class_after_a_merge_moves_no_row(open_paths, answer, name_classes, merged):
    workspace = open_paths(*saved(x=X, y=Y), options=NAMED)
    answer("F2", "cat", "dog")
    name_classes("y", lambda names: [*names, "fox"])
    answer("L", "fox")
    expected = ["fox", "dog", "emu", "dog", "dog", "emu"]
    assert texts(workspace.whole, "y") == texts(merged(), "y") == expected


def test_a_name_that_another_class_took_stays_with_it(open_paths, answer, name_classes):
    workspace = open_paths(*saved(x=X, y=Y), options=NAMED)
    answer("F2", "cat", "lion")
    answer("F2", "dog", "cat")
    name_classes("y", lambda names: ["felis", *names[1:]])
    assert texts(workspace.whole, "y")[:3] == ["lion", "cat", "emu"]


def test_class_folders_keep_their_class_in_another_order(folders, answer, name_classes, merged):
    answer("L", "emu")
    assert not name_classes("train_label", lambda names: ["ant", *names[::-1]])
    out = merged()
    assert (
        texts(folders.whole, "label") == texts(out, "label") == ["emu", "dog", "emu", "dog", "fox"]
    )
    assert folders.whole["label"][:].tolist() == out["label"][:].tolist() == [2, 3, 2, 3, 1]


def test_names_that_fit_no_class_folders_are_refused(folders, name_classes):
    assert "List every folder" in name_classes("train_label", lambda names: names[1:])
    assert not folders.keeper.document.class_names


@pytest.mark.parametrize(
    ("labels", "options", "typed", "refusal"),
    [
        (np.eye(3, dtype="f4")[Y], None, ("L", "7"), "from 0 to 2"),
        (Y, None, ("L", "0.5"), "whole number"),
        (Y, NAMED, ("L", "1"), "by its name"),
        (Y - 1, None, ("F2", "-1", "none"), "numbered from 0"),
    ],
)
def test_what_a_column_cannot_hold_is_refused(open_paths, answer, labels, options, typed, refusal):
    workspace = open_paths(*saved(x=X, y=labels), options=options)
    assert refusal in answer(*typed)
    assert not workspace.keeper.document.changes_text


def test_loaded_edits_follow_new_class_names(window, open_paths, name_classes, pick_file, settle):
    options = OpenOptions(classes={"y": ("cat", "dög", "emu")})
    workspace = open_paths(*saved(x=X, y=Y), options=options)
    Path("e.csv").write_text("row,column,value\n0,y,DO\u0308G\n1,y,2\n2,y,1\n", "utf-8")
    pick_file("e.csv")
    use_menu(window, "Edit", "Load edits")
    settle()
    assert not name_classes("y", lambda _: "abc")
    assert texts(workspace.whole, "y")[:4] == ["b", "c", "b", "a"]
