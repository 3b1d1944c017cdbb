"""Merge, Normalise, Export TFRecords and the suggested action."""

import os
import shutil
from pathlib import Path

import numpy as np
import platformdirs
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import npylens
from gui.clicks import choose, click, dialog, press
from gui.converting import job_lines, type_into, use_tool
from npylens_gui.convert.commands import NextBox
from npylens_resources import SAMPLE
from support import assert_same, contents, pictures

pytest_plugins = ["gui.job_fixtures"]
pytestmark = pytest.mark.usefixtures("commands")

IMAGES = pictures(30, 8, 8, 3)


def write_shards():
    os.mkdir("shards")
    for number, part in enumerate(np.array_split(IMAGES, 12)):
        np.save(f"shards/{number}.npy", part)


def test_the_commands_wait_for_data(commands, open_arrays):
    assert not any(command.isEnabled() for command in commands.actions.values())
    open_arrays(x=IMAGES)
    assert all(command.isEnabled() for command in commands.actions.values())


def test_ctrl_e_and_enter_export_even_before_the_plan_is_there(window, open_arrays, settle):
    open_arrays(x=IMAGES, y=np.arange(30) % 3)
    press("Ctrl+E")
    assert dialog().planner.busy
    QTest.keyClick(dialog(), Qt.Key.Key_Return)
    settle()
    written = npylens.open("x_tfrecords")
    assert_same(written["x"][:], IMAGES)
    assert_same(written["y"][:], np.arange(30) % 3)
    assert dialog() is None
    assert "Wrote 30 rows" in job_lines(window)[0].status.text()


def test_merge_shows_its_output_and_writes_it_beside_the_folder(
    window, open_paths, planned, settle
):
    write_shards()
    open_paths("shards")
    use_tool(window, "Merge")
    merge = planned()
    facts = dict(merge.facts.lines)
    assert facts["shards"] == "30×8×8×3 uint8"
    assert facts["Disk"].startswith("5.89 kB of ")
    assert merge.output.path.text() == os.path.abspath("shards_merged.npy")
    click(merge.confirm)
    settle()
    assert_same(np.load("shards_merged.npy"), IMAGES)
    assert os.path.getsize("shards_merged.npy") == 5888


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("Unit", IMAGES / 255),
        ("Symmetric", IMAGES / 127.5 - 1),
        ("Standard", (IMAGES - IMAGES.mean((0, 1, 2))) / IMAGES.std((0, 1, 2))),
        ("Divide", IMAGES / 4),
    ],
)
def test_normalise(window, open_arrays, planned, settle, method, expected):
    open_arrays(x=IMAGES)
    scaling = use_tool(window, "Normalise").scaling
    texts = map(scaling.method.itemText, range(scaling.method.count()))
    choose(scaling.method, next(text for text in texts if text.startswith(method)))
    choose(scaling.dtype, "float16")
    type_into(scaling.divisor, "4")
    click(planned().confirm)
    settle()
    written = np.load("x_normalised.npy")
    assert written.dtype == np.float16
    np.testing.assert_allclose(written, expected, atol=2e-3)


def test_a_corrected_role_is_used_and_display_levels_are_not(window, open_arrays, planned, settle):
    values = np.random.default_rng(0).normal(np.arange(3)[:, None, None], 1, (20, 3, 3, 3))
    workspace = open_arrays(x=values)
    workspace.set_role("x", "image:chw")
    settle()
    workspace.adjust(levels=(0.0, 0.1))
    method = use_tool(window, "Normalise").scaling.method
    choose(method, method.itemText(method.findData("standard")))
    click(planned().confirm)
    settle()
    mean, std = (figure(values, (0, 2, 3), keepdims=True) for figure in (np.mean, np.std))
    np.testing.assert_allclose(np.load("x_normalised.npy"), (values - mean) / std, atol=1e-5)


def test_marked_rows_are_left_out_of_every_array(window, open_arrays, planned, settle):
    open_arrays(x=IMAGES, y=np.arange(30)).marks.leave_out([0, 7])
    use_tool(window, "Normalise")
    assert "2 left out" in planned().notes.text()
    click(dialog().confirm)
    settle()
    assert_same(np.load("x_normalised/y.npy"), np.delete(np.arange(30), [0, 7]))


