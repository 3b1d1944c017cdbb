"""A recipe with everything decided, so that it can be read, and refused, before it runs."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

import psutil

from npylens.base.errors import NpylensError, explained
from npylens.base.processes import HELPER_BYTES, Processes
from npylens.base.remedies import Remedy
from npylens.base.threads import Threads, Work, Workers
from npylens.base.wording import counted, listed, shape_text, size_text
from npylens.conversion.destination import Destination
from npylens.conversion.journal import Journal, read_journal
from npylens.conversion.recipe import Recipe
from npylens.conversion.resuming import continues, difference_from, inputs_of, with_inputs
from npylens.data.dataset import Dataset
from npylens.data.tensors import require_arrays
from npylens.formats.manifest import Input, Tree, is_single_file, journal_path
from npylens.formats.writers import WRITERS, output_format
from npylens.formats.writing import OutputFormat, Piece, Target, Writer
from npylens.opening import open_sources
from npylens.steps import apply_steps, idle_seed_notes, with_fitted
from npylens.steps.step import INDEX_BYTES_PER_ROW, Stage

_PROGRAM_BYTES = 100 << 20
_BYTES_PER_FILE = 2048
# Two letters at least, since one is a Windows drive.
_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_SPARE_DISK = 1 << 20
_UNWRITTEN_SUFFIXES = ".npz", ".csv", ".tsv", ".h5", ".hdf5", ".parquet", ".pt", ".pkl", ".zip"


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    source: Dataset
    """Before the steps."""
    data: Dataset
    """After them: exactly what is written."""
    writer: Writer
    targets: list[Target]
    size: int
    size_is_exact: bool
    free_disk: int
    peak_memory: int
    preview: bool
    """Fitted on a sample, so it can be shown but not run."""
    resumed: int = 0
    """Bytes that an earlier run of this job has finished."""
    notes: tuple[str, ...] = ()
    refusal: NpylensError | None = None
    """Why this job cannot finish at its destination."""

    @property
    def destination(self) -> Destination:
        return Destination(Path(self.recipe.output.path))

    @property
    def names(self) -> list[str]:
        return [*(target.name for target in self.targets), *self.writer.companion_names]

    @property
    def trees(self) -> list[Tree]:
        return [target.tree for target in self.targets if target.tree]

    @property
    def inputs(self) -> list[Input]:
        return inputs_of(self.data)

    def difference(self, journal: Journal) -> str:
        """Why this plan cannot continue that job; empty if it can."""
        return difference_from(journal, self.recipe, self.inputs)

    def require_destination(self, journal: Journal | None) -> None:
        place, overwrite = self.destination, self.recipe.output.overwrite
        earlier = [*journal.job.names, *journal.job.replaces] if journal else []
        place.require_no_input([*self.names, *earlier, *place.older_files()], self.data.files)
        place.require_no_input_in_trees(journal, self.data.files)
        place.require_writable()
        if journal and not overwrite and (difference := self.difference(journal)):
            raise NpylensError(
                f"{place.path} holds an unfinished job that cannot be resumed: {difference}. "
                "Start afresh with " + Remedy("overwrite") + ", or choose another output.",
                remedy="overwrite",
            )
        place.require_free(self.names, journal, overwrite)
        place.require_free_trees(self.trees, journal)

    def summary(self, most_columns: int | None = None) -> list[tuple[str, str]]:
        """The plan as (heading, text) lines."""
        output, data = self.recipe.output, self.data
        lines = [("Output", output.path)]
        for name in islice(data, most_columns):
            lines.append((name, _form_text(data, name)))
        splits = (f"{name} {len(rows):,}" for name, rows in data.splits.items())
        lines.append(("Rows", " · ".join(splits) if data.split_rows else f"{len(data):,}"))
        noun = output_format(output.to).file_noun
        kind = f"gzip {noun}" if output.gzip else noun
        size = ("" if self.size_is_exact else "about ") + size_text(self.size)
        files = sum(tree.rows for tree in self.trees) if self.trees else len(self.targets)
        lines.append(("Files", counted(files, kind)))
        lines.append(("Disk", f"{size} of {size_text(self.free_disk)} free"))
        lines.append(("Memory", f"at most {size_text(self.peak_memory)}"))
        if self.resumed:
            lines.append(("Resume", f"{size_text(self.resumed)} is written already"))
        return lines


def _form_text(data: Dataset, name: str) -> str:
    column, absent = data.present(name), data.entry(name).absent
    text = f"{shape_text((len(column), *column.row_shape))} {column.value_dtype}"
    return f"{text}, not in {listed(absent)}" if absent else text


def make_plan(
    recipe: Recipe, work: Work, opened: Dataset | None = None, preview: bool = False
) -> Plan:
    """Raises if the recipe makes no sense. What is wrong with its destination is `Plan.refusal`.

    `opened` is the recipe's sources, if they are open already. A `preview` fits on a sample.
    """
    _require_local(recipe.output.path)
    recipe = recipe.anchored()
    if not recipe.sources:
        raise NpylensError("The recipe has no sources. Name at least one file.")
    if opened:
        opened.require_unchanged(work.progress)
    source = opened or open_sources(recipe.sources, recipe.options, work.progress)
    output = Path(recipe.output.path)
    work.workers.require_access(source.files, Destination(output).nearest_folder())
    journal = read_journal(output)
    if journal and continues(journal, recipe, source):
        # The numbers of the first run, so that old and new shards cannot differ by a rounding.
        steps = with_fitted(recipe.steps, journal.job.fitted, journal_path(output))
        data = apply_steps(source, steps, recipe.context(work))
        return _decide(recipe, source, with_inputs(data, journal), work, preview, journal)
    if not preview and any(step.needs_pass for step in recipe.steps):
        # Nobody should wait for a pass over the data only to hear that the disk is full.
        early = make_plan(recipe, work, source, preview=True)
        if early.refusal:
            return early
    data = apply_steps(source, recipe.steps, recipe.context(work, preview))
    return _decide(recipe, source, data, work, preview, journal)


def plan_as_it_is(recipe: Recipe, source: Dataset, data: Dataset, work: Work) -> Plan:
    """For `data` that has been through its steps, which are not fitted again."""
    _require_local(recipe.output.path)
    recipe = recipe.anchored()
    data.require_unchanged(work.progress)
    output = Path(recipe.output.path)
    work.workers.require_access(data.files, Destination(output).nearest_folder())
    return _decide(recipe, source, data, work, False, read_journal(output))


def workers_of(pieces: Sequence[Piece], work: Work) -> Workers:
    """Processes take the place of threads where those would only wait for one another."""
    bound = any(piece.interpreter_bound for piece in pieces)
    local = isinstance(work.workers, Threads)
    return Processes(work.workers.count) if bound and local else work.workers


def _require_local(output: str) -> None:
    if _URL.match(output):
        raise NpylensError(
            f"{output} is a URL, and npylens writes only to folders. Name a folder, and upload "
            "it afterwards, or mount the storage as one."
        )


def _require_fitting_name(path: Path, chosen: OutputFormat) -> None:
    """A folder named like one format's files must not hold another's."""
    for other in WRITERS.values():
        named_so = any(fnmatch(path.name.lower(), each) for each in other.reader.suffixes)
        if named_so and other is not chosen and not is_single_file(path):
            raise NpylensError(
                f"{path} is named like {other.title}, but would hold {chosen.title}. Add "
                + Remedy("to", other.name)
                + ", or choose another name."
            )


def _writer(recipe: Recipe, data: Dataset) -> Writer:
    output = recipe.output
    path = Path(output.path)
    data.require_paired()
    data = data.joined()
    for name in data:
        require_arrays(name, data.entry(name))
    if path.suffix.lower() in _UNWRITTEN_SUFFIXES:
        raise NpylensError(
            f"npylens does not write {path.suffix} files. Name a folder, such as "
            f"{path.with_suffix('')}, or an .npy file for one column."
        )
    chosen = output_format(output.to)
    _require_fitting_name(path, chosen)
    if is_single_file(path) and not chosen.file_per_column:
        raise NpylensError(
            f"{chosen.title} go in a folder, but {path} names an .npy file. Rename it."
        )
    for option in output.given_options:
        if option not in chosen.options:
            able = next(each for each in WRITERS.values() if option in each.options)
            raise NpylensError(
                Remedy(option)
                + f" is for {able.title}. Add "
                + Remedy("to", able.name)
                + ", or omit it."
            )
    writer: Writer = chosen.writer.load()(data, output)
    return writer


def _decide(
    recipe: Recipe,
    source: Dataset,
    data: Dataset,
    work: Work,
    preview: bool,
    journal: Journal | None,
) -> Plan:
    writer = _writer(recipe, data)
    data = writer.data
    targets, shrinkage = writer.targets(), writer.shrinkage()
    pieces = [piece for target in targets for piece in target.pieces]
    size = sum(len(target.header) for target in targets) + sum(piece.size for piece in pieces)
    size = size if shrinkage is None else round(size * shrinkage)
    nearest = Destination(Path(recipe.output.path)).nearest_folder()
    with explained("look at", nearest):
        free = shutil.disk_usage(nearest).free
    busy = min(work.workers.count, len(pieces))
    memory = _PROGRAM_BYTES + busy * writer.worker_bytes
    if isinstance(workers_of(pieces, work), Processes):
        memory += (busy - 1) * HELPER_BYTES
    memory += _BYTES_PER_FILE * (len(data.files) + len(pieces))
    # A scan for rows to drop keeps a digest of each, besides its number.
    copies = 2 if any(step.scans for step in recipe.steps) else 1
    memory += copies * INDEX_BYTES_PER_ROW * data.indexed_rows
    plan = Plan(
        recipe, source, data, writer, targets, size, shrinkage is None, free, memory, preview
    )
    resumed = journal.written if journal and not plan.difference(journal) else 0
    plan = replace(plan, resumed=resumed, notes=tuple(_notes(plan, journal)))
    try:
        plan.require_destination(journal)
        _require_room(plan, journal)
    except NpylensError as refusal:
        return replace(plan, refusal=refusal)
    return plan


def _growth_advice(plan: Plan) -> str:
    stored, _ = plan.source.stored_bytes
    if plan.size > 10 * stored and any(step.stage == Stage.WINDOW for step in plan.recipe.steps):
        return (
            f"Overlapping windows turn {size_text(stored)} into {size_text(plan.size)}. The loader "
            "cuts them batch by batch and writes nothing: use npylens.to_tf or npylens.to_torch."
        )
    return ""


def _notes(plan: Plan, journal: Journal | None) -> list[str]:
    notes = [note.text for note in plan.data.notes] + list(plan.writer.notes)
    notes += idle_seed_notes(plan.recipe.steps, plan.recipe.seed)
    if advice := _growth_advice(plan):
        notes.append(advice)
    if journal and plan.recipe.output.overwrite and (difference := plan.difference(journal)):
        notes.append(f"The unfinished job at this output is discarded: {difference}.")
    folder = plan.destination.path.parent
    if is_single_file(plan.destination.path) and any(
        Path(s.path) == folder for s in plan.recipe.sources
    ):
        notes.append(f"The output lies among its sources: move it before opening {folder} again.")
    return notes


def _require_room(plan: Plan, journal: Journal | None) -> None:
    # An unfinished job's blocks are either kept or freed.
    needed = plan.size - (journal.written if journal else 0)
    if needed + _SPARE_DISK > plan.free_disk:
        raise NpylensError(
            f"There is too little disk space for {plan.destination.path}: it needs "
            f"{size_text(needed)}, and {size_text(plan.free_disk)} is free. Free some space, "
            "choose another disk, write a part with "
            + Remedy("rows")
            + ", or train without a copy through the "
            "loader, npylens.to_tf."
        )
    available = psutil.virtual_memory().available
    if plan.peak_memory - _PROGRAM_BYTES > available:
        raise NpylensError(
            f"Writing {plan.destination.path} may take {size_text(plan.peak_memory)} of memory, "
            f"and {size_text(available)} is free. Try "
            + Remedy("workers", 1)
            + ", or smaller rows."
        )
