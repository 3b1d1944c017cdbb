"""A conversion as data: sources, steps and output, with a versioned JSON form."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from npylens.base.errors import NpylensError
from npylens.base.file_names import absolute
from npylens.base.threads import Work
from npylens.formats.manifest import read_versioned
from npylens.formats.open_options import OpenOptions
from npylens.formats.writing import Output
from npylens.opening.arrays import is_stand_in
from npylens.opening.source import Source
from npylens.steps import step_from_json
from npylens.steps.documents import from_json, step_to_json
from npylens.steps.step import Context, Step
from npylens.storage.durable import write_atomically

FORMAT_VERSION = 1


class _Document(msgspec.Struct, forbid_unknown_fields=True):
    format_version: int
    sources: list[dict[str, Any]]
    output: dict[str, Any]
    options: dict[str, Any] = {}
    steps: list[dict[str, Any]] = []
    seed: int = 0


@dataclass(frozen=True)
class Recipe:
    sources: tuple[Source, ...]
    output: Output
    steps: tuple[Step, ...] = ()
    options: OpenOptions = field(default_factory=OpenOptions)
    seed: int = 0

    def anchored(self, folder: str = "") -> "Recipe":
        """With every relative path resolved from `folder`, or from the working folder."""
        for path in self.output.path, *(source.path for source in self.sources):
            if "\0" in path:
                raise NpylensError(f"{path!r} is not a path. Correct it.")
        return replace(
            self,
            sources=tuple(s if is_stand_in(s) else s.anchored(folder) for s in self.sources),
            output=replace(self.output, path=absolute(self.output.path, folder)),
            steps=tuple(step.anchored(folder) for step in self.steps),
        )

    def context(self, work: Work, preview: bool = False) -> Context:
        return Context(work, self.seed, preview, self.options)

    def to_json(self) -> dict[str, Any]:
        defaults = vars(OpenOptions()) | {"trust_pickle": self.options.trust_pickle}
        options = {
            key: value for key, value in vars(self.options).items() if value != defaults[key]
        }
        # Left out unless given, so that a job that version 1 began is still the same job.
        output = {k: v for k, v in vars(self.output).items() if k != "pictures" or v}
        try:
            document = {
                "format_version": FORMAT_VERSION,
                "sources": self.sources,
                "options": options,
                "steps": [step_to_json(step) for step in self.steps],
                "seed": self.seed,
                "output": output,
            }
            return dict(msgspec.json.decode(msgspec.json.encode(document)))
        except UnicodeEncodeError as error:
            raise NpylensError(
                f"{error.object!a} is not valid text, so it cannot be recorded. Rename it."
            ) from error

    def identity(self) -> dict[str, Any]:
        """The JSON form without what has no bearing on the bytes: where they go, and how."""
        return replace(self, output=replace(self.output, path=".", overwrite=False)).to_json()

    @staticmethod
    def from_json(values: dict[str, Any], where: Path) -> "Recipe":
        try:
            document = msgspec.convert(values, _Document)
        except msgspec.ValidationError as error:
            raise NpylensError(f"{where} is not a valid recipe: {error}. Correct it.") from error
        options = from_json(document.options, OpenOptions, f"the options of {where}")
        return Recipe(
            tuple(from_json(source, Source, f"a source of {where}") for source in document.sources),
            from_json(document.output, Output, f"the output of {where}"),
            tuple(step_from_json(step, where) for step in document.steps),
            replace(options, trust_pickle=False),
            document.seed,
        )


def load_recipe(path: Path) -> Recipe:
    """Relative paths in the file start at the file's own folder."""
    try:
        document = read_versioned(path, _Document, "recipe", FORMAT_VERSION)
        return Recipe.from_json(msgspec.to_builtins(document), path).anchored(str(path.parent))
    except RecursionError:
        raise NpylensError(
            f"{path} is not a valid recipe: it is nested too deeply. Correct it, or save it again."
        ) from None


def save_recipe(recipe: Recipe, path: Path) -> None:
    """Replaces only another recipe, so that a slip of the hand cannot cost data."""
    if os.path.lexists(path):
        try:
            if path.stat().st_size > 1 << 26:
                raise NpylensError("too large")
            read_versioned(path, _Document, "recipe", FORMAT_VERSION)
        except (NpylensError, OSError, RecursionError):
            raise NpylensError(
                f"{path} exists and is not a recipe, so it is left alone. Choose another name."
            ) from None
    text = msgspec.json.format(msgspec.json.encode(recipe.anchored().to_json()))
    write_atomically(path, text + b"\n")
