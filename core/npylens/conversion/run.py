"""Carries out a plan so that it can stop at any moment and go on later.

A file is written as NAME.partial, synced, recorded in the journal and only then renamed. The
manifest comes last. When an older output is replaced, the renames wait until every file is whole.
"""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import cast

import msgspec
import xxhash

from npylens.base.errors import BadValue, NpylensError, explained
from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.base.version import VERSION
from npylens.conversion import journal as journals
from npylens.conversion import trees as tree_files
from npylens.conversion.destination import Destination
from npylens.conversion.journal import Job, Journal, read_journal, record_block, start_journal
from npylens.conversion.plan import Plan, workers_of
from npylens.conversion.recipe import Recipe
from npylens.conversion.resuming import identities_of
from npylens.formats.manifest import (
    Manifest,
    OutputFile,
    Tree,
    is_single_file,
    journal_path,
    oldest_format,
)
from npylens.formats.tree_index import TreeWriter
from npylens.formats.writing import Piece, Target, Writer
from npylens.steps import fitted_json
from npylens.storage.durable import (
    Block,
    checksum,
    partial_path,
    sync_folder,
    write_atomically,
    write_block,
)
from npylens.storage.files import release_files
from npylens.storage.replacing import replace_file

_PIECES_REDONE = 8


def run_plan(plan: Plan, work: Work) -> Manifest:
    """Resumes by itself if the destination holds unfinished work of the same plan."""
    if plan.refusal:
        raise plan.refusal
    assert not plan.preview, "a preview's numbers come from a sample"
    place = plan.destination
    try:
        with place.locked(), explained("write", place.path):
            try:
                return _Run(plan, work).finish()
            except BadValue:
                place.discard_unfinished()
                raise
    except BadValue:
        _remove_if_empty(place)
        raise


@dataclass(frozen=True)
class Unfinished:
    recipe: Recipe
    """Running it resumes the job."""
    written: int
    size: int


def unfinished(output: Path) -> Unfinished | None:
    journal = read_journal(output)
    if journal is None:
        return None
    recipe = Recipe.from_json(journal.job.recipe, journal_path(output))
    where = replace(recipe.output, path=str(output), overwrite=bool(journal.job.replaces))
    return Unfinished(replace(recipe, output=where), journal.written, journal.job.size)


def discard(output: Path) -> None:
    """Removes an unfinished job's files. An older output that it was to replace stays."""
    place = Destination(output)
    if read_journal(output):
        with place.locked():
            place.discard_unfinished()
        _remove_if_empty(place)


def _remove_if_empty(place: Destination) -> None:
    if not is_single_file(place.path):
        with suppress(OSError):
            place.folder.rmdir()


def _write_piece(writer: Writer, folder: Path, piece: Piece, progress: Progress) -> Block:
    progress.check()
    if piece.tree:
        pictures = cast(TreeWriter, writer).pictures(piece, progress)
        return tree_files.write_pictures(folder, piece.tree, piece.offset, pictures)
    path = partial_path(folder / piece.name)
    return write_block(path, piece.offset, writer.encode(piece, progress))


def _is_intact(trees: dict[str, Tree], task: tuple[str, Path, Block], progress: Progress) -> bool:
    name, path, block = task
    if checksum(path, block, progress) != block.xxh3_64:
        return False
    if name not in trees:
        return True
    tree = tree_files.staged(trees[name])
    return not any(tree_files.bad_pictures(path.parent, tree, path, block, progress))


