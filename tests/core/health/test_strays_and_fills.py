"""Values that are no data: the strays of a JPEG mask, and fill values."""

import io
import json

import numpy as np
import pytest
from PIL import Image

from core.inputs import save_picture
from support import cli, pictures

BLOCKS = (pictures(6, 5, 5) % 3).repeat(7, 1).repeat(7, 2)
COLOURS = np.array([[0, 0, 0], [200, 0, 0], [0, 0, 200]], np.uint8)


def through_jpeg(mask):
    Image.fromarray(mask).save(file := io.BytesIO(), "JPEG", quality=90, subsampling=0)
    return np.asarray(Image.open(file))


@pytest.mark.parametrize("clean", [(BLOCKS > 0).astype("u1") * 255, BLOCKS * 120])
def test_masks_that_went_through_jpeg_are_listed(clean, found):
    assert "stray_values" not in found(mask=clean)
    masks = clean.copy()
    masks[[1, 4]] = [through_jpeg(clean[1]), through_jpeg(clean[4])]
    assert found(mask=masks)["stray_values"].rows.tolist() == [1, 4]


@pytest.mark.parametrize("masks", [(BLOCKS > 0).astype("u1") * 255, COLOURS[BLOCKS]])
def test_a_folder_of_jpeg_masks(masks):
    for number, mask in enumerate(masks):
        save_picture(f"d/images/{number}.png", pictures(35, 35, 3, seed=number))
        save_picture(f"d/masks/{number}.jpg", mask)
    findings = json.loads(cli("check", "d", "--json")[0])["findings"]
    (finding,) = (each for each in findings if each["kind"] == "stray_values")
    assert finding["column"] == "masks" and finding["count"] == 6


@pytest.mark.parametrize(
    "masks",
    [pictures(6, 16, 16) % 21, pictures(6, 8, 8).repeat(3, 1).repeat(3, 2), pictures(6, 32, 32)],
)
def test_many_true_classes_are_no_strays(masks, found):
    assert "stray_values" not in found({"y": "mask"}, y=masks)


@pytest.mark.parametrize(
    ("dtype", "fill"),
    [
        ("f4", -9999),
        ("i2", -32768),
        ("u2", 65535),
        ("f4", -999.9),
        ("f8", 1e20),
        ("f4", -3.4028235e38),
    ],
)
@pytest.mark.parametrize("shape", [(40,), (40, 6), (40, 12, 12)])
def test_a_fill_value_is_named_with_its_rows(dtype, fill, shape, found):
    values = (pictures(*shape) * 2.0).astype(dtype)
    assert "fill_value" not in found(x=values)
    values.reshape(40, -1)[[3, 17], -1] = fill
    finding = found(x=values)["fill_value"]
    assert finding.rows.tolist() == [3, 17] and f"{fill:.7g}" in finding.message


def test_a_fill_value_beside_nan_and_a_column_of_larger_numbers(found):
    table = pictures(40, 3) * [1.0, 1e4, np.nan]
    table[5, 0] = -999
    assert found(x=table)["fill_value"].rows.tolist() == [5]


@pytest.mark.parametrize(
    "values",
    [
        np.arange(10_000),
        np.arange(100).reshape(10, 10),
        (pictures(9, 16, 16).astype("u2") * 257),
        (pictures(9, 16, 16) > 99).astype("u2") * 65535,
    ],
)
def test_the_end_of_a_range_is_no_fill_value(values, found):
    assert "fill_value" not in found(x=values)
