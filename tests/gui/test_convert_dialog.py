"""Convert…: steps, the preview, the plan, recipes and copies."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import npylens
from gui.clicks import choose, click, dialog, press_button
from gui.converting import add_step, clipboard, job_lines, pick_from, type_into, use_tool
from npylens.app.drafts.step_fields import KINDS
from npylens.formats.open_options import OpenOptions
from support import assert_same, cli, contents, in_shell, pictures

pytest_plugins = ["gui.job_fixtures"]
pytestmark = pytest.mark.usefixtures("commands")

IMAGES, LABELS = pictures(40, 8, 8, 3), np.arange(40) % 4


@pytest.fixture
def convert(window, open_arrays, planned):
    open_arrays(x=IMAGES, y=LABELS)
    use_tool(window, "Convert…")
    return planned()


def steps_of(convert):
    return [convert.steps.list.item(at).text() for at in range(convert.steps.list.count())]


def test_every_step_can_be_added_and_removed(convert, planned):
    for kind in KINDS.values():
        add_step(convert, kind.title)
        assert list(convert.steps.controls) == [field.name for field in kind.fields]
    assert [text.split(":")[0] for text in steps_of(convert)] == [k.title for k in KINDS.values()]
    for _ in KINDS:
        click(convert.steps.remove)
    assert not steps_of(convert)
    assert planned().confirm.isEnabled()


def test_the_preview_shows_the_rows_that_are_then_written(convert, planned, settle):
    add_step(convert, "Shuffle")
    add_step(convert, "Flip channels")
    add_step(convert, "Split", fractions="train=0.75, val=0.25")
    planned()
    before, after = convert.comparison.before.drawn.page, convert.comparison.after.drawn.page
    assert dict(convert.facts.lines)["Rows"] == "train 30 · val 10"
    assert_same(after.atlas, before.atlas[..., [2, 1, 0, 3]])
    click(convert.confirm)
    settle()
    written = np.load("x_converted/train/x.npy")
    assert before.rows.tolist() != sorted(before.rows)
    assert_same(written[: len(before.rows)], IMAGES[before.rows][..., ::-1])


def test_a_mistake_is_named_and_can_be_corrected(convert, planned):
    add_step(convert, "Reshape", shape="8, eight")
    assert "Reshape: “8, eight” cannot be read" in planned().problem.text()
    assert not convert.confirm.isEnabled()
    type_into(convert.steps.controls["shape"], "7, 24")
    assert "These would fit: 8,24" in planned().problem.text()
    type_into(convert.steps.controls["shape"], "8, 24")
    assert planned().confirm.isEnabled()
    assert convert.comparison.table.item(0, 3).text() == "40×8×24 uint8"


def test_the_draft_outlives_the_dialog_but_not_its_files(window, convert, planned, open_arrays):
    add_step(convert, "Shuffle")
    type_into(convert.options.seed, "7")
    press_button(convert, "Close")
    again = use_tool(window, "Convert…")
    assert (steps_of(again), again.options.seed.text()) == (["Shuffle"], "7")
    press_button(again, "Close")
    open_arrays(other=IMAGES)
    assert not steps_of(use_tool(window, "Convert…"))


def test_copies_and_the_saved_recipe_give_the_same_bytes(convert, planned, settle, pick_file):
    add_step(convert, "Normalise")
    choose(convert.steps.controls["method"], "standard")
    add_step(convert, "Split")
    choose(convert.steps.controls["stratify"], "y")
    add_step(convert, "Keep classes", values="0, 1, 3")
    add_step(convert, "One-hot")
    choose(convert.options.format, "TFRecords")
    type_into(convert.options.shards, "2")
    QTest.keyClick(convert.options.gzip, Qt.Key.Key_Space)
    type_into(convert.options.seed, "5")
    type_into(convert.options.output.path, "it's out")
    copied = {}
    for what in ("Command", "Python", "Loader"):
        for_cmd = what == "Command" and os.name == "nt"
        pick_from(convert.copy, "Command for cmd" if for_cmd else what)
        planned()
        copied[what] = clipboard()
    pick_file("job.json")
    click(convert.save)
    click(planned().confirm)
    settle()

    written = contents("it's out")
    assert "data-train.tfrecord-00001-of-00002" in written
    assert json.loads(written["npylens.json"])["gzip"]
    for number, repeat in enumerate(
        (
            lambda: in_shell(copied["Command"]),
            lambda: exec(copied["Python"], {}),
            lambda: cli("run", "job.json"),
        )
    ):
        os.rename("it's out", f"earlier{number}")
        repeat()
        assert contents("it's out") == written
    exec(copied["Loader"], variables := {})
    x, y = next(iter(variables["batches"]))
    assert (x.shape, y.shape) == ((24, 8, 8, 3), (24, 4))


@pytest.mark.parametrize(
    ("answer", "output", "expected"),
    [
        ("Open its files", "theirs.npy", IMAGES[:20] // 2),
        ("Use its steps here", "x_converted/x.npy", IMAGES),
    ],
)
def test_a_recipe_for_other_files(convert, planned, settle, pick_file, answer, output, expected):
    np.save("other.npy", IMAGES[:20] // 2)
    arguments = "x=other.npy", "--rows=3:9", "-o", "theirs.npy", "--save-recipe=job.json"
    cli("convert", *arguments, "--dry-run")
    pick_file("job.json")
    press_button(convert, "Load recipe…")
    settle()
    press_button(dialog(), answer)
    assert steps_of(planned()) == ["Range of rows: from 3 up to 9"]
    click(convert.confirm)
    settle()
    assert_same(np.load(output), expected[3:9])


def test_a_file_that_is_no_recipe(convert, settle, pick_file):
    Path("notes.json").write_text("{")
    pick_file("notes.json")
    press_button(convert, "Load recipe…")
    settle()
    assert "notes.json" in dialog().message.text()


def test_marked_rows_are_a_step_that_can_be_removed(window, open_arrays, planned):
    workspace = open_arrays(x=IMAGES)
    workspace.marks.leave_out([1, 2, 3])
    convert = use_tool(window, "Convert…")
    add_step(convert, "Range of rows", start="20")
    assert steps_of(planned()) == ["Your changes: 3 left out", "Range of rows: from 20"]
    assert dict(convert.facts.lines)["Rows"] == f"{len(IMAGES) - 23}"
    convert.steps.list.setCurrentRow(0)
    click(convert.steps.remove)
    assert dict(planned().facts.lines)["Rows"] == f"{len(IMAGES) - 20}"
    assert not workspace.marks.left_out


def test_windows_from_slices_of_a_table(window, open_paths, planned, qtbot):
    with open("table.npy", "wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (500_000, 18)}
        np.lib.format.write_array_header_1_0(file, header)
        file.truncate(file.tell() + 500_000 * 18 * 8)
    open_paths("table.npy")
    convert = use_tool(window, "Convert…")
    press_button(convert, "Slice into arrays…")
    assert [(n.text(), p.text()) for n, p in dialog().lines] == [("x", "0:17"), ("y", "17")]
    qtbot.waitUntil(dialog().confirm.isEnabled)
    click(dialog().confirm)
    planned()
    add_step(convert, "Reshape", shape="96,10,10,17")
    add_step(convert, "Window", size="9,600")
    assert "640 GB" in planned().notes.text()
    type_into(convert.steps.controls["stride"], "100")
    table = planned().comparison.table
    shapes = [table.item(row, 3).text() for row in range(2)]
    assert shapes == ["4,905×96×10×10×17 float64", "4,905 float64"]
    assert dict(convert.facts.lines)["Batch"] == "41.8 MB for 32 rows"


def test_slides_are_balanced_shuffled_and_saved(window, open_paths, planned, settle):
    os.mkdir("tiles")
    labels = (np.arange(40) % 4 == 0).astype(int)
    for row, image in enumerate(IMAGES):
        Image.fromarray(image).save(f"tiles/t{row}.tif")
    Path("labels.csv").write_text(
        "id,label\n" + "".join(f"t{n},{v}\n" for n, v in enumerate(labels))
    )
    open_paths("labels.csv", "tiles", options=OpenOptions(id="id"))
    convert = use_tool(window, "Convert…")
    add_step(convert, "Balance")
    add_step(convert, "Shuffle")
    click(planned().confirm)
    settle()
    written = npylens.open("tiles_converted")
    rows = [int(name[1:]) for name in written["id"][:]]
    assert rows != sorted(rows)
    assert np.bincount(labels[rows]).tolist() == [10, 10]
    assert_same(written["tiles"][:], IMAGES[rows])


def test_the_scheduler_is_empty_and_reaches_the_job(window, convert, planned, settle):
    from distributed import LocalCluster

    press_button(convert, "Advanced")
    assert convert.options.scheduler.isVisible()
    assert not convert.options.scheduler.text()
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        type_into(convert.options.scheduler, cluster.scheduler_address)
        click(planned().confirm)
        settle()
    assert "has no workers" in job_lines(window)[0].status.text()


def test_typing_replaces_the_usual_value_of_a_new_step(convert, planned):
    convert.activateWindow()
    planned()
    add_step(convert, "Window")
    QTest.keyClicks(convert.steps.controls["size"], "7")
    assert planned().planner.plan.data["x"].shape[1] == 7
