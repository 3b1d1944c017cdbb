import csv
import io
import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from npylens.app.display import blocks
from npylens.app.display.cells import read_cells
from npylens.app.display.colour import NAN_COLOUR, usual_levels
from npylens.app.display.curves import read_lines
from npylens.app.display.detail import read_layers, read_row, save_png, visible_area
from npylens.app.display.page import Tiling, render_page, thumbnails
from npylens.app.display.pictures import Look
from npylens.app.display.scene import Scene
from npylens.app.display.summary import subjects_of, summarise
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.data.column import InMemory
from npylens.formats.open_options import OpenOptions
from npylens.opening import open_sources
from npylens.opening.source import Source
from support import assert_same, pictures


def scene_of(role=None, **arrays):
    for name, array in arrays.items():
        np.save(name, array)
    sources = [Source(f"{name}.npy", name) for name in arrays]
    dataset = open_sources(sources, OpenOptions(role=role or {}), Progress())
    return Scene.of(dataset, None, Progress())


def shown(scene, row=0, **look):
    return read_layers(scene, Look(**look), row, Progress())[0].rgba


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("bgr", [False, True])
def test_any_order_of_axes_shows_upright_in_true_colour(order, bgr):
    rgb = pictures(3, 5, 7, 3)
    stored = (rgb[..., ::-1] if bgr else rgb).transpose(0, *(axis + 1 for axis in order))
    role = "image:" + "".join("hwc"[axis] for axis in order) + ":bgr" * bgr
    assert_same(shown(scene_of({"x": role}, x=stored), 2)[..., :3], rgb[2])


def test_flat_planes_slices_and_channels_pick_the_right_values():
    planes = pictures(2, 3, 32, 32)
    assert_same(shown(scene_of(x=planes.reshape(2, -1)), 1)[..., :3], np.moveaxis(planes[1], 0, 2))
    windows = pictures(2, 9, 10, 10, 17)
    assert_same(
        shown(scene_of(x=windows), 1, position=(3,), channel=16)[..., 0], windows[1, 3, ..., 16]
    )
    rgba = pictures(2, 6, 6, 4)
    assert_same(shown(scene_of(x=rgba)), rgba[0])
    assert (shown(scene_of(x=rgba), alpha=False)[..., 3] == 255).all()


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x / 255,
        lambda x: (x / 127.5 - 1).astype(">f4"),
        lambda x: (x / 255).astype("float16"),
        lambda x: x * np.uint16(257),
        lambda x: x.astype("int64"),
        lambda x: np.asfortranarray(x.astype("float32")),
        lambda x: (x - x.mean()) / x.std(),
    ],
)
def test_the_usual_scalings_look_like_the_original(convert):
    x = pictures(4, 16, 16)
    assert np.abs(shown(scene_of(x=convert(x)))[..., 0].astype(int) - x[0]).max() <= 1


def test_dim_pictures_are_not_stretched_but_binary_ones_are():
    assert usual_levels(np.array([40, 90], np.uint8)) == (0, 255)
    for dtype in ("uint8", "bool", "int32", "float32"):
        assert usual_levels(np.array([0, 1], dtype)) == (0, 1)


def test_nan_has_its_own_colour_and_infinities_are_clipped():
    x = np.full((1, 8, 8), 0.5)
    x[0, 0, :3] = np.nan, np.inf, -np.inf
    assert shown(scene_of(x=x))[0, :3].tolist() == [list(NAN_COLOUR), [255] * 4, [0, 0, 0, 255]]


def test_a_mask_tints_only_its_own_pixels_or_stands_beside():
    x, mask = pictures(2, 8, 8, 3), np.zeros((2, 8, 8), np.uint8)
    mask[:, :4] = 255
    scene = scene_of(x=x, mask=mask)
    assert_same(shown(scene)[4:, :, :3], x[0, 4:])
    assert (shown(scene)[:4, :, :3] != x[0, :4]).any(axis=-1).all()
    assert_same(shown(scene, opacity=0)[..., :3], x[0])
    assert len(read_layers(scene, Look(pairing="beside"), 0, Progress())) == 2


