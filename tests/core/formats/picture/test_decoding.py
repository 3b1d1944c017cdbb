"""Each kind of picture file gives the values that its own library does, or is refused."""

import io
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from core.inputs import notes, only, opened, save_picture
from npylens.formats.picture.decoding import Unreadable, decode, require_whole
from support import assert_same, pictures

IMAGES = pictures(3, 32, 48, 3)
COLOUR_SUFFIXES = [
    "gif",
    "ppm",
    "tga",
    "pcx",
    "sgi",
    "jp2",
    "j2k",
    "avif",
    "qoi",
    "dds",
    "dib",
]


@pytest.mark.parametrize("suffix", COLOUR_SUFFIXES)
def test_the_other_formats_of_pillow(suffix):
    for number, image in enumerate(IMAGES):
        save_picture(f"in/{number}.{suffix}", image)
    expected = [np.asarray(Image.open(f"in/{n}.{suffix}").convert("RGB")) for n in range(3)]
    assert_same(only("in"), expected)


@pytest.mark.parametrize(("suffix", "dtype"), [("pgm", "u2"), ("jp2", "u2"), ("pfm", "f4")])
def test_deep_grey_in_other_formats(suffix, dtype):
    values = IMAGES[0, ..., 0].astype(dtype) * 200
    save_picture(f"a.{suffix}", values)
    assert_same(only(f"a.{suffix}")[0], values)


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "u4", "f2", "f8"])
@pytest.mark.parametrize(
    "options",
    [
        {"planarconfig": "contig"},
        {"planarconfig": "contig", "compression": "lzw"},
        {"planarconfig": "contig", "compression": "zlib", "predictor": True, "byteorder": ">"},
        {"planarconfig": "contig", "compression": "zstd", "tile": (16, 16), "bigtiff": True},
        {"planarconfig": "separate", "compression": "lzw"},
    ],
)
def test_tiff_of_any_depth_with_many_bands(dtype, options):
    values = (pictures(2, 20, 18, 7) // 2).astype(dtype)
    Path("in").mkdir()
    for number, bands in enumerate(values):
        stored = np.moveaxis(bands, 2, 0) if options["planarconfig"] == "separate" else bands
        tifffile.imwrite(f"in/{number}.tif", stored, photometric="minisblack", **options)
    assert_same(only("in"), values)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "CMYK"])
@pytest.mark.parametrize("compression", [None, "tiff_lzw", "packbits", "tiff_adobe_deflate"])
def test_tiff_modes_read_as_pillow_shows_them(mode, compression):
    source = Image.fromarray(pictures(9, 11, 4) if "A" in mode else pictures(9, 11, 3))
    source.convert(mode).save("a.tif", compression=compression)
    shown = {"1": "L", "P": "RGB", "CMYK": "RGB"}.get(mode, mode)
    assert_same(only("a.tif")[0], np.asarray(Image.open("a.tif").convert(shown)))


def test_an_imagej_stack_and_a_pyramid():
    stack = pictures(5, 16, 16)
    tifffile.imwrite("a.tif", stack, imagej=True, truncate=True)
    assert_same(only("a.tif")[0], stack)
    with tifffile.TiffWriter("b.tif") as file:
        file.write(stack[0])
        file.write(stack[0, ::2, ::2], subfiletype=1)
    assert_same(only("b.tif")[0], stack[0])


def test_no_flipped_bit_of_a_png_passes():
    Image.fromarray(pictures(4, 4, 3)).save(file := io.BytesIO(), "PNG")
    for bit in range(8 * len(file.getvalue())):
        data = bytearray(file.getvalue())
        data[bit // 8] ^= 1 << bit % 8
        with pytest.raises(Unreadable):
            decode(bytes(data), None)
        with pytest.raises(Unreadable):
            require_whole(bytes(data))


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_exif_rotation_is_offered_and_applied_as_pillow_does(suffix):
    for turn in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = turn
        save_picture(f"in/{turn}.{suffix}", IMAGES[0], exif=exif)
    paths = sorted(Path("in").iterdir())
    assert "7 pictures" in notes(opened("in")) and "--upright." in notes(opened("in"))
    assert_same(only("in"), [np.asarray(Image.open(path)) for path in paths])
    data = opened("in", upright=True)
    assert "upright" not in notes(data)
    for got, path in zip(data["in"][:], paths, strict=True):
        assert_same(got, np.asarray(ImageOps.exif_transpose(Image.open(path))))
    if encoded := data["in"].encoded:
        assert [bool(file) for file in encoded.files[:]] == [True] + [False] * 7


def test_a_picture_that_would_start_another_program_is_not_read():
    Image.fromarray(IMAGES[0]).save("a.eps")
    with pytest.raises(Unreadable, match="of a kind"):
        decode(Path("a.eps").read_bytes(), None)
