"""Picture files, one for each row."""

import re

from npylens.base.file_names import PICTURE_SUFFIXES
from npylens.base.lazy import Lazy
from npylens.formats.found import Reader
from npylens.storage.files import File

TIFF = re.compile(rb"II[*+]\0|MM\0[*+]")
_STARTS = (
    rb"\x89PNG\r\n",
    rb"\xff\xd8\xff[\xc0-\xfe]",
    TIFF.pattern,
    rb"RIFF....WEBP",
    rb"BM.{12}[\x0c-\x7c]\0\0\0",
    rb"GIF8[79]a",
    rb"P[56]\n\d+ \d+\n(?:255|65535)\n",
    rb"\0\0\0\x0cjP  \r\n|\xff\x4f\xff\x51",
    rb"....ftypavi[fs]",
    rb"8BPS\0\x01",
    rb"qoif\0",
    rb"DDS \x7c\0\0\0",
    rb"SIMPLE  = {20}T",
)
PICTURE = re.compile(b"|".join(_STARTS), re.DOTALL)
"""The first bytes of the formats that can be known by them alone."""

# Arrays and tables could begin like these by chance, so the name has to agree.
_WITH_SUFFIX = {
    ".pbm .pgm .ppm .pnm .pfm": rb"P[1-6fy]\s",
    ".tga .icb .vda .vst": rb".[\0\1][\1-\3\x09-\x0b]",
    ".sgi .rgb .rgba .bw": rb"\x01\xda[\0\1][\1\2]",
    ".ico .cur": rb"\0\0[\1\2]\0",
    ".pcx": rb"\x0a[\0-\5]",
    ".dcx": rb"\xb1\x68\xde\x3a",
    ".dib": rb"[\x0c-\x7c]\0\0\0",
    ".ras .sun": rb"\x59\xa6\x6a\x95",
    ".icns": rb"icns",
    ".blp": rb"BLP[12]",
    ".ftc .ftu": rb"FTEX",
    ".fli .flc": rb"....[\x11\x12]\xaf",
    ".gbr": rb"....\0\0\0[\1\2]",
    ".im": rb"Image type:",
    ".msp": rb"DanM|LinS",
    ".pxr": rb"\x80\xe8\0\0",
    ".xbm": rb"\s*#define",
    ".xpm": rb"/\* XPM",
    ".pcd .spi": rb".",
}
_START_BY_SUFFIX = {
    suffix: start for suffixes, start in _WITH_SUFFIX.items() for suffix in suffixes.split()
}


def _is_picture(file: File, head: bytes) -> bool:
    if PICTURE.match(head):
        return True
    start = _START_BY_SUFFIX.get(file.path[file.path.rfind(".") :].lower())
    return bool(start and re.match(start, head, re.DOTALL))


READER = Reader(
    "picture",
    tuple(f"*{suffix}" for suffix in PICTURE_SUFFIXES),
    _is_picture,
    Lazy(f"{__name__}.reader", "read_pictures"),
    reads_groups=True,
    holds_arrays=False,
    file_a_row=True,
)


def _label_reader(function: str) -> Reader:
    read = Lazy(f"{__name__}.label_files", function)
    return Reader("label file", (), lambda *_: False, read, reads_groups=True, holds_arrays=False)


LABEL_VALUES, LABEL_LINES = _label_reader("read_values"), _label_reader("read_lines")
"""For the text file of each picture. These are known by their names alone."""
