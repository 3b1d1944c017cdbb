"""Writes Parquet and Arrow files with pyarrow and with Hugging Face's datasets."""

import io
from pathlib import Path

import numpy as np
from PIL import Image


def as_lists(values, fixed=False):
    import pyarrow as pa

    array = pa.array(values.ravel())
    for length in reversed(values.shape[1:]):
        if fixed:
            array = pa.FixedSizeListArray.from_arrays(array, length)
        else:
            array = pa.ListArray.from_arrays(np.arange(0, len(array) + 1, length), array)
    return array


def write_table(path, columns, rows=None, **settings):
    """By its ending, Parquet, an Arrow file or an Arrow stream, with so many rows in a group."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    Path(path).parent.mkdir(parents=True, exist_ok=True)
    table = columns
    if isinstance(columns, dict):
        table = pa.table(
            {n: as_lists(c) if type(c) is np.ndarray else c for n, c in columns.items()}
        )
    if path.endswith(".parquet"):
        pq.write_table(table, path, rows, **settings)
        return path
    new = pa.ipc.new_file if path.endswith(".feather") else pa.ipc.new_stream
    with new(path, table.schema, options=pa.ipc.IpcWriteOptions(**settings)) as writer:
        writer.write_table(table, rows)
    return path


def picture_file(values, kind="PNG", **settings):
    file = io.BytesIO()
    Image.fromarray(values).save(file, kind, **settings)
    return file.getvalue()


def hub_dataset(files, labels, names):
    import datasets

    features = datasets.Features(image=datasets.Image(), label=datasets.ClassLabel(names=names))
    images = [file and {"bytes": file, "path": None} for file in files]
    return datasets.Dataset.from_dict({"image": images, "label": list(labels)}, features)
