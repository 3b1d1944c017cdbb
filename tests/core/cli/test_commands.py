import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import npylens
from npylens.base.shells import SHELLS
from npylens.conversion.recipe import load_recipe
from npylens.conversion.recipe_text import as_command, as_python, loader_code
from npylens.formats.npy import writer as npy
from npylens.storage import durable as disk
from support import assert_same, cli, contents, in_shell, pictures, refusal, saved, sparse


@pytest.mark.parametrize("advise", {False, disk._CAN_ADVISE})
@pytest.mark.parametrize("workers", [1, 3])
def test_merging_gives_the_bytes_of_np_save(monkeypatch, workers, advise):
    monkeypatch.setattr(npy, "PIECE_BYTES", 5000)
    monkeypatch.setattr(disk, "_CAN_ADVISE", advise)
    monkeypatch.setattr(disk, "_ADVISE_BYTES", 1000)
    monkeypatch.setattr(disk, "_SYNC_BYTES", 1000)
    whole = pictures(300, 9, 9)
    os.mkdir("parts")
    for number, part in enumerate(np.array_split(whole, 23)):
        np.save(f"parts/{number}.npy", part)
    cli("convert", "parts", "-o", "merged.npy", "--workers", workers)
    assert Path("merged.npy").read_bytes() == Path(*saved(expected=whole)).read_bytes()
    assert sorted(os.listdir()) == ["expected.npy", "merged.npy", "merged.npylens.json", "parts"]


@pytest.mark.filterwarnings("ignore:Stored array in format")
@pytest.mark.parametrize(
    "array",
    [
        np.zeros((0, 3)),
        np.zeros((3, 0), "i2"),
        np.array(["a", "größe"]),
        np.array(["2020-01-01", "NaT"], "M8[D]"),
        np.array([(1, 2.5)], np.dtype([("€", "u1"), ("b", ">f8")], align=True)),
        np.asfortranarray(pictures(7, 5, 3).astype(">u2")),
    ],
    ids=lambda array: str(array.dtype),
)
def test_any_array_survives_a_copy(array):
    cli("convert", *saved(x=array), "-o", "out")
    assert_same(np.load("out/x.npy"), array)
    cli("verify", "out", "--values")


def test_info_gives_the_costs_of_a_huge_file_at_once():
    sparse("x.npy", (1_500_000, 150, 150, 3))
    facts = json.loads(cli("info", "x.npy", "--json")[0])["columns"]["x"]
    assert (facts["shape"], facts["dtype"], facts["role"]) == (
        [1_500_000, 150, 150, 3],
        "uint8",
        "image",
    )
    assert (facts["bytes"], facts["bytes_float64"]) == (101_250_000_000, 810_000_000_000)
    assert "405 GB" in cli("info", "x.npy")[0]


def test_the_plan_of_dense_windows_points_to_the_loader(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(0, 0, 10**11))
    sparse("table.npy", (500_000, 18), "f8")
    job = "convert x=table.npy::0:17 y=table.npy::17 --window 9600 --target y -o out --dry-run"
    job = [*job.split(), "--reshape", "x=96,10,10,17"]
    assert "4,905×96×10×10×17 float64" in cli(*job, "--stride", 100)[0]
    plan, message = cli(*job, code=1)
    assert "640 GB" in plan and "to_tf" in plan and "too little disk" in message
    assert os.listdir() == ["table.npy"]


def test_options_apply_in_a_fixed_order():
    x = pictures(20, 12)
    cli(
        "convert",
        "--dtype",
        "x=float64",
        "--divide",
        "x=7",
        *saved(x=x),
        "--rows",
        "2:5",
        "-o",
        "a.npy",
    )
    assert_same(np.load("a.npy"), x[2:5] / 7)


