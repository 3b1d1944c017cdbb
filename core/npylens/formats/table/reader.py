"""Opens CSV, TSV and lists as columns, which are read from the cache like those of any array."""

from collections.abc import Iterator
from functools import partial

import msgspec
import numpy as np

from npylens.base.errors import NpylensError
from npylens.base.file_names import is_table_name, speaks_of_labels
from npylens.base.remedies import Message, Remedy
from npylens.base.wording import listed
from npylens.data.column import Column
from npylens.data.derived import Mapped
from npylens.data.entry import Medium
from npylens.data.note import Guess, Note
from npylens.data.stored import Stored
from npylens.data.varying import StoredRows
from npylens.formats.found import Found, Opening, Probe
from npylens.formats.open_options import CELL_KINDS, SEPARATORS
from npylens.formats.raw.reader import read_raw
from npylens.formats.table.account import Account, Asked, keys_by_place
from npylens.formats.table.building import build
from npylens.formats.table.decoding import NotText
from npylens.formats.uneven import Strings
from npylens.storage.cache import Derived, Slot
from npylens.storage.files import ByteSource

_CSV = Medium("CSV", headings=True)
_BOUND = np.dtype("<i8")


def read_table(probe: Probe, opening: Opening) -> list[Found]:
    file, options = probe.file, opening.options
    # A dump of bright pixels can look like text.
    if options.raw and not (is_table_name(file.name) or speaks_of_labels(file.name)):
        return read_raw(probe, opening)
    cells = dict(sorted(options.cells.items()))
    asked = _checked(Asked(options.encoding, options.separator, options.header, cells))
    source = Derived(file, partial(build, asked), f"table {asked}")
    try:
        contents = source.load(opening.progress)
    except NotText:
        if options.raw:
            return read_raw(probe, opening)
        raise
    account = Account.of(contents.notes[0])
    opening.guesses += _guesses(account)
    opening.used |= {"encoding", "separator", "header"}
    notes = tuple(Note(Message(*parts)) for parts in account.notes)
    if contents.loss:
        way_out = "Mend or remove it, or use " + Remedy("salvage") + " to leave it out."
        notes += (opening.loss(contents.loss, way_out),)
    keys = keys_by_place(cells, [slot.member for slot in contents.slots])
    opening.used |= {("cells", key) for key in keys.values()}
    arrays, share = [], file.size // len(contents.slots)
    for place, slot in enumerate(contents.slots):
        column = _column(source, slot, file.path, cells[keys[place]] if place in keys else "")
        found = Found(column, _CSV, file.path, share, slot.member, notes)
        if said := account.column_notes.get(slot.member):
            found.notes += (Note(Message(*said)),)
        arrays.append(found)
    return arrays


def _checked(asked: Asked) -> Asked:
    given = [("cells", kind, CELL_KINDS) for kind in asked.cells.values()]
    given += [("separator", asked.separator or "tab", list(SEPARATORS))]
    given += [("header", "no" if asked.header is None else asked.header, ["yes", "no"])]
    for option, value, known in given:
        if value not in known:
            raise NpylensError(
                Remedy(option) + f" cannot be {value!r}. Use one of: {listed(known)}."
            )
    return asked


def _guesses(account: Account) -> Iterator[Guess]:
    name = next(name for name, mark in SEPARATORS.items() if mark == account.separator)
    yield Guess("one cell a line" if name == "none" else f"{name}-separated", Remedy("separator"))
    if account.has_header:
        yield Guess("with a header", Remedy("header", "no"))
    else:
        yield Guess("no header", Remedy("header", "yes"))
    yield Guess(account.encoding.lower().removesuffix("-sig"), Remedy("encoding"))


def _column(source: ByteSource, slot: Slot, path: str, kind: str) -> Column:
    dtype, (rows,) = np.dtype(slot.dtype), slot.shape
    if dtype.kind == "U":
        return Strings(source, slot, msgspec.structs.replace(slot, shape=(rows + 1,)), path)
    if dtype == np.uint8:
        narrow = Stored(source, slot.offset, slot.shape, dtype, path)
        return Mapped(narrow, partial(np.asarray, dtype=np.int64), (), np.dtype(np.int64))
    if kind != "numbers":
        return Stored(source, slot.offset, slot.shape, dtype, path)
    lengths = np.diff(Stored(source, slot.offset, (rows + 1,), _BOUND, path)[:]) // 8
    start, longest = slot.offset + 8 * (rows + 1), int(lengths.max(initial=0))
    if (lengths == longest).all():
        return Stored(source, start, (rows, longest), dtype, path)
    return StoredRows(Stored(source, start, (int(lengths.sum()),), dtype, path), lengths[:, None])
