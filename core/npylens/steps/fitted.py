"""Repeats what an earlier output did to its values."""

from dataclasses import dataclass, replace
from pathlib import Path

from npylens.base.errors import NpylensError
from npylens.base.file_names import absolute
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.dataset import Dataset
from npylens.formats.manifest import manifest_path, read_manifest
from npylens.steps.axes import FlipChannels, PickChannel, Reshape, Transpose
from npylens.steps.cast import Cast
from npylens.steps.documents import step_among
from npylens.steps.encode import Encode, OneHot, matched_by_name
from npylens.steps.scale import Divide, Normalise
from npylens.steps.step import Context, Stage, Step
from npylens.storage.files import File

# In the order that the command line applies them.
VALUE_STEPS = (
    Reshape,
    Transpose,
    FlipChannels,
    PickChannel,
    Divide,
    Normalise,
    Encode,
    OneHot,
    Cast,
)


@dataclass(frozen=True)
class Fitted(Step):
    """Repeats the value steps of an earlier output, with the numbers and classes fitted there."""

    output: str

    recipe_name = "fitted"
    stage = Stage.VALUES
    repeatable = False
    adds_inputs = True

    def anchored(self, folder: str) -> Step:
        return Fitted(absolute(self.output, folder))

    def apply(self, data: Dataset, context: Context) -> Dataset:
        """Only notes the manifest as an input. The steps that it expands to do the rest."""
        return replace(data, files=[*data.files, File.at(manifest_path(Path(self.output)))])

    def expanded(self, data: Dataset) -> list[Step]:
        where, manifest = manifest_path(Path(self.output)), read_manifest(Path(self.output))
        steps = [step_among(VALUE_STEPS, step, where) for step in manifest.fitted]
        named = {name: facts.class_names for name, facts in manifest.columns.items()}
        named = {name: names for name, names in named.items() if names and name in data}
        if not steps and not named:
            raise NpylensError(
                f"{self.output} was made without changing values. Leave out "
                + Remedy("fitted")
                + "."
            )
        if missing := sorted({step.column for step in steps} - set(data)):  # type: ignore[attr-defined]
            raise NpylensError(
                f"{self.output} was fitted on {listed(missing)}, but the columns here are "
                f"{listed(list(data))}. Open them under the same names, as in {missing[0]}=PATH."
            )
        for name, class_names in named.items():
            steps = matched_by_name(steps, name, class_names, data.entry(name))
        return [self, *steps]

    def arguments(self) -> list[str]:
        return [f"--fitted={self.output}"]