def test_a_recipe_its_command_and_its_python_write_the_same_bytes():
    folder = Path("it's $a [dir]=1")
    folder.mkdir()
    np.save(folder / "x.npy", pictures(90, 48))
    np.save(folder / "y.npy", np.array(["a,b", 'say "c"', "$(d)"] * 30))
    options = """--rows 3: --leave-out 9,10 --drop duplicate
        --split train=0.75,val=0.25 --stratify y
        --balance y --per-class 9 --reshape x=3,4,4 --transpose x=1,2,0 --flip-channels x --seed 4
        --normalize x=standard --dtype x=float16 --one-hot y --shuffle --to tfrecord --shards 2
        --gzip --role x=image:chw:3x4x4 --save-recipe job.json -o out"""
    cli("convert", folder, "--keep", 'y="a,b",$(d)', *options.split())
    expected, recipe = contents("out"), load_recipe(Path("job.json"))
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    for again in (
        lambda: cli("run", "../job.json"),
        lambda: exec(as_python(recipe)),
        lambda: in_shell(as_command(recipe, SHELLS[-1])),
    ):
        shutil.rmtree("../out")
        again()
        assert contents("../out") == expected
    names = {}
    exec(loader_code(recipe, "x", "y"), names)
    assert [tuple(part.shape) for part in next(iter(names["batches"]))] == [(18, 4, 4, 3), (18, 2)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "Upgrade npylens"),
        ({"step": []}, "unknown field"),
        ({"steps": [{"step": "blur"}]}, "'blur'"),
        ({"steps": [{"step": "window", "size": 2, "strid": 2}]}, "'strid' has no meaning"),
        ({"steps": [{"step": "window", "size": "two"}]}, "mistake in the window step"),
        ({"sources": [{"path": "p.npy"}], "options": {"trust_pickle": True}}, "--trust-pickle"),
    ],
)
def test_a_faulty_recipe_is_refused(change, message):
    saved(x=np.arange(9), p=np.array([{"a": 1}]))
    recipe = {"format_version": 1, "sources": [{"path": "x.npy"}], "output": {"path": "out"}}
    Path("job.json").write_text(json.dumps(recipe | change))
    assert message in refusal("run", "job.json")


def test_column_names_cannot_leave_the_output_folder():
    saved(x=np.arange(3))
    npylens.convert({"../up": "x.npy", "con": "x.npy"}, "out")
    assert sorted(os.listdir("out")) == ["%2E.%2Fup.npy", "%63on.npy", "npylens.json"]
    assert list(npylens.open("out")) == ["../up", "con"]
    assert "only in case" in refusal("convert", "a=x.npy", "A=x.npy", "-o", "other")


def test_check_lists_findings_and_strict_fails():
    x = pictures(40, 8, 8)
    cli("check", *saved(x=x), "--strict")
    x[30] = x[2]
    saved(x=x, test=x[[5]])
    findings = json.loads(cli("check", "x.npy", "--against", "test.npy", "--json")[0])["findings"]
    assert {f["kind"]: f["rows"] for f in findings} == {"leak": [5], "duplicate": [2, 30]}
    assert "--drop duplicate" in cli("check", "x.npy", "--strict", code=1)[0]


@pytest.mark.parametrize(
    "options", ["--rows 5", "--stride 2", "--normalise x=big", "--split train", "--dtype x", "--no"]
)
def test_wrong_usage_exits_2(options):
    assert "Usage:" in cli("convert", "x.npy", "-o", "out", *options.split(), code=2)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.npy -o out", "missing.npy"),
        ("x.npy short.npy -o out", "short: 2 rows"),
        ("a=x.npy b=x.npy -o out.npy", "can hold one array"),
        ("x.npy -o out --gzip", "--to tfrecord"),
        ("x.npy -o short.npy", "already exists"),
        ("x.npy -o short.npy/below", "is not a folder"),
        ("x.npy -o out --save-recipe x.npy", "is not a recipe"),
    ],
)
def test_a_refusal_leaves_everything_as_it_was(arguments, message):
    saved(x=np.arange(3), short=np.arange(2))
    before = contents(".")
    assert message in refusal("convert", *arguments.split())
    assert contents(".") == before


def test_an_output_named_for_another_format_is_refused():
    assert "does not write .npz" in refusal("convert", *saved(x=np.arange(3)), "-o", "a.npz")


def test_a_recipe_can_be_saved_in_a_new_folder():
    cli("convert", *saved(x=np.arange(3)), "-o", "out", "--save-recipe", "new/r.json")
    assert load_recipe(Path("new/r.json")).output.path.endswith("out")
