"""A leaf of picture files, as a column of their pixels."""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import msgspec
import numpy as np

from npylens.base.errors import BadValue
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.data.column import (
    Array,
    Column,
    Concatenated,
    Encoded,
    Rows,
    Varying,
    objects,
    row_count,
    row_numbers,
)
from npylens.data.note import Note
from npylens.data.varying import as_varying, with_channels
from npylens.formats.found import Found, Opening
from npylens.formats.manifest import ColumnFacts
from npylens.formats.parquet.batched import Batched
from npylens.formats.parquet.leaves import Leaf
from npylens.formats.parquet.survey import all_cells, once
from npylens.formats.parquet.table import Table, damage_named
from npylens.formats.parquet.values import Shard, Unsupported
from npylens.formats.picture import PICTURE
from npylens.formats.picture.decoding import decode, form_of, header_bytes, opened, require_whole
from npylens.formats.picture.form import Form, Unreadable
from npylens.formats.picture.jpeg import decode_row
from npylens.formats.picture.png import plain_png
from npylens.formats.picture.sets import (
    common_form,
    for_each_picture,
    size_in,
    skips_odd_sizes,
    varying_sizes,
)
from npylens.storage.files import File

# Beyond this, pictures that begin alike are taken to stay so, and each is checked as it is read.
MOST_MEASURED_BYTES = 256 << 20
_SAMPLED_PICTURES = 64
_BYTE = np.dtype(np.uint8)


class Headers:
    """Gives the form of each file, mostly by comparing its start with that of the one before."""

    def __init__(self) -> None:
        self._last: tuple[bytes, Form] | None = None

    def form_in(self, file: bytes) -> Form:
        if (last := self._last) and file.startswith(last[0]):
            return last[1]
        if not file:
            raise Unreadable("it is null, or lies in another file, which is not followed")
        stream = io.BytesIO(file)
        with opened(stream) as image:
            head, form = file[: header_bytes(image, stream)], form_of(image)
        self._last = (head, form) if head else None
        return form


class Forms(msgspec.Struct):
    """Of the pictures of one file."""

    distinct: list[Form]
    numbers: bytes
    """For each row, its place among those as a 32-bit number, or -1."""
    unreadable: dict[int, str]


def begins_with_picture(table: Table, leaf: Leaf) -> bool:
    if not leaf.of_bytes or leaf.lengths != (None,) or not table.rows:
        return False
    with damage_named(table.file, leaf.address):
        return bool(PICTURE.match(next(all_cells(table, leaf)).flat(_BYTE)[:64].tobytes()))


def _measure(table: Table, leaf: Leaf, file: File, progress: Progress) -> Forms:
    progress.begin(f"Checking the pictures of {file.name}", table.rows, "rows")
    places: dict[Form, int] = {}
    headers, numbers, unreadable = Headers(), np.full(table.rows, -1, "<i4"), {}
    row = 0
    for cells in all_cells(table, leaf):
        for data in cells.each_row(_BYTE, cells.shapes()):
            try:
                numbers[row] = places.setdefault(headers.form_in(data.tobytes()), len(places))
            except Unreadable as reason:
                unreadable[row] = str(reason)
            row += 1
        progress.advance(cells.rows)
    return Forms(list(places), numbers.tobytes(), unreadable)


@dataclass(frozen=True)
class _Decoding:
    form: Form
    smooth: bool
    assumed: Form | None
    """What every file is taken to be, if they were not all looked at."""
    resized: bool