def test_a_huge_picture_is_thinned_in_little_memory_and_exact_when_zoomed():
    stored = np.lib.format.open_memmap("x.npy", "w+", np.uint8, (1, 20_000, 20_000))
    stored[0, 12_345, 6_789] = 77
    stored.flush()
    tracemalloc.start()
    scene = Scene.of(open_sources([Source("x.npy")], OpenOptions(), Progress()), None, Progress())
    assert max(shown(scene).shape) <= 1536
    area = visible_area((20_000, 20_000), 12_300.5, 6_700, 12_400, 6_800)
    layer = read_layers(scene, Look(), 0, Progress(), area)[0]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert layer.describe(12_345, 6_789) == "y 12,345  x 6,789:  77"
    assert peak < 60e6


@given(st.data())
def test_any_run_of_a_row_is_read_exactly(data):
    shape = data.draw(st.lists(st.integers(1, 5), min_size=1, max_size=4))
    x = pictures(*shape)
    flat = x.reshape(len(x), -1)
    start = data.draw(st.integers(0, flat.shape[1] - 1))
    stop = data.draw(st.integers(start + 1, flat.shape[1]))
    rows = np.array(data.draw(st.lists(st.integers(0, len(x) - 1))), np.int64)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_SMALL_ROW_BYTES", data.draw(st.sampled_from([0, 10, 1000])))
        got = blocks.read_flat(scene_of(x=x).dataset["x"], rows, range(start, stop), Progress())
    assert_same(got, flat[rows, start:stop])


@given(st.integers(100, 2000), st.integers(100, 1200), st.integers(32, 320), st.floats(0.4, 8))
def test_tiles_stay_inside_their_space_and_apart(width, height, side, aspect):
    tiling = Tiling.filling((width, height), side, aspect, 10**6, 18, 1.0)
    left, top, tile_width, tile_height = tiling.box(tiling.size - 1)
    assert left + tile_width <= width and top + tile_height + 18 <= height
    assert tiling.step_x >= tile_width and tiling.step_y >= tile_height + 18
    assert tiling.place_at(left + 1, top + 1) == tiling.size - 1


@pytest.mark.parametrize("density", [1.0, 1.25, 2.0])
def test_a_page_holds_each_rows_picture_and_labels(density):
    x = np.broadcast_to(pictures(9, 1, 1, 3), (9, 8, 8, 3))
    scene = scene_of(x=x, y=np.eye(3)[np.arange(9) % 3], name=np.array([b"<s>"] * 9))
    tiling, rows = Tiling(2, 2, 33, 33, 43, 61, density), np.array([7, 0, 5, 8])
    page = render_page(scene, Look(), tiling, rows, Progress())
    assert page.captions == ["1 · <s>", "0 · <s>", "2 · <s>", "2 · <s>"]
    for place, row in enumerate(rows):
        left, top, _, _ = tiling.box(place)
        assert_same(
            page.atlas[int((top + 30) * density), int((left + 30) * density), :3], x[row, 0, 0]
        )


@pytest.mark.parametrize("box", [(24, 24), (12, 99), (96, 96)])
def test_thumbnails_agree_with_pillow(box):
    rgba = pictures(2, 48, 48, 4)
    rgba[..., 3] = 255
    expected = Image.fromarray(rgba[1]).resize((box[0], box[0]), Image.Resampling.BOX)
    assert np.abs(thumbnails(rgba, *box)[1].astype(int) - np.asarray(expected)).max() <= 2


@given(st.integers(10, 149), st.integers(0, 149))
def test_a_thumbnail_never_loses_a_thin_line(side, line):
    rgba = np.zeros((1, 150, 150, 4), np.uint8)
    rgba[0, line] = 255
    assert thumbnails(rgba, side, side).any()


def test_captions_lead_with_the_value_that_rows_are_sorted_by():
    scene = scene_of(x=pictures(2, 8, 8), t=np.array([[1.5, 2.5], [3.5, 4.5]]), y=[7, 8])
    page = render_page(scene, Look(), Tiling(2, 1, 8, 8, 9, 9), np.arange(2), Progress(), "t[:, 1]")
    assert (page.captions, page.classes) == (["2.5 · 7", "4.5 · 8"], [7, 8])


