"""Opens Parquet or Arrow shards, with a column for each leaf of their schema."""

from collections import Counter
from dataclasses import replace

import numpy as np

from npylens.base import limits
from npylens.base.errors import NpylensError
from npylens.base.file_names import OF_TOTAL, common_folder
from npylens.base.remedies import Remedy
from npylens.base.wording import counted, listed, size_text
from npylens.data.column import Column, Concatenated, InMemory
from npylens.data.derived import Gathered, Mapped
from npylens.data.note import Note
from npylens.data.varying import EachRow, as_varying
from npylens.formats.foreign import foreign_refusal
from npylens.formats.found import Found, Group, Opening, Probe
from npylens.formats.manifest import ColumnFacts, Manifest
from npylens.formats.members import TooLarge, check_array, check_fits, flat_names, unreadable
from npylens.formats.parquet import READER
from npylens.formats.parquet.hub import split_named_by, splits_lost_beside
from npylens.formats.parquet.leaves import Leaf, leaves_of
from npylens.formats.parquet.partitions import partition_columns
from npylens.formats.parquet.table import Table, cut_off, damage_named
from npylens.formats.parquet.values import Shard, Unsupported, read_values
from npylens.formats.written import described, written_with
from npylens.storage.files import valid_text

_WAY_OUT = "Change it with pyarrow, if it is needed."
_NOTED_WHOLE_BYTES = 256 << 20


def read_tables(group: Group, opening: Opening) -> list[Found]:
    tables = []
    opening.progress.begin(f"Opening {group.name}", len(group.probes), "files")
    for probe in group.probes:
        tables.append(_table(probe, opening))
        opening.progress.advance(1)
    paths = [table.file.path for table in tables]
    path = common_folder(paths) if len(paths) > 1 else paths[0]
    manifest, split = _written_with(tables, opening)
    group.split = split or split_named_by(paths[0], opening.archives) or group.split
    if len(paths) == 1 and (total := OF_TOTAL.search(tables[0].file.name)) and int(total[2]) > 1:
        text = f"{path} is only 1 of the {int(total[2]):,} shards that its name counts."
        opening.notes.append(Note(f"{text} To join them, put all in one folder and open that."))
    if lost := splits_lost_beside(paths[0], opening.archives):
        text = f"dataset_dict.json lists splits that have no files: {listed(lost)}."
        if (note := Note(f"{text} Check that the copy is whole.")) not in opening.notes:
            opening.notes.append(note)
    arrays, unusable = [], dict[int, str]()
    for shards in _shards_by_leaf(tables):
        leaf = shards[0][1]
        facts = manifest.columns.get(leaf.address) if manifest else None
        if facts and split in facts.absent:
            continue
        if facts and not _could_be(leaf, facts):
            raise NpylensError(
                f"The manifest beside {paths[0]} is damaged: it does not describe {leaf.address}. "
                "Convert again."
            )
        try:
            found, rows = _column(shards, path, facts, group, opening)
        except Unsupported as reason:
            arrays.append(unreadable(leaf.address, path, reason, _WAY_OUT))
            continue
        unusable |= rows
        found = replace(found, path=path, address=leaf.address, shard_count=len(tables))
        found.shard_rows = [table.rows for table in tables] if len(tables) > 1 else ()
        arrays.append(described(found, manifest, leaf.address) if manifest else found)
    arrays += partition_columns(tables, path, {found.address for found in arrays})
    arrays = _without(unusable, arrays, path, opening) if unusable else arrays
    return [replace(f, member=f.address) for f in arrays] if manifest else flat_names(arrays)


def _table(probe: Probe, opening: Opening) -> Table:
    file = probe.file
    if probe.reader is not READER:
        text = f"{file.path} is damaged: it does not begin as Parquet or Arrow does."
        raise foreign_refusal(file) or NpylensError(f"{text} Download or save it again.")
    with damage_named(file):
        if file.read(0, 3) == b"PAR":
            from npylens.formats.parquet.parquet_table import ParquetTable

            return ParquetTable(file)
        from npylens.formats.parquet.arrow_table import ArrowTable

        table = ArrowTable(file)
    if table.is_cut_off:
        if not table.rows:
            raise cut_off(file, "it ends before its first batch of rows does")
        text = f"{file.path} is cut off after {counted(table.rows, 'whole row')}."
        way_out = "Download it again, or use " + Remedy("salvage") + " to read those rows."
        opening.notes.append(opening.loss(text, way_out))
    _check_batches(table, opening)
    return table


def _check_batches(table: Table, opening: Opening) -> None:
    file, way_out = table.file, "Save it in smaller batches, or as Parquet."
    try:
        check_fits(2 * table.whole_bytes, "each of its batches")
    except TooLarge as reason:
        raise NpylensError(f"{file.path} cannot be read: {reason}. {way_out}") from reason
    if table.whole_bytes > _NOTED_WHOLE_BYTES:
        text = (
            f"Each batch of {file.path} is read whole, which takes {size_text(table.whole_bytes)}"
        )
        opening.notes.append(Note(f"{text} of memory. {way_out}"))


def _written_with(tables: list[Table], opening: Opening) -> tuple[Manifest | None, str]:
    """Their manifest and their split, if they are as npylens wrote them."""
    files = [table.file for table in tables]
    if written := written_with(files[0].path, opening.archives):
        manifest, entries = written
        if all(file.path in entries and entries[file.path].size == file.size for file in files):
            return manifest, entries[files[0].path].split or ""
    return None, ""


