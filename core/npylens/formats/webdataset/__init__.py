"""WebDataset: tar shards in which the files of one sample share a name and lie together."""

from npylens.base.lazy import Lazy
from npylens.formats import archive
from npylens.formats.found import Reader
from npylens.formats.writing import OutputFormat
from npylens.storage.files import File


def _is_shard(file: File, head: bytes) -> bool:
    if not archive.TAR.knows(file, head):
        return False
    from npylens.formats.webdataset.naming import holds_samples

    return holds_samples(file)


READER = Reader(
    "WebDataset",
    ("*.tar",),
    _is_shard,
    Lazy(f"{__name__}.reader", "read_shards"),
    reads_groups=True,
    blank_shards=True,
    counts_from_zero=True,
    gives_way=True,
    names_its_columns=True,
    files_in=archive.TAR.files_in,
)
WRITER = OutputFormat(
    "webdataset",
    "WebDataset",
    "Tar shards that PyTorch streams, from a disk or a bucket.",
    "tar shard",
    READER,
    Lazy(f"{__name__}.writer", "WebDatasetWriter"),
    Lazy(f"{__name__}.loading", "loading_lines"),
    needs="webdataset and Pillow",
    options=frozenset(["shards", "pictures"]),
    ending="webdataset",
    shard_pattern="*-[0-9][0-9][0-9][0-9][0-9][0-9].tar",
)
