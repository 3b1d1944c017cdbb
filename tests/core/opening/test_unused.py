"""No option is ignored, and every front end is told the same."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import npylens
from npylens import NpylensError, NpylensWarning
from support import assert_same, cli, pictures, refusal, saved

X = pictures(6, 5)


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        (["--upright"], {"upright": True}),
        (["--encoding", "cp1250"], {"encoding": "cp1250"}),
        (["--trust-pickle"], {"trust_pickle": True}),
        (["--skip-bad"], {"skip_bad": True}),
        (["--raw", "uint8:5"], {"raw": "uint8:5"}),
        (["--seed", "3"], {"seed": 3}),
    ],
)
def test_an_option_that_does_no_harm_gets_a_note(flags, keywords):
    files = saved(x=X)
    assert flags[0] in cli("convert", *files, *flags, "-o", "a.npy")[1]
    with pytest.warns(NpylensWarning, match=f"{next(iter(keywords))}.* changes nothing") as caught:
        npylens.convert(files, "b.npy", **keywords)
    assert [each.filename for each in caught] == [__file__]
    assert_same(np.load("a.npy"), X)
    assert_same(np.load("b.npy"), X)


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        (["--resize", "4,4"], {"resize": (4, 4)}),
        (["--grey"], {"grey": True}),
        (["--raw", "float32:5"], {"raw": "float32:5"}),
        (["--stack"], {"stack": True}),
        (["--folders", "classes"], {"folders": "classes"}),
        (["--cells", "x=text"], {"cells": {"x": "text"}}),
        (["--row-axis", "y=1"], {"row_axis": {"y": 1}}),
        (["--id", "name"], {"id": "name"}),
        (["--gzip"], {"gzip": True}),
        (["--pictures", "png"], {"pictures": "png"}),
    ],
)
def test_an_option_that_cannot_give_what_it_asks_for_is_refused(flags, keywords):
    files = saved(x=X)
    assert flags[0] in refusal("convert", *files, *flags, "-o", "out")
    with pytest.raises(NpylensError, match=next(iter(keywords))):
        npylens.convert(files, "out", **keywords)
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("s3://bucket/out", "URL"),
        ("GS://bucket/out.npy", "URL"),
        ("x.tfrecord", "--to tfrecord"),
        ("x.TFRecords", "--to tfrecord"),
        ("x.h5", ".h5"),
    ],
)
def test_an_output_that_would_mislead_is_refused(output, cause):
    assert cause in refusal("convert", *saved(x=X), "-o", output)
    assert [path.name for path in Path().iterdir()] == ["x.npy"]


def test_python_is_told_of_a_missing_shard():
    Path("d").mkdir()
    for number in 0, 1, 3, 4:
        np.save(f"d/{number}.npy", X)
    with pytest.warns(NpylensWarning, match=r"\b2\b"):
        npylens.open("d")


@pytest.mark.parametrize(
    "command",
    [
        ["stats"],
        ["check"],
        ["convert", "--normalise", "x=standard", "--dtype", "x=float16", "-o", "out"],
    ],
    ids=lambda command: command[0],
)
def test_numpy_says_nothing_of_extreme_values(command):
    values = np.random.default_rng(0).normal(size=(40, 4))
    values[:, 0], values[3, 1], values[4, 2], values[5:7, 3] = np.nan, np.inf, 1e308, -1.7e308
    files = saved(x=values, y=np.array([1 + 2j] * 40))
    done = subprocess.run(
        [sys.executable, "-m", "npylens", command[0], *files, *command[1:]],
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stdout or done.stderr
    assert "Warning" not in done.stderr and "Unexpected" not in done.stderr
