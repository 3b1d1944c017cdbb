"""Suggestions, default names, step forms and loading code: the logic behind the window."""

import os
from pathlib import Path

import numpy as np
import platformdirs
import pytest

import npylens
from npylens import health
from npylens.app.drafts.draft import Draft, Form
from npylens.app.drafts.naming import Naming
from npylens.app.drafts.presets import Subject, one_click, suggest
from npylens.app.drafts.preview import Previewer
from npylens.app.drafts.slicing import usual_parts, with_parts
from npylens.app.drafts.step_fields import KINDS
from npylens.app.loading_code import loading_code, try_loader
from npylens.base.errors import Cancelled
from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.conversion.plan import make_plan
from npylens.conversion.run import run_plan
from npylens.data.pairing import pair_of
from npylens.formats.manifest import read_manifest
from npylens.formats.open_options import OpenOptions
from npylens.formats.writing import Output
from npylens.opening.source import Source
from npylens.steps import STEPS
from support import all_batches, allowed_name, assert_same, needs_tensorflow, pictures, saved

IMAGES = pictures(100, 8, 8)
AWKWARD = ("a, b", ' "c" ', "ü")
EXAMPLES = [
    npylens.Select(AWKWARD),
    npylens.Edits("my edits, 2.csv"),
    npylens.Relabel("y", {"a: b": "c, d", 1: ' "e"'}),
    npylens.RowRange(None, -5),
    npylens.Keep("y", AWKWARD),
    npylens.Where("age >= 18"),
    npylens.LeaveOut((1, 204, 1204)),
    npylens.Drop(("leak", "constant"), ("x=/a,b.npy::0",)),
    npylens.Sample(1.0),
    npylens.Group("patient"),
    npylens.GroupByFile(),
    npylens.Split({"train": 0.75, "val": 0.25}, "y"),
    npylens.Fold(2, 5, "y"),
    npylens.Balance("y", 3),
    npylens.Window(9600, 100, ("y",), 2),
    npylens.Fitted("/earlier"),
    npylens.Combine("x", AWKWARD),
    npylens.Pad("x", (20, 4)),
    npylens.Crop(4, 6),
    npylens.Reshape("x", (96, 100, -1)),
    npylens.Transpose("x", (1, 2, 0)),
    npylens.FlipChannels("x"),
    npylens.PickChannel("x", 2),
    npylens.Divide("x", 0.1 + 0.2, "float16"),
    npylens.Normalise("x", "minmax", "float64"),
    npylens.Encode("y"),
    npylens.OneHot("y"),
    npylens.Cast("x", "uint8"),
    npylens.Shuffle(),
    npylens.Rename({"a=b": "ü, c", "x": "y"}),
]


def subject(*texts):
    whole = npylens.open(*texts)
    sources = tuple(Source.parse(text).anchored() for text in texts)
    return Subject(sources, OpenOptions(), npylens.open(*map(str, sources)), next(iter(whole)))


def default_recipe(opened, action="merge", **more):
    return Naming(opened, action, **more).placed(one_click(opened, action, Output("")))


def default_name(opened, action="merge", **more):
    return os.path.relpath(default_recipe(opened, action, **more).output.path)


@pytest.mark.parametrize(
    ("memory", "action", "words"),
    [(10**9, "normalise", "fits"), (20_000, "export", "32.0 kB"), (5_000, "export", "Too big")],
)
def test_the_suggestion_follows_the_free_memory(memory, action, words):
    suggestion = suggest(subject(*saved(x=IMAGES)), memory)
    assert suggestion.action == action
    assert words in suggestion.sentence


def test_default_names_are_new():
    opened = subject(*saved(x=IMAGES))
    assert default_name(opened, "export") == "x_tfrecords"
    Path("x_merged.npy").touch()
    Path("x_merged_2.npylens.json").touch()
    assert default_name(opened, taken=[Path("x_merged_3.npy").absolute()]) == "x_merged_4.npy"


def test_an_output_never_goes_inside_an_opened_folder():
    os.mkdir("set.v1")
    np.save("set.v1/images.npy", IMAGES)
    np.save("set.v1/labels.npy", np.arange(100))
    assert default_name(subject("set.v1")) == "set.v1_merged"


def test_a_read_only_folder_gives_way_to_documents(monkeypatch):
    opened = subject(*saved(x=IMAGES))
    # Permissions themselves would not stop root.
    monkeypatch.setattr(
        "npylens.app.drafts.naming.can_write_in", lambda path: Path(path) != Path.cwd()
    )
    path = Path(default_recipe(opened).output.path)
    assert path == platformdirs.user_documents_path() / "x_merged.npy"


def test_a_stopped_job_keeps_its_name_until_the_input_changes():
    opened = subject(*saved(x=IMAGES))
    stopping = Progress(lambda status: status.phase == "Writing" and stopping.cancel())
    with pytest.raises(Cancelled):
        run_plan(make_plan(default_recipe(opened), Work()), Work(stopping))
    assert default_name(opened) == "x_merged.npy"
    assert default_name(subject(*saved(x=IMAGES[:9]))) == "x_merged_2.npy"