def _could_be(leaf: Leaf, facts: ColumnFacts) -> bool:
    try:
        dtype = np.dtype(facts.dtype)
        check_array(tuple(length or 0 for length in facts.shape), dtype)
    except (TypeError, ValueError):
        return False
    if leaf.is_picture:
        sized = len(facts.shape) in (2, 3) and 0 not in facts.shape
        return sized and dtype.kind == "u" and facts.shape[2:] in ((), (1,), (2,), (3,), (4,))
    kinds = "S" if leaf.of_bytes else "iu" if leaf.class_names else leaf.dtype.kind
    return dtype.kind in kinds and len(facts.shape) + leaf.of_bytes == len(leaf.lengths)


def _shards_by_leaf(tables: list[Table]) -> list[list[Shard]]:
    first, schemas = tables[0], list[dict[str, Leaf]]()
    for table in tables:
        with damage_named(table.file):
            alike = schemas and table.schema.equals(first.schema, check_metadata=True)
            schemas.append(schemas[0] if alike else _leaves_by_address(table))
        if odd := sorted(schemas[0].keys() ^ schemas[-1].keys()):
            raise NpylensError(
                f"The shards do not hold the same columns: {first.file.path} and "
                f"{table.file.path} differ in {listed(odd)}. Open them apart as NAME=PATH."
            )
        for address, leaf in () if alike else schemas[-1].items():
            if leaf.class_names != schemas[0][address].class_names:
                raise NpylensError(
                    f"{first.file.path} and {table.file.path} list different classes in {address}, "
                    "so their labels do not mean the same. Open them apart as NAME=PATH."
                )
    pairs = list(zip(tables, schemas, strict=True))
    return [[(table, leaves[address]) for table, leaves in pairs] for address in schemas[0]]


def _leaves_by_address(table: Table) -> dict[str, Leaf]:
    leaves = leaves_of(table.schema)
    if len(leaves) > limits.COLUMNS:
        raise NpylensError(
            f"{table.file.path} has more than {limits.COLUMNS:,} columns, which is the limit. "
            "Save the values of a row as one list."
        )
    uses, named = Counter(leaf.address for leaf in leaves), {}
    for leaf in leaves:
        if not leaf.address or uses[leaf.address] > 1:
            leaf = replace(leaf, names=(f"{leaf.address or 'column'}_{leaf.number}",))
        named[leaf.address] = leaf
    return named


def _column(
    shards: list[Shard], path: str, facts: ColumnFacts | None, group: Group, opening: Opening
) -> tuple[Found, dict[int, str]]:
    """Also gives the rows that cannot be used, with the reason."""
    shards = [shard for shard in shards if shard[0].rows] or shards[:1]
    leaf = shards[0][1]
    if problem := next((each.problem for _, each in shards if each.problem), ""):
        raise Unsupported(problem)
    if len({(each.of_bytes, each.dtype.kind == "U", len(each.lengths)) for _, each in shards}) > 1:
        raise Unsupported("its type differs between the shards")
    label = f"{leaf.address} in {path}"
    if leaf.of_bytes:
        from npylens.formats.parquet.pictures import begins_with_picture, read_pictures
        from npylens.formats.picture.sets import holds_masks

        if leaf.is_picture or (not facts and begins_with_picture(*shards[0])):
            member, given = leaf.address.replace("/", "_"), group.given_name
            names = [member, f"{group.split}_{member}", f"{given}_{member}", given]
            if facts and not any(name in opening.options.role for name in names):
                masks = facts.role.startswith("mask")
            else:
                chosen = [name for name in names if name in opening.options.role]
                masks = holds_masks(chosen or [member], opening.options)
            return read_pictures(shards, label, masks, facts, opening)
    found = read_values(shards, label, opening.progress)
    if leaf.class_names:
        found.class_names = leaf.class_names
        found.role = "class" if not leaf.lengths else "vector"
    return replace(found, column=_as_written(found.column, facts)) if facts else found, {}


def _as_written(column: Column, facts: ColumnFacts) -> Column:
    """Parquet has no narrow ClassLabel, no width for text, and no mark for rows that may vary."""
    dtype = np.dtype(facts.dtype)
    if dtype.kind == "S":
        return Mapped(column, _strings, column.sample_shape[:-1], dtype)
    if None not in facts.shape:
        return column if dtype == column.dtype else Concatenated([column], dtype)
    varying = as_varying(column, dtype).varying
    assert varying
    return EachRow(column, np.asarray, replace(varying, row_shape=facts.shape))


def _strings(rows: np.ndarray) -> np.ndarray:
    return rows.view(f"S{rows.shape[-1]}")[..., 0]


def _without(
    unusable: dict[int, str], arrays: list[Found], path: str, opening: Opening
) -> list[Found]:
    """Leaves out the rows whose pictures cannot be used."""
    column = next(found.column for found in arrays if not found.refusal)
    details = []
    for row, reason in sorted(unusable.items()):
        file, within = column.locate(row) or (path, row)
        details.append(f"row {within:,} of {valid_text(file)}: {reason}")
    text = f"{counted(len(unusable), 'picture')} cannot be used: {listed(details, 3)}."
    if opening.options.skip_bad:
        note = Note(f"{text} Their rows are left out.", details=tuple(details))
    else:
        way_out = "Mend that, or use " + Remedy("skip_bad") + " to leave their rows out."
        note = Note(f"{text} " + way_out, "damaged", "skip_bad", tuple(details))
    kept = InMemory(np.delete(np.arange(len(column)), list(unusable)))
    return [
        replace(f, column=Gathered(f.column, kept), notes=(*f.notes, note), shard_rows=())
        if not f.refusal
        else f
        for f in arrays
    ]
