"""A first look shows the rows that the exact opening will begin with, from a few of the files."""

import os
import random
import re
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import npylens
from npylens.app.first_look import Checked, FirstLook, open_all, open_or_look
from npylens.app.visits import Visit
from npylens.base.errors import NpylensError
from npylens.base.file_names import natural_key, naturally_first
from npylens.base.progress import Progress
from npylens.formats import glance
from npylens.formats.archive import members
from npylens.formats.open_options import OpenOptions
from npylens.opening.source import Source
from support import pictures

COUNT, ROWS = 120, 8
IMAGES = pictures(COUNT, 12, 10, 3)


@pytest.fixture(autouse=True)
def few_are_many(monkeypatch):
    sizes = {"MANY_FILES": 100, "FIRST_ROWS": ROWS, "_FIRST_FILES": 2 * ROWS, "_LATER_FILES": 8}
    for name, size in sizes.items():
        monkeypatch.setattr(glance, name, size)


def write(pattern, images=IMAGES):
    for row, image in enumerate(images):
        path = Path(pattern.format(row=row, third=row % 3, many=row % 24, id=f"{row * 7919:x}"))
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(path)


def write_table(path, ending=""):
    rows = np.random.default_rng(0).permutation(COUNT).tolist()
    lines = [f"{row * 7919:x}{ending},{row % 5}\n" for row in rows]
    Path(path).write_text("id,label\n" + "".join(lines))
    return rows


def look_at(*sources, **options):
    visit = Visit(tuple(Source.parse(text).anchored() for text in sources), OpenOptions(**options))
    return visit, open_or_look(visit, None, Progress())


def shown(opened):
    data = opened.scene.dataset
    values = {name: data[name][:ROWS].tolist() for name in data}
    return values, {name: data.entry(name).class_names for name in data}


def assert_begins_alike(*sources, **options):
    visit, look = look_at(*sources, **options)
    assert isinstance(look, FirstLook) and len(look.opened.scene.dataset) == ROWS
    whole = open_all(visit, None, look, Progress())
    assert shown(look.opened) == shown(whole.opened)
    assert whole.places.tolist() == list(range(ROWS))
    assert len(whole.opened.scene.dataset) > 4 * ROWS
    return look.opened.scene


@pytest.mark.parametrize("packed", ["", "zip", "tar"])
@pytest.mark.parametrize(
    "patterns",
    [
        ["in/{row}.png"],
        ["in/c{third}/img{row}.png"],
        ["in/c{many}/{id}.png", "in/c{many}/x{id}.png"],
        ["in/train/c{third}/{id}.png", "in/test/c{third}/t{row}.png"],
    ],
)
def test_it_begins_as_the_whole_does(patterns, packed):
    for pattern in patterns:
        write(pattern)
    assert_begins_alike(shutil.make_archive("all", packed, "in") if packed else "in")


def test_a_zip_with_the_longer_fields_of_large_ones(monkeypatch):
    write("in/c{third}/é{row}.png")
    with monkeypatch.context() as patch:
        patch.setattr(zipfile, "ZIP64_LIMIT", 500)
        shutil.make_archive("all", "zip", "in")
    assert b"PK\6\6" in Path("all.zip").read_bytes()
    monkeypatch.setattr(members, "zip_infos", lambda _: pytest.fail("all were listed"))
    assert np.array_equal(look_at("all.zip")[1].opened.scene.dataset["all"][:], IMAGES[::3][:ROWS])