def test_an_existing_output_is_replaced_only_on_request(window, open_arrays, planned, settle):
    open_arrays(x=IMAGES)
    for name in ("old.npy", "other.npy"):
        np.save(name, [1])
    merge = use_tool(window, "Merge")
    type_into(merge.output.path, "other.npy")
    QTest.keyClick(merge, Qt.Key.Key_Return)
    assert "already exists" in planned().problem.text()
    assert "--" not in merge.problem.text()
    assert not merge.confirm.isEnabled()
    click(merge.output.overwrite, merge.output.overwrite.rect().center())
    assert planned().confirm.isEnabled()
    type_into(merge.output.path, "old.npy")
    assert not planned().confirm.isEnabled()
    click(merge.output.overwrite, merge.output.overwrite.rect().center())
    click(planned().confirm)
    settle()
    assert_same(np.load("old.npy"), IMAGES)
    assert np.load("other.npy").tolist() == [1]


def test_an_input_cannot_be_the_output(window, open_arrays, planned):
    open_arrays(x=IMAGES)
    type_into(use_tool(window, "Normalise").output.path, "x.npy")
    assert "would replace the input" in planned().problem.text()
    assert not dialog().confirm.isEnabled()
    assert not dialog().output.overwrite.isVisible()


def test_unequal_lengths_are_refused_until_the_user_picks(window, open_arrays, planned, settle):
    open_arrays(x=IMAGES, y=np.arange(29))
    export = use_tool(window, "Export TFRecords")
    assert "differ in length" in planned().problem.text()
    QTest.keyClick(export.pick, Qt.Key.Key_Space)
    click(planned().confirm)
    settle()
    assert list(npylens.open("x_tfrecords")) == ["x"]


def test_the_suggested_action_starts_with_one_click(window, open_paths, settle):
    write_shards()
    open_paths("shards")
    box = window.findChild(NextBox)
    assert box.button.text() == "Merge"
    click(box.button)
    click(box.button)
    settle()
    assert len(job_lines(window)) == 1
    assert_same(np.load("shards_merged.npy"), IMAGES)
    assert box.sentence.text() == "shards_merged.npy is written."
    click(box.button)
    settle()
    assert window.workspace.sources[0].path.endswith("shards_merged.npy")
    assert box.button.text() == "Normalise"


def test_a_suggestion_that_cannot_run_says_why(window, open_arrays, planned, monkeypatch):
    open_arrays(x=IMAGES)
    full = shutil.disk_usage(".")._replace(free=1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    click(window.findChild(NextBox).button)
    assert "too little disk space" in planned().problem.text()
    assert os.listdir() == ["x.npy"]


def test_the_sample_is_converted_into_the_documents_folder(window, settle):
    before = contents(SAMPLE.parent / "sample"), sorted(os.listdir(SAMPLE.parent))
    window.workspace.open_sample()
    settle()
    click(window.findChild(NextBox).button)
    settle()
    output = Path(platformdirs.user_documents_dir(), "sample_normalised")
    assert_same(np.load(output / "image.npy"), np.load(SAMPLE / "images.npy") / np.float32(255))
    assert (contents(SAMPLE), sorted(os.listdir(SAMPLE.parent))) == before


def test_pictures_of_zeros_and_ones_are_not_divided_by_255(window, open_arrays, planned, settle):
    open_arrays(x=IMAGES % 2)
    assert window.findChild(NextBox).button.text() == "Export TFRecords"
    use_tool(window, "Normalise")
    click(planned().confirm)
    settle()
    assert_same(np.load("x_normalised.npy"), (IMAGES % 2).astype(np.float32))


def test_a_saved_over_file_is_refused_before_the_job_starts(window, open_arrays, planned):
    open_arrays(x=IMAGES)
    np.save("x.npy", IMAGES[:5])
    use_tool(window, "Export TFRecords")
    assert "changed on disk" in planned().problem.text()
