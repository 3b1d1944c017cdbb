"""The choice of format in Export."""

import os
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QLabel, QRadioButton

from gui.clicks import click, dialog, press_button
from gui.converting import job_lines, use_tool
from npylens.formats.writers import WRITERS
from support import cli, contents, pictures

pytest_plugins = ["gui.job_fixtures"]
pytestmark = pytest.mark.usefixtures("commands")


def choose_format(export, title):
    (button,) = (each for each in export.findChildren(QRadioButton) if each.text() == title)
    click(button, QPoint(8, button.height() // 2))


@pytest.mark.parametrize("to", WRITERS)
def test_each_format_is_written_as_by_the_command_line(window, open_arrays, planned, settle, to):
    open_arrays(x=pictures(30, 8, 8, 3), y=np.arange(30) % 3)
    export, written = use_tool(window, "Export TFRecords"), WRITERS[to]
    assert planned().output.path.text() == os.path.abspath("x_tfrecords")
    assert written.purpose in [line.text() for line in export.findChildren(QLabel)]
    choose_format(export, written.title)
    output = Path(planned().output.path.text())
    assert output.name == f"x_{written.ending or 'npy'}"
    click(export.confirm)
    settle()
    cli("convert", "x.npy", "y.npy", "--to", to, "-o", "typed")
    assert contents(output) | {"npylens.json": b""} == contents("typed") | {"npylens.json": b""}
    press_button(job_lines(window)[0], "Loading code")
    assert output.name in dialog().text.toPlainText()


def test_a_format_that_cannot_hold_the_data_says_why(window, open_arrays, planned):
    open_arrays(x=np.ones((30, 5)))
    export = use_tool(window, "Export TFRecords")
    choose_format(export, "Pictures")
    assert "need pictures" in planned().problem.text() and not export.confirm.isEnabled()
    choose_format(export, "TFRecords")
    assert planned().confirm.isEnabled()
