"""Learns what each feature of other people's TFRecords holds, from every record."""

import io
from array import array
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from npylens.base import limits
from npylens.base.progress import Progress
from npylens.data.column import Array, Indices
from npylens.formats.picture import PICTURE
from npylens.formats.picture.decoding import Form, Unreadable, form_of, header_bytes, opened
from npylens.formats.tfrecord.example import (
    BYTES,
    FLOAT,
    INT64,
    MIXED,
    NONE,
    Feature,
    Key,
    whole_records,
)
from npylens.formats.tfrecord.framing import spans_of
from npylens.formats.tfrecord.records import Batch
from npylens.formats.tfrecord.tensor_proto import TensorForm, tensor_form
from npylens.formats.tfrecord.wire import Malformed, joined

_IS_CONTROL = np.array([byte < 32 and chr(byte) not in "\t\n\v\f\r\x1b" for byte in range(256)])
_MOST_SCALARS = 4_000_000


@dataclass
class Range:
    least: int | None = None
    most: int = 0

    def add(self, values: Indices) -> None:
        if len(values):
            least = int(values.min())
            self.least = least if self.least is None else min(self.least, least)
            self.most = max(self.most, int(values.max()))

    @property
    def fixed(self) -> bool:
        return self.least == self.most


@dataclass
class Facts:
    kind: int = NONE
    rows: int = 0
    """The records of the batches that it was seen in."""
    values: Range = field(default_factory=Range)
    """In a record."""
    list_values: Range = field(default_factory=Range)
    string_bytes: Range = field(default_factory=Range)
    characters: int | None = 0
    """Of the longest string; None once one was not text."""
    forms: Counter[Form] | None = field(default_factory=Counter)
    """None once most strings were not pictures."""
    tensor: TensorForm | None = None
    scalars: list[Array] | None = field(default_factory=list)
    """The values so far. None unless every record has had one number."""
    sizes: "array[int]" = field(default_factory=lambda: array("i"))
    """The height and width of each picture."""
    _no_pictures: int = 0
    _steady: tuple[int, int] = (0, 0)
    """How many records at the start have one number of values, and that number."""
    _later: list[tuple[int, Array]] = field(default_factory=list)
    """For each batch after those: its first record, and the numbers of values."""
    _header: tuple[bytes, Form] | None = None

    def add(self, batch: Batch, first_row: int, feature: Feature, progress: Progress) -> None:
        if feature.kind != NONE:
            self.kind = feature.kind if self.kind in (NONE, feature.kind) else MIXED
        counts = feature.list_counts(batch.buffer)
        self.rows += len(batch)
        self.list_values.add(counts)
        row_counts = feature.row_counts(counts, len(batch))
        self.values.add(row_counts)
        if self.values.fixed and first_row == self._steady[0]:
            self._steady = first_row + len(batch), self.values.most
        else:
            self._later.append((first_row, row_counts.astype(np.int32)))
        if self.kind not in (FLOAT, INT64) or not self.values.least == self.values.most == 1:
            self.scalars = None
        if self.scalars is not None:
            self.scalars.append(feature.numbers(batch.buffer))
        if feature.kind == BYTES and len(feature.starts):
            first = self.string_bytes.least is None
            self.string_bytes.add(feature.ends - feature.starts)
            self._add_text(batch.buffer, feature)
            self._add_tensors(batch.buffer, feature, first)
            self._add_pictures(batch.buffer, feature, progress)

    def counts(self, rows: int) -> Indices:
        """How many values each record has."""
        counts = np.zeros(rows, np.int64)
        counts[: self._steady[0]] = self._steady[1]
        for first_row, some in self._later:
            counts[first_row : first_row + len(some)] = some
        return counts

    def _add_text(self, buffer: Array, feature: Feature) -> None:
        if self.characters is None:
            return
        data, sizes = joined(buffer, feature.starts, feature.ends), feature.ends - feature.starts
        try:
            if _IS_CONTROL[data[:4096]].any() or _IS_CONTROL[data].any():
                raise ValueError
            if data.max(initial=0) > 127:
                sizes = np.array([len(text.decode()) for text in feature.strings(buffer)])
            self.characters = max(self.characters, int(sizes.max()))
        except ValueError:
            self.characters = None

    def _add_tensors(self, buffer: Array, feature: Feature, first: bool) -> None:
        if first:
            self.tensor = tensor_form(buffer[feature.starts[0] : feature.ends[0]])
        if self.tensor:
            prefix = np.frombuffer(self.tensor.prefix, np.uint8)
            same = self.string_bytes.fixed
            if not same or (spans_of(buffer, feature.starts, len(prefix)) != prefix).any():
                self.tensor = None

    def _add_pictures(self, buffer: Array, feature: Feature, progress: Progress) -> None:
        if self.forms is None:
            return
        for start, end in zip(feature.starts.tolist(), feature.ends.tolist(), strict=True):
            try:
                form = self._form(buffer[start:end].tobytes())
                self.forms[form] += 1
                self.sizes.extend(form.size)
            except Unreadable:
                # A broken picture is named when it is read. Other bytes are not pictures.
                self._no_pictures += 1
                self.sizes.extend((0, 0))
                if self._no_pictures > self.forms.total() + 3:
                    self.forms = None
                    return
            progress.check()

    def _form(self, data: bytes) -> Form:
        if self._header and data.startswith(self._header[0]):
            return self._header[1]
        if not PICTURE.match(data):
            raise Unreadable
        stream = io.BytesIO(data)
        with opened(stream) as image:
            form = form_of(image)
            if size := header_bytes(image, stream):
                self._header = data[:size], form
        return form


class Survey:
    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.features: dict[Key, Facts] | None = {}
        """None once a record was not an Example."""
        self.whole = Facts()

    def add(self, batch: Batch) -> None:
        first_row = self.whole.rows
        self.whole.add(batch, first_row, whole_records(batch.bounds), self.progress)
        if self.features is None:
            return
        try:
            for key, feature in batch.features.items():
                self.features.setdefault(key, Facts()).add(batch, first_row, feature, self.progress)
            if len(self.features) > limits.COLUMNS:
                raise Malformed
        except Malformed:
            self.features = None
            return
        keeping = [facts for facts in self.features.values() if facts.scalars]
        while sum(facts.rows for facts in keeping) > _MOST_SCALARS:
            keeping.pop().scalars = None