class Pictures(Column):
    def __init__(
        self, files: Column, name: str, decoding: _Decoding, varying: Varying | None
    ) -> None:
        self.files, self.name, self.decoding, self.varying = files, name, decoding, varying
        form = decoding.form
        self.shape = (len(files),) if varying else (len(files), *form.shape)
        self.dtype = np.dtype(object if varying else form.dtype)
        self._headers = Headers()
        self.encoded = Encoded(_KeptFiles(self), files.row_bytes, 4 * files.row_bytes)

    def read(self, rows: Rows) -> Array:
        files, targets = self.files.read(rows), self.targets(rows)
        out = np.empty((row_count(rows), *self.sample_shape), self.dtype)
        numbers = row_numbers(rows)

        def fill(place: int) -> None:
            file = files[place].tobytes()
            try:
                if self.decoding.assumed or not file:
                    self.form_in(file, numbers[place])
                picture = plain_png(file, targets[place]) if self.decoding.smooth else None
                if picture is None:
                    picture = decode_row(file, targets[place], self.decoding.smooth)
            except Unreadable as reason:
                raise self.bad_picture(numbers[place], reason) from reason
            out[place] = np.array(picture) if self.varying else picture

        for_each_picture(len(files), self.decoding.form, fill)
        return out

    def targets(self, rows: Rows) -> list[Form]:
        form = self.decoding.form
        if not self.varying:
            return [form] * row_count(rows)
        return [form.with_size(size_in(s, form)) for s in self.varying.shapes.read(rows).tolist()]

    def form_in(self, file: bytes, row: int) -> Form:
        form, assumed = self._headers.form_in(file), self.decoding.assumed
        if assumed:
            shown = form.turned() if self.decoding.form.upright else form
            same_size = self.decoding.resized or shown.size == assumed.size
            if not same_size or form.channels not in (1, assumed.channels):
                way_out = "Use " + Remedy("skip_bad") + ", which first looks at every picture"
                if not same_size:
                    way_out += ", or give all one size with " + Remedy("resize", assumed.size)
                raise BadValue(
                    f"{self._place(row)} is {shown}, and the first are {assumed}. " + way_out + "."
                )
        return form

    def bad_picture(self, row: int, reason: Unreadable) -> BadValue:
        text = f"{self._place(row)} cannot be read: {reason}. Download it again, or use "
        return BadValue(text + Remedy("skip_bad") + " to leave such rows out.")

    def _place(self, row: int) -> str:
        path, within = self.locate(int(row)) or ("", row)
        return f"The picture in row {within:,} of {self.name} in {path}"

    def locate(self, row: int) -> tuple[str, int] | None:
        return self.files.locate(row)

    @property
    def chunk_rows(self) -> int:
        return min(super().chunk_rows, self.files.chunk_rows)

    @property
    def working_bytes(self) -> int:
        return 2 * super().working_bytes + self.files.working_bytes


class _KeptFiles(Column):
    """Those that can stand for their rows."""

    def __init__(self, pictures: Pictures) -> None:
        self.pictures = pictures
        self.shape, self.dtype = (len(pictures),), np.dtype(object)

    def read(self, rows: Rows) -> Array:
        pictures, kept = self.pictures, list[bytes | None]()
        files = [data.tobytes() for data in pictures.files.read(rows)]
        for file, target, row in zip(files, pictures.targets(rows), row_numbers(rows), strict=True):
            try:
                stands = pictures.form_in(file, row).can_stand_for(target)
                if stands:
                    require_whole(file)
            except Unreadable as reason:
                raise pictures.bad_picture(row, reason) from reason
            kept.append(file if stands else None)
        return objects(kept)

    @property
    def chunk_rows(self) -> int:
        return self.pictures.files.chunk_rows


class _Files(Concatenated):
    """Of all shards, each as an array of bytes."""

    @property
    def row_bytes(self) -> int:
        return sum(len(part) * part.row_bytes for part in self.parts) // max(len(self), 1)


