"""Applies a file of edits."""

from dataclasses import dataclass, replace

from npylens.base.errors import NpylensError
from npylens.base.file_names import absolute
from npylens.data.dataset import Dataset
from npylens.data.edit_table import EditTable, Place
from npylens.data.patched import Skipping
from npylens.steps.edited_values import matched_to, require_rows, with_edited_values
from npylens.steps.edits_file import read_edits
from npylens.steps.rows import keeping
from npylens.steps.step import Context, Stage, Step
from npylens.storage.files import File


@dataclass(frozen=True)
class Edits(Step):
    """Changes single values and leaves out rows, as a CSV of `split,row,column,value` says."""

    path: str

    recipe_name = "edits"
    stage = Stage.EDITS
    leaves_gaps = True
    adds_inputs = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", str(self.path))

    def anchored(self, folder: str) -> Step:
        return Edits(absolute(self.path, folder))

    def on_source(self, data: Dataset, context: Context) -> tuple[Dataset, Context]:
        """Puts in the values, and notes the rows to leave out once the splits are joined."""
        if data.origins is not None or data.steps:
            raise NpylensError(
                f"The edits of {self.path} must come before other steps, on the dataset as it "
                "was opened. Give all steps in one list."
            )
        file = File.at(self.path)
        table = matched_to(data, read_edits(file), self.path)
        data = with_edited_values(replace(data, files=[*data.files, file]), table, self.path)
        if not table:
            data = data.noting(f"{self.path} holds no edits.")
        return data, replace(context, edits=context.edits.updated(table))

    def apply(self, data: Dataset, context: Context) -> Dataset:
        """The first of several edits files leaves out the rows of all."""
        if any(step.stage == Stage.EDITS for step in data.steps):
            return data
        kept = {}
        for split, rows in data.splits.items():
            place = _place_of(data, split, context.edits)
            require_rows(left_out := context.edits[place], len(rows), place, self.path)
            if left_out:
                kept[split] = Skipping(rows, left_out.rows)
        return keeping(data, kept) if kept else data

    def arguments(self) -> list[str]:
        return [f"--edits={self.path}"]


def _place_of(data: Dataset, split: str, table: EditTable) -> Place:
    """One split that was picked from several no longer goes by its name."""
    if not any(place.split for place in table):
        return Place("")
    if data.split_rows:
        return Place(split)
    return Place(max(entry.source_split for entry in data.entries.values()))
