"""The table of formats that can be written."""

from npylens.base.errors import NpylensError
from npylens.formats import images, npy, parquet, tfrecord, webdataset
from npylens.formats.writing import OutputFormat

WRITERS = {
    each.name: each
    for each in (npy.WRITER, tfrecord.WRITER, parquet.WRITER, webdataset.WRITER, images.WRITER)
}
ONE_CLICK_EXPORT = tfrecord.WRITER


def output_format(name: str) -> OutputFormat:
    if name not in WRITERS:
        raise NpylensError(f"Cannot write {name!r}. Choose {' or '.join(WRITERS)}.")
    return WRITERS[name]
