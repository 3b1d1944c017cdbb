"""A dataset as its edits make it: to be shown, checked and converted."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from npylens.app.work.document import Document
from npylens.app.work.store import locked_folder, work_folder
from npylens.base.errors import NpylensError, explained
from npylens.base.progress import Progress
from npylens.base.threads import Work
from npylens.data.classes import count_classes, label_text
from npylens.data.column import Column
from npylens.data.dataset import Dataset
from npylens.data.derived import Gathered, sliced
from npylens.data.edit_table import EditTable, Patch, Place
from npylens.data.patched import Skipping
from npylens.steps.edited_values import flat_name, require_rows, with_edited_values
from npylens.steps.edits_file import edits_csv
from npylens.steps.relabel import Relabel
from npylens.steps.step import Context
from npylens.storage.durable import write_atomically

_LOCK_SECONDS = 120
YOUR_WORK = "Your work"


def scope_of(whole: Dataset, name: str) -> str:
    """The split of a column's edits. Columns of another length count as a split too."""
    if (entry := whole.entry(name)).joined_name:
        return entry.source_split
    first = next(iter(whole.family_of(name)))
    return "" if first == next(iter(whole)) and not whole.members else f"with {first}"


def scopes_of(whole: Dataset) -> dict[str, str]:
    families = [(names, scope_of(whole, names[0])) for names in whole.families()]
    return {name: scope for names, scope in families for name in names}


def require_rows_of(source: Dataset, edits: EditTable) -> None:
    """Raises unless the source has every split, and every row, that is edited."""
    lengths = {scope_of(source, names[0]): len(source[names[0]]) for names in source.families()}
    for place in edits:
        if place.split not in lengths:
            raise NpylensError(f"{YOUR_WORK} edits {place.split or 'rows'}, which is not open now.")
        require_rows(edits[place], lengths[place.split], place, YOUR_WORK)


def edited(source: Dataset, document: Document, progress: Progress) -> Dataset:
    """With other values and class names. Rows that are left out stay, and keep their numbers."""
    whole = with_edited_values(source, document.edits, YOUR_WORK)
    for step in relabel_steps(whole, document.renames_by_column, progress):
        part = step.apply(_across_splits(whole, step.column), Context(Work(progress)))
        entry = part.entry(step.column)
        for flat in whole.flat_names(step.column):
            rows = part.split_rows.get(entry.flat_names.get(flat, ""), range(len(part)))
            column = sliced(entry.column, rows)
            whole = whole.with_entry(flat, column=column, class_names=entry.class_names)
    return whole


def _across_splits(whole: Dataset, name: str) -> Dataset:
    return whole.select([name]).joined()


def relabel_steps(
    whole: Dataset, by_column: Mapping[str, Mapping[str, str]], progress: Progress
) -> list[Relabel]:
    """`whole` has the edited values. A class that they have emptied needs no new name."""
    steps = []
    for name, renames in by_column.items():
        entry = _across_splits(whole, name).entry(name)
        found = count_classes(name, entry.column, progress)
        known = {*entry.class_names, *(label_text(value, entry.class_names) for value in found)}
        if own := {old: new for old, new in renames.items() if old in known}:
            steps.append(Relabel(name, own))
    return steps


def idle_edits(source: Dataset, new: EditTable) -> EditTable:
    """Takes back those of the `new` edits that give a row the value that it has anyway."""
    made = EditTable().updated(new)
    after, idle = with_edited_values(source, made, YOUR_WORK), {}
    for place in made:
        if place.column:
            name, rows = flat_name(source, place), made[place].rows
            same = source[name].read(rows) == after[name].read(rows)
            idle[place] = Patch.alike(rows[same.reshape(len(rows), -1).all(axis=1)], None)
    return EditTable({place: patch for place, patch in idle.items() if patch})


def kept_rows(whole: Dataset, edits: EditTable) -> dict[str, Column]:
    """For each column that has rows left out, the source rows that stay."""
    kept: dict[str, Column] = {}
    by_scope: dict[str, Column] = {}
    for name, scope in scopes_of(whole).items() if edits.left_out_count else ():
        if left_out := edits[Place(scope)]:
            if scope not in by_scope:
                by_scope[scope] = Skipping(range(len(whole[name])), left_out.rows)
            kept[name] = by_scope[scope]
    return kept


def only_kept(data: Dataset, kept: Mapping[str, Column]) -> Dataset:
    entries = {
        name: replace(entry, column=Gathered(entry.column, kept[name])) if name in kept else entry
        for name, entry in data.entries.items()
    }
    return replace(data, entries=entries) if kept else data


def for_a_file(whole: Dataset, edits: EditTable, shown: str) -> EditTable:
    """The edits of all splits, or else of the columns that go with `shown`."""
    if whole.entry(shown).joined_name:
        return EditTable({place: edits[place] for place in edits if place.split in whole.members})
    scope = scope_of(whole, shown)
    return EditTable({Place("", p.column): edits[p] for p in edits if p.split == scope})


def edits_path(edits: EditTable) -> Path:
    """Named after its content, so that a recipe that uses it always means the same."""
    import xxhash

    content = xxhash.xxh3_128()
    for place in sorted(edits):
        patch = edits[place]
        content.update(ascii((tuple(place), len(patch), patch.used_texts)).encode())
        content.update(np.concatenate([patch.rows, patch.codes]).tobytes())
    return work_folder() / "edits" / f"{content.hexdigest()}.csv"


def write_for_recipes(edits: EditTable) -> None:
    """Never twice, since a job that is resumed compares its inputs' times."""
    if not (path := edits_path(edits)).exists():
        with explained("write", path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with locked_folder(path.parent, _LOCK_SECONDS):
                if not path.exists():
                    write_atomically(path, edits_csv(edits))