def read_pictures(
    shards: Sequence[Shard], label: str, masks: bool, facts: ColumnFacts | None, opening: Opening
) -> tuple[Found, dict[int, str]]:
    """Also gives the rows that cannot be used, with the reason. `facts` are a manifest's."""
    options, (table, leaf) = opening.options, shards[0]
    parts = [Batched(*shard, _BYTE, None) for shard in shards]
    files, size = _Files(parts), sum(part.stored_bytes for part in parts)
    assumed, measured, counts = None, None, Counter[Form]()
    if facts:
        # An export holds its pictures as they were shown.
        options = replace(options, upright=False)
    elif size > MOST_MEASURED_BYTES and not options.skip_bad:
        assumed = _form_of_the_first(parts)
    if assumed:
        counts[assumed] = 1
    elif not facts or None in facts.shape:
        measured = _Measured(shards, opening.progress)
        counts = measured.counts
    if facts:
        height, width, channels = (*(length or 1 for length in facts.shape), 1)[:3]
        counts = Counter([Form(height, width, channels, facts.dtype)])
    if not counts:
        reasons = list(measured.unusable.values()) if measured else []
        raise Unsupported(f"of its first picture, {reasons[0]}" if reasons else "it has no rows")
    form = common_form(counts, options, masks)
    varying, notes = None, []
    if measured:
        sizes = measured.sizes(form, not facts and skips_odd_sizes(counts, options))
        if not options.resize and len(sizes) and (facts or (sizes != form.size).any()):
            varying = varying_sizes(form, sizes)
            text = f"The pictures of {label} differ in size. To give all one size, use "
            notes += [] if facts else [Note(text + Remedy("resize") + ".")]
    if not options.upright and any(each.turn != 1 for each in counts):
        text = f"EXIF asks to turn or mirror pictures of {label}. They are read as they are stored."
        notes.append(Note(f"{text} To see them as a viewer does, use " + Remedy("upright") + "."))
    if assumed and options.upright:
        assumed = assumed.turned()
    decoding = _Decoding(form, not masks, assumed, bool(options.resize))
    pictures = Pictures(files, leaf.address, decoding, varying)
    unusable = measured.unusable if measured else {}
    if options.skip_bad:
        unusable = _undecodable(pictures, unusable, opening.progress)
    column: Column = pictures
    role = f"{'mask' if masks else 'image'}:{form.layout}"
    if facts and facts.shape[2:] == (1,):
        column, role = with_channels(column, 1), f"{role}c"
    if facts and None in facts.shape and not len(column):
        column = as_varying(column, column.value_dtype)
    medium = replace(table.medium, resizes=True)
    return Found(column, medium, "", size, notes=tuple(notes), role=role), unusable


def _form_of_the_first(parts: list[Batched]) -> Form | None:
    """If it is that of the first pictures of the first group, the middle one and the last."""
    groups = [(part, group) for part in parts for group in part.table.groups]
    headers, forms = Headers(), set()
    for part, group in dict.fromkeys([groups[0], groups[len(groups) // 2], groups[-1]]):
        with damage_named(part.table.file, part.leaf.address):
            batches = all_cells(part.table, part.leaf, [group])
            files = (data for cells in batches for data in cells.each_row(_BYTE, cells.shapes()))
            try:
                forms |= {headers.form_in(f.tobytes()) for f in islice(files, _SAMPLED_PICTURES)}
            except Unreadable:
                return None
    return forms.pop() if len(forms) == 1 else None


class _Measured:
    """The form of every picture of every shard."""

    def __init__(self, shards: Sequence[Shard], progress: Progress) -> None:
        self.unusable: dict[int, str] = {}
        places: dict[Form, int] = {}
        numbers, first = [], 0
        for table, leaf in shards:
            with damage_named(table.file, leaf.address):
                forms = once(table, leaf, _measure, Forms, progress)
            own = [places.setdefault(form, len(places)) for form in forms.distinct]
            numbers.append(np.array([*own, -1], np.int32)[np.frombuffer(forms.numbers, "<i4")])
            self.unusable |= {first + row: reason for row, reason in forms.unreadable.items()}
            first += table.rows
        self._forms, self._numbers = list(places), np.concatenate(numbers)
        counts = np.bincount(self._numbers[self._numbers >= 0], minlength=len(places))
        self.counts = Counter(dict(zip(self._forms, counts.tolist(), strict=True)))

    def sizes(self, target: Form, skip_odd: bool) -> Array:
        """Of each row. Those that cannot be made like `target` become unusable."""
        sizes = []
        for number, form in enumerate(self._forms):
            form = form.turned() if target.upright else form
            unusable = form.depth != target.depth or (skip_odd and form.size != target.size)
            if unusable:
                rows = np.flatnonzero(self._numbers == number).tolist()
                self.unusable |= dict.fromkeys(rows, f"it is {form}, and most are {target}")
            sizes.append(target.size if unusable else form.size)
        return np.take([*sizes, target.size], self._numbers, axis=0)


def _undecodable(pictures: Pictures, known: dict[int, str], progress: Progress) -> dict[int, str]:
    unusable, step = dict(known), pictures.chunk_rows
    progress.begin(f"Decoding the pictures of {pictures.name}", len(pictures), "rows")
    for start in range(0, len(pictures), step):
        rows = slice(start, min(start + step, len(pictures)))
        files = zip(pictures.files.read(rows), pictures.targets(rows), strict=True)
        for row, (file, target) in enumerate(files, start):
            try:
                if row not in known:
                    decode(file.tobytes(), target, pictures.decoding.smooth)
            except Unreadable as reason:
                unusable[row] = str(reason)
        progress.advance(row_count(rows))
    return unusable
