import numpy as np
import pytest

import npylens
from npylens.app import bars
from support import cli, pictures, refusal, saved


@pytest.fixture(autouse=True)
def bars_at_once(monkeypatch):
    monkeypatch.setattr(bars, "_QUIET_SECONDS", -1)
    monkeypatch.setattr(bars, "_PATIENT_SECONDS", -1)
    saved(x=pictures(8, 8, 8))


def test_a_quiet_success_prints_nothing():
    assert all(cli("convert", "x.npy", "-o", "loud", "--save-recipe", "job.json"))
    for line in "convert x.npy -o a", "run job.json -o b", "verify b", "show x.npy -o c.png":
        assert cli(*line.split(), "--quiet") == ("", "")
    assert len(np.load("b/x.npy")) == 8


def test_results_notes_and_errors_stay():
    assert cli("stats", "x.npy", "-q") == (cli("stats", "x.npy")[0], "")
    assert cli("convert", "x.npy", "--seed", 1, "-o", "a", "-q")[1].startswith("Note: --seed")
    assert "--overwrite" in refusal("convert", "x.npy", "-o", "a", "-q")


@pytest.mark.parametrize("quiet", [False, True])
def test_python_can_convert_without_a_bar(monkeypatch, capsys, quiet):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    npylens.convert("x.npy", "out", quiet=quiet)
    assert bool(capsys.readouterr().err) != quiet


@pytest.mark.parametrize("notebook", [False, True])
def test_python_keeps_bars_out_of_a_log(monkeypatch, capsys, notebook):
    monkeypatch.setattr(bars, "_in_notebook", lambda: notebook)
    monkeypatch.setattr(bars, "find_spec", lambda name: None)
    npylens.convert("x.npy", "out")
    npylens.stats(npylens.open("out"))
    assert bool(capsys.readouterr().err) == notebook