def test_channels_in_different_units_each_get_their_own_levels():
    x = pictures(4, 16, 16)
    scene = scene_of(x=np.stack([x / 255, x * 40.0 - 9000], axis=-1))
    for channel in (0, 1):
        assert np.abs(shown(scene, channel=channel)[..., 0].astype(int) - x[0]).max() <= 1


def test_a_row_counts_what_is_not_finite():
    x = np.full((1, 8, 8), 0.5)
    x[0, 0, :3] = np.nan, np.inf, 1
    figures = dict(read_row(scene_of(x=x), Look(), 0, Progress()).figures)
    assert figures == {"min": "0.5", "max": "1", "mean": "0.5081", "NaN": "1", "inf": "1"}


def test_a_thinned_signal_keeps_its_spikes():
    signal = np.zeros((1, 100_001))
    signal[0, [777, 100_000]] = 9, -4
    (lines,) = read_lines(InMemory(signal), np.array([0]), 100, Progress())
    assert lines.shape[1] <= 100 and (lines.max(), lines.min()) == (9, -4)


@pytest.mark.parametrize("leads", [(), (2,)])
def test_a_very_long_signal_is_shown_in_little_memory(leads):
    stored = np.lib.format.open_memmap("x.npy", "w+", np.int16, (2, 30_000_000, *leads))
    stored[1, [3, 29_999_999]] = np.reshape([9, -4], (2, *[1] * len(leads)))
    stored.flush()
    scene = Scene.of(open_sources([Source("x.npy")], OpenOptions(), Progress()), None, Progress())
    tracemalloc.start()
    row = read_row(scene, Look(), 1, Progress())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    lines = row.series[0].lines
    assert (lines[-1, :2].tolist(), lines[-1, -2:].tolist()) == ([0, 9], [-4, 0])
    assert row.values[3 * len(lines)][1] == "9" and peak < 30e6


def test_cells_read_back_exactly_and_copy_as_inert_text():
    records = np.zeros(2, [("big", "u8"), ("at", [("xy", ">f4", 2)]), ("note", "U20")])
    records[1] = 2**64 - 1, ([0.1, -1e-30],), '=1+1\t"x"'
    cells = read_cells(scene_of(t=records).dataset, 0, np.array([1]), Progress())
    copied = list(csv.reader(io.StringIO(cells.copied([0], range(4), True)), "excel-tab"))
    assert copied == [
        ["t.big", "t.at.xy[:, 0]", "t.at.xy[:, 1]", "t.note"],
        ["18446744073709551615", "0.1", "-1e-30", '\'=1+1\t"x"'],
    ]


def test_a_row_brings_its_targets_and_its_origin():
    targets = np.random.default_rng(0).normal(size=(3, 51))
    row = read_row(scene_of(x=pictures(3, 8, 8), t=targets), Look(), 2, Progress())
    assert row.origin == "x.npy, row 2"
    assert_same(row.series[0].lines[0], targets[2])
    assert [float(text) for _, text in row.values] == targets[2].tolist()


def test_a_summary_says_whether_it_is_exact():
    x = pictures(4000, 32, 32, 3)
    subject = subjects_of(scene_of({"x": "image:hwc:bgr"}, x=x).dataset)["x"]
    quick, full = (summarise(subject, exact, Progress()) for exact in (False, True))
    assert not quick.exact and quick.share < 1 and full.exact
    assert full.channels["blue"].mean == pytest.approx(x[..., 0].mean())
    assert_same(full.counts, np.bincount(x.ravel()))


def test_a_png_holds_the_row_and_never_replaces_an_input():
    x = pictures(2, 5, 7, 3)
    scene = scene_of(x=x)
    save_png(scene, Look(), 1, "row.png", Progress())
    assert_same(np.asarray(Image.open("row.png"))[..., :3], x[1])
    with pytest.raises(NpylensError, match="part of the open dataset"):
        save_png(scene, Look(), 1, "x.npy", Progress())
    assert_same(np.load("x.npy"), x)
