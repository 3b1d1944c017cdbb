"""Gives each class a folder whose name is harmless on every system."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.data.classes import Label, count_classes, label_text, labels_of
from npylens.data.column import Array, Rows
from npylens.data.dataset import Dataset
from npylens.formats.portable_names import as_compared, portable_name
from npylens.storage.files import valid_text

MOST_FOLDERS = 100_000
# Leaves room within the 260 characters of a path on Windows.
_LONGEST_NAME_BYTES = 100


class ClassFolders:
    """For the classes that occur in any split, in the order of their values."""

    def __init__(self, data: Dataset, name: str) -> None:
        classes = list(count_classes(name, data.present(name), Progress()))
        if len(classes) > MOST_FOLDERS:
            raise NpylensError(
                f"{name} has {len(classes):,} classes, and at most {MOST_FOLDERS:,} get a folder. "
                "If it holds no classes, say so with " + Remedy("role", "vector", name) + "."
            )
        self._labels = labels_of(name, data[name])
        self._values = np.array(classes, self._labels.dtype)
        self.numbers = _whole_numbers(classes)
        """Empty unless all classes are whole numbers."""
        class_names = data.entry(name).class_names
        texts = [valid_text(label_text(label, class_names)) for label in classes]
        if self.numbers and self.numbers[0] >= 0 and not class_names:
            # Keras and torchvision number the folders in alphabetical order.
            texts = [f"{number:0{len(str(self.numbers[-1]))}}" for number in self.numbers]
        self.names = _folder_names(texts)
        self.respelled = [t for t, folder in zip(texts, self.names, strict=True) if t != folder]

    def places(self, rows: Rows) -> Array:
        return np.searchsorted(self._values, self._labels.read(rows))


def _whole_numbers(classes: Sequence[Label]) -> tuple[int, ...]:
    whole = all(
        not isinstance(c, str) and float(c).is_integer() and abs(c) < 2**63 for c in classes
    )
    return tuple(map(int, classes)) if whole else ()


def _folder_names(texts: Sequence[str]) -> tuple[str, ...]:
    names, taken = [], set[str]()
    for text in texts:
        name = portable_name(text).encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore") or "_"
        if name[-1] in ". ":  # Windows would drop it.
            name = f"{name[:-1]}%{ord(name[-1]):02X}"
        numbered = (f"{name}_{number}" if number > 1 else name for number in count(1))
        names.append(next(each for each in numbered if as_compared(each) not in taken))
        taken.add(as_compared(names[-1]))
    return tuple(names)
