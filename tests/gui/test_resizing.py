"""Pictures of many sizes: each place that speaks of resizing leads to the same dialog."""

import os

import numpy as np
import pytest
from PIL import Image

from gui.clicks import click, dialog, press_button
from gui.converting import use_tool
from support import pictures

pytest_plugins = ["gui.job_fixtures"]
pytestmark = pytest.mark.usefixtures("commands")


@pytest.fixture
def photos(open_paths):
    os.mkdir("photos")
    for number in range(4):
        Image.fromarray(pictures(1, 20 + number, 30)[0]).save(f"photos/{number}.png")
    return open_paths("photos")


def confirm_size(qtbot, settle):
    form = dialog()
    for side in form.sizing.sides:
        side.setValue(16)
    qtbot.waitUntil(form.confirm.isEnabled)
    click(form.confirm)
    settle()


def test_the_notice_resizes_them(window, photos, qtbot, settle):
    press_button(window.tabs.notices, "Resize…")
    confirm_size(qtbot, settle)
    assert photos.whole["photos"].shape == (4, 16, 16)


def test_a_refused_command_resizes_them_and_comes_back(window, photos, planned, qtbot, settle):
    use_tool(window, "Merge")
    assert "“Resize”" in planned().problem.text()
    press_button(dialog(), "Resize…")
    confirm_size(qtbot, settle)
    click(planned().confirm)
    settle()
    assert np.load("photos_merged.npy").shape == (4, 16, 16)