class _Run:
    """One attempt at a plan, made while holding the destination's lock."""

    def __init__(self, plan: Plan, work: Work) -> None:
        self.plan, self.work, self.place = plan, work, plan.destination
        self.folder = self.place.folder
        self.blocks: dict[tuple[str, int], Block] = {}
        self.renamed: set[str] = set()
        journal = read_journal(self.place.path)
        plan.require_destination(journal)
        if journal and not plan.difference(journal) and self._writes_alike(journal):
            self.job = msgspec.structs.replace(journal.job, names=plan.names)
            self._keep_intact_work(journal)
        else:
            self.place.discard_unfinished()
            self.job = self._start()

    def _writes_alike(self, journal: Journal) -> bool:
        """Another version may read the same sources differently, so some of its work is redone."""
        plan, blocks = self.plan, journal.blocks
        # A later release may write more small files beside the rows.
        if not set(journal.job.names) <= set(plan.names):
            return False
        if journal.job.npylens_version == VERSION:
            return True
        done = [p for target in plan.targets for p in target.pieces if (p.name, p.offset) in blocks]
        for piece in done[:: len(done) // _PIECES_REDONE + 1]:
            digest = xxhash.xxh3_64()
            for buffer in plan.writer.encode(piece, self.work.progress):
                digest.update(buffer)
            if digest.hexdigest() != blocks[piece.name, piece.offset].xxh3_64:
                return False
        return True

    def _start(self) -> Job:
        plan = self.plan
        job = Job(
            journals.FORMAT_VERSION,
            VERSION,
            plan.recipe.identity(),
            fitted_json(plan.data),
            plan.inputs,
            plan.names,
            plan.size,
            self.place.older_files(),
            identities_of(plan.data),
            plan.trees,
            self.place.older_trees(),
        )
        self.place.remove(name + ".partial" for name in job.names)
        start_journal(self.place.path, job)
        return job

    def _keep_intact_work(self, journal: Journal) -> None:
        """Trusts checksums, not names: a file may have been damaged or deleted in between."""
        self.place.remove_linked(name + ".partial" for name in self.job.names)
        paths = {}
        for name in self.job.names:
            final = self.folder / name
            paths[name] = partial_path(final) if partial_path(final).exists() else final
        recorded = {key: block for key, block in journal.blocks.items() if key[0] in paths}
        self.work.progress.begin("Checking finished work", journal.written)
        tasks = [(name, paths[name], block) for (name, _), block in recorded.items()]
        trees = {tree.index: tree for tree in self.plan.trees}
        answers = list(self.work.map(partial(_is_intact, trees), tasks))
        for key, intact in zip(recorded, answers, strict=True):
            if intact:
                self.blocks[key] = recorded[key]
        for target in self.plan.targets:
            final, keys = self.folder / target.name, _keys(target)
            if paths[target.name] != final:
                continue
            whole = all(key in self.blocks for key in keys)
            if whole and final.stat().st_size == sum(self.blocks[key].size for key in keys):
                self.renamed.add(target.name)
            else:
                # A file under its final name is never written again, only replaced.
                for key in keys:
                    self.blocks.pop(key, None)

    def finish(self) -> Manifest:
        plan = self.plan
        self._write_rows()
        for entry in plan.data.entries.values():
            for check in entry.checks:
                check(self.work.progress)
        files = [self._described(target) for target in plan.targets]
        for name, content in plan.writer.companions(files).items():
            self.place.remove([name + ".partial"])
            parts = [content] if isinstance(content, bytes) else self._checked(content)
            block = write_block(partial_path(self.folder / name), 0, parts)
            files.append(OutputFile(name, block.size, (block,)))
        self.work.progress.check()
        facts = plan.writer.facts()
        manifest = Manifest(
            oldest_format(plan.recipe.output.to, facts.values(), files),
            VERSION,
            plan.recipe.output.to,
            plan.recipe.output.gzip,
            {name: len(rows) for name, rows in plan.data.splits.items()},
            facts,
            self.job.fitted,
            self.job.recipe,
            files,
            self.job.inputs,
            plan.trees,
        )
        self._commit(manifest)
        return manifest

    def _checked(self, parts: Iterator[bytes]) -> Iterator[bytes]:
        for part in parts:
            self.work.progress.check()
            yield part

    def _write_rows(self) -> None:
        targets = {target.name: target for target in self.plan.targets}
        pieces = [piece for target in targets.values() for piece in target.pieces]
        todo = [piece for piece in pieces if (piece.name, piece.offset) not in self.blocks]
        total = sum(piece.size for piece in pieces)
        self.work.progress.begin("Writing", total, done=total - sum(piece.size for piece in todo))
        staged = {name for tree in self.plan.trees for name in tree_files.staged(tree).folders}
        parents = {(self.folder / name).parent for name in targets}
        for parent in parents | {self.folder / name for name in staged}:
            parent.mkdir(parents=True, exist_ok=True)
        missing = Counter(piece.name for piece in todo)
        for name, target in targets.items():
            if not missing[name] and name not in self.renamed:
                self._seal(target)
        write = partial(_write_piece, self.plan.writer, self.folder)
        workers = workers_of(todo, self.work)
        results = workers.run(write, todo, self.work.progress, attrgetter("name"))
        with closing(results):
            for position, block in results:
                target = targets[todo[position].name]
                missing[target.name] -= 1
                self._record(target.name, block, durable=not target.header)
                if not missing[target.name]:
                    self._seal(target)

    def _record(self, name: str, block: Block, durable: bool) -> None:
        record_block(self.place.path, name, block, durable)
        self.blocks[name, block.offset] = block

    def _seal(self, target: Target) -> None:
        path = partial_path(self.folder / target.name)
        if target.header:
            self._record(target.name, write_block(path, 0, [target.header]), durable=True)
        size = self._described(target).size
        if path.stat().st_size < size:
            raise NpylensError(
                f"{path} was cut or replaced while it was being written. Run the same job again."
            )
        if path.stat().st_size > size:
            os.truncate(path, size)
        if not self.job.replaces and not target.tree:
            self._rename(target.name)

    def _rename(self, name: str) -> None:
        with explained("write", self.folder / name):
            replace_file(partial_path(self.folder / name), self.folder / name)
        self.renamed.add(name)

    def _described(self, target: Target) -> OutputFile:
        blocks = tuple(self.blocks[key] for key in _keys(target))
        size = sum(block.size for block in blocks)
        return OutputFile(target.name, size, blocks, target.split, target.column, target.rows)

    def _commit(self, manifest: Manifest) -> None:
        job, place = self.job, self.place
        if job.replaced_trees:
            self.work.progress.begin("Removing the older pictures")
        if job.replaces:
            release_files()
            place.require_not_held(job.replaces, job.replaced_trees)
            place.remove([place.manifest.name])
            sync_folder(self.folder)
            # Before the renames: where letter case is ignored, an old name can be a new file's.
            new = {name.casefold() for name in self.renamed} | set(job.names)
            place.remove(n for n in job.replaces if n not in new and n.casefold() not in new)
        # The new ones too, which an earlier attempt may have put in place.
        place.remove_trees([*job.replaced_trees, *job.trees])
        for tree in job.trees:
            tree_files.put_in_place(self.folder, tree)
        for name in job.names:
            if name not in self.renamed:
                self._rename(name)
        for parent in {(self.folder / name).parent for name in job.names}:
            sync_folder(parent)
        write_atomically(place.manifest, msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
        place.remove([journal_path(place.path).name])


def _keys(target: Target) -> list[tuple[str, int]]:
    offsets = [piece.offset for piece in target.pieces]
    if target.header:
        offsets.insert(0, 0)
    return [(target.name, offset) for offset in offsets]
