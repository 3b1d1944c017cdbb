"""Tells whether a recipe and its inputs are those of an unfinished job."""

import os
from dataclasses import replace

from npylens.base.version import VERSION
from npylens.conversion.journal import Journal
from npylens.conversion.recipe import Recipe
from npylens.data.dataset import Dataset
from npylens.formats.manifest import Input
from npylens.storage.files import File


def inputs_of(data: Dataset) -> list[Input]:
    return [Input(file.path, file.size, file.modified_ns) for file in dict.fromkeys(data.files)]


def with_inputs(data: Dataset, journal: Journal) -> Dataset:
    return replace(data, files=[File(i.path, i.size, i.modified_ns) for i in journal.job.inputs])


def continues(journal: Journal, recipe: Recipe, source: Dataset) -> bool:
    """Steps add inputs of their own, such as a test set, after those of the sources."""
    inputs = inputs_of(source)
    added = [File.at(i.path) for i in journal.job.inputs[len(inputs) :] if os.path.isfile(i.path)]
    if len(added) and not any(step.adds_inputs for step in recipe.steps):
        return False
    return not difference_from(
        journal, recipe, inputs_of(replace(source, files=[*source.files, *added]))
    )


def difference_from(journal: Journal, recipe: Recipe, inputs: list[Input]) -> str:
    job = journal.job
    if job.npylens_version != VERSION:
        return f"it was started by npylens {job.npylens_version}"
    identity = recipe.identity()
    if changed := [key for key in identity if identity[key] != job.recipe.get(key)]:
        return f"the recipe has changed in its {' and '.join(changed)}"
    if inputs != job.inputs:
        paths = sorted(file.path for file in set(inputs) ^ set(job.inputs)) or [inputs[0].path]
        return f"the input {paths[0]} has changed"
    return ""
