import numpy as np
import pytest

from npylens.app.display.choices import describe_role, role_choices
from npylens.base.errors import NpylensError
from npylens.data.column import InMemory
from npylens.data.guess import guess_role
from npylens.data.roles import Role, parse_role
from npylens_resources import SAMPLE
from support import pictures

CLOTHES = np.load(SAMPLE / "images.npy")[:200]
RANDOM = np.random.default_rng(0)
COLOURED = np.pad(CLOTHES, ((0, 0), (2, 2), (2, 2)))[..., None] * np.array([1.0, 0.6, 0.2])
LANDSCAPE = np.kron(CLOTHES[0], np.ones((10, 12)))


@pytest.mark.parametrize(
    ("name", "array", "expected"),
    [
        ("x", CLOTHES, "image:hw"),
        ("x", CLOTHES[..., None], "image:hwc"),
        ("x", CLOTHES[:, None], "image:chw"),
        ("x", pictures(5, 3, 32, 32), "image:chw"),
        ("x", pictures(5, 16, 16, 17), "image:hwc"),
        ("x", pictures(2, 40, 32, 32), "image:thw"),
        ("x", pictures(2, 96, 10, 10, 17), "image:thwc"),
        ("x", CLOTHES.reshape(-1, 784) / 255, "image:hw:28x28"),
        ("x", COLOURED.reshape(-1, 3072), "image:hwc:32x32x3"),
        ("x", COLOURED.transpose(0, 3, 1, 2).reshape(-1, 3072), "image:chw:3x32x32"),
        ("x", LANDSCAPE, "image:hw:single"),
        ("x", LANDSCAPE[..., None].repeat(3, axis=2), "image:hwc:single"),
        ("x", pictures(300, 400, 3), "image:hwc:single"),
        (
            "mean",
            np.outer(np.hanning(30), np.hanning(30))[..., None] * [7, 6, 5],
            "image:hwc:single",
        ),
        ("points", pictures(30, 30, 3).astype("f4"), "vector"),
        ("embeddings", RANDOM.normal(size=(300, 1024)), "vector"),
        ("embeddings", RANDOM.normal(size=(300, 768)), "vector"),
        ("signals", np.sin(np.arange(1024) * RANDOM.random((300, 1)) / 20), "vector"),
        ("radio", RANDOM.normal(size=(30, 2, 128)), "vector"),
        ("ecg", RANDOM.normal(size=(30, 1000, 12)), "vector"),
        ("mfcc", RANDOM.normal(size=(30, 13, 100)), "image:hw"),
        ("points", RANDOM.normal(size=(100, 100, 3)), "vector"),
        ("groundtruth", (CLOTHES > 100) * np.uint8(255), "mask:hw"),
        ("y", np.arange(500) % 10, "class"),
        ("y", np.arange(500) % 10 * 1.0, "class"),
        ("y", np.eye(10)[np.arange(50) % 10], "class"),
        ("y", np.array(["cat", "dog"] * 40), "class"),
        ("y", RANDOM.normal(size=500), "vector"),
        ("id", np.arange(500).astype(str), "text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_guesses(name, array, expected):
    assert str(guess_role(name, InMemory(array))) == expected


@pytest.mark.parametrize(
    "shape", [(4,), (4, 784), (4, 3072), (4, 8, 8), (4, 8, 8, 3), (4, 3, 8, 8), (2, 5, 6, 6, 17)]
)
def test_every_offered_role_parses_back_and_has_its_own_words(shape):
    column = InMemory(pictures(*shape))
    choices = role_choices(column, guess_role("x", column))
    assert [parse_role(str(role), "x", column) for role in choices] == choices
    assert len({describe_role(role, column) for role in choices}) == len(choices)


def test_flat_rows_are_offered_their_shapes():
    offered = role_choices(InMemory(np.zeros((4, 3072))), Role("vector"))
    assert {"image:chw:3x32x32", "image:hwc:32x32x3:bgr", "image:hw:48x64"} <= set(
        map(str, offered)
    )


@pytest.mark.parametrize("text", ["picture", "image:hwc", "image:hw:5x5", "class", "vector:hw"])
def test_a_role_that_does_not_fit_is_refused_by_name(text):
    with pytest.raises(NpylensError, match="photos"):
        parse_role(text, "photos", InMemory(pictures(4, 8, 8)))
