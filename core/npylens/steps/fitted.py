"""Repeats what an earlier output did to its values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from typing import Any

from npylens.base.errors import NpylensError
from npylens.base.file_names import absolute, split_of, without_split
from npylens.base.remedies import Remedy
from npylens.base.wording import listed
from npylens.data.dataset import Dataset
from npylens.formats.manifest import ColumnFacts, Manifest, manifest_path, read_manifest
from npylens.formats.written import history_of
from npylens.steps.arrange import Arrange
from npylens.steps.axes import FlipChannels, PickChannel, Reshape, Transpose
from npylens.steps.cast import Cast
from npylens.steps.combine import Combine
from npylens.steps.crop import Crop
from npylens.steps.documents import step_among
from npylens.steps.encode import Encode, OneHot, matched_by_name
from npylens.steps.pad import Pad
from npylens.steps.relabel import Relabel, RelabelAgain
from npylens.steps.rename import Rename
from npylens.steps.scale import Divide, Normalise
from npylens.steps.step import Context, Stage, Step
from npylens.storage.files import File

# In the order that the command line applies them.
VALUE_STEPS = (
    Combine,
    Pad,
    Crop,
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
    """Repeats the value steps of an earlier output, with the numbers and classes fitted there.

    That includes the steps of outputs that it was made from, and omits those that the data has
    been through already.
    """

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
        columns = _by_source_name(manifest, data)
        histories = {name: history_of(manifest, written) for name, written in columns.items()}
        # A column that was combined, or taken apart into its fields, is not among the output's.
        for document in manifest.fitted:
            name = str(document.get("column"))
            if name not in histories and _new_names(manifest).get(name) not in histories:
                histories[name] = tuple(d for d in manifest.fitted if d.get("column") == name)
        facts = {name: manifest.columns[written] for name, written in columns.items()}
        names = {name: _own_name(name, data) for name in histories}
        combined = _combined_anew(histories, data)
        named = [name for name, c in facts.items() if c.class_names and names[name]]
        if not any(histories.values()) and not named:
            raise NpylensError(
                f"{self.output} was made without changing values. Leave out "
                + Remedy("fitted")
                + "."
            )
        if missing := sorted(
            n for n in histories if histories[n] and not names[n] and n not in combined
        ):
            raise NpylensError(
                f"{self.output} was fitted on {listed(missing)}, but the columns here are "
                f"{listed(list(data.entries))}. Open them under the same names, as in "
                f"{missing[0]}=PATH."
            )
        steps: list[Step] = [self]
        for name, own in names.items():
            if own and name not in combined:
                steps += self._steps_for(own, data, histories[name], facts.get(name), where)
        for name in combined:
            steps += _steps_in(histories[name], name, where)
        return steps

    def _steps_for(
        self,
        name: str,
        data: Dataset,
        history: Sequence[Mapping[str, Any]],
        facts: ColumnFacts | None,
        where: Path,
    ) -> list[Step]:
        entry = data.entry(name)
        wanted, done = (
            [step for step in _steps_in(each, name, where) if not step.made_from]
            for each in (history, entry.history)
        )
        if done and done == wanted[: len(done)]:
            wanted = wanted[len(done) :]
            if not all(step.relabels for step in done):
                return wanted
        relabelling = list(takewhile(lambda step: step.relabels, wanted))
        for step in relabelling:
            data = step.apply(data, Context())
        entry, wanted = data.entry(name), wanted[len(relabelling) :]
        if any(step.scales for step in done) and any(step.scales for step in wanted):
            raise NpylensError(
                f"{name} ({entry.storage.path}) was scaled already, and not as {self.output} was. "
                "Convert its unscaled source instead, or leave out " + Remedy("fitted") + "."
            )
        if facts and facts.class_names:
            wanted = matched_by_name(wanted, name, facts.class_names, entry)
        if facts and facts.headings and entry.headings and facts.headings != entry.headings:
            wanted.insert(0, Arrange(name, facts.headings))
        return [*relabelling, *wanted]

    def arguments(self) -> list[str]:
        return [f"--fitted={self.output}"]


def _new_names(manifest: Manifest) -> dict[str, str]:
    steps = manifest.recipe.get("steps", ())
    renames = (step for step in steps if step.get("step") == Rename.recipe_name)
    return {old: new for step in renames for old, new in step["names"].items()}


def _by_source_name(manifest: Manifest, data: Dataset) -> dict[str, str]:
    """The output's columns. A renamed one goes by its old name, unless only the new is here."""
    olds = {
        new: old
        for old, new in _new_names(manifest).items()
        if _own_name(old, data) or not _own_name(new, data)
    }
    return {olds.get(name, name): name for name in manifest.columns}


def _combined_anew(
    histories: Mapping[str, Sequence[Mapping[str, Any]]], data: Dataset
) -> list[str]:
    """The vectors whose parts are here."""
    return [
        name
        for name, history in histories.items()
        if history
        and history[0].get("step") == Combine.recipe_name
        and all(part in data for part in history[0].get("parts", ()))
    ]


def _own_name(fitted: str, data: Dataset) -> str:
    """The column that stands for a fitted one, as `X_test` does for `X` or `X_train`; or ""."""
    if fitted in data:
        return data.joined_name(fitted)
    wanted = without_split(fitted, split_of(fitted))
    alike = [name for name in data if without_split(name, split_of(name)) == wanted]
    return alike[0] if len(alike) == 1 else ""


def _steps_in(documents: Sequence[Mapping[str, Any]], name: str, where: Path) -> list[Step]:
    """As steps for the column `name`. How a table's columns were arranged is its own affair."""
    kept = (each for each in documents if each.get("step") != Arrange.recipe_name)
    kinds = (*VALUE_STEPS, Relabel, RelabelAgain)
    steps = (step_among(kinds, {**each, "column": name}, where) for each in kept)
    return [RelabelAgain(name, s.classes) if isinstance(s, Relabel) else s for s in steps]
