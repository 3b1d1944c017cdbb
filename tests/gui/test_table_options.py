"""The preview of a table, and the choices beside it."""

from pathlib import Path

import pytest

from gui.clicks import choose, click, dialog, press_button, type_into
from npylens_gui.views.reading import ReadAs


@pytest.fixture
def previewed(qtbot, settle):
    """Waits for the preview, and gives its columns by heading."""

    def wait():
        form = dialog()
        qtbot.waitUntil(lambda: not form.outcome.text().startswith("Reading"), timeout=30_000)
        settle()
        grid = form.grid
        return {
            grid.horizontalHeaderItem(at).text(): [
                grid.item(row, at).text() for row in range(min(2, grid.rowCount()))
            ]
            for at in range(grid.columnCount())
        }

    return wait


def test_a_clicked_column_is_previewed_and_opened_as_labels(window, open_paths, settle, previewed):
    Path("a.csv").write_text("n,tags\n1,oak <b>elm\n2,oak\n")
    workspace = open_paths("a.csv")
    press_button(window.findChild(ReadAs), "Table options…")
    form = dialog()
    assert previewed() == {"n\nwhole numbers": ["1", "2"], "tags\ntext": ["oak <b>elm", "oak"]}
    assert form.outcome.text() == "2 rows in 2 columns: comma-separated, with a header, utf-8."
    click(form.grid.viewport(), form.grid.visualItemRect(form.grid.item(0, 1)).center())
    choose(form.kind, "A list of labels")
    assert not form.confirm.isEnabled()
    assert previewed()["tags\n2 labels"] == ["<b>elm · oak", "oak"]
    click(form.confirm)
    settle()
    assert workspace.whole["tags"][:].tolist() == [[1, 1], [0, 1]]


def test_separator_header_and_encoding_change_the_preview(window, open_paths, settle, previewed):
    Path("a.csv").write_bytes("Łódź:1\nKraków:2\n".encode("cp1250"))
    workspace = open_paths("a.csv")
    press_button(window.findChild(ReadAs), "Table options…")
    form = dialog()
    type_into(form.encoding.lineEdit(), "cp12")
    assert previewed() == {} and "no encoding" in form.problem.text()
    assert not form.confirm.isEnabled()
    type_into(form.encoding.lineEdit(), "cp1250")
    choose(form.separator, "Colon")
    choose(form.header, "Column names")
    assert list(previewed().values()) == [["Kraków"], ["2"]]
    choose(form.header, "Data")
    assert list(previewed().values()) == [["Łódź", "Kraków"], ["1", "2"]]
    click(form.confirm)
    settle()
    assert workspace.whole["a_0"][:].tolist() == ["Łódź", "Kraków"]


def test_a_table_that_does_not_open_is_mended_from_its_error(window, open_paths, settle, previewed):
    Path("a.csv").write_text("id,runs\na," + "123456 7 " * 20_000 + "\nb,1 2\n")
    workspace = open_paths("a.csv")
    press_button(window, "Table options…")
    form = dialog()
    assert previewed() == {} and form.column.currentText() == "runs"
    choose(form.kind, "A list of numbers")
    assert previewed()["runs\nlists of numbers"][1] == "[1, 2]"
    click(form.confirm)
    settle()
    assert workspace.whole["runs"][1].tolist() == [1, 2]


def test_the_preview_fits_beside_its_choices_and_notes_name_them(window, open_paths, previewed):
    Path("a.csv").write_text("id,n\n" + "a,1 203\nb,7\n" * 10)
    open_paths("a.csv")
    press_button(window.findChild(ReadAs), "Table options…")
    form = dialog()
    previewed()
    assert "“Each cell is ▸ One number”" in form.notes.text()
    assert form.rect().contains(form.grid.geometry()) and form.grid.width() > 500
    assert form.grid.geometry().bottom() < form.outcome.y()
