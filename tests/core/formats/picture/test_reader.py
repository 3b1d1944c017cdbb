"""Folders of pictures, and their labels."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from core.inputs import cut, notes, only, opened, refusal, save, save_picture
from npylens.base import limits
from npylens.base.errors import NpylensError
from support import assert_same, pictures

IMAGES = pictures(12, 70, 66, 3)


def folder(names, suffix=".png", images=IMAGES):
    for name, image in zip(names, images, strict=False):
        save_picture(f"in/{name}{suffix}", image)


@pytest.mark.parametrize("suffix", [".tif", ".png", ".jpg", ".bmp", ".webp"])
def test_every_format_reads_as_pillow_does(suffix):
    folder(range(12), suffix)
    assert_same(only("in"), [np.asarray(Image.open(f"in/{n}{suffix}")) for n in range(12)])


@pytest.mark.parametrize(
    ("suffix", "dtype"), [(".png", "u2"), (".tif", "u2"), (".tif", ">u2"), (".tif", "f4")]
)
def test_depth_is_kept(suffix, dtype):
    images = (IMAGES[..., 0].astype("u2") * 251).astype(dtype)
    folder(range(12), suffix, images)
    assert_same(only("in"), images)
    assert only("in", resize=(5, 4)).mean() == pytest.approx(images.mean(), rel=0.02)


@pytest.mark.parametrize(("channels", "colour_type"), [(2, 4), (3, 2), (4, 6)])
def test_16_bit_colour_png_keeps_its_low_bytes(channels, colour_type):
    values = pictures(5, 4, 2 * channels).view(">u2")
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", 4, 5, 16, colour_type, 0, 0, 0),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in values)),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    Path("a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))
    assert_same(only("a.png"), values[None])


def write_tiff(values, order, compression, tags):
    """5×4 pixels, in kinds that Pillow does not write."""
    data = zlib.compress(values.tobytes()) if compression == 8 else values.tobytes()
    tags |= {256: 4, 257: 5, 259: compression, 273: 200, 279: len(data)}
    head = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HIH", 42, 8, len(tags))
    head += b"".join(
        struct.pack(f"{order}HHIHH", tag, 3, 1, n, 0) for tag, n in sorted(tags.items())
    )
    Path("a.tif").write_bytes(head.ljust(200, b"\0") + data)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("compression", [1, 8])
@pytest.mark.parametrize(
    ("dtype", "shape", "tags"),
    [
        ("u2", (5, 4, 3), {258: 16, 262: 2, 277: 3}),
        ("i2", (5, 4), {258: 16, 262: 1, 339: 2}),
        ("i4", (5, 4), {258: 32, 262: 1, 339: 2}),
        ("f4", (5, 4), {258: 32, 262: 1, 339: 3}),
    ],
)
def test_deep_tiff_keeps_every_byte(order, compression, dtype, shape, tags):
    values = (
        (pictures(*shape) * 201.0 - 9000 * (dtype != "u2")).clip(max=30000).astype(order + dtype)
    )
    write_tiff(values, order, compression, dict(tags))
    assert_same(only("a.tif"), values[None])


def test_a_tiff_loses_no_channels_or_pages():
    write_tiff(pictures(5, 4, 4), "<", 1, {258: 8, 262: 2, 277: 4, 338: 0})
    assert_same(only("a.tif")[0], pictures(5, 4, 4))
    save_picture("a.tif", pictures(5, 4), description="ImageJ=1.53\nimages=9\n")
    refusal("ImageJ stack", "a.tif")


@pytest.mark.parametrize("name", ["a.tif", "a.png", "a.webp"])
def test_pages_and_frames_are_all_read(name):
    first, *rest = map(Image.fromarray, IMAGES[:3])
    first.save(name, save_all=True, append_images=rest, lossless=True)
    assert_same(only(name)[..., :3], IMAGES[None, :3])


def test_class_subfolders_and_splits():
    folder(
        ["train/dog/1", "train/cat/1", "train/mask/1", "train/dog/2", "test/dog/1", "test/dog/2"]
    )
    data = opened("image=in/train")
    assert_same(data["image"][:], IMAGES[[1, 0, 3, 2]])
    assert_same(data["label"][:], [0, 1, 1, 2])
    assert data.entry("label").class_names == ("cat", "dog", "mask")
    assert opened("in")["test_label"][:].tolist() == [1, 1]
    assert opened("in").groups() == {2: ["test", "test_label"], 4: ["train", "train_label"]}


@pytest.mark.parametrize("form", ["{}", "{}.tif", "in/{}.TIF", "C:\\in\\{}.tif"])
def test_labels_join_by_id(form):
    ids = ["0010", "0002", "0100"]
    folder(ids, ".tif")
    Path("a.csv").write_text("id,label\n" + "".join(f"{form.format(n)},{n[1:]}x\n" for n in ids))
    for data in (opened("x=in", "a.csv::label", id="id"), opened("x=in", "a.csv")):
        data.require_paired()
        assert_same(data["x"][:], IMAGES[:3])
        assert data["label"][:].tolist() == ["010x", "002x", "100x"]


def test_unmatched_unreadable_and_odd_pictures_go_only_when_asked_and_with_their_labels():
    folder("abcdeu")
    Path("in/b.png").write_bytes(b"")
    cut("in/c.png", 5000)
    save_picture("in/d.png", IMAGES[0, :9])
    Path("a.csv").write_text("id,label\ne,4\nz,9\nd,3\nc,2\nb,1\na,0\n")
    save("extra.npy", [4, 9, 3, 2, 1, 0])
    said = notes(opened("in", "a.csv", id="id"))
    assert all(cause in said for cause in (": z.", "u.png", "b.png: it is empty", "d.png is 9×66"))
    assert refusal("--skip-bad", "in", "a.csv", id="id", resize=(9, 9)).remedy == "skip_bad"
    data = opened("in", "a.csv", "extra.npy", id="id", skip_bad=True)
    data.require_paired()
    assert_same(data["in"][:], IMAGES[[4, 0]])
    assert data["label"][:].tolist() == data["extra"][:].tolist() == [4, 0]


def test_damage_after_the_header_is_named_when_read():
    folder("ab")
    cut("in/b.png", 5000)
    assert refusal(r"b\.png cannot be read", "in").remedy == "skip_bad"


def test_a_missing_file_does_not_borrow_its_namesake():
    folder(["cat/1", "cat/2", "dog/2", "dog/3"])
    Path("a.csv").write_text("id\ncat/2.png\ndog/2.png\ndog/3.png\ndog/1.png\n")
    refusal("dog/1.png", "in", "a.csv", id="id")


def test_two_tables_are_each_joined_by_id():
    folder("abc")
    Path("one.csv").write_text("id,p\nb,1\nc,2\na,0\n")
    Path("two.csv").write_text("id,q\nc,2\na,0\nb,1\n")
    data = opened("in", "one.csv::p", "two.csv::q", id="id")
    assert data["p"][:].tolist() == data["q"][:].tolist() == [1, 2, 0]


def test_labels_are_never_paired_by_listing_order():
    folder("abc")
    save("y.npy", np.arange(3))
    Path("a.csv").write_text("key,label\nx,1\ny,2\nz,3\n")
    assert refusal("order of a folder", "in", "y.npy").remedy == "id"
    refusal("order of a folder", "in", "a.csv")
    refusal("No row is left", "in", "a.csv", id="key")
    refusal("no table has such a column", "in", "a.csv", id="name")


@pytest.mark.parametrize(("image", "mask"), [("images/{}", "masks/{}_mask"), ("{}", "{}_mask")])
def test_masks_pair_by_name_and_are_resized_without_blending(image, mask):
    masks = (IMAGES[..., 0] > 127).astype("u1") * 9
    folder(map(image.format, range(4)))
    folder(map(mask.format, range(1, 5)), images=masks[1:])
    refusal("cannot be found", "in")
    data = opened("in", skip_bad=True)
    assert_same(data[next(iter(data))][:], IMAGES[1:4])
    assert_same(data[list(data)[1]][:], masks[1:4])
    small = opened("in", skip_bad=True, resize=(9, 9))
    assert np.unique(small[list(data)[1]][:]).tolist() == [0, 9]


def test_grey_resize_and_mixed_channels():
    folder("abc", images=[IMAGES[0], IMAGES[1, ..., 0], IMAGES[2]])
    assert_same(only("in")[1], np.dstack([IMAGES[1, ..., 0]] * 3))
    expected = Image.open("in/a.png").convert("L").resize((8, 6), Image.Resampling.BILINEAR)
    assert_same(only("in", grey=True, resize=(6, 8))[0], np.asarray(expected))
    save_picture("in/d.png", IMAGES[3, :9])
    assert refusal("--resize 70,66", "in").remedy == "resize"
    assert opened("in")["in"].row_shape == (None, 66, 3)
    refusal("cannot be resized", "in", resize=(0, 5))


def test_an_odd_one_among_compressed_tiffs_is_found():
    for number, image in enumerate([IMAGES[0], IMAGES[1], IMAGES[2, :9], IMAGES[3]]):
        save_picture(f"in/{number}.tif", image, compression="tiff_lzw")
    refusal("2.tif is 9×66", "in")
    assert_same(only("in", skip_bad=True), IMAGES[[0, 1, 3]])


@pytest.mark.parametrize("compression", ["tiff_lzw", "tiff_adobe_deflate", "packbits"])
def test_compressed_tiffs_read_as_pillow_does_whatever_their_neighbours_are(compression):
    for number, image in enumerate(IMAGES):
        more = {5: {"tiffinfo": {274: 3}}, 7: {"tiffinfo": {317: 2}}}.get(number, {})
        image = Image.fromarray(image).convert("P" if number == 9 else "RGB")
        Path("in").mkdir(exist_ok=True)
        image.save(f"in/{number}.tif", compression=compression, **more)
    expected = [np.asarray(Image.open(f"in/{n}.tif").convert("RGB")) for n in range(12)]
    assert_same(only("in"), expected)


def test_a_compressed_tiff_that_is_cut_off_after_its_tags_is_refused():
    Path("in").mkdir()
    for number, image in enumerate(IMAGES):
        tifffile.imwrite(f"in/{number}.tif", image, compression="lzw", metadata=None)
    cut("in/6.tif", 100)
    with pytest.raises(NpylensError, match=r"6\.tif cannot be read: it is cut off"):
        only("in")


def test_large_pictures_keep_their_order_when_decoded_side_by_side():
    images = np.repeat(pictures(12, 1, 210), 210, axis=1)
    folder(range(12), images=images)
    assert_same(only("in"), images)


def test_too_many_pixels(monkeypatch):
    folder("a")
    monkeypatch.setattr(limits, "PICTURE_PIXELS", 100)
    refusal("more pixels than the limit", "in")


def test_a_palette_mask_keeps_its_class_numbers():
    classes = IMAGES[0, ..., 0] % 3
    mask = Image.fromarray(classes)
    mask.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
    mask.save("a.png")
    assert_same(only("mask=a.png"), classes[None])
    assert_same(only("b=a.png", role={"b": "mask"}), classes[None])
    assert_same(only("a.png")[0], np.asarray(mask.convert("RGB")))


def test_photos_of_face_masks_are_not_masks():
    folder(["face_mask_data/with_mask/1", "face_mask_data/without_mask/1"])
    data = opened("in")
    assert data.entry("face_mask_data").role.kind == "image" and "label" in data


@pytest.mark.parametrize(("name", "id"), [("test_{}", "train_{}"), ("test/{}", "train/{}.png")])
def test_the_labels_of_one_split_do_not_join_the_pictures_of_another(name, id):
    folder(map(name.format, "12"))
    Path("a.csv").write_text(f"id,label\n{id.format(1)},a\n{id.format(2)},b\n")
    refusal("No row is left", "in", "a.csv", id="id")


def test_a_counter_is_not_taken_for_the_id():
    folder("012")
    Path("a.csv").write_text("id,file\n0,2.png\n1,0.png\n2,1.png\n")
    assert_same(opened("in", "a.csv")["in"][:], IMAGES[[2, 0, 1]])
    Path("a.csv").write_text("id,image_id\n0,2\n1,0\n2,1\n")
    assert refusal("--id", "in", "a.csv").remedy == "id"


def test_ids_that_were_saved_as_decimals_still_match():
    folder(range(3))
    Path("t.csv").write_text("id,label\n2.0,c\n0.0,a\n1.0,b\n")
    assert_same(opened("x=in", "t.csv", id="id")["x"][:], IMAGES[[2, 0, 1]])
