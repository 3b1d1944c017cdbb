import base64
import io
import os
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import npylens
from npylens.app.report.lettering import legible
from support import cli, pictures, refusal, saved

COLOURS = np.uint8([[250, 10, 10], [10, 250, 10], [10, 10, 250]])
Y = np.repeat([0, 1, 2], [20, 10, 3])
X = np.broadcast_to(COLOURS[Y, None, None], (33, 8, 8, 3))
MARKUP = '"><script>alert(1)</script><b onclick=x>&amp;'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.pictures = [], [], []
        self.feed(text)
        self.text = "|".join(self.texts)

    def handle_starttag(self, name, attributes):
        self.tags.append((name, dict(attributes)))
        if name == "img":
            file = base64.b64decode(dict(attributes)["src"].split(";base64,")[1])
            self.pictures.append(np.asarray(Image.open(io.BytesIO(file))))

    def handle_data(self, text):
        self.texts.append(text)


def report_of(data, **options):
    npylens.show(data, "report.html", **options)
    return Page(Path("report.html").read_text("utf-8"))


def test_a_notebook_shows_the_first_pictures_with_their_labels():
    page = Page(npylens.open(X, Y, classes={"y": ("red", "green", "blue")})._repr_html_())
    assert "33 rows" in page.text and "33×8×8×3" in page.text
    assert [each[5, 5].tolist() for each in page.pictures] == COLOURS[Y[:24]].tolist()
    assert (page.texts.count("red"), page.texts.count("green")) == (20, 4)


def test_the_report_has_each_class_with_its_own_pictures_and_exact_figures():
    page = report_of(npylens.open(X, Y))
    shown = [each[5, 5].tolist() for each in page.pictures[-23:]]
    assert shown == np.repeat(COLOURS, [10, 10, 3], axis=0).tolist()
    assert "|2|3|9.1%" in page.text and "Duplicates" in page.text
    assert f"red|10|250|{X[..., 0].mean():.6g}|{X[..., 0].std():.6g}" in page.text
    assert "X/255.0" in page.text
    assert "Duplicates" not in report_of(npylens.open(X, Y), quick=True).text


def test_of_many_classes_the_largest_and_smallest_are_listed():
    text = report_of(npylens.open({"y": np.repeat(np.arange(50), np.arange(50) + 1)})).text
    assert "|49|50|3.9%" in text and "|0|1|0.1%" in text and "|25|26|" not in text


def test_a_finding_shows_the_rows_of_its_own_split():
    train, test = pictures(30, 8, 8, 3), pictures(9, 8, 8, 3, seed=1)
    test[4] = 77
    page = report_of(npylens.open({"x_train": train, "x_test": test}))
    assert "x in test" in page.text and (page.pictures[0] == 77).all()


def test_the_sheet_has_a_line_for_each_class():
    cli("show", *saved(x=X, y=Y), "-o", "sheet.png")
    sheet = np.asarray(Image.open("sheet.png"))
    lines = [np.flatnonzero((sheet == colour).all(axis=2).any(axis=1)) for colour in COLOURS]
    assert lines[0][-1] < lines[1][0] and lines[1][-1] < lines[2][0]
    areas = [(sheet == colour).all(axis=2).sum() for colour in COLOURS]
    assert np.divide(areas, areas[2] / 3).tolist() == [20, 10, 3]


def test_letters_that_no_font_has_stay_distinct_on_a_sheet():
    assert legible("cat \U0010fffd\n\ud800", 12)[0] == r"cat \U0010fffd\n\ud800"


@pytest.mark.parametrize("main", [X, np.array([MARKUP] * 33), np.ones((33, 2)), np.ones((33, 99))])
def test_text_stays_text_and_nothing_is_fetched(main):
    data = npylens.open({MARKUP: main, "y": Y}, classes={"y": (MARKUP, "$a$", "\ud800\0")})
    for page in Page(data._repr_html_()), report_of(data):
        assert MARKUP in page.texts
        assert not {"script", "link", "iframe"} & {name for name, _ in page.tags}
        for _, attributes in page.tags:
            assert "onclick" not in attributes
            assert attributes.get("src", "data:").startswith("data:")
            assert attributes.get("href", "#").startswith("#")


@pytest.mark.parametrize(
    "arrays",
    [
        {"x": X[:0], "y": Y[:0]},
        {"x": X, "y": Y[:5]},
        {"x": pictures(300, 400, 3)},
        {"x": X, "mask": X[..., 0] > 99},
        {"x": [pictures(9 + n, 30, 3) for n in range(5)], "y": np.eye(5)},
        {"x": [np.arange(n) * 0.5 for n in range(50)]},
        {"x": np.full((4, 50), np.nan), "z": np.ones(4, complex), "e": np.ones((4, 0))},
        {"t": np.zeros(3, "i4,U2,2f4"), "day": np.arange(3).astype("M8[D]")},
        {"x": np.array([-1e308, 1e308, np.inf]), "big": np.uint64([0, 1, 2**64 - 1])},
        {"x_train": X, "y_train": Y, "x_test": X[:4], "names": np.arange(7)},
        {"x_train": X, "x_test": pictures(4, 9, 9)},
    ],
    ids=lambda arrays: "-".join(arrays),
)
def test_every_kind_of_dataset_is_drawn(arrays):
    data = npylens.open(arrays)
    for page in Page(data._repr_html_()), report_of(data):
        assert {data.joined_name(name) if data.can_join else name for name in arrays} <= {
            *page.texts
        }
    npylens.show(data, "sheet.png")
    Image.open("sheet.png").verify()


def test_a_notebook_says_why_it_cannot_show_rows():
    data = npylens.open(*saved(x=X))
    os.remove("x.npy")
    assert "changed on disk" in Page(data._repr_html_()).text


def test_only_another_report_is_replaced():
    paths = saved(x=X)
    for name in "a.html", "a.png", "a.html", "a.png":
        assert cli("show", *paths, "-o", name)[0] == f"Wrote {name}\n"
    Image.new("L", (8, 8)).save("photo.png")
    assert "left alone" in refusal("show", *paths, "-o", "photo.png")
    assert "one of the inputs" in refusal("show", "a.png", "-o", "a.png")
    assert ".html" in refusal("show", *paths, "-o", "a.pdf")
