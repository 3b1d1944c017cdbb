"""Rows of varying size in the window."""

import os

import numpy as np
import pytest
from PIL import Image

import npylens
from gui.clicks import click, tile_colour
from gui.converting import use_tool
from support import assert_same

pytest_plugins = ["gui.job_fixtures"]
pytestmark = pytest.mark.usefixtures("commands")

RED = [255, 0, 0]
SIZES = [(20, 80), (80, 20), (40, 40)]


@pytest.fixture
def photos(open_paths):
    os.mkdir("photos")
    for number, size in enumerate(SIZES):
        Image.fromarray(np.full((*size, 3), RED, np.uint8)).save(f"photos/{number}.png")
    return open_paths("photos")


def test_each_photo_keeps_its_proportions(window, photos):
    def covers(place):
        """The tile's left edge, and its top edge."""
        return [tile_colour(window, place, *at) == RED for at in [(0.1, 0.5), (0.5, 0.1)]]

    assert [covers(place) for place in range(3)] == [[True, False], [False, True], [True, True]]


def test_one_click_exports_them_in_their_sizes(window, photos, planned, settle):
    use_tool(window, "Export TFRecords")
    click(planned().confirm)
    settle()
    written = npylens.open("photos_tfrecords")["photos"]
    for row, size in enumerate(SIZES):
        assert_same(written[row], np.full((*size, 3), RED, np.uint8))