@pytest.mark.parametrize("seed", range(30))
def test_damage_to_the_list_of_a_zip_is_judged_by_the_check(seed):
    write("in/{row}.png")
    content = bytearray(Path(shutil.make_archive("all", "zip", "in")).read_bytes())
    choices = random.Random(seed)
    for _ in range(1 + seed // 2):
        content[choices.randrange(content.index(b"PK\1\2"), len(content))] = choices.randrange(2)
    Path("all.zip").write_bytes(content)
    with suppress(NpylensError):
        found = look_at("all.zip")[1]
        assert isinstance(found, FirstLook) or len(found.opened.source) > COUNT / 2


@pytest.mark.parametrize("masks", ["in/masks/{row}.png", "in/images/{row}_mask.png"])
def test_masks_come_along(masks):
    write("in/images/{row}.png")
    write(masks, IMAGES[..., 0] // 128)
    assert assert_begins_alike("in").partner


@pytest.mark.parametrize("ending", ["", ".png"])
@pytest.mark.parametrize("sources", [["in"], ["all.zip"], ["x=in/train", "in/labels.csv::label"]])
def test_a_table_gives_the_order(sources, ending):
    write("in/train/{id}.png")
    rows = write_table("in/labels.csv", ending)
    shutil.make_archive("all", "zip", "in")
    scene = assert_begins_alike(*sources, id="id")
    assert np.array_equal(scene.dataset[scene.main][:], IMAGES[rows[:ROWS]])
    assert scene.dataset["label"][:].tolist() == [row % 5 for row in rows[:ROWS]]


def write_shards(pattern, values):
    for number, part in enumerate(np.split(values, len(values) // 2)):
        Path(path := pattern.format(number)).parent.mkdir(parents=True, exist_ok=True)
        np.save(path, part)


@pytest.mark.parametrize("packed", ["", "zip"])
def test_shards_begin_as_the_whole_does(packed):
    images = pictures(2 * COUNT, 12, 10, 3)
    write_shards("in/x/{}.npy", images)
    write_shards("in/y/{}.npy", np.arange(2 * COUNT) % 7)
    scene = assert_begins_alike(shutil.make_archive("all", packed, "in") if packed else "in")
    assert np.array_equal(scene.dataset["x"][:], images[:ROWS]) and "y" in scene.dataset


def test_shards_without_pictures_are_opened_whole():
    write_shards("in/{}.npy", np.arange(2.0 * COUNT))
    assert len(look_at("in")[1].opened.source) == 2 * COUNT


@pytest.mark.parametrize("packed", ["", "zip", "tar"])
@pytest.mark.parametrize("output", [{"to": "images"}, {"shards": COUNT}])
def test_an_own_output_of_many_files_opens(output, packed):
    npylens.convert({"x": IMAGES, "y": np.arange(COUNT) // 60}, "out", quiet=True, **output)
    visit, found = look_at(shutil.make_archive("all", packed, "out") if packed else "out")
    whole = open_all(visit, None, None, Progress())
    assert shown(found.opened) == shown(whole.opened)
    assert np.array_equal(whole.opened.source["x"][:], IMAGES)


def test_later_files_are_not_touched_until_the_check(monkeypatch):
    write("in/{row}.png")
    Path("in/100.png").write_bytes(b"broken")
    touched, stat = [], os.stat
    monkeypatch.setattr(os, "stat", lambda path, **how: touched.append(path) or stat(path, **how))
    visit, look = look_at("in", role={"in": "mask"})
    assert len({path for path in touched if str(path).endswith(".png")}) == 2 * ROWS
    assert "100.png" in open_all(visit, None, look, Progress()).opened.source.notes[0].text


def test_python_stays_exact():
    write("in/{row}.png")
    assert np.array_equal(npylens.open("in")["in"][:], IMAGES)


def test_few_pictures_are_opened_at_once():
    write("in/{row}.png", IMAGES[:99])
    found = look_at("in")[1]
    assert isinstance(found, Checked) and len(found.opened.source) == 99


def test_a_fault_of_the_few_is_judged_by_all():
    write("in/{row}.png")
    for row in range(2 * ROWS):
        Path(f"in/{row}.png").write_bytes(b"broken")
    assert len(look_at("in")[1].opened.source) == COUNT - 2 * ROWS
    with pytest.raises(NpylensError, match="no table has such a column"):
        look_at("in", id="name")


def test_rows_are_found_again_where_the_order_turns_out_otherwise():
    write("in/train/{id}.png")
    rows = write_table("in/labels.csv")
    Path("in/labels.csv").write_text(Path("in/labels.csv").read_text(), "utf-16")
    visit, look = look_at("in")
    whole = open_all(visit, None, look, Progress())
    first = look.opened.scene.dataset[look.opened.scene.main][:]
    assert whole.places.tolist() != list(range(ROWS))
    assert np.array_equal(IMAGES[rows][whole.places], first)


@pytest.mark.parametrize("seed", range(20))
def test_the_first_names_are_those_of_the_whole_order(seed):
    choices = random.Random(seed)
    start = choices.choice(["", "img_", "A1", "x0"])
    letters = choices.choice(["0129", "01aB_", "ab9.", "7İz"])
    names = [start + "".join(choices.choices(letters, k=choices.randrange(6))) for _ in range(200)]

    def words_and_numbers(name):
        pieces = re.split(r"(\d+)", name.lower())
        return [int(piece) if piece.isdigit() else piece for piece in pieces], name

    in_order = sorted(names, key=words_and_numbers)
    assert sorted(names, key=lambda name: (natural_key(name), name)) == in_order
    assert naturally_first(names, 9) == in_order[:9]
