"""Packs folders with zipfile and tarfile, and writes shards with webdataset."""

import gzip
import io
import tarfile
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image

from support import contents

KINDS = ["stored.zip", "a.zip", "a.tar", "a.tar.gz"]


def pack(path, members, **settings):
    """`members` is a folder, or {name: bytes}. A zip is deflated unless its name says "stored"."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(members, dict):
        members = {f"{Path(members).name}/{name}": data for name, data in contents(members).items()}
    if path.suffix == ".zip":
        method = zipfile.ZIP_STORED if "stored" in path.name else zipfile.ZIP_DEFLATED
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in members.items():
                archive.writestr(zipfile.ZipInfo(name), data, method)
        return str(path)
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w", **settings) as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    plain = stream.getvalue()
    path.write_bytes(plain if path.suffix == ".tar" else gzip.compress(plain, 1, mtime=0))
    return str(path)


def gzipped(path, data):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(gzip.compress(data, mtime=0))
    return path


def npy(values):
    stream = io.BytesIO()
    np.save(stream, values)
    return stream.getvalue()


def png(values):
    stream = io.BytesIO()
    Image.fromarray(values).save(stream, "PNG")
    return stream.getvalue()


def write_shard(path, samples, first=0):
    import webdataset

    Path(path).parent.mkdir(parents=True, exist_ok=True)
    compress = str(path).endswith("gz")
    with open(path, "wb") as file, webdataset.TarWriter(file, compress=compress, mtime=0) as shard:
        for number, sample in enumerate(samples, first):
            shard.write({"__key__": f"sample{number:04}", **sample})
    return str(path)