def test_every_step_survives_its_form():
    assert [type(step) for step in EXAMPLES] == list(KINDS) == list(STEPS)
    for step in EXAMPLES:
        assert Form(type(step), Form.of(step).texts).step() == step


def test_fitted_numbers_last_until_their_step_is_edited():
    form = Form.of(npylens.Normalise("x", "standard", offsets=(1.0,), divisors=(2.0,)))
    assert form.step().offsets == (1.0,)
    assert form.edited("column", "z").step() == npylens.Normalise("z", "standard")


@pytest.mark.parametrize(
    ("step", "field", "text"),
    [
        (npylens.LeaveOut((1,)), "rows", "1,204"),
        (npylens.Divide("x", 2), "by", "127,5"),
        (npylens.Window(2), "size", "1,5"),
        (npylens.Window(2), "size", ""),
        (npylens.Split({"a": 1}), "fractions", "a=0.5, a=0.5"),
    ],
)
def test_a_doubtful_text_is_refused(step, field, text):
    with pytest.raises(npylens.NpylensError, match=KINDS[type(step)].title):
        Form.of(step).edited(field, text).step()


def test_dropping_duplicates_first_does_not_hide_a_conflict():
    images, labels = IMAGES.copy(), np.arange(100) % 2
    images[[10, 21]] = images[[0, 2]]
    opened, draft = subject(*saved(x=images, y=labels)), Draft()
    for kind in ("duplicate", "label_conflict"):
        draft = draft.with_fix(npylens.Drop((kind,)))
    kept = npylens.apply(opened.whole, draft.recipe(opened).steps)
    assert_same(kept["x"][:], np.delete(images, [2, 10, 21], 0))


def test_editing_after_a_drop_does_not_scan_again(monkeypatch):
    images = IMAGES.copy()
    images[5] = 0
    opened, previewer, scans = subject(*saved(x=images)), Previewer(), []
    find = health.rows_to_drop
    monkeypatch.setattr(health, "rows_to_drop", lambda *given: scans.append(1) or find(*given))
    for more in ([], [npylens.Shuffle()]):
        recipe = opened.recipe(Output("out"), [npylens.Drop(("constant",)), *more])
        plan = previewer.plan(recipe, opened.whole, Work())
    assert len(scans) == 1
    real = make_plan(recipe, Work())
    assert (plan.recipe, plan.summary()[:4]) == (real.recipe, real.summary()[:4])
    assert_same(plan.data["x"][:], real.data["x"][:])


def test_a_csv_is_sliced_by_position():
    Path("t.csv").write_text("a,b,c\n1.5,2.5,3\n4.5,5.5,6\n")
    opened = subject("t.csv")
    path = opened.sources[0].path
    sliced = npylens.open(*map(str, with_parts(opened.sources, path, usual_parts(opened, path))))
    assert (sliced["x"][:].tolist(), sliced["y"][:].tolist()) == ([[1.5, 2.5], [4.5, 5.5]], [3, 6])


def test_the_pair_to_train_on():
    ids, labels = np.arange(100).astype(str), np.arange(100) % 2
    assert pair_of(npylens.open(*saved(id=ids, kind=labels, tile=IMAGES))) == ("tile", "kind")
    assert pair_of(npylens.open(*saved(id=ids, tile=IMAGES))) == ("tile", None)
    assert pair_of(npylens.open(*saved(a=labels, b=labels, c=labels))) == (None, None)


@pytest.mark.parametrize("to", ["npy", "tfrecord"])
def test_loading_code_runs_from_any_folder(to, monkeypatch):
    output = Path(allowed_name('it\'s "out"')).absolute()
    split = npylens.Split({"train": 0.7, "val": 0.3})
    npylens.convert(saved(x=IMAGES, y=np.arange(100)), output, steps=[split], to=to)
    monkeypatch.chdir(output.anchor)
    exec(loading_code(output, read_manifest(output)), loaded := {})
    for name, rows in (("batches", 70), ("val_batches", 30)):
        x, y = all_batches(loaded[name])
        assert len(y) == rows
        assert_same(x, IMAGES[y])


@needs_tensorflow
def test_a_loader_that_fails_says_why():
    Path("load.py").write_text("raise OSError('The shard is short.')")
    with pytest.raises(npylens.NpylensError, match="The shard is short") as failure:
        try_loader(Path.cwd(), Progress())
    assert failure.value.details[0].startswith("Traceback")


@needs_tensorflow
def test_a_trial_can_be_cancelled():
    Path("load.py").write_text("import threading; threading.Event().wait()")
    progress = Progress()
    progress.begin = lambda _: progress.cancel()
    with pytest.raises(Cancelled):
        try_loader(Path.cwd(), progress)
