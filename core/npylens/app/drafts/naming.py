"""Where an output goes when the user does not say."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import platformdirs

from npylens.app.drafts.presets import Action, Subject
from npylens.base.errors import NpylensError
from npylens.base.file_names import split_of, without_split
from npylens.conversion.journal import read_journal
from npylens.conversion.recipe import Recipe
from npylens.formats.manifest import journal_path, manifest_path
from npylens.formats.writers import output_format
from npylens.steps.step import Stage
from npylens.storage.permissions import can_write_in

_ENDINGS = {"merge": "merged", "normalise": "normalised", "export": "npy", "convert": "converted"}
# Leaves room for the ending, a number and ".npylens.unfinished.partial" within 255 bytes.
_LONGEST_STEM_BYTES = 180


@dataclass(frozen=True)
class Naming:
    subject: Subject
    action: Action
    taken: Collection[Path] = ()
    """Outputs of jobs that are under way, which may not be on disk yet."""
    packaged: Path | None = None
    """A folder of the program's own, which is never written to."""

    def placed(self, recipe: Recipe) -> Recipe:
        """An empty path becomes a new name beside the source, and a relative one starts there."""
        recipe = self.subject.ready(recipe)
        folder, stem = self._beside_source()
        if recipe.output.path:
            return _at(recipe, folder / os.path.expanduser(recipe.output.path))
        ending = output_format(recipe.output.to).ending or _ENDINGS[self.action]
        suffix = ".npy" if self._is_one_array(recipe) else ""
        numbers = (f"_{number}" if number > 1 else "" for number in count(1))
        paths = (folder / f"{stem}_{ending}{number}{suffix}" for number in numbers)
        return next(_at(recipe, path) for path in paths if self._suits(path, recipe))

    def _beside_source(self) -> tuple[Path, str]:
        subject = self.subject
        source = Path(subject.whole.entry(subject.drawn).storage.path)
        # Not inside a folder that was opened, where the output would be read as part of it.
        named = {Path(opened.path) for opened in subject.sources}
        source = next((folder for folder in source.parents if folder in named), source)
        stem = source.name if source.is_dir() else source.stem
        stem = without_split(stem, split_of(stem)) if subject.joins else stem
        stem = os.fsencode(stem)[:_LONGEST_STEM_BYTES].decode(errors="ignore") or "data"
        ours = self.packaged is not None and source.is_relative_to(self.packaged)
        if ours or not can_write_in(source.parent):
            return platformdirs.user_documents_path(), "sample" if ours else stem
        return source.parent, stem

    def _is_one_array(self, recipe: Recipe) -> bool:
        columns: Sequence[str] = list(self.subject.whole.entries)
        for step in recipe.steps:
            columns = step.kept_columns or columns
        split = any(step.stage == Stage.SPLIT for step in recipe.steps)
        split = split or (self.subject.joins and columns[0] not in self.subject.whole.entries)
        return output_format(recipe.output.to).file_per_column and len(columns) == 1 and not split

    def _suits(self, path: Path, recipe: Recipe) -> bool:
        """Nothing is there, or else this very job, stopped: then it is resumed."""
        if path in self.taken:
            return False
        if not any(map(os.path.lexists, (path, manifest_path(path), journal_path(path)))):
            return True
        try:
            journal = read_journal(path)
        except NpylensError:
            return False
        if not journal or journal.job.replaces or journal.job.recipe != recipe.identity():
            return False
        now = {(file.path, file.size, file.modified_ns) for file in self.subject.whole.files}
        return now <= {(file.path, file.size, file.modified_ns) for file in journal.job.inputs}


def _at(recipe: Recipe, path: Path) -> Recipe:
    return replace(recipe, output=replace(recipe.output, path=os.path.abspath(path)))
