"""Checks a finished output against its manifest, and on request against its sources."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path

import numpy as np

from npylens.base.chunking import chunks
from npylens.base.errors import NpylensError
from npylens.base.progress import Progress
from npylens.base.remedies import Remedy
from npylens.base.threads import Work
from npylens.base.wording import counted
from npylens.conversion.recipe import Recipe
from npylens.conversion.trees import bad_pictures, strangers
from npylens.data.column import Array, Column, Concatenated
from npylens.data.varying import form_text
from npylens.formats.found import Opening
from npylens.formats.manifest import Manifest, OutputFile, Tree, manifest_path, read_manifest
from npylens.formats.open_options import OpenOptions
from npylens.formats.readers import probe
from npylens.formats.writers import output_format
from npylens.opening import open_sources
from npylens.opening.source import Source
from npylens.steps import apply_steps, with_fitted
from npylens.storage.durable import Block, checksum

_MOST_NAMED = 20


def verify_output(
    output: Path, work: Work, values: bool = False, trust_pickle: bool = False
) -> Manifest:
    """Raises, naming every bad file, unless the output is finished and as it was written."""
    manifest = read_manifest(output)
    problems = _file_problems(manifest, manifest_path(output).parent, work)
    if problems:
        more = len(problems) - _MOST_NAMED
        lines = problems[:_MOST_NAMED]
        if more > 0:
            lines.append(f"and {more:,} more")
        raise NpylensError(
            f"{output} is damaged:\n  " + "\n  ".join(lines) + "\n"
            "Copy those files again, or convert again with " + Remedy("overwrite") + ".",
            details=problems,
        )
    if values:
        _compare_values(manifest, manifest_path(output), work.progress, trust_pickle)
    return manifest


def verified_text(output: Path, manifest: Manifest, values: bool) -> str:
    files = counted(manifest.file_count, "file")
    rows = counted(sum(manifest.splits.values()), "row")
    whole = f"{output} is whole: {files}, {rows}."
    return f"{whole} Every value matches the source." if values else whole


def _checksum(task: tuple[Path, Block], progress: Progress) -> str | None:
    return checksum(*task, progress)


def _file_problems(manifest: Manifest, folder: Path, work: Work) -> list[str]:
    problems, sized = [], list[OutputFile]()
    for file in manifest.files:
        path = folder / file.name
        if not path.is_file():
            problems.append(f"{file.name} is missing")
        elif (size := path.stat().st_size) != file.size:
            how = "short" if size < file.size else "too long"
            problems.append(f"{file.name} is {how}: {size:,} bytes instead of {file.size:,}")
        else:
            sized.append(file)
    blocks = [(file.name, block) for file in sized for block in file.blocks]
    owners = {block.xxh3_64: name for name, block in blocks}
    work.progress.begin("Verifying", sum(block.size + block.listed for _, block in blocks))
    found = list(work.map(_checksum, [(folder / name, block) for name, block in blocks]))
    changed: dict[str, str] = {}
    for (name, block), digest in zip(blocks, found, strict=True):
        if digest != block.xxh3_64:
            owner = owners.get(digest or "", name)
            where = f"bytes {block.offset:,} to {block.offset + block.size:,}"
            how = (
                f"has a wrong checksum in {where}"
                if owner == name
                else f"holds the data of {owner}"
            )
            changed.setdefault(name, f"{name} {how}")
    sound = {file.name: file for file in sized if file.name not in changed}
    problems += [*changed.values(), *_tree_problems(manifest, sound, folder, work)]
    return problems + _listing_problems(manifest, folder)


def _bad_pictures(folder: Path, task: tuple[Tree, Block], progress: Progress) -> list[str]:
    tree, block = task
    return list(bad_pictures(folder, tree, folder / tree.index, block, progress))


def _tree_problems(
    manifest: Manifest, sound: dict[str, OutputFile], folder: Path, work: Work
) -> Iterator[str]:
    """Pictures are judged only by an index that is itself as it was written."""
    trees = [tree for tree in manifest.trees if tree.index in sound]
    tasks = [(tree, block) for tree in trees for block in sound[tree.index].blocks]
    for problems in work.map(partial(_bad_pictures, folder), tasks):
        yield from problems
    for tree in trees:
        yield from (f"{name} is not part of this output" for name in strangers(folder, tree))


def _listing_problems(manifest: Manifest, folder: Path) -> list[str]:
    problems, written = [], output_format(manifest.to)
    if written.shard_pattern:
        present = {path.name for path in folder.glob(written.shard_pattern)}
        unlisted = sorted(present - {file.name for file in manifest.files})
        problems += [f"{name} is not part of this output" for name in unlisted]
    for split, rows in manifest.splits.items():
        present_columns = [c for c in manifest.columns.values() if split not in c.absent]
        copies = len(present_columns) if written.file_per_column or manifest.trees else 1
        if sum(file.rows for file in manifest.files if file.split == split) != rows * copies:
            problems.append(f"the manifest's row counts for {split} do not add up")
    return problems


def _compare_values(manifest: Manifest, path: Path, progress: Progress, trust_pickle: bool) -> None:
    """Reads the output back as any other source, so that the writer does not check itself."""
    recipe = Recipe.from_json(manifest.recipe, path)
    recipe = replace(recipe, options=replace(recipe.options, trust_pickle=trust_pickle))
    source = open_sources(recipe.sources, recipe.options, progress, lenient=True)
    steps = with_fitted(recipe.steps, manifest.fitted, path)
    expected = apply_steps(source, steps, recipe.context(Work(progress)))
    records = None
    written_as = output_format(manifest.to)
    expected = written_as.writer.load()(expected.joined(), recipe.output).data
    if not written_as.file_per_column:
        records = open_sources([Source(str(path.parent))], OpenOptions(), progress)
    pairs = []
    for split in manifest.splits:
        for name in expected.split(split):
            if records:
                written = records[f"{split}_{name}" if len(manifest.splits) > 1 else name]
            else:
                files = (f for f in manifest.files if (f.split, f.column) == (split, name))
                shards = [_only_column(path.parent / file.name, progress) for file in files]
                written = Concatenated(shards)
            pairs.append((f"{name} in {split}", written, expected.split(split)[name]))
    progress.begin("Comparing with the source", sum(column.nbytes for _, _, column in pairs))
    for what, written, wanted in pairs:
        if difference := _difference(written, wanted, progress):
            raise NpylensError(
                f"{path.parent} differs from its source: {what} {difference}. If the source has "
                "changed since, convert again with " + Remedy("overwrite") + "."
            )


def _only_column(path: Path, progress: Progress) -> Column:
    """Read without the manifest, which would be parsed again for each of many shards."""
    found = probe(str(path.absolute()))
    column: Column = found.reader.read.load()(found, Opening(OpenOptions(), progress))[0].column
    return column


def _difference(written: Column, wanted: Column, progress: Progress) -> str:
    if written.shape != wanted.shape or written.value_dtype.kind != wanted.value_dtype.kind:
        return f"is {form_text(written)}, not {form_text(wanted)}"
    for rows in chunks(range(len(wanted)), wanted.chunk_rows):
        unequal = _unequal_rows(written.read(rows), wanted.read(rows))
        if unequal.any():
            row = rows.start + int(unequal.argmax())
            where = written.locate(row)
            return f"differs at row {row:,}" + (f" ({where[0]})" if where else "")
        progress.advance((rows.stop - rows.start) * wanted.row_bytes)
    return ""


def _unequal_rows(one: Array, other: Array) -> Array:
    if one.dtype.hasobject:
        rows = zip(one, other, strict=True)
        return np.array([a.shape != b.shape or _unequal_rows(a[None], b[None])[0] for a, b in rows])
    if one.dtype.names:
        return reduce(np.logical_or, (_unequal_rows(one[n], other[n]) for n in one.dtype.names))
    with np.errstate(invalid="ignore"):
        unequal = one != other
        if unequal.any():
            unequal &= (one == one) | (other == other)
    return np.asarray(unequal.any(axis=tuple(range(1, unequal.ndim))))
