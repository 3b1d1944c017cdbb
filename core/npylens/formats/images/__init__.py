"""Picture files in SPLIT/CLASS/, with one CSV that lists them."""

from npylens.base.lazy import Lazy
from npylens.formats.found import Reader
from npylens.formats.writing import OutputFormat

READER = Reader(
    "picture folders",
    (),
    lambda *_: False,
    Lazy(f"{__name__}.reader", "read_column"),
    reads_groups=True,
)
"""Known by their manifest alone. Without it they are class folders like any others."""
WRITER = OutputFormat(
    "images",
    "Pictures",
    "Class folders and a CSV, for Keras, torchvision and people.",
    "picture",
    READER,
    Lazy(f"{__name__}.writer", "ImagesWriter"),
    Lazy(f"{__name__}.loading", "loading_lines"),
    needs="Keras and TensorFlow",
    options=frozenset(["pictures"]),
    ending="images",
)
LISTING = "labels.csv"
