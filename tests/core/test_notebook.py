"""Working from Python alone: arrays as sources, figures as dicts, and converting a Dataset."""

import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import npylens
from manual import follow
from npylens.app import bars
from npylens.conversion import run
from support import assert_same, cli, contents, pictures, saved

X, Y = pictures(60, 8, 8), np.arange(60) % 3
STEPS = [npylens.Split({"train": 0.5, "val": 0.5}), npylens.Normalise("x", "standard")]
VIEWS = {
    "whole": lambda a: a,
    "stepped": lambda a: a[::-2],
    "turned": lambda a: a.T,
    "plain": lambda a: np.asarray(a)[1:, ..., :1],
}


def manifest(folder):
    return json.loads(Path(folder, "npylens.json").read_text())


@given(
    arrays.arrays(
        st.sampled_from(["u1", ">i4", "f2", "?", "U3", "c8"]),
        arrays.array_shapes(min_dims=2, min_side=2),
    ),
    st.sampled_from(list(VIEWS)),
    st.booleans(),
)
def test_any_view_of_an_array_or_a_map_reads_as_numpy_does(tmp_path_factory, whole, view, mapped):
    expected = VIEWS[view](whole).copy()
    if mapped:
        np.save(path := tmp_path_factory.mktemp("map") / "a.npy", whole)
        whole = np.load(path, mmap_mode="r")
    column = npylens.open(VIEWS[view](whole))["x"]
    for each in column, pickle.loads(pickle.dumps(column)):
        for rows in slice(None), [-1, 0, 0]:
            got = each[rows]
            assert_same(got, expected[rows])
            assert got.flags.c_contiguous and type(got) is np.ndarray
            assert not np.shares_memory(got, whole)


def test_arrays_and_files_open_together_with_roles_and_splits():
    saved(labels=Y)
    data = npylens.open({"x": X, "y": "labels.npy", "w": [0.5] * 60})
    assert [data.entry(name).role.kind for name in data] == ["image", "class", "vector"]
    assert list(npylens.open(X, Y)) == ["x", "y"]
    split = npylens.open({"x_train": X, "y_train": Y, "x_test": X[:5], "y_test": Y[:5]})
    assert_same(split.split("test")["x"][:], X[:5])


def test_lists_give_text_and_rows_that_vary():
    words = np.array(["a", "é"], object)
    data = npylens.open({"word": words, "x": [[1, 2, 3], []], "same": [X[0], X[1]]})
    assert data["x"].row_shape == (None,)
    batch = next(iter(npylens.to_numpy(data)))
    assert_same(batch["x"], [[1, 2, 3], [0, 0, 0]])
    assert_same(batch["word"], ["a", "é"])
    assert_same(batch["same"], X[:2])


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (["cat", float("nan")], "holds float, str"),
        ([1, None], "holds NoneType, int"),
        (np.ma.masked_equal(Y, 0), "masked values"),
    ],
)
def test_what_numpy_would_change_in_silence_is_refused(source, said):
    with pytest.raises(npylens.NpylensError, match=said):
        npylens.open({"y": source})


def test_a_map_goes_to_workers_as_a_path_unless_its_file_holds_other_values():
    large = pictures(100, 100, 100)
    saved(x=large, other=large // 2)
    assert len(pickle.dumps(npylens.open(np.load("x.npy", "r")[3:])["x"])) < 2000
    private, stale = np.load("x.npy", "c"), np.load("x.npy", "r")
    private[1] = 7
    column = npylens.open(private)["x"]
    assert (column[:][1] == 7).all() and (pickle.loads(pickle.dumps(column))[1] == 7).all()
    if os.name != "nt":
        os.replace("other.npy", "x.npy")
        assert_same(pickle.loads(pickle.dumps(npylens.open(stale)["x"]))[:], large)


@pytest.mark.skipif(os.name == "nt", reason="Windows refuses to cut a mapped file")
def test_a_mapped_file_is_not_written_over_and_may_be_cut_without_a_crash():
    saved(x=pictures(100, 100, 100))
    data = npylens.open(np.load("x.npy", "r"))
    with pytest.raises(npylens.NpylensError, match="input"):
        npylens.convert(data, "x.npy", overwrite=True)
    saved(x=X[:1])
    with pytest.raises(npylens.NpylensError, match="was cut"):
        data["x"][50:]


def test_stats_and_check_are_what_json_prints():
    x = X.copy()
    x[7] = x[4]
    paths, test = saved(x=x, y=Y), saved(x_test=x[10:12])
    data, other = npylens.open(*paths), npylens.open(*test)
    assert npylens.stats(data) == json.loads(cli("stats", *paths, "--json")[0])
    printed = json.loads(cli("check", *paths, "--against", *test, "--json")[0])
    assert npylens.check(data, against=other) == printed
    assert {"duplicate", "leak"} <= {finding["kind"] for finding in printed["findings"]}
    train = npylens.apply(npylens.open(x, Y), STEPS).split("train")
    assert npylens.stats(train)["columns"]["x"]["std"] == pytest.approx(1)


def test_a_dataset_converts_as_its_sources_and_steps_would(monkeypatch):
    paths = saved(x=X, y=Y)
    npylens.convert(paths, "plain", steps=STEPS, seed=4)
    ready = npylens.apply(npylens.open(*paths), STEPS, seed=4)
    os.mkdir("elsewhere")
    monkeypatch.chdir("elsewhere")
    npylens.convert(ready, "out")
    assert contents("out") == contents("../plain")
    npylens.verify("out", values=True)


def test_a_dataset_that_no_recipe_describes_is_written_as_it_is():
    ready = npylens.apply(npylens.open(*saved(x=X, y=Y)), STEPS)
    for name, data in {"val": ready.split("val"), "held": npylens.open(X, Y)}.items():
        npylens.convert(data, name, steps=[npylens.Divide("x", 2)])
        np.testing.assert_allclose(npylens.open(name)["x"][:], data["x"][:] / 2)
        npylens.verify(name)
        with pytest.raises(npylens.NpylensError, match="Dataset in Python"):
            npylens.verify(name, values=True)
    assert [step["step"] for step in manifest("val")["fitted"]] == ["normalise", "divide"]
    npylens.convert(X, "bare.npy")
    assert_same(np.load("bare.npy"), X)


def test_a_job_from_arrays_resumes_only_with_the_same_values(monkeypatch):
    def convert(x, output):
        npylens.convert(npylens.apply(npylens.open(x, Y), STEPS), output)

    def stop(*_):
        raise KeyboardInterrupt

    convert(X, "whole")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(run._Run, "_commit", stop)
        convert(X, "out")
    shutil.copytree("out", "other")
    with pytest.raises(npylens.NpylensError, match="cannot be resumed"):
        convert(X[::-1], "other")
    monkeypatch.setattr(run, "_write_piece", stop)
    convert(X.copy(), "out")
    assert contents("out") == contents("whole")


def test_only_long_work_shows_a_bar(monkeypatch, capsys):
    data = npylens.open(X, Y)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setattr(bars, "_PATIENT_SECONDS", 1000)
    npylens.convert(data, "quick")
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(bars, "_PATIENT_SECONDS", -1)
    npylens.stats(data)
    npylens.convert(data, "slow")
    said = capsys.readouterr().err
    assert "Measuring x" in said and "Writing" in said


def test_the_examples_in_the_manual_run():
    saved(images=X, labels=Y)
    variables, printed = follow("docs/notebook.md")
    assert variables["mean"] == pytest.approx(X.mean())
    assert len(npylens.open("ready").split("val")) == 6 and "Wrote sheet.png" in printed
